"""Bins for a boosted model whose rows have weights."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils.arrays import Array, Data


class QuantileBins(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replaces each number with that of its bin, of which a column has at most `n_bins`.

    scikit-learn's boosting keeps such bins as they are. Its own weighted quantiles would take twenty times as
    long as its trees, and `KBinsDiscretizer` would merge the two values of a binary column.
    """

    def __init__(self, n_bins: int = 255) -> None:
        self.n_bins = n_bins

    def fit(self, X: Data, y: Any = None) -> Self:
        ordered = np.sort(validate_data(self, X, dtype=np.float64), axis=0)
        places = np.unique(np.linspace(0, len(ordered) - 1, self.n_bins)[:-1].astype(int))
        following = ordered[np.minimum(places + 1, len(ordered) - 1)]
        #: Of shape (features, bins - 1). They lie between two rows, so that rounding moves no row.
        self.edges_ = ((ordered[places] + following) / 2).T
        return self

    def transform(self, X: Data) -> Array:
        check_is_fitted(self)
        columns = validate_data(self, X, dtype=np.float64, reset=False).T
        bins = [edges.searchsorted(column) for edges, column in zip(self.edges_, columns, strict=True)]
        return np.column_stack(bins).astype(float)
