"""The weights of the classes, as weights of the rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs._utils.class_factors import class_factors
from deap_fs.validation.target import Target


def class_weighted(target: Target, class_weight: Any) -> Target:
    """The target, with each row's weight multiplied by that of its class."""
    if class_weight is None:
        return target
    if target.classes is None or target.values is None:
        raise ValueError("class_weight needs a target with one class for each row.")
    masses = np.bincount(target.values, target.weights, len(target.classes))
    weights = class_factors(class_weight, target.classes, masses)[target.values]
    if target.weights is not None:
        weights = weights * target.weights
    return replace(target, weights=weights)


def row_weights(classifier: Any, class_weight: Any, y: Any, sample_weight: Any) -> Any:
    """The `sample_weight` of a fit that also weighs the classes."""
    if class_weight is None:
        return sample_weight
    return class_weighted(Target.of(classifier, y, len(y), sample_weight), class_weight).weights
