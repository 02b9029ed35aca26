"""The linear and Bayes kernels where the numbers are hard, and what they leave to scikit-learn."""

import tracemalloc

import numpy as np
import pytest
from samples import classes, quantities
from sklearn import model_selection as ms
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs
from deap_fs.problems import fitting
from deap_fs.problems.compiled.moments import moments

FOLDS = ms.KFold(3, shuffle=True, random_state=0)
UNPENALISED = pytest.mark.parametrize(
    ("model", "scoring"), [(LinearRegression(), "r2"), (LinearDiscriminantAnalysis(), "neg_log_loss")]
)


def check_kernel(model, X, y, scoring=None, cv=FOLDS):
    """The kernel itself answers for all the columns, and as a loop of fits does."""
    problem, mask = fs.FeatureSubset(model, X, y, cv=cv, scoring=scoring), np.ones(X.shape[1], bool)
    expected = fitting.cross_validate(problem.task, mask)
    assert problem._scores.compiled.score(mask[None]) == pytest.approx([expected], rel=1e-8, abs=1e-8)


@UNPENALISED
@pytest.mark.parametrize("rows", [30, 120])
def test_weak_directions_are_dropped_as_by_scikit_learn(model, scoring, rows):
    X, y = classes(rows, 24, 3)
    mixing = np.linalg.qr(np.random.default_rng(1).normal(size=(24, 24)))[0]
    check_kernel(model, X * np.logspace(0, -9, 24) @ mixing, y, scoring)


@UNPENALISED
def test_one_hot_codes_stay_compiled_on_tall_data(model, scoring):
    X, y = classes(9000, 10, 3)
    levels = np.random.default_rng(1).integers(4, size=(10, len(X)))
    check_kernel(model, np.hstack([X, *np.eye(4)[levels]]), y, scoring)


@UNPENALISED
def test_a_dependence_that_a_test_row_breaks_gets_the_shortest_solution(model, scoring):
    X, y = classes(count=3)
    X[:, 4] = X[:, 0]
    X[next(FOLDS.split(X))[1][0], 4] += 1
    check_kernel(model, X, y, scoring)


@pytest.mark.parametrize("model", [LinearRegression(), Ridge(1e-3)])
@pytest.mark.parametrize("features", [5, 17, 18, 19, 20, 21])
def test_leave_one_out_about_the_square_and_with_a_lone_row(model, features):
    X, y = quantities(20, features)
    check_kernel(model, X, y, cv=ms.LeaveOneOut())
    X[:, 4] = np.arange(20) == 3
    check_kernel(model, X, y, cv=ms.LeaveOneOut())


def test_a_fold_that_trains_on_a_sliver_of_many_rows():
    check_kernel(Ridge(), *quantities(600, 40), cv=ms.ShuffleSplit(2, train_size=20, random_state=0))


@pytest.mark.parametrize("model", [RidgeClassifier(), LinearDiscriminantAnalysis(), GaussianNB()])
@pytest.mark.parametrize("cv", [FOLDS, ms.LeaveOneOut()])
def test_a_class_that_a_fold_lacks_has_no_chance(model, cv):
    X, y = classes(30, count=3)
    y[0] = -1
    check_kernel(model, X, y, "neg_log_loss" if hasattr(model, "predict_proba") else None, cv)


@pytest.mark.parametrize("kind", [LinearDiscriminantAnalysis, GaussianNB])
@pytest.mark.parametrize("features", [6, 60])
def test_priors(kind, features):
    check_kernel(kind(priors=[0.7, 0.2, 0.1]), *classes(45, features, 3), "neg_log_loss")


@pytest.mark.parametrize("model", [LinearRegression(), PLSRegression(2)])
def test_a_column_that_varies_only_by_rounding_counts_as_constant(model):
    X, y = quantities(features=4)
    X[:, 3] = np.where(X[:, 3] > 0, 0.1 + 0.2, 0.3)
    with_it, without = fs.FeatureSubset(model, X, y).score([[1, 1, 1, 1], [1, 1, 1, 0]])
    assert with_it == pytest.approx(without, abs=1e-12)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Ridge(fit_intercept=False), "fit_intercept"),
        (Ridge(alpha=np.ones(1)), "alpha"),
        (LinearRegression(positive=True), "positive"),
        (RidgeClassifier(class_weight={7: 2}), "class_weight"),
        (LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5), "shrinkage"),
        (GaussianNB(priors=[0.5, 0.2]), "priors"),
        (PLSRegression(0), "n_components"),
    ],
)
def test_what_no_kernel_reproduces_goes_through_scikit_learn(model, reason):
    assert reason in fs.FeatureSubset(model, *classes()).backend_reason


def test_repeated_rows_go_through_scikit_learn():
    X, y = quantities()
    assert "more than once" in fs.FeatureSubset(Ridge(), X, y, cv=[([0, 0, 1, 2], [3, 4])]).backend_reason


@pytest.mark.parametrize("share", [0.3, 0.9])
def test_moments_survive_offsets_outliers_and_gaps(share):
    rng = np.random.default_rng(0)
    X, trains = rng.normal(size=(50, 5)), rng.random((12, 50)) < share
    X[:, 0] += 1e9
    X[7, 1], X[:, 2], X[::4, 3] = 1e12, 0.1, np.nan
    means, variances = moments(X, trains)
    exact = X - [1e9, 0, 0.1, 0, 0]
    assert means == pytest.approx(np.array([np.nanmean(X[train], axis=0) for train in trains]), rel=1e-11)
    assert variances == pytest.approx(
        np.array([np.nanvar(exact[train], axis=0) for train in trains]), rel=1e-11, abs=0
    )


@pytest.mark.parametrize("model", [PLSRegression(), Ridge(), LinearDiscriminantAnalysis(), GaussianNB()])
def test_memory_stays_a_multiple_of_wide_data_under_leave_one_out(model):
    X, y = classes(60, 5000, 10)
    mask = np.arange(5000) % 2 == 0
    model = make_pipeline(StandardScaler(), model)

    def score():
        return fs.FeatureSubset(model, X, y, cv=ms.LeaveOneOut())._scores.compiled.score(mask[None])

    score()  # compiles
    tracemalloc.start()
    scores = score()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(scores).all()
    assert peak < 20 * X.nbytes
