"""Holds the kernels of `SVC` and `SVR` to their promise, and tests what is particular to `KernelRidge`."""

import pickle
import tracemalloc
import warnings
from itertools import product

import numpy as np
import pytest
import sklearn
from samples import classes, quantities, some_masks
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_breast_cancer
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import make_scorer
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from test_compiled import SPLITTERS, STEPS

import deap_fs as fs
from deap_fs.kernels.svm import machine as svm
from deap_fs.problems import fitting
from deap_fs.problems.compiled import kernel_ridge

FOLDS = ms.KFold(3, shuffle=True, random_state=0)
KERNELS = ("rbf", "linear", "poly")
#: With this `tol`, any two solvers agree closely.
TIGHT = 1e-6


def name_of(model):
    return "".join(repr(model).split())


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def backend_of(model, X, y, **settings):
    problem = fs.FeatureSubset(model, X, y, **{"cv": FOLDS} | settings)
    assert problem.backend == "compiled", problem.backend_reason
    return problem._scores.compiled


def answers(model, X, y, **settings):
    """What the kernel and scikit-learn answer on all the columns."""
    backend = backend_of(model, X, y, **settings)
    task = backend._task
    mask = np.ones(X.shape[1], dtype=bool)
    with warnings.catch_warnings(action="ignore"):
        theirs = np.concatenate([task.scoring.respond(*fit) for fit in fitting.fits_of(task, mask)])
    return backend._predictions(mask[None])[0], theirs


def assert_agrees(model, X, y, error=1e-4, **settings):
    np.testing.assert_allclose(*answers(model, X, y, **settings), rtol=0, atol=error)


def gap_of_fit(model, X, y, weights, monkeypatch):
    """The gap in the optimality conditions of the kernel's coefficients, worked out from the definition."""
    kept = []
    make_scratch = svm.make_scratch
    monkeypatch.setattr(svm, "make_scratch", lambda *sizes: kept.append(make_scratch(*sizes)) or kept[-1])
    backend = backend_of(model, X, y, cv=None, fit_params={"sample_weight": weights})
    assert np.isfinite(backend._predictions(np.ones((1, X.shape[1]), dtype=bool))).all()
    monkeypatch.undo()

    fit = kept[-1].fit
    support = fit.starts[-1]
    found = fit.coefficients[0, :support].copy()
    if is_classifier(model):
        found[: fit.starts[1]] = fit.coefficients[1, : fit.starts[1]]
    coefficients = np.bincount(fit.listed[:support].astype(int), found, len(y))
    K = pairwise_kernels(
        X, metric=model.kernel, filter_params=True, gamma=model.gamma, degree=model.degree, coef0=model.coef0
    )
    ceilings = model.C * weights
    floors = -ceilings
    if is_classifier(model):
        ceilings = ceilings * (y == 0)
        floors = floors * (y == 1)
        y = 1 - 2 * y
    assert ((floors <= coefficients) & (coefficients <= ceilings)).all()
    assert abs(coefficients.sum()) < 1e-9 * model.C
    residuals = y - K @ coefficients
    gains = residuals - model.epsilon * np.where(coefficients < 0, -1, 1)
    losses = residuals + model.epsilon * np.where(coefficients > 0, -1, 1)
    return gains[coefficients < ceilings].max() - losses[coefficients > floors].min()


@pytest.mark.parametrize(("kind", "kernel"), list(product((SVC, SVR), KERNELS)))
def test_the_solution_meets_tol(kind, kernel, monkeypatch):
    rng = np.random.default_rng(0)
    for seed in range(20):
        shape = (rng.integers(20, 250), rng.integers(3, 40))
        X, y = (classes if kind is SVC else quantities)(*shape, seed=seed)
        X += rng.normal(size=X.shape)
        X[:4] = X[4:8]
        X[:, -1] = 1.0
        model = kind(
            kernel=kernel,
            C=10 ** rng.uniform(-2, 1),
            gamma=10 ** rng.uniform(-1, 0) / shape[1],
            coef0=1.0,
            tol=10 ** rng.uniform(-3.5, -2),
            shrinking=seed % 4 > 0,
            cache_size=(200, 0.001)[seed % 2],
        )
        weights = rng.choice([0.0, 0.5, 1.0, 1.0, 2.0], len(y))
        # The cache keeps the kernel in single precision, as scikit-learn's does.
        assert gap_of_fit(model, X, y, weights, monkeypatch) < model.tol + 1e-4


@pytest.mark.parametrize("C", [1.0, 100.0])
def test_an_unscaled_linear_fit_meets_tol(C, monkeypatch):
    X, y = load_breast_cancer(return_X_y=True)
    assert gap_of_fit(SVC(kernel="linear", C=C), X, y, np.ones(len(y)), monkeypatch) < 1e-3


