"""The commands `filter`, `curve` and `demo`."""

import json
import re
from pathlib import Path

import click
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from samples import classes
from scipy.signal import argrelmax

import deap_fs as fs
from deap_fs.cli import commands


def deap_fs(line):
    return CliRunner().invoke(commands, line.split(), catch_exceptions=False, standalone_mode=False).stdout


@pytest.fixture(autouse=True)
def table(scratch_directory):
    X, y = classes(90, 8)
    frame = pd.DataFrame(X, columns=list("abcdefgh")).assign(label=pd.Series(["no", "yes"])[y].tolist())
    frame.to_csv("table.csv", index=False)
    return frame


def test_each_filter_reports_its_columns(table):
    important = json.loads(deap_fs("filter table.csv --by importance --threshold 0.5 --balanced --json"))
    assert sorted(important["order"][:3]) == ["a", "b", "c"]
    top = important["importances"][0]
    assert len(important["selected"]) == sum(each >= top / 2 for each in important["importances"])
    assert sum(important["importances"]) == pytest.approx(1)
    peaks = json.loads(deap_fs("filter table.csv --by peaks --reference 2 --json"))
    assert sorted(peaks["selected"]) == list(table.columns[argrelmax(table.iloc[1, :8].to_numpy(float))[0]])


def test_the_narrowed_table_is_written_once(table):
    assert "Kept 3 of 8" in deap_fs("filter table.csv --keep 3 -o few.csv")
    kept = fs.CorrelationFilter(3).fit(table.iloc[:, :8]).get_feature_names_out()
    pd.testing.assert_frame_equal(pd.read_csv("few.csv"), table[[*kept, "label"]])
    with pytest.raises(ValueError, match="exists"):
        deap_fs("filter table.csv -o few.csv")


def test_a_curve_has_each_ranking_model_and_size():
    rankings = "--ranking correlation --ranking front --ranking pso --budget 40"
    found = json.loads(
        deap_fs(
            f"curve table.csv {rankings} --model nb --model tree --every 5 --folds 2 --no-tracking --json"
        )
    )
    means = pd.DataFrame(found["means"])
    assert means.groupby("ranking").size().to_dict() == {"correlation": 4, "front": 4, "pso": 2}
    assert set(means.query("ranking == 'correlation'")["size"]) == {3, 8}
    assert means["held_out_score"].max() > 0.75


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("filter table.csv --threshold 0.5", "--threshold has no effect"),
        ("filter table.csv --by peaks --reference 91", "the table has 90"),
        ("curve table.csv --budget 9", "--budget has no effect"),
        ("curve table.csv --every 2 --sizes 1,2", "only one of"),
        ("curve table.csv --sizes 1,x", "whole numbers between commas"),
        ("demo --seed 1 cancer", "--seed has no effect"),
        ("demo --no-tracking -o bands.pdf", "must end in .png"),
    ],
)
def test_what_cannot_take_effect_is_refused(line, cause):
    with pytest.raises((ValueError, click.BadParameter), match=cause):
        deap_fs(line)


def test_tecator_is_whole_and_its_twins_are_grouped():
    X, y, groups = fs.load_tecator()
    assert (X.shape, y.min(), y.max()) == ((215, 100), 0.9, 49.1)
    assert groups.duplicated().tolist() == X.duplicated().tolist()


def test_the_demo_draws_its_bands_and_overwrites_nothing():
    Path("tecator-bands.png").write_text("mine")
    with pytest.raises(ValueError, match="exists"):
        deap_fs("demo --no-tracking -o tecator-bands.png")
    said = deap_fs("demo --budget 20 --no-tracking")
    errors = [
        float(re.search(rf"{words}: +([\d.]+)", said)[1]) for words in ("chosen bands", "whole spectrum")
    ]
    assert 0 < errors[0] < errors[1] / 2
    assert re.search(r"Chosen most often: .*\d.* to ", said)
    assert Path("tecator-bands.png").read_text() == "mine"
    assert imread("tecator-2-bands.png").std() > 0
