"""`TunedPLSRegression` against a plain reference, and what PLS does in a search."""

import numpy as np
import pytest
from samples import quantities, some_masks
from sklearn import model_selection as ms
from sklearn.cross_decomposition import PLSRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs
from deap_fs.problems import fitting

FOLDS = ms.KFold(4, shuffle=True, random_state=1)
MSE = "neg_mean_squared_error"


@parametrize_with_checks([fs.TunedPLSRegression()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def krylov_predictions(X, y, new, count):
    """PLS is least squares within the span of s, A s, A A s, ..., where A = X'X and s = X'y."""
    centred, basis = X - X.mean(axis=0), np.empty((X.shape[1], 0))
    direction = centred.T @ (y - y.mean())
    for _ in range(count):
        basis = np.linalg.qr(np.column_stack([basis, direction]))[0]
        direction = centred.T @ (centred @ basis[:, -1])
    return (new - X.mean(axis=0)) @ basis @ np.linalg.lstsq(centred @ basis, y - y.mean())[0] + y.mean()


def plain_errors(X, y, cv, most):
    return [
        np.mean([(krylov_predictions(X[a], y[a], X[b], count) - y[b]) ** 2 for a, b in cv.split(X)])
        for count in range(1, most + 1)
    ]


def spectra(rows=40, features=120):
    """Overlapping peaks on a baseline, with little noise: very collinear."""
    rng = np.random.default_rng(0)
    amounts = rng.random((rows, 8))
    peaks = np.exp(-(((np.linspace(0, 1, features) - rng.random((8, 1))) / 0.2) ** 2))
    return 3 + amounts @ peaks + 1e-4 * rng.normal(size=(rows, features)), amounts[:, 0]


def test_the_model_and_the_kernel_equal_a_plain_reference():
    X, y = spectra()
    errors = plain_errors(X, y, FOLDS, 15)
    model = fs.TunedPLSRegression(cv=FOLDS, scale=False).fit(X, y)
    assert model.mse_path_ == pytest.approx(errors, rel=1e-7)
    assert 1 < model.n_components_ == np.argmin(errors) + 1 < 15
    assert model.predict(X + 0.1) == pytest.approx(
        krylov_predictions(X, y, X + 0.1, model.n_components_), abs=1e-7
    )
    assert model.predict(X) == pytest.approx((X @ model.coef_.T + model.intercept_)[:, 0])
    problem = fs.FeatureSubset(model, X, y, cv=FOLDS, scoring=MSE)
    assert problem._scores.compiled.score(np.ones((1, 120), bool)) == pytest.approx([-min(errors)], rel=1e-7)


@pytest.mark.parametrize("scale", [False, True])
def test_a_given_number_is_scikit_learns_model(scale):
    X, y = quantities()
    Y = np.column_stack([y, 30 * X[:, 5] + X[:, 6], X[:, 0] - X[:, 7]])
    ours = fs.TunedPLSRegression(n_components=4, scale=scale).fit(X, Y)
    assert ours.predict(X) == pytest.approx(PLSRegression(4, scale=scale).fit(X, Y).predict(X), abs=1e-9)


def test_replicates_do_not_choose_the_number():
    """On noise, a row's replicate in the training fold rewards every further component."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 4)
    X, y = rng.normal(size=(20, 25))[groups], rng.normal(size=20)[groups]
    model = fs.TunedPLSRegression(10)
    assert model.fit(X, y).n_components_ > 7
    assert model.fit(X, y, groups=groups).n_components_ < 4
    selector = fs.EvolutionarySelector(model, min_features=25, budget=5, random_state=0)
    assert selector.fit(X, y, groups=groups).estimator_.n_components_ < 4
    with pytest.raises(ValueError, match="both sides"):
        fs.TunedPLSRegression(cv=[(np.arange(1, 80), [0])]).fit(X, y, groups=groups)


@pytest.mark.parametrize("step", [StandardScaler(), FunctionTransformer()], ids=["compiled", "sklearn"])
def test_the_final_model_is_the_one_that_earned_the_score(step):
    X, y = spectra()
    settings = {"cv": FOLDS, "scoring": "neg_mean_absolute_error"}
    model = make_pipeline(step, fs.TunedPLSRegression(10))
    selector = fs.EvolutionarySelector(model, band_width=20, budget=8, random_state=0, **settings).fit(X, y)
    assert (selector.backend_ == "compiled") == isinstance(step, StandardScaler)
    scores = [
        ms.cross_val_score(PLSRegression(count), X[:, selector.support_], y, **settings).mean()
        for count in range(1, 11)
    ]
    assert selector.search_score_ == pytest.approx(max(scores), abs=1e-9)
    assert selector.estimator_[-1].n_components_ == np.argmax(scores) + 1
    assert model[-1].n_components is None


def test_a_scorer_that_needs_the_model_chooses_the_same():
    (X, y), masks = quantities(), some_masks(12, 3)
    own, named = (
        fs.FeatureSubset(fs.TunedPLSRegression(), X, y, scoring=scoring)
        for scoring in (lambda model, X, y: model.score(X, y), "r2")
    )
    assert (own.backend, named.backend) == ("sklearn", "compiled")
    assert own.score(masks) == pytest.approx(named.score(masks), abs=1e-9)


def of_rank_three(offset):
    X, y = quantities(features=3)
    return np.column_stack(
        [X, X @ np.random.default_rng(0).normal(size=(3, 4)), np.full(60, 0.1)]
    ) + offset, y


@pytest.mark.parametrize("offset", [0, 1e4, 1e7])
def test_past_its_rank_a_tuned_model_uses_fewer_components(offset):
    X, y = of_rank_three(offset)
    model = fs.TunedPLSRegression(n_components=6).fit(X, y)
    assert model.n_components_ == 3
    assert np.abs(model.coef_).max() < 3
    kernel = fs.FeatureSubset(model, X, y, cv=FOLDS)._scores.compiled
    expected = ms.cross_val_score(PLSRegression(3), X[:, :3], y, cv=FOLDS).mean()
    assert kernel.score(np.ones((1, 8), bool)) == pytest.approx([expected], abs=1e-8)


@pytest.mark.parametrize("offset", [0, 1e4, 1e7])
def test_past_its_rank_a_fixed_model_ranks_last(offset):
    assert fs.FeatureSubset(PLSRegression(5), *of_rank_three(offset)).score(np.ones(8)).tolist() == [-np.inf]


def test_too_small_a_subset_ranks_last_without_a_fit(monkeypatch):
    monkeypatch.delattr(fitting, "score_in_workers")
    scores = fs.FeatureSubset(PLSRegression(5), *quantities()).score(np.tri(12))
    assert np.isfinite(scores).tolist() == [False] * 4 + [True] * 8


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"max_components": 0}, "max_components"), ({"cv": 1}, "cv must"), ({"scale": "no"}, "scale must")],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        fs.TunedPLSRegression(**settings).fit(*quantities())


def test_more_components_than_rows_are_refused():
    with pytest.raises(ValueError, match="only 8 sample"):
        fs.FeatureSubset(PLSRegression(9), *quantities(rows=10))
