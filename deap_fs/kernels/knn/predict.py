"""Out-of-fold predictions of k nearest neighbours by comparing all pairs, for many subsets of the features.

Screening in single precision leaves most queries exactly k candidates. The others are settled in double
precision.
"""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import inner, kernel
from deap_fs.kernels.knn import pick
from deap_fs.kernels.knn.screen import (
    Scratch,
    Screen,
    margin_of,
    prepare_tile,
    select,
    shortlist,
)
from deap_fs.kernels.knn.vote import (
    Best,
    Neighbours,
    clear,
    exact_distance,
    offer,
    vote,
    vote_among_k,
    with_settings,
)
from deap_fs.kernels.simd.singles import LANES


@kernel
def predict(
    masks: Array,
    allowances: Array,
    ks: Array,
    weighted: Array,
    model: Neighbours,
    screen: Screen,
    scratch: Scratch,
    best: Best,
    out: Array,
) -> Array:
    """Fill `out`, of shape (masks, test rows of all folds, values), and return which masks are done.

    Each mask has its own k and weighting. It is given up once its near-ties have cost more than its allowance
    of candidates a query.
    """
    chosen = np.empty(masks.shape[1], np.intp)
    done = np.empty(len(masks), np.bool_)
    for m in range(len(masks)):
        width = select(masks[m], scratch.words, chosen)
        own, heap = with_settings(model, best, ks[m], weighted[m])
        done[m] = allowances[m] > 0 and _predict(
            chosen[:width], allowances[m], own, screen, scratch, heap, out[m]
        )
    return done


@inner
def _predict(
    selected: Array,
    allowance: float,
    model: Neighbours,
    screen: Screen,
    scratch: Scratch,
    best: Best,
    out: Array,
) -> bool:
    width = len(selected)
    k = model.k
    slots = screen.slots
    surplus = 0
    for tile in range(len(slots)):
        size = prepare_tile(screen, scratch, selected, tile, width)
        margin = margin_of(screen, width, size)
        hits = shortlist(screen, scratch, width, tile, k, margin)
        unsure = pick.rank(scratch, hits, k, margin)

        for lane in range(LANES):
            place = slots[tile, lane, 0]
            query = slots[tile, lane, 1]
            fold = slots[tile, lane, 2]
            if place < 0:
                break
            if unsure >> lane & 1 or model.weighted:
                count = pick.list_candidates(scratch, hits, lane)
                surplus += count - k
                if surplus > allowance * LANES * (tile + 4):
                    return False
                clear(best)
                for seen in range(count):
                    hit = scratch.candidates[seen]
                    row = scratch.hit_rows[hit]
                    if screen.exact:
                        offer(best, pick.distance_of(scratch, hit, lane), row)
                    else:
                        offer(
                            best, exact_distance(model, screen.unusual, scratch.words, fold, query, row), row
                        )
                vote(model, best, out, place)
            else:
                for level in range(k):
                    best.rows[level] = scratch.hit_rows[pick.nearest_hit(scratch, hits, lane, level)]
                vote_among_k(model, best, out, place)
    return True
