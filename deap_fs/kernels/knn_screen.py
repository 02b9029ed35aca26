"""Finds, in single precision, every training row that may be among a query's k nearest.

`LANES` queries, a tile, are screened at once against blocks of `LANES` rows. The rounding error has a
proven bound, so the true neighbours are always among the candidates.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from deap_fs.arrays import Array
from deap_fs.kernels import simd
from deap_fs.kernels.compiling import helper
from deap_fs.kernels.simd import LANES, Singles, Tile, Vector, load, maximum, minimum, splat, store

# |t|^2 - 2 q.t costs half as much as differences do, but needs one scale for all the queries of a tile.
PRODUCTS, SQUARES, MAGNITUDES = range(3)
BLOCK = LANES * LANES


class Screen(NamedTuple):
    """The data in single precision. A pattern is the folds to which the lanes of a tile belong."""

    form: int
    columns: Array  # (features, padded rows): centred, NaN where missing
    row_ids: Array  # (padded rows,): each position's row of X
    queries: Array  # (tiles, features, LANES): centred and scaled
    patterns: Array  # (tiles,)
    scales: Array  # (patterns, features, LANES)
    fills: Array  # (patterns, features), or empty if nothing is missing
    trains: Array  # (patterns, padded rows): a bit for each lane whose fold trains on the row
    blocks_used: Array  # (patterns, blocks): whether any such bit is set


class Scratch(NamedTuple):
    panel: Array  # (blocks, selected, LANES)
    norms: Array  # (padded rows,)
    query: Array  # (selected, 2, LANES): values and scales
    distances: Array  # (kept blocks, LANES rows, LANES queries)
    kept: Array  # (blocks,)
    nearest: Array  # (k, LANES)
    candidates: Array  # (LANES, padded rows)
    counts: Array  # (LANES,)


def make_scratch(screen: Screen, widest: int, k: int) -> Scratch:
    rows = len(screen.row_ids)
    return Scratch(
        panel=simd.aligned(rows * widest),
        norms=simd.aligned(rows),
        query=simd.aligned(2 * widest * LANES),
        distances=simd.aligned(rows * LANES),
        kept=np.empty(rows // LANES, np.intp),
        nearest=simd.aligned(k * LANES),
        candidates=np.empty((LANES, rows), np.int32),
        counts=np.empty(LANES, np.intp),
    )


def _differences(emit_total: Any) -> Any:
    def emit(builder: Any, tile: Any, query: Any, scale: Any, data: Any, offset: Any) -> Any:
        return [
            emit_total(builder, total, simd.emit_call(builder, "fmuladd", number, scale, builder.fneg(query)))
            for total, number in simd.emit_rows(builder, tile, data, offset)
        ]

    return simd.instruction(Tile, Tile, Vector, Vector, Singles, types.intp)(emit)


_add_squares = _differences(lambda builder, total, gap: simd.emit_call(builder, "fmuladd", gap, gap, total))
_add_magnitudes = _differences(
    lambda builder, total, gap: builder.fadd(total, simd.emit_call(builder, "fabs", gap))
)


@helper
def pack_rows(screen: Screen, scratch: Scratch, selected: Array, pattern: int) -> None:
    """Copy the selected columns into blocks, in the order in which they will be read."""
    columns, panel, rows = screen.columns, scratch.panel, len(screen.row_ids)
    for j in range(len(selected)):
        fill = splat(screen.fills[pattern, selected[j]] if len(screen.fills) else 0.0)
        source = selected[j] * rows
        for block in range(rows // LANES):
            values = load(columns, source + block * LANES)
            known = simd.lanes_below(values, splat(np.inf))
            store(panel, (block * len(selected) + j) * LANES, simd.choose(known, values, fill))


@helper
def pack_queries(screen: Screen, scratch: Scratch, selected: Array, tile: int) -> Any:
    """Gather a tile's selected columns, and return the size of each query in the metric."""
    queries, scales, query, form = screen.queries, screen.scales, scratch.query, screen.form
    features, pattern = queries.shape[1], screen.patterns[tile]
    size = splat(0.0)
    for j in range(len(selected)):
        values = load(queries, (tile * features + selected[j]) * LANES)
        scale = load(scales, (pattern * features + selected[j]) * LANES)
        size = size + (simd.absolute(values) if form == MAGNITUDES else values * values)
        store(query, 2 * j * LANES, splat(-2.0) * scale * values if form == PRODUCTS else values)
        store(query, (2 * j + 1) * LANES, scale)
    return size


