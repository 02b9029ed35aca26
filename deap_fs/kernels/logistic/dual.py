"""Logistic regression with an unknown for each row: for subsets that are wider than tall.

Every point that L-BFGS visits is a combination of the training rows. So it can run on the rows' shares, with
their Gram matrix as the inner product, and visit the same points. A run of a vector holds the shares, then
the intercept, then zeros.
"""

from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import inner, kernel, routine
from deap_fs.kernels.design import Design, select
from deap_fs.kernels.logistic import lbfgs, panel
from deap_fs.kernels.logistic.lbfgs import GRADIENT, POINT
from deap_fs.kernels.logistic.loss import BLOCK, block_loss
from deap_fs.kernels.logistic.model import (
    Model,
    fill_last_class,
    is_solved,
    most_scores,
    penalise,
    scores_of,
    tolerance_of,
    whole_blocks,
)
from deap_fs.kernels.logistic.panel import Scaling, Scratch
from deap_fs.kernels.simd.tiles import (
    WIDTH,
    add_tile,
    index,
    load,
    multiply_add,
    padded,
    room,
    splat,
    store,
    total,
    zeros,
)

#: The columns that are multiplied at once, so that they stay in the first cache.
_CHUNK = 48


def make_room(design: Design, model: Model, widest: int) -> tuple[Scratch, Array, Array, Array]:
    """The arguments `scratch`, `columns`, `gram` and `coefficients` of `predict`."""
    scores = most_scores(model)
    rows = room(design.rows + BLOCK)
    scratch = panel.make_scratch(design, model, 2 * scores * (rows + WIDTH))
    return scratch, zeros(widest, rows), zeros(rows, rows), zeros(1, scores * (widest + WIDTH))


@kernel
def predict(
    masks: Array,
    costs: Array,
    design: Design,
    scaling: Scaling,
    model: Model,
    scratch: Scratch,
    columns: Array,
    gram: Array,
    coefficients: Array,
    out: Array,
) -> None:
    """Fill `out`, of shape (masks, test rows of all folds, values)."""
    for m in range(len(masks)):
        C = costs[m]
        selected = scratch.chosen[: select(masks, m, scratch.chosen)]
        own = columns[: len(selected)]
        for fold in range(len(model.masses)):
            tops = scratch.tops[: panel.list_training(design, model, fold, scratch.tops, scratch.targets)]
            rows = len(tops) * WIDTH
            _multiply_rows(design, scaling, fold, selected, tops, own, gram)
            status = _fit(model, scratch, own, gram, fold, rows, C)
            _find_coefficients(scratch.vectors, own, rows, model.classes[fold], coefficients)
            if not is_solved(model, status) or not panel.answer(
                design, scaling, model, fold, selected, coefficients[0], scratch.values, out[m]
            ):
                out[m, 0, 0] = np.nan
                break


@routine
def _multiply_rows(
    design: Design, scaling: Scaling, fold: int, selected: Array, tops: Array, columns: Array, gram: Array
) -> None:
    """Fill `columns` with the scaled training rows, and `gram` with their products."""
    rows = len(tops) * WIDTH
    for a in range(rows):
        for b in range(0, whole_blocks(rows), WIDTH):
            store(gram, a, b, splat(0.0))
    for start in range(0, len(selected), _CHUNK):
        stop = min(start + _CHUNK, len(selected))
        for j in range(start, stop):
            for b in range(len(tops)):
                store(columns, j, b * WIDTH, panel.scaled(design, scaling, fold, selected[j], tops[b]))
        for a in range(0, rows, WIDTH):
            for b in range(a, rows, WIDTH):
                add_tile(gram, columns.T, columns, a, b, start, stop)
    for a in range(rows):
        for b in range(a):
            gram[a, b] = gram[b, a]


