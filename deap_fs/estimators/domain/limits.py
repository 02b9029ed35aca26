"""How far rows of numbers lie from the training rows, and how far held-out training rows did.

Hotelling's T² is the distance within the principal components, and Q is the squared residual outside them.
A fault in one column of many hardly moves either. So the largest residual is measured too, and the largest
step beyond a column's range. Each kind of tail has its own limit for that step.
"""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.estimators.domain.components import Components
from deap_fs.estimators.domain.scaling import HEAVY, LIGHT, LONG, Scaling, ends_of

#: The order of the statistics. Those before Q are each of one column.
RANGES = [LIGHT, LONG, HEAVY]
RESIDUAL, Q, T2 = range(3, 6)
_FOLDS = 5
#: A limit is a multiple of this quantile of the held-out rows. Few rows need more room.
_QUANTILE = 0.99
_ROOM = 1.3
_ROOM_FOR_FEW_ROWS = 15
#: T² and Q are squares of distances.
_POWERS = np.array([1, 1, 1, 1, 2, 2])
#: In ranges beyond an end, in usual residuals, and in squared deviations.
_LEAST_LIMITS = np.array([0.5, 0.5, 0.5, 8.0, 0.0025, 25.0])
#: Few rows show less of a range. These, divided by their number, are added.
_LEAST_FOR_FEW_ROWS = np.array([5, 75, 10, 0, 0, 0])
#: And so is this for each tenfold of the columns, since a later batch leaves a few of many ranges.
_LEAST_FOR_MANY_COLUMNS = 15
#: The usual residual of a column is at least this fraction of the median one, and of a deviation.
_LEAST_RELATIVE_NOISE = 0.25
_LEAST_NOISE = 0.01


class _Distances(NamedTuple):
    """The largest excess and its column for each kind of tail, the residual of each cell, Q and T²."""

    excesses: Array
    columns: Array
    residuals: Array
    q: Array
    t2: Array

    @classmethod
    def of(cls, rows: Array, scaling: Scaling, components: Components) -> Self:
        scaled = scaling.apply(rows)
        excesses = scaling.excesses(scaled)
        columns = np.column_stack([(excesses * (scaling.tails == tail)).argmax(axis=1) for tail in RANGES])
        largest = np.take_along_axis(excesses, columns, axis=1) * (scaling.tails[columns] == RANGES)
        t2, residuals = components.distances(scaling.clipped(scaled))
        q = (residuals**2).sum(axis=1)
        residuals[:, scaling.tails == HEAVY] = 0.0  # such a column has no usual residual
        return cls(largest, columns, residuals, q, t2)

    def statistics(self, noise: Array) -> tuple[Array, Array]:
        """A column for each statistic; and the worst column, for those that have one."""
        relative = self.residuals / noise
        values = [self.excesses, relative.max(axis=1), self.q, self.t2]
        return np.column_stack(values), np.column_stack([self.columns, relative.argmax(axis=1)])


@dataclass
class Limits:
    """The model of the columns of numbers, and the largest ordinary value of each statistic."""

    scaling: Scaling
    components: Components
    #: The usual size of each column's residual.
    noise: Array
    values: Array

    @classmethod
    def of(cls, rows: Array, ends: Array, groups: Array) -> Self:
        """`rows` may be a sample, and `ends` are of the whole table. `groups` count from 0."""
        folds = groups % _FOLDS
        by_fold = []
        for fold in np.unique(folds):
            train = rows[folds != fold]
            by_fold.append(_Distances.of(rows[folds == fold], *_fitted(train, ends_of(train))))
        held_out = _Distances(*map(np.concatenate, zip(*by_fold, strict=True)))

        squares = held_out.residuals**2
        totals = squares.sum(axis=0)
        counts = np.maximum((~np.isnan(rows)).sum(axis=0), 2)
        noise = np.sqrt(totals / counts)
        median = np.median(noise[noise > 0]) if noise.any() else 0.0
        least = max(_LEAST_RELATIVE_NOISE * median, _LEAST_NOISE)
        # A held-out row is measured against the residuals of the other rows, as a new row is.
        of_others = np.sqrt((totals - squares).clip(min=0) / (counts - 1))
        statistics, _ = held_out.statistics(of_others.clip(min=least))

        count = groups.max() + 1
        room = _ROOM + _ROOM_FOR_FEW_ROWS / count
        floors = _LEAST_LIMITS + _LEAST_FOR_FEW_ROWS / count
        floors[LIGHT] += _LEAST_FOR_MANY_COLUMNS * np.log10(rows.shape[1]) / count
        quantiles = np.quantile(statistics, _QUANTILE, axis=0)
        # In a wide table, the components follow the training rows, whose T² is then above that of new rows.
        scaling, components = _fitted(rows, ends)
        own, _ = components.distances(scaling.apply(rows))
        quantiles[T2] = max(quantiles[T2], np.quantile(own, _QUANTILE))
        values = np.maximum(room**_POWERS * quantiles, floors)
        values[LONG] = max(values[LIGHT], values[LONG])
        return cls(scaling, components, noise.clip(min=least), values)

    def ratios(self, rows: Array) -> tuple[Array, Array]:
        """Each statistic over its limit; and the worst column, for those that have one."""
        statistics, columns = _Distances.of(rows, self.scaling, self.components).statistics(self.noise)
        return statistics / self.values, columns

    def as_data(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(
            Scaling(**data["scaling"]), Components(**data["components"]), data["noise"], data["values"]
        )


def _fitted(rows: Array, ends: Array) -> tuple[Scaling, Components]:
    scaling = Scaling.of(rows, ends)
    return scaling, Components.of(scaling.apply(rows))
