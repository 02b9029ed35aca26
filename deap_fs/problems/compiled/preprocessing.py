"""The imputer and the scaler of a pipeline, fitted once for each fold on all the columns.

Both treat each column alone, so what they learn holds for every subset.
"""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs.models.one_hot import OneHotText
from deap_fs.problems.compiled.dense_table import DenseTable
from deap_fs.problems.compiled.magnitudes import LARGEST, SMALLEST, Magnitudes
from deap_fs.problems.compiled.moments import moments, training_table
from deap_fs.problems.compiled.sparse_table import SparseData, SparseTable, scaler_code
from deap_fs.problems.task import Task
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds

_EPSILON = np.finfo(float).eps
_MOST_CELLS = 200_000_000
_AVERAGES: dict[str, Any] = {"mean": np.nanmean, "median": np.nanmedian}
EITHER = (True, False)


class NotCompiled(Exception):
    """No kernel reproduces this; the message says why."""


def require(estimator: Any, **allowed: Any) -> None:
    """Raise `NotCompiled` unless each parameter of `estimator` has its default or an allowed value.

    An allowance is a tuple of values, or a test. So a parameter that scikit-learn adds later is safe.
    """
    defaults = type(estimator)().get_params(deep=False)
    for name, value in estimator.get_params(deep=False).items():
        if not _is_allowed(value, defaults[name], allowed.get(name, ())):
            raise NotCompiled(f"no kernel reproduces {type(estimator).__name__}({name}={value!r})")


def _is_allowed(value: Any, default: Any, allowance: Any) -> bool:
    """Values are compared, never identities, which pickling does not keep."""
    if type(value) is type(default) and value == default:
        return True
    if isinstance(value, float) and isinstance(default, float) and np.isnan([value, default]).all():
        return True
    if callable(allowance):
        return bool(allowance(value))
    return not isinstance(value, np.ndarray) and value is not pd.NA and value in (default, *allowance)


def require_room(cells: int, given_cells: int) -> None:
    """Raise `NotCompiled` if a dense table of `cells` is out of proportion to the data it is made from."""
    if cells > min(limits.most_expanded(given_cells), _MOST_CELLS):
        raise NotCompiled("the data is too large to hold as dense tables")


def anything(value: Any) -> bool:
    return True


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def is_size(value: Any) -> bool:
    return isinstance(value, Real) and (float(value) == 0 or SMALLEST <= float(value) <= LARGEST)


def is_positive(value: Any) -> bool:
    return is_size(value) and value > 0


@dataclass
class Preprocessed:
    """On fold f a cell x becomes `(x - shifts[f]) * scales[f]`, where a missing x is `fills[f]`."""

    table: DenseTable
    fills: Array
    shifts: Array
    scales: Array
    has_missing: bool
    is_scaled: bool
    #: Columns that are left to scikit-learn, such as an extreme one, or one that a fold's training rows lack.
    awkward: Array
    #: Whether each fold trains on each row.
    trains: Array
    #: The `sample_weight` of the model's fit, if it has one.
    weights: Array | None = None
    #: What the model is fitted to, of shape (folds, rows, outputs), if the target is scaled on each fold.
    targets: Array | None = None

    @property
    def X(self) -> Array:
        return self.table.X

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """Each fold's means and variances of the imputed columns, before scaling."""
        return moments(self.X, self.trains, self.fills, self.table.origin)

    def of_fold(self, fold: int, rows: Array) -> Array:
        values = self.X[rows]
        if self.has_missing:
            values = np.where(np.isnan(values), self.fills[fold], values)
        return np.asarray((values - self.shifts[fold]) * self.scales[fold])


def encoded(columns: Columns, encoder: OneHotText) -> tuple[Columns, Array]:
    """The columns with their text as numbers, and how many columns each one has become."""
    if not columns.is_text.any() or not isinstance(columns.data, pd.DataFrame):
        raise NotCompiled("OneHotText is given no DataFrame with text")
    widths = encoder.widths(columns.data.columns)
    if not columns.data.columns[columns.is_text].isin(list(encoder.categories)).all():
        raise NotCompiled("X has text that OneHotText does not list")
    require_room(columns.rows * widths.sum(), columns.rows * columns.count)
    return Columns(clone(encoder).fit_transform(columns.data)), widths


