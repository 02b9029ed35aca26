"""Networks whose inputs evolve with their weights."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import algorithms
from mlflow import MlflowClient
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs
from deap_fs.problems.networks.layers import signals


def sample(rows=120, columns=8):
    """Only b and e matter, and only by their product."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, columns)), columns=list("abcdefghijkl"[:columns]))
    return X, (X["b"] * X["e"] + 0.1 * rng.normal(size=rows)).to_numpy()


def network(kind=fs.EvolvedMLPRegressor, **settings):
    return kind((4,), **{"select_features": True, "budget": 4000, "random_state": 0} | settings)


@parametrize_with_checks([network(), network(fs.EvolvedMLPClassifier, strategy="pso", budget=2000)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("strategy", ["ga", "pso"])
@pytest.mark.parametrize("kind", [fs.EvolvedMLPRegressor, fs.EvolvedMLPClassifier])
def test_it_keeps_five_informative_inputs_of_fifty_and_beats_the_network_on_all(kind, strategy):
    X, y = make_friedman1(1500, 50, noise=1.0, random_state=0)
    if kind is fs.EvolvedMLPClassifier:
        y = y > np.median(y)
    plain = kind(strategy=strategy, budget=40_000, random_state=0)
    choosing = clone(plain).set_params(select_features=True).fit(X[:500], y[:500])
    assert choosing.support_[:5].all()
    assert choosing.support_[5:].sum() <= 5
    assert choosing.score(X[500:], y[500:]) > plain.fit(X[:500], y[:500]).score(X[500:], y[500:]) + 0.03


@pytest.mark.parametrize("strategy", [fs.GA, fs.PSO])
def test_the_search_itself_adds_and_drops_inputs(strategy):
    X, _ = sample()
    y = X["a"] + X["c"] + np.random.default_rng(1).normal(scale=0.3, size=len(X))
    problem = fs.NetworkWeights(X, y, hidden_layer_sizes=2, select_features=True)
    weights = problem.space.parts["weights"].sample(50, np.random.default_rng(0))
    wrong = problem.space.join(mask=X.columns.isin(["a", "f", "g"]), weights=weights)
    result = fs.run(fs.make_toolbox(problem, strategy(50, initial=wrong), seed=0), budget=20_000)
    assert set(problem.describe(result.best)["selected"]) & set("acfg") == {"a", "c"}


@pytest.mark.parametrize(
    "settings",
    [{}, {"polish": 20}, {"readout": "solve", "readout_cv": 3}, {"validation_fraction": 0.2}],
    ids=str,
)
def test_predictions_ignore_the_other_columns(settings):
    X, y = sample()
    model = network(**settings).fit(X, y)
    assert {"b", "e"} <= set(model.selected_features_) < set(X)
    assert model.selected_features_ == list(X.columns[model.get_support(indices=True)])
    assert not model.coefs_[0][~model.get_support()].any()
    predicted = model.predict(X)
    assert model.to_sklearn().predict(X) == pytest.approx(predicted)
    for garbage in (np.nan, np.inf, "text", None):
        spoilt = X.assign(**dict.fromkeys(X.columns[~model.support_], garbage))
        assert np.array_equal(model.predict(spoilt), predicted)
    with pytest.raises(ValueError, match="NaN"):
        model.predict(X.assign(b=np.nan))


@pytest.mark.parametrize("readout", ["evolve", "solve"])
@pytest.mark.parametrize("hidden", [(3,), (4, 2)], ids=str)
def test_the_compiled_loss_is_that_of_the_decoded_network(readout, hidden):
    X, y = sample()
    problem = fs.NetworkWeights(X, y, hidden_layer_sizes=hidden, readout=readout, select_features=True)
    genomes = problem.space.sample(12, np.random.default_rng(0))
    outputs = [signals(X.to_numpy(), *problem.decode(genome), "tanh")[-1][:, 0] for genome in genomes]
    assert problem.loss(genomes) == pytest.approx(np.square(outputs - y).mean(axis=1) / y.var(), rel=1e-4)
    assert problem.fitness(genomes).tolist() == [problem.fitness(genome)[0] for genome in genomes]


def test_the_compiled_log_loss_of_several_classes_is_scikit_learns():
    X, y = sample()
    labels = np.digitize(y, [-0.3, 0.3])
    problem = fs.NetworkWeights(X, labels, "classification", select_features=True)
    genome = problem.space.sample(1, np.random.default_rng(0))[0]
    odds = np.exp(signals(X.to_numpy(), *problem.decode(genome), "tanh")[-1])
    expected = log_loss(labels, odds / odds.sum(axis=1, keepdims=True))
    assert problem.loss(genome)[0] == pytest.approx(expected, rel=1e-4)


def test_deaps_own_loop_evolves_both_parts():
    problem = fs.NetworkWeights(*sample(), hidden_layer_sizes=4, select_features=True)
    toolbox = fs.make_toolbox(problem, "ga", seed=0)
    first = toolbox.population(n=30)
    start = problem.fitness(first).max()
    last, _ = algorithms.eaMuPlusLambda(first, toolbox, 30, 30, 0.7, 0.3, 30, verbose=False)
    assert problem.fitness(last).max() > start
    assert problem.support(last).shape == (30, 8)


@pytest.mark.parametrize("strategy", ["ga", "pso"])
def test_a_resumed_fit_on_other_threads_is_the_whole_one(strategy):
    X, y = sample()
    whole = network(strategy=strategy, n_jobs=1).fit(X, y)
    network(strategy=strategy, budget=1500).fit(X, y, checkpoint="folder")
    resumed = network(strategy=strategy, n_jobs=2).fit(X, y, checkpoint="folder")
    assert np.array_equal(resumed.predict(X), whole.predict(X))
    with pytest.raises(ValueError, match="other data or settings"):
        network(strategy=strategy, select_features=False).fit(X, y, checkpoint="folder")


def test_a_saved_network_keeps_its_inputs_and_a_plain_refit_forgets_them():
    X, y = sample()
    model = network().fit(X, y)
    fs.save(model, "network.model")
    loaded = fs.load("network.model")
    assert loaded.selected_features_ == model.selected_features_
    assert np.array_equal(loaded.predict(X), model.predict(X))
    loaded.set_params(select_features=False).fit(X, y)
    assert not hasattr(loaded, "support_")
    assert not hasattr(loaded, "get_support")


def test_initial_weights_bring_their_inputs():
    X, y = sample()
    first = network().fit(X, y)
    second = network(initial_weights=(first.coefs_, first.intercepts_), budget=200).fit(X, y)
    assert second.history_["fitness_best"].iloc[0] >= first.history_["fitness_best"].iloc[-1] - 1e-5


def test_the_log_names_the_inputs_and_follows_their_number():
    X, y = sample()
    with fs.MLflowLogger() as log:
        model = network().fit(X, y, observers=[log])
    client = MlflowClient(log.tracking_uri)
    assert client.get_run(log.run_id).data.metrics["size_best"] == model.support_.sum()
    best = Path(client.download_artifacts(log.run_id, "best.json", "."))
    assert json.loads(best.read_text())["selected"] == model.selected_features_


def test_an_assessment_counts_the_inputs_of_each_fold():
    X, y = sample()
    study = fs.assess(network(), X, y, cv=2, random_state=0, tracking=False, progress=False)
    assert study.frequencies[["b", "e"]].tolist() == [1, 1]
    assert "report.html" in study.artifacts()


def test_a_constant_column_is_never_used():
    X, y = sample()
    assert not network().fit(X.assign(a=3.0), y).support_[0]


def test_a_truth_table_keeps_the_inputs_that_decide_it():
    X = np.indices((2, 2, 2, 2)).reshape(4, -1).T
    model = network(fs.EvolvedMLPClassifier, budget=20_000).fit(X, X[:, 0] ^ X[:, 2])
    assert model.support_.tolist() == [True, False, True, False]
    assert model.score(X, X[:, 0] ^ X[:, 2]) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoding": "gray"}, 'select_features needs encoding="real"'),
        ({"select_features": "yes"}, "select_features must be True or False"),
        ({"strategy": "de"}, '"ga" or "pso"'),
        ({"strategy": "cmaes"}, '"ga" or "pso"'),
    ],
    ids=["gray", "text", "de", "cmaes"],
)
def test_what_cannot_choose_inputs_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        network(**settings).fit(*sample())


def promising(X, y):
    mask = fs.NetworkWeights(X, y, select_features=True).space.parts["mask"]
    return set(np.flatnonzero(mask.promising))


def test_inputs_that_act_only_in_a_product_of_three_are_promising():
    X = np.random.default_rng(0).choice([-1.0, 1.0], (300, 50))
    assert promising(X, X[:, 7] * X[:, 20] * X[:, 41]) == {7, 20, 41}


@pytest.mark.parametrize("seed", range(3))
def test_neither_outliers_nor_exact_targets_bring_in_many_other_inputs(seed):
    rng = np.random.default_rng(seed)
    skewed = rng.lognormal(size=(300, 50))
    with_outliers = skewed, skewed[:, :5].sum(axis=1) + rng.standard_t(3, 300)
    for X, y in (with_outliers, make_friedman1(300, 50, random_state=seed)):
        found = promising(X, y)
        assert found >= set(range(5))
        assert len(found) <= 10
