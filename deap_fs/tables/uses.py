"""What a column can be used as: a quantity, categories, or nothing since it names or dates the rows."""

import re
from collections.abc import Iterable
from enum import Enum

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import COMMA, MISSING, NUMBER, POINT, WORD
from deap_fs.tables.numbers import KINDS, are_codes, units_of
from deap_fs.tables.structure import calendars
from deap_fs.tables.structure.partitions import FEWEST_GROUPS
from deap_fs.tables.table import Table
from deap_fs.tables.wording import words_of


class Use(Enum):
    NUMBERS = "numbers"
    CATEGORIES = "categories"
    IDENTIFIER = "identifiers"
    DATE = "dates or times"
    TOTAL = "totals of the columns beside them"
    EMPTY = "empty"


#: Names are only hints. These are the last words of identifiers: whose values may repeat; and may not.
_SUBJECTS = {"id", "uuid", "identifier"}
_LABELS = {
    "no",
    "nr",
    "num",
    "number",
    "#",
    "index",
    "idx",
    "key",
    "code",
    "row",
    "rownames",
    "serial",
    "run",
}
_UNITS_OF_STUDY = {"sample", "subject", "patient", "participant", "specimen"}
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha"}
_TIME_WORDS = {"time", "year", "month", "week", "day", "hour"}
_COUNT_WORDS = {"rep", "replicate", "replication", "repeat", "repetition", "trial", "run"}

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?"
_TIME = (
    r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|[a-z]{3,5}|(utc|gmt)?[+-]\d\d:?(\d\d)?)?|\d\d\.\d\d\.\d\d"
)
_DAY = (
    rf"\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(\d\d){{1,2}}|(19|20)\d\d-\d\d"
    rf"|({_WEEKDAY},? )?(\d\d?(\.|st|nd|rd|th)?[- /]?)?{_MONTH}"
    rf"[- /]?(\d\d?(st|nd|rd|th)?,?[- ])?(\d\d){{1,2}}"
    rf"|\d{{4}}[- ]{_MONTH}([- ]\d\d?)?|\d\d?\. \d\d?\. \d{{4}}"
    r"|(19|20)\d\d([- ]?q[1-4]|-?w\d\d|/\d\d)|(q[1-4][- /]|\d\d/)(19|20)\d\d"
)
_DATE = re.compile(rf"(?:{_DAY})([ t,]+({_TIME}))?|{_TIME}", re.IGNORECASE)
_COMPACT_SPELLINGS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_RUN_TOGETHER = re.compile(r"[-+\d.,]+([\s;|]+([-+\d.,]+|\?|NA|NaN))+")

#: Up to so many different values are levels of something, whatever they look like.
_FEW = 10
#: Nearly all the values of an identifier differ, as some rows are entered twice.
_MOSTLY = 0.9
_MOST_DATES_TRIED = 2000
#: A table of more columns comes from an instrument, which writes no codes.
_WIDE = 300


def uses_of(table: Table) -> dict[int, Use]:
    """A column of numbers with a stray word is still `NUMBERS`, so that reading it reports the word."""
    has_marks = (table.body.kinds == MISSING).any(axis=0)
    for column in np.flatnonzero(has_marks & ~table.is_numeric & (table.word_counts > 0)).tolist():
        table.take_as_labels(column, [mark for mark in table.marks(column) if _is_label(table, column, mark)])
    counters = _row_numbers(table.body.values)
    first = min(table.names)
    uses = {column: _use_of(table, column, column == first, counters[column]) for column in table.names}
    numeric = [column for column, use in uses.items() if use is Use.NUMBERS and table.is_numeric[column]]
    for run in (numeric, numeric[:-1], numeric[::-1], numeric[:0:-1]):
        if len(run) > 2 and _is_total(table.body.values, run):
            uses[run[-1]] = Use.TOTAL
    return uses


def resembles_labels(mark: str, labels: Iterable[str]) -> bool:
    """As NA does beside EU, None beside Mild, and - beside +."""

    def shape(text: str) -> str:
        return re.sub(r"\W", "-", re.sub("[a-z]+", "a", re.sub("[A-Z]{2,3}", "AA", text)))

    return shape(mark) in map(shape, labels)


def _is_label(table: Table, column: int, mark: str) -> bool:
    words = table.text(column).dropna().unique()
    if share_a_unit(words) or table.truths(column) is not None:
        return False
    is_usual = mark in table.marks_among_numbers or mark in ("NA", "N/A", "n/a", "NULL", "null", ".", "..")
    return column in table.body.nominal or not is_usual or resembles_labels(mark, words)


