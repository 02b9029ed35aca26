"""Text columns as numbers, in a way that treats each column alone and learns nothing from the rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.frames import as_pandas


class OneHotText(TransformerMixin, BaseEstimator):
    """Puts a column of 0 and 1 for each listed category in the place of each text column of a DataFrame.

    A missing or unlisted value is 0 throughout, and other columns pass. It takes any subset of the columns,
    and every fold is encoded alike, so a search encodes once and keeps its compiled speed.

    Parameters
    ----------
    categories : mapping
        The values of each text column, by the column's name.
    """

    def __init__(self, categories: Mapping[str, Sequence[str]]) -> None:
        self.categories = categories

    def fit(self, X: Any, y: Any = None) -> Self:
        X = as_pandas(X)
        validate_data(self, X, skip_check_array=True)
        if isinstance(X, pd.DataFrame):
            limits.check_one_hot(len(X), self.widths(X.columns))
        return self

    def widths(self, names: Sequence[str]) -> Array:
        """How many columns each becomes."""
        return np.array([max(len(self.categories.get(name, ())), 1) for name in names])

    def transform(self, X: Any) -> Array:
        X = as_pandas(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        if not isinstance(X, pd.DataFrame):
            return np.asarray(X, dtype=float)
        is_text = X.columns.isin(list(self.categories))
        widths = self.widths(X.columns)
        encoded = np.zeros((len(X), widths.sum()))
        starts = widths.cumsum() - widths
        encoded[:, starts[~is_text]] = X.loc[:, ~is_text].to_numpy(float, na_value=np.nan)
        for name, start in zip(X.columns[is_text], starts[is_text], strict=True):
            codes = pd.Index(self.categories[name], dtype=object).get_indexer(X[name].astype(object))
            is_listed = codes >= 0
            encoded[is_listed, start + codes[is_listed]] = 1.0
        return encoded
