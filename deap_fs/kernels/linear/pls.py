"""Out-of-fold predictions of partial least squares, with a fold in each lane of a vector.

X is never deflated. Scores are made orthogonal to the earlier ones instead, which is the same model, and
lets eight folds share each product with X. A score covers all the rows, so it also predicts the test rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import kernel, routine
from deap_fs.kernels.design import Design, pack, select
from deap_fs.kernels.simd.tiles import (
    WIDTH,
    index,
    load,
    multiply_add,
    room,
    set_tile,
    splat,
    store,
    zeros,
)


class Model(NamedTuple):
    components: int
    #: Whether all the components must exist. If not, a fold stops at its rank.
    strict: bool
    rank_tolerance: float  # a score this much shorter than the first is rounding error
    tolerance: float  # of the power iteration for several outputs
    iterations: int
    targets: Array  # (rows, outputs)
    means: Array  # (folds, outputs)
    spreads: Array  # (folds, outputs)


class Scratch(NamedTuple):
    """A last axis of `WIDTH` is the folds; one of `outputs * WIDTH` is the folds within each output."""

    chosen: Array
    panel: Array  # (selected, rows)
    scales: Array  # (selected, WIDTH)
    inside: Array  # (rows, WIDTH): 1 on the training rows
    residuals: Array  # (rows, outputs * WIDTH): 0 off the training rows
    fitted: Array  # (rows, outputs * WIDTH)
    weights: Array  # (selected, outputs * WIDTH)
    scores: Array  # (1 + components, rows, WIDTH): orthonormal on the training rows; the first is constant
    products: Array  # (outputs * outputs, WIDTH)
    mixes: Array  # (3, outputs)
    numbers: Array  # (4, WIDTH)


def make_scratch(design: Design, model: Model, widest: int) -> Scratch:
    features, rows = design.columns.shape
    size = room(widest)
    outputs = model.targets.shape[1]
    return Scratch(
        np.empty(features + 1, np.intp),
        zeros(size, rows),
        zeros(size, WIDTH),
        zeros(rows, WIDTH),
        zeros(rows, outputs * WIDTH),
        zeros(rows, outputs * WIDTH),
        zeros(size, outputs * WIDTH),
        zeros(1 + model.components, rows, WIDTH),
        zeros(outputs * outputs, WIDTH),
        np.empty((3, outputs)),
        zeros(4, WIDTH),
    )


# The rows of `Scratch.numbers`.
_WEIGHT_SQUARES, _SCORE_SQUARES, _FIRST_LENGTH, _CONSTANT = range(4)


@kernel
def predict(masks: Array, counts: Array, design: Design, model: Model, scratch: Scratch, out: Array) -> None:
    """Fill `out`, of shape (masks, variants, test rows, outputs), with the last `variants` components.

    Each mask has its own number of components in `counts`, up to the model's.
    """
    folds = len(design.starts) - 1
    together = 1 if len(design.fills) else WIDTH  # imputed cells differ between the folds
    for m in range(len(masks)):
        selected = scratch.chosen[: select(masks, m, scratch.chosen)]
        skipped = counts[m] - out.shape[1]
        if model.strict and len(selected) < counts[m]:
            out[m, 0, 0, 0] = -np.inf
            continue
        sound = True
        for first in range(0, folds, together):
            lanes = min(together, folds - first)
            if first == 0 or together == 1:
                pack(design, selected, first, scratch.panel)
            _start(design, model, scratch, selected, first, lanes)
            for component in range(counts[m]):
                if component < len(selected):
                    sound &= _find_weights(model, scratch, design.rows, len(selected), lanes)
                    found = _find_scores(model, scratch, design.rows, len(selected), component + 1, lanes)
                    sound &= found or not model.strict
                    _regress(scratch, design.rows, component + 1)
                if component >= skipped:
                    _answer(design, model, scratch.fitted, first, lanes, out[m, component - skipped])
        if not sound:
            out[m, 0, 0, 0] = np.nan


@routine
def _start(design: Design, model: Model, scratch: Scratch, selected: Array, first: int, lanes: int) -> None:
    """Set each lane up for its fold. Spare lanes are never read."""
    inside = scratch.inside
    residuals = scratch.residuals
    constant = scratch.scores[0]
    for lane in range(lanes):
        fold = first + lane
        count = 0
        for j in range(len(selected)):
            scratch.scales[j, lane] = design.scales[fold, np.uint64(selected[j])]
        for i in range(design.rows):
            inside[i, lane] = design.trains[fold, i]
            count += design.trains[fold, i]
        scratch.numbers[_CONSTANT, lane] = 1 / math.sqrt(count)
        for output in range(model.targets.shape[1]):
            mean = model.means[fold, output]
            scale = 1 / model.spreads[fold, output]
            column = np.uint64(output * WIDTH + lane)
            for i in range(design.rows):
                residuals[i, column] = (model.targets[i, output] - mean) * scale * inside[i, lane]
    for lane in range(lanes, WIDTH):  # left alone, they would decay into slow denormal numbers
        for j in range(len(selected)):
            scratch.scales[j, lane] = 0.0
    for i in range(design.rows):
        store(constant, i, 0, load(scratch.numbers, _CONSTANT, 0))
        for at in range(0, residuals.shape[1], WIDTH):
            store(scratch.fitted, i, at, splat(0.0))
    # The mean was rounded, and X is not centred, so what is left of it would leak into the weights.
    _regress(scratch, design.rows, index(0))


@routine
def _find_weights(model: Model, scratch: Scratch, rows: int, size: int, lanes: int) -> bool:
    """Leave the next weights, times the scales, in the first vector of `weights`. False if in doubt."""
    weights = scratch.weights
    scales = scratch.scales
    sound = True
    for at in range(0, weights.shape[1], WIDTH):
        for j in range(0, size, WIDTH):
            set_tile(weights, scratch.panel, scratch.residuals, j, at, 0, rows)
        for j in range(size):
            store(weights, j, at, load(weights, j, at) * load(scales, j, 0))
    if weights.shape[1] > WIDTH:
        sound = _mix_outputs(model, scratch, size, lanes)
    squares = splat(0.0)
    for j in range(size):
        weight = load(weights, j, 0)
        squares = multiply_add(weight, weight, squares)
        store(weights, j, 0, weight * load(scales, j, 0))
    store(scratch.numbers, _WEIGHT_SQUARES, 0, squares)
    return sound


@routine
def _mix_outputs(model: Model, scratch: Scratch, size: int, lanes: int) -> bool:
    """Combine the outputs' covariances with X into one direction, by the power iteration of NIPALS."""
    weights = scratch.weights
    products = scratch.products
    outputs = scratch.mixes.shape[1]
    sound = True
    for a in range(outputs):
        for b in range(a + 1):
            product = splat(0.0)
            for j in range(size):
                product = multiply_add(load(weights, j, a * WIDTH), load(weights, j, b * WIDTH), product)
            store(products, a * outputs + b, 0, product)
            store(products, b * outputs + a, 0, product)
    for lane in range(lanes):
        sound &= _iterate(model, products[:, lane], scratch.mixes)
        for a in range(outputs):
            products[a, lane] = scratch.mixes[0, a]
    for j in range(size):
        weight = splat(0.0)
        for a in range(outputs):
            weight = multiply_add(load(weights, j, a * WIDTH), load(products, a, 0), weight)
        store(weights, j, 0, weight)
    return sound


