"""The nearest row to each row, as evidence of which rows belong together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats
from sklearn.neighbors import NearestNeighbors

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.inputs import Inputs, probes
from deap_fs.tables.structure.partitions import FALSE_ALARM, first_rows


@dataclass(frozen=True)
class Neighbourhood:
    """Which row is nearest to each of some rows."""

    inputs: Inputs

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """Rows with equal inputs count once, as they would make any column seem to mark twins."""
        rows = first_rows(self.inputs.patterns)
        rows = rows[~self.inputs.is_empty[rows]]
        points = self.inputs.points[rows]
        if len(rows) < 3 or points.shape[1] < 2:
            return rows[:0], rows[:0]
        asked = probes(len(rows))
        two = NearestNeighbors(n_neighbors=2, algorithm="brute").fit(points).kneighbors(points[asked])[1]
        return rows[asked], rows[np.where(two[:, 0] == asked, two[:, 1], two[:, 0])]

    def has_twins_in(self, groups: Array, fraction: float, tests: int = 1) -> bool:
        """Whether this fraction of the rows, beyond chance, have their nearest row in their own group."""
        rows, nearest = self.pairs
        has_company = np.bincount(groups)[groups[rows]] > 1
        tried = has_company.sum()
        found = np.sum(groups[rows] == groups[nearest])
        if not found:
            return False
        chance = np.mean(np.bincount(groups)[groups[rows[has_company]]] - 1) / (len(groups) - 1)
        # Two rows are often each other's nearest, so only half of them count as trials.
        p_value = stats.binom.sf(found // 2 - 1, tried // 2, chance)
        return bool(found / tried >= chance + fraction * (1 - chance) and p_value < FALSE_ALARM / tests)
