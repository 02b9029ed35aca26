"""What `sweep` found."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.plots.page import Page
from deap_fs.studies.core.statistics import (
    ALPHA,
    paired_tests_of_repeats,
)
from deap_fs.studies.core.study import Study
from deap_fs.studies.core.verdicts import interval_text

_MOST_LEVELS = 8


class Sweep(Study):
    """The candidates of a sweep and the held-out score of its winner, as `sweep` returns them.

    Attributes
    ----------
    table : DataFrame
        A row for each candidate and repeat.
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
    >>> study = fs.sweep(model, {"penalty": [0.01, 0.1]}, X, y, repeats=2, random_state=0, tracking=False)
    >>> sorted(study.ranking["penalty"])
    [0.01, 0.1]
    """

    kind = "sweep"

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters that were varied."""
        return list(self.facts["parameters"])

    @property
    def ranking(self) -> pd.DataFrame:
        """The candidates whose every repeat finished, the best validation score first."""
        return ranking_of(self.table, self.parameters)

    @property
    def best_params(self) -> dict[str, Any]:
        """The winner's settings, for `set_params`. In a study loaded from MLflow, objects are text."""
        return dict(getattr(self, "_best_params", self.facts["best_params"]))

    @property
    def held_out_score(self) -> float:
        """The winner's score on the rows that were kept from the whole sweep."""
        return float(self.facts["held_out_score"])

    @property
    def tied(self) -> list[int]:
        """The candidates that the data cannot tell from the winner, by their numbers in `ranking`."""
        ranked = self.ranking.index
        scores = self.table.pivot(index="repeat", columns="candidate", values="validation_score")[ranked]
        # A study of format 1 did not keep its overlap.
        test_size = self.facts.get("settings", {}).get("test_size") or 0.25
        facts = {"overlap": test_size / (1 - test_size)} | self.facts
        tests = paired_tests_of_repeats(scores, facts, first=ranked[0])
        return [int(number) for number in tests.loc[~(tests["p_holm"] < ALPHA), "second"]]

    @property
    def levels(self) -> pd.DataFrame:
        """The parameters of `ranking`. One with more than eight numeric values is cut into quarters."""
        levels = self.ranking[self.parameters].copy()
        for name, values in levels.items():
            if pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_LEVELS:
                levels[name] = _quarters(values)
        return levels

    @property
    def effects(self) -> pd.DataFrame:
        """For each of the `levels`, the mean validation score and its distance from the mean of all."""
        ranking = self.ranking
        parts = {}
        for name, values in self.levels.items():
            means = ranking.groupby(values, observed=True)["validation_score"].agg(
                validation_score="mean", candidates="size"
            )
            parts[name] = means.rename(index=str).rename_axis("value")
        effects = pd.concat(parts, names=["parameter"]).reset_index()
        return effects.assign(effect=effects["validation_score"] - ranking["validation_score"].mean())

    def headline(self) -> dict[str, float]:
        """The figures that its MLflow run shows."""
        return {
            "held_out_score": self.held_out_score,
            "validation_score": self.ranking["validation_score"].iloc[0],
        } | self.baseline_scores()

    def summary(self) -> str:
        """The findings in plain words."""
        held_out = f"{self.held_out_score:.4g} on {self.facts['held_out_rows']} rows that the sweep never saw"
        if self.appraisal:
            held_out += f" ({interval_text(self.appraisal['interval'])})"
        spans = self.effects.groupby("parameter", sort=False)["effect"].agg(np.ptp)
        moves = ", ".join(f"{name} {span:.2g}" for name, span in spans.sort_values(ascending=False).items())
        lines = [
            self._best_line(),
            f"Held-out {self.scoring}: {held_out}",
            *self._beside("The result"),
            f"Validation score (optimistic: it chose the winner): {self.headline()['validation_score']:.4g}",
            f"Each parameter moves the mean validation score by: {moves}",
        ]
        return "\n".join(lines + self._model_lines() + self._trouble())

    def _best_line(self) -> str:
        line = f"Best of {self.table['candidate'].nunique()} candidates"
        pruned = self.table.loc[self.table["status"] == "pruned", "candidate"].nunique()
        if pruned:
            line += f" ({pruned} pruned)"
        tied = self.tied
        if tied:
            line += f", but the data cannot tell it from {len(tied)} of the others"
        best = ", ".join(f"{name}={value!r}" for name, value in self.facts["best_params"].items())
        return f"{line}: {best}"

    def _page(self) -> Page:
        from deap_fs.studies.sweep.page import page_of

        return page_of(self, self.ranking, self.levels, self.effects)


def ranking_of(table: pd.DataFrame, parameters: list[str]) -> pd.DataFrame:
    is_complete = table["status"].eq("finished").groupby(table["candidate"]).transform("all")
    candidates = table[is_complete].groupby("candidate")
    means = candidates[["validation_score", "size", "seconds"]].mean().dropna(axis=1, how="all")
    if means.empty or "validation_score" not in means:
        raise ValueError(f"No candidate finished all its repeats. One cause: {table['error'].max()}")
    ranking = candidates[parameters].first().join(means)
    ranking["deviation"] = candidates["validation_score"].std()
    return ranking.sort_values("validation_score", ascending=False, kind="stable")


def _quarters(values: pd.Series) -> pd.Series:
    """The quarter in which each value lies, named with as few digits as tell the edges apart."""
    quarters, edges = pd.qcut(values, 4, duplicates="drop", retbins=True)
    digits = next(n for n in range(3, 18) if len({f"{edge:.{n}g}" for edge in edges}) == len(edges))
    names = [f"{low:.{digits}g} to {high:.{digits}g}" for low, high in pairwise(edges)]
    return quarters.cat.rename_categories(names)
