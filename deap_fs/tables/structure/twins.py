"""Rows whose inputs are nearly equal: small clumps, with a gap between each and all the other rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from deap_fs.arrays import Array
from deap_fs.tables.structure.inputs import Inputs, probes
from deap_fs.tables.structure.partitions import first_rows, linked

_FEWEST_ROWS = 16
_MOST_NEIGHBOURS = 128
#: A clump is at most this fraction of the rows. Larger ones are kinds of rows, such as classes.
_LARGEST_CLUMP = 0.2
#: Either many rows have a clear gap, or some have a very wide one. Each line has the least ratio of the
#: distances on either side of the gap, the least surprise, and the least fraction of the rows.
_EVIDENCE = ((1.3, 6.0, 0.5), (5.0, 14.0, 0.08))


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


def near_twins(inputs: Inputs) -> Array | None:
    """The rows by their clump, if the table has such clumps."""
    points = inputs.points[first_rows(inputs.patterns)]
    rows, columns = points.shape
    if rows < _FEWEST_ROWS or columns < 2:
        return None
    index = NearestNeighbors(n_neighbors=min(rows // 2, _MOST_NEIGHBOURS) + 1, algorithm="brute").fit(points)
    distances = _neighbours(index, points[probes(rows)], index.n_neighbors)[0]
    dimension = _dimension(distances)
    gaps = _gaps(distances, dimension, int(_LARGEST_CLUMP * rows))
    for ratio, surprise, fraction in _EVIDENCE:
        is_clear = gaps.clear(ratio, surprise)
        if is_clear.mean() < fraction or is_clear.sum() < 6:
            continue
        most = min(2 * int(np.quantile(gaps.twins[is_clear], 0.95)) + 2, index.n_neighbors - 1)
        distances, neighbours = _neighbours(index, points, most + 1)
        gaps = _gaps(distances, dimension, int(_LARGEST_CLUMP * rows))
        clumps = _clumps(gaps, gaps.clear(ratio, surprise), distances, neighbours, fraction)
        return None if clumps is None else clumps[inputs.patterns]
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
    is_wide = distances[:, 1:] > _EVIDENCE[0][0] * distances[:, :-1]
    surprises = dimension * _steps(distances) * is_wide
    places = surprises.argmax(axis=1)
    rows = np.arange(len(distances))
    return _Gaps(places + 1, distances[rows, places], distances[rows, places + 1], surprises[rows, places])


def _clumps(
    gaps: _Gaps, is_clear: Array, distances: Array, neighbours: Array, fraction: float
) -> Array | None:
    """Link the rows that are as near as twins usually are, unless that makes chains and not clumps."""
    if not is_clear.any():
        return None
    rows = len(distances)
    usual = np.sqrt(np.median(gaps.inner[is_clear]) * np.median(gaps.outer[is_clear]))
    usual = min(usual, 1.25 * np.quantile(gaps.inner[is_clear], 0.75))
    reach = np.where(is_clear & (gaps.inner < 2 * usual), gaps.inner, usual)
    sources, places = np.nonzero(distances <= reach[:, None])
    clumps = linked(rows, sources, neighbours[sources, places])
    sizes = np.bincount(clumps)[clumps]
    is_closed = is_clear & (sizes == gaps.twins + 1)
    return clumps if is_closed.mean() >= 0.7 * fraction and sizes.max() <= rows / 3 else None
