"""What the kernels of classifiers need to know of the classes."""

from typing import Any

import numpy as np
import sklearn
from sklearn.utils import compute_class_weight

from deap_fs._utils.arrays import Array
from deap_fs._utils.versions import series_of
from deap_fs.kernels import answers
from deap_fs.problems.compiled.magnitudes import LARGEST
from deap_fs.problems.compiled.preprocessing import NotCompiled
from deap_fs.problems.task import Task


def class_counts(task: Task) -> Array:
    """The training rows of each class: (folds, classes)."""
    labels = task.target.values
    classes = task.target.classes
    assert labels is not None
    assert classes is not None
    counts = np.array([np.bincount(labels[train], minlength=len(classes)) for train in task.folds.trains])
    if np.count_nonzero(counts, axis=1).min() < 2:
        raise NotCompiled("a fold trains on one class only")
    return counts


def class_masses(task: Task, weights: Array | None) -> Array:
    """The sum of the weights of each class's training rows: (folds, classes)."""
    if weights is None:
        return class_counts(task)
    labels = task.target.values
    classes = task.target.classes
    assert labels is not None
    assert classes is not None
    return np.array([np.bincount(labels[train], weights[train], len(classes)) for train in task.folds.trains])


def class_weights(class_weight: Any, task: Task, weights: Array | None = None) -> Array:
    """The factor of each class's sample weights: (folds, classes). It is 0 where a fold lacks the class.

    "balanced" evens out the sums of `weights`, or without them the numbers of rows.
    """
    classes = task.target.classes
    assert classes is not None
    factors = (class_counts(task) > 0).astype(float)
    if class_weight is None:
        return factors
    if not isinstance(class_weight, dict | str):
        raise NotCompiled(f"no kernel reproduces class_weight={class_weight!r}")
    if series_of(sklearn) < (1, 7):  # it balances the numbers of rows, whatever their weights
        weights = None
    for own, masses in zip(factors, class_masses(task, weights), strict=True):
        present = own > 0
        try:
            own[present] = compute_class_weight(class_weight, classes=classes[present], y=classes[present])
        except (TypeError, ValueError) as error:
            raise NotCompiled(f"class_weight does not suit a fold: {error}") from error
        if class_weight == "balanced":
            with np.errstate(divide="ignore"):
                own[present] = masses.sum() / (present.sum() * masses[present])
    if not ((factors >= 0) & (factors < LARGEST)).all():
        raise NotCompiled("the weight of a class is negative or extreme")
    return factors


def priors_of(model: Any, counts: Array) -> Array:
    """The model's own priors, or else the share of each class: (folds, classes)."""
    if model.priors is None:
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))
    priors = np.asarray(model.priors, dtype=float)
    if priors.shape != counts.shape[1:] or not (
        counts.all() and priors.min() > 0 and np.isclose(priors.sum(), 1)
    ):
        raise NotCompiled("the priors are not a positive share for each class of every fold")
    return np.tile(priors, (len(counts), 1))


def log_priors(priors: Array) -> Array:
    return np.asarray(np.log(priors, out=np.full_like(priors, answers.NO_CHANCE), where=priors > 0))
