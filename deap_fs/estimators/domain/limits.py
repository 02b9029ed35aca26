"""The limits of the statistics, from rows that the components have not seen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.estimators.domain.distances import Components, Parts, Scaling

_FOLDS = 5
#: A limit is a multiple of this quantile of the held-out rows. Few rows need more room.
_QUANTILE = 0.99
_ROOM = 1.3
_ROOM_FOR_FEW_ROWS = 15
#: T² and Q are squares of distances, and the largest of many residuals has a long tail.
_POWERS = np.array([1, 2, 2, 2])
#: Half a range beyond an end, 10 usual residuals, a twentieth of a deviation, and 5 deviations.
_LEAST_LIMITS = np.array([0.5, 10.0, 0.0025, 25.0])
_LEAST_NOISE = 0.01


@dataclass
class Limits:
    """The model of the columns of numbers that vary, and the largest ordinary value of each statistic."""

    scaling: Scaling
    components: Components
    #: The unit of a step beyond each column's range.
    spans: Array
    noise: Array
    values: Array

    @classmethod
    def of(cls, rows: Array, low: Array, high: Array, groups: Array) -> Self:
        """`rows` may be a sample, and `low` and `high` are of the whole table. `groups` count from 0."""
        scaling = Scaling.of(rows, low, high)
        scaled = scaling.apply(rows)
        ends = scaling.apply(np.array([low, high]))
        # The next level of a column with few levels is no far value.
        steps = np.maximum((np.diff(np.sort(scaled, axis=0), axis=0) > 0).sum(axis=0), 1)
        spans = (ends[1] - ends[0]) * (1 + 2 / steps)
        folds = groups % _FOLDS
        parts = [
            Components.of(scaled[folds != fold]).parts(scaled[folds == fold], spans)
            for fold in np.unique(folds)
        ]
        held_out = Parts(*map(np.concatenate, zip(*parts, strict=True)))
        noise = np.sqrt((held_out.residuals**2).mean(axis=0))
        noise = np.maximum(noise, max(np.median(noise), _LEAST_NOISE))
        room = _ROOM + _ROOM_FOR_FEW_ROWS / (groups.max() + 1)
        limits = room**_POWERS * np.quantile(held_out.statistics(noise), _QUANTILE, axis=0)
        components = replace(Components.of(scaled), low=ends[0], high=ends[1])
        return cls(scaling, components, spans, noise, np.maximum(limits, _LEAST_LIMITS))

    def ratios(self, rows: Array) -> tuple[Array, Array]:
        """Each statistic over its limit; and the columns of the largest excess and the largest residual."""
        parts = self.components.parts(self.scaling.apply(rows), self.spans)
        columns = [parts.excesses.argmax(axis=1), np.abs(parts.residuals / self.noise).argmax(axis=1)]
        return parts.statistics(self.noise) / self.values, np.column_stack(columns)
