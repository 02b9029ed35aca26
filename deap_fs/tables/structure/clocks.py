"""The columns of a table that may say when each row was recorded."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure import dates
from deap_fs.tables.table import Table
from deap_fs.tables.uses import Use, names_a_time, names_subjects, stems_of
from deap_fs.tables.wording import quoted

#: The years 1982 to 2064 as a spreadsheet's days, and 2001 to 2033 as seconds and milliseconds since 1970.
_SERIAL_DATES = ((3e4, 6e4), (1e9, 2e9), (1e12, 2e12))
_CALENDAR = ("year", "month", "day", "hour", "minute")


@dataclass(frozen=True)
class Clock:
    names: tuple[str, ...]
    #: The time of each row, for each way that the cells can be read: 01/02/2024 has two.
    readings: list[Array]

    def at(self, rows: Array) -> "Clock":
        return Clock(self.names, [times[rows] for times in self.readings])


def clocks_of(table: Table, uses: dict[int, Use]) -> Iterator[Clock]:
    times_of_day = _times_of_day(table, uses)
    days = [column for column, use in uses.items() if use is Use.DATE and column not in times_of_day]
    for column in days:
        yield _with_time_of_day(table, column, times_of_day)
    if days:
        return
    if calendar := _calendar(table, uses):
        yield calendar
    for column in times_of_day:
        yield Clock((table.names[column],), [_past_midnight(table, column)])
    for column, use in uses.items():
        if use in (Use.IDENTIFIER, Use.NUMBERS) and _counts_time(table, column, use):
            yield Clock((table.names[column],), [table.body.values[:, column]])


def named_clock(table: Table, column: int, uses: dict[int, Use]) -> Clock:
    """The clock of a column that the user has named."""
    name = table.names[column]
    times_of_day = _times_of_day(table, uses)
    if column in times_of_day:
        with_day = (clock for clock in clocks_of(table, uses) if name in clock.names)
        return next(with_day, Clock((name,), [_past_midnight(table, column)]))
    if uses[column] is Use.DATE:
        return _with_time_of_day(table, column, times_of_day)
    if table.number_counts[column] > table.word_counts[column]:
        return Clock((name,), [table.numbers([column])[:, 0]])
    numbered = table.text(column).str.extract(r"^(\D*)(\d+)$")  # such as week 7
    if numbered[0].nunique() == 1:
        return Clock((name,), [numbered[1].to_numpy(float)])
    raise ValueError(
        f"--order needs dates, times or numbers, but in {quoted(name)}, {table.cell(0, column)}."
    )


def _times_of_day(table: Table, uses: dict[int, Use]) -> list[int]:
    dated = [column for column, use in uses.items() if use is Use.DATE and table.word_counts[column]]
    return [column for column in dated if dates.is_time_of_day(table.text(column))]


def _with_time_of_day(table: Table, column: int, times_of_day: list[int]) -> Clock:
    """A column of dates, with the nearest column of times if there is one."""
    if table.word_counts[column]:
        readings = dates.readings(table.text(column))
    else:
        readings = [dates.number_seconds(table.numbers([column])[:, 0])]
    if not times_of_day:
        return Clock((table.names[column],), readings)
    time = min(times_of_day, key=lambda each: (abs(each - column), each < column))
    seconds = np.nan_to_num(dates.readings(table.text(time), as_clock=True)[0])
    return Clock((table.names[column], table.names[time]), [days + seconds for days in readings])


def _past_midnight(table: Table, column: int) -> Array:
    """Times of day, where a file that runs forward starts a new day each time that they fall."""
    seconds = dates.readings(table.text(column), as_clock=True)[0]
    falls = np.diff(seconds, prepend=seconds[0]) < 0
    return np.asarray(seconds + 86_400 * np.cumsum(falls)) if falls.mean() < 0.2 else seconds


def _calendar(table: Table, uses: dict[int, Use]) -> Clock | None:
    """A date that is spread over columns for the year, the month and perhaps finer units."""
    columns = []
    for unit in _CALENDAR:
        column = next((each for each in uses if table.names[each].lower() == unit), None)
        if column is None or table.word_counts[column]:
            break
        columns.append(column)
    if len(columns) < 2:
        return None
    times = table.body.values[:, columns].clip(0, 9999) @ 100.0 ** np.arange(len(columns))[::-1]
    return Clock(tuple(table.names[column] for column in columns), [times])


def _counts_time(table: Table, column: int, use: Use) -> bool:
    """Whether numbers step through time: by their name or their size, and at mostly equal intervals."""
    first = table.body.values[0, column]
    is_serial = any(low < first < high for low, high in _SERIAL_DATES)
    if table.word_counts[column] or not (is_serial or names_a_time(table.names[column])):
        return False
    values = table.body.values[:, column]
    if names_subjects(table.names[column]) or stems_of(values) is not None:
        return False
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < (0.9 if use is Use.NUMBERS else 0.1) * len(values) or len(distinct) < 3:
        return False
    steps = np.diff(distinct)
    is_regular = np.isclose(steps, np.median(steps), rtol=0.05).mean() > 0.6
    return bool(is_regular or (first > 1e9 and pd.Series(values).is_monotonic_increasing))
