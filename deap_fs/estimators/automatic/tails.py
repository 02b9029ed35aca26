"""Keeps a few wild cells, such as a 9999 for "unknown", from flattening the rest of their column."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from deap_fs._utils.arrays import Array

#: Only a column with a standard score beyond this can have wild cells.
_SUSPECT = 3.5
#: A cell is wild if it lies beyond these quantiles by so many times their distance: 6.6 normal deviations.
_QUANTILES = (0.05, 0.95)
_REACH = 1.5


class ClippedTails(BaseEstimator):
    """Clips those standardised columns that have wild cells, and standardises them again."""

    def fit(self, X: Array) -> Self:
        suspects = np.flatnonzero(np.maximum(X.max(axis=0), -X.min(axis=0)) > _SUSPECT)
        cells = X[:, suspects]
        low, high = np.quantile(cells, _QUANTILES, axis=0, method="nearest")
        fences = np.array([low - _REACH * (high - low), high + _REACH * (high - low)])
        is_wild = (high > low) & ((cells < fences[0]) | (cells > fences[1])).any(axis=0)
        self.columns_ = suspects[is_wild]
        self.fences_ = fences[:, is_wild]
        clipped = cells[:, is_wild].clip(*self.fences_)
        self.centres_ = clipped.mean(axis=0)
        self.scales_ = clipped.std(axis=0)
        return self

    def transform(self, X: Array, dtype: type = float) -> Array:
        result: Array = X.astype(dtype)
        result[:, self.columns_] = (X[:, self.columns_].clip(*self.fences_) - self.centres_) / self.scales_
        return result
