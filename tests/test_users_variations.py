"""Ordinary variations on the main uses, each of which could go wrong in silence."""

import copy
import random

import numpy as np
import pandas as pd
import pytest
import sklearn
from deap import algorithms, base, tools
from samples import classes, knn_problem, ones, quantities, search
from sklearn import model_selection as ms
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import deap_fs as fs

pytest_plugins = ["mlflow_fixtures"]
X, y = classes(90)


def selector(estimator=None, **settings):
    return fs.EvolutionarySelector(
        estimator or KNeighborsClassifier(), **{"budget": 60, "random_state": 0} | settings
    )


class Cost(base.Fitness):
    weights = (-1.0,)


class Minimiser(list):
    def __init__(self):
        super().__init__(random.randint(0, 1) for _ in range(30))
        self.fitness = Cost()


def test_individuals_that_minimise_do_so_in_deaps_loop_and_are_refused_in_ours():
    random.seed(0)
    toolbox = fs.make_toolbox(fs.Objective(ones, fs.Bits(30)), seed=0)
    toolbox.register("individual", Minimiser)
    population, _ = algorithms.eaSimple(toolbox.population(n=30), toolbox, 0.6, 0.3, 20, verbose=False)
    assert np.mean(population) < 0.1
    with pytest.raises(ValueError, match="minimise"):
        fs.run(toolbox)


def test_a_checkpoint_notices_another_function_operator_or_fit():
    def weighted(weights):
        return fs.FeatureSubset(Ridge(), *quantities(), fit_params={"sample_weight": weights})

    def priced(price):
        return knn_problem(penalty=lambda masks: price * masks.sum(axis=1))

    pairs = {
        "penalty": (priced(0.001), priced(0.5)),
        "function": (
            fs.Objective(lambda bits: ones(bits), fs.Bits(20)),
            fs.Objective(lambda bits: -ones(bits), fs.Bits(20)),
        ),
        "fit_params": (weighted(np.ones(60)), weighted(np.arange(60.0))),
        "folds_fingerprint": (
            knn_problem(cv=ms.TimeSeriesSplit(2)),
            knn_problem(cv=ms.TimeSeriesSplit(2, max_train_size=15)),
        ),
    }
    for name, (first, second) in pairs.items():
        search(first, fs.GA(4), 4, checkpoint=name)
        is_function = name in ("penalty", "function")
        with pytest.raises(ValueError, match="another objective" if is_function else f"{name} was"):
            search(second, fs.GA(4), 8, checkpoint=name)
    assert search(priced(0.001), fs.GA(4), 8, checkpoint="penalty").evaluations == 8

    toolbox = fs.make_toolbox(priced(0.001), fs.GA(4), seed=0)
    toolbox.register("mutate", fs.Mutation("swap", toolbox))
    assert fs.run(toolbox, 8).parameters["replaced_slots"]["mutate"] == "swap(strength=2.0)"
    with pytest.raises(ValueError, match="replaced_slots was"):
        fs.run(toolbox, 12, checkpoint="penalty")


def test_a_studys_checkpoint_notices_settings_added_to_an_entry():
    fs.compare(selector(), {"a": "ga"}, X, y, 1, tracking=False, checkpoint="journal")
    with pytest.raises(ValueError, match="max_features"):
        fs.compare(
            selector(),
            {"a": {"strategy": "ga", "max_features": 2}},
            X,
            y,
            1,
            tracking=False,
            checkpoint="journal",
        )


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_groups_of_features_may_map_columns_to_labels_in_any_order(form):
    frame = pd.DataFrame(X).add_prefix("c")
    groups = form({name: "pair" if name in ("c10", "c11") else name for name in sorted(frame)})
    problem = fs.FeatureSubset(KNeighborsClassifier(), frame, y, feature_groups=groups)
    assert problem.describe(np.arange(11) == 10)["selected"] == ["c10", "c11"]


@pytest.mark.parametrize("first", [1, 400])
def test_numbers_as_column_labels_are_names(first):
    frame = pd.DataFrame(X, columns=range(first, first + 12))
    fitted = selector(required=[first + 5], excluded=[first]).fit(frame, y)
    assert fitted.support_[[0, 5]].tolist() == [False, True]
    assert str(first + 5) in fitted.get_feature_names_out()
    network = fs.EvolvedMLPClassifier(budget=200).fit(frame, y)
    for method in (
        fitted.predict,
        fitted.transform,
        network.predict,
        fs.CorrelationFilter(3).fit(frame).transform,
    ):
        assert len(method(frame)) == 90
        with pytest.raises(ValueError, match="same order"):
            method(frame.iloc[:, ::-1])