@pytest.mark.parametrize("kernel", KERNELS)
def test_accuracy_equals_scikit_learns_on_nearly_all_subsets(kernel):
    X, y = classes(240, 20)
    masks = some_masks(20, 60, least=3)
    model = scaled(SVC(kernel=kernel))
    theirs = [ms.cross_val_score(model, X[:, mask], y, cv=FOLDS).mean() for mask in masks]
    assert np.isclose(backend_of(model, X, y).score(masks), theirs, rtol=0, atol=1e-12).mean() >= 0.95


@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
def test_under_every_splitter(cv):
    groups = np.arange(30) % 4 if "Group" in type(cv).__name__ else None
    assert_agrees(scaled(SVC()), *classes(30, 5, 3), cv=cv, groups=groups)
    assert_agrees(SVR(tol=TIGHT), *quantities(30, 5), cv=cv, groups=groups)


@pytest.mark.parametrize(("steps", "kernel"), list(product(STEPS, KERNELS)))
def test_behind_preprocessing(steps, kernel):
    X, y = classes(60, 6)
    X = X * np.arange(1, 7) + 3
    X[:, 5] = 2.0
    if "me" in steps:
        X[::7, 1] = np.nan
    model = make_pipeline(*STEPS[steps], SVC(kernel=kernel, tol=TIGHT))
    assert_agrees(model, X, y, scoring="roc_auc", error=2e-3)


@pytest.mark.parametrize(
    "model",
    [
        SVC(gamma="auto", C=5),
        SVC(gamma=0.7, class_weight="balanced"),
        SVC(gamma=1e-5),
        SVC(kernel="poly", degree=2, coef0=1.5, class_weight={0: 3.0}),
        SVC(kernel="linear", class_weight="balanced"),
        SVC(probability=True, random_state=0),
        SVR(epsilon=0.0),
        SVR(epsilon=50.0),
        SVR(kernel="linear", C=0.3),
        SVR(kernel="poly", gamma=0.2, coef0=1.0),
    ],
    ids=name_of,
)
def test_parameters_and_weights(model):
    X, y = classes(70, 5, 3) if is_classifier(model) else quantities(70, 5)
    settings = {"fit_params": {"sample_weight": np.random.default_rng(0).choice([0.0, 0.5, 3.0], 70)}}
    if is_classifier(model):
        y = y // 2
        settings["scoring"] = "roc_auc"
    assert_agrees(clone(model).set_params(tol=TIGHT), X, y, **settings)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("break_ties", [False, True])
def test_many_classes_of_which_a_fold_lacks_one(kernel, break_ties):
    X, y = classes(150, 4, 6)
    y[y == 2] = 3
    y[0] = 2
    assert_agrees(SVC(kernel=kernel, break_ties=break_ties), X, np.array(list("abcdef"))[y])


def margin_of_first_class(y, margins):
    return margins[:, 0].mean()


@pytest.mark.parametrize("count", [3, 5])
def test_the_decision_function_of_many_classes(count):
    X, y = classes(90, 4, count)
    y[y == 1] = 0
    y[0] = 1
    scoring = make_scorer(margin_of_first_class, response_method="decision_function")
    assert_agrees(SVC(tol=TIGHT), X, y, scoring=scoring)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_a_fit_that_is_stopped_early_stops_at_the_same_place(kernel):
    assert_agrees(SVC(kernel=kernel, max_iter=25), *classes(120, 8), scoring="roc_auc", error=1e-9)


