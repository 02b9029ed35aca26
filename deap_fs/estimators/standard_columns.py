"""Turns a table of any kind into standardised numbers."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import OneHotEncoder

from deap_fs._utils.arrays import Array, Data
from deap_fs.validation.columns import Columns

_MOST_CATEGORIES = 100


class StandardColumns(BaseEstimator):
    """Standardises numbers, fills missing ones with the mean, and gives each category a column.

    Sparse columns are scaled, but not centred.

    Parameters
    ----------
    scales_categories : bool
        Whether the column of each category is scaled too. Otherwise a text column counts about as much in a
        distance as a column of numbers.

    Attributes
    ----------
    sources_ : ndarray of int
        The column of the table that each new column comes from.
    """

    def __init__(self, scales_categories: bool = False) -> None:
        self.scales_categories = scales_categories

    def fit(self, columns: Columns, usable: Array) -> Self:
        """`usable` marks the columns to keep."""
        self.numeric_ = np.flatnonzero(usable & ~columns.is_text)
        self.text_ = np.flatnonzero(usable & columns.is_text)
        self.sources_ = self.numeric_
        numbers = columns.numbers[:, self.numeric_]
        if sparse.issparse(numbers):
            self.centres_ = np.zeros(numbers.shape[1])
            self.scales_ = _root_mean_squares(numbers)
        else:
            numbers[:, np.isnan(numbers).all(axis=0)] = 0
            self.centres_ = np.nanmean(numbers, axis=0)
            self.scales_ = np.nanstd(numbers, axis=0)
        self.scales_[~(self.scales_ > 0) | columns.constant[self.numeric_]] = np.inf
        if len(self.text_):
            self._fit_categories(columns)
        return self

    def _fit_categories(self, columns: Columns) -> None:
        encoder = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES)
        encoded = encoder.fit_transform(self._texts(columns))
        self.encoder_ = encoder
        self.category_scales_ = np.ones(encoded.shape[1])
        if self.scales_categories:
            self.category_scales_ = _root_mean_squares(encoded)
        widths = np.minimum([len(categories) for categories in encoder.categories_], _MOST_CATEGORIES)
        self.sources_ = np.r_[self.numeric_, self.text_.repeat(widths)]

    def _texts(self, columns: Columns) -> Array:
        cells = pd.DataFrame(columns.data).iloc[:, self.text_]
        return np.asarray(cells.to_numpy(object, na_value=np.nan).astype(str))

    def parts(self, columns: Columns) -> list[Data]:
        """The new columns of the numbers, and those of the categories if there are any."""
        numbers = columns.numbers[:, self.numeric_]
        if sparse.issparse(numbers):
            parts = [sparse.csc_array(numbers.multiply(1 / self.scales_))]
        else:
            parts = [np.nan_to_num((numbers - self.centres_) / self.scales_)]
        if len(self.text_):
            parts.append(self.encoder_.transform(self._texts(columns)).multiply(1 / self.category_scales_))
        return parts

    def dense(self, columns: Columns, dtype: type = float) -> Array:
        """All the new columns in one array."""
        now_text = self.numeric_[columns.is_text[self.numeric_]]
        now_text = now_text[[not np.isnan(columns.numbers[:, column]).all() for column in now_text]]
        if len(now_text):
            raise ValueError(
                f"X has text in {columns.listed(now_text)}, where the model was fitted on numbers."
            )
        parts = [
            np.nan_to_num(part.toarray()) if sparse.issparse(part) else part for part in self.parts(columns)
        ]
        return np.hstack(parts, dtype=dtype)


def _root_mean_squares(matrix: Data) -> Array:
    squares = matrix.power(2)
    np.nan_to_num(squares.data, copy=False)
    return np.asarray(np.sqrt(np.ravel(squares.mean(axis=0))))
