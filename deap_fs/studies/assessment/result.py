"""What `assess` found."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from deap_fs._utils.typing import Estimator
from deap_fs.studies.assessment.figure_text import figure_lines, figure_metrics
from deap_fs.studies.assessment.figures import COLUMNS
from deap_fs.studies.core.study import Study
from deap_fs.studies.core.verdicts import BASELINES, interval_text, verdict_lines

if TYPE_CHECKING:
    from deap_fs.plots.page import Page


@dataclass(eq=False, repr=False)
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
    predictions : DataFrame or None
        A line for each held-out row and repeat, in the order of the rows. Its columns are `row` (the label in
        X), `fold`, `observed`, `predicted`, and `probability_<class>`. A classifier without probabilities
        has `score`, which rises with the later of two classes, or `score_<class>`. Several targets have
        `observed_<target>` and `predicted_<target>`. It is None if the study was stored without them.
    test_predictions : DataFrame or None
        The same for the rows of the external test set, without `fold`.
    final_model : estimator or None
        The fitted model that was scored on the test set. A study that is loaded from MLflow has none.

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

    predictions: pd.DataFrame | None = field(default=None, repr=False)
    test_predictions: pd.DataFrame | None = field(default=None, repr=False)
    final_model: Estimator | None = field(default=None, repr=False)

    kind = "assess"
    _long_tables = ("predictions", "test_predictions")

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
    def test_score(self) -> float | None:
        """The final model's score on the external test set; None without one."""
        return self._test_appraisal.get("score")

    @property
    def test_interval(self) -> tuple[float, float] | None:
        """The 95% interval of the test score; None without a test set."""
        if self.test_score is None:
            return None
        low, high = self._test_appraisal["interval"]
        return low, high

    @property
    def test_baselines(self) -> dict[str, float]:
        """The scores on the test set of the baselines, which were fitted on all the training rows."""
        return dict(self._test_appraisal.get("baselines", {}))

    @property
    def test_chance_score(self) -> float | None:
        """The best score on the test set that needs no knowledge of the features; None without one."""
        return self._test_appraisal.get("chance_score")

    @property
    def test_cautions(self) -> list[str]:
        """Why the test score may mislead, such as test rows that repeat training rows."""
        return list(self.facts.get("test", {}).get("cautions", []))

    @property
    def _test_appraisal(self) -> dict[str, Any]:
        return dict(self.facts.get("test", {}).get("appraisal", {}))

    @property
    def positive(self) -> Any:
        """The class that sensitivity and specificity refer to; None if there is no single one."""
        return self.facts.get("positive")

    @property
    def figures(self) -> pd.DataFrame:
        """AUC, sensitivity, specificity and accuracies; or RMSE, bias, slope, RPD and pooled R².

        Its columns are `rows` ("held_out" or "test"), `model` ("selected" or a baseline), `target` (or the
        class), `figure`, `value`, and the ends `low` and `high` of the 95% interval.
        """
        records = [
            {"rows": rows} | figure
            for rows, facts in (("held_out", self.facts), ("test", self.facts.get("test", {})))
            for figure in facts.get("figures", [])
        ]
        return pd.DataFrame(records, columns=["rows", "model", *COLUMNS])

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

    def test_scores(self) -> dict[str, float]:
        """All the scores on the test set, under the names that they have in MLflow and in JSON."""
        if self.test_score is None:
            return {}
        rivals = {"chance": self._test_appraisal["chance_score"]} | self.test_baselines
        return {"test_score": self.test_score} | {f"test_{name}_score": rivals[name] for name in rivals}

    def headline(self) -> dict[str, float]:
        """The figures that its MLflow run shows."""
        scores = {"held_out_score": self.held_out_score, "search_score": self.search_score}
        return (
            scores | self.baseline_scores() | self.test_scores() | figure_metrics(self.figures, self.positive)
        )

    def summary(self) -> str:
        """The findings in plain words."""
        held_out = self._held_out_lines() + self.figure_lines("held_out")
        test = self.test_lines() + self.figure_lines("test")
        return "\n".join(held_out + test + self._search_lines())

    def findings(self) -> list[str]:
        """The lines of the summary, without its tables."""
        return self._held_out_lines() + self.test_lines() + self._search_lines()

    def _held_out_lines(self) -> list[str]:
        combined = "pooled over" if self.pooled else "mean of"
        details = f"{interval_text(self.interval)}; {combined} {len(self.table)} outer folds"
        lines = [f"Held-out {self.scoring}: {self.held_out_score:.4g} ({details})"]
        return lines + self._beside("The result") + self._output_lines()

    def test_lines(self) -> list[str]:
        """The lines of the summary about the score on the test set."""
        facts = self._test_appraisal
        if not facts:
            return []
        details = f"{interval_text(facts['interval'])}; the final model on {facts['rows']:,} external rows"
        return [
            f"Test {self.scoring}: {facts['score']:.4g} ({details})",
            *(f"Caution: {caution}" for caution in self.test_cautions),
            f"On the same test rows: {_rivals(facts)}",
            *(
                f"No test score for {BASELINES[name][1]}: {why}"
                for name, why in facts["baseline_errors"].items()
            ),
            *verdict_lines(facts, "The test result"),
        ]

    def figure_lines(self, rows: Literal["held_out", "test"] = "held_out") -> list[str]:
        """The summary's table of figures, for the "held_out" or the "test" rows."""
        figures = self.figures
        hidden = ["accuracy"]
        if rows == "held_out" and self.scoring == "balanced_accuracy":
            hidden.append(self.scoring)  # the lines above have it as a mean of the folds, which may differ
        is_shown = (figures["rows"] == rows) & ~figures["figure"].isin(hidden)
        heading = "Held-out figures" if rows == "held_out" else "Test figures"
        lines = figure_lines(figures[is_shown], heading, self.positive)
        if rows == "held_out" and self.facts.get("pools_auc"):
            lines.append(
                "No fold has two classes, so this AUC compares the folds' models, and may be too low."
            )
        return lines

    def _search_lines(self) -> list[str]:
        lines = self._model_lines() + self._plain_model_lines()
        if rows := self.facts.get("search_rows"):
            lines.append(
                f"Each search ran on a sample of {rows:,} rows. The models were fitted on all their rows."
            )
        note = f" in {self.facts['search_scoring']}"
        if np.isfinite(self.gap):
            side = "below" if self.gap < 0 else "above"
            note = f", which is {abs(self.gap):.2g} {side} the held-out one"
        lines.append(f"Search score (optimistic): {self.search_score:.4g} as a mean of the folds{note}")
        if np.isfinite(self.stability):
            lines.append(
                f"Stability of the subsets: {self.stability:.2f} (1 is always the same, 0 is random)"
            )
        count = len(self.facts["permutation_scores"])
        if count:
            lines.append(f"Permutation test: p = {self.p_value:.3g} from {count} shuffles")
        return lines + self._trouble()

    def _output_lines(self) -> list[str]:
        lines = []
        for name, each in self.facts.get("outputs", {}).items():
            interval = interval_text(each["interval"])
            lines.append(
                f"Held-out {self.scoring} of {name}: {each['score']:.4g} ({interval}); {_rivals(each)}"
            )
            lines += verdict_lines(each, f"The result for {name}")
        return lines

    def _plain_model_lines(self) -> list[str]:
        names = self.facts.get("plain_models")
        if not names:
            return []
        if names["all_features"] == names["filter"]:
            return [f"The baseline on all features and the filter both use {names['filter']}."]
        return [
            f"The baseline on all features is {names['all_features']}, "
            f"and the filter's model is {names['filter']}."
        ]

    def _page(self) -> "Page":
        from deap_fs.studies.assessment.page import page_of

        predictions = {"held_out": self.predictions, "test": self.test_predictions}
        return page_of(self, self.findings(), self.frequencies, self.figures, predictions)


def _rivals(appraisal: dict[str, Any]) -> str:
    scores = [f"{BASELINES[name][1]} {score:.4g}" for name, score in appraisal["baselines"].items()]
    if np.isfinite(appraisal["chance_score"]):
        scores.insert(0, f"chance {appraisal['chance_score']:.4g}")
    return ", ".join(scores)
