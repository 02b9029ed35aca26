"""The search of `predict`, for many neighbours or many features. It is compiled only if those occur.

Sums are taken in runs, so that their rounding stays small. Each query's kth distance is bracketed, not
sorted out. Rows well inside it are neighbours at once, and only those near it are settled exactly.
"""

from typing import NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import inner, kernel, routine
from deap_fs.kernels.knn import packed, tiles
from deap_fs.kernels.knn.bracket import ALL_STEPS, bracket
from deap_fs.kernels.knn.packed import STRIP, Packed, make_packed
from deap_fs.kernels.knn.pool import Pool, make_pool, partition
from deap_fs.kernels.knn.screen import (
    NONE,
    Margin,
    Scratch,
    Screen,
    add_terms,
    keep_block,
    list_hits,
    margin_of,
    mirror_of,
    prepare_tile,
    run_length,
    select,
)
from deap_fs.kernels.knn.vote import (
    Best,
    Neighbours,
    add_nearer,
    clear,
    exact_distance,
    offer,
    vote,
    vote_among_k,
    with_settings,
)
from deap_fs.kernels.simd import singles
from deap_fs.kernels.simd.singles import LANES, load, maximum, multiply_add, splat, store

#: Eight halvings find the exponent, and the others find a distance to within a few percent.
_ROUGH_STEPS = 13
#: Squared distances that differ by more than this factor neither tie nor change places by rounding.
_APART = 1 + 1e-8
#: Fewer doubtful rows than this are settled sooner than they are measured once more.
_MANY_DOUBTFUL = 3
#: So many queries share each strip of the rows when their neighbours are weighed.
_WEIGHED_AT_ONCE = 256


class Room(NamedTuple):
    """What this search needs beyond `Scratch`."""

    keys: Array  # (hits, LANES): whole distances
    ends: Array  # (2, LANES): below the first a key is a neighbour's, and from the second on it is not
    certain: Array  # one query's neighbours, as rows of X
    doubtful: Pool
    packed: Packed
    #: Whether many doubtful rows are measured once more, before those that tie are settled.
    sharpens: bool
    waiting_slots: Array  # (queries, 3): as in `Screen.slots`
    waiting_rows: Array  # (queries, k): neighbours that have yet to be weighed
    waiting_distances: Array  # (queries, k)


