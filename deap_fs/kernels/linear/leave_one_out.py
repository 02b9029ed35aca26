"""Leave-one-out predictions of ridge and least squares from a single fit, that of the extra last fold.

The kernels take the same arguments as those of `predict`.
"""

from deap_fs._utils.arrays import Array
from deap_fs.kernels import answers
from deap_fs.kernels.compiling import kernel, routine
from deap_fs.kernels.design import Design, pack, select
from deap_fs.kernels.linear import linalg
from deap_fs.kernels.linear.dual import solve_dual
from deap_fs.kernels.linear.model import (
    OFFSET,
    Model,
    Scratch,
    centre_of,
    find_intercepts,
    predict_block,
    with_alpha,
)
from deap_fs.kernels.linear.primal import find_moments, solve_primal
from deap_fs.kernels.simd.doubles import least
from deap_fs.kernels.simd.tiles import WIDTH, flag, load, multiply_add, splat, store

#: A row whose leverage is nearer to 1 than this is not left out in closed form.
_SLACK = 1e-3


@kernel
def primal(
    masks: Array, alphas: Array, design: Design, shared: Model, scratch: Scratch, out: Array, sound: Array
) -> None:
    """A row's residual without it is its residual with it, over 1 - its leverage."""
    fold = len(design.tests)
    block = scratch.block
    values = scratch.values
    for m in range(len(masks)):
        model = with_alpha(shared, alphas[m])
        size = select(masks, m, scratch.chosen)
        selected = scratch.chosen[:size]
        if size > model.widest_primal[fold]:
            continue
        pack(design, selected, fold, scratch.panel)
        find_moments(design, model, scratch, size, fold, flag(False))
        # Leaving a row out shrinks the scatter by at most the slack.
        sound[m] = solve_primal(design, model, scratch, selected, fold, model.cut / _SLACK)
        if not sound[m]:
            continue
        find_intercepts(model, scratch, size, fold, size)
        for top in range(0, design.rows, WIDTH):
            for j in range(size):
                centre = centre_of(model.tables[fold], scratch.sums, j)
                store(block, j, 0, load(scratch.panel, j, top) - splat(centre))
            _measure(scratch.system, block, size)
            predict_block(scratch, size, top)
            for i in range(top, min(top + WIDTH, design.rows)):
                slack = 1 - model.roots[0, i] ** 2 * (1 / model.masses[fold] + block[0, i - top])
                sound[m] &= slack > _SLACK
                for c in range(0, values.shape[1], WIDTH):
                    store(values, i, c, (load(model.targets, i, c) - load(values, i, c)) * splat(1 / slack))
        sound[m] &= _answer(design, model, values, out[m])


@kernel
def dual(
    masks: Array, alphas: Array, design: Design, shared: Model, scratch: Scratch, out: Array, sound: Array
) -> None:
    """A row's residual without it is its weight, over its entry on the diagonal of the centred inverse."""
    fold = len(design.tests)
    block = scratch.block
    values = scratch.values
    rows = design.rows
    roots = shared.roots[0]
    for m in range(len(masks)):
        model = with_alpha(shared, alphas[m])
        selected = scratch.chosen[: select(masks, m, scratch.chosen)]
        if len(selected) <= model.widest_primal[fold]:
            continue
        pack(design, selected, fold, scratch.panel)
        sound[m] = solve_dual(design, model, scratch, selected, fold, flag(False))
        if not sound[m]:
            continue
        has_intercepts = False
        for top in range(0, rows, WIDTH):
            shares = load(model.roots, 0, top) * splat(-1 / model.masses[fold])
            for i in range(rows):
                store(block, i, 0, shares * splat(roots[i]))
            for i in range(top, min(top + WIDTH, rows)):
                block[i, i - top] += 1
            _measure(scratch.system, block, rows)
            if least(load(model.roots, 0, top)) == 0:  # a row without weight is left out already
                has_intercepts = has_intercepts or find_intercepts(model, scratch, len(selected), fold, rows)
                predict_block(scratch, len(selected), top)
            for i in range(top, min(top + WIDTH, rows)):
                for c in range(0, values.shape[1], WIDTH):
                    if roots[i]:
                        residual = load(scratch.duals, i, c) / splat(roots[i] ** 2 * block[0, i - top])
                    else:
                        residual = load(model.targets, i, c) - load(values, i, c)
                    store(values, i, c, residual)
        sound[m] = _answer(design, model, values, out[m])


@routine
def _measure(factor: Array, block: Array, size: int) -> None:
    """Put x.T @ inverse(system) @ x for each column x of `block` in its first row."""
    linalg.solve_lower(factor, block, size)
    squares = splat(0.0)
    for j in range(size):
        squares = multiply_add(load(block, j, 0), load(block, j, 0), squares)
    store(block, 0, 0, squares)


@routine
def _answer(design: Design, model: Model, values: Array, out: Array) -> bool:
    """`values` holds the residuals."""
    sound = True
    for fold in range(len(design.tests)):
        row = design.tests[fold]
        for c in range(1, 1 + model.outputs):
            absent = model.tables[fold, OFFSET, c] == answers.NO_CHANCE
            values[row, c] = answers.NO_CHANCE if absent else model.targets[row, c] - values[row, c]
        sound &= answers.write(design, fold, values[:, 1 : 1 + model.outputs], model.answer, out)
    return sound
