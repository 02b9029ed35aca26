"""Sets up the kernels of `Ridge`, `RidgeClassifier`, `LinearRegression` and `LinearDiscriminantAnalysis`."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression

from deap_fs._utils.arrays import Array
from deap_fs.kernels.design import Design
from deap_fs.kernels.linear import dependence, leave_one_out, predict, svd
from deap_fs.kernels.linear.model import Model, Scratch, make_scratch
from deap_fs.kernels.simd.tiles import WIDTH, room, zeros
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, each
from deap_fs.problems.compiled.layout import FoldLayout, leaves_one_out, widest
from deap_fs.problems.compiled.linear_targets import (
    answer_of,
    discriminant_tables,
    outputs_of,
    regression_tables,
    ridge_class_weights,
)
from deap_fs.problems.compiled.preprocessing import (
    EITHER,
    NotCompiled,
    Preprocessed,
    anything,
    is_positive,
    is_size,
    require,
    require_room,
)
from deap_fs.problems.task import Task

#: The folds' Gram matrices are kept if they have at most this many cells in all.
_MOST_MOMENTS = 2_000_000


class Predictor(Adjustable):
    takes_weights = True
    takes_scaled_targets = True
    ignores_target_scale = True
    settable: ClassVar[Settable] = {"alpha": is_positive}
    per_mask = ("alpha",)

    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        discriminant = type(model) is LinearDiscriminantAnalysis
        self.alpha, cut = _settings(model)
        if discriminant and (data.weights is not None or sparse.issparse(task.columns.data)):
            raise NotCompiled("LinearDiscriminantAnalysis takes neither sample weights nor sparse input")
        layout = FoldLayout(data, task.folds)
        design = layout.design(data.scales)
        same_metric = not (discriminant or data.is_scaled or data.has_missing)
        weights, self._unit = _row_weights(model, data, task, layout.order)
        self._closed_form = same_metric and len(weights) == 1 and leaves_one_out(design)
        design = design._replace(trains=design.trains & (weights > 0))
        if not design.trains.any(axis=1).all():
            raise NotCompiled("all the training rows of a fold have the weight 0")
        if self._closed_form:
            design = _with_whole_fold(design)
        self._design = design

        outputs, self._origin = outputs_of(task, discriminant)
        require_room(2 * outputs.shape[1] ** 2, outputs.size)  # the products of the outputs
        targets = zeros(design.trains.shape[1], _whole_vectors(1 + outputs.shape[1]))
        targets[: design.rows, : 1 + outputs.shape[1]] = np.insert(outputs[layout.order], 0, 1.0, axis=1)
        folds = zip(design.trains, np.broadcast_to(weights, design.trains.shape), strict=True)
        sums = np.array([(targets[train] * own[train, None]).sum(axis=0) for train, own in folds])
        if discriminant:
            tables, counts = discriminant_tables(model, task, sums)
        else:
            tables, counts = regression_tables(task, sums, design.trains.sum(axis=1))
        # The dual multiplies all the rows, which does not suit a fold that trains on a sliver of many.
        sliver = design.rows // 4 if design.rows > 512 else 0
        self._model = Model(
            discriminant=discriminant,
            answer=answer_of(task),
            alpha=self.alpha / self._unit,
            cut=cut,
            same_metric=same_metric,
            outputs=outputs.shape[1],
            targets=targets,
            groups=(targets[:, 1:].argmax(axis=1) + 1).astype(np.uint64) * discriminant,
            roots=np.sqrt(weights),
            masses=sums[:, 0].copy(),
            tables=tables,
            counts=counts,
            widest_primal=np.maximum(counts[:, 0] - counts[:, 1], sliver),
            magnitudes=_sums_of_squares(design.columns, weights.max(axis=0), data.has_missing),
            moments=np.empty((0, 0, 0)),
        )
        if not self._closed_form:
            self._model = _with_moments(design, self._model)

    def __call__(self, masks: Array, out: Array) -> None:
        """Each way of solving takes the masks that the quicker ways before it left in doubt."""
        scratch = make_scratch(self._design, self._model, widest(masks))
        left = np.arange(len(masks))
        ways: list[Callable[[Array, Scratch, Array], Array]] = [self._by_normal_equations]
        if not self._model.alpha:  # scikit-learn's own ridge comes from normal equations, so it has the say
            ways += [self._without_dependent_columns, self._by_singular_values]
        for way in ways:
            left = _attempt(way, left, masks, scratch, out)
        out[left, 0, 0] = np.nan
        if self._origin.any():
            out += self._origin

    def _by_normal_equations(self, masks: Array, scratch: Scratch, out: Array, caution: float = 1.0) -> Array:
        design = self._design
        model = self._model._replace(cut=self._model.cut * caution)
        alphas = each(self.alpha / self._unit, masks)
        sizes = np.count_nonzero(masks, axis=1)

        def solve(kernels: Any, limits: Array, sound: Array) -> Array:
            """The kernels try the masks that are marked as sound, and clear the marks of those in doubt."""
            if sizes[sound].min() <= limits.max():
                kernels.primal(masks, alphas, design, model, scratch, out, sound)
            if sizes.max(initial=0, where=sound) > limits.min():
                kernels.dual(masks, alphas, design, model, scratch, out, sound)
            return sound

        folds = len(design.starts) - 1
        is_solved = np.zeros(len(masks), dtype=bool)
        if self._closed_form:
            is_solved = solve(leave_one_out, model.widest_primal[folds:], ~is_solved)
        if not is_solved.all():
            is_solved |= solve(predict, model.widest_primal[:folds], ~is_solved)
        return is_solved

    def _without_dependent_columns(self, masks: Array, scratch: Scratch, out: Array) -> Array:
        design = self._design
        model = self._model
        fewer = masks.copy()
        tall = np.count_nonzero(masks, axis=1) <= min(model.widest_primal[0], design.rows)
        if tall.any() and not len(design.fills):
            own = fewer[tall]
            dependence.drop_dependent(own, design, model, scratch)
            fewer[tall] = own
        # Least squares drops directions by their share of the scatter, of which some has gone.
        caution = 1.0 if model.discriminant else 1 + dependence.MOST_DROPPED
        sound = (fewer != masks).any(axis=1)
        way = partial(self._by_normal_equations, caution=caution)
        sound[_attempt(way, np.flatnonzero(sound), fewer, scratch, out)] = False
        return np.asarray(sound)

    def _by_singular_values(self, masks: Array, scratch: Scratch, out: Array) -> Array:
        design = self._design
        model = self._model
        sound = svd.suits(design.rows, np.count_nonzero(masks, axis=1))
        if sound.any():
            matrix = svd.make_matrix(design, model, widest(masks[sound]))
            svd.predict(masks, design, model, scratch, matrix, out, sound)
        return sound


def _attempt(way: Callable[..., Array], rows: Array, masks: Array, scratch: Scratch, out: Array) -> Array:
    """Let `way` fill these rows of `out`, and return those of which it is not sure."""
    if len(rows) == len(masks):
        return np.asarray(rows[~way(masks, scratch, out)])
    if len(rows):
        own = out[rows]
        sound = way(masks[rows], scratch, own)
        out[rows] = own
        rows = rows[~sound]
    return rows


def _row_weights(model: Any, data: Preprocessed, task: Task, order: Array) -> tuple[Array, float]:
    """The weights of the design's rows, for each fold or once for all, and the unit that they are in."""
    weights = np.ones((1, len(order)))
    if data.weights is not None:
        weights = data.weights[None, order]
    factors = ridge_class_weights(model, task)
    if factors is not None:
        assert task.target.values is not None
        require_room(len(factors) * len(order), data.X.size)
        weights = weights * factors[:, task.target.values[order]]
    unit = float(weights.mean()) or 1.0
    padded = np.ones((len(weights), room(len(order))))
    padded[:, : len(order)] = weights / unit
    return padded, unit


