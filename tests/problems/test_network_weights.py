"""The fitness of networks, against scikit-learn's MLP and ridge regression."""

import pickle
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, cma, tools
from samples import classes, course, quantities, search
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, log_loss, mean_squared_error
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit
from sklearn.neural_network import MLPClassifier, MLPRegressor

import deap_fs as fs
from deap_fs.problems.networks.gradients import Descent
from deap_fs.problems.networks.layers import WeightLayout
from deap_fs.problems.networks.samples import Samples

ACTIVATIONS = {"tanh": np.tanh, "logistic": expit, "relu": lambda x: x.clip(0), "identity": lambda x: x}


def genomes_of(problem, count=3, scale=0.7):
    rng, shape = np.random.default_rng(1), (count, problem.space.size)
    return rng.random(shape) < 0.5 if problem.space.dtype is bool else rng.normal(scale=scale, size=shape)


def mlp_with(weights, kind, X, y, activation="tanh"):
    hidden = [len(biases) for biases in weights[1][:-1]]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mlp = kind(hidden_layer_sizes=hidden, activation=activation, max_iter=1, random_state=0).fit(X, y)
    mlp.coefs_, mlp.intercepts_ = weights
    return mlp


def standard(values, weights=None):
    centred = values - np.average(values, axis=0, weights=weights)
    return centred / np.sqrt(np.average(centred**2, axis=0, weights=weights))


def two_outputs(rows=150):
    X, y = quantities(rows, 4)
    return X * [1, 100, 0.01, 5] + 50, np.c_[y, 1000 * np.sin(X[:, 3]) + 7]


def small_problem(**settings):
    return fs.NetworkWeights(*quantities(70, 3), hidden_layer_sizes=(3,), **settings)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("hidden", [(), (1,), (5,), (7, 4), (3, 18, 2)])
def test_outputs_and_loss_are_those_of_scikit_learns_mlp(activation, hidden):
    X, y = two_outputs()
    problem = fs.NetworkWeights(X, y, hidden_layer_sizes=hidden, activation=activation)
    genomes = genomes_of(problem)
    for genome, outputs, loss in zip(
        genomes, problem.outputs(genomes, X), problem.loss(genomes), strict=True
    ):
        predicted = mlp_with(problem.decode(genome), MLPRegressor, X, y, activation).predict(X)
        scaled = (predicted - y.mean(axis=0)) / y.std(axis=0)
        assert outputs == pytest.approx(scaled, abs=1e-5)
        assert loss == pytest.approx(mean_squared_error(standard(y), scaled), rel=1e-5)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_activations_are_accurate_everywhere(activation):
    problem = fs.NetworkWeights([[-1.0], [1.0]], [-1, 1], hidden_layer_sizes=1, activation=activation)
    x = np.r_[np.linspace(-40, 40, 20001), -1e30, 1e30][:, None]
    assert np.abs(problem.outputs([1, 0, 1, 0], x)[0] - ACTIVATIONS[activation](x)).max() < 5e-7


@pytest.mark.parametrize(("count", "genes"), [(2, 31), (3, 43)])
@pytest.mark.parametrize("scale", [0.7, 3.0])
def test_log_loss_and_accuracy_are_scikit_learns_with_weights(count, genes, scale):
    X, y = classes(100, 4, count)
    y, weights = np.array(["a", "b", "c"])[y], np.random.default_rng(0).random(100)
    problem = fs.NetworkWeights(X, y, "classification", (5,), sample_weight=weights)
    assert problem.space.size == genes
    for genome in genomes_of(problem, scale=scale):
        mlp = mlp_with(problem.decode(genome), MLPClassifier, X, y)
        assert problem.loss(genome) == pytest.approx(
            log_loss(y, mlp.predict_proba(X), sample_weight=weights), 1e-4
        )
        assert problem.score(genome) == pytest.approx(
            accuracy_score(y, mlp.predict(X), sample_weight=weights), 1e-5
        )


def test_the_penalty_is_on_weights_and_not_biases():
    X, y = map(standard, quantities(70, 9))
    problem = fs.NetworkWeights(X, y, penalty=0.25)
    (genome,) = genomes_of(problem, 1)
    squares = sum(np.square(part).sum() for part in problem.decode(genome)[0])
    assert problem.fitness(genome) == pytest.approx(-problem.loss(genome) - 0.25 * squares)


