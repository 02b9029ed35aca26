"""Turns a table of any kind into standardised numbers."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import OneHotEncoder

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.frames import as_pandas
from deap_fs.validation.columns import Columns

_MOST_CATEGORIES = 100
_FEWEST_MARKED = 5


class StandardColumns(BaseEstimator):
    """Standardises numbers, fills missing ones with the mean, and gives each category a column.

    Sparse columns are scaled, but not centred.

    Parameters
    ----------
    scales_categories : bool
        Whether the column of each category is scaled too. Otherwise a text column counts about as much in a
        distance as a column of numbers.
    marks_missing : bool
        Whether a column of numbers with several missing cells gets a second column, which marks those.

    Attributes
    ----------
    sources_ : ndarray of int
        The column of the table that each new column comes from.
    """

    def __init__(self, scales_categories: bool = False, marks_missing: bool = False) -> None:
        self.marks_missing = marks_missing
        self.scales_categories = scales_categories

    def fit(self, columns: Columns, usable: Array) -> Self:
        """`usable` marks the columns to keep."""
        self.numeric_ = np.flatnonzero(usable & ~columns.is_text)
        self.text_ = np.flatnonzero(usable & columns.is_text)
        self.marked_ = self.numeric_[:0]
        numbers = columns.numbers[:, self.numeric_]
        if sparse.issparse(numbers):
            self.centres_ = np.zeros(numbers.shape[1])
            self.scales_ = _root_mean_squares(numbers)
        else:
            if self.marks_missing:
                self.marked_ = self.numeric_[np.isnan(numbers).sum(axis=0) >= _FEWEST_MARKED]
            numbers[:, np.isnan(numbers).all(axis=0)] = 0
            self.centres_ = np.nanmean(numbers, axis=0)
            self.scales_ = np.nanstd(numbers, axis=0)
        self.scales_[~(self.scales_ > 0) | columns.constant[self.numeric_]] = np.inf
        self.sources_ = np.r_[self.numeric_, self.marked_]
        if len(self.text_):
            self._fit_categories(columns)
        return self

    def _fit_categories(self, columns: Columns) -> None:
        encoder = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES)
        encoded = encoder.set_output(transform="default").fit_transform(self._texts(columns))
        self.encoder_ = encoder
        self.category_scales_ = np.ones(encoded.shape[1])
        if self.scales_categories:
            self.category_scales_ = _root_mean_squares(encoded)
        widths = np.minimum([len(categories) for categories in encoder.categories_], _MOST_CATEGORIES)
        self.sources_ = np.r_[self.sources_, self.text_.repeat(widths)]

    def _texts(self, columns: Columns) -> Array:
        cells = pd.DataFrame(as_pandas(columns.data)).iloc[:, self.text_]
        return np.column_stack([_labels(column) for _, column in cells.items()])

    def parts(self, columns: Columns) -> list[Data]:
        """The new columns of the numbers, and those of any marks and categories."""
        numbers = columns.numbers[:, self.numeric_]
        if sparse.issparse(numbers):
            parts = [sparse.csc_array(numbers.multiply(1 / self.scales_))]
        else:
            parts = [np.nan_to_num((numbers - self.centres_) / self.scales_)]
        if len(self.marked_):
            parts.append(np.isnan(_as_array(columns.numbers[:, self.marked_])).astype(float))
        if len(self.text_):
            parts.append(self.encoder_.transform(self._texts(columns)).multiply(1 / self.category_scales_))
        return parts

    def dense(self, columns: Columns) -> Array:
        """All the new columns in one array."""
        now_text = self.numeric_[columns.is_text[self.numeric_]]
        now_text = now_text[[not np.isnan(columns.numbers[:, column]).all() for column in now_text]]
        if len(now_text):
            raise ValueError(
                f"X has text in {columns.listed(now_text)}, where the model was fitted on numbers."
            )
        table = np.hstack(list(map(_as_array, self.parts(columns))))
        if sparse.issparse(columns.numbers):
            table[:, : len(self.centres_)] -= self.centres_ / self.scales_
            np.nan_to_num(table, copy=False)
        return table


def _as_array(table: Data) -> Array:
    if sparse.issparse(table):
        return np.asarray(table.toarray())
    return np.asarray(table)


def _labels(column: pd.Series) -> Array:
    """The cells as text. A whole number reads the same whether or not a missing cell has made it a float."""
    codes, values = pd.factorize(column)
    whole = [int(value) if isinstance(value, float) and value.is_integer() else value for value in values]
    return np.asarray(np.array([*map(str, whole), "nan"])[codes])


def _root_mean_squares(matrix: Data) -> Array:
    squares = matrix.power(2)
    np.nan_to_num(squares.data, copy=False)
    return np.asarray(np.sqrt(np.ravel(squares.mean(axis=0))))
