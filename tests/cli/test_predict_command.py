"""`predict` flags far rows, scores a file that has the target, and agrees with the loaded model."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import Ridge

import deap_fs as fs

QUICK = ["--folds", "2", "--no-tracking"]
COMMANDS = {
    "automatic": ["select", "--budget", "20", "--max-features", "2"],
    "selector": ["select", "--model", "ridge", "--budget", "40", "--max-features", "2"],
    "committee": ["select", "--model", "ridge", "--budget", "40", "--committee", "--searches", "2"],
    "network": ["train", "--budget", "300"],
    "selecting network": ["train", "--budget", "1000", "--select-features"],
}


def table_of(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(20, 1, size=(rows, 4)).round(3), columns=list("abcd"))
    return table.assign(y=(table["a"] + table["c"] + rng.normal(size=rows) / 2).round(3))


def patients_of(rows, seed):
    table = table_of(rows, seed)
    table.insert(0, "patient", [f"p{seed}-{row // 2}" for row in range(rows)])
    return table.assign(y=np.where(table["y"] > 40, "cancer", "healthy"))


def train(deap_fs, table, *arguments):
    table.to_csv("t.csv", index=False)
    done = deap_fs(*arguments, "t.csv", *QUICK)
    assert done.status == 0, done.err


def predict(deap_fs, table, *options):
    table.to_csv("new.csv", index=False)
    return deap_fs("predict", "t.model", "new.csv", *options)


def values_of(done):
    return {each["figure"]: each["value"] for each in json.loads(done.out)["figures"]}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_and_the_loaded_model_agree_on_answers_and_flags(deap_fs, command):
    table = table_of(80, 0)
    table.loc[::9, "a"] = -999
    table.insert(0, "site", ["north", "south"] * 40)
    train(deap_fs, table, *COMMANDS[command], "--missing", "-999")
    model = fs.load("t.model")
    new = table_of(4, 1).assign(site="north")[list(model.domain_.example())[::-1]].assign(id=list("wxyz"))
    new.loc[1, "c"] *= 1000
    new.loc[2, "a"] = -999
    done = predict(deap_fs, new, "--keep", "id")
    written = pd.read_csv(io.StringIO(done.out))
    assert list(written) == ["id", "predicted_y", "outlier"]
    assert written["predicted_y"].to_numpy() == pytest.approx(model.predict(new), rel=1e-12)
    assert written["outlier"].tolist() == fs.is_outlier(model, new).tolist() == [False, True, False, False]
    assert "row 3 ('x'): 'c' is far outside its training range" in done.err
    assert predict(deap_fs, new, "--no-outliers").out.startswith("predicted_y\n")


def test_a_file_with_the_target_is_scored_and_a_faulty_target_costs_no_prediction(deap_fs):
    train(deap_fs, table_of(60, 0), *COMMANDS["selector"])
    new = table_of(30, 1)
    new.loc[4, "y"] = np.nan
    done = predict(deap_fs, new)
    predicted = pd.read_csv(io.StringIO(done.out))["predicted_y"]
    assert len(predicted) == 30
    assert "Scored 29 rows" in done.err
    pair = new["y"].drop(4), predicted.drop(4)
    values = values_of(predict(deap_fs, new.rename(columns={"y": "lab"}), "--json", "--target", "lab"))
    assert values["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert values["r2"] == pytest.approx(metrics.r2_score(*pair))
    assert "RMSE" in predict(deap_fs, new, "-o", "answers.csv").out

    new[["y"]].fillna(40).to_csv("labels.csv", index=False)
    assert "Scored 30 rows" in predict(deap_fs, new.drop(columns="y"), "--labels", "labels.csv").err
    assert "Scored 1 row" in predict(deap_fs, new[:1]).err
    faulty = predict(deap_fs, new.assign(y="pending"))
    assert (faulty.out, faulty.status) == (done.out, 0)
    assert "not scored" in faulty.err
    assert predict(deap_fs, new.assign(y=None)).err == ""
    assert "needs classes" in predict(deap_fs, new, "--positive", "1").err
    assert "cannot be scored" in predict(deap_fs, new.drop(columns="y"), "--group", "b").err


def test_classes_are_scored_with_the_positive_class_and_the_groups_of_training(deap_fs):
    options = "--model", "svm", "--budget", "20", "--positive", "cancer", "--group", "patient"
    train(deap_fs, patients_of(80, 0), "select", *options)
    new = patients_of(40, 1)
    done = predict(deap_fs, new, "--json", "--probabilities")
    facts = json.loads(done.out)
    answers = pd.DataFrame(facts["predictions"])
    assert list(answers) == ["predicted_y", "score", "outlier"]
    assert (facts["positive"], facts["n_scored"], facts["outliers"]) == ("cancer", 40, [])
    values = values_of(done)
    assert values["auc"] == pytest.approx(metrics.roc_auc_score(new["y"] == "cancer", -answers["score"]))
    recall = metrics.recall_score(new["y"], answers["predicted_y"], pos_label="cancer")
    assert values["sensitivity"] == pytest.approx(recall)
    assert values_of(predict(deap_fs, new, "--json", "--positive", "healthy"))["specificity"] == recall
    assert "40 rows in 20 groups" in predict(deap_fs, new).err
    assert "count as independent" in predict(deap_fs, new.drop(columns="patient")).err
    assert "positive class 'cancer'" in predict(deap_fs, new[new["y"] == "healthy"]).err
    new.loc[0, "y"] = "benign"
    assert "has not seen the class 'benign'" in predict(deap_fs, new).err


def test_a_model_from_python_with_notes_of_its_own_and_without_a_domain(deap_fs):
    table = table_of(30, 0)
    targets = table[["d", "y"]]
    model = Ridge().fit(table[["a", "c"]], targets)
    fs.save(model, "t.model", notes={"table": "March"})
    assert predict(deap_fs, table).out.startswith("prediction_1,prediction_2\n")
    figures = pd.DataFrame(json.loads(predict(deap_fs, table, "--json", "--target", "d,y").out)["figures"])
    expected = metrics.r2_score(targets, model.predict(table[["a", "c"]]), multioutput="raw_values")
    assert figures.query("figure == 'r2'")["value"].tolist() == pytest.approx(expected)
    assert "must name 2 columns" in predict(deap_fs, table, "--target", "y", "-o", "answers.csv").err
    assert not Path("answers.csv").exists()
