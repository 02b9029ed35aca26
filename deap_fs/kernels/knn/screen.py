"""Shortlists, in single precision, every training row that may be among a query's k nearest.

`LANES` queries, a tile, are screened at once against blocks of `LANES` rows. The rounding error has a
proven bound, so the true neighbours are always on the shortlist.
"""

from typing import Any, NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import inner
from deap_fs.kernels.knn import tiles
from deap_fs.kernels.simd import singles
from deap_fs.kernels.simd.singles import LANES, load, maximum, minimum, splat, store

# |t|^2 - 2 q.t costs half as much as differences do, but needs one scale for all the queries of a tile.
PRODUCTS, SQUARES, MAGNITUDES = range(3)
#: How much of a block the lanes of a tile train on.
NONE, SOME, ALL = range(3)
#: From this many features on, saving a block of sums costs less than making it again.
_WIDE = 16


class Screen(NamedTuple):
    """The data in single precision. A pattern is the folds to which the lanes of a tile belong."""

    form: int
    differs_by_fold: bool  # whether there are scales or fills
    exact: bool  # whether the data is small whole numbers, so that nothing is rounded
    symmetric: bool  # whether tile i against block j is the transpose of tile j against block i
    slots: Array  # (tiles, LANES, 3): each query's place in the output (-1 for none), row and fold
    columns: Array  # (features, padded rows): centred, NaN where missing
    row_ids: Array  # (padded rows,): each position's row of X
    queries: Array  # (tiles, features, LANES): centred and scaled
    patterns: Array  # (tiles,)
    scales: Array  # (patterns, features, LANES)
    fills: Array  # (patterns, features), or empty if nothing is missing
    trains: Array  # (patterns, padded rows): a bit for each lane whose fold trains on the row
    coverage: Array  # (patterns, blocks): NONE, SOME or ALL of those bits are set
    unusual: Array  # (rows of X, words): a bit for each cell that is not its column's typical value


class Scratch(NamedTuple):
    words: Array  # a bit for each selected feature
    panel: Array  # (blocks, selected, LANES)
    norms: Array  # (padded rows,)
    query: Array  # (selected, 2, LANES): values and scales
    mirrors: Array  # (pairs of blocks, LANES, LANES): transposed sums that a later tile will need
    distances: Array  # (rows of the kept blocks, LANES queries), less `Margin.offset`
    kept: Array  # (blocks,): the blocks that may hold a neighbour
    lows: Array  # (kept blocks, LANES): the lowest distance in each
    near_blocks: Array  # (blocks,): places in `kept`
    hits: Array  # the shortlist: rows of `distances`
    hit_rows: Array  # the same as rows of X
    nearest: Array  # (k + 1, LANES)
    nearest_bits: Array  # the same memory as integers
    limits: Array  # (2, LANES): of the candidates' `distances`, and the offset
    candidates: Array  # one query's, as places in `hits`


