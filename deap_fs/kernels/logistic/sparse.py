"""Logistic regression on sparse columns. A wide subset has an unknown for each row, as in `dual`."""

from typing import NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import kernel, routine
from deap_fs.kernels.logistic import dual, lbfgs
from deap_fs.kernels.logistic.lbfgs import GRADIENT, POINT
from deap_fs.kernels.logistic.loss import BLOCK, block_loss
from deap_fs.kernels.logistic.model import (
    Model,
    is_solved,
    most_scores,
    penalise,
    score_of_class,
    scores_of,
    set_target,
    tolerance_of,
    unfold,
    whole_blocks,
)
from deap_fs.kernels.simd.tiles import WIDTH, index, load, padded, room, splat, store, total, zeros
from deap_fs.kernels.sparse import products
from deap_fs.kernels.sparse.columns import SparseColumns, SparseDesign, find_scales, gather, make_columns


class Scratch(NamedTuple):
    subset: SparseColumns
    training: SparseColumns
    whole: SparseColumns
    scales: Array  # (columns, WIDTH): for eight folds
    by_column: Array  # (columns, WIDTH)
    by_row: Array  # (rows, WIDTH)
    targets: Array  # (2, rows)
    scores: Array  # (classes, rows)
    coefficients: Array  # (classes, columns + 1)
    state: Array
    vectors: Array


def make_scratch(design: SparseDesign, model: Model, widest: int, cells: int, widest_primal: int) -> Scratch:
    rows = design.trains.shape[1]
    classes = model.codes.shape[1]
    length = min(widest, widest_primal) + WIDTH
    if widest > widest_primal:
        length = max(length, 2 * (rows + BLOCK + WIDTH))
    return Scratch(
        subset=make_columns(widest, cells),
        training=make_columns(widest, cells),
        whole=make_columns(widest, cells),
        scales=zeros(widest, WIDTH),
        by_column=zeros(widest, WIDTH),
        by_row=zeros(rows, WIDTH),
        targets=zeros(2, room(rows + BLOCK)),
        scores=zeros(classes, room(rows + BLOCK)),
        coefficients=zeros(classes, room(widest + 1)),
        state=lbfgs.make_state(),
        vectors=lbfgs.make_vectors(most_scores(model) * length),
    )


@kernel
def predict(
    masks: Array,
    costs: Array,
    design: SparseDesign,
    model: Model,
    widest_primal: int,
    scratch: Scratch,
    out: Array,
) -> None:
    """Fill `out`, of shape (masks, test rows of all folds, classes), with each class's value."""
    folds, rows = design.trains.shape
    for m in range(len(masks)):
        C = costs[m]
        count, selected = gather(design.columns, masks[m], scratch.subset)
        scales = scratch.scales[:count]
        for fold in range(folds):
            if fold % WIDTH == 0:
                for i in range(rows):
                    for lane in range(WIDTH):
                        scratch.by_row[i, lane] = design.trains[min(fold + lane, folds - 1), i]
                find_scales(scratch.subset, design.scaler, scratch.by_row, scales)
            trains = design.trains[fold]
            size = products.scale(
                scratch.subset, scales[:, fold % WIDTH], trains, scratch.training, scratch.whole
            )
            for i in range(rows):
                set_target(model, fold, i, trains[i], scratch.targets, i)
            if size > widest_primal:
                status = _fit_shares(model, scratch, fold, size, selected, C)
            else:
                status = _fit_coefficients(model, scratch, fold, size, selected, C)
            if not is_solved(model, status):
                out[m, 0, 0] = np.nan
                break
            _answer(design, model, scratch, fold, size, out[m])


@routine
def _find_scores(scratch: Scratch, columns: SparseColumns, size: int, count: int) -> None:
    """The columns times `scratch.coefficients`, without the intercept."""
    products.multiply(
        columns, size, count, scratch.coefficients, scratch.scores, scratch.by_row, scratch.by_column
    )


@routine
def _combine_rows(scratch: Scratch, size: int, count: int) -> None:
    """Fill `scratch.coefficients` with the sums of the training rows times `scratch.scores`."""
    products.multiply_transposed(
        scratch.training, size, count, scratch.scores, scratch.coefficients, scratch.by_row, scratch.by_column
    )


