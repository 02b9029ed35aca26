"""The checked features of a problem, and what can be said of each column alone."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.frames import as_pandas, copied, is_frame, take_columns
from deap_fs.validation.target import Target

_BLOCK_CELLS = 2_000_000
#: Two to a smaller power than this, and its inverse, are ordinary floats.
_FINITE_EXPONENT = 1000


class Columns:
    """A private copy of X.

    Attributes
    ----------
    data : DataFrame, ndarray or CSC matrix
        What scikit-learn's estimators are given. A frame is of the library that it came from.
    numbers : ndarray or CSC matrix
        The same as floats, with NaN where a cell is missing. Text is numbered in order of appearance.
    is_text : ndarray of bool
    """

    def __init__(self, X: Data, keep_frame: bool = True) -> None:
        """Without `keep_frame`, a DataFrame of numbers becomes an array, which is quicker to fit on."""
        shape = list(getattr(X, "shape", ()))
        if len(shape) == 2:
            limits.check_genes(shape[1])
            if not sparse.issparse(X):
                limits.check_table(*shape)
        self._numeric_labels = {}
        if is_frame(X):
            self.data = X
            cells = as_pandas(X)
            if keep_frame or not _is_numeric(cells):  # otherwise `numbers` is the only copy that is needed
                self.data = copied(X)
            if cells.columns.inferred_type != "string":
                labels = enumerate(cells.columns)
                self._numeric_labels = {label: place for place, label in labels if isinstance(label, Real)}
        else:
            self.data = check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False, copy=True)
            cells = self.data
        self.rows, self.count = self.data.shape
        if not self.rows or not self.count:
            raise ValueError(f"X is empty: it has {self.rows} sample(s) and {self.count} feature(s).")
        if is_frame(X):
            self.names = [str(name) for name in cells.columns]
        else:
            self.names = [f"x{column}" for column in range(self.count)]
        self.is_text = np.zeros(self.count, dtype=bool)
        self.numbers = self._as_numbers(cells)
        infinite = self._where(np.isinf)
        if len(infinite):
            raise ValueError(f"X contains infinity, in {self.listed(infinite)}.")
        self.missing = self._where(np.isnan)
        if is_frame(X) and not (keep_frame or self.is_text.any()):
            self.data = self.numbers

    def _as_numbers(self, cells: Data) -> Data:
        if not isinstance(cells, pd.DataFrame) and cells.dtype.kind in "biuf":
            return cells.astype(float, copy=False)
        if isinstance(cells, np.ndarray):
            with suppress(ValueError):  # it holds text
                return cells.astype(float)
        frame = cells
        if not _is_numeric(frame):
            frame = pd.DataFrame(frame).infer_objects()
            self.is_text = np.array([not pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes])
        if not self.is_text.any():
            return np.array(frame.to_numpy(dtype=float, na_value=np.nan), order="C")
        numbers = np.empty(frame.shape)
        numbers[:, ~self.is_text] = frame.iloc[:, ~self.is_text].to_numpy(dtype=float, na_value=np.nan)
        for column in np.flatnonzero(self.is_text):
            codes = pd.factorize(frame.iloc[:, column])[0]
            numbers[:, column] = np.where(codes < 0, np.nan, codes)
        return numbers

    def _where(self, test: Any) -> Array:
        """The columns in which `test` holds for some cell."""
        if sparse.issparse(self.numbers):
            cells = np.flatnonzero(test(self.numbers.data))
            return np.unique(self.numbers.indptr.searchsorted(cells, "right") - 1)
        return np.flatnonzero(test(self.numbers).any(axis=0))

    def listed(self, columns: Array) -> str:
        """The first few of these columns by name, for a message."""
        shown = ", ".join(repr(self.names[column]) for column in columns[:5])
        if len(columns) > 5:
            return f"columns {shown} and {len(columns) - 5} more"
        if len(columns) > 1:
            return f"columns {shown}"
        return f"column {shown}"

    def positions(self, setting: str, columns: Any) -> Array:
        """The positions of columns given by name, by position, or as a boolean mask."""
        if columns is None:
            return np.empty(0, dtype=np.intp)
        if isinstance(columns, str) or not isinstance(columns, Iterable):
            columns = [columns]
        columns = list(columns)
        if len(columns) == self.count and np.asarray(columns).dtype == bool:
            return np.flatnonzero(columns)
        return np.array([self._position(setting, column) for column in columns], dtype=np.intp)

    def _position(self, setting: str, column: Any) -> int:
        if isinstance(column, Real) and not isinstance(column, bool) and column in self._numeric_labels:
            return self._numeric_labels[column]
        if (
            isinstance(column, Integral)
            and not isinstance(column, bool)
            and -self.count <= int(column) < self.count
        ):
            return int(column) % len(self.names)
        if isinstance(column, str) and column in self.names:
            return self.names.index(column)
        raise ValueError(
            f"{setting} has the unknown column {column!r}. X has {self.listed(np.arange(self.count))}."
        )

    def take(self, mask: Array) -> Data:
        return take_columns(self.data, mask)

    @cached_property
    def constant(self) -> Array:
        """Which columns tell no row from another. A cell's being missing can."""
        if sparse.issparse(self.numbers):
            return np.ravel(self.numbers.max(axis=0).toarray() == self.numbers.min(axis=0).toarray())
        return np.asarray((self.numbers == self.numbers[0]).all(axis=0) | np.isnan(self.numbers).all(axis=0))

    def relevance(self, target: Target) -> Array | None:
        """The fraction of each column's variance that the target explains: the order of the F test.

        With several labels a row, it is the mean over the labels.
        """
        bases = [_class_basis(labels) for labels in target.class_columns()]
        if not bases:
            if target.values is None:
                return None
            bases = [np.linalg.qr(_centred(target.values))[0].T]
        shares = np.empty(self.count)
        for block in self.blocks(max(basis.shape[0] for basis in bases)):
            shares[block] = _explained_shares(self.numbers[:, block], bases)
        shares[self.is_text] = shares.mean()
        # Rounded so that equal columns tie, whatever the unit of the target and the threads of BLAS.
        return np.asarray(shares.round(9))

    def blocks(self, cells_each: int) -> list[slice]:
        """Runs of columns, short enough to hold as dense tables with `cells_each` more cells a column."""
        step = max(_BLOCK_CELLS // (self.rows + cells_each), 1)
        return [slice(start, start + step) for start in range(0, self.count, step)]

    def fingerprint(self, *more: Array | None) -> str:
        X = self.numbers
        cells = [X]
        if sparse.issparse(X):
            cells = [X.data, X.indices, X.indptr]
        return fingerprint(np.array(self.names), *cells, *more)


def _is_numeric(X: Data) -> bool:
    """Whether X is a DataFrame whose columns all have a numeric type."""
    return isinstance(X, pd.DataFrame) and all(map(pd.api.types.is_numeric_dtype, set(X.dtypes.tolist())))


def in_unit_range(table: Data) -> Data:
    """Each column times the power of two that brings it within ±1, so that its squares can be summed."""
    if sparse.issparse(table):
        exponents = np.frexp(abs(table).max(axis=0).toarray().ravel())[1]
        scaled = table.copy()
        scaled.data = np.ldexp(table.data, -exponents.repeat(np.diff(table.indptr)))
        return scaled
    exponents = np.frexp(np.fmax.reduce(np.abs(table), axis=0))[1]
    if np.abs(exponents).max() < _FINITE_EXPONENT:
        return table * np.ldexp(1.0, -exponents)  # the same result in a fraction of the time
    return np.ldexp(table, -exponents)


def _centred(table: Array) -> Array:
    """In the unit range, less each column's mean, and 0 where a cell is missing."""
    table = np.asarray(in_unit_range(table))
    means = table.mean(axis=0)
    if not np.isnan(means).any():
        table -= means
        return table
    known = ~np.isnan(table)
    means = table.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, table - means, 0.0)


