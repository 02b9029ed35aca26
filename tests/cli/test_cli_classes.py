"""`--positive`, `--balanced`, `--set`, and the models `logistic` and `boosting`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.svm import SVC

import deap_fs as fs
from deap_fs.cli.model_settings import settings_of
from deap_fs.cli.models import MODELS, make_model
from deap_fs.tables.dataset import Dataset

QUICK = "--budget", "12", "--no-tracking", "--json"
CLASSIFIERS = [name for name, (classifier, *_) in MODELS.items() if classifier]


def panel(rows=160, seed=0, labels=("case", "control")):
    """One row in eight is a case."""
    rng = np.random.default_rng(seed)
    is_case = rng.permutation(rows) % 8 == 0
    X = pd.DataFrame(rng.normal(size=(rows, 4)) + np.outer(is_case, [0.9, 0.9, 0, 0]), columns=list("abcd"))
    return Dataset(X.round(4), pd.Series(np.where(is_case, *labels), name="label"), "classification")


@pytest.fixture
def run(deap_fs):
    def run(command, *arguments, labels=("case", "control")):
        dataset = panel(labels=labels)
        dataset.X.assign(label=dataset.y).to_csv("t.csv", index=False)
        done = deap_fs(command, "t.csv", *arguments, *QUICK)
        assert done.status == 0, done.err
        return json.loads(done.out)

    return run


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_model_is_balanced_and_stays_compiled(name):
    train = panel()
    test = panel(2000, seed=1)
    found = []
    for balanced in (False, True):
        model = make_model(name, train, balanced=balanced)
        found.append(recall_score(test.y, model.fit(train.X, train.y).predict(test.X), pos_label="case"))
    assert found[1] > found[0] + 0.1
    fs.save(model, "m.model")
    assert fs.load("m.model").predict(test.X).tolist() == model.predict(test.X).tolist()
    problem = fs.FeatureSubset(model, train.X, train.y, scoring="recall:case")
    assert (problem.backend == "sklearn") == (name == "boosting")


@pytest.mark.parametrize("labels", [("case", "control"), (0, 1), (2, 1)], ids=str)
def test_the_positive_class_decides_the_score(run, labels):
    def score(scoring, positive):
        options = "--model", "logistic", "--scoring", scoring, "--positive", str(positive).upper()
        found = run("select", *options, "--no-output", labels=labels)
        assert found["scoring"] == scoring
        return found["held_out_score"]

    rare, common = labels
    assert score("recall", rare) == score("specificity", common) < 0.5 < score("recall", common)


@pytest.mark.parametrize("model", [(), ("--model", "knn", "--committee", "--searches", "2")], ids=str)
def test_a_balanced_model_with_a_positive_class_is_saved(run, model):
    found = run("select", *model, "--balanced", "--scoring", "f1", "--positive", "case", "--folds", "2")
    test = panel(1000, seed=1)
    assert recall_score(test.y, fs.load(found["model"]).predict(test.X), pos_label="case") > 0.5


@pytest.mark.parametrize(
    "command",
    [
        ("select", "--model", "lda", "--no-output"),
        ("train", "--hidden", "2", "--folds", "2", "--polish"),
        ("compare", "--model", "network", "--hidden", "2", "--repeats", "2"),
        ("sweep", "--vary", "n_neighbors=5,9", "--repeats", "2"),
        ("curve", "--model", "nb", "--ranking", "ga"),
    ],
    ids=lambda command: command[0],
)
def test_balanced_is_in_the_default_score_and_the_lasso(run, command):
    found = run(*command, "--balanced")
    assert found["scoring"] == "balanced_accuracy"
    assert found["chance_score"] == pytest.approx(0.5)
    assert found["lasso_score"] > 0.55


def test_an_svm_takes_settings_and_gives_scores_and_probabilities(run):
    settings = "--set", "kernel=linear", "--set", "C=0.5", "--set", "probability=true"
    model = fs.load(run("select", "--model", "svm", "--scoring", "roc_auc", *settings, "--balanced")["model"])
    test = panel(1000, seed=1)
    assert {"linear", 0.5} <= {each for each in model.get_params().values() if isinstance(each, str | float)}
    assert roc_auc_score(test.y, model.predict_proba(test.X)[:, 1]) > 0.7
    assert roc_auc_score(test.y, model.decision_function(test.X)) > 0.7


def test_a_wrapper_gives_the_probabilities_once_an_svm_has_no_such_setting(monkeypatch):
    class LaterSVC(SVC):
        def __init__(self, C=1.0):
            super().__init__(C=C)

    monkeypatch.setattr("sklearn.svm.SVC", LaterSVC)
    train = panel()
    model = make_model("svm", train, settings={"probability": True, "C": 2}).fit(train.X, train.y)
    assert model[-1].estimator.C == 2
    assert roc_auc_score(train.y, model.predict_proba(train.X)[:, 1]) > 0.7


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_boosting_learns_from_sixty_rows(task):
    X = panel(1060).X
    y = X["c"].abs() > 0.7 if task == "classification" else X["c"].abs()
    model = make_model("boosting", Dataset(X[:60], y[:60], task)).fit(X[:60], y[:60])
    fs.save(model, "m.model")
    assert fs.load("m.model").score(X[60:], y[60:]) > 0.8


def test_a_toml_file_gives_the_same_options(deap_fs, run):
    options = "--model", "logistic", "--repeats", "2", "--scoring", "f1", "--positive", "0"
    typed = run("compare", *options, "--set", "C=0.1", "--set", "class_weight={0: 5}", labels=(0, 1))
    lines = 'file = "t.csv"', "positive = 0", "balanced = false", "[set]", "C = 0.1", "class_weight = {0 = 5}"
    Path("study.toml").write_text("\n".join(lines))
    from_file = json.loads(deap_fs("compare", "study.toml", *options[:-2], *QUICK).out)
    plain = run("compare", *options, labels=(0, 1))
    scores = [each["means"]["ga"]["held_out_score"] for each in (typed, from_file, plain)]
    assert scores[0] == scores[1] != scores[2]


def test_the_notation_of_values():
    texts = "solver=newton-cg", "max-depth=none", "priors=0.3,0.7", "tol=1e-3", "class_weight={CASE: 3}"
    assert settings_of(panel(), {"model_settings": texts}) == {
        "solver": "newton-cg",
        "max_depth": None,
        "priors": (0.3, 0.7),
        "tol": 0.001,
        "class_weight": {"case": 3},
    }


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select --scoring recall", "--scoring recall --positive CLASS"),
        (
            "select --positive ill",
            "--positive 'ill' is not a class of the target, which has 'case', 'control'",
        ),
        ("select --target a --balanced", "--balanced needs classes"),
        ("select --target a --positive 1", "--positive needs classes"),
        ("select --target a --model logistic", "does not do regression"),
        ("select --set C=1", "--set has no effect with --model auto"),
        ("select --model svm --set c=1", "no setting 'c'. Did you mean 'C'?"),
        ("select --model svm --set C", "--set takes NAME=VALUE"),
        ("select --model svm --set C=", "needs one value"),
        ("select --model svm --set C=-1", "--set does not suit --model svm"),
        ("select --model svm --set C=1 --set C=2", "twice"),
        ("select --model boosting --set max_iter=many", "--set does not suit --model boosting"),
        ("select --model lda --set shrinkage=0.5", "--set does not suit --model lda"),
        ("select --model nb --balanced --set priors=0.2,0.8", "not both"),
        ("select --model knn --balanced --set weights=distance", "cannot weigh the classes"),
        ("compare --positive case", "--positive has no effect here"),
        ("compare --model network --set bits_per_weight=8", "has no effect with --encoding real"),
        ("sweep --set n_neighbors=3 --vary n_neighbors=1,5", "--set n_neighbors has no effect"),
        ("curve --model knn --model svm --set depth=3", "--model knn or svm has no setting 'depth'"),
    ],
)
def test_mistakes_are_refused_before_any_search(deap_fs, monkeypatch, command, message):
    monkeypatch.setattr("deap_fs.problems.subset_scores.SubsetScores._compute", None)
    dataset = panel()
    dataset.X.assign(label=dataset.y).to_csv("t.csv", index=False)
    name, *arguments = command.split()
    done = deap_fs(name, "t.csv", *arguments, "--no-tracking")
    assert done.status == 1
    assert message in done.err
