"""Removes the most redundant column, again and again."""

from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.estimators.filters.base import Filter, count_of, known_means

#: Up to this many columns all correlations are kept, in 1.2 GB. Beyond it, each is computed twice instead.
_MOST_KEPT = 12_000
_BLOCK = 256
#: Sums that are this close differ by rounding alone.
_TIE = 1e-9


class CorrelationFilter(Filter):
    """Repeatedly removes the column whose absolute correlations with the remaining ones have the largest sum.

    It does not look at the target. Constant columns go first, and of tied columns the last. A missing cell
    counts as its column's mean.

    Parameters
    ----------
    n_features_to_select : int or float
        A number of columns, or a share of them.

    Attributes
    ----------
    order_ : ndarray of shape (features,)
        All the columns, the last to be removed first. `masks(sizes)` gives any snapshots from it.
    ranking_, n_features_
    """

    def __init__(self, n_features_to_select: int | float = 0.5) -> None:
        self.n_features_to_select = n_features_to_select

    def _order(self, X: Array, y: Any) -> tuple[Array, int]:
        count = count_of("n_features_to_select", self.n_features_to_select, X.shape[1])
        varies = np.fmax.reduce(X) > np.fmin.reduce(X)
        removals = np.flatnonzero(varies)[_removals(_unit_rows(X[:, varies]))]
        return np.r_[removals[::-1], np.flatnonzero(~varies)], count


def _unit_rows(X: Array) -> Array:
    """A row for each column, such that the product of two is their correlation."""
    centred = np.nan_to_num(X - known_means(X), copy=False)
    centred /= np.abs(centred).max(axis=0)  # so that no square overflows
    centred /= np.linalg.norm(centred, axis=0)
    return np.ascontiguousarray(centred.T)


def _removals(units: Array) -> Array:
    count = len(units)
    kept, sums = np.empty((count, count)) if count <= _MOST_KEPT else None, np.empty(count)
    for start in range(0, count, _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = np.abs(units[rows] @ units.T)
        sums[rows] = block.sum(axis=1)
        if kept is not None:
            kept[rows] = block
    removals = np.empty(count, dtype=np.intp)
    for step in range(count):
        removals[step] = column = np.flatnonzero(sums >= sums.max() - _TIE)[-1]
        sums -= np.abs(units @ units[column]) if kept is None else kept[column]
        sums[column] = -np.inf
    return removals
