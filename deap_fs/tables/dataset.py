"""A user's table, divided into features and a target."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

#: A target of whole numbers with more values than this is taken for a quantity.
_MOST_CLASSES = 30


@dataclass(frozen=True)
class Dataset:
    X: pd.DataFrame
    y: pd.Series
    task: str
    groups: pd.Series | None = None
    #: What was decided about the file, for the user to check.
    notes: tuple[str, ...] = ()


def read_dataset(
    path: Path, target: str | None, task: str | None = None, group: str | None = None
) -> Dataset:
    """Read a CSV file. Without `target`, it is the last column."""
    table, notes = pd.read_csv(path), []
    name = table.columns[-1] if target is None else _column(table, target)
    if unlabelled := int(table[name].isna().sum()):
        table = table[table[name].notna()]
        notes.append(f"Left out {unlabelled} row(s) without a target.")
    if table.empty:
        raise ValueError(f"{path} has no rows with a value of {name!r}.")
    groups = None if group is None else table.pop(_column(table, group))
    y = table.pop(name)
    if identifiers := [column for column in table if _is_text(table[column]) and table[column].is_unique]:
        notes.append(f"Left out as identifiers: {', '.join(identifiers)}.")
    return Dataset(table.drop(columns=identifiers), y, task or _task_of(y), groups, tuple(notes))


def _column(table: pd.DataFrame, name: str) -> str:
    if name not in table.columns:
        similar = get_close_matches(name, table.columns) or list(table.columns[-5:])
        raise ValueError(f"There is no column {name!r}. Did you mean {' or '.join(map(repr, similar))}?")
    return name


def _is_text(column: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(column)


def _task_of(y: pd.Series) -> str:
    few_whole_numbers = _is_text(y) or (y.nunique() <= min(_MOST_CLASSES, len(y) / 3) and (y % 1 == 0).all())
    return "classification" if few_whole_numbers else "regression"
