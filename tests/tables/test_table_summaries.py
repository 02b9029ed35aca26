"""Rows that sum up others are left out by their numbers, and rows of data never are."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.new_rows import description, read_new_rows
from deap_fs.tables.settings import Form, Roles
from deap_fs.tables.table import Table

FILE = Path("t.csv")
STATISTICS = ["sum", "mean", "std", "count", "min", "max", "median"]


def kept_rows(table, **form):
    table.to_csv(FILE, index=False)
    return (Table(FILE, Form(**form)).body.lines - 2).tolist()


def regions(rng, groups=5):
    sizes = rng.integers(4, 15, groups)
    shape = sizes.sum(), rng.integers(4, 16)
    values = [
        rng.normal(size=shape).round(3),
        rng.normal(50, 10, shape).round(1),
        rng.integers(0, 500, shape),
    ]
    table = pd.DataFrame(values[rng.integers(3)]).add_prefix("x")
    table.insert(0, "region", np.repeat([f"R{group}" for group in range(groups)], sizes))
    return table.assign(is_data=True)


def with_summaries(rows, statistics, label, digits=2, on_top=False):
    data = rows[rows["is_data"]].filter(like="x")
    summaries = data.agg(statistics).round(digits).assign(is_data=False)
    summaries.insert(0, "region", [label.format(each, rows["region"].iloc[0]) for each in statistics])
    return pd.concat([summaries, rows] if on_top else [rows, summaries], ignore_index=True)


def summed_up(seed):
    rng = np.random.default_rng(seed)
    table = regions(rng)
    style = {
        "label": rng.choice(["", "合計 {0}", "{1} {0}", "Summe", "{1}"]),
        "digits": rng.choice([2, 3, 12]),
        "on_top": rng.random() < 0.3,
    }
    statistics = list(rng.permutation(STATISTICS)[: rng.integers(1, 5)])
    if seed % 3:
        statistics = [["sum"], ["mean"], ["mean", "std"], ["count", "sum", "min", "max"]][rng.integers(4)]
        groups = [with_summaries(rows, statistics, **style) for _, rows in table.groupby("region")]
        if seed % 3 == 2:
            groups = [
                with_summaries(pd.concat(each), statistics, **style) for each in (groups[:2], groups[2:])
            ]
        table = pd.concat(groups, ignore_index=True)
    if seed % 3 != 1 or seed % 2:
        table = with_summaries(table, statistics, **style)
    if rng.random() < 0.2:
        return table.drop(columns="region")
    return table


def small_integers(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([6, 12, 30, 100, 400]), rng.integers(2, 9)
    values = [rng.integers(0, rng.choice([2, 3, 5, 10]), shape), rng.poisson(rng.choice([0.3, 2, 9]), shape)]
    table = pd.DataFrame(values[seed % 2]).add_prefix("x")
    if rng.random() < 0.3:
        table = table.sort_values(list(table))
    if rng.random() < 0.3:
        table = table.mask(rng.random(shape) < 0.03)
    if rng.random() < 0.4:
        table.insert(0, "state", rng.choice(["Average", "Total", "Good"], len(table), p=[0.1, 0.1, 0.8]))
    return table


@pytest.mark.parametrize("seed", range(24))
def test_summaries_are_left_out_wherever_they_stand(seed):
    table = summed_up(seed)
    assert kept_rows(table.drop(columns="is_data")) == np.flatnonzero(table["is_data"]).tolist()


def test_no_row_of_small_integers_is_taken_for_a_summary():
    for seed in range(60):
        table = small_integers(seed)
        assert len(kept_rows(table)) == table.notna().any(axis=1).sum(), seed


@pytest.mark.parametrize(
    "values",
    [
        [*product([150, 250], [0.1, 0.3], [10, 20], [1, 3], [40, 60]), *[(200, 0.2, 15, 2, 50)] * 3],
        [(n, 10 * n, 2.5 * n, 7 * n) for n in range(1, 40)],
        [(2**n, 3 * 2**n, n) for n in range(20)],
        np.repeat(np.random.default_rng(0).normal(size=(10, 6)).round(3), 3, axis=0),
        np.random.default_rng(0).random((60, 6)).cumsum(axis=0).round(2),
    ],
    ids=["centre points", "multiples", "doublings", "equal replicates", "running totals"],
)
def test_regular_data_are_no_summaries(values):
    assert len(kept_rows(pd.DataFrame(values).add_prefix("x"))) == len(values)


def test_options_overrule_the_cells():
    table = with_summaries(regions(np.random.default_rng(0)), ["sum"], "").drop(columns="is_data")
    assert kept_rows(table, keep_rows=[len(table) + 1], skip_rows=[2]) == list(range(1, len(table)))


def test_a_house_in_average_condition_gets_its_answer():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"state": ["Good", "Poor"] * 15 + ["Average"], "area": rng.integers(50, 200, 31)})
    table.assign(price=rng.normal(size=31)).to_csv(FILE, index=False)
    dataset = read_dataset(FILE)
    assert len(dataset.X) == len(read_new_rows(FILE, Form(), list(table), description(dataset), ()).X) == 31


@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_a_column_of_totals_is_no_feature_and_no_default_target(statistic):
    table = pd.DataFrame(np.random.default_rng(0).normal(50, 10, (40, 4)).round(2), columns=list("abcy"))
    table.assign(gesamt=table.agg(statistic, axis=1).round(2)).to_csv(FILE, index=False)
    assert list(read_dataset(FILE, Roles(target="y")).X) == list("abc")
    assert "gesamt" in read_dataset(FILE, Roles(target="y", numeric=["gesamt"])).X
    with pytest.raises(ValueError, match=r"'gesamt', holds totals.*--target"):
        read_dataset(FILE)


@pytest.mark.parametrize("seed", range(5))
def test_a_blank_after_close_replicates_is_a_row_of_data(seed):
    rng = np.random.default_rng(seed)
    scans = rng.uniform(20, 900, 200) + rng.normal(0, 0.1, (3, 200))
    table = pd.DataFrame(np.vstack([scans.round(3), np.zeros(200)])).add_prefix("x")
    table.insert(0, "sample", ["S1", "S1", "S1", "blank"])
    assert kept_rows(table) == [0, 1, 2, 3]
