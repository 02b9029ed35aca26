"""The training rows of many folds, in little memory."""

from collections.abc import Iterator

import numpy as np

from deap_fs._utils.arrays import Array

#: A set is stored by the rows that it lacks if it has at least this many rows for each of them.
_LEAST_SAVING = 200


class RowSets:
    """A list of arrays of row numbers. Under leave-one-out it takes one number a fold."""

    def __init__(self, rows: int) -> None:
        self._everything = np.arange(rows)
        self._stored: list[tuple[Array, bool]] = []

    def append(self, rows: Array) -> None:
        lacking = len(self._everything) - len(rows)
        if len(rows) >= _LEAST_SAVING * lacking > 0 and (rows[1:] > rows[:-1]).all():
            self._stored.append((np.delete(self._everything, rows), True))
        else:
            self._stored.append((rows, False))

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, fold: int) -> Array:
        rows, is_complement = self._stored[fold]
        if is_complement:
            return np.delete(self._everything, rows)
        return rows

    def __iter__(self) -> Iterator[Array]:
        return (self[fold] for fold in range(len(self)))