def _is_total(values: Array, run: list[int]) -> bool:
    """Whether the last column of the `run` is the sum or the mean of two or more just before it."""
    sample = np.nan_to_num(values[:: -(-len(values) // 100)][:, run[::-1]], posinf=0, neginf=0)
    total = sample[:, :1]
    if len(levels := np.unique(total)) < 8:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.cumsum(sample[:, 1:], axis=1)
        slack = min(np.diff(levels).min() * 2, levels.std() / 50)
        errors = [np.abs(each - total).max(axis=0) for each in (sums, sums / np.arange(1, len(run)))]
        # Neighbours in a spectrum are nearly equal, and so are near their mean.
        return any(
            (each[1:] <= np.minimum(slack, each[:-1] / 20)).any() and each[0] > slack for each in errors
        )


def _use_of(table: Table, column: int, is_first: bool, is_counter: bool) -> Use:
    name = table.names[column]
    numbers = table.number_counts[column]
    words = table.word_counts[column]
    values = table.body.values[:, column]
    if not numbers + words:
        return Use.EMPTY
    if column in table.body.identifiers:
        return Use.IDENTIFIER
    if _is_named_identifier(table, column, is_first):
        return Use.IDENTIFIER
    if column in table.body.nominal or words >= numbers:
        return _use_of_text(table, column)
    if _holds_codes(table, column):
        return Use.CATEGORIES
    if _DATE_WORDS.intersection(words_of(name)) and np.nanmin(values) > 10_000:
        return Use.DATE  # a spreadsheet's serial number, 20240131, or seconds since 1970
    if _are_compact_dates(values):
        return Use.DATE
    is_serial = is_counter or (is_first and _is_serial(table, column))
    if is_serial and names_a_time(name) and not is_in_order(values):
        return Use.NUMBERS  # a duration, such as a reaction time
    if is_serial and table.has_header and values.min() < 1000 and values.min() % 100 > 5:
        return Use.NUMBERS  # rows are not counted from 20
    if is_serial or stems_of(values) is not None:
        return Use.IDENTIFIER
    return Use.NUMBERS


def _holds_codes(table: Table, column: int) -> bool:
    """Whether cells such as 1.1 are no numbers: they have the wrong decimal mark, or differ from 1.10."""
    top = table.body.values[:20, column].tolist()
    if table.body.kinds[0, column] not in (POINT, COMMA) or not all(
        1 < each < 100 or each != each for each in top
    ):
        return False
    if table.form.decimal and KINDS[table.form.decimal][0] != table.body.kinds[0, column]:
        return are_codes(table.body, column)
    if len(table.names) > _WIDE or not are_codes(table.body, column):
        return False
    spellings = table.text(column).value_counts()
    return bool(len(spellings) > pd.Series(table.body.values[:, column]).nunique() and spellings.median() > 2)


def may_count_rows(table: Table, uses: dict[int, Use]) -> list[int]:
    """The columns of whole numbers that neither their cells nor their name show to be identifiers or not."""
    counters = _row_numbers(table.body.values)
    first = min(table.names)
    counters[first] |= _is_serial(table, first) and is_in_order(table.body.values[:, first])
    names = {
        column: table.names[column] for column in uses if counters[column] and column not in table.unnamed
    }
    return [
        column
        for column, name in names.items()
        if not (names_a_time(name) or _is_named_identifier(table, column, column == first))
    ]


def is_in_order(values: Array) -> bool:
    """Whether the known values never fall, or never rise."""
    known = pd.Series(values).dropna()
    return bool(known.is_monotonic_increasing or known.is_monotonic_decreasing)


def are_numbered(texts: pd.Series) -> bool:
    """Whether the labels have digits, as those of individuals mostly do, and those of kinds do not."""
    return bool(texts.dropna().str.contains(r"\d").mean() > 0.5)


def names_subjects(name: str) -> bool:
    """Whether equal values in a column of this name are rows of one subject."""
    return names_people_or_samples(name) or (words_of(name) or [""])[-1] in _SUBJECTS


def names_a_count(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _COUNT_WORDS) and words <= _LABELS | _COUNT_WORDS | _SUBJECTS


def names_a_time(name: str) -> bool:
    return name.lower() in _TIME_WORDS or name.lower().startswith(("time ", "time_", "time("))


def starts_as_a_count(values: Array) -> bool:
    """Whether the least number is one at which people start to number things, such as 1 or 101."""
    least = np.nanmin(values)
    return bool(0 <= least <= 5 or least % 100 == 1 or least >= 1000)


def stems_of(values: Array) -> Array | None:
    """309 of 309.1, 3091 or 30901, if the last digits of all the numbers count from 1 under each stem."""
    first = values[:8].tolist()
    if len(values) <= _FEW or len(set(first)) < len(first) or np.isinf(values).any():
        return None
    for scale, base in ((1, 100), (1, 10), (10, 10)):
        if not all(abs(each) < 1e15 and round(each * scale, 6) % 1 == 0 for each in first):
            continue
        stems, ends = np.divmod(np.sort(np.round(values * scale, 6)), base)
        if not ends.all():  # a plain count of the rows passes through 100 and 200
            continue
        is_new = np.diff(stems, prepend=np.nan) != 0
        expected = np.where(is_new, 1, np.roll(ends, 1) + 1)
        if 5 <= is_new.sum() <= 0.7 * len(values) and np.mean(ends == expected) > 0.95:
            return np.asarray(np.round(values * scale) // base)
    return None


def _are_compact_dates(values: Array) -> bool:
    """Whether they are all such as 202401, 20240131 or 202401311030."""
    if not (values[0] >= 190_001 and f"{values[0]:.0f}".startswith(("19", "20"))):
        return False
    spelling = _COMPACT_SPELLINGS.get(len(f"{values[0]:.0f}"))
    texts = pd.Series(np.unique(values[~np.isnan(values)])).map("{:.15g}".format)
    if spelling is None or len(texts) < 3 or texts.str.len().nunique() > 1:
        return False
    dates = pd.to_datetime(texts, format=spelling, errors="coerce")
    has_all_months = dates.dt.month.nunique() == 12  # six digits may also be a subject and a replicate
    return bool(dates.notna().all() and (has_all_months or "%d" in spelling))


def names_people_or_samples(name: str) -> bool:
    stem = [word for word in words_of(name) if word not in _LABELS | _SUBJECTS | {"name"}]
    return len(stem) == 1 and stem[0] in _UNITS_OF_STUDY


def _is_named_identifier(table: Table, column: int, is_first: bool) -> bool:
    name = table.names[column]
    is_row_names = is_first and table.has_header and (column in table.unnamed or name == "Unnamed: 0")
    words = words_of(name) or [""]
    if not (is_row_names or names_subjects(name) or words[-1] in _LABELS or words[0] in _SUBJECTS):
        return False
    values = table.body.values[:, column]
    if table.number_counts[column] > table.word_counts[column] and (values[np.isfinite(values)] % 1).any():
        return False  # a measurement, such as an inner diameter or a refractive index
    texts = table.text(column).dropna()
    if names_people_or_samples(name):
        return bool(texts.nunique() >= FEWEST_GROUPS or (texts.nunique() > 2 and are_numbered(texts)))
    if names_subjects(name) and texts.nunique() >= FEWEST_GROUPS:
        return True
    is_code = is_row_names or names_subjects(name) or is_in_order(values) or texts.str.len().min() > 4
    return bool(is_code and texts.nunique() > _MOSTLY * len(texts))


def _row_numbers(values: Array) -> Array:
    """Which columns count the rows, in any order if they are too many to do so by chance."""
    rows = len(values)
    with np.errstate(invalid="ignore", over="ignore"):
        found = (np.ptp(values, axis=0) == rows - 1) & (values[0] % 1 == 0) & (rows >= 5)
    counts = values[:, found]
    if rows > _FEW:
        counts = np.sort(counts, axis=0)
    steps = np.diff(counts, axis=0)
    found[found] = (steps == 1).all(axis=0)
    return np.asarray(found)


def _is_serial(table: Table, column: int) -> bool:
    """Whether a first column has row numbers with gaps, or is unnamed and has long numbers that differ."""
    values = table.body.values[:, column]
    if len(values) <= _FEW or not np.isfinite(values).all() or (values % 1).any() or values.min() < 0:
        return False
    distinct = len(np.unique(values))
    widest = 3 if (np.diff(values) > 0).all() else 1.5
    is_dense = distinct == len(values) and np.ptp(values) < widest * distinct
    is_long = column in table.unnamed and distinct > _MOSTLY * len(values) and np.median(values) >= 100_000
    return bool(is_dense or is_long)


def _use_of_text(table: Table, column: int) -> Use:
    if table.truths(column) is not None:
        return Use.NUMBERS
    texts = table.text(column)
    kinds = table.body.kinds[:, column]
    words = pd.unique(texts[kinds == WORD])
    known = int(texts.count())
    if len(words) and np.mean([bool(_DATE.fullmatch(word)) for word in words[:200]]) > 0.5:
        return Use.DATE
    if len(words) > _FEW and calendars.fields_of(pd.Series(words[:_MOST_DATES_TRIED], dtype=object)):
        return Use.DATE
    if column not in table.body.nominal:
        is_censored = texts[kinds >= NUMBER].nunique() > max(_FEW, len(words))  # as with <0.01
        if is_censored or share_a_unit(words) or run_together(table, column):
            return Use.NUMBERS
    distinct = texts.nunique()
    differ = distinct == known > 2 or (distinct > 2 * _FEW and distinct > known / 2)
    if differ:
        return Use.IDENTIFIER
    return Use.CATEGORIES


def run_together(table: Table, column: int) -> bool:
    """Whether the column's cells are each several numbers, as they are if the delimiter is wrong."""
    words = table.body.text(np.flatnonzero(table.body.kinds[:200, column] == WORD), column)
    return len(set(words)) > _FEW and all(map(_RUN_TOGETHER.fullmatch, words))


def share_a_unit(words: Array, more_than: int = _FEW) -> bool:
    """Whether they are many amounts such as 3.5 kg, which are no categories or names."""
    units = units_of(words[:200])
    return len(words) > more_than and len(units) == 1 and all(units)
