"""The imputer and the scaler of a pipeline, fitted once for each fold on all the columns.

Both treat each column alone, so what they learn holds for every subset.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from deap_fs.arrays import Array
from deap_fs.problems.task import Task

_EPSILON = np.finfo(float).eps
_MOST_CELLS = 200_000_000


class NotCompiled(Exception):
    """No kernel reproduces this; the message says why."""


def require(estimator: Any, **allowed: Any) -> None:
    """Raise `NotCompiled` unless each parameter of `estimator` has its default or an allowed value.

    An allowance is a tuple of values, or a test. So a parameter that scikit-learn adds later is safe.
    """
    defaults = type(estimator)().get_params(deep=False)
    for name, value in estimator.get_params(deep=False).items():
        rule = allowed.get(name, ())
        plain = not isinstance(value, np.ndarray)
        if value is not defaults[name] and not (
            rule(value) if callable(rule) else plain and value in (defaults[name], *rule)
        ):
            raise NotCompiled(f"no kernel reproduces {type(estimator).__name__}({name}={value!r})")


def anything(value: Any) -> bool:
    return True


@dataclass(frozen=True)
class Preprocessed:
    """On fold f a cell x becomes `(x - shifts[f]) * scales[f]`, where a missing x is `fills[f]`."""

    X: Array
    fills: Array
    shifts: Array
    scales: Array
    has_missing: bool
    is_scaled: bool
    #: Columns that are left to scikit-learn, such as one that a fold's training rows lack entirely.
    awkward: Array

    def of_fold(self, fold: int, rows: Array) -> Array:
        values = self.X[rows]
        if self.has_missing:
            values = np.where(np.isnan(values), self.fills[fold], values)
        return np.asarray((values - self.shifts[fold]) * self.scales[fold])


def preprocess(task: Task, steps: list[Any], usable: Array) -> Preprocessed:
    """`usable` marks the columns that a search may choose."""
    columns = task.columns
    imputers, scalers = _sorted_steps(steps)
    if max(columns.rows, 3 * len(task.folds)) * columns.count > _MOST_CELLS:
        raise NotCompiled("the data is too large to hold as dense tables")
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
    X[:, awkward] = 0.0
    gaps = columns.missing[~awkward[columns.missing]]

    fills, shifts = np.zeros((2, len(task.folds), columns.count))
    scales = np.ones_like(fills)
    for fold, train in enumerate(task.folds.trains if steps else ()):
        rows = X[train]
        for step in steps:
            if step in scalers:
                shifts[fold], scales[fold] = _SCALERS[type(step)](step, rows)
            elif len(gaps):
                fills[fold, gaps] = (np.nanmean if step.strategy == "mean" else np.nanmedian)(
                    rows[:, gaps], axis=0
                )
                rows = np.where(np.isnan(rows), fills[fold], rows)
    return Preprocessed(
        np.ascontiguousarray(X),
        fills,
        shifts,
        scales,
        bool(len(gaps)),
        bool(scalers),
        np.flatnonzero(awkward),
    )


def _sorted_steps(steps: list[Any]) -> tuple[list[Any], list[Any]]:
    either = (True, False)
    allowed: dict[type, dict[str, Any]] = {
        SimpleImputer: {"strategy": ("median",), "copy": either, "keep_empty_features": either},
        StandardScaler: {"with_mean": either, "with_std": either, "copy": either},
        MinMaxScaler: {
            "feature_range": lambda ends: isinstance(ends, tuple) and ends[0] < ends[1],
            "copy": either,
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


def _standard(scaler: Any, rows: Array) -> tuple[Any, Any]:
    mean, variance, count = rows.mean(axis=0), rows.var(axis=0), len(rows)
    if np.isnan(mean).any():  # the imputer comes after
        mean, variance, count = (
            np.nanmean(rows, axis=0),
            np.nanvar(rows, axis=0),
            (~np.isnan(rows)).sum(axis=0),
        )
    # Within rounding of constant, a column keeps its unit, as in scikit-learn.
    constant = variance <= count * _EPSILON * variance + (count * mean * _EPSILON) ** 2
    return mean * scaler.with_mean, 1 / np.sqrt(np.where(constant | (not scaler.with_std), 1.0, variance))


def _min_max(scaler: Any, rows: Array) -> tuple[Any, Any]:
    low, high = scaler.feature_range
    least = np.nanmin(rows, axis=0)
    span = np.nanmax(rows, axis=0) - least
    scale = (high - low) / np.where(span < 10 * _EPSILON, 1.0, span)
    return least - low / scale, scale


_SCALERS = {StandardScaler: _standard, MinMaxScaler: _min_max}
