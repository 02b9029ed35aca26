"""What a fit gets besides X: the weights of the rows, and a target that may be scaled on each fold."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.metadata_routing import get_routing_for_object

from deap_fs._utils.arrays import Array
from deap_fs.models.target_scaler import TargetScaler
from deap_fs.problems.compiled.magnitudes import LARGEST
from deap_fs.problems.compiled.preprocessing import EITHER, NotCompiled, anything, require, require_room
from deap_fs.problems.task import Task

_TARGET_SCALERS = (StandardScaler, MinMaxScaler, TargetScaler)


def steps_of(estimator: Any) -> list[Any]:
    """The steps in their order, out of any pipelines and wrappers. The last is the model."""
    if type(estimator) is Pipeline:
        return [step for _, part in estimator.steps for step in steps_of(part)]
    if type(estimator) is TransformedTargetRegressor and estimator.regressor is not None:
        return steps_of(estimator.regressor)
    if estimator is None or isinstance(estimator, str):
        return []
    return [estimator]


def fit_weights(task: Task) -> Array | None:
    """The `sample_weight` of the model's fit. Any other argument of a fit is not compiled."""
    if not task.fit_params:
        return None
    refusal = NotCompiled(f"no kernel reproduces a fit with {', '.join(task.fit_params)}")
    *steps, model = steps_of(task.estimator)
    (name, value), *others = task.fit_params.items()
    path, _, argument = name.rpartition("__")
    if others or argument != "sample_weight":
        raise refusal
    if path:
        is_for_model = path.split("__") == _path_to_model(task.estimator)
    else:  # the model stands alone, or metadata routing delivers the weights
        is_for_model = not any(map(_asks_for_weights, steps)) and (not steps or _asks_for_weights(model))
    if not is_for_model or np.shape(value) != (task.columns.rows,):
        raise refusal

    weights = np.asarray(value, dtype=float)
    if not ((weights >= 0) & (weights < LARGEST)).all():
        raise NotCompiled("a sample weight is negative or extreme")
    if not all(weights[train].any() for train in task.folds.trains):
        raise NotCompiled("all the training rows of a fold have the weight 0")
    return weights


def _path_to_model(estimator: Any) -> list[str]:
    """The steps that the name of a fit's argument goes through. A wrapper of the target adds none."""
    if type(estimator) is Pipeline:
        name, step = estimator.steps[-1]
        return [name, *_path_to_model(step)]
    if type(estimator) is TransformedTargetRegressor:
        return _path_to_model(estimator.regressor)
    return []


def _asks_for_weights(step: Any) -> bool:
    return bool(get_routing_for_object(step).consumes("fit", ["sample_weight"]))


class ScaledTargets:
    """The target as a `TransformedTargetRegressor` hands it to its model on each fold."""

    def __init__(self, scaler: Any, task: Task) -> None:
        y = task.target.values
        assert y is not None
        require_room(len(task.folds) * y.size, y.size)
        scalers = [clone(scaler).fit(y[train]) for train in task.folds.trains]
        #: Of shape (folds, rows, outputs).
        self.values = np.array([np.asarray(each.transform(y)) for each in scalers])
        # Each scaler is linear, so two points give the way back.
        points = np.outer([0.0, 1.0], np.ones(y.shape[1]))
        ends = np.array([each.inverse_transform(points.copy()) for each in scalers])
        self._shifts = ends[:, 0].repeat(task.folds.sizes, axis=0)
        self._scales = (ends[:, 1] - ends[:, 0]).repeat(task.folds.sizes, axis=0)

    @classmethod
    def of(cls, task: Task) -> "ScaledTargets | None":
        """None if the model gets the target as it is."""
        parts = [task.estimator, *task.estimator.get_params().values()]
        wrappers = [part for part in parts if type(part) is TransformedTargetRegressor]
        if not wrappers:
            return None
        wrapper, *others = wrappers
        scaler = wrapper.transformer
        if others or type(scaler) not in _TARGET_SCALERS:
            raise NotCompiled("no kernel reproduces this transformation of the target")
        require(wrapper, regressor=anything, transformer=anything, check_inverse=EITHER)
        require(scaler, with_mean=EITHER, with_std=EITHER)
        return cls(scaler, task)

    def restore(self, predictions: Array) -> None:
        """Bring predictions of shape (members, test rows, outputs) back to the target's unit, in place."""
        predictions *= self._scales
        predictions += self._shifts
