"""A transformer of whole rows, such as a spectrum's derivative, which comes before the mask."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.frames import as_kind_of, as_pandas, copied, is_frame, labels_of, take_rows
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds

#: The folds' tables are kept if they have at most this many cells in all.
MOST_KEPT_CELLS = 30_000_000
#: Two results agree if they differ by less than this fraction of their column's largest value.
_ROUNDING = 1e-11
_DISTORTION = 1.37


def check_transformer(preprocessing: Any) -> None:
    is_transformer = all(hasattr(preprocessing, name) for name in ("fit", "transform", "get_params"))
    if isinstance(preprocessing, type) or not is_transformer:
        raise ValueError(
            f"preprocessing must be a scikit-learn transformer or None, not {preprocessing!r}. "
            'To choose among several, give params={"preprocessing": [...]}.'
        )


def preprocessed(fitted: Any, X: Data) -> Data:
    """X after a fitted preprocessing, if there is one. A DataFrame keeps its labels."""
    if fitted is None:
        return X
    return _labelled_as(X, fitted.transform(copied(X)), fitted)


def _labelled_as(X: Data, result: Data, transformer: Any) -> Data:
    if not hasattr(result, "shape") or len(result.shape) != 2:
        result = np.reshape(result, (len(result), -1))
    if result.shape != X.shape:
        raise ValueError(
            f"preprocessing must keep every row and column, since the mask comes after it, but {transformer} "
            f"makes a table of shape {result.shape} from one of shape {X.shape}. "
            "Put such a step in a pipeline, before the selector or inside its estimator."
        )
    if sparse.issparse(result):
        return result
    if not is_frame(X):
        return np.asarray(result)
    table = pd.DataFrame(as_pandas(result)).set_axis(labels_of(X), axis=1)
    if isinstance(X, pd.DataFrame):
        return table.set_axis(X.index)
    return as_kind_of(X, table)


class RowPreprocessing:
    """A transformer and the table that it makes. Problems that differ only in their folds share one.

    Attributes
    ----------
    fitted : transformer
        Fitted on all the rows, for the final model.
    columns : Columns
        All the rows after `fitted`, under their own names.
    learns : bool
        Whether a row's result depends on other rows, so that each fold needs a fit of its own.
    """

    def __init__(self, transformer: Any, raw: Columns, y: Array) -> None:
        check_transformer(transformer)
        self._transformer = transformer
        self._X = raw.data
        self._names = raw.names
        self._y = y
        with without_sklearn_autolog():
            self.fitted, table = self._fit(self._X, y)
            self._check_order()
            self.columns = self._columns_of(table)
            self.learns = not self._is_row_by_row()

    def _fit(self, X: Data, y: Array) -> tuple[Any, Data]:
        """A fitted copy and its training rows, as a pipeline would pass them on."""
        fitted = clone(self._transformer)
        if hasattr(fitted, "fit_transform"):
            return fitted, _labelled_as(X, fitted.fit_transform(copied(X), y), fitted)
        fitted.fit(copied(X), y)
        return fitted, preprocessed(fitted, X)

    def _check_order(self) -> None:
        try:
            names = [str(name) for name in self.fitted.get_feature_names_out(self._names)]
        except (AttributeError, TypeError, ValueError):  # it cannot name its output
            return
        names = [name.rpartition("__")[2] for name in names]
        if names != self._names and sorted(names) == sorted(self._names):
            raise ValueError(
                f"preprocessing must keep the order of the columns, which {self.fitted} changes."
            )

    def _columns_of(self, table: Data) -> Columns:
        try:
            columns = Columns(table)
        except ValueError as error:
            raise ValueError(f"After preprocessing by {self._transformer}: {error}") from error
        columns.names = self._names
        return columns

    def _is_row_by_row(self) -> bool:
        """Whether a fit on other data gives the same table, also if it gets the rows in two batches.

        Tags cannot tell: a `FunctionTransformer` needs no fit, and may still centre the batch that it gets.
        """
        rows = np.arange(len(self._y))
        few = rows[::3]
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                distorted = as_pandas(take_rows(self._X, few)) * _DISTORTION
                other = self._fit(as_kind_of(self._X, distorted), self._y[few])[0]
                return all(self._agrees(other, batch) for batch in np.array_split(rows, 2))
        except Exception:  # without evidence, a fit on each fold is the safe choice
            return False

    def _agrees(self, other: Any, rows: Array) -> bool:
        expected = self.columns.numbers[rows]
        found = Columns(preprocessed(other, take_rows(self._X, rows))).numbers
        if sparse.issparse(expected):
            return bool((expected != found).nnz == 0)
        tolerance = _ROUNDING * np.nan_to_num(np.fmax.reduce(np.abs(expected)))
        return bool(np.isclose(found, expected, rtol=0, atol=tolerance, equal_nan=True).all())

    def of_fold(self, train: Array, test: Array, rows: Array | slice) -> Columns:
        """The table's `rows` after a fit on the training rows. Unused rows repeat a training row."""
        with without_sklearn_autolog():
            fitted, trained = self._fit(take_rows(self._X, train), self._y[train])
            tested = preprocessed(fitted, take_rows(self._X, test))
        places = np.zeros(len(self._y), dtype=np.intp)
        places[test] = len(train) + np.arange(len(test))
        places[train] = np.arange(len(train))
        if sparse.issparse(trained):
            both = sparse.vstack([trained, tested], format="csr")
        elif is_frame(trained):
            both = as_kind_of(trained, pd.concat([as_pandas(trained), as_pandas(tested)]))
        else:
            both = np.vstack([trained, tested])
        return self._columns_of(take_rows(both, places[rows]))


class FoldTables:
    """The table of each fold, for a preprocessing that learns. Each is made when it is first needed."""

    def __init__(self, preprocessing: RowPreprocessing, folds: Folds, rows: Array | None = None) -> None:
        """With `rows`, the tables have only those."""
        self._preprocessing = preprocessing
        self._rows = slice(None) if rows is None else rows
        self._folds = folds
        self._tables: dict[int, Columns] = {}

    def __getitem__(self, fold: int) -> Columns:
        if fold in self._tables:
            return self._tables[fold]
        table = self._preprocessing.of_fold(self._folds.trains[fold], self._folds.tests[fold], self._rows)
        if len(self._folds) * table.numbers.size <= MOST_KEPT_CELLS:
            self._tables[fold] = table
        return table
