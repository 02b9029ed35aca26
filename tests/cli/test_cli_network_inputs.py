"""`deap-fs train --select-features`."""

import json

import numpy as np
import pandas as pd
import pytest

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
