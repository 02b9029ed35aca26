"""What `select` writes, and how commands treat the user's files and terminal."""

import io
import json
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deap_fs as fs
from deap_fs.cli.writing import Outputs
from deap_fs.tracking.mlflow.backup import TrackingWarning

SELECT = "select", "t.csv", "--budget", "30", "--folds", "2", "--no-tracking"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 3)).round(4), columns=["=a", "b", "noise"])
    frame.insert(0, "id", [f"@{row:03}" for row in range(60)])
    frame["site"] = rng.choice(["+Zürich", "Oslo"], 60)
    frame["y"] = (frame["=a"] + 3 * (frame["site"] == "Oslo") + rng.normal(size=60) / 99).round(4)
    frame.to_csv("t.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    return frame


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_the_reduced_table_is_safe_in_a_spreadsheet_and_is_enough_for_predict(deap_fs, table):
    report = json.loads(deap_fs(*SELECT, "--model", "ridge", "--target", "Y", "--json").out)
    assert (report["selected"], report["n_features"]) == (["=a", "site"], 4)
    assert Path(report["table"]).read_bytes().startswith(b"\xef\xbb\xbfid,'=a,site,y\n'@000,")
    written = pd.read_csv(report["table"])
    assert set(written["site"]) == {"'+Zürich", "Oslo"}
    assert written[["'=a", "y"]].to_numpy().tolist() == table[["=a", "y"]].to_numpy().tolist()

    model = fs.load(report["model"])
    assert model.backend_ == "compiled"
    for file in ("t.csv", report["table"]):
        predicted = pd.read_csv(io.StringIO(deap_fs("predict", report["model"], file).out))["predicted_y"]
        assert predicted.to_numpy() == pytest.approx(model.predict(table.iloc[:, 1:-1]))


def test_running_again_loses_nothing(deap_fs, table):
    Path("t.model").write_text("mine")
    before = files()
    assert "t-2.selected.csv" in deap_fs(*SELECT).out
    assert "t-3.model" in deap_fs(*SELECT).out
    assert files().items() >= before.items()
    before = files()
    for arguments, message in [
        (["--model-output", "t.model"], "--force"),
        (["-o", "t.csv", "--force"], "is an input"),
        (["-o", "x.csv", "--model-output", "x.csv"], "same name"),
        (["-o", "t.model/x.csv"], "Cannot write"),
        (["-o", "x.xlsx"], "must end in .csv"),
        (["-o", "x.csv", "--no-output"], "no effect"),
    ]:
        done = deap_fs(*SELECT, *arguments)
        assert (done.status, done.out, done.err.count("\n"), message in done.err) == (1, "", 1, True)
    assert json.loads(deap_fs(*SELECT, "--no-output", "--json").out)["model"] is None
    assert files() == before
    deap_fs(*SELECT, "--force")
    assert fs.load("t.model").support_.any()


def test_two_commands_side_by_side_take_different_names(table):
    both = [Outputs(Path("t.csv"), {".model": None}, force=False) for _ in range(2)]
    assert [each.claim() for each in both] == [[Path("t.model")], [Path("t-2.model")]]


def test_a_committee_of_pls_models_is_saved_for_predict(deap_fs, table):
    done = deap_fs(*SELECT, "--committee", "--searches", "3", "--model", "pls", "--exclude", "4")
    assert "A committee of 3 uses" in done.out
    assert "noise" not in done.out  # the fourth column of the file
    predicted = pd.read_csv(io.StringIO(deap_fs("predict", "t.model", "t.selected.csv").out))
    assert predicted["predicted_y"].to_numpy() == pytest.approx(table["y"], abs=0.1)


@pytest.mark.parametrize("command", ["select", "train", "compare", "sweep", "filter", "curve"])
def test_every_command_takes_the_options_of_a_table_and_fails_in_one_line(deap_fs, command):
    Path("t.csv").write_text("Title\na;b;y\n1;2;p\n2;-;q\n3;oops;p\n4;5;q\n5;6;p\n")
    extra = {"sweep": ["--vary", "penalty=0,1"], "filter": []}.get(command, [])
    extra += ["--no-tracking"] * (command != "filter")
    done = deap_fs(command, "t.csv", "--header", "2", "--delimiter", "semicolon", "--missing", "-", *extra)
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert "'b' must hold numbers, but row 5 has 'oops'" in done.err


def test_a_fault_takes_one_line_and_only_our_warnings_show(deap_fs, table, monkeypatch):
    def faulty(*arguments):
        warnings.simplefilter("always")
        warnings.warn("a library's", RuntimeWarning, stacklevel=1)
        warnings.warn("The store\nis away.", TrackingWarning, stacklevel=1)
        raise KeyError("odd")

    monkeypatch.delenv("PYTHONWARNINGS", raising=False)
    monkeypatch.setattr(import_module("deap_fs.cli.resuming"), "read_table", faulty)
    done = deap_fs(*SELECT)
    assert done.status == 1
    assert done.err.splitlines() == [
        "deap-fs: The store is away.",
        "deap-fs: KeyError: 'odd' (PYTHONDEVMODE=1 shows where.)",
    ]
