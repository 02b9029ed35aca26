"""Selectors and committees whose parameters evolve with the mask."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform, randint
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC

import deap_fs as fs
from deap_fs._utils.blueprints import Builder, blueprint_of
from deap_fs.estimators.trusted_types import trusted_by_name
from deap_fs.studies.core.baselines import relatives_of

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 10)), columns=list("abcdefghij"))
Y = X["a"] - X["d"] + RNG.normal(0, 0.5, 120)
FOLDS = KFold(3, shuffle=True, random_state=0)
NEIGHBOURS = {"n_neighbors": randint(1, 20), "weights": ["uniform", "distance"], "p": range(1, 3)}
PENALTIES = {"alpha": loguniform(0.01, 1000), "preprocessing": [None, StandardScaler()]}


def selector(**settings):
    usual = {"estimator": KNeighborsRegressor(), "params": NEIGHBOURS, "budget": 150, "random_state": 0}
    return fs.EvolutionarySelector(**usual | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"strategy": "pso"},
        {"strategy": "random"},
        {"strategy": "nsga2"},
        {"n_searches": 3},
        {"band_width": 2},
        {"start_from": fs.CorrelationFilter()},
        {"required": ["b"], "excluded": ["c"], "max_features": 3},
        {"backend": "sklearn", "budget": 30},
    ],
    ids=lambda settings: "-".join(f"{name}={value}" for name, value in settings.items()),
)
def test_the_search_score_is_that_of_the_chosen_model(settings):
    fitted = selector(cv=FOLDS, **settings).fit(X, Y)
    model = KNeighborsRegressor(**fitted.best_params_)
    assert fitted.best_params_.keys() == NEIGHBOURS.keys()
    assert fitted.estimator_.get_params() == model.get_params()
    assert fitted.search_score_ == pytest.approx(
        cross_val_score(model, fitted.transform(X), Y, cv=FOLDS).mean()
    )
    assert fitted.support_[[0, 3]].all()
    assert fitted.support_.sum() <= settings.get("max_features", 10)
    assert fitted.support_[1] or "required" not in settings


def test_a_front_has_masks_of_bits():
    front = selector(strategy="nsga2").fit(X, Y).front_
    assert front.masks.shape == (len(front), 10)
    assert front.masks.sum(axis=1).tolist() == front.sizes.tolist()


def test_a_sample_of_the_rows_with_refinement():
    fitted = selector(search_rows=60, cv=FOLDS).fit(X, Y)
    model = KNeighborsRegressor(**fitted.best_params_)
    assert fitted.search_score_ == pytest.approx(
        cross_val_score(model, fitted.transform(X), Y, cv=FOLDS).mean()
    )


@pytest.mark.parametrize("strategy", ["ga", "pso"])
def test_with_every_column_required_it_finds_the_best_of_a_grid(strategy):
    grid = {"n_neighbors": range(1, 20), "weights": ["uniform", "distance"]}
    fitted = selector(params=grid, required=X.columns, cv=FOLDS, strategy=strategy).fit(X, Y)
    assert fitted.best_params_ == GridSearchCV(KNeighborsRegressor(), grid, cv=FOLDS).fit(X, Y).best_params_


def test_a_wide_table_keeps_its_sparse_start():
    wide = np.c_[X, RNG.normal(size=(120, 1000))]
    plain, tuned = (selector(params=params, budget=50).fit(wide, Y) for params in (None, NEIGHBOURS))
    assert tuned.history_["size_mean"][0] == plain.history_["size_mean"][0] < 300


def test_each_member_of_a_committee_has_its_own_settings(tmp_path):
    committee = fs.SubsetCommitteeRegressor(
        Ridge(), budget=60, n_searches=4, params=PENALTIES, random_state=0
    )
    fs.save(committee.fit(X, Y), tmp_path / "model")
    answers = []
    for settings, support in zip(committee.best_params_, committee.supports_, strict=True):
        columns = X.loc[:, support]
        model = make_pipeline(clone(settings["preprocessing"], safe=False), Ridge(settings["alpha"]))
        answers.append(model.fit(columns, Y).predict(columns))
    assert len({settings["alpha"] for settings in committee.best_params_}) == 4
    assert fs.load(tmp_path / "model").predict(X) == pytest.approx(np.mean(answers, axis=0))
    assert (
        clone(committee).set_params(n_jobs=2).fit(X, Y).predict(X).tolist() == committee.predict(X).tolist()
    )


def test_models_as_options_for_a_placeholder():
    model = Pipeline([("scale", StandardScaler()), ("model", None)])
    params = {"model": [GaussianNB(), SVC(), KNeighborsClassifier()], "model__C": loguniform(0.1, 10)}
    committee = fs.SubsetCommitteeClassifier(model, budget=60, n_searches=5, params=params, random_state=0)
    assert committee.fit(X, Y > 0).score(X, Y > 0) > 0.8
    for member, settings in zip(committee.estimators_, committee.best_params_, strict=True):
        assert type(member[-1]) is type(settings["model"])
        assert ("model__C" in settings) == isinstance(member[-1], SVC)
    fitted = selector(estimator=model, params=params).fit(X, Y > 0)
    assert hasattr(fitted, "predict_proba") == hasattr(fitted.estimator_, "predict_proba")


def test_a_saved_or_logged_selector_can_search_again(tmp_path):
    fitted = selector().fit(X, Y)
    fs.save(fitted, tmp_path / "model")
    loaded = fs.load(tmp_path / "model")
    assert loaded.predict(X).tolist() == fitted.predict(X).tolist()
    blueprint = json.loads(json.dumps(blueprint_of(fitted)))
    rebuilt = Builder(trusted_by_name().get, {}).build(blueprint).set_params(random_state=0)
    for again in (clone(loaded), rebuilt):
        assert again.fit(X, Y).history_["fitness_mean"].equals(fitted.history_["fitness_mean"])


@pytest.mark.parametrize("strategy", ["ga", "pso"])
def test_an_interrupted_fit_resumes_to_the_same_result(strategy, tmp_path):
    def interrupt(generation):
        if generation.evaluations > 60:
            raise KeyboardInterrupt

    model = selector(estimator=Ridge(), params=PENALTIES, strategy=strategy, budget=250)
    with pytest.raises(KeyboardInterrupt):
        clone(model).fit(X, Y, observers=[interrupt], checkpoint=tmp_path)
    with pytest.raises(ValueError, match=r"params\.alpha"):
        clone(model).set_params(params=PENALTIES | {"alpha": loguniform(1, 2)}).fit(X, Y, checkpoint=tmp_path)
    resumed = clone(model).fit(X, Y, checkpoint=tmp_path)
    assert resumed.best_params_["alpha"] == model.fit(X, Y).best_params_["alpha"]


def test_the_baselines_are_tuned_too():
    model = selector(estimator=Ridge(alpha=1e6), params=PENALTIES, preprocessing=None)
    baselines = {name: each.fit(X, Y) for name, each in relatives_of(model, ordered=False).items()}
    assert baselines["all_features"].support_.all()
    assert all(each.search_score_ > 0.7 for each in baselines.values())


def test_studies_take_them():
    model = selector(budget=60, preprocessing=Normalizer(), excluded=["j"], required=["a"])
    quiet = {"cv": 3, "random_state": 0, "progress": False}
    assert fs.assess(model, X, Y, **quiet).held_out_score > 0.5
    for study in (
        fs.compare(model, {"GA": "ga", "PSO": "pso"}, X, Y, repeats=2, **quiet),
        fs.sweep(model, {"preprocessing__norm": ["l1", "l2"]}, X, Y, repeats=2, **quiet),
    ):
        assert set(study.table["status"]) == {"finished"}


def test_a_strategy_for_masks_alone_is_refused():
    with pytest.raises(ValueError, match="cannot evolve params"):
        selector(strategy="forward").fit(X, Y)


def test_the_log_has_the_best_settings():
    problem = fs.FeatureSubset(Ridge(), X, Y, params=PENALTIES)
    result = fs.run(fs.make_toolbox(problem, seed=0), budget=100)
    described = json.loads(json.dumps(problem.describe(result.best)))
    alpha = problem.settings(result.best)["alpha"]
    assert described["params"]["alpha"] == result.records[-1]["best.alpha"] == alpha
    assert problem.genome_of(described).tolist() == result.best.tolist()


def test_a_preprocessing_that_fills_missing_cells_also_predicts():
    table = np.random.default_rng(0).normal(size=(60, 4))
    target = table[:, 0].copy()
    table[::9, 1] = np.nan
    selector = fs.EvolutionarySelector(Ridge(), budget=15, preprocessing=SimpleImputer(), random_state=0)
    assert selector.fit(table, target).score(table, target) > 0.9
