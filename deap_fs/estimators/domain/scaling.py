"""Columns of any unit and shape on one scale, and how far a new value lies beyond their ranges."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deap_fs._utils.arrays import Array

#: The kinds of tail, and the typical deviations between the median and an end at which the last two begin.
LIGHT, LONG, HEAVY = range(3)
_TAIL_LENGTHS = 8, 30
#: Few rows seldom show a long tail. It is likely if one end is so many times farther than the other.
_LOPSIDED = 4
#: The deviation of a column is at least this fraction of its range, so that a rare value weighs less.
_LEAST_DEVIATION = 1 / 6
_FARTHEST = 1e12


@dataclass
class Scaling:
    """Standardises the columns. A heavy tail is first drawn in by asinh, which is like a logarithm far out.

    A column counts as heavy-tailed too if most of its values are equal. A constant column becomes 0.
    """

    medians: Array
    units: Array
    tails: Array
    deviations: Array
    #: The standardised ends of each column's range, and the unit of a step beyond them.
    ends: Array
    spans: Array

    @classmethod
    def of(cls, rows: Array, ends: Array) -> Self:
        """`rows` may be a sample, and `ends` are the least and the greatest values of the whole table."""
        ends = np.nan_to_num(ends)
        ordered = np.sort(rows, axis=0)
        medians = np.nan_to_num(_middle(ordered)).clip(*ends)
        reach = np.abs(ends - medians).max(axis=0)
        # Without the ties at the median, a binary or sparse column has a typical deviation too.
        offsets = np.where(rows == medians, np.nan, np.abs(rows - medians))
        typical = np.fmin(medians_of(offsets), reach)
        is_tied = (rows == medians).mean(axis=0) > 0.5
        tails = np.sum([reach / length > typical for length in _TAIL_LENGTHS], axis=0)
        is_lopsided = reach / _LOPSIDED > np.abs(ends - medians).min(axis=0)
        tails[is_lopsided & (tails == LIGHT)] = LONG
        tails[is_tied] = HEAVY
        ones = np.ones(len(medians))
        scaling = cls(medians, np.where(reach > 0, typical, np.inf), tails, ones, ends, ones)

        ranges = np.where(reach > 0, np.ptp(scaling.apply(ends), axis=0), 1.0)
        deviations = np.nan_to_num(scaling.apply(rows)).std(axis=0)
        scaling.deviations = np.maximum(deviations, _LEAST_DEVIATION * ranges)
        scaling.ends = scaling.apply(ends)
        # The next level of a column with few levels is no far value.
        steps = np.maximum((ordered[1:] > ordered[:-1]).sum(axis=0), 1)
        scaling.spans = ranges / scaling.deviations * (1 + 2 / steps)
        return scaling

    def apply(self, rows: Array) -> Array:
        """A missing cell stays NaN."""
        largest = np.finfo(float).max
        with np.errstate(over="ignore"):
            offsets = (rows - self.medians).clip(-largest, largest)
            scaled = (offsets / self.units / 2).clip(-_FARTHEST, _FARTHEST)
        np.arcsinh(scaled, out=scaled, where=self.tails == HEAVY)
        return np.asarray(scaled / self.deviations)

    def excesses(self, scaled: Array) -> Array:
        """The step of each cell beyond its column's range, as a fraction of that range."""
        return np.asarray(np.fmax(np.maximum(self.ends[0] - scaled, scaled - self.ends[1]), 0) / self.spans)

    def clipped(self, scaled: Array) -> Array:
        """One far value must not set the limits for the patterns, so it is cut to about the range."""
        margins = np.where(self.tails == LIGHT, self.spans, 0.0)
        return np.asarray(scaled.clip(self.ends[0] - margins, self.ends[1] + margins))


def ends_of(rows: Array) -> Array:
    """The least and the greatest known value of each column, or NaN."""
    return np.array([np.fmin.reduce(rows, axis=0), np.fmax.reduce(rows, axis=0)])


def medians_of(rows: Array) -> Array:
    """Of each column's known cells, or NaN. NumPy's own goes through the columns one by one."""
    return _middle(np.sort(rows, axis=0))


def _middle(ordered: Array) -> Array:
    counts = (~np.isnan(ordered)).sum(axis=0)
    places = np.array([np.maximum(counts - 1, 0) // 2, counts // 2])
    return np.asarray((np.take_along_axis(ordered, places, axis=0) / 2).sum(axis=0))