def test_the_automatic_penalty_grows_with_noise_and_ignores_units():
    X, y = quantities(200, 4)
    noisy = y + np.random.default_rng(1).normal(scale=3, size=200)
    assert fs.NetworkWeights(X, noisy).penalty > 100 * fs.NetworkWeights(X, y).penalty
    assert fs.NetworkWeights(X * 1e200, y * 1e-9).penalty == fs.NetworkWeights(X, y).penalty


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    "cv", [None, KFold(4, shuffle=True, random_state=0), ShuffleSplit(3, random_state=0), TimeSeriesSplit(3)]
)
def test_a_solved_readout_is_ridge_regression_on_each_training_fold(activation, cv):
    (X, y), weights = two_outputs(700), np.random.default_rng(0).integers(4, size=700)
    settings = {"activation": activation, "readout": "solve", "cv": cv, "sample_weight": weights}
    problem = fs.NetworkWeights(X, y, hidden_layer_sizes=(6, 5), penalty=1e-3, **settings)
    (genome,) = genomes_of(problem, 1)
    (coefs, intercepts), units, targets = problem.decode(genome), X, standard(y, weights)
    for layer, biases in zip(coefs[:-1], intercepts, strict=False):
        units = ACTIVATIONS[activation](units @ layer + biases)

    def ridge(rows):
        return Ridge(1e-3 * 2 * weights[rows].sum()).fit(units[rows], targets[rows], weights[rows])

    everything = slice(None)
    errors = [
        mean_squared_error(targets[test], ridge(train).predict(units[test]), sample_weight=weights[test])
        for train, test in (cv.split(X) if cv else [(everything, everything)])
    ]
    assert problem.loss(genome) == pytest.approx(np.mean(errors), rel=1e-4)
    assert problem.outputs(genome, X)[0] == pytest.approx(ridge(everything).predict(units), abs=1e-3)


def test_leave_one_out_agrees_with_the_hat_matrix():
    X, y = quantities(70, 3)
    problem = small_problem(readout="solve", cv=LeaveOneOut(), penalty=0)
    (genome,) = genomes_of(problem, 1)
    coefs, intercepts = problem.decode(genome)
    design = np.c_[np.tanh(X @ coefs[0] + intercepts[0]), np.ones(70)]
    hat = design @ np.linalg.pinv(design)
    errors = (standard(y) - hat @ standard(y)) / (1 - hat.diagonal())
    assert problem.fitness(genome) == pytest.approx(-np.mean(errors**2), rel=1e-4)


@pytest.mark.parametrize("value", [0.0, 30.0])
def test_dead_and_identical_units_are_solved_without_a_penalty(value):
    problem = small_problem(readout="solve", penalty=0)
    genome = np.full(problem.space.size, value)
    assert 0 < problem.loss(genome)[0] < 1 + 1e-6
    assert np.abs(problem.decode(genome)[0][-1]).max() < 10


@pytest.mark.parametrize(
    "settings", [{}, {"readout": "solve"}, {"readout": "solve", "cv": 3}, {"encoding": "gray"}]
)
def test_fitness_depends_on_neither_batch_nor_threads_nor_pickling(settings):
    problem = small_problem(n_jobs=1, **settings)
    genomes = genomes_of(problem, 40)
    alone = [problem.fitness(genome)[0] for genome in genomes]
    assert problem.fitness(genomes).tolist() == alone
    assert pickle.loads(pickle.dumps(small_problem(n_jobs=3, **settings))).fitness(genomes).tolist() == alone
    assert problem.fitness([]).shape == (0,)


@pytest.mark.parametrize("readout", ["evolve", "solve"])
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_broken_genome_ranks_last_and_spares_the_others(readout, task):
    problem = fs.NetworkWeights(*classes(70, 3), task, readout=readout)
    genomes = genomes_of(problem, 4)
    genomes[0, 0], genomes[1, -1], genomes[2] = np.nan, np.nan, 1e300
    assert problem.fitness(genomes).tolist() == [-np.inf] * 3 + problem.fitness(genomes[3]).tolist()
    assert (problem.score(genomes[:2]) <= 0).all()


@pytest.mark.parametrize(
    ("encoding", "codes"),
    [("binary", "000 001 010 011 100 101 110 111"), ("gray", "000 001 011 010 110 111 101 100")],
)
def test_bits_number_evenly_spaced_weights(encoding, codes):
    X, y = map(standard, quantities(30, 7))
    problem = fs.NetworkWeights(
        X, y, hidden_layer_sizes=(), encoding=encoding, bits_per_weight=3, weight_limit=7
    )
    genome = [int(bit) for bit in codes.replace(" ", "")]
    (coefs,), (intercepts,) = weights = problem.decode(genome)
    assert np.r_[coefs.ravel(), intercepts] == pytest.approx(np.arange(-7, 8, 2))
    assert problem.encode(*weights).tolist() == genome


@pytest.mark.parametrize("settings", [{}, {"readout": "solve"}, {"encoding": "gray", "bits_per_weight": 17}])
def test_encode_undoes_decode(settings):
    problem = fs.NetworkWeights(*two_outputs(), **settings)
    (genome,) = genomes_of(problem, 1)
    assert problem.encode(*problem.decode(genome)) * 1.0 == pytest.approx(genome * 1.0)


def test_a_hidden_neuron_owns_its_weights_in_and_out():
    problem = fs.NetworkWeights(*classes(30, 3), hidden_layer_sizes=2)
    assert problem.space.units.tolist() == [0, 1] * 5 + [2]


