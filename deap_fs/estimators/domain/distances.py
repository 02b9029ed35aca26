"""How far rows of numbers lie from the training rows, by principal components.

Hotelling's T² is the distance within the components, and Q is the squared residual outside them
(Jackson and Mudholkar, 1979). A fault in one column of many hardly moves either, so the largest residual and
the largest step beyond a column's range are measured too.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from deap_fs._utils.arrays import Array

#: The order of the statistics.
RANGE, RESIDUAL, Q, T2 = range(4)
_ROWS_PER_COMPONENT = 4
_MOST_COMPONENTS = 100
_MOST_LOADINGS = 300_000
#: A smaller variance of standardised columns is rounding, and not a direction of the data.
_LEAST_VARIANCE = 1e-6
#: A column with so many typical deviations between its median and an end has a heavy tail.
_HEAVY_TAIL = 8
#: The deviation of a column is at least this fraction of its range, so that a rare value weighs less.
_LEAST_DEVIATION = 1 / 6
_FARTHEST = 1e12


@dataclass
class Scaling:
    """Standardises the columns. A heavy tail is first drawn in by asinh, which is like a logarithm there."""

    medians: Array
    units: Array
    is_heavy: Array
    deviations: Array

    @classmethod
    def of(cls, rows: Array, low: Array, high: Array) -> Self:
        """`rows` may be a sample, and `low` and `high` are of the whole table. They must differ."""
        medians = np.nan_to_num(quantile_of(rows, 0.5)).clip(low, high)
        offsets = np.abs(rows - medians)
        reach = np.maximum(high - medians, medians - low)
        # Without the ties at the median, a binary or sparse column has a typical deviation too.
        typical = np.fmin(quantile_of(np.where(offsets > 0, offsets, np.nan), 0.5), reach)
        scaling = cls(medians, 2 * typical, reach > _HEAVY_TAIL * typical, np.ones(len(low)))
        spans = np.ptp(scaling.apply(np.array([low, high])), axis=0)
        scaling.deviations = np.maximum(
            np.nan_to_num(scaling.apply(rows)).std(axis=0), _LEAST_DEVIATION * spans
        )
        return scaling

    def apply(self, rows: Array) -> Array:
        with np.errstate(over="ignore"):
            scaled = ((rows - self.medians) / self.units).clip(-_FARTHEST, _FARTHEST)
        np.arcsinh(scaled, out=scaled, where=self.is_heavy)
        return np.asarray(scaled / self.deviations)


def quantile_of(rows: Array, fraction: float) -> Array:
    """Of each column's known cells, or NaN. NumPy's own goes through the columns one by one."""
    counts = (~np.isnan(rows)).sum(axis=0)
    places = fraction * np.maximum(counts - 1, 0)
    ends = np.array([np.floor(places), np.ceil(places)], dtype=int)
    return np.asarray((np.take_along_axis(np.sort(rows, axis=0), ends, axis=0) / 2).sum(axis=0))


class Parts(NamedTuple):
    """What the statistics are made of. A missing cell adds nothing to them."""

    #: For each cell, its step beyond the column's range, as a fraction of that range.
    excesses: Array
    residuals: Array
    t2: Array

    def statistics(self, noise: Array) -> Array:
        """A column for each statistic. `noise` is the usual size of each column's residual."""
        residuals = np.abs(self.residuals)
        largest = (residuals / noise).max(axis=1)
        return np.column_stack([self.excesses.max(axis=1), largest, (residuals**2).sum(axis=1), self.t2])


@dataclass
class Components:
    """The ranges and the principal components of standardised rows."""

    low: Array
    high: Array
    means: Array
    loadings: Array
    variances: Array
    #: The variance of a cell that the components leave.
    remainder: float

    @classmethod
    def of(cls, rows: Array) -> Self:
        is_missing = np.isnan(rows)
        filled = np.where(is_missing, 0.0, rows)  # 0 is the median
        ends = filled.min(axis=0), filled.max(axis=0)
        components = cls._of_complete(filled, *ends)
        if is_missing.any():
            components = cls._of_complete(components._completed(rows) + components.means, *ends)
        return components

    @classmethod
    def _of_complete(cls, rows: Array, low: Array, high: Array) -> Self:
        means = rows.mean(axis=0)
        centred = (rows - means) / np.sqrt(len(rows))
        is_wide = rows.shape[1] > len(rows)
        variances, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
        most = min(len(rows) // _ROWS_PER_COMPONENT, _MOST_COMPONENTS, _MOST_LOADINGS // rows.shape[1])
        kept = np.flatnonzero(variances > _LEAST_VARIANCE)[::-1][: max(most, 1)]
        loadings = vectors[:, kept]
        if is_wide:
            loadings = centred.T @ loadings / np.sqrt(variances[kept])
        remainder = (variances.sum() - variances[kept].sum()) / max(rows.shape[1] - len(kept), 1)
        return cls(low, high, means, loadings, variances[kept], max(float(remainder), _LEAST_VARIANCE))

    def parts(self, rows: Array, spans: Array) -> Parts:
        """`spans` are the ranges of the columns in the whole table."""
        centred = self._completed(rows)
        scores = centred @ self.loadings
        residuals = np.where(np.isnan(rows), 0.0, centred - scores @ self.loadings.T)
        excesses = np.fmax(np.maximum(self.low - rows, rows - self.high), 0) / spans
        return Parts(excesses, residuals, (scores**2 / self.variances).sum(axis=1))

    def _completed(self, rows: Array) -> Array:
        """The centred rows, with each missing cell as the others predict it (probabilistic PCA)."""
        centred = rows - self.means
        is_missing = np.isnan(centred)
        centred[is_missing] = 0.0
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(is_missing.any(axis=1)):
            alike.setdefault(is_missing[row].tobytes(), []).append(row)
        precision = np.diag(1 + self.remainder / self.variances)
        for members in alike.values():
            gaps = np.flatnonzero(is_missing[members[0]])
            unknown = self.loadings[gaps]
            scores = np.linalg.solve(precision - unknown.T @ unknown, (centred[members] @ self.loadings).T)
            centred[np.ix_(members, gaps)] = (unknown @ scores).T
        return np.asarray(centred)
