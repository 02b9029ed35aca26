"""Out-of-fold predictions of ridge, least squares and linear discriminants, by the normal equations.

`primal` and `dual` each answer for the folds that suit them, so that only what the data needs is compiled.
Both fill `out`, of shape (masks, test rows of all folds, values), and clear `sound` for a mask in doubt.
"""

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import kernel
from deap_fs.kernels.design import Design, pack, select
from deap_fs.kernels.linear import linalg
from deap_fs.kernels.linear.dual import solve_dual
from deap_fs.kernels.linear.model import Model, Scratch, answer, find_intercepts, with_alpha
from deap_fs.kernels.linear.primal import find_moments, look_up_moments, solve_primal
from deap_fs.kernels.simd.tiles import flag


@kernel
def tabulate(design: Design, model: Model, scratch: Scratch, moments: Array) -> None:
    """Fill in what becomes `Model.moments`."""
    size = len(design.columns)
    fresh = flag(False)
    for feature in range(size):
        scratch.chosen[feature] = feature
    for fold in range(len(moments)):
        if fold == 0 or len(design.fills):
            pack(design, scratch.chosen[:size], fold, scratch.panel)
        fresh = find_moments(design, model, scratch, size, fold, fresh)
        linalg.copy(moments[fold], scratch.system, size, moments.shape[2])


@kernel
def primal(
    masks: Array, alphas: Array, design: Design, shared: Model, scratch: Scratch, out: Array, sound: Array
) -> None:
    for m in range(len(masks)):
        model = with_alpha(shared, alphas[m])
        size = select(masks, m, scratch.chosen)
        packed = False
        fresh = flag(False)
        selected = scratch.chosen[:size]
        for fold in range(len(design.starts) - 1):
            if size > model.widest_primal[fold] or not sound[m]:
                continue
            if not packed:
                pack(design, selected, fold, scratch.panel)
                packed = len(design.fills) == 0
            if len(model.moments):
                look_up_moments(model, selected, fold, scratch.system)
            else:
                fresh = find_moments(design, model, scratch, size, fold, fresh)
            rank = 0
            for j in range(size):
                rank += design.scales[fold, selected[j]] != 0
            sound[m] = (
                solve_primal(design, model, scratch, selected, fold, model.cut)
                and find_intercepts(model, scratch, size, fold, rank)
                and answer(design, model, scratch, size, fold, out[m])
            )


@kernel
def dual(
    masks: Array, alphas: Array, design: Design, shared: Model, scratch: Scratch, out: Array, sound: Array
) -> None:
    for m in range(len(masks)):
        model = with_alpha(shared, alphas[m])
        size = select(masks, m, scratch.chosen)
        packed = False
        fresh = flag(False)
        selected = scratch.chosen[:size]
        for fold in range(len(design.starts) - 1):
            if size <= model.widest_primal[fold] or not sound[m]:
                continue
            if not packed:
                pack(design, selected, fold, scratch.panel)
                packed = len(design.fills) == 0
            sound[m] = (
                solve_dual(design, model, scratch, selected, fold, fresh)
                and find_intercepts(model, scratch, size, fold, model.counts[fold, 0] - model.counts[fold, 1])
                and answer(design, model, scratch, size, fold, out[m])
            )
            fresh = model.same_metric
