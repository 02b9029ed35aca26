"""What a column can be used as: a quantity, categories, or nothing since it names or dates the rows."""

import re
from enum import Enum

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import NUMBER, WORD
from deap_fs.tables.structure.partitions import FEWEST_GROUPS
from deap_fs.tables.table import Table
from deap_fs.tables.wording import words_of


class Use(Enum):
    NUMBERS = "numbers"
    CATEGORIES = "categories"
    IDENTIFIER = "identifiers"
    DATE = "dates or times"
    EMPTY = "empty"


#: Last words of names that make a column an identifier: even if its values repeat; and only if they differ.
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
#: Quantities whose whole values may all differ, under names that look like an identifier's.
_QUANTITY = re.compile(
    r"NO|(?i:age|(reynolds|mach|prandtl|nusselt|rayleigh|froude|weber|wave|atomic|mass|octane|cetane|iodine"
    r"|acid|copy)[ _.-]?(number|no\.?))"
)
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha"}
_TIME_WORDS = {"time", "year", "month", "week", "day", "hour"}
_COUNT_WORDS = {"rep", "replicate", "replication", "repeat", "repetition", "trial", "run"}

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d:?(\d\d)?)?|\d\d\.\d\d\.\d\d"
_DAY = (
    rf"\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(\d\d){{1,2}}|(19|20)\d\d-\d\d"
    rf"|({_WEEKDAY},? )?(\d\d?(\.|st|nd|rd|th)?[- /]?)?{_MONTH}"
    rf"[- /]?(\d\d?(st|nd|rd|th)?,?[- ])?(\d\d){{1,2}}"
    rf"|\d{{4}}[- ]{_MONTH}([- ]\d\d?)?|\d\d?\. \d\d?\. \d{{4}}"
    r"|(19|20)\d\d([- ]?q[1-4]|-?w\d\d|/\d\d)|(q[1-4][- /]|\d\d/)(19|20)\d\d"
)
_DATE = re.compile(rf"(?:{_DAY})([ t,]+({_TIME}))?|{_TIME}", re.IGNORECASE)
_RUN_TOGETHER = re.compile(r"[-+\d.,]+([\s;|]+([-+\d.,]+|\?|NA|NaN))+")
_WITH_UNIT = re.compile(r"([$€£¥]?) ?[+-]?\d[\d.,]* ?(\D*)")

#: Up to so many different values are levels of something, whatever they look like.
_FEW = 10
#: Nearly all the values of an identifier differ, as some rows are entered twice.
_MOSTLY = 0.9


def uses_of(table: Table) -> dict[int, Use]:
    """A column of numbers with a stray word is still `NUMBERS`, so that reading it reports the word."""
    counters, first = _row_numbers(table.body.values), min(table.names)
    uses = {}
    for column, name in table.names.items():
        numbers, words = table.number_counts[column], table.word_counts[column]
        if not numbers + words:
            uses[column] = Use.EMPTY
        elif numbers > words and _QUANTITY.fullmatch(name) and not counters[column]:
            uses[column] = Use.NUMBERS
        elif _is_named_identifier(table, column, column == first):
            uses[column] = Use.IDENTIFIER
        elif column in table.body.nominal or words >= numbers:
            uses[column] = _use_of_text(table, column)
        elif _DATE_WORDS.intersection(words_of(name)) and np.nanmin(table.body.values[:, column]) > 10_000:
            uses[column] = Use.DATE  # a spreadsheet's serial number, 20240131, or seconds since 1970
        elif _are_compact_dates(table.body.values[:, column]):
            uses[column] = Use.DATE
        elif (
            counters[column]
            or (column == first and _is_serial(table, column))
            or stems_of(table.body.values[:, column]) is not None
        ):
            uses[column] = Use.IDENTIFIER
        else:
            uses[column] = Use.NUMBERS
    return uses


def names_subjects(name: str) -> bool:
    """Whether equal values in a column of this name are rows of one subject."""
    return _names_people_or_samples(name) or (words_of(name) or [""])[-1] in _SUBJECTS


def names_a_quantity(name: str) -> bool:
    return bool(_QUANTITY.fullmatch(name))


def names_a_count(name: str) -> bool:
    return bool(_COUNT_WORDS.intersection(words_of(name))) and _LABELS.union(
        _COUNT_WORDS, _SUBJECTS
    ).issuperset(words_of(name))


