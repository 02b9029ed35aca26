"""The target, as evidence of which rows belong together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.inputs import indicators
from deap_fs.tables.structure.partitions import group_count, group_means, numbered


@dataclass(frozen=True)
class Outcome:
    y: pd.Series
    is_classes: bool

    @cached_property
    def groups(self) -> Array:
        """The rows by their target."""
        return numbered(self.y)

    @cached_property
    def scores(self) -> Array:
        """Centred columns that stand for the target: its classes, or its ranks, which no outlier sways."""
        if self.is_classes:
            scores = indicators(self.groups)
        else:
            scores = self.y.rank(pct=True).to_numpy()[:, np.newaxis]
        return np.asarray(scores - scores.mean(axis=0))

    def likeness(self, groups: Array) -> tuple[float, float]:
        """The intraclass correlation of the target in the `groups`, and the p-value that there is none."""
        count = group_count(groups)
        freedom = len(groups) - count
        if count < 2 or not freedom:
            return 0.0, 1.0
        total = np.sum(self.scores**2)
        within = np.sum((self.scores - group_means(self.scores, groups)[groups]) ** 2)
        correlation = 1 - within / freedom / (total / (len(groups) - 1))
        ratio = (total - within) / (count - 1) / max(within / freedom, total * 1e-15)
        # The F test is too bold where rows often agree by chance, as they do if one class is most of them.
        agreement = np.sum((np.bincount(self.groups) / len(groups)) ** 2)
        return float(correlation), float(max(stats.f.sf(ratio, count - 1, freedom), agreement**freedom))

    def are_the_classes(self, groups: Array) -> bool:
        """Whether the groups are so few that holding one out would hold out its class."""
        return self.is_classes and group_count(groups) < 1.5 * group_count(self.groups)
