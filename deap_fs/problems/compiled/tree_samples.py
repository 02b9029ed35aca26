"""The rows that each tree learns from: their weights, and the size of a bootstrap sample."""

from numbers import Integral
from typing import Any

import numpy as np
import sklearn
from sklearn.ensemble import BaseEnsemble

from deap_fs._utils.arrays import Array
from deap_fs._utils.versions import series_of
from deap_fs.kernels.trees.records import Sampling
from deap_fs.problems.compiled.classes import class_weights
from deap_fs.problems.compiled.magnitudes import LARGEST, SMALLEST
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessed
from deap_fs.problems.task import Task


def is_class_weight(model: Any, value: Any) -> bool:
    if isinstance(value, str):
        return value == "balanced" or (value == "balanced_subsample" and isinstance(model, BaseEnsemble))
    return isinstance(value, dict)


def sampling_of(model: Any, data: Preprocessed, task: Task) -> Sampling:
    folds, rows = data.trains.shape
    weights = np.ones(rows)
    if data.weights is not None:
        weights = np.array(data.weights)
    labels = np.zeros(rows, np.uint32)
    factors = np.ones((folds, 1))
    if task.target.classes is not None:
        labels = np.array(task.target.values, np.uint32)
        factors = np.ones((folds, len(task.target.classes)))

    draws_rows = getattr(model, "bootstrap", False)
    rule = getattr(model, "class_weight", None)
    balances_sample = draws_rows and rule == "balanced_subsample"
    has_factors = rule is not None and not balances_sample
    is_weighted = has_factors or data.weights is not None
    if is_weighted and isinstance(model, BaseEnsemble) and series_of(sklearn) < (1, 9):
        raise NotCompiled("before scikit-learn 1.9, a forest uses weights in another way than the kernel")
    if has_factors:
        factors = _class_factors(model, data, task)
    draws = np.zeros(folds, np.intp)
    for fold, train in enumerate(task.folds.trains):
        own = weights[train] * factors[fold, labels[train]]
        if not SMALLEST < own.max() < LARGEST:
            raise NotCompiled("the weights of a fold are extreme or all 0")
        if draws_rows:
            draws[fold] = _sample_size(model.max_samples, own)
    return Sampling(data.trains, weights, labels, factors, draws, is_weighted, balances_sample)


def _class_factors(model: Any, data: Preprocessed, task: Task) -> Array:
    """A forest balances the weights of the classes, and a single tree their numbers of rows."""
    if isinstance(model, BaseEnsemble) and isinstance(model.class_weight, str):
        return class_weights("balanced", task, data.weights)
    return class_weights(model.class_weight, task)


def _sample_size(max_samples: float | None, weights: Array) -> int:
    if max_samples is None:
        return len(weights)
    size = max_samples
    if not isinstance(max_samples, Integral):
        size = max_samples * weights.sum()
    if size >= 2**31:
        raise NotCompiled("a bootstrap sample would be too large")
    return max(int(size), 1)
