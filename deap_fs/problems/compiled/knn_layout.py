"""Lays out the data and the folds in single precision, for screening neighbours."""

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.kernels.knn.screen import ALL, MAGNITUDES, NONE, PRODUCTS, SOME, SQUARES, Screen
from deap_fs.kernels.simd.singles import LANES, aligned
from deap_fs.problems.compiled.moments import typical
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessed
from deap_fs.validation.folds import Folds

#: Beyond this, sums of squares would overflow single precision.
_LARGEST = 1e14
#: Half the distances between this many rows take 8 MB; more would not stay in the processor's cache.
_MOST_MIRRORED = 2048


def make_screen(data: Preprocessed, folds: Folds, manhattan: bool) -> Screen:
    rows, features = data.X.shape
    scales = data.scales / data.scales[0]
    if scales.max() > _LARGEST:
        raise NotCompiled("a column's spread differs too much between the folds")
    is_scaled = bool((scales != 1).any())
    # Folds share tiles if that is free, or if they would otherwise leave most lanes idle.
    shared = not data.has_missing and (not is_scaled or folds.sizes.mean() < LANES / 2)
    euclidean = SQUARES if shared and is_scaled else PRODUCTS
    slots = _slots(folds, shared)
    # Queries come fold by fold, so equal patterns are neighbours.
    is_new = np.diff(slots[..., 2], axis=0, prepend=-1).any(axis=1)
    patterns = is_new.cumsum() - 1
    lane_folds = slots[is_new, :, 2]

    # In fold order, the test rows of a fold fill whole blocks, which its queries skip.
    order = pd.unique(np.concatenate([folds.rows, np.arange(rows)]))
    trains, coverage = _training_lanes(data.trains[:, order], lane_folds)
    differs_by_fold = is_scaled or data.has_missing
    symmetric = not differs_by_fold and rows <= _MOST_MIRRORED and np.array_equal(folds.rows, order)
    if symmetric:
        used = coverage[patterns] != NONE
        symmetric = np.array_equal(used, used.T)

    values, fills, exact = _centred(data)
    columns = aligned(features, trains.shape[1])
    lane_scales = aligned(len(lane_folds), features, LANES)
    columns[:, :rows] = values[order].T
    columns[:, rows:] = 0.0
    lane_scales[:] = scales[lane_folds].transpose(0, 2, 1)
    return Screen(
        form=MAGNITUDES if manhattan else euclidean,
        differs_by_fold=differs_by_fold,
        exact=exact,
        symmetric=symmetric,
        slots=slots,
        columns=columns,
        row_ids=np.resize(order, trains.shape[1]).astype(np.uint32),
        queries=_queries(values, fills, scales, slots),
        patterns=patterns,
        scales=lane_scales,
        fills=fills[lane_folds[: len(lane_folds) * data.has_missing, 0]].astype(np.float32),
        trains=trains,
        coverage=coverage,
        unusual=_words(typical(data.X) != data.X),
    )


def _words(bits: Array) -> Array:
    """Each row's bits, 64 to a word, lowest first."""
    padded = np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64)))
    return np.packbits(padded, axis=1, bitorder="little").view("<u8")


def _slots(folds: Folds, shared: bool) -> Array:
    """The test rows, dealt into tiles: (tiles, LANES, [place, row, fold]). Spare lanes have place -1."""
    queries = np.column_stack(
        [np.arange(len(folds.rows)), folds.rows, np.repeat(np.arange(len(folds)), folds.sizes)]
    )
    runs = [queries] if shared else np.split(queries, np.cumsum(folds.sizes)[:-1])
    padded = [np.vstack([run, np.tile([-1, *run[-1, 1:]], (-len(run) % LANES, 1))]) for run in runs]
    return np.ascontiguousarray(np.vstack(padded)).reshape(-1, LANES, 3)


def _training_lanes(table: Array, lane_folds: Array) -> tuple[Array, Array]:
    """`Screen.trains` and `Screen.coverage`, from whether each fold trains on each position."""
    rows = table.shape[1]
    trains = np.zeros((len(lane_folds), rows + -rows % LANES), np.uint16)
    for lane in range(LANES):
        trains[:, :rows] |= table[lane_folds[:, lane]] * np.uint16(1 << lane)
    blocks = trains.reshape(len(trains), -1, LANES)
    coverage = np.full(blocks.shape[:2], SOME, np.uint8)
    coverage[blocks.max(axis=2) == 0] = NONE
    coverage[blocks.min(axis=2) == 2**LANES - 1] = ALL
    return trains, coverage


def _centred(data: Preprocessed) -> tuple[Array, Array, bool]:
    """The cells and the fills at the first fold's scale, and whether single precision will round nothing."""
    # The margin grows with a query's distance from the centre, so outliers must not move the centre.
    sample = data.X[:: max(1, len(data.X) // 32)]
    sample = np.sort(np.where(np.isnan(sample), data.fills[0], sample), axis=0)
    centre = sample[len(sample) // 4 : len(sample) - len(sample) // 4].mean(axis=0)
    reach = np.nanmax(np.abs(data.X - centre), axis=0)
    exact = bool(
        (data.scales == 1).all()
        and reach.max() < 2**12
        and ((2 * reach + 1) ** 2).sum() < 2**24
        and (data.X.round() == data.X).all()
    )
    if exact:
        return data.X - centre.round(), data.fills, True
    unit = data.scales[0] / ((reach * data.scales[0]).max() or 1.0)
    return (data.X - centre) * unit, (data.fills - centre) * unit, False


def _queries(values: Array, fills: Array, scales: Array, slots: Array) -> Array:
    queries = aligned(len(slots), values.shape[1], LANES)
    step = max(1, 2**16 // queries[0].size)  # tiles at a time, to keep the copies small
    for first in range(0, len(slots), step):
        rows = slots[first : first + step, :, 1]
        folds = slots[first : first + step, :, 2]
        cells = values[rows]
        if (gaps := np.isnan(cells)).any():
            cells[gaps] = fills[folds][gaps]
        queries[first : first + step] = (cells * scales[folds]).transpose(0, 2, 1)
    return queries
