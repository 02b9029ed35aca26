"""The checked target of a supervised problem."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import column_or_1d, get_tags

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array

#: The type of a target that was not given. It has rows to divide, and no values.
_ABSENT = np.dtype([])


@dataclass(frozen=True)
class Target:
    """`y` as given, and as the numbers that metrics and kernels work on."""

    y: Array
    #: The sorted labels; None unless each row has exactly one class.
    classes: Array | None
    #: Class numbers of shape (rows,), or real outputs of shape (rows, outputs); None for other kinds of task.
    values: Array | None
    weights: Array | None

    @classmethod
    def of(cls, estimator: Any, y: Any, rows: int, sample_weight: ArrayLike | None = None) -> "Target":
        tags = get_tags(estimator)
        kind = tags.estimator_type
        if y is None and needs_target(estimator):
            raise ValueError("This requires y to be passed, but the target y is None.")
        if y is None:
            y = np.empty(rows, _ABSENT)
        y = per_row("y", dense(y), rows).copy()
        if y.ndim == 2 and y.shape[1] == 1:
            y = column_or_1d(y, warn=not tags.target_tags.multi_output)
        weights = None if sample_weight is None else _weights(sample_weight, rows)
        if y.dtype.names is not None:  # records, such as the event and the time of a survival target
            return cls(y, None, None, weights)
        missing = np.nonzero(pd.isna(y))[0]
        if len(missing):
            raise ValueError(
                f"y contains NaN: {len(missing)} value(s) are missing, the first in row {missing[0]}."
            )
        if kind == "regressor":
            return cls(y, None, _outputs(y), weights)
        if kind == "classifier" and y.ndim == 1:
            return cls(y, *_classes(y, weights), weights)
        return cls(y, None, None, weights)

    def take(self, rows: Array) -> "Target":
        """The target of some rows. It keeps all the classes."""
        values = None if self.values is None else self.values[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Target(self.y[rows], self.classes, values, weights)

    def class_columns(self) -> list[Array]:
        """The class numbers of each label, where a row may have several. Empty for any other target."""
        if self.classes is not None and self.values is not None:
            return [self.values]
        if self.values is None and self.y.ndim == 2:
            return [pd.factorize(column)[0] for column in self.y.T]
        return []


def needs_target(estimator: Any) -> bool:
    tags = get_tags(estimator)
    return bool(tags.estimator_type in ("classifier", "regressor") or tags.target_tags.required)


def dense(y: Any) -> Array:
    """A target as an array. Several labels a row may come as a sparse matrix."""
    if sparse.issparse(y):
        return np.asarray(y.toarray())
    return np.asarray(y)


def has_several_labels(y: Any) -> bool:
    shape = dense(y).shape
    return len(shape) == 2 and shape[1] > 1


def as_given(y: Array) -> Array | None:
    """Some rows of `Target.y` as a model gets them: None if there is no target."""
    if y.dtype == _ABSENT:
        return None
    return y


def per_row(name: str, values: Any, rows: int) -> Array:
    array = np.asarray(values)
    if array.ndim == 0:
        raise ValueError(f"X has {rows} rows, but {name} has a single value.")
    if len(array) != rows:
        raise ValueError(f"X has {rows} rows, but {name} has {len(array)}.")
    return array


def _weights(sample_weight: ArrayLike, rows: int) -> Array:
    weights = per_row("sample_weight", sample_weight, rows).astype(float)
    if weights.ndim != 1 or not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must be one finite, non-negative number a row, and not all zero.")
    limits.check_magnitudes("sample_weight", weights[:, None])
    return weights


def _outputs(y: Array) -> Array:
    try:
        outputs = y.astype(float).reshape(len(y), -1)
    except ValueError as error:
        raise ValueError(
            f"A regressor needs a numeric target ({error}). Use a classifier for labels."
        ) from None
    if not np.isfinite(outputs).all():
        raise ValueError("y contains infinity.")
    if (outputs == outputs[0]).all():
        raise ValueError(f"y is {y.flat[0]} in all {len(y)} sample(s), so there is nothing to predict.")
    return outputs


def _classes(y: Array, weights: Array | None) -> tuple[Array, Array]:
    if y.dtype.kind == "f" and not (np.isfinite(y) & (y == np.round(y))).all():
        raise ValueError(
            "Unknown label type: y is continuous, but a classifier needs classes. Use a regressor."
        )
    if y.dtype == object and not all(isinstance(label, str) for label in y):
        raise ValueError("Unknown label type: y must be all text, or an array of whole numbers.")
    classes, numbers = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has one class only ({classes[0]}); classification needs at least two.")
    limits.check_classes(len(y), len(classes))
    if weights is not None and not np.ptp(numbers[weights > 0]):
        raise ValueError("sample_weight leaves one class only; classification needs at least two.")
    return classes, numbers
