"""What `assess` found."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deap_fs.studies.core.study import Study
from deap_fs.studies.core.verdicts import BASELINES, interval_text, verdict_lines

if TYPE_CHECKING:
    from deap_fs.plots.page import Page


class Assessment(Study):
    """The held-out score of a model that searches, as `assess` returns it.

    Attributes
    ----------
    table : DataFrame
        A row for each outer fold, with the scores of the model and of the baselines.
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
    >>> study = fs.assess(model, X, y, cv=2, random_state=0)
    >>> study.frequencies.idxmax()
    'x2'
    """

    kind = "assess"

    @property
    def held_out_score(self) -> float:
        """The score on rows that no search saw."""
        return float(self.facts["held_out_score"])

    @property
    def pooled(self) -> bool:
        """Whether the outer folds' predictions were scored together."""
        return bool(self.facts["pooled"])

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the held-out score, which allows for overlapping folds and for groups."""
        low, high = self.appraisal["interval"]
        return low, high

    @property
    def search_score(self) -> float:
        """The mean of the searches' own scores, which is optimistic."""
        return float(self.table["search_score"].mean())

    @property
    def gap(self) -> float:
        """The search score minus the held-out score; NaN if the two are different metrics."""
        if self.facts["search_scoring"] != self.scoring:
            return np.nan
        return self.search_score - self.held_out_score

    @property
    def all_features_score(self) -> float:
        """The held-out score on all the features. It is NaN for a network.

        It is that of the same model, or of a plain one if the estimator chooses its own model.
        """
        return self.baselines.get("all_features", np.nan)

    @property
    def outputs(self) -> pd.DataFrame:
        """For a target of several columns, a row for each: its held-out score, chance and the baselines."""
        rows = {
            name: {"held_out_score": each["score"], "interval": each["interval"]}
            | {"chance_score": each["chance_score"]}
            | {f"{baseline}_score": score for baseline, score in each["baselines"].items()}
            for name, each in self.facts.get("outputs", {}).items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    @property
    def errors(self) -> dict[str, float]:
        """The RMSE or error rate of "held_out", "chance" and each baseline, if predictions were scored."""
        return dict(self.facts["errors"])

    @property
    def frequencies(self) -> pd.Series:
        """The fraction of the folds' subsets that hold each feature."""
        return pd.Series(self.facts["frequencies"], self.facts["features"], dtype=float, name="frequency")

    @property
    def stability(self) -> float:
        """Nogueira's index over the free features: 1 if the subsets agree, near 0 if they are random."""
        return float(self.facts["stability"])

    @property
    def p_value(self) -> float:
        """The chance of so good a score from shuffled targets; NaN without `permutations`."""
        shuffled = np.array(self.facts["permutation_scores"])
        if not len(shuffled):
            return np.nan
        # A permutation that failed, or that ties but for rounding, counts against the model.
        beaten = (shuffled < self.held_out_score - 1e-12 * abs(self.held_out_score)).sum()
        return float((1 + len(shuffled) - beaten) / (1 + len(shuffled)))

    def headline(self) -> dict[str, float]:
        """The figures that its MLflow run shows."""
        return {
            "held_out_score": self.held_out_score,
            "search_score": self.search_score,
        } | self.baseline_scores()

    def summary(self) -> str:
        """The findings in plain words."""
        combined = "pooled over" if self.pooled else "mean of"
        details = f"{interval_text(self.interval)}; {combined} {len(self.table)} outer folds"
        lines = [f"Held-out {self.scoring}: {self.held_out_score:.4g} ({details})"]
        lines += self._beside("The result")
        lines += self._output_lines() + self._model_lines() + self._plain_model_lines()
        if rows := self.facts.get("search_rows"):
            lines.append(
                f"Each search ran on a sample of {rows:,} rows. The models were fitted on all their rows."
            )
        note = f" in {self.facts['search_scoring']}"
        if np.isfinite(self.gap):
            note = f", which is {self.gap:+.2g} from the held-out one"
        lines.append(f"Search score (optimistic): {self.search_score:.4g}{note}")
        if np.isfinite(self.stability):
            lines.append(
                f"Stability of the subsets: {self.stability:.2f} (1 is always the same, 0 is random)"
            )
        count = len(self.facts["permutation_scores"])
        if count:
            lines.append(f"Permutation test: p = {self.p_value:.3g} from {count} shuffles")
        return "\n".join(lines + self._trouble())

    def _output_lines(self) -> list[str]:
        lines = []
        for name, each in self.facts.get("outputs", {}).items():
            rivals = [f"{BASELINES[rival][1]} {score:.4g}" for rival, score in each["baselines"].items()]
            interval = interval_text(each["interval"])
            lines.append(
                f"Held-out {self.scoring} of {name}: {each['score']:.4g} ({interval}); "
                f"chance {each['chance_score']:.4g}, {', '.join(rivals)}"
            )
            lines += verdict_lines(each, f"The result for {name}")
        return lines

    def _plain_model_lines(self) -> list[str]:
        names = self.facts.get("plain_models")
        if not names:
            return []
        return [
            f"The baseline on all features is {names['all_features']}, "
            f"and the filter's model is {names['filter']}."
        ]

    def _page(self) -> "Page":
        from deap_fs.studies.assessment.page import page_of

        return page_of(self, self.frequencies)
