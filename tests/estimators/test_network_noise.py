"""The automatic penalty tells structure from noise on tiny and on exact data."""

from itertools import product

import numpy as np
import pytest

import deap_fs as fs
from deap_fs.estimators.backpropagation import Backpropagation


def corners(inputs):
    return np.array(list(product([0, 1], repeat=inputs)))


@pytest.mark.parametrize("settings", [{}, {"strategy": "pso"}, {"readout": "solve"}, {"shuffle": False}])
def test_xor(settings):
    X, y = corners(2), [0, 1, 1, 0]
    settings = settings | {"budget": 60_000, "random_state": 0}
    assert fs.EvolvedMLPClassifier(**settings).fit(X, y).predict_proba(X)[:, 1] == pytest.approx(y, abs=0.2)
    assert fs.EvolvedMLPRegressor(**settings).fit(X, y).predict(X) == pytest.approx(y, abs=0.1)


@pytest.mark.parametrize("one_hot", [False, True])
def test_the_parity_of_four_bits(one_hot):
    X = corners(4)
    y = X.sum(axis=1) % 2
    X = np.hstack([X, 1 - X]) if one_hot else X
    assert fs.EvolvedMLPClassifier(budget=30_000, random_state=0).fit(X, y).score(X, y) == 1


def test_a_noisy_truth_table_counts_every_row():
    X = np.tile(corners(3), (50, 1))
    truth = X.sum(axis=1) % 2
    y = truth ^ (np.random.default_rng(0).random(400) < 0.1)
    model = fs.EvolvedMLPClassifier(budget=20_000, random_state=0).fit(X, y)
    assert model.score(X, truth) == 1
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(0.9, abs=0.05)


def test_a_parabola_through_five_points():
    X, between = np.linspace(-1, 1, 5)[:, None], np.linspace(-1, 1, 50)[:, None]
    model = fs.EvolvedMLPRegressor(budget=20_000, random_state=0).fit(X, X[:, 0] ** 2)
    assert model.score(between, between[:, 0] ** 2) > 0.9


def test_a_circle_of_twenty_points():
    X = np.random.default_rng(0).uniform(-1, 1, (520, 2))
    y = np.square(X).sum(axis=1) > 0.6
    model = fs.EvolvedMLPClassifier(budget=10_000, random_state=0).fit(X[:20], y[:20])
    assert model.score(X[20:], y[20:]) > 0.7


def test_exact_curves_and_products_are_not_noise_but_replicates_of_noise_are():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (300, 10))
    of_noise = fs.NetworkWeights(X, rng.normal(size=300)).penalty
    for y in (np.sin(6 * X[:, 0]), X[:, 0] * X[:, 1]):
        assert fs.NetworkWeights(X, y).penalty < of_noise / 100

    groups = np.arange(300) // 2
    twins = X[groups] + rng.normal(size=X.shape) / 100
    grouped = fs.NetworkWeights(
        twins, rng.normal(size=150)[groups], groups=groups, validation_fraction="auto"
    )
    assert grouped.penalty > of_noise / 10


def test_the_twin_keeps_replicates_together_for_its_penalty():
    rng = np.random.default_rng(0)
    groups = np.arange(200) // 2
    X, y = rng.normal(size=(100, 8))[groups] + rng.normal(size=(200, 8)) / 100, rng.normal(size=100)[groups]
    network = fs.EvolvedMLPRegressor(budget=200, random_state=0).fit(X, y, groups=groups)
    twin = Backpropagation(network).fit(X, y, groups).model_[-1].regressor_
    assert twin.alpha == pytest.approx(network.penalty_ * len(y))


@pytest.mark.parametrize("readout", ["evolve", "solve"])
def test_a_stored_penalty_takes_the_place_of_the_automatic_one(readout):
    X, y = corners(2), [0, 1, 1, 0]
    problem = fs.NetworkWeights(X, y, readout=readout)
    genomes = np.random.default_rng(0).normal(size=(3, problem.space.size))
    assert problem.parameters()["penalty"] != 2.8
    problem.adopt({"penalty": 2.8}, {})
    given = fs.NetworkWeights(X, y, readout=readout, penalty=2.8)
    assert problem.parameters()["penalty"] == 2.8
    assert problem.fitness(genomes) == pytest.approx(given.fitness(genomes))
