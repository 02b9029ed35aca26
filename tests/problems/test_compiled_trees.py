"""Compiled trees and forests are like scikit-learn's with another seed."""

import pickle

import numpy as np
import pytest
import sklearn
from samples import classes, quantities
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import KFold, LeaveOneOut, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

import deap_fs as fs

MODELS = [
    DecisionTreeClassifier(),
    DecisionTreeRegressor(),
    ExtraTreeClassifier(),
    ExtraTreeRegressor(),
    RandomForestClassifier(10, n_jobs=2, oob_score=False),
    RandomForestRegressor(10),
    ExtraTreesClassifier(10),
    ExtraTreesRegressor(10),
]


def name_of(model):
    return "".join(repr(model).split())


def sample(model, rows=90, features=6):
    return classes(rows, features, 3) if is_classifier(model) else quantities(rows, features)


def compiled(model, X, y, **settings):
    problem = fs.FeatureSubset(model, X, y, cache_size=0, **settings)
    assert problem.backend == "compiled", problem.backend_reason
    return problem


@pytest.mark.parametrize(
    ("model", "is_weighted"),
    [
        (RandomForestClassifier(), False),
        (RandomForestClassifier(class_weight="balanced", min_samples_leaf=3), True),
        (RandomForestClassifier(class_weight="balanced_subsample", max_depth=2, criterion="entropy"), True),
        (
            RandomForestClassifier(bootstrap=False, max_features="log2", class_weight={0: 4}, max_depth=3),
            True,
        ),
        (RandomForestRegressor(max_samples=0.3, max_features=0.3), True),
        (RandomForestRegressor(max_samples=20, max_leaf_nodes=4, max_features=1), False),
        (ExtraTreesClassifier(), False),
        (ExtraTreesRegressor(min_samples_leaf=4), True),
    ],
    ids=name_of,
)
def test_the_mean_tree_is_that_of_scikit_learn(model, is_weighted):
    """Each test row's mean answer is within its standard error, also when many columns are constant."""
    X, y = sample(model, 110, 5)
    X = np.column_stack([X, X[:, :2].round(), X[:, 0], np.ones((len(X), 5))])
    weights = np.random.default_rng(0).choice([0.0, 0.5, 3], len(X)) if is_weighted else np.ones(len(X))
    train = np.arange(60)
    test = np.arange(60, len(X))
    fit_params = {"sample_weight": weights} if is_weighted else {}
    method = "predict_proba" if is_classifier(model) else "predict"
    scoring = "neg_log_loss" if is_classifier(model) else "r2"

    large = clone(model).set_params(n_estimators=8000)
    problem = compiled(large, X, y, cv=[(train, test)], scoring=scoring, fit_params=fit_params)
    ours = problem._scores.compiled._predictions(np.ones((1, X.shape[1]), bool))[0]
    forest = clone(model).set_params(n_estimators=300, random_state=0)
    forest.fit(X[train], y[train], weights[train] if is_weighted else None)
    theirs = np.array([getattr(tree, method)(X[test]).reshape(ours.shape) for tree in forest])
    squared_error = theirs.var(axis=0).mean() / len(theirs)
    assert ((ours - theirs.mean(axis=0)) ** 2).mean() < 2.5 * squared_error


def test_each_of_equal_splits_wins_as_often():
    """The columns agree on the training rows, and each test row tells which one was taken."""
    y = np.r_[np.arange(20) % 2, np.zeros(7, int)]
    X = np.vstack([y[:20, None] * np.arange(1.0, 8), np.diag(np.arange(1.0, 8))])
    model = RandomForestClassifier(7000, bootstrap=False, max_features=None)
    problem = compiled(model, X, y, cv=[(np.arange(20), np.arange(20, 27))], scoring="neg_log_loss")
    shares = problem._scores.compiled._predictions(np.ones((1, 7), bool))[0, :, 1]
    np.testing.assert_allclose(shares, 1 / 7, atol=0.015)


@pytest.mark.parametrize("cv", [KFold(3), LeaveOneOut(), TimeSeriesSplit(3), None], ids=str)
@pytest.mark.parametrize("scoring", ["accuracy", "neg_brier_score", "neg_mean_absolute_error"])
def test_a_tree_without_ties_has_the_score_of_scikit_learn(cv, scoring):
    X, y = classes(40, 3, 3)
    y = np.where(np.arange(40) == 39, 3, y)  # some folds lack this class
    model = DecisionTreeClassifier(max_depth=2)
    if scoring == "neg_mean_absolute_error":
        y = 1e-9 * X.sum(axis=1)
        model = TransformedTargetRegressor(DecisionTreeRegressor(), transformer=fs.TargetScaler())
    model = make_pipeline(StandardScaler(), model)
    weights = np.random.default_rng(0).uniform(0.5, 2, 40)
    settings = {"cv": cv, "scoring": scoring}
    if is_classifier(model):
        settings["sample_weight"] = weights
    expected = fs.FeatureSubset(model, X, y, backend="sklearn", **settings).score([1, 0, 0])
    assert compiled(model, X, y, **settings).score([1, 0, 0]) == pytest.approx(expected, rel=1e-9, abs=1e-20)


