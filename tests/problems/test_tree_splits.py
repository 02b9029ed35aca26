"""Every node of the kernel's trees, against an exhaustive search that shares no code with it."""

import math
from itertools import pairwise

import numpy as np
import pytest
from numba import njit
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import compute_sample_weight

import deap_fs as fs
from deap_fs.kernels.trees.predict import predict
from deap_fs.kernels.trees.sorting import BLOCK, sort_lanes
from deap_fs.kernels.trees.vectors import LANES

GAP = np.float32(1e-7)
LIMITS = [
    {},
    {},
    {"max_depth": 3},
    {"min_samples_split": 9},
    {"min_samples_split": 0.2},
    {"min_samples_leaf": 4},
    {"min_samples_leaf": 0.07},
    {"min_weight_fraction_leaf": 0.083},
    {"min_impurity_decrease": 0.013},
    {"max_leaf_nodes": 7},
    {"max_leaf_nodes": 9, "max_depth": 4, "min_samples_leaf": 2},
]


def awkward_table(rng, rows):
    X = rng.normal(size=(rows, 9))
    X[:, 1] = X[:, 1].round()
    X[:, 2] = X[:, 2] > 0.5
    X[:, 3] = 7
    X[:, 4] = X[:, 0]
    X[:, 5] *= 1e-6  # some gaps are under scikit-learn's least
    X[:, 6] = 1e7 + 3 * X[:, 6]  # single precision makes ties
    kind = rng.choice(["mixed", "mixed", "few levels", "mostly zeros"])
    if kind == "few levels":
        X = rng.choice([-1, 0, 1e-8, 2], X.shape) if rng.random() < 0.3 else rng.integers(3, size=X.shape) / 3
    if kind == "mostly zeros":
        X = rng.normal(size=X.shape) * (rng.random((rows, 1)) < 0.3)
    return X[:, rng.permutation(9)[: rng.integers(3, 10)]]


def grow(estimator, X, y, cv, weights):
    """The kernel's only tree: its nodes, the weight of every row, and its answers."""
    scoring = "neg_log_loss" if is_classifier(estimator) else "neg_mean_squared_error"
    problem = fs.FeatureSubset(estimator, X, y, cv=cv, scoring=scoring, sample_weight=weights)
    assert problem.backend == "compiled", problem.backend_reason
    own = problem._scores.compiled._predict
    masks = np.ones((1, X.shape[1]), bool)
    scratch = own._scratch(masks)
    out = np.zeros((1, len(problem.task.folds.rows), problem.task.scoring.width))
    assert predict(masks, own._table, own._sampling, own._model, scratch, 0, out) == 1
    return scratch.tree.nodes, scratch.tree.samples[: 2 * len(X) : 2], out[0]


class Referee:
    def __init__(self, model, X, y, weights, training_rows):
        self.model = model
        self.X = X.astype(np.float32)
        self.Y = np.eye(y.max() + 1)[y] if is_classifier(model) else y[:, None]
        self.weights = weights
        self.min_leaf = self.count(model.min_samples_leaf, training_rows)
        self.min_split = self.count(model.min_samples_split, training_rows)

    @staticmethod
    def count(limit, rows):
        return limit if isinstance(limit, int) else math.ceil(limit * rows)

    def mean(self, rows):
        return np.average(self.Y[rows], axis=0, weights=self.weights[rows])

    def impurity(self, rows):
        """Times the rows' share of all the weight."""
        shares = self.weights[rows] / self.weights.sum()
        mean = self.mean(rows)
        if self.model.criterion in ("entropy", "log_loss"):
            return -shares.sum() * (mean[mean > 0] @ np.log2(mean[mean > 0]))
        return shares @ ((self.Y[rows] - mean) ** 2).sum(axis=1)

    def decrease(self, rows, goes_left):
        sides = rows[goes_left], rows[~goes_left]
        least_weight = self.model.min_weight_fraction_leaf * self.weights.sum()
        if any(len(side) < self.min_leaf or self.weights[side].sum() < least_weight for side in sides):
            return -np.inf
        return self.impurity(rows) - sum(map(self.impurity, sides))

    def splits(self, rows, column):
        """The decrease for each threshold that scikit-learn would try."""
        values = np.unique(self.X[rows, column])
        return {
            (float(low) + float(high)) / 2: self.decrease(rows, self.X[rows, column] <= low)
            for low, high in pairwise(values)
            if high > low + GAP
        }

    def best(self, rows):
        columns = range(self.X.shape[1])
        return max(
            (gain for column in columns for gain in self.splits(rows, column).values()), default=-np.inf
        )

    def may_split(self, rows, depth):
        is_pure = (self.Y[rows] == self.Y[rows[0]]).all()
        return not is_pure and len(rows) >= self.min_split and depth < (self.model.max_depth or np.inf)


def walk(nodes, X, rows, tests, number=0, depth=0):
    node = nodes[number]
    yield node, rows, tests, depth
    if node["left"]:
        goes_left = X[:, node["column"]].astype(float) <= node["threshold"]
        for child, side in enumerate((goes_left, ~goes_left), node["left"]):
            yield from walk(nodes, X, rows[side[rows]], tests[side[tests]], child, depth + 1)


