"""Out-of-fold predictions of logistic regression, with an unknown for each column."""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import kernel, routine
from deap_fs.kernels.design import Design, select
from deap_fs.kernels.logistic import lbfgs, panel
from deap_fs.kernels.logistic.lbfgs import POINT
from deap_fs.kernels.logistic.loss import BLOCK
from deap_fs.kernels.logistic.model import (
    Model,
    is_solved,
    most_scores,
    penalise,
    scores_of,
    tolerance_of,
    whole_blocks,
)
from deap_fs.kernels.logistic.panel import Scaling, Scratch
from deap_fs.kernels.logistic.passes import Rows, make_rows, mean_loss
from deap_fs.kernels.simd.tiles import WIDTH, index, padded, splat, store


def make_room(design: Design, model: Model, widest: int) -> tuple[Scratch, Rows]:
    """The arguments `scratch` and `rows` of `predict`."""
    classes = model.codes.shape[1]
    length = most_scores(model) * (widest + WIDTH)
    return panel.make_scratch(design, model, length), make_rows(design.rows, widest, classes)


@kernel
def predict(
    masks: Array,
    costs: Array,
    design: Design,
    scaling: Scaling,
    model: Model,
    scratch: Scratch,
    rows: Rows,
    out: Array,
) -> None:
    """Fill `out`, of shape (masks, test rows of all folds, values)."""
    for m in range(len(masks)):
        C = costs[m]
        selected = scratch.chosen[: select(masks, m, scratch.chosen)]
        for fold in range(len(model.masses)):
            tops = scratch.tops[: panel.list_training(design, model, fold, scratch.tops, scratch.targets)]
            _pack(design, scaling, fold, selected, tops, model.intercept, rows.blocks)
            status = _fit(model, scratch, rows, fold, len(selected), len(tops) * WIDTH, C)
            if not is_solved(model, status) or not panel.answer(
                design, scaling, model, fold, selected, scratch.vectors[POINT], scratch.values, out[m]
            ):
                out[m, 0, 0] = np.nan
                break


@routine
def _pack(
    design: Design, scaling: Scaling, fold: int, selected: Array, tops: Array, constant: float, blocks: Array
) -> None:
    """Block after block, each with a row for each column, and one for the intercept's constant."""
    size = len(selected)
    for place in range(0, whole_blocks(len(tops) * WIDTH), WIDTH):
        top = tops[min(place // WIDTH, len(tops) - 1)]
        first = place // BLOCK * (size + 1)
        for j in range(size):
            store(blocks, first + j, place % BLOCK, panel.scaled(design, scaling, fold, selected[j], top))
        store(blocks, first + size, place % BLOCK, splat(constant))


@routine
def _fit(model: Model, scratch: Scratch, rows: Rows, fold: int, size: int, count: int, C: float) -> int:
    """Fit to `count` rows. Leave the coefficients in POINT, and return the status."""
    state = scratch.state[0]
    vectors = scratch.vectors
    classes = model.classes[fold]
    share = 1 / model.masses[fold]
    stride = padded(size + 1)
    lbfgs.begin(state, vectors, scores_of(classes) * stride, index(0), model.iterations)
    tolerance = -1.0
    status = lbfgs.RUNNING
    while status == lbfgs.RUNNING:
        loss = mean_loss(scratch, rows, count, size + 1, classes, model.is_weighted, share)
        penalty = penalise(vectors, stride, size, classes, share / C, not model.penalises_intercept)
        if tolerance < 0:
            tolerance = tolerance_of(model, fold, state, vectors, size + 1)
        is_flat = lbfgs.steepest(state, vectors) <= tolerance
        status = lbfgs.advance(state, vectors, loss + penalty, is_flat)
    return status
