"""Dates in any language or layout, which are known by a year and by fields that run through a cycle."""

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array

FIRST_YEAR = 1700
LAST_YEAR = 2100
_MONTHS = 12
_QUARTERS = 4
#: The last value of a month, an hour, a day of the month, a week, a minute and a day of the year.
_CYCLE_ENDS = {12, 23, 24, 28, 29, 30, 31, 52, 53, 59, 365, 366}
_ENGLISH_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TOKEN = r"[0-9]+|[^\W\d_]+"
_COMPACT = r"^(\d{4})(\d\d)(\d\d)(?:\D?(\d\d)(\d\d)(\d\d)?(?!\d)|(?!\d))"
#: Nearly all the cells of a column of dates have one layout.
_MOSTLY = 0.9


def may_be_years(columns: Array) -> Array:
    """For each column, whether all its known values are in the range of years."""
    return np.asarray((np.fmin.reduce(columns) >= FIRST_YEAR) & (np.fmax.reduce(columns) <= LAST_YEAR))


def fields_of(texts: pd.Series) -> list[pd.Series]:
    """The year and the finer fields of each cell, the coarsest first. The list is empty for other text."""
    tokens = _tokens(texts)
    fields = [as_field(tokens[place]) for place in tokens]
    place = next((place for place, field in enumerate(fields) if _is_year(field)), None)
    if place is None:
        return []
    before = [field for field in fields[:place] if _is_informative(field)]
    after = [field for field in fields[place + 1 :] if _is_informative(field)]
    if before:
        finer = _month_and_day(before) + list(filter(_is_number, after))
    else:
        finer = after[:1] + list(filter(_is_number, after[1:]))
    if not all(map(may_divide_a_year, finer[:2])) or not any(map(_fills_a_cycle, finer)):
        return []
    return [fields[place], *_month_first(finer)]


def fields_beside_a_year(fields: list[pd.Series]) -> list[pd.Series]:
    """Those of the columns next to a year, the nearest first, that divide it. The coarsest comes first."""
    fields = _month_first(fields)
    for count in range(len(fields), 0, -1):
        last = fields[count - 1]
        is_quarter = count == 1 and set(last.dropna()) == set(range(1, _QUARTERS + 1))
        if (is_quarter or _fills_a_cycle(last)) and _is_even(last):
            return fields[:count]
    return []


def as_field(texts: pd.Series) -> pd.Series:
    """Numbers for cells such as 7, Q3 or March. Other words stay as they are."""
    words = pd.Series(texts.dropna().unique(), dtype=object)
    numbers = words.str.extract(r"^\D?([0-9]{1,9})$")[0].astype(float)
    if numbers.isna().any():
        months = {month: number for number, month in enumerate(_ENGLISH_MONTHS, start=1)}
        numbers = words.str[:3].str.lower().map(months)
    if numbers.isna().any():
        return texts
    return texts.map(dict(zip(words, numbers, strict=True))).astype(float)


def may_divide_a_year(field: pd.Series) -> bool:
    if _is_number(field):
        return bool(field.max() <= max(_CYCLE_ENDS))
    return bool(field.nunique() <= _MONTHS)


def times_of_fields(fields: list[pd.Series]) -> Array:
    """One number for each row, which rises with the time. Words count in the order of their first row."""
    times = np.zeros(len(fields[0]))
    for field in fields:
        if _is_number(field):
            values = (field - field.min()).to_numpy()
        else:
            values = _positions(times, field)
            times = values * 0
            if _runs_backward(fields):
                values = np.fmax.reduce(values) - values
        times = times * (np.fmax.reduce(values) + 1) + values
    return times


def has_known_order(fields: list[pd.Series]) -> bool:
    """Whether the fields are numbers, or else the file lists its months in turn and so shows their order."""
    if all(map(_is_number, fields)):
        return True
    months = _positions(fields[0].to_numpy(), fields[1])
    is_known = ~np.isnan(months)
    years = fields[0][is_known].groupby(months[is_known]).first()
    is_in_turn = np.isin(np.diff(months[is_known]), (0, 1)).mean() > _MOSTLY
    return bool(is_in_turn and (years.is_monotonic_increasing or years.is_monotonic_decreasing))


def _positions(years: Array, words: pd.Series) -> Array:
    """The months of all the years, numbered in the order of their first row."""
    return np.asarray(words.groupby([years, words], sort=False).ngroup(), dtype=float)


def _runs_backward(fields: list[pd.Series]) -> bool:
    """Whether the coarsest number that changes falls more often than it rises."""
    for field in filter(_is_number, fields):
        balance = np.sign(field.diff()).sum()
        if balance:
            return bool(balance < 0)
    return False


def _tokens(texts: pd.Series) -> pd.DataFrame:
    """The runs of digits and of letters, of the cells that have the usual number of them."""
    cells = texts.dropna().str.replace(_COMPACT, r"\1 \2 \3 \4 \5 \6 ", regex=True)
    tokens = cells.str.findall(_TOKEN)
    counts = tokens.str.len()
    is_usual = counts == counts.median()
    if not is_usual.mean() > _MOSTLY:
        return pd.DataFrame()
    usual = tokens[is_usual]
    return pd.DataFrame(usual.tolist(), usual.index, dtype=object).reindex(texts.index)


def _is_number(field: pd.Series) -> bool:
    return bool(field.dtype == float)


def _is_year(field: pd.Series) -> bool:
    return _is_number(field) and bool(may_be_years(field.to_numpy()))


def _is_informative(field: pd.Series) -> bool:
    """A word that never changes only separates the fields."""
    return _is_number(field) or field.nunique() > 1


def _month_and_day(fields: list[pd.Series]) -> list[pd.Series]:
    """Of the fields before a year. A word is the month, and earlier words name the day of the week."""
    nearest = fields[::-1][:2]
    words = [field for field in nearest if not _is_number(field)]
    return words[:1] + list(filter(_is_number, nearest))


def _month_first(fields: list[pd.Series]) -> list[pd.Series]:
    """Swaps the first two fields if only the second can be the month."""
    if len(fields) < 2:
        return fields
    first, second, *rest = fields
    is_day = _is_number(first) and _MONTHS < first.max() <= 31
    if is_day and (not _is_number(second) or second.max() <= _MONTHS):
        return [second, first, *rest]
    return fields


def _fills_a_cycle(field: pd.Series) -> bool:
    if not _is_number(field):
        return bool(field.nunique() == _MONTHS)
    return field.max() in _CYCLE_ENDS and field.nunique() > 0.75 * min(field.max(), 2 * _MONTHS)


def _is_even(field: pd.Series) -> bool:
    """Whether no value is much more common than the others, as some are in a count of rooms."""
    counts = field.value_counts()
    return bool(counts.max() <= 2 * counts.mean() + 1)