def make_scratch(screen: Screen, widest: int, k: int) -> Scratch:
    rows = len(screen.row_ids)
    nearest = singles.aligned(k + 1, LANES)
    kept, near_blocks, hits, hit_rows, candidates = np.empty((5, rows + 1), np.uint32)
    return Scratch(
        words=np.empty(screen.unusual.shape[1], np.uint64),
        panel=singles.aligned(rows * widest),
        norms=singles.aligned(rows),
        query=singles.aligned(2 * widest * LANES),
        mirrors=singles.aligned(rows * rows // 2 if screen.symmetric and widest >= _WIDE else 0),
        distances=singles.aligned(rows, LANES),
        kept=kept,
        lows=singles.aligned(rows),
        near_blocks=near_blocks,
        hits=hits,
        hit_rows=hit_rows,
        nearest=nearest,
        nearest_bits=nearest.view(np.uint32),
        limits=np.empty((2, LANES), np.float32),
        candidates=candidates,
    )


class Margin(NamedTuple):
    """A row at `d * stretch + slack` or beyond is certainly farther than one at d. All are vectors."""

    offset: Any  # the |q|^2 that products leave out of a distance
    stretch: Any
    slack: Any


@inner
def margin_of(screen: Screen, width: int, size: Any) -> Margin:
    # A distance d is off by at most c (5 |q|^2 + 4 d), where c = (width + 12) / 2^24. Two are compared, and
    # another half covers the rounding of the offset and of the limit itself.
    error = 2.5 * (width + 12) / 2**24
    offset = size if screen.form == PRODUCTS else splat(0.0)
    return Margin(offset, splat(1 + 4 * error), splat(5 * error) * size + splat(1e-30))


@inner
def pack_rows(screen: Screen, scratch: Scratch, selected: Array, pattern: int) -> None:
    """Copy the selected columns into blocks, in the order in which they will be read."""
    columns = screen.columns
    panel = scratch.panel
    rows = len(screen.row_ids)
    for j in range(len(selected)):
        fill = splat(screen.fills[pattern, selected[j]] if len(screen.fills) else 0.0)
        source = selected[j] * rows
        for block in range(rows // LANES):
            values = load(columns, source + block * LANES)
            known = singles.lanes_below(values, splat(np.inf))
            store(panel, (block * len(selected) + j) * LANES, singles.choose(known, values, fill))


@inner
def pack_queries(screen: Screen, scratch: Scratch, selected: Array, tile: int) -> Any:
    """Gather a tile's selected columns, and return the size of each query in the metric."""
    queries = screen.queries
    scales = screen.scales
    query = scratch.query
    form = screen.form
    features = queries.shape[1]
    pattern = screen.patterns[tile]
    size = splat(0.0)
    for j in range(len(selected)):
        values = load(queries, (tile * features + selected[j]) * LANES)
        scale = load(scales, (pattern * features + selected[j]) * LANES)
        size = size + (singles.absolute(values) if form == MAGNITUDES else values * values)
        store(query, 2 * j * LANES, splat(-2.0) * scale * values if form == PRODUCTS else values)
        store(query, (2 * j + 1) * LANES, scale)
    return size


@inner
def measure_rows(screen: Screen, scratch: Scratch, width: int) -> None:
    """The |t|^2 of each row, at the scale of the packed queries."""
    panel = scratch.panel
    query = scratch.query
    for block in range(len(scratch.norms) // LANES):
        total = splat(0.0)
        for j in range(width if screen.form == PRODUCTS else 0):
            scaled = load(panel, (block * width + j) * LANES) * load(query, (2 * j + 1) * LANES)
            total = singles.multiply_add(scaled, scaled, total)
        store(scratch.norms, block * LANES, total)


@inner
def _sums(screen: Screen, scratch: Scratch, width: int, tile: int, block: int) -> Any:
    """The packed queries against a block: distances, or the products that are part of them."""
    mirrored = screen.symmetric and width >= _WIDE
    early = min(tile, block)
    late = max(tile, block)
    mirror = (late * (late - 1) // 2 + early) * LANES * LANES
    if mirrored and block < tile:
        return tiles.load(scratch.mirrors, mirror)

    panel = scratch.panel
    query = scratch.query
    sums = singles.zero_tile()
    start = block * width * LANES
    if screen.form == PRODUCTS:
        for j in range(width):
            sums = singles.add_products(sums, load(query, 2 * j * LANES), panel, start + j * LANES)
    else:
        for j in range(width):
            values = load(query, 2 * j * LANES)
            scale = load(query, (2 * j + 1) * LANES)
            if screen.form == SQUARES:
                sums = tiles.add_squares(sums, values, scale, panel, start + j * LANES)
            else:
                sums = tiles.add_magnitudes(sums, values, scale, panel, start + j * LANES)
    if mirrored and block > tile:
        singles.store_tile(scratch.mirrors, mirror, tiles.transposed(sums))
    return sums


@inner
def shortlist(screen: Screen, scratch: Scratch, width: int, tile: int, k: int, margin: Margin) -> int:
    """Fill `scratch.hits` with the rows that some packed query may need, and count them.

    A query's kth neighbour is no farther than the kth lowest of its blocks' minima, which is cheap to follow.
    """
    distances = scratch.distances
    nearest = scratch.nearest
    lows = scratch.lows
    blocks = screen.coverage.shape[1]
    pattern = np.uint64(screen.patterns[tile])
    levels = k if k < blocks else 0
    far = limit = splat(np.inf)
    for level in range(levels):
        store(nearest, level * LANES, far)

    kept = 0
    for block in range(blocks):
        coverage = screen.coverage[pattern, block]
        if coverage == NONE:
            continue
        sums = tiles.add_numbers(_sums(screen, scratch, width, tile, block), scratch.norms, block * LANES)
        at = kept * LANES * LANES
        singles.store_tile(distances, at, sums)
        lowest = tiles.lowest(sums)
        if coverage == SOME:
            lowest = far
            for row in range(LANES):
                lanes = screen.trains[pattern, np.uint64(block * LANES + row)]
                distance = singles.choose(lanes, load(distances, at + row * LANES), far)
                store(distances, at + row * LANES, distance)
                lowest = minimum(lowest, distance)
        store(lows, kept * LANES, lowest)
        scratch.kept[np.uint64(kept)] = block
        kept += singles.lanes_below(lowest, limit) != 0
        if levels:
            held = far
            for level in range(levels):
                held = load(nearest, level * LANES)
                held, lowest = minimum(held, lowest), maximum(held, lowest)
                store(nearest, level * LANES, held)
            limit = singles.multiply_add(held + margin.offset, margin.stretch, margin.slack) - margin.offset

    near = hits = 0
    for slot in range(kept):
        scratch.near_blocks[np.uint64(near)] = slot
        near += singles.lanes_below(load(lows, slot * LANES), limit) != 0
    for place in range(near):
        first = scratch.near_blocks[place] * LANES
        for row in range(LANES):
            scratch.hits[np.uint64(hits)] = first + row
            hits += singles.lanes_below(load(distances, (first + row) * LANES), limit) != 0
    return hits