@pytest.mark.parametrize("model", MODELS, ids=name_of)
def test_a_score_depends_only_on_the_subset_and_the_seed(model):
    X, y = sample(model)
    masks = np.random.default_rng(0).random((12, 6)) < 0.6
    problem = compiled(model, X, y, n_jobs=1)
    scores = problem.score(masks)
    assert [problem.score(mask)[0] for mask in masks] == list(scores)
    assert list(compiled(model, X, y, n_jobs=2).score(masks[::-1])) == list(scores[::-1])
    assert list(pickle.loads(pickle.dumps(problem)).score(masks)) == list(scores)
    assert list(compiled(clone(model).set_params(random_state=5), X, y).score(masks)) != list(scores)


def test_a_long_fit_returns_to_python_and_goes_on(monkeypatch):
    from deap_fs.problems.compiled import trees

    X, y = quantities(1500, 8)
    problem = compiled(RandomForestRegressor(100), X, y, n_jobs=1)
    stops = []
    predict = trees.predict
    monkeypatch.setattr(trees, "predict", lambda *given: stops.append(predict(*given)) or stops[-1])
    masks = np.array([np.arange(8) < 3, np.ones(8, bool)])
    together = problem.score(masks)[1]
    assert any(stop % 100 for stop in stops)
    assert together == problem.score(masks[1])[0]


@pytest.mark.parametrize(
    "change",
    [
        {"max_depth": 0},
        {"max_depth": 2.0},
        {"min_samples_split": 1},
        {"min_samples_leaf": 1.0},
        {"min_weight_fraction_leaf": 0.6},
        {"max_features": "auto"},
        {"max_features": 1.5},
        {"max_leaf_nodes": 1},
        {"min_impurity_decrease": -1},
        {"criterion": "squared_error"},
        {"class_weight": {"other": 1}},
        {"max_samples": 5, "bootstrap": False},
        {"oob_score": True, "bootstrap": False},
        {"n_estimators": 0},
        {"random_state": -1},
    ],
    ids=str,
)
def test_what_scikit_learn_refuses_fails(change):
    problem = fs.FeatureSubset(RandomForestClassifier(3).set_params(**change), *classes(30, 3))
    assert problem.score([1, 1, 0])[0] == -np.inf


@pytest.mark.parametrize("change", [{"ccp_alpha": 0.1}, {"criterion": "absolute_error"}], ids=str)
def test_other_settings_go_through_scikit_learn(change):
    problem = fs.FeatureSubset(DecisionTreeRegressor(**change), *quantities(30, 3))
    assert next(iter(change)) in problem.backend_reason


def test_sparse_input_is_compiled_unless_it_is_long_and_nearly_empty():
    y = np.arange(600) % 2
    X = sparse.random_array((600, 5), density=0.1, rng=0, format="csr")
    scores = [compiled(DecisionTreeClassifier(), data, y).score(np.ones(5)) for data in (X, X.toarray())]
    assert scores[0] == scores[1]
    X = sparse.random_array((600, 5), density=0.01, rng=0, format="csr")
    assert "sparse" in fs.FeatureSubset(DecisionTreeClassifier(), X, y).backend_reason


def test_reporting_and_parallel_fits_keep_the_kernel():
    compiled(RandomForestClassifier(n_jobs=-1, verbose=2, oob_score=True, warm_start=True), *classes(30, 3))


def test_a_value_beyond_single_precision_fails_as_in_scikit_learn():
    X, y = classes(30, 3)
    X[0, 0] = 1e39
    with np.errstate(over="ignore"):
        scores = compiled(DecisionTreeClassifier(), X, y).score([[1, 1, 0], [0, 1, 1]])
    assert list(np.isfinite(scores)) == [False, True]


@pytest.mark.parametrize("model", MODELS, ids=name_of)
def test_the_kernel_stays_on_an_untested_version_that_agrees(model, monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "9.9.0")
    compiled(model, *sample(model))


@pytest.mark.parametrize("model", [DecisionTreeRegressor(), RandomForestRegressor(30)], ids=name_of)
def test_a_changed_default_ends_the_kernel_on_an_untested_version(model, monkeypatch):
    fit = type(model).fit
    monkeypatch.setattr(type(model), "fit", lambda self, X, y: fit(self.set_params(max_depth=1), X, y))
    monkeypatch.setattr(sklearn, "__version__", "9.9.0")
    assert "scikit-learn 9.9.0" in fs.FeatureSubset(model, *sample(model, 120)).backend_reason
