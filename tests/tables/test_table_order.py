"""Rows are put in the order of time where their neighbours are alike, and only there."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import features, read, same_groups, shuffled, walks, with_first

import deap_fs as fs
from deap_fs.tables.dataset import read_dataset

ROWS = 120
DAYS = pd.date_range("2019-11-20", periods=ROWS)
HOURS = pd.date_range("2019-12-30 07:00", periods=ROWS, freq="h")
MONTHS = pd.date_range("1995-03-01", periods=ROWS, freq="MS")


def noise(seed=0):
    return features(np.random.default_rng(seed).normal(size=(ROWS, 6)))


def assert_restored(table, **roles):
    """A shuffled file comes back in the order of `table`, and remembers the order of the file."""
    file = shuffled(table)
    dataset = read(file, **roles)
    assert dataset.ordered
    assert dataset.y.tolist() == table["x5"].tolist()
    assert dataset.X["x0"].sort_index().tolist() == file["x0"].tolist()
    assert dataset.labels.index.equals(dataset.X.index)
    return dataset


@pytest.mark.parametrize(
    ("times", "spelling"),
    [
        *((DAYS, each) for each in ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d"]),
        *((DAYS, each) for each in ["%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%y-%m-%d"]),
        *((HOURS, each) for each in ["%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"]),
        *((MONTHS, each) for each in ["%Y-%m", "%b-%y", "%B %Y", "%m/%Y"]),
        (pd.date_range("2019-01-07", periods=ROWS, freq="7D"), "%G-W%V"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_dates_in_any_spelling_order_a_series(times, spelling):
    assert assert_restored(with_first(walks(ROWS), "q", times.strftime(spelling))).groups is None


@pytest.mark.parametrize(
    "columns",
    [
        {"p": HOURS.strftime("%d/%m/%Y"), "q": HOURS.strftime("%H.%M.%S")},
        {"p": HOURS.strftime("%H:%M"), "q": HOURS.strftime("%Y-%m-%d")},
        {"q": 43_800 + np.arange(ROWS)},
        {"q": 1_600_000_000 + 600 * np.arange(ROWS)},
        {"q": MONTHS[0].to_period("Q") + np.arange(ROWS)},
        {"q": pd.date_range("2021-10-30", periods=ROWS, freq="30min", tz="Europe/Oslo")},
        {"Year": MONTHS.year, "Month": MONTHS.month},
        {"year": 1900 + np.arange(ROWS)},
    ],
)
def test_times_in_numbers_and_in_several_columns_order_a_series(columns):
    assert_restored(pd.DataFrame(columns).join(walks(ROWS)))


def test_a_workbook_with_the_newest_row_first_is_turned_round(tmp_path):
    table = with_first(walks(ROWS), "q", DAYS)
    table[::-1].to_excel(tmp_path / "t.xlsx", index=False)
    assert read_dataset(tmp_path / "t.xlsx").y.tolist() == table["x5"].tolist()


def test_incidental_dates_keep_shuffled_folds():
    assert not any(read(with_first(noise(seed), "date", DAYS)).ordered for seed in range(30))
    born = np.random.default_rng(0).permutation(ROWS)
    assert not read(with_first(with_first(noise(), "age", 90 - born / 3), "born", MONTHS[born])).ordered


def test_a_file_that_is_sorted_by_its_target_is_no_series():
    table = noise().sort_values("x5", ignore_index=True)
    assert not read(with_first(table, "date", np.random.default_rng(0).choice(DAYS[:15], ROWS))).ordered
    assert not read(with_first(table.assign(x5=table["x5"] > 0), "date", DAYS)).ordered


def test_classes_that_each_have_their_own_period_of_a_series_stop_the_command():
    with pytest.raises(ValueError, match=r"each class has a period.*--order none"):
        read(with_first(walks(ROWS).assign(x5=np.arange(ROWS) // 60), "date", DAYS))


def test_order_overrules_the_cells():
    assert not read(with_first(walks(ROWS), "date", DAYS), order="none").ordered
    assert_restored(with_first(noise(), "date", DAYS), order="DATE")
    assert (
        "step" not in assert_restored(with_first(noise(), "step", np.arange(ROWS) ** 2 / 4), order="step").X
    )
    dataset = read(noise(), order="rows")
    assert (dataset.ordered, dataset.X.index.tolist()) == (True, list(range(ROWS)))
    assert_restored(with_first(walks(ROWS), "date", DAYS), drop=["date"])


@pytest.mark.parametrize(
    ("values", "order", "message"),
    [
        (["red", "blue"] * 60, "q", "needs dates, times or numbers"),
        ([1, 2, 3] * 40, "q", "only 3 different times"),
        ([1, 2, 3] * 40, "x5", "also given to --order"),
    ],
)
def test_a_column_that_gives_no_order_is_refused(values, order, message):
    with pytest.raises(ValueError, match=message):
        read(with_first(noise(), "q", values), order=order)


def test_a_row_without_a_date_needs_a_file_in_order():
    table = with_first(walks(ROWS), "date", DAYS.where(np.arange(ROWS) != 7))
    assert read(table).y.tolist() == table["x5"].tolist()
    with pytest.raises(ValueError, match=r"no time in 1 row.*--order"):
        read(shuffled(table))


def test_no_cut_divides_the_rows_of_one_day():
    sites = pd.concat([walks(40) * sign + 9 * sign for sign in (1, 2, 3)], ignore_index=True)
    days = np.tile(DAYS[:40], 3)
    dataset = read(with_first(with_first(sites, "site", np.repeat(list("pqr"), 40)), "date", days))
    days = days[dataset.X.index]
    assert same_groups(dataset.groups, days)
    for train, test in fs.OrderedFolds(6).split(dataset.X, groups=dataset.groups):
        assert days[train].max() < days[test].min()


def test_subjects_that_last_throughout_stay_the_groups():
    table = features(np.random.default_rng(0).normal(size=(10, 40, 6)).cumsum(axis=1).reshape(-1, 6))
    patients = np.repeat(np.arange(10), 40)
    dataset = read(with_first(with_first(table, "patient", patients), "date", np.tile(DAYS[:40], 10)))
    assert dataset.ordered
    assert same_groups(dataset.groups, patients[dataset.X.index])
