"""What support vector machines and kernel ridge regression share: the kernel function and its input."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from deap_fs.kernels.design import Design
from deap_fs.kernels.svm import points
from deap_fs.problems.compiled.adjustable import Settable
from deap_fs.problems.compiled.layout import FoldLayout
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessed, is_size
from deap_fs.problems.task import Task

KINDS = {
    "linear": points.LINEAR,
    "poly": points.POLYNOMIAL,
    "polynomial": points.POLYNOMIAL,
    "rbf": points.RBF,
}
_GAMMA_RULES = {"scale": points.PER_VARIANCE, "auto": points.PER_FEATURE, None: points.PER_FEATURE}
_HIGHEST_DEGREE = 100
#: With fewer of its cells stored, a wide sparse table has quicker products than a dense one.
_LEAST_DENSITY = 0.03
_WIDE = 200


def is_degree(value: Any) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) <= _HIGHEST_DEGREE


def is_offset(value: Any) -> bool:
    return isinstance(value, Real) and is_size(abs(value))


#: The settings of the kernel function that a predictor can change.
KERNEL_SETTINGS: Settable = {"gamma": is_size, "degree": is_degree, "coef0": is_offset}


def with_kernel_settings(features: points.Features, values: dict[str, Any]) -> points.Features:
    degree = int(values.get("degree", features.degree))
    return features._replace(degree=degree, coef0=float(values.get("coef0", features.coef0)))


def gamma_number(model: Any) -> float:
    """The number to which the rule of gamma is applied."""
    if model.gamma in _GAMMA_RULES:
        return 1.0
    return float(model.gamma)


def features_of(
    model: Any, data: Preprocessed, task: Task, layout: FoldLayout, design: Design
) -> points.Features:
    numbers = task.columns.numbers
    is_wide = task.columns.count > _WIDE
    if sparse.issparse(numbers) and is_wide and numbers.size < _LEAST_DENSITY * data.X.size:
        raise NotCompiled("X is so sparse that scikit-learn's sparse products are quicker")
    lowest, highest = data.table.extremes
    return points.Features(
        KINDS[model.kernel],
        _GAMMA_RULES.get(model.gamma, points.AS_GIVEN),
        int(model.degree),
        float(model.coef0),
        design.columns,
        design.fills,
        data.scales,
        (layout.origin - data.shifts) * data.scales,
        (data.moments[0] - data.shifts) * data.scales,
        layout.variances * data.scales**2,
        np.maximum(highest - layout.origin, layout.origin - lowest),
    )