def names_a_time(name: str) -> bool:
    return name.lower() in _TIME_WORDS or name.lower().startswith(("time ", "time_", "time("))


def stems_of(values: Array) -> Array | None:
    """309 of 309.1, 3091 or 30901, if the last digits of all the numbers count from 1 under each stem."""
    first = values[:8].tolist()
    if len(values) <= _FEW or len(set(first)) < len(first) or np.isinf(values).any():
        return None
    for scale, base in ((1, 100), (1, 10), (10, 10)):
        if not all(abs(each) < 1e15 and round(each * scale, 6) % 1 == 0 for each in first):
            continue
        stems, ends = np.divmod(np.sort(np.round(values * scale, 6)), base)
        is_new = np.diff(stems, prepend=np.nan) != 0
        expected = np.where(is_new, 1, np.roll(ends, 1) + 1)
        if 5 <= is_new.sum() <= 0.7 * len(values) and np.mean(ends == expected) > 0.95:
            return np.asarray(np.round(values * scale) // base)
    return None


def _are_compact_dates(values: Array) -> bool:
    """Whether they are all such as 20240131."""
    if not 19_000_101 <= values[0] <= 20_991_231:
        return False
    days = pd.Series(np.unique(values[~np.isnan(values)])).map("{:.10g}".format)
    return len(days) > 2 and bool(pd.to_datetime(days, format="%Y%m%d", errors="coerce").notna().all())


def _names_people_or_samples(name: str) -> bool:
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
    if _names_people_or_samples(name):
        return bool(texts.nunique() > 2)
    if names_subjects(name) and texts.nunique() >= FEWEST_GROUPS:
        return True
    return bool(texts.nunique() > _MOSTLY * len(texts))


def _row_numbers(values: Array) -> Array:
    """Which columns count the rows, in any order if they are too many to do so by chance."""
    rows = len(values)
    with np.errstate(invalid="ignore", over="ignore"):
        found = (np.ptp(values, axis=0) == rows - 1) & (values[0] % 1 == 0) & (rows >= 5)
    counts = values[:, found]
    steps = np.diff(np.sort(counts, axis=0) if rows > _FEW else counts, axis=0)
    found[found] = (steps == 1).all(axis=0)
    return np.asarray(found)


def _is_serial(table: Table, column: int) -> bool:
    """Whether a first column has row numbers with gaps, or is unnamed and has long numbers that differ."""
    values = table.body.values[:, column]
    if len(values) <= _FEW or not np.isfinite(values).all() or (values % 1).any() or values.min() < 0:
        return False
    distinct = len(np.unique(values))
    is_dense = (
        distinct == len(values) and np.ptp(values) < (3 if (np.diff(values) > 0).all() else 1.5) * distinct
    )
    is_long = column in table.unnamed and distinct > _MOSTLY * len(values) and np.median(values) >= 100_000
    return bool(is_dense or is_long)


def _use_of_text(table: Table, column: int) -> Use:
    if table.truths(column) is not None:
        return Use.NUMBERS
    texts, kinds = table.text(column), table.body.kinds[:, column]
    words, known = pd.unique(texts[kinds == WORD]), int(texts.count())
    if len(words) and np.mean([bool(_DATE.fullmatch(word)) for word in words[:200]]) > 0.5:
        return Use.DATE
    if column not in table.body.nominal:
        is_censored = texts[kinds >= NUMBER].nunique() > max(_FEW, len(words))  # as with <0.01
        if is_censored or share_a_unit(words) or run_together(table, column):
            return Use.NUMBERS
    distinct = texts.nunique()
    differ = distinct == known > 2 or (distinct > 2 * _FEW and distinct > known / 2)
    return Use.IDENTIFIER if differ else Use.CATEGORIES


def run_together(table: Table, column: int) -> bool:
    """Whether the column's cells are each several numbers, as they are if the delimiter is wrong."""
    words = table.body.text(np.flatnonzero(table.body.kinds[:200, column] == WORD), column)
    return len(set(words)) > _FEW and all(map(_RUN_TOGETHER.fullmatch, words))


def share_a_unit(words: Array, more_than: int = _FEW) -> bool:
    """Whether they are many amounts such as 45% or 3.5 kg, which must not pass for categories or names."""
    units = {found and found.groups() for found in map(_WITH_UNIT.fullmatch, words[:200])}
    return len(words) > more_than and len(units) == 1 and units != {None} and units != {("", "")}