@pytest.mark.parametrize(
    "settings", [{}, {"encoding": "binary"}, {"encoding": "gray"}, {"readout": "solve", "cv": 3}]
)
def test_each_genome_learns_and_resumes_exactly(kind, settings):
    problem = small_problem(**settings)
    result = search(problem, kind(population_size=40), 6000)
    assert problem.score(result.best)[0] == result.history["search_score"].iloc[-1] > 0.9
    assert problem.fitness(result.best)[0] == result.fitness
    search(problem, kind(population_size=40), 130, checkpoint="search.npz")
    resumed = search(problem, kind(population_size=40), 400, checkpoint="search.npz")
    assert course(resumed) == course(result)[:10]
    with pytest.raises(ValueError, match="activation was 'tanh'"):
        search(
            small_problem(activation="relu", **settings), kind(population_size=40), checkpoint="search.npz"
        )


def test_deaps_loop_and_cma_train_networks():
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 - deap.cma draws from it
    problem, best = small_problem(), tools.HallOfFame(1)
    toolbox = fs.make_toolbox(problem, seed=0)
    algorithms.eaSimple(toolbox.population(n=50), toolbox, 0.6, 0.3, 60, halloffame=best, verbose=False)
    assert problem.score(best[0]) > 0.85

    strategy = cma.Strategy(toolbox.individual(), sigma=0.3)
    toolbox.register("generate", strategy.generate, fs.RealIndividual)
    toolbox.register("update", strategy.update)
    assert problem.score(fs.run(toolbox, 1500).best) > 0.95


def test_validation_rows_are_unseen_and_whole_groups():
    (X, y), groups = quantities(40, 3), np.arange(40) // 4
    settings = {"validation_fraction": 0.2, "groups": groups, "penalty": 0.01}
    problem = fs.NetworkWeights(X, y, **settings)
    (genome,) = genomes_of(problem, 1)
    changed = [fs.NetworkWeights(X, y + (np.arange(40) == row), **settings) for row in range(40)]
    unseen = np.array([other.fitness(genome)[0] == problem.fitness(genome)[0] for other in changed])
    assert sorted(np.bincount(groups, unseen)) == [0] * 8 + [4] * 2
    predicted = mlp_with(problem.decode(genome), MLPRegressor, X, y).predict(X[unseen])
    loss = mean_squared_error(y[unseen], predicted) / y[~unseen].var()
    assert problem.measures(genome)["validation_loss"] == pytest.approx(loss, rel=1e-5)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("outputs", "is_log_loss"), [(2, False), (1, True), (3, True)])
def test_the_polish_follows_the_true_gradient(activation, outputs, is_log_loss):
    rng, layout = np.random.default_rng(0), WeightLayout((3, 4, 2, outputs))
    targets = 2 * np.eye(max(outputs, 2))[rng.integers(2, size=20), :outputs] - 1
    samples = Samples(rng.normal(size=(20, 3)), targets, rng.random(20))
    function = Descent(layout, activation, samples, is_log_loss, 0.01).value_and_gradient
    network = rng.normal(size=layout.count)
    assert function(network)[1] == pytest.approx(approx_fprime(network, lambda x: function(x)[0]), abs=1e-4)


FRAME = pd.DataFrame(quantities(30, 3)[0], columns=["a", "b", "c"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"X": FRAME.assign(b=np.nan)}, "NaN, in column 'b'"),
        ({"X": FRAME.assign(c=np.inf)}, "infinity, in column 'c'"),
        ({"X": FRAME.assign(a="steel")}, "text, in column 'a'"),
        ({"y": np.full(30, np.nan)}, "y contains NaN"),
        ({"y": np.arange(29)}, "30 rows, but y has 29"),
        ({"hidden_layer_sizes": (5, 0)}, "Each layer of hidden_layer_sizes .* at least 1, not 0"),
        ({"hidden_layer_sizes": "10"}, "whole numbers"),
        ({"hidden_layer_sizes": (), "readout": "solve"}, "needs a hidden layer"),
        ({"task": "ranking"}, "task must be one of"),
        ({"task": "classification"}, "y is continuous"),
        ({"activation": "gelu"}, "activation must be one of"),
        ({"cv": 5}, "Folds mean nothing .* validation split"),
        ({"cv": 5, "readout": "solve", "validation_fraction": 0.2}, "not both"),
        ({"groups": np.arange(30)}, "groups have no effect"),
        ({"validation_fraction": 0.9}, "from 0 to 0.5"),
        ({"bits_per_weight": 8}, "no effect"),
        ({"encoding": "gray", "bits_per_weight": 64}, "at most 24"),
        ({"weight_limit": 0}, "above 0"),
        ({"penalty": -1}, "penalty"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_refused_with_its_cause(settings, message):
    with pytest.raises(ValueError, match=message):
        fs.NetworkWeights(**{"X": FRAME, "y": FRAME["a"] + FRAME["b"]} | settings)


def test_a_genome_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="genomes of 16 genes"):
        small_problem().fitness(np.zeros(15))
    with pytest.raises(ValueError, match="one genome"):
        small_problem().decode(np.zeros((2, 16)))
