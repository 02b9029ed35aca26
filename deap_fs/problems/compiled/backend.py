"""Scores subsets with the kernel that reproduces the estimator."""

import math
from copy import copy
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.team import out_of_turn
from deap_fs._utils.threads import Threaded
from deap_fs.kernels.simd.singles import LANES
from deap_fs.models.fixed_epoch import FixedEpochMLPClassifier, FixedEpochMLPRegressor
from deap_fs.models.one_hot import OneHotText
from deap_fs.models.tied_neighbors import TiedNeighborsClassifier, TiedNeighborsRegressor
from deap_fs.models.tuned_pls import TunedPLSRegression
from deap_fs.problems.compiled import fidelity
from deap_fs.problems.compiled.adjustable import Settings, predict_with
from deap_fs.problems.compiled.column_wise import ColumnWise, FromSources
from deap_fs.problems.compiled.fit_inputs import ScaledTargets, fit_weights, steps_of
from deap_fs.problems.compiled.fold_by_fold import FoldByFold
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessor, encoded
from deap_fs.problems.row_preprocessing import MOST_KEPT_CELLS
from deap_fs.problems.task import Task
from deap_fs.validation.columns import Columns

#: The module beside this one for each exact type. Its `Predictor(model, data, task)` raises `NotCompiled`,
#: or is called as `predictor(masks, out)` to fill in predictions; NaN leaves a mask to scikit-learn,
#: and minus infinity in its first cell ranks it last. A predictor with `variants` fills in that many models
#: for each mask, one after the other, and the best of them counts. Its class may set:
#: - `takes_weights`, if it fits with `data.weights`;
#: - `takes_scaled_targets`, if it fits to `data.targets`;
#: - `ignores_target_scale` too, if it answers in the target's own unit, since scaling it changes nothing;
#: - `tolerance`, the mean error of its answers as a fraction of their spread, if a solver stops early;
#: - `is_random`, if it draws other numbers than scikit-learn does.
#: Its base class `Adjustable` tells how it can change the model's settings without a new layout.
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
    LogisticRegression: "logistic",
    GaussianNB: "bayes",
    SVC: "svm",
    SVR: "svm",
    DecisionTreeClassifier: "trees",
    DecisionTreeRegressor: "trees",
    ExtraTreeClassifier: "trees",
    ExtraTreeRegressor: "trees",
    RandomForestClassifier: "trees",
    RandomForestRegressor: "trees",
    ExtraTreesClassifier: "trees",
    ExtraTreesRegressor: "trees",
    KernelRidge: "kernel_ridge",
    FixedEpochMLPRegressor: "fixed_epoch",
    FixedEpochMLPClassifier: "fixed_epoch",
}
#: On sparse X these go to `sparse_linear`, whose data is a `SparseData`.
_ON_SPARSE_COLUMNS = (Ridge, RidgeClassifier, LinearRegression, LogisticRegression)

_MOST_PREDICTIONS = 1_000_000
_ROUNDING = 1e-6


def predictor_class(model: Any, columns: Columns) -> Any:
    """The class that sets up the kernel of the model."""
    if type(model) not in ENTRIES:
        raise NotCompiled(f"no kernel reproduces {type(model).__name__}")
    module = ENTRIES[type(model)]
    if _works_on_sparse_columns(model, columns):
        module = "sparse_linear"
    return import_module(f"{__package__}.{module}").Predictor


def _works_on_sparse_columns(model: Any, columns: Columns) -> bool:
    return type(model) in _ON_SPARSE_COLUMNS and sparse.issparse(columns.data)


class _Part(NamedTuple):
    """A table with its task, and the folds that use it."""

    preprocessor: Preprocessor
    task: Task
    folds: slice
    #: The column of X that each of its columns is made from, if they are not those of X.
    sources: Array | None = None


