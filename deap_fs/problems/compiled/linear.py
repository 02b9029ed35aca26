"""Sets up the kernels of `Ridge`, `RidgeClassifier`, `LinearRegression` and `LinearDiscriminantAnalysis`."""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from deap_fs.arrays import Array
from deap_fs.kernels import answers, linear, linear_loo, linear_model, linear_svd
from deap_fs.kernels.design import Design
from deap_fs.kernels.linear_model import CENTRING, GAIN, MASS, OFFSET, PRIOR, SHARE, Model
from deap_fs.kernels.tiles import WIDTH, zeros
from deap_fs.problems.compiled.classes import class_counts, log_priors, priors_of
from deap_fs.problems.compiled.layout import Layout
from deap_fs.problems.compiled.moments import typical
from deap_fs.problems.compiled.preprocessing import (
    EITHER,
    NotCompiled,
    Preprocessed,
    anything,
    is_size,
    require,
)
from deap_fs.problems.task import Task

#: The folds' Gram matrices are kept if they have at most this many cells in all.
_MOST_MOMENTS = 2_000_000
#: With more rows and more columns than this, scikit-learn finds singular values sooner than rotations do.
_MOST_ROTATED = 120


class Predictor:
    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        discriminant = type(model) is LinearDiscriminantAnalysis
        alpha, cut = _settings(model)
        if sparse.issparse(task.columns.data):
            raise NotCompiled("scikit-learn solves sparse input by iteration")
        layout = Layout(data, task.folds)
        design = layout.design(data.scales)
        same_metric = not (discriminant or data.is_scaled or data.has_missing)
        self._closed_form = same_metric and _leaves_one_out(design)
        self._design = design = _with_whole_fold(design) if self._closed_form else design

        outputs, self._origin = _outputs(task, discriminant)
        targets = zeros(design.trains.shape[1], _whole_vectors(1 + outputs.shape[1]))
        targets[: design.rows, : 1 + outputs.shape[1]] = np.insert(outputs[layout.order], 0, 1.0, axis=1)
        sums = np.array([targets[train].sum(axis=0) for train in design.trains])
        tables, counts = (_discriminant_tables if discriminant else _regression_tables)(model, task, sums)
        # The dual multiplies all the rows, which does not suit a fold that trains on a sliver of many.
        sliver = design.rows // 4 if design.rows > 512 else 0
        self._model = Model(
            discriminant=discriminant,
            answer=_answer(task),
            alpha=alpha,
            cut=cut,
            same_metric=same_metric,
            outputs=outputs.shape[1],
            targets=targets,
            groups=(targets[:, 1:].argmax(axis=1) + 1).astype(np.uint64) * discriminant,
            tables=tables,
            counts=counts,
            widest_primal=np.maximum(counts[:, 0] - counts[:, 1], sliver),
            magnitudes=np.nansum(design.columns**2, axis=1),
            moments=np.empty((0, 0, 0)),
        )
        if not self._closed_form:
            self._model = _with_moments(design, self._model)

    def __call__(self, masks: Array, out: Array) -> None:
        design, model, sizes = self._design, self._model, np.count_nonzero(masks, axis=1)
        scratch = linear_model.make_scratch(design, model, int(sizes.max()))

        def normal_equations(kernels: Any, limits: Array, rows: Array) -> Array:
            """Answer for these masks, and return those that are in doubt."""
            everyone = len(rows) == len(masks)
            own, sound = out if everyone else out[rows], np.ones(len(rows), dtype=bool)
            if (sizes[rows] <= limits.max()).any():
                kernels.primal(masks[rows], design, model, scratch, own, sound)
            if (sizes[rows] > limits.min()).any():
                kernels.dual(masks[rows], design, model, scratch, own, sound)
            if not everyone:
                out[rows] = own
            return np.asarray(rows[~sound])

        left = np.arange(len(masks))
        if self._closed_form:
            left = normal_equations(linear_loo, model.widest_primal[-1:], left)
        left = normal_equations(linear, model.widest_primal[: len(design.starts) - 1], left)
        out[left, 0, 0] = np.nan
        # Ridge goes straight to scikit-learn, whose answer comes from normal equations too.
        if not model.alpha and len(left := left[np.minimum(sizes[left], design.rows) <= _MOST_ROTATED]):
            own, matrix = out[left], linear_svd.make_matrix(design, model, int(sizes[left].max()))
            linear_svd.predict(masks[left], design, model, scratch, matrix, own)
            out[left] = own
        if self._origin.any():
            out += self._origin


def _with_whole_fold(design: Design) -> Design:
    """With an extra last fold that trains on every row."""
    return design._replace(
        trains=np.vstack([design.trains, np.arange(design.trains.shape[1]) < design.rows]),
        scales=np.vstack([design.scales, design.scales.max(axis=0)]),
    )


