"""Sets up the kernel of `GaussianNB`."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.kernels import answers
from deap_fs.kernels.bayes.predict import Model, make_scratch, predict
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, each
from deap_fs.problems.compiled.classes import class_counts, class_masses, log_priors, priors_of
from deap_fs.problems.compiled.layout import FoldLayout
from deap_fs.problems.compiled.moments import moments
from deap_fs.problems.compiled.preprocessing import (
    NotCompiled,
    Preprocessed,
    anything,
    is_size,
    require,
    require_room,
)
from deap_fs.problems.task import Task

_ANSWERS = {"predict": answers.LABEL, "predict_proba": answers.POSTERIOR}
_LEAST_MASS = 1e-8


class Predictor(Adjustable):
    takes_weights = True
    settable: ClassVar[Settable] = {"var_smoothing": is_size}
    per_mask = ("var_smoothing",)

    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        require(model, priors=anything, var_smoothing=is_size)
        if task.scoring.method not in _ANSWERS:
            raise NotCompiled(f"no kernel reproduces {task.scoring.method}")
        counts = class_counts(task)
        layout = FoldLayout(data, task.folds)
        # Each class has moments for each fold, but without missing cells the folds that agree share them.
        samples = counts.size
        if not data.has_missing:
            samples = np.minimum(counts.max(axis=0), len(counts)).sum()
        require_room(2 * samples * data.X.shape[1], data.X.size)
        if data.weights is not None:
            counts = class_masses(task, data.weights)
            if ((counts > 0) & (counts <= _LEAST_MASS)).any():
                raise NotCompiled("GaussianNB takes so small a weight of a class for 0")
        self.var_smoothing = model.var_smoothing
        self._design = layout.design(data.scales)
        self._model = Model(
            _ANSWERS[task.scoring.method],
            data.scales,
            layout.variances * data.scales**2,
            *_class_moments(data, task, counts, layout.origin),
            log_priors(priors_of(model, counts)),
        )

    def __call__(self, masks: Array, out: Array) -> None:
        smoothings = each(self.var_smoothing, masks)
        predict(masks, smoothings, self._design, self._model, make_scratch(self._design, self._model), out)


def _class_moments(data: Preprocessed, task: Task, counts: Array, origin: Array) -> tuple[Array, Array]:
    """The moments of each distinct sample of a class, and which sample each fold has of each class.

    Under leave-one-out all but one class keep all their rows, so the table is about twice the size of X.
    """
    samples = np.zeros(counts.shape, np.uint64)
    parts = []
    seen = 0
    for label, present in enumerate(counts.T > 0):
        rows = np.asarray(task.target.values == label)
        trains = data.trains[np.ix_(present, rows)]
        codes = np.arange(len(trains))
        if not data.has_missing:
            codes = pd.factorize(np.array([row.tobytes() for row in trains], object))[0]
        firsts = np.unique(codes, return_index=True)[1]
        samples[present, label] = seen + codes
        seen += len(firsts)
        parts.append((rows, trains[firsts], np.flatnonzero(present)[firsts]))

    table = np.empty((len(origin), seen, 2))
    start = 0
    for rows, trains, folds in parts:
        if len(folds):
            fills = data.fills[folds] - origin if data.has_missing else None
            own = table[:, start : start + len(folds)].T
            weights = None if data.weights is None else data.weights[rows]
            own[0], own[1] = moments(data.X[rows] - origin, trains, fills, weights=weights)
            start += len(folds)
    return table, samples
