"""What `rank` found."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from deap_fs.plots.page import Page
from deap_fs.studies.core.presenting import Presentable
from deap_fs.studies.core.rank_tests import Friedman
from deap_fs.studies.publication.exporting import Exportable
from deap_fs.studies.publication.results import Results
from deap_fs.studies.publication.runs import Runs


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Presentable, Exportable):
    """The ranks of strategies over several data sets or problems, as `rank` returns them.

    Attributes
    ----------
    table : DataFrame
        The mean of the measure, with a row for each data set or problem and a column for each strategy. In a
        table of your own, higher is better.

    Examples
    --------
    >>> import pandas as pd
    >>> scores = pd.DataFrame({"ga": [0.9, 0.8], "random": [0.7, 0.6]}, index=["sonar", "colon"])
    >>> fs.Ranking(scores).mean_ranks.to_dict()
    {'ga': 1.0, 'random': 2.0}
    """

    table: pd.DataFrame
    #: The runs behind the means, if `rank` has them.
    _runs: Results | None = field(default=None, repr=False, kw_only=True)
    kind = "rank"

    def _results(self, measure: str | None = None) -> Results:
        if measure is not None:
            raise ValueError("A ranking has one measure. Give another to `rank`.")
        return self._runs or self._single_runs

    @cached_property
    def _single_runs(self) -> Results:
        """The table, with each value as one run. A missing one has failed."""
        table = self.table.rename(columns=str).astype(float)
        rows = [
            Runs({"data set": str(name)}, table.iloc[[row]], table.iloc[[row]].isna())
            for row, name in enumerate(table.index)
        ]
        return Results(rows, list(table), "score", "data sets")

    @property
    def _friedman(self) -> Friedman:
        friedman = self._results().friedman
        if friedman is None:
            raise ValueError("A ranking needs two or more data sets, and two or more strategies.")
        return friedman

    @property
    def mean_ranks(self) -> pd.Series:
        """The mean rank of each strategy, the best first. The best possible rank is 1."""
        names = {str(name): name for name in self.table}
        return self._friedman.mean_ranks.rename(names)

    @property
    def p_value(self) -> float:
        """The p-value of Friedman's test that all are alike. For two strategies it is the sign test."""
        return self._friedman.p_value

    @property
    def critical_difference(self) -> float:
        """The gap in mean rank beyond which two strategies differ, by Nemenyi's test."""
        return self._friedman.critical_difference

    def headline(self) -> dict[str, float]:
        """The mean rank of each strategy. It is empty if there is too little to rank."""
        friedman = self._results().friedman
        if friedman is None:
            return {}
        return {f"mean_rank.{name}": rank for name, rank in friedman.mean_ranks.items()}

    def summary(self) -> str:
        """The findings in plain words."""
        return "\n".join(self._findings() + self._results().algorithm_notes())

    def _findings(self) -> list[str]:
        results = self._results()
        basis = f"The ranks are by the mean {results.subject}. {results.direction_note()}"
        if any(row.failed.any(axis=None) for row in results.rows):
            basis += " A strategy with more failed runs ranks behind."
        return [*self._friedman.findings(), basis, *results.optimism_notes()]

    def _page(self) -> Page:
        from deap_fs.studies.ranking.page import page_of

        return page_of(self._findings(), self._results())
