"""`deap-fs train` and `deap-fs predict`."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from samples import quantities
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score

import deap_fs as fs

QUICK = "--budget", "3000", "--folds", "2", "--hidden", "3"


@pytest.fixture
def table():
    X, y = quantities(80, 3)
    frame = pd.DataFrame(X, columns=list("abc")).assign(
        grade=["01", "2", "x", "x"] * 20, wet=[True, False] * 40
    )
    frame.assign(force=y + 3 * (frame["grade"] == "01")).to_csv("table.csv", index=False)
    return pd.read_csv("table.csv")


@pytest.fixture
def trained(deap_fs, table):
    return deap_fs("train", "table.csv", *QUICK, "--no-tracking", "--polish")


def test_train_reports_the_cross_validation_of_the_saved_model_and_logs_one_run(deap_fs, table):
    report = json.loads(deap_fs("train", "table.csv", *QUICK, "--strategy", "pso", "--json").out)
    model, folds = clone(fs.load(report["model"])), KFold(2, shuffle=True, random_state=0)
    X, y = table.drop(columns="force"), table["force"]
    assert report["held_out_score"] == pytest.approx(cross_val_score(model, X, y, cv=folds).mean())
    rmse = root_mean_squared_error(y, cross_val_predict(model, X, y, cv=folds))
    assert [report["held_out_error"], report["held_out_rmse"]] == pytest.approx([rmse, rmse])
    assert min(report["backpropagation_score"], report["linear_score"]) > 0.9

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    (run,) = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    assert (run.info.run_id, run.info.status) == (report["run_id"], "FINISHED")
    assert run.data.metrics["held_out_error"] == report["held_out_error"]
    assert {"network.model", "best.json"} <= {file.path for file in client.list_artifacts(run.info.run_id)}


def test_predict_finds_columns_by_name_and_reads_them_as_in_training(deap_fs, table, trained):
    assert all(
        words in trained.out for words in ("gradient-polished", "backpropagation", "linear", "optimistic")
    )
    new = table[table["grade"] != "x"].drop(columns="force")  # what is left of `grade` looks like numbers
    new.iloc[:, ::-1].assign(id="007").to_csv("new.csv", index=False)
    done = deap_fs("predict", "table.model", "new.csv", "--keep", "ID")
    written = pd.read_csv(io.StringIO(done.out), dtype={"id": str})
    assert list(written) == ["id", "predicted_force", "outlier"]
    assert (set(written["id"]), done.err) == ({"007"}, "")
    assert written["predicted_force"].to_numpy() == pytest.approx(fs.load("table.model").predict(new))


def test_labels_stay_text_and_gaps_and_groups_are_dealt_with(deap_fs, table):
    labels = np.where(table.pop("force") > 1, "=1+1", "\x1b[31mlow")
    table.loc[3, "a"] = np.nan
    table.assign(batch=np.arange(80) // 4, label=labels).to_csv("table.csv", index=False)
    done = deap_fs("train", "table.csv", *QUICK, "--no-tracking", "--group", "batch", "--readout", "solve")
    assert "accuracy" in done.out
    done = deap_fs("predict", "table.model", "table.csv", "--probabilities")
    written = pd.read_csv(io.StringIO(done.out))
    assert set(written["predicted_label"]) == {"'=1+1", r"\x1b[31mlow"}
    assert ((written["probability_=1+1"] > 0.5) == (labels == "=1+1")).mean() > 0.9
    assert "'a' in row 5" in done.err
    deap_fs("predict", "table.model", "table.csv", "-o", "out.csv")
    assert set(pd.read_csv("out.csv")["predicted_label"]) == {"'=1+1", "\x1b[31mlow"}


def test_nothing_is_overwritten_unasked(deap_fs, trained):
    Path("out.csv").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "--force" in deap_fs("train", "table.csv", "-o", "table.model").err
    assert "--force" in deap_fs("predict", "table.model", "table.csv", "-o", "out.csv").err
    assert "is an input" in deap_fs("predict", "table.model", "table.csv", "-o", "table.csv", "--force").err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    deap_fs("predict", "table.model", "table.csv", "-o", "out.csv", "--force")
    assert len(pd.read_csv("out.csv")) == 80


def test_a_bad_file_to_predict_gets_one_line_that_names_the_cause(deap_fs, table, trained):
    for new, message in [
        (table.drop(columns="b"), "lacks the column(s) 'b'"),
        (table.assign(a=[1.0, np.nan] * 40), "no value (NaN) of 'a' in row 3"),
        (table.assign(c=["1", "1 kg"] * 40), "'c' must hold numbers, but row 3 has '1 kg'"),
        (table.assign(wet="damp"), "row 2 has 'damp'"),
        (table[:0], "has no rows"),
    ]:
        new.to_csv("new.csv", index=False)
        done = deap_fs("predict", "table.model", "new.csv")
        assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
        assert message in done.err
    table.assign(grade="new").to_csv("new.csv", index=False)
    assert "has not seen 'new' in 'grade'" in deap_fs("predict", "table.model", "new.csv").err
    assert "no model saved by deap_fs" in deap_fs("predict", "table.csv", "table.csv").err
    assert "needs a classifier" in deap_fs("predict", "table.model", "table.csv", "--probabilities").err
    assert "at least 1 unit" in deap_fs("train", "table.csv", "--hidden", "4,0").err


def test_predict_applies_a_model_saved_from_python(deap_fs, table):
    X = table[["b", "a"]]
    fs.save(model := Ridge().fit(X, table[["force", "c"]]), "ridge.model")
    written = pd.read_csv(io.StringIO(deap_fs("predict", "ridge.model", "table.csv").out))
    assert written[["prediction_1", "prediction_2"]].to_numpy() == pytest.approx(model.predict(X))


def test_train_resumes_from_a_checkpoint_and_keeps_the_earlier_model(deap_fs, table):
    command = "train", "table.csv", *QUICK, "--no-tracking", "--json", "--checkpoint", "work"
    first = json.loads(deap_fs(*command).out)
    assert json.loads(deap_fs(*command).out) == first | {"model": "table-2.model"}
    assert fs.load("table.model").predict(table.iloc[:, :-1]).tolist() == (
        fs.load("table-2.model").predict(table.iloc[:, :-1]).tolist()
    )
    assert "checkpoint" in deap_fs(*command, "--activation", "relu").err.splitlines()[-1]
