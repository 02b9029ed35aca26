"""Dates and times in their usual spellings, as seconds that can be put in order."""

import re

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array

DAY_SECONDS = 86_400
_CLOCK = re.compile(
    r"(?:^|[ t,]+)(?P<hour>\d\d?)(?::|\.(?=\d\d\.\d\d$))(?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|[a-z]{3,5}|(?:utc|gmt)?(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$",
    re.IGNORECASE,
)
_THREE_NUMBERS = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d\d|\d{4})$"
_DOTTED = r"\d\d\.\d\d\.\d\d"


def readings(texts: pd.Series, as_clock: bool = False) -> list[Array]:
    """The seconds of each cell, with NaN where it is no date, for each way that the column can be read.

    A time without a date counts from midnight. 18.10.12 is a date unless `as_clock` says otherwise.
    """
    codes, distinct = pd.factorize(texts)
    cells = pd.Series(distinct, dtype=object)
    if not len(cells):
        return []
    is_dotted_date = cells.str.fullmatch(_DOTTED) & (not as_clock)
    clocks = _clock_seconds(cells.mask(is_dotted_date, ""))
    days = cells.str.replace(_CLOCK, "", regex=True).mask(is_dotted_date, cells)
    found = [np.where(days == "", 0, seconds) + clocks for seconds in _day_seconds(days)]
    fewest = min(np.isnan(seconds).sum() for seconds in found)
    return [np.append(seconds, np.nan)[codes] for seconds in found if np.isnan(seconds).sum() == fewest]


def is_time_of_day(texts: pd.Series) -> bool:
    """Whether the column has times without dates. Cells such as 18.10.12 count if some can be no date."""
    cells = pd.Series(texts.dropna().unique(), dtype=object)
    if cells.str.fullmatch(_DOTTED).all():
        return all(np.isnan(seconds).any() for seconds in _day_seconds(cells))
    return bool((cells.str.replace(_CLOCK, "", regex=True) == "").mean() > 0.5)


def _clock_seconds(cells: pd.Series) -> Array:
    parts = cells.str.extract(_CLOCK)
    numbers = parts[["hour", "minute", "hours", "minutes"]].astype(float).fillna(0)
    seconds = parts["second"].astype(object).str.replace(",", ".").astype(float).fillna(0)
    is_afternoon = parts["half"].isin(["pm", "PM", "Pm"])
    hours = numbers["hour"].where(parts["half"].isna(), numbers["hour"] % 12 + 12 * is_afternoon)
    offsets = (3600 * numbers["hours"] + 60 * numbers["minutes"]) * np.where(parts["sign"] == "-", -1, 1)
    return np.asarray(3600 * hours + 60 * numbers["minute"] + seconds - offsets, dtype=float)


def _day_seconds(days: pd.Series) -> list[Array]:
    """With the day first, the month first and the year first, where three numbers leave that open."""
    codes, distinct = pd.factorize(days)
    cells = pd.Series(distinct, dtype=object)
    numbers = cells.str.extract(_THREE_NUMBERS).astype(float)
    is_numbers = numbers[0].notna()
    others = _spelled_seconds(cells.mask(is_numbers, ""))
    if not is_numbers.any():
        return [others[codes]]
    found = []
    for year, month, day in ((2, 1, 0), (2, 0, 1), (0, 1, 2)):
        years = numbers[year] + np.select([numbers[year] < 69, numbers[year] < 100], [2000, 1900], 0)
        seconds = calendar_seconds(years, numbers[month], numbers[day])
        found.append(np.where(is_numbers, seconds, others)[codes])
    return found


def _spelled_seconds(cells: pd.Series) -> Array:
    cells = cells.str.replace(r"^([^\W\d]{3,9})\.?[- ](\d\d)$", r"1 \1 \2", regex=True)  # Jan-20 is a month
    cells = cells.str.replace(r"^[Qq]([1-4])[- /](\d{4})$", r"\2Q\1", regex=True)
    cells = cells.str.replace(r"[- ]?[Qq]([1-4])$", lambda quarter: f"-{3 * int(quarter[1]):02}", regex=True)
    is_week = cells.str.fullmatch(r"\d{4}-?W\d\d")
    mondays = cells[is_week].str.replace("-", "") + "1"
    weeks = _seconds(pd.to_datetime(mondays.reindex(cells.index), format="%GW%V%u", errors="coerce"))
    has_digits = cells.str.contains(r"\d\d") & ~is_week
    dates = _seconds(pd.to_datetime(cells.where(has_digits), format="mixed", errors="coerce", utc=True))
    return np.where(is_week, weeks, dates)


def calendar_seconds(years: Array, months: Array, days: Array) -> Array:
    """NaN where the three make no date."""
    parts = np.column_stack([years, months, days])
    is_valid = ((parts >= (1000, 1, 1)) & (parts <= (9999, 12, 31))).all(axis=1)
    parts[~is_valid] = 1970, 1, 1
    dates = pd.to_datetime(pd.DataFrame(parts.astype(int), columns=["year", "month", "day"]), errors="coerce")
    return np.where(is_valid, _seconds(dates), np.nan)


def _seconds(dates: pd.Series) -> Array:
    days = dates.dt.tz_localize(None).to_numpy("datetime64[s]")
    return np.where(np.isnat(days), np.nan, days.astype(np.int64))


def number_seconds(values: Array) -> Array:
    """Dates that are written as 20240131, or as a spreadsheet's days; any other numbers as they are."""
    compact = calendar_seconds(values // 10_000, values // 100 % 100, values % 100)
    if (np.isnan(compact) == np.isnan(values)).all():
        return compact
    if np.nanmax(np.abs(values)) < 100_000:
        return values * DAY_SECONDS
    return values
