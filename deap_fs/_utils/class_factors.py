"""The weight of each class, as `class_weight` gives it in scikit-learn."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from deap_fs._utils.arrays import Array

BALANCED = "balanced"
ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None


def class_factors(class_weight: Any, classes: Array, masses: Array) -> Array:
    """The weight of each class, from the number or the total weight of its rows."""
    if isinstance(class_weight, str) and class_weight == BALANCED:
        share = masses.sum() / np.count_nonzero(masses)
        return np.asarray(np.divide(share, masses, out=np.zeros(len(masses)), where=masses > 0))
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be 'balanced' or a weight for each class, not {class_weight!r}.")
    if not all(isinstance(each, Real) and 0 < float(each) < np.inf for each in class_weight.values()):
        raise ValueError(f"class_weight must give each class a number above 0; got {class_weight!r}.")
    labels = classes.tolist()
    # A fold may lack a class. A wrong name shows in that another class has no weight.
    if (unknown := class_weight.keys() - labels) and set(labels) - class_weight.keys():
        raise ValueError(f"class_weight names {min(unknown, key=str)!r}, which is not among {labels}.")
    return np.array([class_weight.get(label, 1.0) for label in labels], dtype=float)
