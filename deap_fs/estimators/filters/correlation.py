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

    It does not look at the target. Constant columns are removed first, and of tied columns the last one is
    removed. A missing value counts as its column's mean.

    Parameters
    ----------
    n_features_to_select : int or float, default=0.5
        The number of columns to keep, or the fraction of them.

    Attributes
    ----------
    order_ : ndarray of shape (features,)
        The positions of all the columns, the last to be removed first.
    n_features_ : int
        The number of columns that are kept.

    Examples
    --------
    The third column is twice the first, so it is removed.

    >>> X = [[1, 5, 2], [2, 1, 4], [3, 6, 6], [4, 2, 8]]
    >>> fs.CorrelationFilter(2).fit(X).get_support().tolist()
    [True, True, False]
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
    """The positions of the rows of `units`, in the order of their removal."""
    count = len(units)
    sums = np.empty(count)
    correlations = None
    if count <= _MOST_KEPT:
        correlations = np.empty((count, count))
    for start in range(0, count, _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = np.abs(units[rows] @ units.T)
        sums[rows] = block.sum(axis=1)
        if correlations is not None:
            correlations[rows] = block
    removals = np.empty(count, dtype=np.intp)
    for step in range(count):
        column = np.flatnonzero(sums >= sums.max() - _TIE)[-1]
        removals[step] = column
        if correlations is None:
            sums -= np.abs(units @ units[column])
        else:
            sums -= correlations[column]
        sums[column] = -np.inf
    return removals
