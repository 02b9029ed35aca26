"""A command that cannot finish a file leaves none, and says which."""

import errno
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_fs.cli.writing import reduced
from deap_fs.tables.dataset import Dataset

QUICK = "--budget", "200", "--folds", "2", "--no-tracking"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["select", "t.csv", *QUICK], "t.selected.csv"),
        (["train", "t.csv", *QUICK], "t-2.model"),
        (["filter", "t.csv", "-o", "kept.csv"], "kept.csv"),
        (["predict", "t.model", "t.csv", "-o", "answers.csv"], "answers.csv"),
        (["demo", "--budget", "2", "--no-tracking"], "tecator-bands.png"),
    ],
)
def test_a_full_disk(deap_fs, monkeypatch, command, name):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["a", "b", "y"])
    frame.to_csv("t.csv", index=False)
    if command[0] in ("train", "predict"):
        deap_fs("select", "t.csv", *QUICK)
    before = set(Path().iterdir())

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    result = deap_fs(*command)
    assert result.status == 1
    assert f"No space left on device: '{name}'" in result.err
    assert set(Path().iterdir()) == before


def test_the_reduced_table_has_the_order_of_the_file():
    frame = pd.DataFrame({"day": list("abc"), "x": [1.0, 2, 3], "y": [4.0, 5, 6]}, index=[2, 0, 1])
    columns = reduced(Dataset(frame[["x"]], frame["y"], "regression", labels=frame[["day"]]), ["x"])
    assert [list(values) for _, values in columns] == [["b", "c", "a"], [2, 3, 1], [5, 6, 4]]
