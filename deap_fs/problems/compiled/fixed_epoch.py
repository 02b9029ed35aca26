"""Reproduces `FixedEpochMLPRegressor` and `FixedEpochMLPClassifier`, with their own training kernel."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax

from deap_fs._utils.arrays import Array
from deap_fs.kernels.network import backprop_subsets
from deap_fs.kernels.network.backprop import Training
from deap_fs.models.fixed_epoch import training_of
from deap_fs.problems.compiled.adjustable import Adjustable, with_attributes
from deap_fs.problems.compiled.preprocessing import Preprocessed, anything
from deap_fs.problems.task import Task


class _Lesson(NamedTuple):
    """What a fold's network learns. A class that the training rows lack has no output."""

    outputs: Array
    targets: Array  # (all rows, outputs)
    training: Training


class Predictor(Adjustable):
    settable = dict.fromkeys(("hidden_layer_sizes", "epochs", "learning_rate", "momentum", "alpha"), anything)

    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        values = task.target.values
        classes = task.target.classes
        assert values is not None
        self._model = model
        self._data = data
        self._folds = task.folds
        self._is_classifier = classes is not None
        self._method = task.scoring.method
        if classes is None:
            targets = values
            outputs = [tuple(range(values.shape[1]))] * len(task.folds)
        else:
            targets = np.equal.outer(values, np.arange(len(classes))).astype(float)
            outputs = [tuple(np.unique(values[train])) for train in task.folds.trains]
        lessons = {
            own: _Lesson(np.array(own), targets.take(own, axis=1), training_of(model, len(own)))
            for own in set(outputs)
        }
        self._lessons = [lessons[own] for own in outputs]
        self._width = targets.shape[1]

    def with_settings(self, **values: Any) -> Self:
        model = with_attributes(self._model, values)
        trainings = {size: training_of(model, size) for size in {len(own.outputs) for own in self._lessons}}
        predictor = copy(self)
        predictor._lessons = [own._replace(training=trainings[len(own.outputs)]) for own in self._lessons]
        return predictor

    def __call__(self, masks: Array, out: Array) -> None:
        scores = np.full((*out.shape[:2], self._width), -np.inf)
        start = 0
        for fold, ((train, test), lesson) in enumerate(zip(self._folds, self._lessons, strict=True)):
            X = self._data.of_fold(fold, np.concatenate([train, test]))
            outputs = np.empty((len(masks), len(test), len(lesson.outputs)))
            backprop_subsets.predict(masks, X, lesson.targets[train], lesson.training, outputs)
            scores[:, start : start + len(test), lesson.outputs] = outputs
            start += len(test)
        if not self._is_classifier:
            out[:] = scores
        elif self._method == "predict":
            out[..., 0] = scores.argmax(axis=2)
        else:
            out[:] = softmax(scores, axis=2)
