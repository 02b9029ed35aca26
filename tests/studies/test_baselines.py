"""What stands beside a held-out score, and what the summary says about it."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import classes, quantities
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import Lasso, LassoCV, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs
from deap_fs.estimators.lasso import LassoClassifier, LassoRegressor

QUIET = {"random_state": 0, "tracking": False}


def selector(model=None, **settings):
    return fs.EvolutionarySelector(model or GaussianNB(), budget=60, **settings)


@pytest.mark.parametrize("count", [2, 4])
def test_l1_logistic_regression_is_scikit_learns_at_the_same_penalty(count):
    X, y = classes(150, 10, count)
    X = StandardScaler().fit_transform(X)
    ours = LassoClassifier().fit(X, y)
    settings = {"l1_ratio": 1, "solver": "saga", "tol": 1e-5, "max_iter": 10_000, "random_state": 0}
    theirs = LogisticRegression(C=1 / (150 * ours.penalty_), **settings).fit(X, y)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=0.03)


@pytest.mark.parametrize("features", [8, 400])
def test_the_lasso_is_scikit_learns_and_is_tuned_as_well(features):
    X, y = quantities(160, features)
    X = StandardScaler().fit(X[:60]).transform(X)
    ours = LassoRegressor().fit(X[:60], y[:60])
    theirs = Lasso(ours.penalty_ * y[:60].std()).fit(X[:60], y[:60])
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=0.03)
    tuned = LassoCV(max_iter=20_000).fit(X[:60], y[:60])
    assert ours.score(X[60:], y[60:]) > tuned.score(X[60:], y[60:]) - 0.005


def test_the_lasso_takes_any_table_in_any_unit():
    X, y = classes(200, 6)
    expected = LassoClassifier().fit(X, y).predict_proba(X)
    scaled = X * [1e-12, 1e12, 1, 1, 1, 1]
    assert LassoClassifier().fit(scaled, y).predict_proba(scaled) == pytest.approx(expected, abs=0.01)
    assert LassoClassifier().fit(sparse.csr_array(X), y).score(sparse.csr_array(X), y) > 0.9
    frame = pd.DataFrame({"text": np.array(["a", "b"])[y], "gaps": np.where(X[:, 5] > 1, np.nan, X[:, 4])})
    frame = frame.assign(empty=np.nan, constant=3.0)
    assert LassoClassifier().fit(frame, y).score(frame, y) == 1
    assert LassoClassifier(excluded=["text"]).fit(frame, y).score(frame, y) < 0.7


def test_rare_cases_in_noise_are_no_finding(deap_fs):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 60))).add_prefix("m")
    table.assign(status=["case"] * 16 + ["control"] * 184).to_csv("noise.csv", index=False)
    arguments = ["select", "noise.csv", "--budget", "200", "--no-tracking", "--no-output"]
    out = deap_fs(*arguments).out
    assert "By chance: 0.92\n" in out
    assert "no better than chance: nothing was found" in out
    assert "184 of class 'control', 16 of class 'case'" in out
    assert "The model is auto" in out
    facts = json.loads(deap_fs(*arguments, "--json").out)
    assert (facts["model_name"], facts["validation"]) == ("auto", "shuffled")
    assert [facts["chance_score"], facts["lasso_score"]] == pytest.approx([0.92, 0.92], abs=0.01)


def test_a_real_result_is_not_called_chance_and_a_weak_one_names_its_betters():
    X, y = classes(200, 10)
    summary = fs.assess(selector(KNeighborsClassifier(), max_features=2), X, y, random_state=0).summary()
    assert "than chance" not in summary
    assert re.search("no better than using all features.* or the lasso", summary)


@pytest.mark.parametrize(
    ("scoring", "cv", "expected"),
    [
        ("accuracy", ms.LeaveOneOut(), 0.5),  # the training rows' majority would score 0
        ("roc_auc", 5, 0.5),
        ("balanced_accuracy", 5, 0.5),
        ("neg_log_loss", 5, -np.log(2)),
        ("f1", 5, 2 / 3),  # by calling every row positive
        ("f1_macro", 5, 0.5),  # by guessing
        (lambda model, X, y: model.score(X, y), 5, 0.5),
    ],
)
def test_chance_is_the_best_that_needs_no_features(scoring, cv, expected):
    study = fs.compare_models({"nb": GaussianNB()}, *classes(60, 4), cv=cv, scoring=scoring, **QUIET)
    assert study.chance_score == pytest.approx(expected, abs=0.04)


def test_required_covariates_are_a_baseline_and_no_part_of_stability():
    X, y = classes(120, 300)
    model = selector(required=[0, 1, 2], max_features=8, penalty=0)
    found = fs.assess(model, X, y, cv=ms.KFold(5), random_state=0)
    alone = ms.cross_val_score(GaussianNB(), X[:, :3], y, cv=ms.KFold(5))
    assert found.table["required_score"].tolist() == pytest.approx(alone)
    assert "the required features alone" in found.summary().partition("better than")[2]
    assert found.stability < 0.25
    several = selector(required=[0, 1, 2], max_features=5, n_searches=6, random_state=0).fit(X, y)
    same = selector(required=[0, 1, 2], max_features=3, n_searches=2).fit(X, y)
    assert several.stability_ < 0.5
    assert np.isnan(same.stability_)


def test_the_lasso_sees_no_excluded_column_and_keeps_the_steps_before_the_search():
    X, y = classes(100, 5)
    leaky = np.column_stack([X[:, 3:], y])
    model = make_pipeline(StandardScaler(), selector(excluded=[2]), KNeighborsClassifier())
    assert fs.assess(model, leaky, y, random_state=0).baselines["lasso"] < 0.7


def test_two_labels_a_row_have_baselines():
    X, _ = classes(90, 5)
    found = fs.assess(selector(KNeighborsClassifier()), X, (X[:, :2] > 0).astype(int), cv=3, random_state=0)
    assert found.baselines["lasso"] > 0.85
    assert found.chance_score < 0.4


@pytest.mark.parametrize(
    "study",
    [
        lambda X, y: fs.compare(selector(Ridge()), {"ga": "ga"}, X, y, repeats=3, **QUIET),
        lambda X, y: fs.sweep(selector(Ridge()), {"penalty": [0, 1]}, X, y, repeats=2, **QUIET),
        lambda X, y: fs.compare_models({"ridge": Ridge()}, X, y, **QUIET),
        lambda X, y: fs.subset_curve(fs.CorrelationFilter(), {"ridge": Ridge()}, X, y, [2, 6], **QUIET),
        lambda X, y: fs.assess(fs.EvolvedMLPRegressor(2, budget=1500), X, y, cv=3, **QUIET),
    ],
    ids=["compare", "sweep", "models", "curve", "network"],
)
def test_every_study_shows_chance_and_the_lasso(study):
    X, y = quantities(100, 6)
    real = study(X, y)
    assert real.chance_score == 0
    assert real.baselines["lasso"] > 0.95
    assert f"By the lasso: {real.baselines['lasso']:.4g}" in real.summary()
    assert "than chance" not in real.summary()
    assert "no better than chance" in study(X, np.random.default_rng(5).normal(size=100)).summary()


def test_the_report_of_select_starts_with_the_chosen_columns(deap_fs):
    X, y = classes(80, 6)
    pd.DataFrame(X).add_prefix("gene").assign(y=y).to_csv("genes.csv", index=False)
    done = deap_fs("select", "genes.csv", "--budget", "50", "--no-tracking", "--json", "--report", "a.html")
    first = Path("a.html").read_text().partition('class="findings">')[2].partition("</p>")[0]
    assert first.endswith(", ".join(json.loads(done.out)["selected"]))


def test_a_baseline_that_the_scorer_refuses_costs_only_its_own_score():
    X, y = quantities(100, 5)
    model = selector(KNeighborsRegressor(), scoring="neg_mean_poisson_deviance")
    found = fs.assess(model, X, np.exp(y / 2), random_state=0)
    assert found.held_out_score > found.chance_score
    assert "By the lasso: no score (ValueError" in found.summary()


def test_positions_behind_a_filter_mean_the_same_columns_in_the_baselines():
    X, y = quantities(100, 6)
    table = np.column_stack([np.zeros(100), y, X[:, 3:]])

    def baselines(**settings):
        model = make_pipeline(VarianceThreshold(), selector(Ridge(), **settings))
        return fs.assess(model, table, y, cv=3, random_state=0).baselines

    assert max(baselines(excluded=[0]).values()) < 0.2
    assert baselines(required=[0])["required"] > 0.99


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "recall_macro", "recall"])
def test_a_good_classifier_beats_chance_under_any_score(scoring):
    X, y = classes(200, 4)
    y[0] = 2 * (scoring != "recall")
    study = fs.compare_models({"nb": GaussianNB()}, X, y, scoring=scoring, **QUIET)
    assert "than chance" not in study.summary()


def test_a_sweep_keeps_both_classes_of_ten_subjects_in_every_split():
    groups = np.repeat(np.arange(10), 8)
    X = np.random.default_rng(0).normal(size=(80, 4)) + 3 * (groups[:, None] % 2)
    for seed in range(4):
        settings = QUIET | {"groups": groups, "random_state": seed}
        study = fs.sweep(selector(cv=2), {"penalty": [0, 0.1]}, X, groups % 2, **settings)
        assert set(study.table["status"]) == {"finished"}


def test_the_sentence_about_chance_follows_the_permutation_test():
    significant = set()
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(40, 4))
        y = (X[:, 0] + 1.5 * rng.normal(size=40) > 0).astype(int)
        model = fs.EvolutionarySelector(GaussianNB(), budget=15, cv=3)
        study = fs.assess(model, X, y, cv=3, permutations=19, random_state=0)
        is_significant = study.p_value <= 0.05
        assert ("no better than chance" not in study.summary()) == is_significant
        significant.add(is_significant)
    assert significant == {True, False}