def _sums_of_squares(columns: Array, weights: Array, has_missing: bool) -> Array:
    if has_missing:
        columns = np.nan_to_num(columns)
    return np.asarray(np.einsum("ji,ji,i->j", columns, columns, weights))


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
    predict.tabulate(design, model, make_scratch(design, model, features), moments)
    return model._replace(moments=moments)


def _settings(model: Any) -> tuple[float, float]:
    """The penalty, and the share of the scatter below which a direction is dropped."""
    if type(model) is LinearDiscriminantAnalysis:
        require(model, priors=anything, store_covariance=EITHER, tol=lambda tol: is_size(tol) and tol >= 1e-6)
        return 0.0, float(model.tol) ** 2
    if type(model) is LinearRegression:
        require(model, copy_X=EITHER, n_jobs=anything, tol=lambda tol: is_size(tol) and tol >= 1e-7)
        if not _least_squares_reads_tol():
            return 0.0, 1e-26
        return 0.0, float(model.tol) ** 2
    require(
        model,
        alpha=is_positive,
        solver=("cholesky", "svd"),
        copy_X=EITHER,
        tol=is_size,
        class_weight=anything,
        random_state=anything,
    )
    return float(model.alpha), 0.0


@cache
def _least_squares_reads_tol() -> bool:
    """Older versions of scikit-learn drop only the directions that are rounding error."""
    return bool(LinearRegression(fit_intercept=False).fit(np.diag([1.0, 1e-9]), [1.0, 1.0]).rank_ == 1)


def _whole_vectors(count: int) -> int:
    return count + -count % WIDTH
