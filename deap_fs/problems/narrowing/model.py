"""A model that is written for all the columns of a table, as one for any subset of them."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.typing import ColumnsLike, Estimator, TableLike, TargetLike
from deap_fs.problems.narrowing.inputs import Inputs, Table
from deap_fs.problems.narrowing.parts import GRIDS, gets_no_columns, grids_of, is_members, is_model
from deap_fs.problems.narrowing.subset import ColumnSubset
from deap_fs.problems.narrowing.walk import NoColumns, Walk
from deap_fs.validation.columns import Columns

#: The settings under which the wrappers of scikit-learn hold the parts that read X.
_READERS = ("estimator", "regressor", "estimators", "transformer_list")


class _InputsNeeded(Exception):
    """Ends a walk at the first setting that refers to columns."""


def _need_inputs() -> Inputs:
    raise _InputsNeeded


def refers_to_columns(estimator: Any, fit_params: Mapping[str, Any] | None = None) -> bool:
    try:
        Walk(fit_params or {}).narrowed(estimator, ColumnSubset(_need_inputs))
    except (_InputsNeeded, ValueError):  # `check` gives the cause of the latter
        return True
    return False


class Narrowing:
    """`estimator` and `fit_params` are written for all the columns of X."""

    def __init__(self, estimator: Any, fit_params: dict[str, Any], X: Data, y: Any) -> None:
        self._estimator = estimator
        self._fit_params = fit_params
        self._refers = refers_to_columns(estimator, fit_params)
        self._X = X
        self._y = y

    @cached_property
    def _table(self) -> Table:
        return Table(self._X, self._y)

    def _subset(self, mask: Array) -> ColumnSubset:
        return ColumnSubset(lambda: Inputs.of(self._table, np.flatnonzero(mask)))

    def __call__(self, mask: Array) -> tuple[Any, dict[str, Any]]:
        """The estimator and the arguments of its fit for these columns. Copy the estimator to fit it."""
        if not self._refers:
            return self._estimator, self._fit_params
        walk = Walk(self._fit_params)
        return walk.narrowed(self._estimator, self._subset(mask)), walk.arguments

    def check(self) -> None:
        """Raise `ValueError` for a setting that cannot follow its columns."""
        is_kept = np.ones(self._X.shape[1], dtype=bool)
        Walk(self._fit_params, is_trial=True).narrowed(self._estimator, self._subset(is_kept))
        if self._fit_params and len(is_kept) > 1:  # only a real subset shows that a step mixes columns
            is_kept[-1] = False
            with suppress(NoColumns):
                self(is_kept)

    def unread(self) -> Array:
        """The columns that a ColumnTransformer drops before anything reads them."""
        if not self._refers:
            return np.zeros(self._X.shape[1], dtype=bool)
        return ~_read_by(self._estimator, self._table)


def parts_with_positions(transformer: Any, X: Data) -> dict[str, Array]:
    """The columns that each part of a ColumnTransformer reads, by name. Idle parts are left out."""
    table = Table(X, None)
    subset = ColumnSubset(partial(Inputs, table, table, np.arange(table.count)))
    parts = {}
    is_rest = np.ones(table.count, dtype=bool)
    for name, part, columns in transformer.transformers:
        positions = subset._positions(columns)
        is_rest[positions] = False
        if part != "drop" and len(positions):
            parts[name] = positions
    if transformer.remainder != "drop" and is_rest.any():
        parts["remainder"] = np.flatnonzero(is_rest)
    return parts


def _read_by(model: Any, table: Table) -> Array:
    if isinstance(model, ColumnTransformer):
        read = [place for positions in parts_with_positions(model, table.X).values() for place in positions]
        return np.isin(np.arange(table.count), read)
    readers = [_read_by(part, table) for part in _readers_in(model)]
    return np.asarray(np.any(readers or [np.ones(table.count, dtype=bool)], axis=0))


def _readers_in(model: Any) -> list[Any]:
    """The parts that get X, if the model reads it only through them."""
    if isinstance(model, Pipeline):
        return [step for _, step in model.steps if is_model(step)][:1]
    if not type(model).__module__.startswith("sklearn.") or getattr(model, "passthrough", False):
        return []
    readers = []
    for name, value in model.get_params(deep=False).items():
        if name in GRIDS and any(map(_may_change_columns, grids_of(value))):
            return []
        if name in _READERS and not gets_no_columns(model, name):
            readers += [member for _, member in value] if is_members(value) else [value]
    return [reader for reader in readers if is_model(reader)]


def _may_change_columns(grid: Mapping[str, Any]) -> bool:
    values = [value for each in grid.values() if not hasattr(each, "rvs") for value in each]
    are_plain = all(value is None or np.isscalar(value) for value in values)
    return not are_plain or any(value in ("drop", "passthrough") for value in values)


def narrow(
    estimator: Estimator,
    X: TableLike,
    columns: ColumnsLike,
    y: TargetLike | None = None,
    fit_params: Mapping[str, Any] | None = None,
) -> tuple[Estimator, dict[str, Any]]:
    """Rewrite a model that is meant for all the columns of X for some of them, as every search does.

    Settings and fit arguments that refer to columns follow those columns, at any depth of the model. One that
    cannot follow raises `ValueError`. `ColumnSubset` tells how a model of your own takes part.

    Parameters
    ----------
    estimator : estimator
        A model that works on all the columns.
    X : array, sparse matrix or DataFrame of shape (rows, features)
        The table with all the columns.
    columns : column or list of columns
        The subset, by name, by position or as a boolean mask. The columns keep the order that they have in X.
    y : array-like of shape (rows,), optional
        The target. It is needed only if a step that learns from it comes before such a setting.
    fit_params : dict, optional
        Arguments for the estimator's `fit`, such as a validation set.

    Returns
    -------
    estimator : estimator
        An unfitted copy for the subset.
    fit_params : dict
        The arguments for its `fit`.

    Examples
    --------
    >>> from sklearn.ensemble import HistGradientBoostingRegressor
    >>> model = HistGradientBoostingRegressor(categorical_features=[2], monotonic_cst=[1, -1, 0])
    >>> fs.narrow(model, np.eye(3), [1, 2])[0]
    HistGradientBoostingRegressor(categorical_features=[1], monotonic_cst=[-1, 0])
    """
    table = Columns(X)
    mask = np.zeros(table.count, dtype=bool)
    mask[table.positions("columns", columns)] = True
    narrowed, arguments = Narrowing(estimator, dict(fit_params or {}), table.data, y)(mask)
    return clone(narrowed), arguments