def test_all_features_means_all_despite_an_earlier_selector():
    found = fs.assess(make_pipeline(SelectKBest(k=2), selector()), X, y, cv=ms.KFold(3))
    assert found.all_features_score == pytest.approx(
        ms.cross_val_score(KNeighborsClassifier(), X, y, cv=ms.KFold(3)).mean()
    )


def test_real_bounds_hold_for_the_users_operators_and_for_the_result():
    random.seed(0)
    toolbox, fame = fs.make_toolbox(fs.Objective(ones, fs.Reals(5, -1, 1)), seed=0), tools.HallOfFame(1)
    toolbox.register("mutate", tools.mutPolynomialBounded, eta=2.5, low=-1, up=1, indpb=0.2)
    assert 4.5 < fs.run(toolbox, 1000).fitness <= 5
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.5, indpb=0.3)
    algorithms.eaSimple(toolbox.population(n=30), toolbox, 0.5, 0.5, 20, halloffame=fame, verbose=False)
    assert 3 < sum(fame[0]) <= 5


def test_a_routed_request_decides_whether_the_score_is_weighted():
    (data, target), weights, cv = (
        quantities(60, 3),
        np.random.default_rng(0).uniform(0, 2, 60) ** 3,
        ms.KFold(3),
    )
    with sklearn.config_context(enable_metadata_routing=True):
        for request, params in [(True, {}), (False, {}), ("other", {"other": weights[::-1]})]:
            model = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=request)
            params |= {"sample_weight": weights}
            fitted = selector(model, cv=cv, min_features=3).fit(data, target, **params)
            assert fitted.search_score_ == pytest.approx(
                ms.cross_val_score(model, data, target, cv=cv, params=params).mean()
            )


def test_studies_log_where_autolog_points(store):
    fs.autolog("mine", store.uri)
    try:
        study = fs.compare(selector(), {"ga": "ga"}, X, y, 1)
    finally:
        fs.autolog(disable=True)
    assert study.run_id in [run.info.run_id for run in store.runs("mine")]


def test_a_selector_with_a_front_is_saved():
    fitted = selector(strategy="nsga2").fit(X, y)
    fs.save(fitted, "model")
    assert fs.load("model").front_.table.equals(fitted.front_.table)
    assert fitted.set_params(n_searches=2).fit(X, y).front_ is None


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision"])
def test_margins_and_probabilities_meet_in_one_study(scoring):
    study = fs.sweep(
        selector(scoring=scoring, budget=4),
        {"estimator": [KNeighborsClassifier(), SVC()]},
        X,
        y,
        1,
        tracking=False,
    )
    assert study.table["validation_score"].gt(0.5).all()
    committee = fs.SubsetCommitteeClassifier(SVC(), budget=4, n_searches=2, scoring=scoring)
    assert min(fs.assess(committee, X, y, cv=2, random_state=0).baselines.values()) > 0.7


def test_a_gap_in_an_excluded_column_does_not_matter():
    frame = pd.DataFrame(X).add_prefix("c").assign(note=[np.nan, *range(89)])
    assert fs.assess(selector(excluded=["note"]), frame, y, random_state=0).held_out_score > 0.6


def test_a_network_without_a_split_is_assessed_with_groups():
    network = fs.EvolvedMLPRegressor(2, budget=500, validation_fraction=None)
    assert fs.assess(network, *quantities(60, 3), 2, np.arange(60) // 3, 0).held_out_score > 0.3


def test_toolboxes_that_are_copied_resized_or_used_by_deaps_nsga2_recipe():
    toolbox = fs.make_toolbox(knn_problem(), fs.NSGA2(), seed=0)
    with pytest.raises(ValueError, match="shares its search"):
        fs.run(copy.copy(toolbox))

    population = toolbox.population(n=20)
    for individual in population:
        individual.fitness.values = toolbox.evaluate(individual)
    assert len(tools.selTournamentDCD(toolbox.select(population, 20), 20)) == 20

    toolbox.register("population", toolbox.population, n=10)
    assert next(fs.evolve(toolbox)).evaluations == 10
