"""Networks on rows that stand in the order of time."""

import numpy as np
import pytest
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import TimeSeriesSplit

import deap_fs as fs
from deap_fs.estimators.backpropagation import Backpropagation


def walks(rows=300):
    steps = np.random.default_rng(0).normal(size=(rows, 7)).cumsum(axis=0)
    return steps[:, 1:], steps[:, 0]


@pytest.mark.parametrize(("groups", "first"), [(None, 240), (np.arange(300) // 7, 238)])
def test_the_validation_rows_are_the_last_whole_groups(groups, first):
    X, y = walks()
    model = fs.EvolvedMLPRegressor(budget=500, random_state=0, validation_fraction=0.2, shuffle=False)
    model.fit(X, y, groups=groups)
    expected = mean_squared_error(y[first:], model.predict(X[first:])) / y[:first].var()
    assert model.validation_loss_ == pytest.approx(expected, rel=1e-4)


def test_an_integer_cv_follows_the_order_and_an_ordered_splitter_implies_it():
    X, y = walks()
    numbered = fs.NetworkWeights(X, y, readout="solve", cv=4, shuffle=False)
    split = fs.NetworkWeights(X, y, readout="solve", cv=TimeSeriesSplit(4))
    assert numbered.parameters() == split.parameters()
    assert numbered.parameters() != fs.NetworkWeights(X, y, readout="solve", cv=4).parameters()


def test_the_penalty_takes_unrelated_walks_for_noise_and_a_law_for_none():
    X, y = walks()
    assert fs.NetworkWeights(X, y, shuffle=False).penalty > 20 * fs.NetworkWeights(X, y).penalty
    assert fs.NetworkWeights(X, X[:, 0] - X[:, 1], shuffle=False).penalty < 1e-4


def test_the_twin_has_the_same_penalty():
    X, y = walks()
    network = fs.EvolvedMLPRegressor(budget=200, random_state=0, shuffle=False)
    twin = Backpropagation(network).fit(X, y).model_[-1].regressor_
    assert twin.alpha == pytest.approx(network.fit(X, y).penalty_ * len(y))


@pytest.mark.parametrize("rows", [2, 3, 11])
def test_a_few_ordered_rows_are_enough(rows):
    model = fs.EvolvedMLPRegressor(budget=200, random_state=0, shuffle=False).fit(*walks(rows))
    assert np.isfinite(model.predict(walks()[0])).all()


def test_shuffle_is_true_or_false():
    with pytest.raises(ValueError, match="shuffle"):
        fs.NetworkWeights(*walks(), shuffle="no")
