"""A `--checkpoint` folder outlasts a change in how the table is read, but not a change of the user's."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stored import RELEASE, cases, finished_fits, unpacked

from deap_fs.tables import earlier
from deap_fs.tables.settings import Form, Roles
from deap_fs.tables.structure import find

QUIET = ("--no-tracking", "--json", "--checkpoint", "kept")
CURVE = ("curve", "walks.csv", "--ranking", "correlation", "--sizes", "2", "--folds", "2", *QUIET)


@pytest.fixture
def walks():
    shutil.copy(RELEASE / "commands" / "walks.csv", ".")
    return pd.read_csv("walks.csv")


@pytest.fixture
def released(walks):
    """The command with which the release wrote a folder about the walks."""
    unpacked("commands", "select-walks").rename("kept")
    return (*cases.COMMANDS["select-walks"].split(), *QUIET)


@pytest.mark.parametrize("option", ["--order date", "--order rows", "--group a", "--drop a"])
def test_an_option_given_differently_is_refused(deap_fs, released, option):
    answer = deap_fs(*released, *option.split())
    assert answer.status != 0
    assert "checkpoint" in answer.err.splitlines()[-1]


def test_other_data_is_refused(deap_fs, released, walks):
    walks.assign(a=walks["a"] + 1).to_csv("walks.csv", index=False)
    answer = deap_fs(*released)
    assert answer.status != 0
    assert "other data" in answer.err


def test_a_study_keeps_its_shuffled_folds_and_says_that_they_flatter(deap_fs, walks, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(find, "dependent_clock", lambda *arguments: None)
        before = json.loads(deap_fs(*CURVE).out)
    fits = finished_fits(Path("kept"))
    after = json.loads(deap_fs(*CURVE).out)
    assert finished_fits(Path("kept")) == fits
    assert before["caution"] is None
    assert "order of time" in after["caution"]
    assert after["validation"] == "shuffled"
    assert after["best"] == before["best"]
    assert "Caution: " in deap_fs(*(word for word in CURVE if word != "--json")).out


def test_a_study_keeps_its_order_when_the_reader_no_longer_finds_it(deap_fs, walks, monkeypatch):
    walks.sample(frac=1, random_state=0).to_csv("walks.csv", index=False)
    before = json.loads(deap_fs(*CURVE).out)
    monkeypatch.setattr(find, "dependent_clock", lambda *arguments: None)
    after = json.loads(deap_fs(*CURVE).out)
    assert after["validation"] == "ordered"
    assert after["best"] == before["best"]
    assert deap_fs(*CURVE, "--order", "none").status != 0


def test_a_label_of_today_may_have_been_a_feature():
    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=40).strftime("%Y%m%d")
    pd.DataFrame({"a": rng.random(40), "when": days, "y": rng.random(40)}).to_csv("t.csv", index=False)
    readings = earlier.as_first_released(Path("t.csv"), Roles(), Form())
    assert [list(each.X) for each in readings] == [["a"], ["a", "when"]]
