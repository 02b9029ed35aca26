"""Lays out the folds for the kernel of `KNeighborsClassifier` and `KNeighborsRegressor`."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.arrays import Array
from deap_fs.kernels import knn, knn_screen
from deap_fs.kernels.simd import LANES, aligned
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessed, anything, require
from deap_fs.problems.folds import Folds
from deap_fs.problems.task import Task

_MANHATTAN = ("manhattan", "cityblock", "l1")
#: Beyond this, sums of squares would overflow single precision.
_LARGEST = 1e14


class Predictor:
    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        require(
            model,
            n_neighbors=lambda k: isinstance(k, Integral) and int(k) > 0,
            weights=("distance",),
            metric=("euclidean", "l2", *_MANHATTAN),
            p=(1,),
            algorithm=("brute", "kd_tree", "ball_tree"),
            leaf_size=anything,
            n_jobs=anything,
        )
        folds, target = task.folds, task.target
        if (fewest := min(map(len, folds.trains))) < model.n_neighbors:
            raise ValueError(
                f"n_neighbors={model.n_neighbors}, but a fold has only {fewest} sample(s) to train on."
            )
        if any(np.bincount(train).max() > 1 for train in folds.trains):
            raise NotCompiled("a fold trains on some row more than once")

        manhattan = model.metric in _MANHATTAN or (model.metric == "minkowski" and model.p == 1)
        # Folds of a few rows would leave most lanes idle, so they share tiles.
        shared = folds.sizes.mean() < LANES / 2 and not data.has_missing
        form = knn_screen.SQUARES if shared and data.is_scaled else knn_screen.PRODUCTS
        slots = _slots(folds, shared)
        self._screen = _screen(data, folds, slots, knn_screen.MAGNITUDES if manhattan else form)

        assert target.values is not None
        labels, targets = np.empty(0, np.intp), np.empty((0, 0))
        if target.classes is None:
            answer, targets, width = knn.MEAN, np.ascontiguousarray(target.values), target.values.shape[1]
        else:
            answer = knn.LABEL if task.scoring.method == "predict" else knn.SHARES
            labels, width = target.values, len(target.classes)
        settings = int(model.n_neighbors), bool(manhattan), model.weights == "distance", answer
        self._model = knn.Neighbours(
            *settings, data.X, data.scales, data.fills, labels, targets, width, slots
        )

    def __call__(self, masks: Array, out: Array) -> None:
        widest = int(np.count_nonzero(masks.any(axis=0)))
        knn.predict(
            masks,
            self._model,
            self._screen,
            knn_screen.make_scratch(self._screen, widest, self._model.k),
            out,
        )


def _slots(folds: Folds, shared: bool) -> Array:
    """The test rows, dealt into tiles: (tiles, LANES, [place, row, fold]). Spare lanes have place -1."""
    queries = np.column_stack(
        [np.arange(len(folds.rows)), folds.rows, np.repeat(np.arange(len(folds)), folds.sizes)]
    )
    runs = [queries] if shared else np.split(queries, np.cumsum(folds.sizes)[:-1])
    padded = [np.vstack([run, np.tile([-1, *run[-1, 1:]], (-len(run) % LANES, 1))]) for run in runs]
    return np.ascontiguousarray(np.vstack(padded)).reshape(-1, LANES, 3)


def _screen(data: Preprocessed, folds: Folds, slots: Array, form: int) -> knn_screen.Screen:
    rows, features = data.X.shape
    padded = rows + -rows % LANES
    # In fold order, the test rows of a fold fill whole blocks, which its queries skip.
    order = pd.unique(np.concatenate([folds.rows, np.arange(rows)]))
    _, first_tiles, patterns = np.unique(slots[..., 2], axis=0, return_index=True, return_inverse=True)
    lane_folds = slots[first_tiles, :, 2]

    centre = np.nanmean(data.X, axis=0) if data.has_missing else data.X.mean(axis=0)
    unit = data.scales[0] / (np.nanmax(np.abs(data.X - centre) * data.scales[0]) or 1.0)
    values, fills, scales = (
        (data.X - centre) * unit,
        (data.fills - centre) * unit,
        data.scales / data.scales[0],
    )
    if scales.max() > _LARGEST:
        raise NotCompiled("a column's spread differs too much between the folds")

    columns, queries, lane_scales = (
        aligned(features, padded),
        aligned(len(slots), features, LANES),
        aligned(len(lane_folds), features, LANES),
    )
    columns[:, :rows], columns[:, rows:] = values[order].T, 0.0
    lane_scales[:] = scales[lane_folds].transpose(0, 2, 1)
    for tile, (_, test_rows, test_folds) in zip(queries, slots.transpose(0, 2, 1), strict=True):
        cells = (
            np.where(np.isnan(values[test_rows]), fills[test_folds], values[test_rows])
            if data.has_missing
            else values[test_rows]
        )
        tile[:] = (cells * scales[test_folds]).T

    trains = np.zeros((len(lane_folds), padded), np.uint16)
    position = np.argsort(order)
    for bits, lanes in zip(trains, lane_folds, strict=True):
        for fold in np.unique(lanes):
            bits[position[folds.trains[fold]]] |= np.uint16((1 << np.flatnonzero(lanes == fold)).sum())
    return knn_screen.Screen(
        form,
        columns,
        np.resize(order, padded).astype(np.int32),
        queries,
        patterns.ravel(),
        lane_scales,
        fills[lane_folds[: len(lane_folds) * data.has_missing, 0]].astype(np.float32),
        trains,
        trains.reshape(len(trains), -1, LANES).max(axis=2) > 0,
    )
