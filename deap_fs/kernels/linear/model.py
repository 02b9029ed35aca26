"""What ridge, least squares and linear discriminants share.

Each solves (scatter + penalty) @ coefficients = contrasts. The scatter is about the means of groups of rows:
one group for a regression, and the classes for a discriminant. Both sides follow from the sums of the
columns times the targets, of which the first is the constant 1. A row with a sample weight counts as that
row, and its targets, times the root of the weight.
"""

from typing import NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels import answers
from deap_fs.kernels.compiling import helper, inner, routine
from deap_fs.kernels.design import Design
from deap_fs.kernels.linear import linalg
from deap_fs.kernels.simd.tiles import (
    WIDTH,
    load,
    multiply_add,
    room,
    set_tile,
    splat,
    store,
    total,
    zeros,
)

#: Normal equations are trusted while their least eigenvalue is this share of the sums that made them.
TRUST = 1e-7

# The rows of `Model.tables[fold]`, each with a value for each target.
#: contrast = sums * GAIN - centre * MASS, where centre = sums @ CENTRING.
GAIN, MASS, CENTRING = range(3)
SHARE = 3  # 1 / the weight of the group that this target marks, or else 0
OFFSET = 4  # the prediction at the centre: a mean, or the logarithm of a prior
PRIOR = 5


class Model(NamedTuple):
    discriminant: bool
    answer: int
    alpha: float
    #: Directions with less scatter are dropped: a share of the largest, or of a standardised column's own.
    cut: float
    same_metric: bool  # whether all the folds scale and impute alike
    outputs: int
    targets: Array  # (rows, 1 + outputs)
    groups: Array  # (rows,): the target that marks each row's group
    roots: Array  # (folds, rows): the root of each row's weight; one row if all the folds weigh alike
    masses: Array  # (folds,): the weight of the training rows
    tables: Array  # (folds, 6, 1 + outputs)
    counts: Array  # (folds, [training rows, groups, the divisor of the covariance])
    widest_primal: Array  # (folds,): with more columns than this, the unknowns are the rows' weights
    magnitudes: Array  # (features,): weighted sums of squares over all the rows
    #: (folds, features, features + targets): each fold's products of the columns; empty if not worth keeping.
    moments: Array


@helper  # the arrays that it returns must be counted
def with_alpha(model: Model, alpha: float) -> Model:
    return Model(model.discriminant, model.answer, alpha, *model[3:])


class Scratch(NamedTuple):
    """A side is the smaller of the rows and the selected columns."""

    chosen: Array
    members: Array  # (rows,)
    metric: Array  # (selected,): the weight of each column in a product of rows
    floors: Array  # (side,)
    panel: Array  # (selected, rows)
    sums: Array  # (selected, targets)
    contrasts: Array  # (selected, targets)
    coefficients: Array  # (selected, targets)
    intercepts: Array  # (1, targets)
    values: Array  # (rows, targets)
    duals: Array  # (rows, targets)
    system: Array  # (side, side + targets)
    whole: Array  # the same: the products of the columns over all the rows
    kernel: Array  # (rows, rows): the products of the rows
    spare: Array  # (side, side)
    chunks: Array  # (2, CHUNK, side + targets)
    means: Array  # (targets, side)
    group_weights: Array  # (targets, targets)
    block: Array  # (side, WIDTH)
    inside: Array  # (1, rows): the weights of the training rows, and 0 for the others
    roots: Array  # (1, rows): those of `members`
    between: Array  # (targets, targets)


def make_scratch(design: Design, model: Model, widest: int) -> Scratch:
    features, rows = design.columns.shape
    size = room(widest)
    targets = model.targets.shape[1]
    dual = bool(widest > model.widest_primal.min())
    side = rows if dual else size
    return Scratch(
        chosen=np.empty(features + 1, np.intp),
        members=np.empty(rows, np.uint64),
        metric=np.empty(size),
        floors=np.empty(side),
        panel=zeros(size, rows),
        sums=zeros(size, targets),
        contrasts=zeros(size, targets),
        coefficients=zeros(size, targets),
        intercepts=zeros(1, targets),
        values=zeros(rows, targets),
        duals=zeros(rows, targets),
        system=zeros(side, room(side + targets)),
        whole=zeros(side, room(side + targets)),
        kernel=zeros(rows * dual, rows),
        spare=zeros(side, side),
        chunks=zeros(2, linalg.CHUNK, room(side + targets)),
        means=zeros(targets, side),
        group_weights=zeros(targets, targets),
        block=zeros(side, WIDTH),
        inside=zeros(1, rows),
        roots=zeros(1, rows),
        between=zeros(targets, targets),
    )


