"""Out-of-fold predictions of k nearest neighbours, for many subsets of the features.

Screening leaves most queries exactly k candidates. The others are settled in double precision, where a
tie in distance goes to the lower row.
"""

import math
from typing import NamedTuple

import numpy as np

from deap_fs.arrays import Array
from deap_fs.kernels import knn_screen
from deap_fs.kernels.compiling import helper, kernel
from deap_fs.kernels.knn_screen import Scratch, Screen
from deap_fs.kernels.simd import LANES

LABEL, SHARES, MEAN = range(3)


class Neighbours(NamedTuple):
    """The model, and the data in double precision."""

    k: int
    manhattan: bool
    weighted: bool
    answer: int  # LABEL or SHARES of the classes, or the MEAN of the targets
    X: Array  # (rows, features), NaN where missing
    scales: Array  # (folds, features)
    fills: Array  # (folds, features)
    labels: Array  # (rows,): class numbers
    targets: Array  # (rows, outputs)
    width: int  # classes, or outputs
    slots: Array  # (tiles, LANES, 3): each query's place in the output (-1 for none), row and fold


@kernel
def predict(masks: Array, model: Neighbours, screen: Screen, scratch: Scratch, out: Array) -> None:
    """Fill `out`, of shape (masks, test rows of all folds, values)."""
    chosen = np.empty(masks.shape[1], np.intp)
    distances, totals = np.empty(model.k), np.empty(model.width)
    for m in range(len(masks)):
        width = 0
        for feature in range(masks.shape[1]):
            chosen[width] = feature
            width += masks[m, feature]
        selected = chosen[:width]

        previous = -1
        for tile in range(len(screen.patterns)):
            pattern = screen.patterns[tile]
            size = knn_screen.pack_queries(screen, scratch, selected, tile)
            if pattern != previous:
                if previous < 0 or len(screen.fills):
                    knn_screen.pack_rows(screen, scratch, selected, pattern)
                knn_screen.measure_rows(screen, scratch, width)
                previous = pattern
            knn_screen.find_candidates(screen, scratch, width, pattern, model.k, size)
            _answer_tile(model, scratch, selected, tile, distances, totals, out[m])


@helper
def _answer_tile(
    model: Neighbours,
    scratch: Scratch,
    selected: Array,
    tile: int,
    distances: Array,
    totals: Array,
    out: Array,
) -> None:
    k, slots, labels, targets, candidates = (
        model.k,
        model.slots,
        model.labels,
        model.targets,
        scratch.candidates,
    )
    for lane in range(LANES):
        place = slots[tile, lane, 0]
        if place < 0:
            break
        if scratch.counts[lane] > k or model.weighted:
            _settle(
                model,
                selected,
                slots[tile, lane, 1],
                slots[tile, lane, 2],
                candidates,
                lane,
                scratch.counts[lane],
                distances,
            )

        for value in range(len(totals)):
            totals[value] = 0.0
        mass = 0.0
        for rank in range(k):
            weight, row = 1.0, np.uint64(candidates[lane, rank])
            if model.weighted and distances[0] == 0:  # neighbours at no distance share all the weight
                weight = 1.0 if distances[rank] == 0 else 0.0
            elif model.weighted:
                weight = 1 / (distances[rank] if model.manhattan else math.sqrt(distances[rank]))
            mass += weight
            if model.answer == MEAN:
                for value in range(len(totals)):
                    totals[value] += weight * targets[row, value]
            else:
                totals[np.uint64(labels[row])] += weight

        if model.answer == LABEL:
            winner, most = 0, totals[0]
            for value in range(1, len(totals)):
                winner = value if totals[value] > most else winner
                most = max(most, totals[value])
            out[place, 0] = winner
        else:
            for value in range(len(totals)):
                out[place, value] = totals[value] / mass


@helper
def _settle(
    model: Neighbours,
    selected: Array,
    query: int,
    fold: int,
    candidates: Array,
    lane: int,
    count: int,
    distances: Array,
) -> None:
    """Bring a lane's k nearest candidates to its front, in order, with their exact `distances`."""
    X, scales, fills, k = model.X, model.scales, model.fills, model.k
    for seen in range(count):
        row, distance = candidates[lane, seen], 0.0
        for j in range(len(selected)):
            feature = np.uint64(selected[j])
            a, b = X[query, feature], X[row, feature]
            if math.isnan(a - b):
                a = fills[fold, feature] if math.isnan(a) else a
                b = fills[fold, feature] if math.isnan(b) else b
            gap = (a - b) * scales[fold, feature]
            distance += abs(gap) if model.manhattan else gap * gap

        rank = min(seen, k)
        while rank and (
            distance < distances[rank - 1]
            or (distance == distances[rank - 1] and row < candidates[lane, rank - 1])
        ):
            if rank < k:
                distances[rank], candidates[lane, rank] = distances[rank - 1], candidates[lane, rank - 1]
            rank -= 1
        if rank < k:
            distances[rank], candidates[lane, rank] = distance, row
