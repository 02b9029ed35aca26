"""Holds the kernels of logistic regression to their promise."""

import pickle
import warnings

import numpy as np
import pytest
import sklearn
import test_compiled
from samples import classes, some_masks
from scipy import sparse, special
from sklearn import model_selection as ms
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import compute_sample_weight
from test_compiled import FOLDS, SPLITTERS, STEPS, first, sample

import deap_fs as fs
from deap_fs.kernels.compiling import kernel
from deap_fs.kernels.logistic import elementary
from deap_fs.kernels.simd.tiles import WIDTH, load, store
from deap_fs.problems import fitting

MODEL = LogisticRegression()
no_fallback = test_compiled.no_fallback


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def check(model, X, y, masks, cv=FOLDS, scoring="neg_log_loss", within=1e-6, **settings):
    ours, theirs = (
        fs.FeatureSubset(model, X, y, cv=cv, scoring=scoring, backend=backend, **settings)
        for backend in ("auto", "sklearn")
    )
    assert ours.backend == "compiled", ours.backend_reason
    with warnings.catch_warnings(action="ignore"):
        expected = [fitting.cross_validate(theirs.task, mask) for mask in masks]
    assert ours.score(masks) == pytest.approx(expected, rel=within, abs=within)


def test_the_exponential_and_the_logarithm_are_exact():
    def apply(table):
        for i in range(0, table.shape[1], WIDTH):
            above, below = elementary.exp_fraction(load(table, 0, i))
            store(table, 0, i, above / below)
            store(table, 1, i, elementary.log(load(table, 1, i)))

    powers = -np.geomspace(1e-9, 40, 4000)
    numbers = np.geomspace(1e-12, 1, 4000)
    table = np.array([powers, numbers])
    kernel(apply)(table)
    assert table == pytest.approx(np.array([np.exp(powers), np.log(numbers)]), rel=1e-14, abs=0)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
def test_under_every_splitter(cv, count):
    X, y = sample(MODEL, rows=21 if isinstance(cv, ms.LeaveOneOut) else 45, count=count)
    groups = np.arange(45) % 4 if "Group" in type(cv).__name__ else None
    check(scaled(MODEL), X, y, first(), cv, groups=groups)


@pytest.mark.parametrize("steps", STEPS)
def test_behind_scalers_and_imputers(steps):
    X, y = sample(MODEL)
    if any(isinstance(step, SimpleImputer) for step in STEPS[steps]):
        X[np.random.default_rng(2).random(X.shape) < 0.08] = np.nan
    check(make_pipeline(*STEPS[steps], MODEL), X, y, first(), within=1e-4)


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        {"C": 1e-3},
        {"C": 300},
        {"C": np.inf},
        {"fit_intercept": False},
        {"tol": 0.02},
        {"tol": 0},
        {"tol": 10},
        {"max_iter": 1},
        {"max_iter": 4},
        {"class_weight": "balanced"},
        {"class_weight": {0: 5, 1: 0.3}},
    ],
    ids=str,
)
def test_with_other_settings(settings, count):
    check(scaled(LogisticRegression(**settings)), *sample(MODEL, count=count), first(1, 7, 50))


@pytest.mark.parametrize("class_weight", [None, "balanced", {"b": 3.0}])
def test_with_sample_weights(class_weight):
    X, y = sample(MODEL)
    weights = np.random.default_rng(0).integers(0, 4, len(y)) * 0.7
    model = scaled(LogisticRegression(class_weight=class_weight))
    params = {"logisticregression__sample_weight": weights}
    check(model, X, np.array(list("abc"))[y], first(), fit_params=params)


@pytest.mark.parametrize(
    ("scoring", "count"), [("accuracy", 2), ("roc_auc", 2), ("f1_macro", 11), ("top_k_accuracy", 4)]
)
def test_with_every_response(scoring, count):
    check(scaled(MODEL), *sample(MODEL, rows=66, count=count), first(), 3, scoring)


@pytest.mark.parametrize("count", [5, 7, 9, 10, 16])
def test_with_many_classes(count):
    X, y = classes(330, 110, count)
    check(LogisticRegression(max_iter=12), 12 * X, y, first(3, 20, 110, of=110), 2)


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
def test_a_fold_may_lack_a_class(scoring, count):
    X, y = sample(MODEL, count=count)
    groups = np.where(y == 1, 0, np.arange(len(y)) % 3)
    check(scaled(MODEL), X, y, first(), ms.LeaveOneGroupOut(), scoring, groups=groups)


@pytest.mark.parametrize("model", [MODEL, scaled(MODEL)], ids=["alone", "scaled"])
def test_on_awkward_columns(model):
    X, y = classes(45, 50, 3)
    X[:, 3] = 2.0
    X[:, 4] = np.arange(len(X)) == 5
    X[:, 5] = X[:, 0]
    X[5, 6] = 30
    check(model, X, y, np.vstack([first(), np.arange(50) == 3]))


