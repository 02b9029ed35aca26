"""Out-of-fold predictions of Gaussian naive Bayes, from each class's moments on each fold."""

import math
from typing import NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels import answers
from deap_fs.kernels.compiling import kernel, routine
from deap_fs.kernels.design import Design, select
from deap_fs.kernels.simd.tiles import WIDTH, known_or, load, multiply_add, splat, store, zeros


class Model(NamedTuple):
    answer: int
    scales: Array  # (folds, features)
    spreads: Array  # (folds, features): the scaled variance over all the classes
    #: (features, samples, [mean, variance]), unscaled. Folds with the same rows of a class share one.
    moments: Array
    samples: Array  # (folds, classes)
    log_priors: Array  # (folds, classes)


class Scratch(NamedTuple):
    chosen: Array
    values: Array  # (classes, rows)
    volumes: Array  # (classes, WIDTH): a product of variances, and the logarithm of what was taken out of it


def make_scratch(design: Design, model: Model) -> Scratch:
    features, rows = design.columns.shape
    classes = model.samples.shape[1]
    return Scratch(np.empty(features + 1, np.intp), zeros(classes, rows), zeros(classes, WIDTH))


@kernel
def predict(
    masks: Array, smoothings: Array, design: Design, model: Model, scratch: Scratch, out: Array
) -> None:
    """Fill `out`, of shape (masks, test rows of all folds, values)."""
    for m in range(len(masks)):
        selected = scratch.chosen[: select(masks, m, scratch.chosen)]
        sound = True
        for fold in range(len(model.samples)):
            sound = (
                sound
                and _log_likelihoods(design, model, scratch, selected, fold, smoothings[m])
                and answers.write(design, fold, scratch.values.T, model.answer, out[m])
            )
        if not sound:
            out[m, 0, 0] = np.nan


@routine
def _log_likelihoods(
    design: Design, model: Model, scratch: Scratch, selected: Array, fold: int, smoothing: float
) -> bool:
    """Fill `scratch.values` for the fold's test rows. False if some variance is zero."""
    values = scratch.values
    volumes = scratch.volumes
    columns = design.columns
    blocks = design.blocks[design.block_starts[fold] : design.block_starts[fold + 1]]
    widest = 0.0
    for j in range(len(selected)):
        widest = max(widest, model.spreads[fold, np.uint64(selected[j])])
    for c in range(len(values)):
        volumes[c, 0] = 1.0
        volumes[c, 1] = 0.0
        for b in range(len(blocks)):
            store(values, c, blocks[b], splat(0.0))

    for j in range(len(selected)):
        feature = np.uint64(selected[j])
        square = model.scales[fold, feature] ** 2
        fill = splat(design.fills[fold, feature] if len(design.fills) else 0.0)
        for c in range(len(values)):
            sample = model.samples[fold, c]
            variance = model.moments[feature, sample, 1] * square + smoothing * widest
            if not 1e-200 < variance < 1e200:
                return False
            volumes[c, 0] *= variance  # one logarithm for many features
            if not 1e-100 < volumes[c, 0] < 1e100:
                volumes[c, 0], volumes[c, 1] = 1.0, volumes[c, 1] + math.log(volumes[c, 0])
            mean = splat(model.moments[feature, sample, 0])
            weight = splat(square / variance)
            for b in range(len(blocks)):
                gap = known_or(load(columns, feature, blocks[b]), fill) - mean
                store(values, c, blocks[b], multiply_add(gap * weight, gap, load(values, c, blocks[b])))

    for c in range(len(values)):
        volume = len(selected) * math.log(2 * math.pi) + volumes[c, 1] + math.log(volumes[c, 0])
        constant = splat(model.log_priors[fold, c] - volume / 2)
        for b in range(len(blocks)):
            store(values, c, blocks[b], multiply_add(splat(-0.5), load(values, c, blocks[b]), constant))
    return True
