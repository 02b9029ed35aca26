"""The columns of a table that may say when each row was recorded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure import calendars, dates
from deap_fs.tables.structure.partitions import has_planned_sizes, numbered
from deap_fs.tables.table import Table
from deap_fs.tables.uses import Use, is_in_order, names_a_time, names_subjects, stems_of
from deap_fs.tables.wording import quoted

#: Years with a fraction; 1982 to 2064 as a spreadsheet's days; and 2001 to 2033 as seconds and as
#: milliseconds since 1970.
_SERIAL_DATES = ((calendars.FIRST_YEAR, calendars.LAST_YEAR), (3e4, 6e4), (1e9, 2e9), (1e12, 2e12))
_MOST_YEAR_COLUMNS = 5
_CALENDAR = ("year", "month", "day", "hour", "minute")
#: Fewer different times are batches, and cannot fill ordered folds within ordered folds.
FEWEST_TIMES = 12


@dataclass(frozen=True)
class Clock:
    names: tuple[str, ...]
    #: The time of each row, for each way that the cells can be read: 01/02/2024 has two.
    readings: list[Array]
    #: Whether the times come from plain numbers, which may as well be a predictor, such as a duration.
    is_quantity: bool = False
    #: False if the months have unknown names, so that only the times within one month are in order.
    has_known_order: bool = True

    def at(self, rows: Array) -> "Clock":
        return replace(self, readings=[times[rows] for times in self.readings])


def clocks_of(table: Table, uses: dict[int, Use]) -> Iterator[Clock]:
    times_of_day = _times_of_day(table, uses)
    days = [column for column, use in uses.items() if use is Use.DATE and column not in times_of_day]
    for column in days:
        yield _with_time_of_day(table, column, times_of_day)
    if days:
        return
    if calendar := _named_calendar(table, uses):
        yield calendar
    else:
        yield from _calendars(table, uses)
    for column in times_of_day:
        yield Clock((table.names[column],), [_past_midnight(table, column)])
    for column, use in uses.items():
        if use in (Use.IDENTIFIER, Use.NUMBERS) and _counts_time(table, column, use):
            yield Clock((table.names[column],), [table.body.values[:, column]], is_quantity=True)


def running_columns(table: Table, uses: dict[int, Use]) -> list[str]:
    """The columns that may count the time in a way that is not understood: labels, and rising numbers."""
    values = table.body.values
    is_rising = np.asarray((values[1:50] >= values[:-1][:49]).all(axis=0))
    names = []
    for column, use in uses.items():
        if use is Use.NUMBERS and is_rising[column]:
            is_running = is_in_order(values[:, column]) and len(np.unique(values[:, column])) >= FEWEST_TIMES
        else:
            is_running = use is Use.IDENTIFIER
        if is_running:
            names.append(table.names[column])
    return names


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
    parts = table.text(column).str.extract(r"^(\D*)(\d+)$")  # such as week 7
    if parts[0].nunique() == 1:
        return Clock((name,), [parts[1].to_numpy(float)])
    raise ValueError(
        f"--order needs dates, times or numbers, but in {quoted(name)}, {table.cell(0, column)}. "
        "If the file is sorted by time, give --order rows."
    )


def _times_of_day(table: Table, uses: dict[int, Use]) -> list[int]:
    dated = [column for column, use in uses.items() if use is Use.DATE and table.word_counts[column]]
    return [column for column in dated if dates.is_time_of_day(table.text(column))]


def _with_time_of_day(table: Table, column: int, times_of_day: list[int]) -> Clock:
    """A column of dates, with the nearest column of times if there is one."""
    clock = _date_clock(table, column)
    if not times_of_day:
        return clock
    time = min(times_of_day, key=lambda each: (abs(each - column), each < column))
    seconds = np.nan_to_num(dates.readings(table.text(time), as_clock=True)[0])
    readings = [days + seconds for days in clock.readings]
    return replace(clock, names=(*clock.names, table.names[time]), readings=readings)


def _date_clock(table: Table, column: int) -> Clock:
    """By the usual spellings, or by the fields of the cells where that reads more of them."""
    names = (table.names[column],)
    texts = table.text(column)
    if not table.word_counts[column]:
        return Clock(names, [dates.number_seconds(table.numbers([column])[:, 0])])
    readings = dates.readings(texts)
    read = np.isfinite(readings[0]).sum()
    if read < texts.count() and (fields := calendars.fields_of(texts)) and fields[0].count() > read:
        times = calendars.times_of_fields(fields) * dates.DAY_SECONDS
        return Clock(names, [times], has_known_order=calendars.has_known_order(fields))
    return Clock(names, readings)


def _past_midnight(table: Table, column: int) -> Array:
    """Times of day, where a file that runs forward starts a new day each time that they fall."""
    seconds = dates.readings(table.text(column), as_clock=True)[0]
    falls = np.diff(seconds, prepend=seconds[0]) < 0
    if falls.mean() >= 0.2:
        return seconds
    return np.asarray(seconds + dates.DAY_SECONDS * np.cumsum(falls))


def _named_calendar(table: Table, uses: dict[int, Use]) -> Clock | None:
    """A date that is spread over columns for the year, the month and perhaps finer units."""
    columns = []
    for unit in _CALENDAR:
        column = next((each for each in uses if table.names[each].lower() == unit), None)
        if column is None or table.word_counts[column]:
            break
        columns.append(column)
    if len(columns) < 2:
        return None
    fields = [pd.Series(table.body.values[:, column].clip(0, 9999)) for column in columns]
    return _calendar_clock(table, columns, fields)


def _calendars(table: Table, uses: dict[int, Use]) -> Iterator[Clock]:
    """Each column of years under any name, with the columns beside it that divide the year."""
    values = table.body.values
    for column in np.flatnonzero(calendars.may_be_years(values))[:_MOST_YEAR_COLUMNS].tolist():
        years = values[:, column]
        if column not in uses or (years % 1 > 0).any() or names_subjects(table.names[column]):
            continue
        for direction in (1, -1):
            finer = calendars.fields_beside_a_year(_fields_beside(table, uses, column, direction))
            fields = [pd.Series(years), *finer]
            if finer and calendars.has_known_order(fields):
                yield _calendar_clock(table, [column, *(table.find(each.name) for each in finer)], fields)
                break
        else:
            is_panel = has_planned_sizes(numbered(years))
            if is_panel or is_in_order(years):
                yield Clock((table.names[column],), [years], is_quantity=not is_panel)


def _fields_beside(table: Table, uses: dict[int, Use], year: int, direction: int) -> list[pd.Series]:
    fields = []
    for column in range(year + direction, year + direction * len(_CALENDAR), direction):
        if uses.get(column) not in (Use.NUMBERS, Use.CATEGORIES):
            break
        field = calendars.as_field(table.text(column))
        if not calendars.may_divide_a_year(field):
            break
        fields.append(field)
    return fields


def _calendar_clock(table: Table, columns: list[int], fields: list[pd.Series]) -> Clock:
    names = tuple(table.names[column] for column in columns)
    return Clock(names, [calendars.times_of_fields(fields)], is_quantity=True)


def _counts_time(table: Table, column: int, use: Use) -> bool:
    """Whether numbers step through time: by their name or their size, and at mostly equal intervals."""
    first = table.body.values[0, column]
    last = table.body.values[-1, column]
    is_serial = any(low < first < high and low < last < high for low, high in _SERIAL_DATES)
    if table.word_counts[column] or not (is_serial or names_a_time(table.names[column])):
        return False
    values = table.body.values[:, column]
    if names_subjects(table.names[column]) or stems_of(values) is not None:
        return False
    distinct = np.unique(values[np.isfinite(values)])
    least_fraction = 0.9 if use is Use.NUMBERS else 0.1
    if len(distinct) < max(least_fraction * len(values), 3):
        return False
    return is_regular(distinct) or bool(first > 1e9 and pd.Series(values).is_monotonic_increasing)


def is_regular(distinct: Array) -> bool:
    """Whether most of the steps between these sorted times are about equal."""
    steps = np.diff(distinct / np.abs(distinct).max())
    return bool(np.isclose(steps, np.median(steps), rtol=0.05, atol=0).mean() > 0.6)
