"""The values to predict, and whether they are classes or a quantity."""

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.table import Table
from deap_fs.tables.uses import Use, share_a_unit
from deap_fs.tables.wording import counted, listed, quoted, words_of

CLASSIFICATION = "classification"
REGRESSION = "regression"

_CLASS_WORDS = {"class", "label", "category", "type", "species", "cluster", "digit", "diagnosis", "variety"}
_QUANTITY_WORDS = {"count", "age", "price", "cost", "amount", "years", "days", "hours", "total", "number"}
#: Up to so many different whole numbers may be classes, whatever they are.
_FEW = 10
#: Up to so many are classes if they are numbered like classes. More must also be about equally common.
_SEVERAL = 20
#: More than so many are always a quantity.
_MOST = 100


def read_target(table: Table, column: int, use: Use, task: str | None) -> tuple[pd.Series, str]:
    """The target, with NaN where a row has none, and the task."""
    name = table.names[column]
    if use is Use.EMPTY:
        raise ValueError(f"The target {quoted(name)} has no values. Name another with --target.")
    has_words = table.word_counts[column] > 0
    truths = table.truths(column)
    is_text = has_words and (use is not Use.NUMBERS or truths is not None)
    if task != REGRESSION and is_text:
        if use in (Use.DATE, Use.IDENTIFIER) and task is None:
            raise ValueError(
                f"The target {quoted(name)} holds {use.value}. Name another with --target, "
                "or give --task classification if each value is a class."
            )
        if task is None and share_a_unit(table.text(column).dropna().unique(), more_than=2):
            raise ValueError(
                f"The target {quoted(name)} holds amounts with a unit. Remove it to predict a quantity, "
                "or give --task classification if each value is a class."
            )
        return _labels(table, column, truths), CLASSIFICATION

    values = table.numbers([column], "; if the values are classes, give the column to --categorical")[:, 0]
    if task is None and use is Use.CATEGORIES:
        task = CLASSIFICATION
    elif task is None:
        task = _task_of(values[~np.isnan(values)], name, table.notes)
    if task == CLASSIFICATION and (values % 1 > 0).any():  # scikit-learn takes no fractions for classes
        return pd.Series(values, name=name).map(str, na_action="ignore"), task
    return pd.Series(values, name=name), task


def _labels(table: Table, column: int, truths: Array | None) -> pd.Series:
    labels = table.text(column)
    if truths is not None:
        return pd.Series(truths, name=labels.name).map({1.0: "true", 0.0: "false"})
    distinct = pd.Series(labels.dropna().unique())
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
    words = words_of(name)
    is_numbered = levels[0] in (-1, 0, 1) and np.ptp(levels) < 1.5 * len(levels)
    is_even = counts.min() >= counts.mean() / 4
    found = f"{counted(len(levels), 'whole number')} from {levels[0]:.0f} to {levels[-1]:.0f}"
    if _CLASS_WORDS.intersection(words) or _QUANTITY_WORDS.intersection(words):
        are_classes = bool(_CLASS_WORDS.intersection(words))
    elif is_numbered or len(levels) > _FEW:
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
