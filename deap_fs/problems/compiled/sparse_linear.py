"""Sets up the kernels of ridge, least squares and logistic regression on sparse X."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special
from sklearn.linear_model import LinearRegression, LogisticRegression

from deap_fs._utils.arrays import Array
from deap_fs.kernels import answers
from deap_fs.kernels.logistic import sparse as logistic
from deap_fs.kernels.sparse import least_squares
from deap_fs.kernels.sparse.columns import UNSCALED, SparseDesign
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, each
from deap_fs.problems.compiled.classes import class_counts, class_masses, class_weights
from deap_fs.problems.compiled.layout import shares, widest
from deap_fs.problems.compiled.linear_targets import answer_of
from deap_fs.problems.compiled.logistic_objective import WELL_SCALED, inverse_penalty, objective
from deap_fs.problems.compiled.preprocessing import (
    EITHER,
    NotCompiled,
    anything,
    is_count,
    is_positive,
    is_size,
    require,
)
from deap_fs.problems.compiled.sparse_table import SparseData
from deap_fs.problems.task import Task

#: About what a fit spends on each cell and row, counted in dense multiplications.
_WORK = 500

#: SciPy's default, which holds in scikit-learn 1.6, where `LinearRegression` has no `tol`.
_LSQR_TOLERANCE = 1e-6


class Predictor(Adjustable):
    takes_weights = True
    takes_scaled_targets = True
    ignores_target_scale = True
    tolerance = 2e-3
    settable: ClassVar[Settable] = {"C": is_positive, "alpha": is_positive}

    def __init__(self, model: Any, data: SparseData, task: Task) -> None:
        self._table = data.table
        self._design = data.design(task.folds)
        self._answer = answer_of(task)
        kind = _Logistic if type(model) is LogisticRegression else _LeastSquares
        self._solver: _Logistic | _LeastSquares = kind(model, data, task)

    def with_settings(self, **values: Any) -> Self:
        predictor = copy(self)
        predictor._solver = self._solver.with_settings(**values)
        return predictor

    def __call__(self, masks: Array, out: Array) -> None:
        design = self._design
        masks = masks.take(self._table.order, axis=1)
        cells = int(np.einsum("mj,j->m", masks, self._table.lengths).max())
        folds, rows = design.trains.shape
        for share in shares(len(masks), _WORK * folds * (cells + rows)):
            values = self._solver.values(masks[share], design, cells)
            out[share] = _answers(values, self._answer)
            out[share][np.isnan(values[:, 0, 0]), 0, 0] = np.nan


def _answers(values: Array, kind: int) -> Array:
    """From each class's value. Rows without cells often tie, and then the first class wins, as it should."""
    if kind == answers.LABEL:
        return np.asarray(values.argmax(axis=2, keepdims=True))
    if kind == answers.MARGIN:
        return np.diff(values)
    if kind == answers.LOGISTIC:
        chances = special.expit(np.diff(values))
        return np.concatenate([1 - chances, chances], axis=2)
    if kind == answers.SOFTMAX:
        return np.asarray(special.softmax(values, axis=2))
    return values


class _Logistic(Adjustable):
    def __init__(self, model: Any, data: SparseData, task: Task) -> None:
        self.C = inverse_penalty(model)
        if np.isinf(self.C):  # without a penalty, C has no effect
            self.ignored = ("C",)
        rows, features = data.table.matrix.shape
        is_well_scaled = data.scaler != UNSCALED
        if not is_well_scaled:
            is_well_scaled = data.table.matrix.power(2).sum(axis=0).max() <= WELL_SCALED * rows
        self._model = objective(model, task, data.weights, np.arange(rows), is_well_scaled)
        self._widest_primal = 2 * rows if is_well_scaled else features

    def values(self, masks: Array, design: SparseDesign, cells: int) -> Array:
        values = np.zeros((len(masks), len(design.tests), self._model.codes.shape[1]))
        scratch = logistic.make_scratch(design, self._model, widest(masks), cells, self._widest_primal)
        logistic.predict(
            masks, each(self.C, masks), design, self._model, self._widest_primal, scratch, values
        )
        return values


class _LeastSquares(Adjustable):
    def __init__(self, model: Any, data: SparseData, task: Task) -> None:
        self.alpha, steps, uses_lsqr = _settings(model)
        if data.targets is not None and not model.fit_intercept:
            raise NotCompiled("no kernel reproduces fit_intercept=False on a transformed target")
        targets = task.target.values
        assert targets is not None
        labels = np.zeros(len(targets), np.uint64)
        factors = np.ones((len(task.folds), 1))
        self._is_absent: Array | None = None
        if task.target.classes is not None:
            labels = targets.astype(np.uint64)
            factors = class_weights(model.class_weight, task)
            if not (factors * class_masses(task, data.weights)).any(axis=1).all():
                raise NotCompiled("all the training rows of a fold have the weight 0")
            self._is_absent = (class_counts(task) == 0).repeat(task.folds.sizes, axis=0)
            targets = _signs(targets, len(task.target.classes))
        self._model = least_squares.Model(
            alpha=self.alpha,
            tol=float(getattr(model, "tol", _LSQR_TOLERANCE)),
            steps=steps,
            uses_lsqr=uses_lsqr,
            has_intercept=bool(model.fit_intercept),
            targets=np.array(targets, order="C"),
            weights=np.ones(len(targets)) if data.weights is None else data.weights.copy(),
            labels=labels,
            class_weights=factors,
        )

    def values(self, masks: Array, design: SparseDesign, cells: int) -> Array:
        values = np.zeros((len(masks), len(design.tests), self._model.targets.shape[1]))
        scratch = least_squares.make_scratch(design, widest(masks), cells)
        model = self._model._replace(alpha=float(self.alpha))
        least_squares.predict(masks, design, model, scratch, values)
        if self._is_absent is None:
            return values
        if values.shape[2] == 1:
            return np.insert(values, 0, 0.0, axis=2)
        return np.where(self._is_absent, answers.NO_CHANCE, values)


def _signs(labels: Array, classes: int) -> Array:
    """A ridge classifier's targets. Two classes need only the second one's."""
    return np.where(np.equal.outer(labels, np.arange(classes == 2, classes)), 1.0, -1.0)


def _settings(model: Any) -> tuple[float, int, bool]:
    """The penalty, the limit on steps, and whether the solver is LSQR."""
    if type(model) is LinearRegression:
        require(model, fit_intercept=EITHER, copy_X=EITHER, n_jobs=anything, tol=is_size)
        return 0.0, 0, True
    require(
        model,
        alpha=is_positive,
        fit_intercept=EITHER,
        solver=("sparse_cg", "lsqr"),
        copy_X=EITHER,
        tol=is_size,
        max_iter=is_count,
        class_weight=anything,
        random_state=anything,
    )
    return float(model.alpha), int(model.max_iter or 0), model.solver == "lsqr"
