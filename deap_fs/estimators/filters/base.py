"""What the filters share."""

from abc import abstractmethod
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.checks import check_float, check_int
from deap_fs._utils.frames import as_pandas, is_frame, take_columns
from deap_fs._utils.typing import TableLike, TargetLike
from deap_fs.validation.columns import Columns, text_labelled


class Filter(SelectorMixin, BaseEstimator):
    """The base of the filters. It orders all the columns, and keeps the first of them."""

    @abstractmethod
    def _order(self, X: Array, y: Any) -> tuple[Array, int]:
        """Return the columns' positions, the most wanted first, and how many to keep. X may hold NaN."""

    def fit(self, X: TableLike, y: TargetLike | None = None) -> Self:
        """Put the columns of X in order. X holds numbers, and may have missing values."""
        X = text_labelled(as_pandas(X))
        if isinstance(X, pd.DataFrame):
            self._check_no_text(Columns(X))
        settings: dict[str, Any] = {"dtype": float, "ensure_all_finite": "allow-nan"}
        if self.__sklearn_tags__().target_tags.required:
            values, y = validate_data(self, X, y, multi_output=True, **settings)
        else:
            values = validate_data(self, X, **settings)
        self.order_, self.n_features_ = self._order(values, y)
        return self

    def _check_no_text(self, columns: Columns) -> None:
        if columns.is_text.any():
            text = columns.listed(np.flatnonzero(columns.is_text))
            raise ValueError(f"{type(self).__name__} needs numbers, but X has text in {text}.")

    @property
    def ranking_(self) -> Array:
        """Each column's place in `order_`, from 1."""
        check_is_fitted(self)
        return np.asarray(self.order_.argsort() + 1)

    def masks(self, sizes: Iterable[int]) -> Array:
        """Return the nested subsets of these sizes, as a matrix of masks. Nothing is fitted again."""
        ranking = self.ranking_
        counts = [check_int("A size", size) for size in sizes]
        if max(counts, default=0) > len(ranking):
            raise ValueError(f"A size of {max(counts)} is more than the {len(ranking)} features.")
        return np.asarray(ranking <= np.array(counts, dtype=int)[:, None])

    def _get_support_mask(self) -> Array:
        return np.asarray(self.ranking_ <= self.n_features_)

    def transform(self, X: TableLike) -> Data:
        """Return the kept columns. A DataFrame stays one, so that a later step knows their names."""
        if not is_frame(X):
            return super().transform(X)
        support = self.get_support()
        frame = text_labelled(X)
        validate_data(self, frame, reset=False, skip_check_array=True)
        return take_columns(frame, support)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def count_of(name: str, amount: Any, total: int) -> int:
    """A whole number of columns as it is, or a fraction of the `total` rounded down, but to at least one."""
    if isinstance(amount, Integral):
        if check_int(name, amount) > total:
            raise ValueError(f"{name}={amount} is more than X has: {total} feature(s).")
        return int(amount)
    if not check_float(name, amount, high=1):
        raise ValueError(f"{name} must be more than 0.")
    return max(int(amount * total + 1e-9), 1)


def known_means(X: Array) -> Array:
    """The mean of each column's known cells; NaN if it has none."""
    known = ~np.isnan(X)
    with np.errstate(invalid="ignore"):
        return np.asarray(X.sum(axis=0, where=known) / known.sum(axis=0))
