"""Finds the numbers that are too large or too small for the kernels, which leave them to scikit-learn."""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.validation.folds import Folds

#: PLS sums sixth powers. Within these bounds they stay finite, also for a spread as small as a rounding.
LARGEST = 1e40
SMALLEST = 1 / LARGEST


class Magnitudes:
    """Where a table has huge or tiny cells. Missing cells are ignored."""

    def __init__(self, table: Array) -> None:
        magnitudes = np.abs(table)
        self._is_huge = np.asarray((magnitudes > LARGEST).any(axis=0))
        self._doubtful = np.flatnonzero(((magnitudes > 0) & (magnitudes < SMALLEST)).any(axis=0))
        self._is_ordinary = magnitudes[:, self._doubtful] >= SMALLEST

    def extreme_columns(self, folds: Folds) -> Array:
        """Which columns have a huge cell, or have tiny cells and nothing larger in some fold's training rows.

        Tiny cells among ordinary ones, as in the tail of a peak, do no harm.
        """
        extreme = self._is_huge.copy()
        if len(self._doubtful):
            for train in folds.trains:
                extreme[self._doubtful] |= ~self._is_ordinary[train].any(axis=0)
        return extreme
