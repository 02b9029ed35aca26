"""What `rank` found."""

from dataclasses import dataclass
from itertools import combinations

import pandas as pd
from scipy import stats

from deap_fs.plots.page import Page
from deap_fs.studies.core.presenting import Presentable
from deap_fs.studies.core.statistics import (
    ALPHA,
    critical_difference,
)


@dataclass(frozen=True, eq=False)
class Ranking(Presentable):
    """The ranks of strategies over several data sets, as `rank` returns them.

    Attributes
    ----------
    table : DataFrame
        The mean held-out score, with a row for each data set and a column for each strategy.

    Examples
    --------
    >>> import pandas as pd
    >>> scores = pd.DataFrame({"ga": [0.9, 0.8], "random": [0.7, 0.6]}, index=["sonar", "colon"])
    >>> fs.Ranking(scores).mean_ranks.to_dict()
    {'ga': 1.0, 'random': 2.0}
    """

    table: pd.DataFrame
    kind = "rank"

    @property
    def mean_ranks(self) -> pd.Series:
        """The mean rank of each strategy, the best first. The best possible rank is 1."""
        return self.table.rank(axis=1, ascending=False).mean().sort_values(kind="stable")

    @property
    def p_value(self) -> float:
        """The p-value of Friedman's test that all are alike. For two strategies it is the sign test."""
        columns = self.table.to_numpy().T
        if (columns == columns[0]).all():
            return 1.0
        if len(columns) == 2:
            wins = int((columns[0] > columns[1]).sum())
            decided = int((columns[0] != columns[1]).sum())
            return float(stats.binomtest(wins, decided).pvalue)
        return float(stats.friedmanchisquare(*columns).pvalue)

    @property
    def critical_difference(self) -> float:
        """The gap in mean rank beyond which two strategies differ, by Nemenyi's test."""
        data_sets, strategies = self.table.shape
        return critical_difference(strategies, data_sets)

    def summary(self) -> str:
        """The findings in plain words."""
        ranks = self.mean_ranks
        named = ", ".join(f"{name} {rank:.2f}" for name, rank in ranks.items())
        lines = [
            f"Mean ranks over {len(self.table)} data sets: {named}.",
            f"Friedman's test: p = {self.p_value:.2g}. Critical difference: {self.critical_difference:.2f}.",
        ]
        wins = [
            f"{first} ranks above {second}."
            for first, second in combinations(ranks.index, 2)
            if self.p_value < ALPHA and ranks[second] - ranks[first] > self.critical_difference
        ]
        return "\n".join(lines + (wins or ["The data cannot tell these strategies apart."]))

    def _page(self) -> Page:
        from deap_fs.studies.ranking.page import page_of

        return page_of(self.summary(), self.table, self.mean_ranks, self.p_value, self.critical_difference)