@pytest.mark.parametrize("model", [SVR(tol=TIGHT), KernelRidge(kernel="rbf")], ids=name_of)
def test_a_scaled_target(model):
    X, y = quantities(60, 5)
    wrapped = TransformedTargetRegressor(model, transformer=fs.TargetScaler(), check_inverse=False)
    assert_agrees(scaled(wrapped), X, 10 * y + 500, error=1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("cache_size", [200, 0.01])
def test_wide_subsets(kernel, cache_size):
    model = SVC(kernel=kernel, cache_size=cache_size, tol=TIGHT)
    assert_agrees(model, *classes(170, 1001), scoring="roc_auc")
    assert_agrees(model, *classes(110, 70, 3))


def test_far_clusters_keep_their_digits():
    X, y = classes(80, 4)
    X[::2] += 1e6
    assert_agrees(SVC(gamma=0.3), X, y, scoring="roc_auc", error=5e-3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_score_depends_on_neither_batch_nor_threads_nor_cache(kernel):
    X, y = classes(200, 45, 3)
    masks = some_masks(45, 12)
    model = scaled(SVC(kernel=kernel, C=3))
    scoring = make_scorer(margin_of_first_class, response_method="decision_function")
    backend = backend_of(model, X, y, scoring=scoring, n_jobs=1)
    alone = [backend.score(mask[None])[0] for mask in masks]
    assert list(pickle.loads(pickle.dumps(backend)).score(masks)) == alone
    model[-1].set_params(cache_size=0.001)
    assert list(backend_of(model, X, y, scoring=scoring, n_jobs=2).score(masks[::-1]))[::-1] == alone


def test_each_subset_may_have_its_own_c_and_gamma():
    X, y = quantities(60, 4)
    out = np.zeros((2, 60, 1))
    predictor = backend_of(SVR(gamma=1.0), X, y)._predict
    predictor.with_settings(C=np.array([0.5, 8.0]), gamma=np.array([0.3, 0.05]))(np.ones((2, 4), bool), out)
    assert np.array_equal(out[0], answers(SVR(C=0.5, gamma=0.3), X, y)[0])
    assert np.array_equal(out[1], answers(SVR(C=8.0, gamma=0.05), X, y)[0])


def test_memory_is_bounded_by_cache_size():
    X, y = classes(12_000, 3)
    backend = backend_of(SVC(cache_size=5), X, y, cv=ms.ShuffleSplit(1, random_state=0))
    backend_of(SVC(), X[:50], y[:50]).score(np.ones((1, 3), dtype=bool))
    tracemalloc.start()
    score = backend.score(np.ones((1, 3), dtype=bool))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score > 0.9
    assert peak < 15e6  # the whole matrix would take 460 MB


def test_values_that_overflow_are_left_to_scikit_learn():
    X, y = classes(40, 3)
    assert np.isnan(backend_of(SVC(kernel="poly", gamma=1e20), X, y).score(np.ones((1, 3), dtype=bool)))


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (SVC(kernel="sigmoid"), {}),
        (SVC(C=-1.0), {}),
        (SVC(gamma="wide"), {}),
        (SVC(class_weight={0: 0.0}), {}),
        (SVC(class_weight={7: 2.0}), {}),
        (SVC(break_ties=True, decision_function_shape="ovo"), {}),
        (SVC(probability=True), {"scoring": "neg_log_loss"}),
        (SVC(), {"fit_params": {"sample_weight": classes(40, 3)[1] * 1.0}}),
        (KernelRidge(alpha=0.0), {}),
        (KernelRidge(kernel="laplacian"), {}),
    ],
    ids=lambda value: name_of(value)[:40],
)
def test_what_is_not_reproduced_goes_through_scikit_learn(model, settings):
    assert fs.FeatureSubset(model, *classes(40, 3), **settings).backend == "sklearn"


def test_sparse_input_is_compiled_unless_it_is_very_sparse():
    X, y = classes(60, 300)
    assert_agrees(SVC(tol=TIGHT), sparse.csr_array(X * (X > 0)), y, scoring="roc_auc")
    assert fs.FeatureSubset(SVC(), sparse.csr_array(X * (X > 2.3)), y).backend == "sklearn"


@pytest.mark.parametrize(
    ("model", "change"),
    [(SVC(), {"C": 3.0}), (SVC(kernel="linear"), {"C": 0.02}), (SVR(), {"gamma": 0.3})],
    ids=name_of,
)
def test_an_untested_version_keeps_the_kernel_only_if_it_agrees(model, change, monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "9.9.0")
    X, y = classes(120, 5) if is_classifier(model) else quantities(60, 5)
    assert fs.FeatureSubset(model, X, y).backend == "compiled"
    fit = type(model).fit
    monkeypatch.setattr(type(model), "fit", lambda self, X, y: fit(self.set_params(**change), X, y))
    assert "scikit-learn 9.9.0" in fs.FeatureSubset(model, X, y).backend_reason


@pytest.mark.parametrize(("kernel", "features"), [("linear", 5), ("linear", 50), ("rbf", 5), ("poly", 5)])
@pytest.mark.parametrize("cv", [FOLDS, ms.LeaveOneOut()], ids=["folds", "leave-one-out"])
@pytest.mark.parametrize("least", [0.0, 0.2])
def test_kernel_ridge_with_weights_and_several_outputs(kernel, features, cv, least):
    X, y = quantities(37, features)
    Y = np.column_stack([y, X[:, :4] ** 2, X[:, :5]])
    settings = {"cv": cv, "fit_params": {"sample_weight": np.resize([1.0, least, 3.0], 37)}}
    model = KernelRidge(0.3, kernel=kernel)
    assert_agrees(model, X, Y, error=1e-9, **settings)
    is_closed = backend_of(model, X, Y, **settings)._predict._ridge.leaves_one_out
    assert is_closed == (cv is not FOLDS and least > 0)


def test_large_systems_of_kernel_ridge_are_left_to_scikit_learn(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_MOST_UNKNOWNS", 10)
    X, y = quantities(60, 20)
    assert fs.FeatureSubset(KernelRidge(kernel="rbf"), X, y).backend == "sklearn"
    masks = np.arange(20) < np.array([[20], [4]])
    scores = backend_of(KernelRidge(), X, y).score(masks)
    assert np.isnan(scores[0])
    assert scores[1] == pytest.approx(ms.cross_val_score(KernelRidge(), X[:, :4], y, cv=FOLDS).mean())


def test_a_summary_names_the_model_inside_a_transformed_target():
    X, y = quantities(40, 3)
    model = TransformedTargetRegressor(SVR(), transformer=fs.TargetScaler(), check_inverse=False)
    assert fs.assess(fs.EvolutionarySelector(model, budget=3), X, y, cv=2).facts["model"] == "SVR"
