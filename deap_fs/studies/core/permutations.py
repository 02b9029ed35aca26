"""Shuffles of the target under which noise is as likely to score well as it is unshuffled."""

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.validation.folds import Folds
from deap_fs.validation.resampling import variance_between
from deap_fs.validation.target import Target


def permutation(target: Target, folds: Folds, within_folds: bool, seed: int) -> Array:
    """For each row, the row whose target it takes.

    `within_folds` is for folds that cannot be made anew for the shuffled target, and may have been made from
    the true one. Each then keeps its own targets.
    """
    rng = np.random.default_rng(seed)
    rows = np.arange(len(target.y))
    if folds.ordered:
        # A shuffle would destroy the likeness of neighbours, which alone can make a score high.
        return np.roll(rows, rng.integers(1, len(rows)))
    strata = _strata(folds, len(rows)) if within_folds else np.zeros_like(rows)
    if folds.groups is None:
        return _within(strata, rng)
    groups = folds.groups
    firsts, sizes = np.unique(groups, return_index=True, return_counts=True)[1:]
    if (target.y == target.y[firsts][groups]).all():
        return np.asarray(firsts[_within(strata[firsts], rng)][groups])
    order = _within(groups, rng)
    if variance_between(groups, _as_numbers(target)) <= 0.5:
        return order
    # Most of the target belongs to the group, so groups of one size also trade their targets.
    donors = _within(strata[firsts] * (len(rows) + 1) + sizes, rng)
    traded = np.empty_like(order)
    traded[np.argsort(donors[groups], kind="stable")] = order[np.argsort(groups, kind="stable")]
    return traded


def _within(blocks: Array, rng: np.random.Generator) -> Array:
    """A permutation that moves nothing out of its block."""
    order = np.empty(len(blocks), dtype=np.intp)
    order[np.argsort(blocks, kind="stable")] = np.lexsort((rng.random(len(blocks)), blocks))
    return order


def _strata(folds: Folds, rows: int) -> Array:
    """The first fold that tests each row, or -1."""
    strata = np.full(rows, -1)
    for fold in reversed(range(len(folds))):
        strata[folds.tests[fold]] = fold
    return strata


def _as_numbers(target: Target) -> Array:
    if target.values is not None:
        return target.values.reshape(len(target.y), -1).astype(float)
    return np.asarray(
        pd.factorize(target.y.ravel().astype(object))[0].reshape(len(target.y), -1), dtype=float
    )
