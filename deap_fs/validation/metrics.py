"""Metrics over a whole population at once, in scikit-learn's sign.

Each takes the `Truth` and predictions of shape (members, rows, values), and returns (members, segments).
A segment is a fold, or all the folds pooled. A member's result never depends on the other members.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array


@dataclass(frozen=True)
class Truth:
    values: Array  # (rows,) class numbers, or (rows, outputs)
    weights: Array  # (rows,)
    sizes: Array  # (segments,)
    classes: Array | None

    def __post_init__(self) -> None:
        # Metrics multiply up to four sums of weights. A power of two keeps them in range, and rounds nothing.
        exponent = np.frexp(self.weights.max(initial=0.0))[1]
        object.__setattr__(self, "weights", np.ldexp(self.weights, 1 - exponent))
        if self.classes is None:
            limits.check_magnitudes("y", self.values)

    @cached_property
    def starts(self) -> Array:
        starts: Array = np.cumsum(self.sizes) - self.sizes
        return starts

    @cached_property
    def spans(self) -> list[slice]:
        return [slice(start, start + size) for start, size in zip(self.starts, self.sizes, strict=True)]

    @cached_property
    def _totals(self) -> Array:
        return np.add.reduceat(self.weights, self.starts)

    def mean(self, losses: Array) -> Array:
        """The weighted mean over each segment of the last axis."""
        means: Array = np.add.reduceat(losses * self.weights, self.starts, axis=-1) / self._totals
        return means

    def tally(self, labels: Array, weights: Array) -> Array:
        """The weight of each class in each segment: (members, rows) to (members, segments, classes)."""
        assert self.classes is not None
        shape = len(labels), len(self.sizes), len(self.classes)
        segments = np.arange(shape[0])[:, None] * shape[1] + np.repeat(np.arange(shape[1]), self.sizes)
        cells = (segments * shape[2] + labels).ravel()
        cell_weights = np.broadcast_to(weights, labels.shape).ravel()
        return np.bincount(cells, cell_weights, np.prod(shape)).reshape(shape)

    @cached_property
    def actual(self) -> Array:
        return self.tally(self.values[None], self.weights)

    @cached_property
    def variance(self) -> Array:
        """The variance of each output within each segment, of shape (outputs, segments)."""
        means = np.repeat(self.mean(self.values.T), self.sizes, axis=-1)
        return self.mean((self.values.T - means) ** 2)


Metric = Callable[[Truth, Array], Array]


def _ratio(numerator: Array, denominator: Array) -> Array:
    """0 where the denominator is, as in scikit-learn."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def _confusion(truth: Truth, predicted: Array) -> tuple[Array, Array]:
    """The weight that is rightly predicted, and that is predicted at all, of each class."""
    labels = predicted[..., 0].astype(np.intp)
    right = truth.tally(labels, truth.weights * (labels == truth.values))
    return right, truth.tally(labels, truth.weights)


def accuracy(truth: Truth, predicted: Array) -> Array:
    return truth.mean(predicted[..., 0] == truth.values)


def balanced_accuracy(truth: Truth, predicted: Array) -> Array:
    right, _ = _confusion(truth, predicted)
    return _ratio(_ratio(right, truth.actual).sum(axis=-1), (truth.actual > 0).sum(axis=-1))


def f1(truth: Truth, predicted: Array, average: str) -> Array:
    right, claimed = _confusion(truth, predicted)
    shares = {
        "binary": np.asarray(truth.classes) == 1,
        "macro": claimed + truth.actual > 0,
        "weighted": truth.actual,
    }[average]
    return _ratio((_ratio(2 * right, claimed + truth.actual) * shares).sum(axis=-1), shares.sum(axis=-1))