@pytest.mark.parametrize("seed", range(12))
def test_the_line_search_takes_the_same_steps_on_badly_scaled_columns(seed):
    X, y = classes(60, 6, 2 + seed % 2, seed)
    X = (X + seed % 3) * 10 ** np.random.default_rng(seed).uniform(-4, 3, 6) * 10.0 ** (seed % 4 - 2)
    check(LogisticRegression(max_iter=6, C=1e4, tol=1e-9), X, y, first(1, 6, of=6))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(10))
def test_the_gradient_meets_the_tolerance(seed, form):
    """The coefficients are read from the answers for the origin and the unit vectors."""
    rng = np.random.default_rng(seed)
    count = 2 + seed % 3
    size = (6, 90)[seed % 2]
    X, y = classes(50, size, count, seed)
    weights = rng.uniform(0, 2, 50)
    model = LogisticRegression(
        C=10 ** rng.uniform(-2, 1), tol=10 ** rng.uniform(-6, -3), class_weight={0: 2}, max_iter=500
    )
    problem = fs.FeatureSubset(
        model,
        form(np.vstack([X, np.zeros(size), np.eye(size)])),
        np.r_[y, np.arange(size + 1) % count],
        cv=[(np.arange(50), 50 + np.arange(size + 1))],
        scoring="neg_log_loss",
        fit_params={"sample_weight": np.r_[weights, np.ones(size + 1)]},
    )
    logits = np.log(problem._scores.compiled._predictions(np.ones((1, size), bool))[0])
    logits -= logits[:, :1] if count == 2 else logits.mean(axis=1, keepdims=True)
    coefficients = logits[1:] - logits[0]
    weights *= compute_sample_weight(model.class_weight, y)
    errors = (special.softmax(X @ coefficients + logits[0], axis=1) - np.eye(count)[y]) * weights[:, None]
    gradient = np.vstack([X.T @ errors + coefficients / model.C, errors.sum(axis=0)]) / weights.sum()
    assert np.abs(gradient[:, int(count == 2) :]).max() <= model.tol


@pytest.mark.parametrize("solver", ["lbfgs", "liblinear", "newton-cholesky"])
def test_accuracy_equals_that_of_scikit_learn(solver):
    X, y = load_breast_cancer(return_X_y=True)
    X = X[::3]
    y = y[::3]
    model = scaled(LogisticRegression(solver=solver))
    masks = some_masks(30, 20)
    expected = [ms.cross_val_score(model, X[:, mask], y, cv=FOLDS).mean() for mask in masks]
    assert np.isclose(fs.FeatureSubset(model, X, y, cv=FOLDS).score(masks), expected).mean() >= 0.95


@pytest.mark.parametrize("settings", [{"intercept_scaling": 0.2}, {"class_weight": "balanced"}], ids=str)
def test_liblinear_penalises_its_intercept(settings):
    X, y = classes(60, 70, 4)
    model = scaled(LogisticRegression(solver="liblinear", C=0.1, **settings))
    check(model, X, y == 0, first(5, 70, of=70), within=2e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {"l1_ratio": 1, "solver": "liblinear"},
        {"solver": "saga"},
        {"solver": "newton-cg"},
        {"solver": "liblinear"},
        {"solver": "newton-cholesky", "max_iter": 2},
        {"solver": "newton-cholesky", "C": np.inf},
        {"C": 0},
        {"tol": -1},
        {"class_weight": "even"},
        {"class_weight": {7: 2}},
    ],
    ids=str,
)
def test_what_is_not_reproduced_is_left_to_scikit_learn(settings):
    assert fs.FeatureSubset(scaled(LogisticRegression(**settings)), *sample(MODEL)).backend == "sklearn"


def test_a_score_depends_on_neither_its_batch_nor_the_threads():
    X, y = sample(MODEL, rows=37, features=90)
    masks = some_masks(90, 24)
    alone, together, threaded = (
        fs.FeatureSubset(scaled(MODEL), X, y, scoring="neg_log_loss", n_jobs=jobs) for jobs in (1, 1, 3)
    )
    scores = [alone.score(mask)[0] for mask in masks]
    assert together.score(masks[::-1])[::-1].tolist() == scores
    assert pickle.loads(pickle.dumps(threaded)).score(masks).tolist() == scores


@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
@pytest.mark.parametrize("solver", ["lbfgs", "liblinear", "newton-cholesky"])
def test_the_kernel_stays_on_an_untested_version_that_agrees(solver, scoring, monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "9.9.0")
    model = scaled(clone(MODEL).set_params(solver=solver))
    assert fs.FeatureSubset(model, *classes(120, 5), scoring=scoring).backend == "compiled"


def test_a_changed_default_ends_the_kernel_on_an_untested_version(monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "9.9.0")
    fit = LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda self, X, y: fit(self.set_params(C=0.5), X, y))
    assert fs.FeatureSubset(MODEL, *classes(120, 5), scoring="neg_log_loss").backend == "sklearn"
