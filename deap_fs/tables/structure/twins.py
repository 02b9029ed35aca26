"""Rows whose inputs are nearly equal: small clumps, with a gap between each and all the other rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.inputs import probes
from deap_fs.tables.structure.neighbourhood import Neighbourhood
from deap_fs.tables.structure.partitions import first_rows, linked, numbered

_FEWEST_ROWS = 16
_MOST_NEIGHBOURS = 128
#: A clump is at most this fraction of the rows. Larger ones are kinds of rows, such as classes.
_LARGEST_CLUMP = 0.2
#: Most rows have a gap, many have a clear one, or some have a very wide one. Each line has the least ratio
#: of the distances on either side of the gap, the least surprise, and the least fraction of the rows.
_EVIDENCE = ((1.3, 6.0, 0.5), (1.15, 4.0, 0.5), (5.0, 14.0, 0.08))
_NARROWEST_GAP = 1.15
_LEAST_SURPRISE = 120
#: A column with more values is a measurement.
_MOST_LABELS = 12
#: As a fraction of the variance, so that no column outweighs all others.
_LEAST_NOISE = 0.03


@dataclass(frozen=True)
class _Gaps:
    """For each row, the most surprising gap in the distances to its neighbours."""

    #: How many neighbours are before the gap, and the distances on either side of it.
    twins: Array
    inner: Array
    outer: Array
    #: The negative logarithm of the chance of so wide a gap.
    surprise: Array

    def clear(self, ratio: float, surprise: float) -> Array:
        return np.asarray((self.outer > ratio * self.inner) & (self.surprise > surprise))


def near_twins(nearby: Neighbourhood, known: Array) -> Array | None:
    """The rows by their clump, if the table has such clumps and the `known` groups do not hold them.

    Labels and columns of mere noise, such as the baseline of a spectrum, can hide the clumps. So the
    measurements are also looked at alone, each in units of its difference between nearest rows.
    """
    inputs = nearby.inputs
    is_label = inputs.is_text | (inputs.levels <= _MOST_LABELS)
    if (~is_label).sum() >= 3:
        measured = nearby
        if is_label.any():
            measured = Neighbourhood(inputs.without(np.flatnonzero(is_label)))
        points = measured.inputs.points
        rows, nearest = measured.pairs
        noise = np.mean((points[rows] - points[nearest]) ** 2, axis=0) + _LEAST_NOISE
        if is_label.any() or noise.max() > 3 * noise.min():
            clumps = _clumps_of(points / np.sqrt(noise), measured.inputs.patterns, known)
            if clumps is not None:
                return clumps
    return _clumps_of(inputs.points, inputs.patterns, known)


def _clumps_of(points: Array, patterns: Array, known: Array) -> Array | None:
    distinct = first_rows(patterns)
    points = points[distinct]
    rows, columns = points.shape
    if rows < _FEWEST_ROWS or columns < 2:
        return None
    index = NearestNeighbors(n_neighbors=min(rows // 2, _MOST_NEIGHBOURS) + 1, algorithm="brute").fit(points)
    asked = probes(rows)
    distances, nearest = _neighbours(index, points[asked], index.n_neighbors)
    dimension = _dimension(distances)
    gaps = _gaps(distances, dimension, int(_LARGEST_CLUMP * rows))
    for ratio, surprise, fraction in _EVIDENCE:
        is_clear = gaps.clear(ratio, surprise)
        # In a small table, chance alone gives a good fraction of the rows a gap.
        if is_clear.mean() < fraction or gaps.surprise[is_clear].sum() < _LEAST_SURPRISE:
            continue
        last_twins = nearest[np.arange(len(asked)), gaps.twins - 1]
        if np.mean((known[distinct[asked]] == known[distinct[last_twins]])[is_clear]) > 0.9:
            return None
        most = min(2 * int(np.quantile(gaps.twins[is_clear], 0.95)) + 2, index.n_neighbors - 1)
        distances, neighbours = _neighbours(NearestNeighbors().fit(points), points, most + 1)
        every = _gaps(distances, dimension, int(_LARGEST_CLUMP * rows))
        is_clear = every.clear(ratio, surprise) & _are_mutual(every.twins, neighbours)
        if is_clear.mean() >= 0.75 * fraction:
            return _link(every, is_clear, distances, neighbours)[patterns]
    return None


def _neighbours(index: Any, points: Array, count: int) -> tuple[Array, Array]:
    """The distances and rows of the nearest, without each point itself."""
    distances, rows = index.kneighbors(points, count)
    return np.maximum(distances[:, 1:], 1e-6), rows[:, 1:]  # smaller ones are rounding errors


def _steps(distances: Array) -> Array:
    """m log(d[m + 1] / d[m]), for the distance d[m] to the m-th neighbour.

    Among independent rows these are exponentially distributed, and their mean is one over the dimension of
    the space that the rows fill (Levina and Bickel, 2004).
    """
    return np.asarray(np.diff(np.log(distances), axis=1) * np.arange(1, distances.shape[1]))


def _dimension(distances: Array) -> float:
    """Each row's largest step is left out, since it may be the gap around a clump."""
    return float(1 / max(np.sort(_steps(distances), axis=1)[:, :-1].mean(), 1e-3))


def _gaps(distances: Array, dimension: float, largest: int) -> _Gaps:
    distances = distances[:, :largest]
    is_wide = distances[:, 1:] > _NARROWEST_GAP * distances[:, :-1]
    surprises = dimension * _steps(distances) * is_wide
    places = surprises.argmax(axis=1)
    rows = np.arange(len(distances))
    return _Gaps(places + 1, distances[rows, places], distances[rows, places + 1], surprises[rows, places])


def _are_mutual(twins: Array, neighbours: Array) -> Array:
    """Whether most of the rows before each row's gap have just the same rows before theirs."""
    tags = np.random.default_rng(0).integers(2**40, size=len(twins))
    is_twin = np.arange(neighbours.shape[1]) < twins[:, None]
    clumps = numbered(tags + np.sum(tags[neighbours] * is_twin, axis=1))
    return np.asarray(np.bincount(clumps)[clumps] > (twins + 1) / 2)


def _link(gaps: _Gaps, is_clear: Array, distances: Array, neighbours: Array) -> Array:
    """Link the rows that are as near as twins are, but not so far that the clumps run together."""
    rows = len(distances)
    usual = np.median(gaps.inner[is_clear])
    largest = 3 * (np.quantile(gaps.twins[is_clear], 0.9) + 1)
    own = np.where(is_clear & (gaps.inner < 3 * usual), gaps.inner, 0)
    for reach in np.geomspace(np.sqrt(usual * np.median(gaps.outer[is_clear])), usual / 2, 12):
        sources, places = np.nonzero(distances <= np.maximum(own, reach)[:, None])
        clumps = linked(rows, sources, neighbours[sources, places])
        if np.bincount(clumps).max() <= min(largest, max(rows / 10, largest / 3)):
            break
    return clumps
