"""Folds for rows that stand in the order of time."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator, TimeSeriesSplit

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs._utils.typing import TableLike, TargetLike

#: So many are enough for the folds of a search within a fold.
_DIFFERING_ROWS = 12


class OrderedFolds(BaseCrossValidator):
    """Tests on consecutive blocks of rows, and trains each fold on the rows before its block.

    Without groups, these are the folds of scikit-learn's `TimeSeriesSplit`. With groups, a block starts
    where a group ends. A group that lasts too long for that gives each fold either its earlier rows to train
    on or its later rows to test on, never both.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds.
    gap : int, default=0
        The number of rows before each block that the fold does not train on.
    min_train_size : int
        The first block starts no earlier than this row. It also waits until the target has varied, as it
        must if a class first appears late. The blocks are then shorter.

    Examples
    --------
    >>> [test.tolist() for _, test in fs.OrderedFolds(2).split(range(6))]
    [[2, 3], [4, 5]]
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012 - scikit-learn's convention

    def __init__(self, n_splits: int = 5, gap: int = 0, min_train_size: int = 0) -> None:
        self.n_splits = n_splits
        self.gap = gap
        self.min_train_size = min_train_size

    def get_n_splits(
        self, X: TableLike | None = None, y: TargetLike | None = None, groups: TargetLike | None = None
    ) -> int:
        """The number of folds, which does not depend on the data."""
        return self.n_splits

    def split(
        self, X: TableLike, y: TargetLike | None = None, groups: TargetLike | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """The training and test rows of each fold, the earliest first."""
        count = check_int("n_splits", self.n_splits)
        rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if rows <= count:
            raise ValueError(f"{count} ordered folds need more than the {rows} sample(s) that there are.")
        gap = check_int("gap", self.gap, least=0)
        length = rows // (count + 1)
        start = max(check_int("min_train_size", self.min_train_size, least=0), rows_to_learn_from(y, length))
        length = max(min(length, (rows - start) // count), 1)
        yield from forward_splits(rows, count, length, groups, gap)


def rows_to_learn_from(y: Any, block: int) -> int:
    """How many of the first rows it takes for some to differ from the very first in their target."""
    if y is None:
        return 0
    values = np.asarray(y).reshape(len(y), -1)
    differing = np.flatnonzero((values != values[0]).any(axis=1))
    needed = min(_DIFFERING_ROWS, (len(differing) + 1) // 2, block // 2)
    return int(differing[needed - 1]) + 1 if needed else 0


def forward_splits(
    rows: int, count: int, length: int, groups: Any, gap: int = 0
) -> Iterator[tuple[Array, Array]]:
    """The splits whose tests are the last `count` blocks of about `length` rows."""
    numbers = np.arange(rows)
    if groups is not None:
        numbers = pd.factorize(np.ravel(groups))[0]
    edges = _between_groups(rows - length * np.arange(count, -1, -1), numbers, length)
    for fold in range(count):
        train = np.arange(edges[fold] - gap)
        test = np.arange(edges[fold], edges[fold + 1])
        on_both_sides = np.intersect1d(numbers[train], numbers[test])
        turn = max(min(count, len(on_both_sides)), 2)
        tested = on_both_sides[fold % turn :: turn]
        trained = np.setdiff1d(on_both_sides, tested)
        yield train[~np.isin(numbers[train], tested)], test[~np.isin(numbers[test], trained)]


def _between_groups(edges: Array, numbers: Array, length: int) -> Array:
    """Each edge, moved by less than half a block to a place that no group spans, if there is one."""
    positions = np.arange(len(numbers))
    last_rows = np.zeros(numbers.max() + 1, dtype=np.intp)
    np.maximum.at(last_rows, numbers, positions)
    clean = 1 + np.flatnonzero(np.maximum.accumulate(last_rows[numbers]) == positions)
    nearest = np.array([clean[np.abs(clean - edge).argmin()] for edge in edges])
    return np.where(np.abs(nearest - edges) < length / 2, nearest, edges)


def is_ordered(cv: Any) -> bool:
    """Whether `cv` is a splitter for rows in the order of time."""
    return isinstance(cv, OrderedFolds | TimeSeriesSplit)


def are_forward(splits: Iterable[tuple[Array, Array]]) -> bool:
    """Whether each split trains only on rows before those that it tests."""
    return all(np.max(train) < np.min(test) for train, test in splits)
