"""An assessment's predictions, and its external test set."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import FixedThresholdClassifier, KFold, RepeatedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from stored import FORMAT_3, cases, finished_fits, unpacked

import deap_fs as fs
from deap_fs.studies.core.answers import answers_of
from deap_fs.studies.core.study import from_json
from deap_fs.validation.target import Target

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(RNG.normal(size=(90, 4)), columns=list("abcd"), index=[f"s{row}" for row in range(90)])
AMOUNTS = (ROWS["a"] + RNG.normal(0, 0.5, 90)).rename("fat")
LABELS = AMOUNTS.gt(0).map({True: "ill", False: "well"})
X, NEW = ROWS[:60], ROWS[60:]
CV = KFold(2, shuffle=True, random_state=0)
RMSE = "neg_root_mean_squared_error"


def selector(model, **settings):
    return fs.EvolutionarySelector(model, budget=6, cv=2, backend="sklearn", random_state=0, **settings)


def assess(model, y, test=None, rows=X, **settings):
    return fs.assess(model, rows, y[:60], **{"cv": CV, "random_state": 0, "test": test} | settings)


def figure(study, rows, name, model="selected"):
    table = study.figures.set_index(["rows", "model", "figure"])
    return table["value"].to_dict()[rows, model, name]


@pytest.mark.parametrize(
    ("model", "method", "columns"),
    [
        (KNeighborsClassifier(4), "predict_proba", ["probability_ill", "probability_well"]),
        (SVC(), "decision_function", "score"),
    ],
)
def test_predictions_are_those_of_scikit_learn_and_survive_a_journal_and_json(model, method, columns):
    study = assess(selector(model), LABELS, checkpoint="work")
    found = study.predictions
    assert found["row"].tolist() == X.index.tolist()
    assert found["observed"].tolist() == LABELS[:60].tolist()
    assert found["predicted"].tolist() == cross_val_predict(selector(model), X, LABELS[:60], cv=CV).tolist()
    expected = cross_val_predict(selector(model), X, LABELS[:60], cv=CV, method=method)
    assert found[columns].to_numpy() == pytest.approx(expected)
    assert (study.positive, study.test_score, study.test_predictions) == ("well", None, None)

    for again in (
        assess(selector(model), LABELS, checkpoint="work"),
        from_json(study.to_json(), [fs.Assessment]),
    ):
        pd.testing.assert_frame_equal(again.predictions, found)
        pd.testing.assert_frame_equal(again.figures, study.figures)


@pytest.mark.parametrize(
    "model",
    [
        selector(RandomForestClassifier(4, random_state=0)),
        selector(fs.TiedNeighborsClassifier(2)),
        selector(FixedThresholdClassifier(GaussianNB(), threshold=0.9)),
        fs.AutoSubsetClassifier(budget=6, cv=2, class_weight="balanced"),
        fs.SubsetCommitteeClassifier(SVC(), budget=3, n_searches=2, cv=2, backend="sklearn"),
    ],
)
def test_the_predicted_class_is_the_models_own_also_with_ties_or_a_threshold(model):
    model = clone(model).fit(X, LABELS[:60])
    answers = answers_of(model, NEW, Target.of(model, LABELS, 90))
    assert model.classes_[answers["predict"][:, 0]].tolist() == model.predict(NEW).tolist()


def test_an_svm_has_a_score_for_each_of_many_classes():
    grades = pd.qcut(AMOUNTS, 3, labels=["a", "b", "c"]).astype(str)
    study = assess(selector(SVC()), grades)
    expected = cross_val_predict(selector(SVC()), X, grades[:60], cv=CV, method="decision_function")
    assert study.predictions[["score_a", "score_b", "score_c"]].to_numpy() == pytest.approx(expected)
    assert study.headline()["held_out_auc"] > 0.6


def test_an_earlier_journal_gives_what_it_holds_and_an_earlier_study_has_none():
    resumed = cases.studies()["assess"](unpacked("studies", "assess", FORMAT_3))
    found = resumed.predictions
    hits = found["observed"].eq(found["predicted"]).groupby(found["fold"]).mean()
    assert hits.mean() == pytest.approx(resumed.held_out_score)
    loaded = from_json((FORMAT_3 / "studies" / "assess.json").read_text(), [fs.Assessment])
    assert loaded.predictions is None
    assert loaded.figures.empty


@pytest.mark.parametrize("weights", [None, np.arange(60) % 3 + 1.0])
def test_one_model_has_one_rmse(weights):
    model = selector(Ridge(), scoring=RMSE)
    cv = RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)
    study = assess(model, AMOUNTS, cv=cv, sample_weight=weights)
    compared = fs.compare_models(
        {"m": model}, X, AMOUNTS[:60], cv, scoring=RMSE, sample_weight=weights, tracking=False
    )
    found = study.predictions
    rmse = metrics.root_mean_squared_error(
        found["observed"], found["predicted"], sample_weight=found.get("weight")
    )
    every = [-study.held_out_score, study.errors["held_out"], figure(study, "held_out", "rmse")]
    assert [*every, -compared.scores["m"], compared.errors().loc["m", "rmsep"]] == pytest.approx([rmse] * 5)
    assert (len(found), study.facts["design"]["repeats"]) == (120, 2)


def test_the_final_model_and_the_baselines_are_scored_on_columns_found_by_name():
    model = selector(GaussianNB(), scoring="recall")
    study = assess(model, LABELS, (NEW.iloc[:, ::-1].assign(note="x"), LABELS[60:]), positive="ill")
    final = clone(model).set_params(scoring="recall:ill").fit(X, LABELS[:60])
    assert study.test_predictions["probability_ill"].tolist() == final.predict_proba(NEW)[:, 0].tolist()
    assert study.final_model.support_.tolist() == final.support_.tolist()
    for score, fitted in (
        (study.test_score, final),
        (study.test_baselines["all_features"], GaussianNB().fit(X, LABELS[:60])),
    ):
        assert score == pytest.approx(metrics.recall_score(LABELS[60:], fitted.predict(NEW), pos_label="ill"))
    assert study.test_score == pytest.approx(figure(study, "test", "sensitivity"))
    assert study.test_interval[0] < study.test_score <= study.test_interval[1]
    assert study.test_cautions == []
    assert study.held_out_score == assess(model, LABELS, positive="ill").held_out_score


def test_a_given_final_model_is_not_fitted_again():
    targets = pd.DataFrame({"fat": AMOUNTS, "water": ROWS["b"] - AMOUNTS})
    model = selector(Ridge())
    final = clone(model).fit(X[:20], targets[:20])
    study = assess(model, targets, (NEW, targets[60:].iloc[:, ::-1]), final_model=final)
    assert study.test_score == pytest.approx(final.score(NEW, targets[60:]))
    assert study.test_predictions["predicted_water"].to_numpy() == pytest.approx(final.predict(NEW)[:, 1])
    assert study.headline()["test_rmse.fat"] == pytest.approx(
        metrics.root_mean_squared_error(AMOUNTS[60:], final.predict(NEW)[:, 0])
    )


def test_a_checkpoint_resumes_with_the_same_test_set_or_with_another():
    model = selector(Ridge())
    first = assess(model, AMOUNTS, (NEW, AMOUNTS[60:]), checkpoint="work")
    kept = finished_fits(Path("work"))
    again = assess(model, AMOUNTS, (NEW, AMOUNTS[60:]), checkpoint="work")
    assert (again.headline(), finished_fits(Path("work"))) == (first.headline(), kept)
    other = NEW + 1, AMOUNTS[60:]
    assert (
        assess(model, AMOUNTS, other, checkpoint="work").headline()
        == assess(model, AMOUNTS, other).headline()
    )


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray, sparse.csr_matrix])
def test_a_leak_stands_beside_the_score(form):
    groups = [f"p{row // 2}" for row in range(90)]
    test = form(ROWS[57:]), AMOUNTS[57:], groups[57:]
    study = assess(selector(Ridge()), AMOUNTS, test, form(X), cv=2, groups=groups[:60])
    lines = study.summary().splitlines()
    place = next(place for place, line in enumerate(lines) if line.startswith("Test r2"))
    assert "3 of the 33 test rows repeat a training row. This is a leak" in lines[place + 1]
    assert "3 of the 33 test rows belong to a group of the training rows, such as 'p28'" in lines[place + 2]


def test_an_unseen_class_counts_as_an_error_and_one_class_is_enough():
    labels = LABELS[60:].copy()
    labels.iloc[:3] = "other"
    study = assess(selector(SVC()), LABELS, (NEW, labels))
    assert study.test_score == pytest.approx(np.mean(study.final_model.predict(NEW) == labels))
    assert "3 of the 30 test rows have a class that the training rows lack" in study.summary()
    auc = metrics.roc_auc_score(labels == "well", study.final_model.decision_function(NEW))
    assert study.headline()["test_auc"] == pytest.approx(auc)

    is_well = LABELS[60:] == "well"
    study = assess(selector(GaussianNB()), LABELS, (NEW[is_well], LABELS[60:][is_well]), positive="ill")
    assert study.test_score == pytest.approx(figure(study, "test", "specificity"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"test": NEW}, "test must be"),
        ({"test": (NEW.drop(columns="c"), LABELS[60:])}, "lacks the column 'c'"),
        ({"test": (NEW.to_numpy()[:, :3], LABELS[60:])}, "X has 4 features"),
        ({"test": (NEW, LABELS[61:])}, "y_test has 29"),
        ({"test": (NEW, LABELS[60:], [1, 2])}, "groups has 2"),
        ({"test": (NEW.assign(b="x"), LABELS[60:])}, "text in the column 'b'"),
        ({"test": (NEW.assign(b=np.nan), LABELS[60:])}, "missing values in the column 'b'"),
        ({"test": (NEW, LABELS[60:].where(NEW["a"] > 0))}, "of y_test are missing"),
        ({"test": (NEW, np.arange(30) % 2)}, "none of its classes"),
        ({"test": (NEW, ["ill"] * 30), "scoring": "roc_auc"}, "no row of the class 'well'"),
        ({"test": (NEW, ["ill", "well", "?"] * 10), "scoring": "roc_auc"}, "the class '\\?'"),
        ({"positive": "sick"}, "'sick' is not a class"),
        ({"positive": "ill", "scoring": "f1:well"}, "the scorer names 'well'"),
        ({"final_model": selector(GaussianNB())}, "no effect without test"),
        ({"final_model": selector(GaussianNB()), "test": (NEW, LABELS[60:])}, "not fitted"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(settings, message):
    with pytest.raises(ValueError, match=message):
        assess(selector(GaussianNB()), LABELS, checkpoint="work", **settings)
    assert not Path("work").exists()


def test_the_facts_describe_the_design():
    study = assess(selector(SVC(C=3), max_features=2), LABELS)
    expected = {"rows": 60, "features": 4, "outer_folds": 2, "inner_folds": 2, "strategy": "GA", "budget": 6}
    expected |= {"model": "SVC", "model_settings": {"C": 3}, "constraints": {"max_features": 2}, "seed": 0}
    facts = json.loads(study.to_json())["facts"]
    assert expected.items() <= facts["design"].items()
    assert facts["versions"]["numpy"] == np.__version__
