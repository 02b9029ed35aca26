"""The area under the ROC curve of held-out scores, with all that its interval needs.

Each fold has a model of its own, whose scores may lie on another scale. So rows are compared only within a
fold, and the folds' areas are averaged.
"""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.studies.assessment.tallies import Tallies, Values


def auc_of(tallies: Tallies, scores: Array, is_positive: Array, is_pooled: bool = False) -> Values:
    """The mean over the folds that have both classes. With `is_pooled`, all the rows count as one fold."""
    folds = np.zeros_like(tallies.folds) if is_pooled else tallies.folds
    shape = (folds.max() + 1, tallies.part_count)
    cells = folds * tallies.part_count + tallies.parts

    def by_cell(terms: Array) -> Array:
        return np.bincount(cells, terms, np.prod(shape)).reshape(shape)

    positives = tallies.weights * is_positive
    negatives = tallies.weights - positives
    ranks = np.unique(scores, return_inverse=True)[1]
    below, above = _beside(ranks, folds, negatives, positives)
    wins = by_cell(positives * below)
    losses = by_cell(negatives * above)
    wins_within = by_cell(positives * _beside(ranks, cells, negatives, positives)[0])

    # To leave out a part removes the pairs with either row in it. Those with both are removed twice.
    wins_without = wins.sum(axis=1, keepdims=True) - wins - losses + wins_within
    sizes = by_cell(positives), by_cell(negatives)
    pairs = sizes[0].sum(axis=1) * sizes[1].sum(axis=1)
    pairs_without = np.prod([each.sum(axis=1, keepdims=True) - each for each in sizes], axis=0)
    by_fold = np.where(pairs > 0, wins.sum(axis=1) / pairs, np.nan)
    without = np.where(pairs_without > 0, wins_without / pairs_without, by_fold[:, None])
    count = np.count_nonzero(pairs)
    return Values(float(np.nansum(by_fold) / count), by_fold, np.nansum(without, axis=0) / count)


def _beside(ranks: Array, segments: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """For each row, the `lower` weight below it and the `upper` weight above it, within its segment.

    Ties count half.
    """
    width = ranks.max() + 1
    keys, places = np.unique(segments * width + ranks, return_inverse=True)
    bounds = keys.searchsorted(np.arange(segments.max() + 2) * width)
    below, above = (np.append(0.0, np.bincount(places, each).cumsum()) for each in (lower, upper))
    return (
        (below[places] + below[places + 1]) / 2 - below[bounds[segments]],
        above[bounds[segments + 1]] - (above[places] + above[places + 1]) / 2,
    )