def matthews(truth: Truth, predicted: Array) -> Array:
    right, claimed = _confusion(truth, predicted)

    def spread(a: Array, b: Array) -> Array:
        return np.asarray(a.sum(axis=-1) * b.sum(axis=-1) - (a * b).sum(axis=-1))

    covariance = right.sum(axis=-1) * truth.actual.sum(axis=-1) - (claimed * truth.actual).sum(axis=-1)
    return _ratio(covariance, np.sqrt(spread(claimed, claimed) * spread(truth.actual, truth.actual)))


def log_loss(truth: Truth, predicted: Array) -> Array:
    chances = predicted[:, np.arange(len(truth.values)), truth.values]
    epsilon = np.finfo(float).eps
    return truth.mean(np.log(chances.clip(epsilon, 1 - epsilon)))


def _area(scores: Array, positive: Array, weights: Array) -> Array:
    """The chance that a positive row outranks a negative one, with ties as half."""
    order = scores.argsort(axis=1)
    ordered = np.take_along_axis(scores, order, axis=1)
    positives = (weights * positive)[order]
    negatives = (weights * ~positive)[order]
    opens = np.diff(ordered, axis=1, prepend=-np.inf) != 0  # the first of a run of equal scores

    def ahead_of_run(mass: Array) -> Array:
        return np.maximum.accumulate(np.where(opens, mass.cumsum(axis=1) - mass, 0.0), axis=1)

    margin = (positives * ahead_of_run(negatives) - negatives * ahead_of_run(positives)).sum(axis=1)
    return np.asarray(0.5 + 0.5 * margin / (weights[positive].sum() * weights[~positive].sum()))


def auc(truth: Truth, predicted: Array) -> Array:
    """The area for the second class. With more classes, it is the mean of each class against the rest."""
    columns = {1: -1}
    if predicted.shape[2] > 2:
        columns = {label: label for label in range(predicted.shape[2])}
    areas = [
        sum(
            _area(predicted[:, span, column], truth.values[span] == label, truth.weights[span])
            for label, column in columns.items()
        )
        for span in truth.spans
    ]
    return np.asarray(np.stack(areas, axis=1) / len(columns))


def _errors(truth: Truth, predicted: Array) -> Array:
    """The errors, of shape (members, outputs, rows)."""
    return np.ascontiguousarray((predicted - truth.values).transpose(0, 2, 1))


def _over_outputs(scores: Array) -> Array:
    return np.asarray(sum(scores.transpose(1, 0, 2)) / scores.shape[1])


def mean_squared_error(truth: Truth, predicted: Array) -> Array:
    return -_over_outputs(truth.mean(_errors(truth, predicted) ** 2))


def root_mean_squared_error(truth: Truth, predicted: Array) -> Array:
    return -_over_outputs(np.sqrt(truth.mean(_errors(truth, predicted) ** 2)))


def mean_absolute_error(truth: Truth, predicted: Array) -> Array:
    return -_over_outputs(truth.mean(np.abs(_errors(truth, predicted))))


def max_error(truth: Truth, predicted: Array) -> Array:
    largest = np.maximum.reduceat(np.abs(_errors(truth, predicted)), truth.starts, axis=-1)
    return np.asarray(-largest.max(axis=1))


def r2(truth: Truth, predicted: Array) -> Array:
    errors = truth.mean(_errors(truth, predicted) ** 2)
    return _over_outputs(np.where(truth.variance > 0, 1 - _ratio(errors, truth.variance), errors == 0))


#: By scikit-learn's name for the scorer.
CLASS_METRICS: dict[str, Metric] = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "f1": partial(f1, average="binary"),
    "f1_macro": partial(f1, average="macro"),
    "f1_micro": accuracy,
    "f1_weighted": partial(f1, average="weighted"),
    "matthews_corrcoef": matthews,
    "neg_log_loss": log_loss,
    "roc_auc": auc,
    "roc_auc_ovr": auc,
}
METRICS = CLASS_METRICS | {
    "neg_mean_squared_error": mean_squared_error,
    "neg_root_mean_squared_error": root_mean_squared_error,
    "neg_mean_absolute_error": mean_absolute_error,
    "neg_max_error": max_error,
    "r2": r2,
}
