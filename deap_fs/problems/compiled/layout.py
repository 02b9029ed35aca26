"""Lays out the data and the folds for the double-precision kernels."""

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.kernels.design import Design
from deap_fs.kernels.simd.tiles import WIDTH, room, zeros
from deap_fs.problems.compiled.moments import moments, typical
from deap_fs.problems.compiled.preprocessing import Preprocessed, is_constant
from deap_fs.validation.folds import Folds


class FoldLayout:
    """
    Attributes
    ----------
    order : ndarray
        The row of X at each position of the design.
    origin : ndarray
        What the design subtracts from each column.
    variances : ndarray of shape (folds, features)
        On the training rows, imputed but not scaled; 0 for a column that is constant within rounding.
    """

    def __init__(self, data: Preprocessed, folds: Folds) -> None:
        self._data = data
        self._folds = folds
        self.order = pd.unique(np.concatenate([folds.rows, np.arange(len(data.X))]))
        self.origin = typical(data.X)
        means, self.variances = moments(data.X, data.trains, data.fills)
        self.variances[is_constant(means, self.variances, 4)] = 0.0

    def design(self, scales: Array) -> Design:
        data = self._data
        (rows, features) = self._data.X.shape
        columns = zeros(features, room(rows))
        trains = np.zeros((len(self._folds), room(rows)), dtype=bool)
        np.subtract(data.X[self.order].T, self.origin[:, None], out=columns[:, :rows])
        trains[:, :rows] = data.trains[:, self.order]
        tests = np.argsort(self.order)[self._folds.rows]
        folds = np.arange(len(self._folds) + 1)
        owners, blocks = np.divmod(
            np.unique(np.repeat(folds[:-1], self._folds.sizes) * rows + tests // WIDTH), rows
        )
        return Design(
            rows,
            columns,
            data.fills - self.origin if data.has_missing else np.empty((0, features)),
            np.where(self.variances > 0, scales, 0.0),
            trains,
            tests.astype(np.uint64),
            np.concatenate([[0], np.cumsum(self._folds.sizes)]),
            blocks * WIDTH,
            owners.searchsorted(folds),
        )


def widest(masks: Array) -> int:
    return int(np.count_nonzero(masks, axis=1).max(initial=0))
