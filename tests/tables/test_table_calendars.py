"""A series is found however its time is written, and a date that is only a predictor makes none."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import features, read, shuffled, subjects, walks, with_first

ROWS = 300
STEPS = np.arange(ROWS)
DAYS = pd.date_range("2020-01-01", periods=ROWS)
HOURS = pd.date_range("2019-12-25", periods=ROWS, freq="h")
MONTHS = pd.date_range("1990-01-01", periods=ROWS, freq="MS")
GERMAN = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
FRENCH = "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."
POLISH = "sty lut mar kwi maj cze lip sie wrz paź lis gru"


def spelled(times, layout, months):
    return [layout.format(time=time, month=months.split()[time.month - 1]) for time in times]


IN_NUMBERS = {
    "zone": {"q": HOURS.strftime("%Y-%m-%d %H:%M:%S CET")},
    "zone, day first": {"q": HOURS.strftime("%d/%m/%Y %I:%M %p EST")},
    "compact": {"q": HOURS.strftime("%Y%m%dT%H%M%S")},
    "digits": {"q": HOURS.strftime("%Y%m%d%H%M")},
    "year and month": {"q": MONTHS.strftime("%Y%m")},
    "chinese": {"q": spelled(DAYS, "{time.year}年{time.month}月{time.day}日", GERMAN)},
    "underscores": {"q": DAYS.strftime("%Y_%m_%d")},
    "underscores, month first": {"q": DAYS.strftime("%m_%d_%Y")},
    "file": {"q": HOURS.strftime("scan_%Y-%m-%d_%Hh.txt")},
    "sas": {"q": DAYS.strftime("%d%b%Y")},
    "period": {"q": MONTHS.strftime("%YM%m")},
    "day of year": {"q": pd.date_range("2019-06-01", periods=ROWS).strftime("%Y-%j")},
    "decimal": {"q": (1990 + STEPS / 12).round(3)},
    "three columns": {"p": DAYS.year, "q": DAYS.month, "r": DAYS.day},
    "year last": {"p": DAYS.month, "q": DAYS.day, "r": DAYS.year},
    "month name": {"p": MONTHS.year, "q": MONTHS.strftime("%b")},
    "quarter": {"p": 1940 + STEPS // 4, "q": STEPS % 4 + 1},
    "quarter first": {"p": [f"T{step % 4 + 1}" for step in STEPS], "q": 1940 + STEPS // 4},
    "week": {"p": 2010 + STEPS // 52, "q": STEPS % 52 + 1},
}
IN_WORDS = {
    "german": {"q": spelled(DAYS, "{time.day}. {month} {time.year}", GERMAN)},
    "french": {"q": spelled(DAYS, "{time:%a} {time.day} {month} {time.year}", FRENCH)},
    "month first": {"q": spelled(DAYS + pd.Timedelta(days=200), "{month} {time.day}, {time.year}", POLISH)},
    "months": {"q": spelled(MONTHS, "{month} {time.year}", POLISH)},
    "two columns": {"p": MONTHS.year, "q": spelled(MONTHS, "{month}", FRENCH)},
}


def assert_in_order(file, **roles):
    dataset = read(file, **roles)
    assert dataset.ordered
    assert dataset.y.tolist() == file["x5"].sort_index().tolist()


@pytest.mark.parametrize("name", IN_NUMBERS)
def test_times_in_numbers_restore_a_shuffled_series(name):
    assert_in_order(shuffled(pd.DataFrame(IN_NUMBERS[name]).join(walks(ROWS))))


@pytest.mark.parametrize("name", IN_WORDS)
@pytest.mark.parametrize("direction", [1, -1])
def test_a_sorted_file_shows_the_order_of_unknown_months(name, direction):
    assert_in_order(pd.DataFrame(IN_WORDS[name]).join(walks(ROWS))[::direction])


def test_unknown_months_in_a_shuffled_series_stop_the_command():
    table = pd.DataFrame(IN_WORDS["german"]).join(walks(ROWS))
    assert_in_order(table, order="q")
    for order in (None, "q"):
        with pytest.raises(ValueError, match=r"order of its months is unknown.*--order"):
            read(shuffled(table), order=order)


def test_the_years_alone_order_a_shuffled_series_with_unknown_months():
    dataset = read(shuffled(pd.DataFrame(IN_WORDS["two columns"]).join(walks(ROWS))))
    assert dataset.X["p"].tolist() == MONTHS.year.tolist()


@pytest.mark.parametrize("name", [*IN_NUMBERS, *IN_WORDS])
def test_no_spelling_orders_independent_rows(name):
    noise = features(np.random.default_rng(0).normal(size=(ROWS, 6)))
    assert not read(pd.DataFrame((IN_NUMBERS | IN_WORDS)[name]).join(noise)).ordered


@pytest.mark.parametrize("steps", [STEPS, STEPS**1.5, [f"Tag {step} früh" for step in STEPS]])
def test_a_running_column_orders_rows_that_wander(steps):
    assert_in_order(with_first(walks(ROWS), "q", steps))


def test_a_running_column_does_not_order_replicates_curves_or_a_sorted_file():
    replicates = subjects([10] * 30, noise=0.1)[0]
    curves = features(np.sin(np.outer(STEPS, [0.01, 0.02, 0.03, 0.05])))
    by_target = features(STEPS[:, None] + np.random.default_rng(0).normal(0, 9, (ROWS, 4))).assign(
        y=STEPS / 7
    )
    for table in (replicates, curves, by_target):
        assert not read(with_first(table, "q", STEPS)).ordered


def test_a_time_that_most_rows_share_is_refused():
    with pytest.raises(ValueError, match=r"have one time in 'q'.*--order rows"):
        read(with_first(walks(ROWS), "q", STEPS.clip(150)), order="q")


def patients(seed, rows=400):
    """Their first two measurements change with age too."""
    rng = np.random.default_rng(seed)
    days = rng.integers(7000, 25_000, rows)
    table = features(rng.normal(size=(rows, 3)) + np.outer(days / 5000, [1, 1, 0]))
    table["born"] = pd.Timestamp("2024-01-01") - pd.to_timedelta(days, "D")
    table["age"] = days // 365
    return table, rng.normal(size=rows)


EFFECTS = {
    "line": lambda age, noise: (100 + 0.8 * age + 4 * noise).round(),
    "arch": lambda age, noise: ((age - 45) ** 2 / 20 + noise).round(2),
    "class": lambda age, noise: age + 5 * noise > 55,
    "threshold": lambda age, noise: age > 55,
}


@pytest.mark.parametrize("effect", EFFECTS)
def test_a_date_of_birth_keeps_shuffled_folds(effect):
    for seed in range(3):
        table, noise = patients(seed)
        table["y"] = EFFECTS[effect](table["age"], noise)
        assert not read(table).ordered
    assert not read(table.sort_values("born")).ordered
    assert not read(table, drop=["born"]).ordered
    assert not read(table, drop=["age"]).ordered


def test_a_series_is_ordered_although_a_feature_restates_its_date():
    days = pd.Timestamp("2000-01-01") + pd.to_timedelta(STEPS**2 // 20 + STEPS, "D")
    assert_in_order(shuffled(with_first(with_first(walks(ROWS), "odometer", STEPS**1.2), "q", days)))
    trend = features(np.random.default_rng(0).normal(size=(ROWS, 6)) + STEPS[:, None] / 50)
    assert_in_order(with_first(with_first(trend, "odometer", STEPS**1.2), "q", DAYS))


@pytest.mark.parametrize("step", [1, 0.5])
def test_a_duration_stays_a_predictor(step):
    rng = np.random.default_rng(0)
    table = with_first(features(rng.normal(size=(200, 4))), "time", step * rng.permutation(200) + 10)
    dataset = read(table.assign(y=table["x0"] + table["time"] / 20))
    assert (dataset.ordered, "time" in dataset.X) == (False, True)