class CompiledBackend:
    """Raises `NotCompiled` unless a kernel reproduces the task. A search may choose the `usable` columns."""

    def __init__(self, task: Task, usable: Array, n_jobs: int | None, is_probe: bool = False) -> None:
        self._n_jobs = n_jobs
        self.preprocessing = task.preprocessing
        *steps, model = steps_of(task.estimator)
        encoder = None
        if steps and type(steps[0]) is OneHotText:
            encoder = steps.pop(0)
            # scikit-learn would need the same table, so it is refused here and not fit by fit.
            limits.check_one_hot(task.columns.rows, encoder.widths(task.columns.names)[usable])
        transformer = None
        if encoder is None and steps and type(steps[0]) is ColumnTransformer:
            transformer = steps.pop(0)
        predictor_class(model, task.columns)
        if task.scoring.method is None:
            raise NotCompiled("the scorer needs a fitted model, or the target has several labels a row")
        columns = task.columns
        self._widths: Array | None = None
        if encoder is not None:
            if task.fold_tables is not None:
                raise NotCompiled("X has text behind a preprocessing that learns from rows")
            columns, self._widths = encoded(columns, encoder)
            usable = usable.repeat(self._widths)
        self._column_wise = None
        if transformer is not None:
            self._column_wise = ColumnWise(transformer, [*steps, model], task, usable)
        self._preprocessor = Preprocessor(columns, steps, usable)
        self._lay_out(task)
        if not is_probe and fidelity.needs_check(task):
            self._check(task)

    def _check(self, task: Task) -> None:
        probe = fidelity.probe_of(task)
        backend = CompiledBackend(probe, np.ones(probe.columns.count, dtype=bool), 1, is_probe=True)
        tolerance = getattr(backend._predict, "tolerance", _ROUNDING)
        fidelity.check(probe, backend._predictions, tolerance, getattr(backend._predict, "is_random", False))

    def with_task(self, task: Task) -> Self:
        """A backend that shares this one's data, for a task that differs only in its folds and seeds."""
        backend = copy(self)
        backend._lay_out(task)
        return backend

    def _lay_out(self, task: Task) -> None:
        """Do all that depends on the folds, or on the processor."""
        self._task = task
        self._lanes = LANES
        model = steps_of(task.estimator)[-1]
        task = replace(task, columns=self._preprocessor.columns)
        is_sparse = _works_on_sparse_columns(model, task.columns)
        predictor = predictor_class(model, task.columns)
        weights = fit_weights(task)
        if weights is not None and not getattr(predictor, "takes_weights", False):
            raise NotCompiled(f"no kernel reproduces a fit of {type(model).__name__} with sample_weight")
        self._targets = ScaledTargets.of(task)
        if self._targets and not getattr(predictor, "takes_scaled_targets", False):
            raise NotCompiled(f"no kernel reproduces {type(model).__name__} on a transformed target")
        predictors = []
        awkward = []
        for preprocessor, own, folds, sources in self._parts(task):
            data = preprocessor.sparse_on(own) if is_sparse else preprocessor.on(own)
            data.weights = weights
            if self._targets:
                data.targets = self._targets.values[folds]
            if sources is None:
                predictors.append(predictor(model, data, own))
                awkward.append(data.awkward)
            else:
                predictors.append(FromSources(predictor(model, data, own), sources))
                awkward.append(sources[data.awkward])
        if self._column_wise:
            awkward.append(self._column_wise.unusable)
        self._predict: Any = predictors[0]
        if len(predictors) > 1:
            self._predict = FoldByFold(predictors, task.folds.sizes)
        if getattr(predictor, "ignores_target_scale", False):
            self._targets = None
        self._per_mask = predictor.per_mask
        self._scoring = task.scoring
        self._awkward = np.concatenate(awkward)
        self._shape = (len(task.folds.rows), task.scoring.width)
        self._variants: int = getattr(self._predict, "variants", 1)
        most_masks = _MOST_PREDICTIONS // (self._variants * math.prod(self._shape))
        self._threaded = Threaded(self._n_jobs, most_masks)

    def _parts(self, task: Task) -> list[_Part]:
        """Each table that the folds use."""
        if self._column_wise:
            return [self._transformed(self._column_wise, task, fold) for fold in range(len(task.folds))]
        if task.fold_tables is None:
            return [_Part(self._preprocessor, task, slice(None))]
        if len(task.folds) * task.columns.numbers.size > MOST_KEPT_CELLS:
            raise NotCompiled("the preprocessing learns from rows, and a table for each fold is too large")
        tasks = map(task.of_fold, range(len(task.folds)))
        return [
            _Part(self._preprocessor.with_columns(own.columns), own, slice(fold, fold + 1))
            for fold, own in enumerate(tasks)
        ]

    def _transformed(self, column_wise: ColumnWise, task: Task, fold: int) -> _Part:
        columns, sources = column_wise.of_fold(task, fold)
        preprocessor = self._preprocessor.with_columns(columns, np.ones(columns.count, dtype=bool))
        own = replace(task, columns=columns, folds=task.folds.only(fold))
        return _Part(preprocessor, own, slice(fold, fold + 1), sources)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Data that was laid out for a processor with another width of vector is laid out again."""
        vars(self).update(state)
        if self._lanes != LANES:
            self._lay_out(self._task)

    def score(self, masks: Array, settings: Settings | None = None) -> Array:
        """The score of each mask, or NaN for one that scikit-learn must decide.

        `settings` give some of the predictor's `settable` parameters a value for each mask.
        """
        if self._widths is not None:
            masks = masks.repeat(self._widths, axis=1)
        if settings:
            scores = self._threaded(partial(self._score_rows, masks, settings), np.arange(len(masks)))
        else:
            scores = self._threaded(self._score_share, masks)
        if len(self._awkward):
            scores[masks[:, self._awkward].any(axis=1)] = np.nan
        return scores

    def _predictions(self, masks: Array, settings: Settings | None = None) -> Array:
        predictions = np.zeros((len(masks) * self._variants, *self._shape))
        if settings:
            out_of_turn(predict_with, self._predict, self._per_mask, settings, masks, predictions)
        else:
            out_of_turn(self._predict, masks, predictions)
        if self._targets:
            self._targets.restore(predictions)
        return predictions

    def _score_rows(self, masks: Array, settings: Settings, rows: Array) -> Array:
        return self._score_share(masks[rows], {name: values[rows] for name, values in settings.items()})

    def _score_share(self, masks: Array, settings: Settings | None = None) -> Array:
        predictions = self._predictions(masks, settings)
        scores = np.fmax.reduce(self._scoring.of_population(predictions).reshape(len(masks), -1), axis=1)
        verdicts = predictions[:: self._variants, 0, 0]
        return np.where(np.isnan(verdicts) | (verdicts == -np.inf), verdicts, scores)