@routine
def _fit(model: Model, scratch: Scratch, columns: Array, gram: Array, fold: int, rows: int, C: float) -> int:
    """Leave the shares in POINT, and return the status."""
    state = scratch.state[0]
    vectors = scratch.vectors
    classes = model.classes[fold]
    image = scores_of(classes) * (whole_blocks(rows) + WIDTH)
    lbfgs.begin(state, vectors, image, image, model.iterations)
    tolerance = -1.0
    status = lbfgs.RUNNING
    while status == lbfgs.RUNNING:
        value = evaluate(model, fold, C, state, vectors, scratch.targets, scratch.scores)
        _find_image(vectors, gram, rows, classes)
        if tolerance < 0:
            tolerance = tolerance_of(model, fold, state, vectors, len(columns) + 1)
        status = lbfgs.advance(state, vectors, value, _is_flat(state, vectors, columns, rows, tolerance))
    return status


@routine
def evaluate(
    model: Model, fold: int, C: float, state: Any, vectors: Array, targets: Array, scores: Array
) -> float:
    """The objective at POINT. Fills GRADIENT, but not its image."""
    classes = model.classes[fold]
    share = 1 / model.masses[fold]
    image = state.image
    stride = image // scores_of(classes)
    edge = stride - WIDTH
    loss = splat(0.0)
    for c in range(classes - 1):
        store(vectors, GRADIENT, c * stride + edge, splat(0.0))
    for top in range(0, edge, BLOCK):
        for c in range(classes - 1):
            intercept = splat(model.intercept * vectors[POINT, c * stride + edge])
            for i in range(0, BLOCK, WIDTH):
                store(scores, c, i, load(vectors, POINT, image + c * stride + top + i) + intercept)
        loss = loss + block_loss(scores, index(0), targets, top, classes, model.is_weighted)
        for c in range(classes - 1):
            for i in range(0, BLOCK, WIDTH):
                slopes = splat(share) * load(scores, c, i)
                store(vectors, GRADIENT, c * stride + top + i, slopes)
                vectors[GRADIENT, c * stride + edge] += model.intercept * total(slopes)
    penalise(vectors, stride, edge, classes, share / C, not model.penalises_intercept)

    # `penalise` does not know the inner product, so its value is of no use here.
    squares = lbfgs.dot(state, vectors, POINT, POINT)
    if not model.penalises_intercept:
        for start in range(0, image, stride):
            squares -= vectors[POINT, start + edge] ** 2
    return float(share * (total(loss) + squares / (2 * C)))


@inner
def _find_image(vectors: Array, gram: Array, rows: int, classes: int) -> None:
    """Multiply the gradient by the Gram matrix."""
    edge = whole_blocks(rows)
    stride = edge + WIDTH
    images = vectors[:, scores_of(classes) * stride :]
    for left in range(0, edge, BLOCK):
        for c in range(classes - 1):
            shares = vectors[GRADIENT][c * stride :]
            panel.combine(gram, index(0), left, rows, shares, images, index(GRADIENT), c * stride + left)
    for c in range(classes - 1):
        store(images, GRADIENT, c * stride + edge, load(vectors, GRADIENT, c * stride + edge))
    if classes > 2:
        fill_last_class(images, index(GRADIENT), stride, classes)


@inner
def _is_flat(state: Any, vectors: Array, columns: Array, rows: int, tolerance: float) -> bool:
    """Whether the gradient by the coefficients meets the tolerance. Its first few nearly always say no."""
    edge = whole_blocks(rows)
    for start in range(0, state.length, edge + WIDTH):
        if abs(vectors[GRADIENT, start + edge]) > tolerance:
            return False
        for j in range(len(columns)):
            if abs(_combined(vectors, index(GRADIENT), start, columns, j, rows)) > tolerance:
                return False
    return True


@routine
def _find_coefficients(vectors: Array, columns: Array, rows: int, classes: int, coefficients: Array) -> None:
    size = len(columns)
    edge = whole_blocks(rows)
    for c in range(scores_of(classes)):
        start = c * (edge + WIDTH)
        own = coefficients[0][c * padded(size + 1) :]
        for j in range(size):
            own[j] = _combined(vectors, index(POINT), start, columns, j, rows)
        own[size] = vectors[POINT, start + edge]


@inner
def _combined(vectors: Array, row: int, start: int, columns: Array, j: int, rows: int) -> float:
    """The entry for column `j` of the combination of rows whose shares begin at `start`."""
    products = splat(0.0)
    for i in range(0, rows, WIDTH):
        products = multiply_add(load(vectors, row, start + i), load(columns, j, i), products)
    return float(total(products))
