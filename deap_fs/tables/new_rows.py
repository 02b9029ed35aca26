"""A file of new rows, read the way a model's own table was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.tables.dataset import Dataset


@dataclass(frozen=True)
class NewRows:
    X: pd.DataFrame
    #: The columns that were asked for besides, as text.
    kept: pd.DataFrame
    notes: tuple[str, ...]


def description(dataset: Dataset) -> dict[str, Any]:
    """What `read_new_rows` must know of the table that a model was fitted on, as plain values."""
    text = dataset.X.select_dtypes(exclude="number")
    return {
        "target": str(dataset.y.name),
        "categories": {name: column.dropna().unique().tolist() for name, column in text.items()},
        "fills_gaps": bool(dataset.X.isna().any(axis=None)),
    }


def read_new_rows(path: Path, names: Sequence[str], known: Mapping[str, Any], keep: Sequence[str]) -> NewRows:
    """The columns `names` of a CSV file, in that order. `known` is a `description`, or empty."""
    categories = known.get("categories", {})
    notes: list[str] = []
    table = pd.read_csv(path, dtype=dict.fromkeys(categories, str), low_memory=False)
    if lacking := [name for name in (*names, *keep) if name not in table]:
        raise ValueError(f"{path} lacks the column(s) {_listed(lacking)}. It has {_listed(table.columns)}.")
    if table.empty:
        raise ValueError(f"{path} has no rows.")
    if not isinstance(table.index, pd.RangeIndex):
        raise ValueError(f"The rows of {path} have more cells than its header has names.")
    X = table[list(names)]
    if known:
        X = pd.DataFrame(
            {
                name: _categories(column, categories[name], notes) if name in categories else _numbers(column)
                for name, column in X.items()
            }
        )
    if len(gaps := np.argwhere(X.isna())):
        first = f"{names[gaps[0, 1]]!r} in row {gaps[0, 0] + 1}"
        if not known.get("fills_gaps", True):
            raise ValueError(f"There is no value (NaN) of {first}, and the model learnt from no such rows.")
        notes.append(f"{len(gaps)} missing value(s) are left to the model, the first of {first}.")
    kept = pd.read_csv(path, usecols=keep, dtype=str, na_filter=False)[list(keep)] if keep else table[[]]
    return NewRows(X, kept, tuple(notes))


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce")
    if len(bad := np.flatnonzero(column.notna() & ~np.isfinite(numbers))):
        found = str(column.iloc[bad[0]])
        raise ValueError(f"{column.name!r} must hold numbers, but row {bad[0] + 1} has {found!r}.")
    return numbers


def _categories(column: pd.Series, known: list[Any], notes: list[str]) -> pd.Series:
    if known and all(isinstance(value, bool) for value in known):
        truths = column.str.lower().map({"true": True, "false": False})
        return _numbers(truths.where(truths.notna(), column))
    if new := sorted(set(column.dropna()) - set(known)):
        notes.append(f"The model has not seen {_listed(new)} in {column.name!r}, so those rows are guesses.")
    return column


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:8])) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
