"""The imputer and the scaler of a pipeline, fitted once for each fold on all the columns.

Both treat each column alone, so what they learn holds for every subset.
"""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs.models.one_hot import OneHotText
from deap_fs.problems.compiled.magnitudes import LARGEST, SMALLEST, extreme_columns
from deap_fs.problems.compiled.moments import moments, training_table
from deap_fs.problems.task import Task
from deap_fs.validation.columns import Columns

_EPSILON = np.finfo(float).eps
_MOST_CELLS = 200_000_000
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


@dataclass(frozen=True)
class Preprocessed:
    """On fold f a cell x becomes `(x - shifts[f]) * scales[f]`, where a missing x is `fills[f]`."""

    X: Array
    fills: Array
    shifts: Array
    scales: Array
    has_missing: bool
    is_scaled: bool
    #: Columns that are left to scikit-learn, such as an extreme one, or one that a fold's training rows lack.
    awkward: Array
    #: Whether each fold trains on each row.
    trains: Array

    def of_fold(self, fold: int, rows: Array) -> Array:
        values = self.X[rows]
        if self.has_missing:
            values = np.where(np.isnan(values), self.fills[fold], values)
        return np.asarray((values - self.shifts[fold]) * self.scales[fold])


def encoded(task: Task, encoder: OneHotText) -> tuple[Task, Array]:
    """The task with its text as numbers, and how many columns each of its own has become."""
    columns = task.columns
    if not columns.is_text.any() or not isinstance(columns.data, pd.DataFrame):
        raise NotCompiled("OneHotText is given no DataFrame with text")
    widths = encoder.widths(columns.data.columns)
    if not columns.data.columns[columns.is_text].isin(list(encoder.categories)).all():
        raise NotCompiled("X has text that OneHotText does not list")
    require_room(columns.rows * widths.sum(), columns.rows * columns.count)
    return replace(task, columns=Columns(clone(encoder).fit_transform(columns.data))), widths


def preprocess(task: Task, steps: list[Any], usable: Array) -> Preprocessed:
    """`usable` marks the columns that a search may choose."""
    columns = task.columns
    imputers, scalers = _sorted_steps(steps)
    # The size of a sparse matrix is the number of its stored cells.
    require_room(max(columns.rows, 3 * len(task.folds)) * columns.count, columns.numbers.size)
    assert task.target.values is not None
    if task.target.classes is None and extreme_columns(task.target.values, task.folds).any():
        raise NotCompiled(f"y has magnitudes above {LARGEST:.0e} or below {SMALLEST:.0e}")
    X = (
        columns.numbers.toarray()
        if sparse.issparse(columns.numbers)
        else np.array(columns.numbers, order="C")
    )
    awkward = columns.is_text.copy()
    for train in task.folds.trains if len(columns.missing) else ():
        awkward[columns.missing] |= np.isnan(X[np.ix_(train, columns.missing)]).all(axis=0) | (not imputers)
    if awkward[usable].all() or columns.is_text[usable].any():
        raise NotCompiled("X has text, or too many missing cells")
    awkward |= extreme_columns(X, task.folds)
    if awkward[usable].all():
        raise NotCompiled(f"X has magnitudes above {LARGEST:.0e} or below {SMALLEST:.0e}")
    X[:, awkward] = 0.0
    gaps = columns.missing[~awkward[columns.missing]]

    trains = training_table(task.folds, columns.rows)
    if trains.sum() < sum(map(len, task.folds.trains)):
        raise NotCompiled("a fold trains on some row more than once")

    shape = len(task.folds), columns.count
    fills = np.zeros(shape)
    shifts = np.zeros(shape)
    scales = np.ones(shape)
    for fold, train in enumerate(task.folds.trains if len(gaps) else ()):
        average = np.nanmean if imputers[0].strategy == "mean" else np.nanmedian
        fills[fold, gaps] = average(X[np.ix_(train, gaps)], axis=0)
    for scaler in scalers:
        imputed = steps[0] is not scaler
        shifts[:], scales[:] = _SCALERS[type(scaler)](scaler, X, trains, fills if imputed else None)
    return Preprocessed(
        np.ascontiguousarray(X),
        fills,
        shifts,
        scales,
        bool(len(gaps)),
        bool(scalers),
        np.flatnonzero(awkward),
        trains,
    )


def _sorted_steps(steps: list[Any]) -> tuple[list[Any], list[Any]]:
    allowed: dict[type, dict[str, Any]] = {
        SimpleImputer: {"strategy": ("median",), "copy": EITHER, "keep_empty_features": EITHER},
        StandardScaler: {"with_mean": EITHER, "with_std": EITHER, "copy": EITHER},
        MinMaxScaler: {
            "feature_range": _is_range,
            "copy": EITHER,
        },
    }
    for step in steps:
        if type(step) not in allowed:
            raise NotCompiled(f"no kernel reproduces the step {type(step).__name__}")
        require(step, **allowed[type(step)])
    imputers = [step for step in steps if type(step) is SimpleImputer]
    scalers = [step for step in steps if type(step) in _SCALERS]
    if len(imputers) > 1 or len(scalers) > 1:
        raise NotCompiled("the pipeline has more than one imputer or scaler")
    return imputers, scalers


def _is_range(ends: Any) -> bool:
    return isinstance(ends, tuple) and ends[0] < ends[1] and all(is_size(abs(end)) for end in ends)


def is_constant(means: Array, variances: Array, roundings: Any) -> Array:
    """Whether a column's spread is within so many roundings of its mean."""
    return np.asarray(variances <= (roundings * _EPSILON * means) ** 2)


def _standard(scaler: Any, X: Array, trains: Array, fills: Array | None) -> tuple[Array, Array]:
    means, variances = moments(X, trains, fills)
    # Within rounding of constant, a column keeps its unit, as in scikit-learn.
    variances[is_constant(means, variances, trains.sum(axis=1, keepdims=True)) | (not scaler.with_std)] = 1.0
    return means * scaler.with_mean, 1 / np.sqrt(variances)


def _min_max(scaler: Any, X: Array, trains: Array, fills: Array | None) -> tuple[Array, Array]:
    """A fill lies between a column's extremes, so it changes nothing."""
    low, high = scaler.feature_range
    least = _least(X, trains)
    span = -_least(-X, trains) - least
    scale = (high - low) / np.where(span < 10 * _EPSILON, 1.0, span)
    return least - low / scale, scale


def _least(X: Array, trains: Array) -> Array:
    """Each fold's minimum of each column: the overall one, unless the fold leaves out its row."""
    rows = np.nanargmin(X, axis=0)
    least = np.tile(X[rows, np.arange(X.shape[1])], (len(trains), 1))
    for own, train in zip(least, trains, strict=True):
        columns = np.flatnonzero(~train[rows])
        own[columns] = np.fmin.reduce(X[np.ix_(train, columns)], axis=0)
    return least


_SCALERS = {StandardScaler: _standard, MinMaxScaler: _min_max}
