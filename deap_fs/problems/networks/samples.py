"""The rows that a network learns from: checked, standardised, and divided for validation."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit
from sklearn.utils import check_array

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.checks import check_choice, check_float
from deap_fs.problems.networks.layers import Weights
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.ordered_folds import forward_splits
from deap_fs.validation.target import Target

_TASKS = {"regression": DummyRegressor(), "classification": DummyClassifier()}
#: From this many distinct rows on, `validation_fraction="auto"` holds a tenth out.
ENOUGH_TO_VALIDATE = 1000
#: Up to this magnitude, and down to its inverse, a column's deviation and the inverse of that are finite.
_MAGNITUDE = 1e290


@dataclass(frozen=True)
class Samples:
    """Row-aligned arrays. Classes are coded as `kernels.network.forward` takes them."""

    inputs: Array
    targets: Array
    weights: Array

    def __getitem__(self, rows: Array) -> "Samples":
        return Samples(self.inputs[rows], self.targets[rows], self.weights[rows])

    def __len__(self) -> int:
        return len(self.inputs)

    def with_inputs(self, columns: Array) -> "Samples":
        return Samples(self.inputs[:, columns], self.targets, self.weights)

    @property
    def shares(self) -> Array:
        return np.asarray(self.weights / self.weights.sum())

    @property
    def variance(self) -> float:
        """The variance of the targets, summed over the outputs."""
        return float(self.shares @ np.square(self.targets - self.shares @ self.targets).sum(axis=1))

    def distinct(self) -> "Samples":
        """Equal rows as one of their total weight, in an order of their own, and none of weight zero.

        So neither the order of the rows, nor repeating one instead of weighing it, changes a search.
        """
        kept = self[self.weights > 0]
        table = np.ascontiguousarray(np.hstack([kept.inputs, kept.targets]))
        keys = table.view(f"V{table[0].nbytes}").ravel()
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        return Samples(kept.inputs[first], kept.targets[first], np.bincount(which, kept.weights))


def read(X: Data, y: Any, task: str, sample_weight: ArrayLike | None) -> tuple[Columns, Target, Samples]:
    kind = check_choice("task", task, _TASKS)
    columns = Columns(X, keep_frame=False)
    text = np.flatnonzero(columns.is_text)
    if len(text):
        raise ValueError(f"X contains text, in {columns.listed(text)}. Encode it first, as by OneHotEncoder.")
    if len(columns.missing):
        raise ValueError(
            f"X contains NaN, in {columns.listed(columns.missing)}. Fill it in first, as by SimpleImputer."
        )
    target = Target.of(kind, y, columns.rows, sample_weight)
    targets = target.values
    if targets is None:
        raise ValueError(f"Classification needs one label a row, but y has shape {target.y.shape}.")
    if target.classes is not None:
        targets = np.where(targets[:, None] == np.arange(len(target.classes)), 1.0, -1.0)
        if len(target.classes) == 2:
            targets = targets[:, 1:]
    weights = np.ones(columns.rows) if target.weights is None else target.weights
    inputs = check_array(columns.numbers, input_name="X", ensure_all_finite=False)
    return columns, target, Samples(inputs, targets, weights)


def held_out(
    samples: Samples, fraction: Any, classify: bool, groups: Any, seed: int, ordered: bool
) -> tuple[Array, Array]:
    """The training rows and the validation rows, of which there may be none."""
    rows = np.arange(len(samples))
    if isinstance(fraction, str) and fraction == "auto":
        fraction = 0.1 * (len(rows) >= ENOUGH_TO_VALIDATE)
    if fraction is None or not check_float('validation_fraction, unless "auto",', fraction, high=0.5):
        return rows, rows[:0]
    if ordered:
        train, test = _last_rows(len(rows), fraction, groups)
    else:
        train, test = _random_rows(samples, fraction, classify, groups, seed)
    if not (samples.weights[train].any() and samples.weights[test].any()):
        raise ValueError("sample_weight is zero on all the rows on one side of the validation split.")
    return train, test


def _last_rows(rows: int, fraction: float, groups: Any) -> tuple[Array, Array]:
    ((train, test),) = forward_splits(rows, 1, math.ceil(fraction * rows), groups)
    if not (len(train) and len(test)):
        raise ValueError("The last rows cannot be held out with every group on one side. Give no groups.")
    return train, test


def _random_rows(
    samples: Samples, fraction: float, classify: bool, groups: Any, seed: int
) -> tuple[Array, Array]:
    labels = (samples.targets > 0) @ np.arange(1, samples.targets.shape[1] + 1) * classify
    stratify = classify and np.unique(labels, return_counts=True)[1].min() * fraction >= 1
    kind = ShuffleSplit
    if groups is not None:
        kind = GroupShuffleSplit
    elif stratify:
        kind = StratifiedShuffleSplit
    target = Target(labels, None, None, None)
    (split,) = Folds(kind(1, test_size=fraction), samples.inputs, target, groups, seed)
    return split


class Scaling:
    """Standardises the inputs, and a regression's targets, and carries weights between the two scales."""

    def __init__(self, samples: Samples, classify: bool) -> None:
        limits.check_magnitudes("X", samples.inputs, _MAGNITUDE)
        limits.check_magnitudes("y", samples.targets, _MAGNITUDE)
        self._x_mean, self._x_scale = _moments(samples.inputs, samples.shares)
        self._y_mean, self._y_scale = _moments(samples.targets, samples.shares)
        if classify:
            self._y_mean[:] = 0.0
            self._y_scale[:] = 1.0

    def __call__(self, samples: Samples) -> Samples:
        inputs = (samples.inputs - self._x_mean) * _inverse(self._x_scale)
        return Samples(inputs, (samples.targets - self._y_mean) * _inverse(self._y_scale), samples.weights)

    def to_raw(self, coefs: list[Array], intercepts: list[Array]) -> Weights:
        """The same network for the user's own units. A constant column gets no weight."""
        coefs = [part.copy() for part in coefs]
        intercepts = [part.copy() for part in intercepts]
        coefs[0] *= _inverse(self._x_scale)[:, None]
        intercepts[0] -= self._x_mean @ coefs[0]
        coefs[-1] *= self._y_scale
        intercepts[-1] = intercepts[-1] * self._y_scale + self._y_mean
        return coefs, intercepts

    def to_standard(self, coefs: list[Array], intercepts: list[Array]) -> Weights:
        coefs = [part.copy() for part in coefs]
        intercepts = [part.copy() for part in intercepts]
        intercepts[-1] = (intercepts[-1] - self._y_mean) * _inverse(self._y_scale)
        coefs[-1] *= _inverse(self._y_scale)
        intercepts[0] += self._x_mean @ coefs[0]
        coefs[0] *= self._x_scale[:, None]
        return coefs, intercepts


def _moments(matrix: Array, shares: Array) -> tuple[Array, Array]:
    """Each column's mean and deviation, which is 0 if it is within rounding. No BLAS: its threads round."""
    peak = np.abs(matrix).max(axis=0)
    small = matrix * _inverse(peak)  # its squares cannot overflow
    mean = np.einsum("i,ij->j", shares, small)
    deviation = np.sqrt(np.einsum("i,ij->j", shares, (small - mean) ** 2))
    return mean * peak, np.where(deviation > 1e-13, deviation * peak, 0.0)


def _inverse(scale: Array) -> Array:
    return np.asarray(1 / np.where(scale > 0, scale, np.inf))