def _class_basis(labels: Array) -> Any:
    """A sparse row of length 1 for each class, which marks the rows of that class."""
    rows = np.arange(len(labels))
    return sparse.csr_array((1 / np.sqrt(np.bincount(labels)[labels]), (labels, rows)))


def _explained_shares(X: Data, bases: list[Any]) -> Array:
    """The share of each column's variance in the span of a basis's orthonormal rows, averaged over bases."""
    rows = X.shape[0]
    if sparse.issparse(X):
        X = in_unit_range(X)
        means = np.ravel(X.sum(axis=0)) / rows
        variation = np.ravel(X.power(2).sum(axis=0)) - rows * means**2
    else:
        X = _centred(X)
        means = np.zeros(X.shape[1])
        variation = np.einsum("ij,ij->j", X, X)
    # The means are taken off after the product, so that sparse columns stay sparse.
    explained = sum(
        np.square(np.asarray(basis @ X - np.outer(basis.sum(axis=1), means))).sum(axis=0) for basis in bases
    )
    return np.asarray(explained / len(bases) / np.where(variation > 0, variation, np.inf))


def text_labelled(X: Data) -> Data:
    """X with its column labels as text, which alone scikit-learn remembers and checks."""
    if (
        not isinstance(X, pd.DataFrame)
        or X.columns.inferred_type == "string"
        or X.columns.equals(pd.RangeIndex(X.shape[1]))
    ):
        return X
    return X.rename(columns=str)