def _with_moments(design: Design, model: Model) -> Model:
    """With each fold's Gram matrix of all the columns, if that is cheap."""
    features = len(design.columns)
    shape = len(design.trains), features, _whole_vectors(features) + model.targets.shape[1]
    if features > design.rows or math.prod(shape) > _MOST_MOMENTS:
        return model
    moments = zeros(*shape)
    linear.tabulate(design, model, linear_model.make_scratch(design, model, features), moments)
    return model._replace(moments=moments)


def _settings(model: Any) -> tuple[float, float]:
    """The penalty, and the share of the scatter below which a direction is dropped."""
    if type(model) is LinearDiscriminantAnalysis:
        require(model, priors=anything, store_covariance=EITHER, tol=lambda tol: is_size(tol) and tol >= 1e-6)
        return 0.0, float(model.tol) ** 2
    if type(model) is LinearRegression:
        require(model, copy_X=EITHER, n_jobs=anything, tol=lambda tol: is_size(tol) and tol >= 1e-7)
        return 0.0, float(model.tol) ** 2 if _least_squares_reads_tol() else 1e-26
    require(
        model,
        alpha=lambda alpha: is_size(alpha) and alpha > 0,
        solver=("cholesky", "svd"),
        copy_X=EITHER,
        tol=is_size,
        random_state=anything,
    )
    return float(model.alpha), 0.0


@cache
def _least_squares_reads_tol() -> bool:
    """Older versions of scikit-learn drop only the directions that are rounding error."""
    return bool(LinearRegression(fit_intercept=False).fit(np.diag([1.0, 1e-9]), [1.0, 1.0]).rank_ == 1)


@cache
def _covariance_is_unbiased() -> bool:
    """Older versions of scikit-learn divide a discriminant's scatter by the rows less the classes."""
    return bool(
        LinearDiscriminantAnalysis().fit([[0.0], [2.0], [1.0], [3.0]], [0, 0, 1, 1]).coef_[0, 0] < 0.75
    )


def _whole_vectors(count: int) -> int:
    return count + -count % WIDTH


def _leaves_one_out(design: Design) -> bool:
    """Whether each fold tests a row of its own, and trains on all the others."""
    folds = np.arange(len(design.trains))
    return bool(
        len(folds) == len(design.tests) == len(np.unique(design.tests))
        and (design.trains.sum(axis=1) == design.rows - 1).all()
        and not design.trains[folds, design.tests].any()
    )


def _outputs(task: Task, discriminant: bool) -> tuple[Array, Array]:
    """What is regressed on the columns, and what to add to the predictions."""
    values, classes = task.target.values, task.target.classes
    assert values is not None
    if classes is None:
        origin = typical(values)
        return values - origin, origin
    marks = np.eye(len(classes))[values]
    # A ridge classifier's targets are -1 and 1. Of two classes, the answer is the difference of the two.
    return (marks if discriminant or len(classes) == 2 else 2 * marks - 1), np.zeros(1)


def _answer(task: Task) -> int:
    method, classes = task.scoring.method, task.target.classes
    if classes is None:
        return answers.VALUES
    kinds = {
        "predict": (answers.LABEL, answers.LABEL),
        "decision_function": (answers.MARGIN, answers.VALUES),
        "predict_proba": (answers.LOGISTIC, answers.SOFTMAX),
    }
    if method not in kinds:
        raise NotCompiled(f"no kernel reproduces {method}")
    return kinds[method][len(classes) > 2]


def _regression_tables(model: Any, task: Task, sums: Array) -> tuple[Array, Array]:
    tables, rows = np.zeros((len(sums), 6, sums.shape[1])), sums[:, 0]
    tables[:, GAIN, 1:], tables[:, MASS, 1:], tables[:, OFFSET] = 1.0, sums[:, 1:], sums / rows[:, None]
    tables[:, CENTRING, 0] = tables[:, SHARE, 0] = 1 / rows
    if task.target.classes is not None:
        folds, absent = np.nonzero(class_counts(task) == 0)
        tables[folds, OFFSET, 1 + absent] = answers.NO_CHANCE
    return tables, np.column_stack([rows, np.ones_like(rows), rows]).astype(np.intp)


def _discriminant_tables(model: Any, task: Task, sums: Array) -> tuple[Array, Array]:
    counts = class_counts(task)
    rows, classes, priors = counts.sum(axis=1), np.count_nonzero(counts, axis=1), priors_of(model, counts)
    if (rows == classes).any():
        raise NotCompiled("a fold has only one row of each class")
    if task.scoring.method == "decision_function" and classes.min() == 2 < counts.shape[1]:
        raise NotCompiled("a fold trains on only two of the classes")
    tables = np.zeros((len(sums), 6, sums.shape[1]))
    own = tables[:, :, 1 : 1 + counts.shape[1]]
    own[:, GAIN] = own[:, SHARE] = (counts > 0) / np.maximum(counts, 1)
    own[:, MASS], own[:, CENTRING] = counts > 0, priors * own[:, SHARE]
    own[:, OFFSET], own[:, PRIOR] = log_priors(priors), priors
    return tables, np.column_stack([rows, classes, rows - classes * _covariance_is_unbiased()]).astype(
        np.intp
    )
