"""A saved model gives one answer from `deap-fs predict` and from Python."""

import io

import numpy as np
import pandas as pd
import pytest

import deap_fs as fs

COMMANDS = {
    "automatic": ["select", "--budget", "20", "--penalty", "0"],
    "selector": ["select", "--model", "knn", "--budget", "20", "--penalty", "0"],
    "committee": ["select", "--budget", "10", "--committee", "--searches", "2"],
    "network": ["train", "--budget", "1000"],
}


def both_answers(deap_fs, command, frame, *options):
    frame.to_csv("t.csv", index=False)
    deap_fs(*COMMANDS[command], "t.csv", "--folds", "2", "--no-tracking", *options)
    printed = pd.read_csv(io.StringIO(deap_fs("predict", "t.model", "t.csv").out))
    return printed["predicted_y"].tolist(), fs.load("t.model").predict(pd.read_csv("t.csv").drop(columns="y"))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("code", "cell"), [("-200", -200), ("-200.0", -200), ("n.d.", "n.d.")])
def test_a_code_for_missing(deap_fs, command, code, cell):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 2)).round(4), columns=["a", "b"])
    frame["y"] = 3 * frame["a"] + frame["b"] + rng.normal(size=60)
    frame["a"] = frame["a"].astype(object).mask(frame.index % 9 == 4, cell)
    printed, loaded = both_answers(deap_fs, command, frame, "--missing", code)
    assert loaded == pytest.approx(printed)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "values", [[1, 2, 3], ["01", "02", "03"], ["0.50", "1.25", ""], ["TRUE", "FALSE", ""], [" a", "'+", "b "]]
)
def test_categories_as_pandas_reads_them(deap_fs, command, values):
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=60)
    frame = pd.DataFrame({"a": rng.normal(size=60), "kind": np.take(values, kinds)})
    frame["y"] = 5 * kinds + rng.normal(size=60)
    printed, loaded = both_answers(deap_fs, command, frame, "--categorical", "kind")
    assert loaded == pytest.approx(printed)
    assert np.corrcoef(loaded, kinds)[0, 1] > 0.8
