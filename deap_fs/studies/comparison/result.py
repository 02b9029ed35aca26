"""What `compare` found."""

from functools import cached_property
from typing import Any, Literal, TypeAlias

import pandas as pd

from deap_fs.plots.page import Page
from deap_fs.studies.core.statistics import (
    ALPHA,
    paired_tests_of_repeats,
)
from deap_fs.studies.core.study import Study, as_text

MEASURES = ["held_out_score", "search_fitness", "size", "seconds"]
Measure: TypeAlias = Literal[
    "held_out_score", "search_score", "search_fitness", "size", "evaluations", "seconds"
]
_WINS = {
    "held_out_score": "scores higher on held-out rows than",
    "search_fitness": "reaches a higher search fitness (optimistic) than",
}


class Comparison(Study):
    """The scores of several strategies on the same splits, as `compare` returns them.

    Attributes
    ----------
    table : DataFrame
        A row for each strategy and repeat.
    curves : DataFrame
        A row for each generation of each search. Its column `fit` is the row of `table`.
    facts : dict
        The settings, and the findings that do not fit a table.
    run_id : str or None
        The study's parent run in MLflow, if it was logged.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> model = fs.EvolutionarySelector(GaussianNB(), budget=15, cv=2)
    >>> study = fs.compare(model, {"ga": fs.GA(6), "pso": fs.PSO(6)}, X, y, repeats=2, tracking=False)
    >>> study.paired().shape
    (2, 3)
    """

    kind = "compare"

    @property
    def _finished(self) -> pd.DataFrame:
        return self.table[self.table["status"] == "finished"]

    @property
    def means(self) -> pd.DataFrame:
        """The mean of each measure for each strategy, the best held-out score first."""
        means = self._finished.groupby("strategy", sort=False)[MEASURES].mean()
        return means.dropna(axis=1, how="all").sort_values("held_out_score", ascending=False, kind="stable")

    def paired(self, measure: Measure = "held_out_score") -> pd.DataFrame:
        """A column of `table`, with a row for each repeat and a column for each strategy."""
        paired = self._finished.pivot(index="repeat", columns="strategy", values=measure)
        return paired[self.means.index].dropna(axis=1, how="all")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The corrected resampled t-test for each measure and each pair of strategies.

        A row has the mean difference, its 95% interval, Cohen's d of the differences, and the p-value before
        and after Holm's correction within the measure. Search fitness is tested only among entries that have
        the same fitness function, and Holm's correction then covers each such group.
        """
        parts = [
            paired_tests_of_repeats(scores, self.facts).assign(measure=measure)
            for measure in self.means
            for scores in self._comparable(measure)
        ]
        tests = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        return tests[["measure", *tests.columns.drop("measure")]]

    def _comparable(self, measure: Measure) -> list[pd.DataFrame]:
        """`paired(measure)`, divided into the groups of columns that measure the same thing."""
        paired = self.paired(measure)
        if measure != "search_fitness" or len(self._fitness_groups) < 2:
            return [paired]
        return [paired.loc[:, paired.columns.isin(names)] for names in self._fitness_groups]

    @property
    def _fitness_groups(self) -> list[list[str]]:
        return list(self.facts.get("fitness_groups", []))  # a study of format 1 did not keep them

    @property
    def winner(self) -> str | None:
        """The strategy whose held-out score is better than every other's, if the data shows one."""
        leader, *others = self.means.index
        wins = self._clear_wins("held_out_score")
        if others and all((leader, other) in wins for other in others):
            return str(leader)
        return None

    def _clear_wins(self, measure: str) -> dict[tuple[str, str], Any]:
        """The significant tests, by the names of the better strategy and of the worse one."""
        tests = self.tests[(self.tests["measure"] == measure) & (self.tests["p_holm"] < ALPHA)]
        wins = {}
        for test in tests.itertuples():
            if test.difference > 0:
                wins[test.first, test.second] = test
            else:
                wins[test.second, test.first] = test
        return wins

    def headline(self) -> dict[str, float]:
        """The figures that its MLflow run shows."""
        means = self.means
        figures = {f"{measure}.{name}": value for measure in means for name, value in means[measure].items()}
        return figures | self.baseline_scores()

    def summary(self) -> str:
        """The table of means and the findings, in plain words."""
        design = "{repeats} paired splits, {budget} evaluations a search; held-out {scoring}."
        lines = [design.format(**self.facts), as_text(self.means.rename_axis(None))]
        return "\n".join(lines + self.findings())

    def findings(self) -> list[str]:
        """The verdict, and then each clear difference."""
        lines = ["The data cannot tell which strategy is best on held-out rows."]
        if self.winner:
            lines = [f"{self.winner} wins on held-out rows."]
        for measure, words in _WINS.items():
            for (better, worse), test in self._clear_wins(measure).items():
                sizes = f"by {abs(test.difference):.2g}, d = {abs(test.effect_size):.1f}"
                lines.append(f"{better} {words} {worse}: {sizes}, p = {test.p_holm:.2g}.")
        if len(self._fitness_groups) > 1:
            groups = "; ".join(", ".join(names) for names in self._fitness_groups)
            lines.append(f"Search fitness is not comparable across these fitness functions: {groups}.")
        lines += self._beside(f"The highest score, that of {self.means.index[0]},")
        return lines + self._model_lines() + self._trouble()

    def _page(self) -> Page:
        from deap_fs.studies.comparison.page import page_of

        return page_of(self, self.findings(), self.means, self.tests, self.paired())
