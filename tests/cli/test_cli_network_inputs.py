"""`deap-fs train --select-features`."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import deap_fs as fs

QUICK = "--select-features", "--budget", "3000", "--folds", "2", "--hidden", "3", "--no-tracking"


@pytest.mark.parametrize("is_mixed", [False, True])
def test_predict_needs_only_the_kept_columns(deap_fs, is_mixed):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 6)), columns=list("abcdef"))
    force = table["b"] - table["e"] + 0.1 * rng.normal(size=150)
    needed = {"b", "e"}
    if is_mixed:
        table.insert(0, "site", rng.choice(["north", "south", "west"], 150))
        table["grade"] = rng.choice(["low", "mid", "high"], 150)
        table.loc[3, "a"] = np.nan
        force += 2 * (table["grade"] == "mid")
        needed.add("grade")
    table.assign(force=force).to_csv("table.csv", index=False)

    selected = json.loads(deap_fs("train", "table.csv", *QUICK, "--json").out)["selected"]
    assert needed <= set(selected) < set(table)
    assert ", ".join(selected) in deap_fs("train", "table.csv", *QUICK).out

    table[selected].to_csv("kept.csv", index=False)
    answer = deap_fs("predict", "table.model", "kept.csv")
    assert answer.status == 0, answer.err
    assert answer.out == deap_fs("predict", "table.model", "table.csv").out
    table.drop(columns="b").to_csv("lacking.csv", index=False)
    assert deap_fs("predict", "table.model", "lacking.csv").status != 0


def test_a_network_behind_a_step_that_mixes_the_columns_is_given_them_all(deap_fs):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 4)) * [9, 5, 2, 1], columns=list("abcd"))
    network = fs.EvolvedMLPRegressor(2, select_features=True, budget=1000, random_state=0)
    model = make_pipeline(PCA(), network).fit(table, PCA(1).fit_transform(table).ravel())
    assert not network.support_.all()
    fs.save(model, "own.model")
    table.to_csv("table.csv", index=False)
    printed = deap_fs("predict", "own.model", "table.csv", "--no-outliers").out.split()[1:]
    assert list(map(float, printed)) == pytest.approx(model.predict(table))


def test_compare_runs_networks_that_choose_their_inputs(deap_fs):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=list("abcd"))
    table.assign(force=table["b"] ** 2).to_csv("table.csv", index=False)
    options = "--model network --select-features --hidden 2 --budget 300 --repeats 2 --no-tracking --jobs 1"
    answer = deap_fs("compare", "table.csv", *options.split())
    assert answer.status == 0, answer.err
