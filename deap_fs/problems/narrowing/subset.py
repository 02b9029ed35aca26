"""The rules by which one value follows its columns into a subset."""

from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Integral, Number
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from deap_fs._utils.arrays import Array
from deap_fs._utils.frames import is_frame, take_columns
from deap_fs.problems.narrowing.inputs import Inputs


class ColumnSubset:
    """The columns that a model gets in one subset, and the rules by which its settings follow them.

    A model of your own names its settings and fit arguments that refer to columns in the class attribute
    `column_settings`. Each name has a rule: one of the methods `columns`, `each`, `groups` and `table`, or a
    function of your own that takes the subset and the value, and returns the new value. None says that a
    setting does not refer to columns. A search makes these objects, and you only receive them.

    Parameters
    ----------
    inputs : callable
        Finds the model's input. It is called only if a rule needs that.

    Attributes
    ----------
    kept : ndarray of int
        For each column that the model gets now, its position when all the columns are selected.
    names : list of str
        The names of the columns that the model gets when all are selected.

    Examples
    --------
    >>> from sklearn.base import BaseEstimator
    >>> class Model(BaseEstimator):
    ...     column_settings = {"logged": fs.ColumnSubset.columns, "units": fs.ColumnSubset.each}
    ...     def __init__(self, logged=None, units=None):
    ...         self.logged = logged
    ...         self.units = units
    >>> fs.narrow(Model(logged=[0, 2], units=["m", "s", "kg"]), np.eye(3), [1, 2])[0]
    Model(logged=[1], units=['s', 'kg'])
    """

    def __init__(self, inputs: Callable[[], Inputs]) -> None:
        self._find_inputs = inputs

    @cached_property
    def _inputs(self) -> Inputs:
        return self._find_inputs()

    @property
    def kept(self) -> Array:
        """For each column that the model gets now, its position when all the columns are selected."""
        return self._inputs.kept

    @property
    def names(self) -> list[str]:
        """The names of the columns that the model gets when all are selected."""
        return self._inputs.whole.names

    def columns(self, value: object) -> object:
        """Follow some columns: names, positions, a boolean mask, a slice, or a function of X that gives them.

        Columns that the subset lacks are left out.
        """
        listed = self._listed(value)
        if _is_mask(listed):
            return self.each(listed)
        followed = list(self._follow(listed).values())
        if followed and isinstance(value, str | Integral):
            return followed[0]
        if isinstance(value, np.ndarray) and followed:
            return np.array(followed)
        return followed

    def each(self, value: object) -> object:
        """Follow a sequence with a value for each column, or a mapping from columns to values.

        A single number or word holds for all the columns, and stays.
        """
        values: Any = value
        if isinstance(value, Mapping):
            return {new: value[old] for old, new in self._follow(list(value)).items()}
        if isinstance(value, str | Number) or callable(value) or getattr(value, "shape", None) == ():
            return value
        self._check_count(len(values), "values")
        if isinstance(values, pd.Series):
            return values.iloc[self.kept]
        if isinstance(values, np.ndarray):
            return values[self.kept]
        chosen = [values[place] for place in self.kept.tolist()]
        if isinstance(value, tuple):
            return tuple(chosen)
        return chosen

    def groups(self, value: object) -> object:
        """Follow several lists of columns, such as those that may interact. A list may become empty."""
        groups: Any = value
        if isinstance(value, str):
            return value
        return [self.columns(list(group)) for group in groups]

    def table(self, value: object) -> object:
        """Follow other rows with the same columns, such as a validation set. A word or a function stays."""
        table: Any = value
        if isinstance(value, str) or callable(value):
            return value
        if not (is_frame(table) or sparse.issparse(table)):
            table = np.asarray(table)
        self._check_count(table.shape[-1], "columns")
        if not self._inputs.is_cut():
            raise ValueError("a step before it mixes the columns, so each subset would need other cells")
        if sparse.issparse(table):
            return take_columns(table.tocsr(), self.kept)
        if is_frame(table):
            return take_columns(table, self.kept)
        return table[..., self.kept]

    def _check_count(self, count: int, what: str) -> None:
        if count != len(self.names):
            raise ValueError(f"it has {count} {what}, but the model's input has {len(self.names)} columns")

    def _listed(self, value: Any) -> Any:
        """Any notation for columns as a sequence of names, of positions, or of truth values."""
        if callable(value):
            value = value(self._inputs.whole.X)
        if isinstance(value, str | Integral):
            return [value]
        if isinstance(value, np.ndarray):
            return value
        if not isinstance(value, slice):
            return list(value)
        if not (isinstance(value.start, str) or isinstance(value.stop, str)):
            return list(range(len(self.names))[value])
        start = stop = None
        if value.start is not None:
            start = self._position(value.start)
        if value.stop is not None:  # a slice of names includes its end
            stop = self._position(value.stop) + 1
        return self.names[start:stop]

    def _positions(self, value: Any) -> Array:
        """Where these columns are when all are selected."""
        listed = self._listed(value)
        if _is_mask(listed):
            self._check_count(len(listed), "values")
            return np.flatnonzero(listed)
        return np.array([self._position(column) for column in listed], dtype=np.intp)

    def _position(self, column: Any) -> int:
        whole = self._inputs.whole
        if isinstance(column, Integral) and -whole.count <= int(column) < whole.count:
            return int(column) % whole.count
        if isinstance(column, str) and column in whole.places:
            return whole.places[column]
        if isinstance(column, str) and whole.labels is None:
            raise ValueError(f"it names the column {column!r}, but the model's input is not a frame")
        raise ValueError(f"the model's input has {whole.count} columns, and {column!r} is none of them")

    def _follow(self, columns: Any) -> dict[Any, Any]:
        """For each of the columns that the subset has, what it is called there."""
        followed: dict[Any, Any] = {}
        if not len(columns):
            return followed
        places = self._inputs.new_places()
        labels = self._inputs.narrow.labels or self._inputs.narrow.names
        for column in columns:
            place = int(places[self._position(column)])
            if place >= 0:
                followed[column] = labels[place] if isinstance(column, str) else place
        return followed


def _is_mask(listed: Any) -> bool:
    return len(listed) > 0 and all(isinstance(each, bool | np.bool_) for each in listed)