@routine
def _fit_coefficients(model: Model, scratch: Scratch, fold: int, size: int, selected: int, C: float) -> int:
    """Fill `scratch.coefficients`, and return the status."""
    state = scratch.state[0]
    vectors = scratch.vectors
    scores = scratch.scores
    coefficients = scratch.coefficients
    rows = len(scratch.by_row)
    classes = model.classes[fold]
    share = 1 / model.masses[fold]
    stride = padded(size + 1)
    lbfgs.begin(state, vectors, scores_of(classes) * stride, index(0), model.iterations)
    tolerance = -1.0
    status = lbfgs.RUNNING
    while status == lbfgs.RUNNING:
        unfold(vectors, index(POINT), stride, classes - 1, stride, coefficients)
        _find_scores(scratch, scratch.training, size, classes - 1)
        loss = splat(0.0)
        for top in range(0, rows, BLOCK):
            for c in range(classes - 1):
                intercept = splat(model.intercept * coefficients[c, size])
                for i in range(top, top + BLOCK, WIDTH):
                    store(scores, c, i, load(scores, c, i) + intercept)
            loss = loss + block_loss(scores, top, scratch.targets, top, classes, model.is_weighted)
        _combine_rows(scratch, size, classes - 1)
        for c in range(classes - 1):
            slopes = splat(0.0)
            for i in range(0, rows, WIDTH):
                slopes = slopes + load(scores, c, i)
            coefficients[c, size] = model.intercept * total(slopes)
            for j in range(0, stride, WIDTH):
                store(vectors, GRADIENT, c * stride + j, splat(share) * load(coefficients, c, j))
        penalty = penalise(vectors, stride, size, classes, share / C, not model.penalises_intercept)
        if tolerance < 0:
            tolerance = tolerance_of(model, fold, state, vectors, selected + 1)
        is_flat = lbfgs.steepest(state, vectors) <= tolerance
        status = lbfgs.advance(state, vectors, share * total(loss) + penalty, is_flat)
    unfold(vectors, index(POINT), stride, scores_of(classes), stride, coefficients)
    return status


@routine
def _fit_shares(model: Model, scratch: Scratch, fold: int, size: int, selected: int, C: float) -> int:
    """The same, with an unknown for each row."""
    state = scratch.state[0]
    vectors = scratch.vectors
    scores = scratch.scores
    coefficients = scratch.coefficients
    count = scores_of(model.classes[fold])
    edge = whole_blocks(len(scratch.by_row))
    stride = edge + WIDTH
    image = count * stride
    lbfgs.begin(state, vectors, image, image, model.iterations)
    tolerance = -1.0
    status = lbfgs.RUNNING
    while status == lbfgs.RUNNING:
        value = dual.evaluate(model, fold, C, state, vectors, scratch.targets, scores)
        unfold(vectors, index(GRADIENT), stride, count, edge, scores)
        _combine_rows(scratch, size, count)
        _find_scores(scratch, scratch.training, size, count)
        for c in range(count):
            coefficients[c, size] = vectors[GRADIENT, c * stride + edge]
            for i in range(0, edge, WIDTH):
                store(vectors, GRADIENT, image + c * stride + i, load(scores, c, i))
            store(vectors, GRADIENT, image + c * stride + edge, load(vectors, GRADIENT, c * stride + edge))
        if tolerance < 0:
            tolerance = tolerance_of(model, fold, state, vectors, selected + 1)
        status = lbfgs.advance(state, vectors, value, _is_within(coefficients, count, size + 1, tolerance))
    unfold(vectors, index(POINT), stride, count, edge, scores)
    _combine_rows(scratch, size, count)
    for c in range(count):
        coefficients[c, size] = vectors[POINT, c * stride + edge]
    return status


@routine
def _is_within(table: Array, count: int, length: int, tolerance: float) -> bool:
    for c in range(count):
        for j in range(length):
            if abs(table[c, j]) > tolerance:
                return False
    return True


@routine
def _answer(design: SparseDesign, model: Model, scratch: Scratch, fold: int, size: int, out: Array) -> None:
    _find_scores(scratch, scratch.whole, size, scores_of(model.classes[fold]))
    for label in range(out.shape[1]):
        score, constant = score_of_class(model, fold, label)
        for place in range(design.starts[fold], design.starts[fold + 1]):
            out[place, label] = constant
            if score >= 0:
                intercept = model.intercept * scratch.coefficients[score, size]
                out[place, label] = scratch.scores[score, design.tests[place]] + intercept
