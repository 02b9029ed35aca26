"""A subclass with its own `__init__` keeps its settings."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs

SETTINGS = {"budget": 30, "n_searches": 2, "cv": 4, "max_features": 3, "required": [0], "excluded": [1]}


class FixedClassifier(fs.SubsetCommitteeClassifier):
    def __init__(self, alpha=2.0):
        super().__init__(RidgeClassifier(alpha), **SETTINGS)
        self.alpha = alpha


class FixedSelector(fs.EvolutionarySelector):
    def __init__(self, alpha=2.0):
        super().__init__(RidgeClassifier(alpha), **SETTINGS)
        self.alpha = alpha


class OpenRegressor(fs.SubsetCommitteeRegressor):
    def __init__(self, estimator, note="", **settings):
        super().__init__(estimator, **settings)
        self.note = note


class OpenSelector(fs.EvolutionarySelector):
    def __init__(self, estimator, note="", **settings):
        super().__init__(estimator, **settings)
        self.note = note


@pytest.fixture(params=[FixedClassifier, FixedSelector, OpenRegressor, OpenSelector])
def case(request):
    """The subclass, its base class with the same settings, and data."""
    kind = request.param
    base = kind.__bases__[0]
    if kind in (FixedClassifier, FixedSelector):
        return kind(), base(RidgeClassifier(2.0), **SETTINGS), *make_classification(60, 8, random_state=0)
    X, y = make_regression(60, 8, noise=30, random_state=0)
    return kind(Ridge(), **SETTINGS), base(Ridge(), **SETTINGS), X, y


def test_the_settings_last_through_clones_and_pickles(case):
    model, plain, X, y = case
    model.set_params(random_state=3, strategy__population_size=10, estimator__alpha=5.0)
    plain.set_params(random_state=3, strategy__population_size=10, estimator__alpha=5.0).fit(X, y)
    for each in (clone(clone(model)), clone(pickle.loads(pickle.dumps(model))), model):
        assert {name: getattr(each, name) for name in SETTINGS} == SETTINGS
        assert each.get_params()["strategy__population_size"] == 10
        np.testing.assert_array_equal(each.fit(X, y).frequencies_, plain.frequencies_)
        assert each.search_score_ == plain.search_score_
    assert clone(model).estimator is not model.estimator


def test_a_study_and_its_baselines_are_those_of_the_base_class(case):
    *models, X, y = case
    models = [make_pipeline(StandardScaler(), model) for model in models]
    own, plain = (fs.assess(model, X, y, cv=2, random_state=0) for model in models)
    assert own.held_out_score == plain.held_out_score
    assert own.baselines.keys() >= {"required", "filter", "all_features"}
    np.testing.assert_equal(own.baselines, plain.baselines)


def test_a_comparison_sets_the_strategy_of_a_subclass(case):
    *models, X, y = case
    strategies = {"pso": "pso"}
    own, plain = (
        fs.compare(model, strategies, X, y, 2, random_state=0, baselines=False, tracking=False)
        for model in models
    )
    assert own.table["search_score"].tolist() == plain.table["search_score"].tolist()


def test_a_clone_derives_its_settings_from_the_new_parameters():
    assert clone(FixedClassifier().set_params(alpha=7.0)).estimator.alpha == 7.0


def test_an_unknown_setting_is_still_refused():
    with pytest.raises(ValueError, match="Invalid parameter 'budgit'"):
        FixedSelector().set_params(budgit=3)


def test_a_networks_subclass_keeps_the_keywords_that_it_passes_on():
    class Small(fs.EvolvedMLPRegressor):
        def __init__(self, width=2, **settings):
            super().__init__(hidden_layer_sizes=width, **settings)
            self.width = width

    twin = clone(Small(3, budget=77, activation="relu"))
    assert (twin.hidden_layer_sizes, twin.budget, twin.activation) == (3, 77, "relu")
