"""The values to predict, and whether they are classes or a quantity."""

import numpy as np
import pandas as pd
import pyarrow as pa

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.tables.cells import EMPTY, MISSING, classify
from deap_fs.tables.table import Table
from deap_fs.tables.uses import Use, share_a_unit
from deap_fs.tables.wording import listed, quoted, words_of

CLASSIFICATION = "classification"
REGRESSION = "regression"

#: A name is a hint where whole numbers could be either.
_HINTS = {"class": True, "label": True, "count": False, "age": False}
#: Up to so many different whole numbers may be classes, whatever they are.
_FEW = 10
#: Up to so many are classes if they are numbered like classes. More must also be about equally common.
_SEVERAL = 20
#: More than so many are always a quantity.
_MOST = 100


def read_target(
    table: Table, column: int, use: Use, task: str | None, is_typed: bool = False
) -> tuple[pd.Series, str]:
    """The target, with NaN where a row has none, and the task. `is_typed` takes even NA for a class."""
    name = table.names[column]
    if use is Use.EMPTY:
        raise ValueError(f"The target {quoted(name)} has no values. Name another with --target.")
    truths = table.truths(column)
    is_text = table.word_counts[column] > 0 and (use is not Use.NUMBERS or truths is not None)
    if task == CLASSIFICATION and not table.number_counts[column]:
        is_text = True
    if task != REGRESSION and is_text:
        if use in (Use.DATE, Use.IDENTIFIER) and task is None:
            raise ValueError(
                f"The target {quoted(name)} holds {use.value}. Name another with --target, "
                "or give --task classification if each value is a class."
            )
        if task is None and share_a_unit(table.text(column).dropna().unique(), more_than=2):
            raise ValueError(
                f"The target {quoted(name)} holds a few amounts with a unit. "
                "Give --task regression, or --task classification if each value is a class."
            )
        return _labels(table, column, truths, is_typed), CLASSIFICATION

    if task is None and use is Use.CATEGORIES:
        task = CLASSIFICATION
    if (
        task != REGRESSION
        and truths is None
        and (task or pd.Series(table.body.values[:, column]).nunique() <= _MOST)
    ):
        texts = table.text(column)
        is_padded = texts.str.match(r"0\d", na=False).any()  # no quantity is written as 01 again and again
        is_whole = texts.str.fullmatch(r"[-+−]?\d+", na=True).all()
        if (task and (is_padded or not is_whole)) or (is_padded and texts.value_counts().min() > 1):
            return texts, CLASSIFICATION
    values = table.numbers([column], "; if the values are classes, give the column to --categorical")[:, 0]
    task = task or _task_of(values[~np.isnan(values)], name, table.notes)
    if task == CLASSIFICATION and ((values % 1 > 0).any() or column in table.units):
        return table.text(column), task  # scikit-learn takes no fractions for classes
    return pd.Series(values, name=name), task


def _labels(table: Table, column: int, truths: Array | None, is_typed: bool) -> pd.Series:
    if truths is not None:  # TRUE and true are one class, in its first spelling
        return table.text(column).groupby(truths).transform("first").astype(object)
    for mark in sorted(table.marks(column)):
        counts = table.text(column).value_counts()
        rows = table.body.text(slice(None), column).count(mark)
        is_class = rows >= counts.min() / 2 or EMPTY in table.body.kinds[:, column]
        if is_typed or (is_class and mark not in table.marks_among_numbers):
            table.take_as_labels(column, [mark])
        elif mark not in table.marks_among_numbers:
            raise ValueError(
                f"The target {quoted(table.names[column])} is {quoted(mark)} in {counted(rows, 'row')}. Give "
                f"--missing {quoted(mark)} if that means no value, "
                "or give the column to --categorical if it is a class."
            )
    labels = table.text(column)
    distinct = pd.Series(labels.dropna().unique())
    for mark in distinct[classify(pa.array(distinct, pa.string()))[0] == MISSING]:
        table.notes.append(f"Took {quoted(mark)} for a class; if it means no value, give it to --missing.")
    if len(alike := distinct[distinct.str.casefold().duplicated(keep=False)]):
        table.notes.append(
            f"Kept apart the classes that differ only in letter case: {listed(sorted(alike))}."
        )
    return labels


def _task_of(values: Array, name: str, notes: list[str]) -> str:
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= 2:
        return CLASSIFICATION
    if (levels % 1).any() or len(levels) > min(_MOST, len(values) / 2):
        return REGRESSION
    hints = [_HINTS[word] for word in words_of(name) if word in _HINTS]
    is_numbered = levels[0] in (-1, 0, 1) and np.ptp(levels) < 1.5 * len(levels)
    is_even = counts.min() >= counts.mean() / 4
    found = f"{counted(len(levels), 'whole number')} from {levels[0]:.0f} to {levels[-1]:.0f}"
    # Counts rise to one peak, but for chance, and thin out above it.
    steps = np.diff(counts) / np.sqrt(counts[1:] + counts[:-1])
    has_one_peak = (np.where(np.arange(len(steps)) < counts.argmax(), -steps, steps) < 2.5).all()
    may_count = (
        has_one_peak and counts[-1] < counts.max() / 4 and (levels[0] == 0 or counts[0] < counts.max() / 2)
    )
    if hints:
        are_classes = hints[-1]
    elif may_count and levels[0] >= 0 and len(levels) > 5:
        are_classes = False
    elif (is_numbered and not (may_count and levels[0] >= 0)) or len(levels) > _FEW:
        are_classes = is_numbered and (len(levels) <= _SEVERAL or (is_even and counts.min() >= 5))
    else:
        raise ValueError(
            f"The target {quoted(name)} has {found}, which may be classes or a quantity. "
            "Give --task classification or --task regression."
        )
    if are_classes:
        notes.append(f"Took the target's {found} for classes; if that is wrong, give --task {REGRESSION}.")
        return CLASSIFICATION
    notes.append(f"Took the target's {found} for a quantity; if that is wrong, give --task {CLASSIFICATION}.")
    return REGRESSION