def make_room(model: Neighbours, screen: Screen, widest: int, sharpens: bool) -> Room:
    rows = len(screen.row_ids)
    waiting = _WEIGHED_AT_ONCE if model.weighted and widest > STRIP else 1
    return Room(
        keys=singles.aligned(rows, LANES),
        ends=singles.aligned(2, LANES),
        certain=np.empty(rows + 1, np.uint32),
        doubtful=make_pool(rows + 1),
        packed=make_packed(model, widest, has_missing=bool(len(screen.fills))),
        sharpens=sharpens,
        waiting_slots=np.empty((waiting, 3), np.intp),
        waiting_rows=np.empty((waiting, model.k), np.uint32),
        waiting_distances=np.empty((waiting, model.k)),
    )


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
    room: Room,
    out: Array,
) -> Array:
    """As `predict.predict`."""
    chosen = np.empty(masks.shape[1], np.intp)
    done = np.empty(len(masks), np.bool_)
    for m in range(len(masks)):
        width = select(masks[m], scratch.words, chosen)
        own, heap = with_settings(model, best, ks[m], weighted[m])
        done[m] = allowances[m] > 0 and _predict(
            chosen[:width], allowances[m], own, screen, scratch, heap, room, out[m]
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
    room: Room,
    out: Array,
) -> bool:
    width = len(selected)
    run = run_length(width)
    slots = screen.slots
    surplus = waiting = 0
    is_packed = False
    for tile in range(len(slots)):
        size = prepare_tile(screen, scratch, selected, tile, run)
        margin = margin_of(screen, run + width // run + 1, size)
        hits = _shortlist(screen, scratch, room, _measure(screen, scratch, width, tile), model.k, margin)

        for lane in range(LANES):
            place = slots[tile, lane, 0]
            query = slots[tile, lane, 1]
            fold = slots[tile, lane, 2]
            if place < 0:
                break
            certain, doubtful = _sort_out(scratch, room, hits, lane)
            surplus += certain + doubtful - model.k
            if surplus > allowance * LANES * (tile + 4):
                return False
            is_blurred = room.sharpens and certain < model.k and doubtful >= _MANY_DOUBTFUL
            if not is_packed and (is_blurred or model.weighted):
                packed.pack(model, room.packed, selected)
                is_packed = True
            if is_blurred:
                certain, doubtful = _sharpen(model, room, width, fold, query, certain, doubtful)
            if certain < model.k:
                _settle(model, screen, scratch, best, room, fold, query, certain, doubtful)
            for rank in range(certain):
                add_nearer(best, model.k - 1 - rank, room.certain[rank])
            if not model.weighted:
                vote(model, best, out, place)
                continue

            for part in range(3):
                room.waiting_slots[waiting, part] = slots[tile, lane, part]
            for rank in range(model.k):
                room.waiting_rows[waiting, rank] = best.rows[rank]
                room.waiting_distances[waiting, rank] = 0.0
            waiting += 1
            if waiting == len(room.waiting_slots) or place == len(out) - 1:
                _vote_by_distance(model, best, room, width, waiting, out)
                waiting = 0
    return True


@routine
def _measure(screen: Screen, scratch: Scratch, width: int, tile: int) -> int:
    """Keep the distances to every block that the tile trains on, and count those blocks."""
    run = run_length(width)
    pattern = np.uint64(screen.patterns[tile])
    kept = 0
    for block in range(screen.coverage.shape[1]):
        if screen.coverage[pattern, block] == NONE:
            continue
        mirror = mirror_of(screen, width, tile, block)
        if mirror >= 0 and block < tile:
            sums = tiles.load(scratch.mirrors, mirror)
        else:
            sums = singles.zero_tile()
            for first in range(0, width, run):
                sums = tiles.add(
                    sums, add_terms(screen, scratch, block * width, first, min(first + run, width))
                )
            if mirror >= 0 and block > tile:
                singles.store_tile(scratch.mirrors, mirror, tiles.transposed(sums))
        keep_block(screen, scratch, sums, pattern, block, kept)
        kept += 1
    return kept


@inner
def _shortlist(screen: Screen, scratch: Scratch, room: Room, kept: int, k: int, margin: Margin) -> int:
    """Fill `room.keys`, `room.ends` and `scratch.hit_rows`, and count the hits."""
    keys = room.keys
    ends = room.ends
    limit = splat(np.inf)
    if k < kept:  # the kth neighbour is no farther than the kth lowest of the blocks' minima
        for slot in range(kept):
            store(keys, slot * LANES, load(scratch.lows, slot * LANES) + margin.offset)
        bracket(keys, kept, k, _ROUGH_STEPS, ends)
        limit = multiply_add(load(ends, LANES), margin.stretch, margin.slack) - margin.offset
    hits = list_hits(screen, scratch, kept, limit)
    for hit in range(hits):
        distances = load(scratch.distances, scratch.hits[hit] * LANES) + margin.offset
        store(keys, hit * LANES, maximum(distances, splat(0.0)))
    bracket(keys, hits, k, ALL_STEPS, ends)
    store(ends, 0, (load(ends, 0) - margin.slack) / margin.stretch)
    store(ends, LANES, multiply_add(load(ends, LANES), margin.stretch, margin.slack))
    return hits


@inner
def _sort_out(scratch: Scratch, room: Room, hits: int, lane: int) -> tuple[int, int]:
    """Fill `room.certain` and `room.doubtful` for a lane, and count their rows."""
    low = room.ends[0, lane]
    high = room.ends[1, lane]
    near = 0
    for hit in range(hits):
        scratch.candidates[np.uint64(near)] = hit
        near += room.keys[hit, np.uint64(lane)] < high
    certain = doubtful = 0
    for seen in range(near):
        candidate = scratch.candidates[seen]
        key = room.keys[candidate, np.uint64(lane)]
        row = scratch.hit_rows[candidate]
        room.certain[np.uint64(certain)] = row
        room.doubtful.rows[np.uint64(doubtful)] = row
        room.doubtful.distances[np.uint64(doubtful)] = key
        certain += key < low
        doubtful += key >= low
    return certain, doubtful


@inner
def _sharpen(
    model: Neighbours, room: Room, width: int, fold: int, query: int, certain: int, doubtful: int
) -> tuple[int, int]:
    """Measure the doubtful rows in double precision, which leaves only ties. Return the new counts."""
    distances = room.doubtful.distances
    rows = room.doubtful.rows
    for seen in range(doubtful):
        distances[seen] = 0.0
    for first in range(0, width, STRIP):
        packed.add_strip(model, room.packed, width, first, fold, query, rows[:doubtful], distances)
    reach = partition(room.doubtful, doubtful, model.k - certain)
    tied = 0
    for seen in range(doubtful):
        if distances[seen] * _APART < reach:
            room.certain[certain] = rows[seen]
            certain += 1
        elif distances[seen] <= reach * _APART:
            rows[tied] = rows[seen]
            tied += 1
    return certain, tied


@inner
def _settle(
    model: Neighbours,
    screen: Screen,
    scratch: Scratch,
    best: Best,
    room: Room,
    fold: int,
    query: int,
    certain: int,
    doubtful: int,
) -> None:
    """Fill the first places of `best`, which the certain neighbours leave, from the doubtful rows."""
    places = model.k - certain
    rows = room.doubtful.rows
    if doubtful == places:
        for seen in range(doubtful):
            best.rows[seen] = rows[seen]
        return
    heap = Best(
        best.distances[:places],
        best.rows[:places],
        best.totals,
        best.tie_factor,
        best.offered_distances,
        best.offered_rows,
        best.offered_count,
    )
    clear(heap)
    for seen in range(doubtful):
        distance = room.doubtful.distances[seen]
        if not screen.exact:
            distance = exact_distance(model, screen.unusual, scratch.words, fold, query, rows[seen])
        offer(heap, distance, rows[seen])


@inner
def _vote_by_distance(
    model: Neighbours, best: Best, room: Room, width: int, waiting: int, out: Array
) -> None:
    """Measure the neighbours of the waiting queries, and predict."""
    slots = room.waiting_slots
    rows = room.waiting_rows
    distances = room.waiting_distances
    for first in range(0, width, STRIP):
        for one in range(waiting):
            nearest = rows[one, : model.k]
            packed.add_strip(
                model, room.packed, width, first, slots[one, 2], slots[one, 1], nearest, distances[one]
            )
    for one in range(waiting):
        for rank in range(model.k):
            best.rows[rank] = rows[one, rank]
            best.distances[rank] = distances[one, rank]
        vote_among_k(model, best, out, slots[one, 0])
