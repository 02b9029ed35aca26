"""Holds the kernels of linear models on sparse input to scikit-learn's iterative solvers."""

import pickle
import tracemalloc
import warnings

import numpy as np
import pytest
import sklearn
import test_compiled
from samples import some_masks
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler
from test_compiled import FOLDS, SPLITTERS, finest_metric, first

import deap_fs as fs
from deap_fs.problems import fitting

no_fallback = test_compiled.no_fallback
MODELS = [Ridge(), Ridge(0.3, solver="lsqr"), RidgeClassifier(), LinearRegression(), LogisticRegression()]
each_model = pytest.mark.parametrize("model", MODELS, ids=str)
MASKS = first(9, 150, of=150)


def sample(model, rows=45, count=2):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 3, (rows, 150)) * (rng.random((rows, 150)) < 0.25)
    X[:, 3] = 0.0
    X[:, 4] = np.arange(rows) == 5
    X[:, 5] = 2.0
    X[:, 6] = X[:, 0]
    y = X[:, :3].sum(axis=1) + rng.normal(size=rows)
    if is_classifier(model):
        y = np.digitize(y, np.quantile(y, np.arange(1, count) / count))
    return sparse.csr_array(X), y


def check(model, X, y, cv=FOLDS, scoring=None, within=1e-3, **settings):
    if scoring is None:
        scoring = finest_metric(model)
        if scoring == "accuracy" and not isinstance(cv, ms.LeaveOneOut):
            scoring = "roc_auc"
    problem = fs.FeatureSubset(model, X, y, cv=cv, scoring=scoring, **settings)
    assert problem.backend == "compiled", problem.backend_reason
    with warnings.catch_warnings(action="ignore"):
        expected = np.array([np.concatenate(fitting.responses_of(problem.task, mask)) for mask in MASKS])
    assert problem._scores.compiled._predictions(MASKS) == pytest.approx(expected, abs=within)


@each_model
@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
def test_under_every_splitter(model, cv):
    X, y = sample(model, rows=21 if isinstance(cv, ms.LeaveOneOut) else 45)
    check(model, X, y, cv, groups=np.arange(45) % 4 if "Group" in type(cv).__name__ else None)


@each_model
@pytest.mark.parametrize("scaler", [StandardScaler(with_mean=False), MaxAbsScaler()], ids=str)
def test_with_weights_behind_a_scaler(model, scaler):
    weights = np.random.default_rng(0).integers(0, 4, 45) * 0.7
    check(make_pipeline(scaler, model), *sample(model), 9, sample_weight=weights)


@each_model
@pytest.mark.parametrize("settings", [{"fit_intercept": False}, {"tol": 0.05}], ids=str)
def test_with_other_settings(model, settings):
    check(clone(model).set_params(**settings), *sample(model))


@pytest.mark.parametrize("model", [Ridge(), Ridge(solver="lsqr"), LogisticRegression()], ids=str)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_limit_on_the_iterations(model):
    check(clone(model).set_params(max_iter=3), *sample(model), within=1e-8)


@pytest.mark.parametrize("model", [Ridge(), Ridge(solver="lsqr"), LinearRegression()], ids=str)
def test_a_tight_tolerance_gives_the_exact_solution(model):
    X, y = sample(model)
    outputs = np.column_stack([y, np.ones(len(y)), y[::-1]])
    settings = {"cv": FOLDS, "scoring": "neg_mean_squared_error"}
    exact = Ridge() if type(model) is Ridge else model
    expected = [ms.cross_val_score(exact, X.toarray()[:, mask], outputs, **settings).mean() for mask in MASKS]
    problem = fs.FeatureSubset(clone(model).set_params(tol=1e-13), X, outputs, **settings)
    assert problem.score(MASKS) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("kind", [RidgeClassifier, LogisticRegression])
@pytest.mark.parametrize("count", [3, 4, 11])
def test_with_many_weighted_classes_of_which_a_fold_lacks_one(kind, count):
    model = kind(class_weight="balanced")
    X, y = sample(model, 66, count)
    groups = np.where(y == 1, 0, np.arange(len(y)) % 3)
    scoring = "accuracy" if kind is RidgeClassifier else "neg_log_loss"
    check(model, X, y, ms.LeaveOneGroupOut(), scoring, groups=groups)


def test_with_liblinear():
    model = LogisticRegression(solver="liblinear")
    check(model, *sample(model))


@each_model
def test_a_subset_of_empty_columns_predicts_a_constant(model):
    X, y = sample(model)
    mask = np.arange(150) == 3
    settings = {"cv": FOLDS, "scoring": finest_metric(model)}
    expected = ms.cross_val_score(model, X[:, [3]], y, **settings).mean()
    assert fs.FeatureSubset(model, X, y, **settings).score(mask) == pytest.approx([expected])


def test_a_column_with_an_extreme_cell_is_left_to_scikit_learn():
    X, y = sample(Ridge())
    X = X.toarray()
    X[2, 20] = 1e60
    scores = fs.FeatureSubset(Ridge(), sparse.csc_matrix(X), y)._scores.compiled.score(MASKS)
    assert np.isnan(scores).tolist() == [False, True]


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()], ids=str)
def test_a_scaler_that_refuses_sparse_input_is_an_error(scaler):
    with pytest.raises(ValueError, match="X is sparse"):
        fs.FeatureSubset(make_pipeline(scaler, Ridge()), *sample(Ridge()))


@each_model
def test_a_score_depends_on_neither_its_batch_nor_the_threads(model):
    masks = some_masks(150, 24)
    alone, together, threaded = (
        fs.FeatureSubset(model, *sample(model, count=5), scoring=finest_metric(model), n_jobs=jobs)
        for jobs in (1, 1, 3)
    )
    scores = [alone.score(mask)[0] for mask in masks]
    assert together.score(masks[::-1])[::-1].tolist() == scores
    assert pickle.loads(pickle.dumps(threaded)).score(masks).tolist() == scores


@each_model
def test_the_kernel_stays_on_an_untested_version_that_agrees(model, monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "9.9.0")
    assert fs.FeatureSubset(model, *sample(model)).backend == "compiled"


@each_model
def test_a_large_table_stays_sparse(model):
    X = sparse.random(2000, 100_000, 0.001, "csr", random_state=np.random.default_rng(0))
    fs.FeatureSubset(model, *sample(model)).score(MASKS)  # compiling is not measured
    tracemalloc.start()
    score = fs.FeatureSubset(model, X, np.arange(2000) % 2).score(np.ones(100_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(score).all()
    assert peak < 150e6
