"""The checked features and the matrix of targets that the automatic estimators work on."""

from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.frames import as_pandas
from deap_fs.validation.class_weights import class_weighted
from deap_fs.validation.columns import Columns
from deap_fs.validation.target import Target

_FEWEST_ROWS = 4


def checked_columns(X: Data, least_rows: int = _FEWEST_ROWS) -> Columns:
    columns = Columns(as_pandas(X))
    if columns.rows < least_rows:
        raise ValueError(f"X has {columns.rows} sample(s), but the model needs at least {least_rows}.")
    if isinstance(columns.numbers, np.ndarray):
        limits.check_magnitudes("X", np.nan_to_num(columns.numbers))
    return columns


def checked_target(model: Any, y: Any, rows: int, params: dict[str, Any]) -> Target:
    """`params` are the further arguments of `fit`."""
    for name in params.keys() - {"sample_weight"}:
        raise TypeError(f"{type(model).__name__}.fit does not take {name!r}.")
    target = Target.of(model, y, rows, params.get("sample_weight"))
    target = class_weighted(target, getattr(model, "class_weight", None))
    if target.weights is not None and target.classes is None and target.values is not None:
        # A row without weight may hold a placeholder, which must not set the target's scale.
        is_counted = target.weights[:, None] > 0
        mean = np.average(target.values, axis=0, weights=target.weights)
        return replace(target, values=np.where(is_counted, target.values, mean))
    return target


def target_matrix(target: Target) -> Array:
    """One-hot classes, or standardised outputs."""
    if target.values is None:
        raise ValueError(
            "y must have one class for each row. For several labels a row, use EvolutionarySelector."
        )
    if target.classes is not None:
        return np.asarray(target.values[:, None] == np.arange(len(target.classes)), dtype=float)
    limits.check_magnitudes("y", target.values)
    deviations = target.values.std(axis=0)
    return np.asarray((target.values - target.values.mean(axis=0)) / np.where(deviations > 0, deviations, 1))
