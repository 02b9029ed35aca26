"""Finds the numbers that are too large or too small for the kernels, which leave them to scikit-learn."""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.validation.folds import Folds

#: PLS sums sixth powers. Within these bounds they stay finite, also for a spread as small as a rounding.
LARGEST = 1e40
SMALLEST = 1 / LARGEST


def extreme_columns(table: Array, folds: Folds) -> Array:
    """Which columns have a huge cell, or have tiny cells and nothing larger in some fold's training rows.

    Tiny cells among ordinary ones, as in the tail of a peak, do no harm. Missing cells are ignored.
    """
    magnitudes = np.abs(table)
    extreme = np.asarray((magnitudes > LARGEST).any(axis=0))
    doubtful = np.flatnonzero(((magnitudes > 0) & (magnitudes < SMALLEST)).any(axis=0))
    if len(doubtful):
        is_ordinary = (magnitudes >= SMALLEST)[:, doubtful]
        for train in folds.trains:
            extreme[doubtful] |= ~is_ordinary[train].any(axis=0)
    return extreme
