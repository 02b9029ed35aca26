"""Scores subsets with the kernel that reproduces the estimator."""

import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.threads import Threaded
from deap_fs.kernels.simd.singles import LANES
from deap_fs.models.fixed_epoch import FixedEpochMLPClassifier, FixedEpochMLPRegressor
from deap_fs.models.one_hot import OneHotText
from deap_fs.models.tied_neighbors import TiedNeighborsClassifier, TiedNeighborsRegressor
from deap_fs.models.tuned_pls import TunedPLSRegression
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessor, encoded
from deap_fs.problems.task import Task
from deap_fs.validation.metrics import METRICS

#: The module beside this one for each exact type. Its `Predictor(model, data, task)` raises `NotCompiled`,
#: or is called as `predictor(masks, out)` to fill in predictions; NaN leaves a mask to scikit-learn,
#: and minus infinity in its first cell ranks it last. A predictor with `variants` fills in that many models
#: for each mask, one after the other, and the best of them counts.
ENTRIES: dict[type, str] = {
    KNeighborsClassifier: "knn",
    KNeighborsRegressor: "knn",
    TiedNeighborsClassifier: "tied_neighbors",
    TiedNeighborsRegressor: "tied_neighbors",
    PLSRegression: "pls",
    TunedPLSRegression: "pls",
    Ridge: "linear",
    RidgeClassifier: "linear",
    LinearRegression: "linear",
    LinearDiscriminantAnalysis: "linear",
    GaussianNB: "bayes",
    FixedEpochMLPRegressor: "fixed_epoch",
    FixedEpochMLPClassifier: "fixed_epoch",
}

_MOST_PREDICTIONS = 1_000_000


class CompiledBackend:
    """Raises `NotCompiled` unless a kernel reproduces the task. A search may choose the `usable` columns."""

    def __init__(self, task: Task, usable: Array, n_jobs: int | None) -> None:
        self._n_jobs = n_jobs
        *steps, model = _steps(task.estimator)
        encoder = None
        if steps and type(steps[0]) is OneHotText:
            encoder = steps.pop(0)
            # scikit-learn would need the same table, so it is refused here and not fit by fit.
            limits.check_one_hot(task.columns.rows, encoder.widths(task.columns.names)[usable])
        if type(model) not in ENTRIES:
            raise NotCompiled(f"no kernel reproduces {type(model).__name__}")
        if task.scoring.method is None:
            raise NotCompiled("the scorer needs a fitted model, or the target has several labels a row")
        if task.fit_params:
            raise NotCompiled(f"no kernel reproduces a fit with {', '.join(task.fit_params)}")
        columns = task.columns
        self._widths: Array | None = None
        if encoder is not None:
            columns, self._widths = encoded(columns, encoder)
            usable = usable.repeat(self._widths)
        self._preprocessor = Preprocessor(columns, steps, usable)
        self._lay_out(task)

    def with_task(self, task: Task) -> Self:
        """A backend that shares this one's data, for a task that differs only in its folds and seeds."""
        backend = copy(self)
        backend._lay_out(task)
        return backend

    def _lay_out(self, task: Task) -> None:
        """Do all that depends on the folds, or on the processor."""
        self._task = task
        self._lanes = LANES
        model = _steps(task.estimator)[-1]
        task = replace(task, columns=self._preprocessor.columns)
        data = self._preprocessor.on(task)
        entry = import_module(f"{__package__}.{ENTRIES[type(model)]}")
        self._predict: Callable[[Array, Array], None] = entry.Predictor(model, data, task)
        self._scoring = task.scoring
        self._awkward = data.awkward
        self._shape = (len(task.folds.rows), task.scoring.width)
        self._variants: int = getattr(self._predict, "variants", 1)
        most_masks = _MOST_PREDICTIONS // (self._variants * math.prod(self._shape))
        self._threaded = Threaded(self._n_jobs, most_masks)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Data that was laid out for a processor with another width of vector is laid out again."""
        vars(self).update(state)
        if self._lanes != LANES:
            self._lay_out(self._task)

    def score(self, masks: Array) -> Array:
        """The score of each mask, or NaN for one that scikit-learn must decide."""
        if self._widths is not None:
            masks = masks.repeat(self._widths, axis=1)
        scores = self._threaded(self._score_share, masks)
        if len(self._awkward):
            scores[masks[:, self._awkward].any(axis=1)] = np.nan
        return scores

    def _score_share(self, masks: Array) -> Array:
        predictions = np.zeros((len(masks) * self._variants, *self._shape))
        self._predict(masks, predictions)
        scores = np.fmax.reduce(self._scores_of(predictions).reshape(len(masks), -1), axis=1)
        verdicts = predictions[:: self._variants, 0, 0]
        return np.where(np.isnan(verdicts) | (verdicts == -np.inf), verdicts, scores)

    def _scores_of(self, predictions: Array) -> Array:
        if self._scoring.name in METRICS:
            return self._scoring(predictions)
        scores = np.full(len(predictions), np.nan)
        for row, member in enumerate(predictions):
            with suppress(Exception):  # the user's own metric may fail on some subsets
                scores[row] = self._scoring(member[None])[0]
        return scores


def _steps(estimator: Any) -> list[Any]:
    if type(estimator) is Pipeline:
        return [step for _, part in estimator.steps for step in _steps(part)]
    if estimator is None or isinstance(estimator, str):
        return []
    return [estimator]