@routine
def _iterate(model: Model, products: Array, mixes: Array) -> bool:
    """Leave in `mixes[0]` each output's share. It starts and stops exactly where scikit-learn does."""
    mix = mixes[0]
    image = mixes[1]
    previous_image = mixes[2]
    outputs = len(mix)
    trace = 0.0
    for a in range(outputs):
        mix[a] = a == 0
        previous_image[a] = 0.0
        trace += products[a * outputs + a]
    if not products[0] > 1e-14 * trace:  # the start is rounding error, unless all is zero
        return bool(trace == 0)
    for _ in range(model.iterations):
        squares = agreement = 0.0
        for a in range(outputs):
            image[a] = 0.0
            for b in range(outputs):
                image[a] += products[a * outputs + b] * mix[b]
            squares += image[a] * mix[a]
            agreement += previous_image[a] * mix[a]
        length = math.sqrt(squares)
        if 2 - 2 * agreement / length < model.tolerance:  # the squared step between two unit vectors
            return True
        for a in range(outputs):
            mix[a] = previous_image[a] = image[a] / length
    return False


@routine
def _find_scores(model: Model, scratch: Scratch, rows: int, size: int, component: int, lanes: int) -> bool:
    """Make the scores of `component`. They are zero, and this is False, where a fold's rank is used up."""
    scores = scratch.scores[component]
    inside = scratch.inside
    numbers = scratch.numbers
    found = True
    for i in range(0, rows, WIDTH):
        set_tile(scores, scratch.panel.T, scratch.weights, i, 0, 0, size)
    # All but the constant and the last overlap are rounding error, so those two go first, and then all.
    for step in range(-2, component):
        earlier = scratch.scores[(step + 2) * (component - 1) if step < 0 else step]
        overlap = splat(0.0) - _dot(scores, earlier, inside, rows)
        for i in range(rows):
            store(scores, i, 0, multiply_add(overlap, load(earlier, i, 0), load(scores, i, 0)))

    store(numbers, _SCORE_SQUARES, 0, _dot(scores, scores, inside, rows))
    for lane in range(lanes):
        length = math.sqrt(numbers[_SCORE_SQUARES, lane] / numbers[_WEIGHT_SQUARES, lane])
        if component == 1:
            numbers[_FIRST_LENGTH, lane] = length
        if length > model.rank_tolerance * numbers[_FIRST_LENGTH, lane]:
            numbers[_SCORE_SQUARES, lane] = 1 / math.sqrt(numbers[_SCORE_SQUARES, lane])
        else:
            numbers[_SCORE_SQUARES, lane] = 0.0
            numbers[_FIRST_LENGTH, lane] = np.inf
            found = False
    for i in range(rows):
        store(scores, i, 0, load(scores, i, 0) * load(numbers, _SCORE_SQUARES, 0))
    return found


