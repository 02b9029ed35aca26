"""A search's own folds that name rows of the whole table, of which a study's fit gets only some."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from deap_fs._utils.arrays import Array

Split = tuple[Array, Array]

_SETTINGS = ("cv", "readout_cv")


def cut_fixed_folds(search: Any, rows: Array, total: int) -> None:
    """Give `search` those folds as positions among `rows`."""
    for name, splits in _fixed_folds(search, total).items():
        setattr(search, name, _among(splits, rows, total))


def check_fixed_folds(search: Any, trains: Iterable[Array], total: int) -> None:
    """Refuse, before any search, the training rows that would leave such folds empty."""
    for splits in _fixed_folds(search, total).values():
        for rows in trains:
            _among(splits, rows, total)


def _fixed_folds(search: Any, total: int) -> dict[str, list[Split]]:
    found = {}
    for name in _SETTINGS:
        cv = getattr(search, name, None)
        if isinstance(cv, PredefinedSplit):
            if len(cv.test_fold) != total:
                raise ValueError(
                    f"The model's PredefinedSplit has {len(cv.test_fold)} rows, but X has {total}. "
                    "In a study it must name all the rows."
                )
            found[name] = list(cv.split())
        elif isinstance(cv, list | tuple):
            found[name] = list(cv)
    return found


def _among(splits: list[Split], rows: Array, total: int) -> list[Split]:
    places = np.full(total, -1)
    places[rows] = np.arange(len(rows))
    moved = [(places[train], places[test]) for train, test in splits]
    cut = [(train[train >= 0], test[test >= 0]) for train, test in moved]
    kept = [(train, test) for train, test in cut if len(train) and len(test)]
    if not kept:
        raise ValueError(
            "The model's own cv, a PredefinedSplit or a list of splits, names fixed rows, and one of the "
            "study's training folds lacks all of its test rows or training rows. Give the model a number of "
            "folds or a splitter such as TimeSeriesSplit."
        )
    return kept
