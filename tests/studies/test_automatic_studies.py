"""The studies of the estimators that choose their own model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from samples import classes, python, quantities, spectra_table
from scipy import sparse
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs
from deap_fs.estimators.plain_models import LinearBaselineClassifier, LinearBaselineRegressor

FOLDS = KFold(2, shuffle=True, random_state=0)


def automatic(**settings):
    return fs.AutoSubsetRegressor(**{"budget": 30, "cv": 2} | settings), *quantities(80, 6)


def spectral(**settings):
    X, Y = spectra_table()
    return fs.SpectraRegressor(**{"budget": 30, "cv": 2, "n_searches": 2} | settings), X, Y["fat"]


both_kinds = pytest.mark.parametrize("make", [automatic, spectral])


@both_kinds
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_an_assessment_is_that_of_fitting_each_fold_by_hand(make, in_pipeline):
    search, X, y = make(random_state=0, scoring="neg_mean_absolute_error")
    model = make_pipeline(StandardScaler(), search) if in_pipeline else search
    study = fs.assess(model, X, y, cv=FOLDS, random_state=0)
    scores = []
    supports = []
    for train, test in FOLDS.split(X):
        model.fit(pd.DataFrame(X).iloc[train].set_axis(study.frequencies.index, axis=1), np.array(y)[train])
        new = pd.DataFrame(X).iloc[test].set_axis(study.frequencies.index, axis=1)
        scores.append(-np.abs(model.predict(new) - np.array(y)[test]).mean())
        supports.append(search.support_)
    assert study.held_out_score == pytest.approx(np.mean(scores))
    assert study.frequencies.to_numpy() == pytest.approx(np.mean(supports, axis=0))
    assert study.gap == study.search_score - study.held_out_score
    assert list(study.baselines) == ["all_features", "filter", "lasso"]
    assert min(study.baselines.values()) > study.chance_score
    assert study.facts["fitness"] in study.plot("convergence").get_ylabel()


def test_the_plain_models_of_classes_are_logistic_regression_and_the_blend_on_the_required_columns():
    X, y = classes(100, 6)
    model = fs.AutoSubsetClassifier(budget=30, cv=2, required=[4, 1], excluded=[0])
    study = fs.assess(model, X, y, cv=FOLDS, random_state=0)
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    assert study.all_features_score == pytest.approx(cross_val_score(logistic, X[:, 1:], y, cv=FOLDS).mean())
    required = cross_val_score(fs.BlendClassifier(), X[:, [1, 4]], y, cv=FOLDS).mean()
    assert study.baselines["required"] == pytest.approx(required)
    assert "all features and the filter both use logistic regression" in study.summary()


def test_each_analyte_has_its_own_score_beside_that_of_pls():
    model, X, _ = spectral(random_state=0)
    Y = spectra_table()[1]
    study = fs.assess(model, X, Y, cv=FOLDS, random_state=0)
    for column, rival in [
        ("held_out_score", model),
        ("all_features_score", fs.TunedPLSRegression(scale=False)),
    ]:
        predicted = cross_val_predict(rival, X, Y, cv=FOLDS)
        by_fold = [
            r2_score(Y.iloc[test], predicted[test], multioutput="raw_values") for _, test in FOLDS.split(X)
        ]
        assert study.outputs[column].to_numpy() == pytest.approx(np.mean(by_fold, axis=0))
    assert list(study.outputs.index) == ["fat", "water"]
    assert "Held-out r2 of water" in study.summary()


@pytest.mark.parametrize("columns", [5, 90])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_ridge_baseline_is_scikit_learns(columns, form):
    X, y = quantities(60, columns)
    X = X / np.sqrt(np.square(X[:40]).mean(axis=0)) if form is sparse.csr_array else X / X[:40].std(axis=0)
    ours = LinearBaselineRegressor().fit(form(X[:40]), y[:40])
    expected = Ridge(alpha=40 * ours.penalty_[0]).fit(X[:40], y[:40]).predict(X[40:])
    assert ours.predict(form(X[40:])) == pytest.approx(expected, abs=1e-5)


def test_the_filter_baseline_keeps_the_best_by_the_f_test():
    rng = np.random.default_rng(0)
    y = rng.choice(3, size=200, p=[0.6, 0.3, 0.1])
    X = rng.normal(size=(200, 40)) + rng.normal(size=(3, 40))[y] / 2
    kept = LinearBaselineClassifier(filters=True, most_columns=10).fit(X, y).kept_
    assert 1 < len(kept) <= 10
    assert kept.tolist() == np.argsort(-f_classif(X, y)[0])[: len(kept)].tolist()


@both_kinds
def test_replicates_of_noise_are_no_finding(make):
    model, X, _ = make(**{"required": [0]} if make is automatic else {})
    rng = np.random.default_rng(0)
    groups = np.arange(30).repeat(3)
    X = np.array(X)[groups] + rng.normal(size=(90, X.shape[1])) / 1000
    study = fs.assess(model, X, rng.normal(size=30)[groups], cv=3, groups=groups, random_state=0)
    assert study.validation == "grouped"
    assert not study.appraisal["baseline_errors"]
    assert max(study.held_out_score, *study.baselines.values()) < 0.1
    assert study.search_score < 0.6


@both_kinds
def test_the_order_of_time_reaches_the_outer_folds(make):
    study = fs.assess(*make(cv=fs.OrderedFolds(2)), cv=2, random_state=0)
    assert study.validation == "ordered"
    assert np.isfinite([study.held_out_score, *study.baselines.values()]).all()


@both_kinds
def test_compare_rank_and_sweep(make):
    model, X, y = make()
    strategies = {"ga": fs.GA(10), "pso": fs.PSO(10)}
    study = fs.compare(model, strategies, X, y, repeats=2, random_state=0, tracking=False)
    assert set(study.table["strategy"]) == {"ga", "pso", "random"}
    assert set(study.table["status"]) == {"finished"}
    assert study.facts["budget"] == 30
    assert "pso" in study.to_markdown("all")
    assert study.facts["fitness"] in study.report("compare.html").read_text()
    assert set(fs.rank({"a": study, "b": study}).mean_ranks.index) == {"ga", "pso", "random"}

    space = {"strategy__population_size": [6, 10]}
    swept = fs.sweep(model, space, X, y, repeats=2, random_state=0, tracking=False)
    assert swept.held_out_score > swept.chance_score


@both_kinds
def test_among_other_models_and_as_a_ranking(make):
    model, X, y = make(random_state=0)
    study = fs.compare_models({"own": model, "ridge": Ridge()}, X, y, cv=2, random_state=0, tracking=False)
    assert set(study.table["status"]) == {"finished"}
    curve = fs.subset_curve({"own": model}, {"ridge": Ridge()}, X, y, cv=2, random_state=0, tracking=False)
    assert set(curve.table["status"]) == {"finished"}


@both_kinds
def test_a_study_resumes_with_the_same_figures(make):
    first = fs.assess(*make(), cv=2, checkpoint="journal")
    for path in sorted(Path("journal").glob("*.json"))[::2]:
        if path.name != "study.json":
            path.unlink()
    assert fs.assess(*make(), cv=2, checkpoint="journal").summary() == first.summary()


@both_kinds
def test_a_logged_study_loads_and_its_last_search_runs_again(make):
    model, X, y = make(random_state=3)
    if make is spectral:
        y = spectra_table()[1]
    with fs.MLflowLogger(plot=False) as log:
        study = fs.assess(model, X, y, cv=2, random_state=0, tracking=log)
        model.fit(X, y, observers=[log])
    assert fs.load_study(study.run_id).summary() == study.summary()
    client = MlflowClient(log.tracking_uri)
    for parent in (study.run_id, log.run_id):
        experiment = client.get_run(parent).info.experiment_id
        children = client.search_runs([experiment], f"tags.`mlflow.parentRunId` = '{parent}'")
        assert len(children) >= 3
        for child in children[:3]:
            again = fs.rerun(child.info.run_id, X, y)
            assert again.fitness == pytest.approx(child.data.metrics["fitness_best_so_far"])


def test_an_assessment_loads_neither_numba_nor_matplotlib():
    code = """
import sys, numpy as np, deap_fs as fs
X = np.random.default_rng(0).normal(size=(40, 3))
fs.assess(fs.AutoSubsetRegressor(budget=20, cv=2), X, X[:, 0], cv=2)
print(*{"numba", "matplotlib"} & set(sys.modules))
"""
    assert python(code).strip() == ""


def test_numba_is_imported_before_the_threads_of_an_assessment_start():
    program = """
import sys, threading
import deap_fs as fs

def note(event, arguments):
    if event == "import" and arguments[0] == "numba":
        print(threading.current_thread().name)

sys.addaudithook(note)
X, y, groups = fs.load_tecator()
model = fs.SpectraRegressor(budget=20, n_searches=1, n_jobs=2)
fs.assess(model, X[:40], y[:40], cv=2, progress=False)
"""
    assert python(program).split() == ["MainThread"]
