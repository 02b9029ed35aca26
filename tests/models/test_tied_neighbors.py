"""Neighbours that share tied votes: against the definition, and the kernel against the estimator."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs
from deap_fs.problems import fitting


def test_the_answer_is_the_mean_over_all_orders_of_the_rows():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(7, 2)), rng.normal(size=7)
    queries = np.indices((3, 3)).reshape(2, -1).T
    distances = np.square(queries[:, None] - X).sum(axis=2)
    orders = map(np.array, permutations(range(7)))
    means = [y[order][distances[:, order].argsort(kind="stable")[:, :3]].mean(axis=1) for order in orders]
    for unit in (1, 0.1, 1e-12):
        model = fs.TiedNeighborsRegressor(3).fit(X * unit, y)
        assert model.predict(queries * unit) == pytest.approx(np.mean(means, axis=0))


def test_a_tie_may_reach_far_beyond_k_distinct_rows():
    X, y = np.eye(60), np.arange(60.0) ** 2
    assert fs.TiedNeighborsRegressor(2).fit(X, y).predict(np.zeros((1, 60))) == pytest.approx(y.mean())


def test_without_ties_it_is_scikit_learns_model():
    rng = np.random.default_rng(0)
    X, y, new = rng.normal(size=(80, 20)), rng.integers(3, size=80), rng.normal(size=(50, 20))
    ours, theirs = fs.TiedNeighborsClassifier().fit(X, y), KNeighborsClassifier().fit(X, y)
    assert ours.predict_proba(new) == pytest.approx(theirs.predict_proba(new))
    assert (ours.predict(new) == theirs.predict(new)).all()


@pytest.mark.parametrize("rows", [90, 2400], ids=["all pairs", "tree"])
@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss", "r2"])
def test_the_kernel_shares_ties_as_the_estimator_does(rows, scaled, scoring, monkeypatch):
    monkeypatch.setattr(fitting, "score_in_workers", lambda *_: pytest.fail("left to scikit-learn"))
    rng = np.random.default_rng(rows)
    X = rng.integers([2, 2, 3, 5, 40, 1000], size=(rows, 6)).astype(float)
    y = (X[:, 0] + X[:, 2] + rng.integers(2, size=rows)).astype(int) % 3
    steps = []
    if scaled:
        X = X * [1, 1e-9, 0.1, 0.3, 0.1, 7] + [0, 0, 5, 0, 0.7, 0]
        X[::17, 3] = np.nan
        steps = [SimpleImputer(), StandardScaler()]
    else:
        X[:, 5] %= 9
    kind = fs.TiedNeighborsRegressor if scoring == "r2" else fs.TiedNeighborsClassifier
    model, folds = make_pipeline(*steps, kind()), KFold(3, shuffle=True, random_state=0)
    masks = np.vstack([np.eye(6)[2:], np.tri(6)]).astype(bool)
    expected = [cross_val_score(model, X[:, mask], y, cv=folds, scoring=scoring).mean() for mask in masks]
    problem = fs.FeatureSubset(model, X, y, cv=folds, scoring=scoring)
    assert problem.score(masks) == pytest.approx(expected, abs=1e-9)


@parametrize_with_checks([fs.TiedNeighborsClassifier(), fs.TiedNeighborsRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
