"""Strategies over several data sets."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import pandas as pd
from scipy import stats

from deap_fs.studies.comparison import Comparison
from deap_fs.studies.core.presenting import Presentable
from deap_fs.studies.core.statistics import ALPHA, critical_difference


@dataclass(frozen=True, eq=False)
class Ranking(Presentable):
    """
    Attributes
    ----------
    table : DataFrame
        The mean held-out score, with a row for each data set and a column for each strategy.
    """

    table: pd.DataFrame
    kind = "rank"

    @property
    def mean_ranks(self) -> pd.Series:
        """1 is the best; best first."""
        return self.table.rank(axis=1, ascending=False).mean().sort_values(kind="stable")

    @property
    def p_value(self) -> float:
        """Of Friedman's test that all are alike; for two strategies that is the sign test."""
        columns = self.table.to_numpy().T
        if (columns == columns[0]).all():
            return 1.0
        if len(columns) == 2:
            return float(
                stats.binomtest(
                    int((columns[0] > columns[1]).sum()), int((columns[0] != columns[1]).sum())
                ).pvalue
            )
        return float(stats.friedmanchisquare(*columns).pvalue)

    @property
    def critical_difference(self) -> float:
        return critical_difference(*self.table.shape[::-1])

    def summary(self) -> str:
        ranks = self.mean_ranks
        listed = ", ".join(f"{name} {rank:.2f}" for name, rank in ranks.items())
        lines = [
            f"Mean ranks over {len(self.table)} data sets: {listed}.",
            f"Friedman's test: p = {self.p_value:.2g}. Critical difference: {self.critical_difference:.2f}.",
        ]
        wins = [
            f"{first} ranks above {second}."
            for first, second in combinations(ranks.index, 2)
            if self.p_value < ALPHA and ranks[second] - ranks[first] > self.critical_difference
        ]
        return "\n".join(lines + (wins or ["The data cannot tell these strategies apart."]))


def rank(comparisons: Mapping[str, Comparison]) -> Ranking:
    """Friedman's test and Nemenyi's critical difference, from one `compare` for each named data set."""
    table = pd.DataFrame({name: study.means["held_out_score"] for name, study in comparisons.items()}).T
    if min(table.shape) < 2 or table.isna().any(axis=None):
        raise ValueError(
            "A ranking needs two or more data sets, each with scores of the same two or more strategies."
        )
    return Ranking(table)