def case(seed, is_forest=False):
    rng = np.random.default_rng(seed)
    rows = rng.integers(30, 60)
    X = awkward_table(rng, rows)
    signal = X[:, :3].argsort(axis=0).argsort(axis=0).sum(axis=1) / rows + rng.normal(0, 0.3, rows)
    settings = LIMITS[seed % len(LIMITS)] | {"random_state": seed}
    if is_forest:
        settings |= {"n_estimators": 1, "max_features": [None, 2][seed // 3 % 2]}
    if seed % 3:
        y = signal.argsort().argsort() * rng.choice([2, 2, 3, 6]) // rows
        rules = [None, "balanced", {0: 2.5}, *["balanced_subsample"] * is_forest]
        settings |= {"criterion": str(rng.choice(["gini", "gini", "entropy", "log_loss"]))}
        settings |= {"class_weight": rules[rng.integers(len(rules))]}
        model = (RandomForestClassifier if is_forest else DecisionTreeClassifier)(**settings)
    else:
        y = signal.round(1)
        model = (RandomForestRegressor if is_forest else DecisionTreeRegressor)(**settings)
    steps = [[], [], [StandardScaler()], [SimpleImputer(strategy="median"), MinMaxScaler()]][rng.integers(4)]
    if len(steps) == 2:
        X[rng.random(X.shape) < 0.1] = np.nan
    weights = rng.choice([0, 0.3, 1, 1, 2.2], rows) if rng.random() < 0.4 else None
    return make_pipeline(*steps, model), X, y, weights


def judge(estimator, X, y, sample_weight):
    model = estimator[-1]
    cv = ShuffleSplit(1, test_size=0.25, random_state=0)
    train, test = next(cv.split(X))
    nodes, weights, answers = grow(estimator, X, y, cv, sample_weight)
    if len(estimator) > 1:
        X = clone(estimator[:-1]).fit(X[train]).transform(X)
    if not getattr(model, "bootstrap", False):
        weights = np.zeros(len(X))
        weights[train] = compute_sample_weight(getattr(model, "class_weight", None), y[train])
        weights *= 1 if sample_weight is None else sample_weight
    referee = Referee(model, X, y, weights, len(train))
    is_random = getattr(model, "splitter", None) == "random"
    sees_all = model.max_features is None and not is_random

    made = []
    forgone = [-np.inf]
    expected = np.full((len(X), answers.shape[1]), np.nan)
    for node, rows, tests, depth in walk(nodes, referee.X, np.flatnonzero(weights), test):
        if node["left"]:
            values = referee.X[rows, node["column"]].astype(float)
            gain = referee.decrease(rows, values <= node["threshold"])
            assert referee.may_split(rows, depth)
            assert gain >= model.min_impurity_decrease - 1e-12
            if not is_random:
                splits = referee.splits(rows, node["column"])
                nearest = min(splits, key=lambda threshold: abs(threshold - node["threshold"]))
                # A scaler's mean may differ in its last bit.
                assert node["threshold"] == pytest.approx(nearest, abs=1e-7 * (len(estimator) > 1))
                assert gain >= max(splits.values()) - 1e-12
            if sees_all:
                assert gain >= referee.best(rows) - 1e-12
            made.append((node["left"], gain))
            continue
        expected[tests] = referee.mean(rows)
        if sees_all and (len(tests) or model.max_leaf_nodes) and referee.may_split(rows, depth):
            forgone.append(referee.best(rows))
    np.testing.assert_allclose(answers, expected[test], atol=1e-12)

    if len(made) + 1 == model.max_leaf_nodes:
        # Only the last split's children came too late to compete with it.
        assert sum(gain > max(made)[1] + 1e-12 for gain in forgone) <= 2
    else:
        assert len(made) < (model.max_leaf_nodes or np.inf)
        assert max(forgone) < model.min_impurity_decrease - 1e-12


@pytest.mark.parametrize("seed", range(44))
def test_every_split_of_a_tree_is_the_best_that_its_limits_allow(seed):
    judge(*case(seed))


@pytest.mark.parametrize("seed", range(100, 133))
def test_every_split_in_a_forest_is_the_best_for_its_sample(seed):
    judge(*case(seed, is_forest=True))


@pytest.mark.parametrize("seed", range(200, 233))
def test_random_thresholds_keep_the_limits(seed):
    estimator, *data = case(seed)
    estimator[-1].set_params(splitter="random")
    judge(estimator, *data)


def test_the_network_sorts_any_number_of_rows():
    sort = njit(lambda keys, count: sort_lanes(keys, count))
    rng = np.random.default_rng(0)
    for count in [*range(1, 300), 1000, 4097]:
        keys = rng.integers(count, size=(count + BLOCK, LANES)).astype(float)
        expected = np.sort(keys[:count], axis=0)
        sort(keys.ravel(), count)
        np.testing.assert_array_equal(keys[:count], expected)