class Preprocessor:
    """A pipeline's checked steps and the dense data, from which `on` makes what given folds need.

    `usable` marks the columns that a search may choose.
    """

    def __init__(self, columns: Columns, steps: list[Any], usable: Array) -> None:
        self.columns = columns
        self._steps = steps
        self._usable = usable
        self._imputer, self._scaler = _imputer_and_scaler(steps)
        self._imputes_first = bool(steps) and steps[0] is self._imputer

    def with_columns(self, columns: Columns, usable: Array | None = None) -> "Preprocessor":
        return Preprocessor(columns, self._steps, self._usable if usable is None else usable)

    @cached_property
    def _table(self) -> DenseTable:
        return DenseTable.of(self.columns)

    @cached_property
    def _sparse_table(self) -> SparseTable:
        return SparseTable(self.columns.numbers)

    def sparse_on(self, task: Task) -> SparseData:
        """For kernels that work on the sparse columns. An imputer changes only columns that are awkward."""
        scaler = scaler_code(self._scaler)
        if scaler is None:
            raise NotCompiled("the scaler does not take sparse input")
        if np.isin(np.flatnonzero(self._usable), self._sparse_table.awkward).all():
            raise NotCompiled("X has too many missing or extreme cells")
        _check_target(task)
        return SparseData(self._sparse_table, scaler, _training_table(task))

    def on(self, task: Task) -> Preprocessed:
        """Fit the steps on each of the task's folds."""
        columns = self.columns
        folds = task.folds
        # The size of a sparse matrix is the number of its stored cells.
        require_room(max(columns.rows, 3 * len(folds)) * columns.count, columns.numbers.size)
        _check_target(task)
        is_awkward = self._awkward_columns(folds)
        awkward = np.flatnonzero(is_awkward)
        incomplete = columns.missing[~is_awkward[columns.missing]]
        trains = _training_table(task)

        shape = (len(folds), columns.count)
        data = Preprocessed(
            table=self._table.cleared(awkward),
            fills=np.zeros(shape),
            shifts=np.zeros(shape),
            scales=np.ones(shape),
            has_missing=bool(len(incomplete)),
            is_scaled=self._scaler is not None,
            awkward=awkward,
            trains=trains,
        )
        if data.has_missing:
            average = _AVERAGES[self._imputer.strategy]
            for fold, train in enumerate(folds.trains):
                data.fills[fold, incomplete] = average(data.X[np.ix_(train, incomplete)], axis=0)
        if type(self._scaler) is StandardScaler:
            data.shifts[:], data.scales[:] = _standard(self._scaler, data, self._imputes_first)
        elif type(self._scaler) is MaxAbsScaler:
            data.scales[:] = _max_abs(data.X, trains)
        elif self._scaler is not None:
            data.shifts[:], data.scales[:] = _min_max(self._scaler, data.X, trains)
        return data

    def _awkward_columns(self, folds: Folds) -> Array:
        columns = self.columns
        awkward = columns.is_text.copy()
        if self._imputer is None:
            awkward[columns.missing] = True
        elif len(columns.missing):
            is_missing = np.isnan(self._table.X[:, columns.missing])
            for train in folds.trains:
                awkward[columns.missing] |= is_missing[train].all(axis=0)
        if awkward[self._usable].all() or columns.is_text[self._usable].any():
            raise NotCompiled("X has text, or too many missing cells")
        awkward |= self._table.magnitudes.extreme_columns(folds)
        if awkward[self._usable].all():
            raise NotCompiled(f"X has magnitudes above {LARGEST:.0e} or below {SMALLEST:.0e}")
        return awkward


def _check_target(task: Task) -> None:
    assert task.target.values is not None
    if task.target.classes is None and Magnitudes(task.target.values).extreme_columns(task.folds).any():
        raise NotCompiled(f"y has magnitudes above {LARGEST:.0e} or below {SMALLEST:.0e}")


def _training_table(task: Task) -> Array:
    trains = training_table(task.folds, task.columns.rows)
    if trains.sum() < sum(map(len, task.folds.trains)):
        raise NotCompiled("a fold trains on some row more than once")
    return trains


def _imputer_and_scaler(steps: list[Any]) -> tuple[Any, Any]:
    """Each is None if the pipeline lacks it."""
    allowed: dict[type, dict[str, Any]] = {
        SimpleImputer: {"strategy": ("median",), "copy": EITHER, "keep_empty_features": EITHER},
        StandardScaler: {"with_mean": EITHER, "with_std": EITHER, "copy": EITHER},
        MinMaxScaler: {"feature_range": _is_range, "copy": EITHER},
        MaxAbsScaler: {"copy": EITHER},
    }
    for step in steps:
        if type(step) not in allowed:
            raise NotCompiled(f"no kernel reproduces the step {type(step).__name__}")
        require(step, **allowed[type(step)])
    imputers = [step for step in steps if type(step) is SimpleImputer]
    scalers = [step for step in steps if type(step) is not SimpleImputer]
    if len(imputers) > 1 or len(scalers) > 1:
        raise NotCompiled("the pipeline has more than one imputer or scaler")
    return next(iter(imputers), None), next(iter(scalers), None)


def _is_range(ends: Any) -> bool:
    return isinstance(ends, tuple) and ends[0] < ends[1] and all(is_size(abs(end)) for end in ends)


def is_constant(means: Array, variances: Array, roundings: Any) -> Array:
    """Whether a column's spread is within so many roundings of its mean."""
    return np.asarray(variances <= (roundings * _EPSILON * means) ** 2)


def _standard(scaler: Any, data: Preprocessed, is_imputed: bool) -> tuple[Array, Array]:
    if data.has_missing and not is_imputed:
        means, variances = moments(data.X, data.trains, origins=data.table.origin)
    else:
        means, variances = data.moments
    # Within rounding of constant, a column keeps its unit, as in scikit-learn.
    keeps_unit = is_constant(means, variances, data.trains.sum(axis=1, keepdims=True)) | (not scaler.with_std)
    return means * scaler.with_mean, 1 / np.sqrt(np.where(keeps_unit, 1.0, variances))


def _min_max(scaler: Any, X: Array, trains: Array) -> tuple[Array, Array]:
    """A fill lies between a column's extremes, so it changes nothing."""
    low, high = scaler.feature_range
    least = _least(X, trains)
    span = -_least(-X, trains) - least
    scale = (high - low) / np.where(span < 10 * _EPSILON, 1.0, span)
    return least - low / scale, scale


def _max_abs(X: Array, trains: Array) -> Array:
    greatest = -_least(-np.abs(X), trains)
    return 1 / np.where(greatest < 10 * _EPSILON, 1.0, greatest)


def _least(X: Array, trains: Array) -> Array:
    """Each fold's minimum of each column: the overall one, unless the fold leaves out its row."""
    rows = np.nanargmin(X, axis=0)
    least = np.tile(X[rows, np.arange(X.shape[1])], (len(trains), 1))
    for own, train in zip(least, trains, strict=True):
        columns = np.flatnonzero(~train[rows])
        own[columns] = np.fmin.reduce(X[np.ix_(train, columns)], axis=0)
    return least