@helper
def measure_rows(screen: Screen, scratch: Scratch, width: int) -> None:
    """The |t|^2 of each row, at the scale of the packed queries."""
    panel, query = scratch.panel, scratch.query
    for block in range(len(scratch.kept)):
        total = splat(0.0)
        for j in range(width if screen.form == PRODUCTS else 0):
            scaled = load(panel, (block * width + j) * LANES) * load(query, (2 * j + 1) * LANES)
            total = total + scaled * scaled
        store(scratch.norms, block * LANES, total)


@helper
def find_candidates(screen: Screen, scratch: Scratch, width: int, pattern: int, k: int, size: Any) -> None:
    """Fill `scratch.candidates` and `scratch.counts` for the packed queries."""
    panel, query, norms, distances, nearest = (
        scratch.panel,
        scratch.query,
        scratch.norms,
        scratch.distances,
        scratch.nearest,
    )
    trains, blocks_used, kept_blocks, form = screen.trains, screen.blocks_used, scratch.kept, screen.form
    # A distance d is off by at most c (5 |q|^2 + 4 d), c = (width + 12) / 2^24; two of them are compared.
    error = 2.5 * (width + 12) / 2**24
    stretch, slack = splat(1 + 4 * error), splat(9 * error) * size + splat(1e-30)
    far = limit = splat(np.inf)
    for level in range(k):
        store(nearest, level * LANES, far)

    kept = 0
    for block in range(len(kept_blocks)):
        if not blocks_used[pattern, block]:
            continue
        sums, start, at = simd.zero_tile(), block * width * LANES, kept * BLOCK
        if form == PRODUCTS:
            for j in range(width):
                sums = simd.add_products(sums, load(query, 2 * j * LANES), panel, start + j * LANES)
        elif form == SQUARES:
            for j in range(width):
                sums = _add_squares(
                    sums,
                    load(query, 2 * j * LANES),
                    load(query, (2 * j + 1) * LANES),
                    panel,
                    start + j * LANES,
                )
        else:
            for j in range(width):
                sums = _add_magnitudes(
                    sums,
                    load(query, 2 * j * LANES),
                    load(query, (2 * j + 1) * LANES),
                    panel,
                    start + j * LANES,
                )
        simd.store_tile(distances, at, sums)

        lowest = far
        for row in range(LANES):
            position = np.uint64(block * LANES + row)
            distance = load(distances, at + row * LANES) + splat(norms[position])
            distance = simd.choose(trains[np.uint64(pattern), position], distance, far)
            store(distances, at + row * LANES, distance)
            lowest = minimum(lowest, distance)
        if simd.lanes_below(lowest, limit):
            kept_blocks[kept] = block
            kept += 1
            for row in range(0, LANES, 4):
                _insert_four(nearest, k, distances, at + row * LANES)
            limit = simd.multiply_add(load(nearest, (k - 1) * LANES), stretch, slack)
    _collect(screen, scratch, kept, limit)


@helper
def _insert_four(nearest: Array, k: int, distances: Array, at: int) -> None:
    """Sift four rows through each lane's sorted k smallest, without a branch."""
    a, b = load(distances, at), load(distances, at + LANES)
    c, d = load(distances, at + 2 * LANES), load(distances, at + 3 * LANES)
    for level in range(k):
        held = load(nearest, level * LANES)
        held, a = minimum(held, a), maximum(held, a)
        held, b = minimum(held, b), maximum(held, b)
        held, c = minimum(held, c), maximum(held, c)
        held, d = minimum(held, d), maximum(held, d)
        store(nearest, level * LANES, held)


@helper
def _collect(screen: Screen, scratch: Scratch, kept: int, limit: Any) -> None:
    distances, candidates, counts, row_ids = (
        scratch.distances,
        scratch.candidates,
        scratch.counts,
        screen.row_ids,
    )
    counts[:] = 0
    rows_a_word = 64 // LANES
    for slot in range(kept):
        for first in range(0, LANES, rows_a_word):
            hits = np.uint64(0)
            for row in range(rows_a_word):
                below = simd.lanes_below(load(distances, slot * BLOCK + (first + row) * LANES), limit)
                hits |= below << np.uint64(row * LANES)
            position = np.uint64(scratch.kept[slot] * LANES + first)
            while hits:
                bit = np.uint64(simd.lowest_bit(hits))
                hits &= hits - np.uint64(1)
                lane = bit % np.uint64(LANES)
                candidates[lane, np.uint64(counts[lane])] = row_ids[position + bit // np.uint64(LANES)]
                counts[lane] += 1