@routine
def _dot(a: Array, b: Array, inside: Array, rows: int) -> Any:
    """Of each lane, over its training rows. Two sums hide the latency of one."""
    even = odd = splat(0.0)
    for i in range(0, rows, 2):
        even = multiply_add(load(a, i, 0) * load(inside, i, 0), load(b, i, 0), even)
        odd = multiply_add(load(a, i + 1, 0) * load(inside, i + 1, 0), load(b, i + 1, 0), odd)
    return even + odd


@routine
def _regress(scratch: Scratch, rows: int, component: int) -> None:
    """Move what a component's scores explain from the residuals to the fit."""
    scores = scratch.scores[component]
    residuals = scratch.residuals
    fitted = scratch.fitted
    for at in range(0, residuals.shape[1], WIDTH):
        loading = splat(0.0)
        for i in range(rows):
            loading = multiply_add(load(scores, i, 0), load(residuals, i, at), loading)
        for i in range(rows):
            part = loading * load(scores, i, 0)
            store(fitted, i, at, load(fitted, i, at) + part)
            store(residuals, i, at, load(residuals, i, at) - part * load(scratch.inside, i, 0))


@routine
def _answer(design: Design, model: Model, fitted: Array, first: int, lanes: int, out: Array) -> None:
    for fold in range(first, first + lanes):
        for output in range(out.shape[1]):
            mean = model.means[fold, output]
            spread = model.spreads[fold, output]
            column = np.uint64(output * WIDTH + fold - first)
            for place in range(design.starts[fold], design.starts[fold + 1]):
                out[np.uint64(place), output] = mean + spread * fitted[design.tests[place], column]