@inner
def weighting_of(model: Model, fold: int) -> int:
    """The fold's row of `model.roots`."""
    return min(fold, len(model.roots) - 1)


@routine
def list_rows(design: Design, fold: int, training: bool, members: Array) -> int:
    """List the rows that the fold trains on, or those that it does not, and return how many they are."""
    count = 0
    for i in range(design.rows):
        if design.trains[fold, i] == training:
            members[count] = i
            count += 1
    return count


@routine
def sum_columns(design: Design, model: Model, scratch: Scratch, size: int, fold: int) -> None:
    """Fill `scratch.sums` and `scratch.inside` from the panel."""
    roots = model.roots[weighting_of(model, fold)]
    for i in range(design.rows):
        scratch.inside[0, i] = design.trains[fold, i] * roots[i] ** 2
        for c in range(0, model.targets.shape[1], WIDTH):
            store(scratch.duals, i, c, load(model.targets, i, c) * splat(scratch.inside[0, i]))
    linalg.multiply(scratch.sums, scratch.panel, scratch.duals, size, design.rows)


@routine
def centre_of(table: Array, sums: Array, row: int) -> float:
    centre = splat(0.0)
    for c in range(0, table.shape[1], WIDTH):
        centre = multiply_add(load(sums, row, c), load(table, CENTRING, c), centre)
    return float(total(centre))


@routine
def contrast(table: Array, sums: Array, row: int, target: Array, place: int) -> None:
    """A column's centred products with the outputs, or its class means less the overall mean."""
    centre = splat(centre_of(table, sums, row))
    for c in range(0, table.shape[1], WIDTH):
        store(target, place, c, load(sums, row, c) * load(table, GAIN, c) - centre * load(table, MASS, c))


@routine
def find_intercepts(model: Model, scratch: Scratch, size: int, fold: int, rank: int) -> bool:
    """Complete the coefficients to a model. False if scikit-learn would drop one of its discriminants."""
    table = model.tables[fold]
    coefficients = scratch.coefficients
    contrasts = scratch.contrasts
    for j in range(size):
        scratch.metric[j] = centre_of(table, scratch.sums, j)
        contrast(table, scratch.sums, j, contrasts, j)
    divisor = splat(float(model.counts[fold, 2]) if model.discriminant else 1.0)
    midway = splat(0.5 if model.discriminant else 0.0)
    for c in range(0, table.shape[1], WIDTH):
        shift = splat(0.0)
        for j in range(size):
            coefficient = load(coefficients, j, c) * divisor
            store(coefficients, j, c, coefficient)
            point = multiply_add(midway, load(contrasts, j, c), splat(scratch.metric[j]))
            shift = multiply_add(point, coefficient, shift)
        store(scratch.intercepts, 0, c, load(table, OFFSET, c) - shift)
    classes = model.counts[fold, 1]
    if classes <= 2:
        return True

    between = scratch.between
    targets = 1 + model.outputs
    trace = 0.0
    for a in range(0, targets, WIDTH):
        for b in range(0, targets, WIDTH):
            set_tile(between, contrasts.T, coefficients, a, b, 0, size)
    for a in range(targets):
        for b in range(targets):
            between[a, b] *= np.sqrt(table[PRIOR, a] * table[PRIOR, b])
        trace += between[a, a]
    return linalg.count_above(between, targets, max(model.cut, 1e-12) * trace) == min(classes - 1, rank)


@routine
def predict_block(scratch: Scratch, size: int, top: int) -> None:
    """Fill `scratch.values` for the `WIDTH` rows from `top`."""
    values = scratch.values
    for c in range(0, values.shape[1], WIDTH):
        set_tile(values, scratch.panel.T, scratch.coefficients, top, c, 0, size)
        for i in range(top, top + WIDTH):
            store(values, i, c, load(values, i, c) + load(scratch.intercepts, 0, c))


@routine
def answer(design: Design, model: Model, scratch: Scratch, size: int, fold: int, out: Array) -> bool:
    for b in range(design.block_starts[fold], design.block_starts[fold + 1]):
        predict_block(scratch, size, design.blocks[b])
    return answers.write(design, fold, scratch.values[:, 1 : 1 + model.outputs], model.answer, out)
