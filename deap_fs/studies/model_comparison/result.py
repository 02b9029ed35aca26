"""What `compare_models` found."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.plots.page import Page
from deap_fs.studies.core.models import (
    FROZEN,
)
from deap_fs.studies.core.statistics import (
    paired_tests_of_repeats,
)
from deap_fs.studies.core.study import Study, as_text


class ModelComparison(Study):
    """The scores and predictions of several models on the same folds, as `compare_models` returns them.

    Attributes
    ----------
    table : DataFrame
        A row for each model and fold.
    curves : DataFrame
        A row for each generation of each search. Its column `fit` is the row of `table`.
    facts : dict
        The settings, and the findings that do not fit a table.
    run_id : str or None
        The study's parent run in MLflow, if it was logged.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> models = {"bayes": GaussianNB(), "guess": DummyClassifier()}
    >>> study = fs.compare_models(models, X, y, cv=2, random_state=0, tracking=False)
    >>> study.predictions.shape
    (60, 2)
    """

    kind = "models"

    @property
    def scores(self) -> pd.Series:
        """Each model's held-out score; NaN if one of its fits failed."""
        return pd.Series(self.facts["scores"], dtype=float, name="held_out_score").rename_axis("model")

    @property
    def means(self) -> pd.DataFrame:
        """For each model: its score, its `errors`, and the mean features and seconds of a fit."""
        errors = [self.errors()] if self.facts["predicted"] else []
        costs = self.table.groupby("model", sort=False)[["size", "seconds"]].mean().dropna(axis=1, how="all")
        return pd.concat([self.scores, *errors, costs], axis=1)

    def paired(self) -> pd.DataFrame:
        """The score of each model (columns) on each fold (rows). It is NaN where the folds are pooled."""
        return self.table.pivot(index="fold", columns="model", values="held_out_score")[self.scores.index]

    @property
    def tests(self) -> pd.DataFrame:
        """The corrected resampled t-test for each pair of models, as in `Comparison.tests`."""
        return paired_tests_of_repeats(self.paired().dropna(axis=1, how="all"), self.facts)

    @property
    def measured(self) -> pd.Series:
        """The target of each held-out row, by its label in X."""
        return pd.Series(self.facts["measured"], pd.Index(self.facts["rows"], name="row"), name="measured")

    @property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions, with a column for each model and a row for each of `measured`."""
        if not self.facts["predicted"]:
            raise ValueError("Predictions are kept for one target only, under a score that reads `predict`.")
        return pd.DataFrame(self.facts["predicted"], self.measured.index)

    def _residuals(self) -> pd.DataFrame:
        predictions = self.predictions
        measured = self.measured.to_numpy()
        if self.facts["has_classes"]:
            return predictions.ne(measured, axis=0).astype(float).where(predictions.notna())
        return predictions.astype(float).sub(measured, axis=0)

    def errors(self, without: Iterable[object] | int = ()) -> pd.DataFrame:
        """Each model's `rmsep` and `max_error`, or its fraction of `misses`, over all held-out predictions.

        `without` are labels of rows in X that do not count. The other folds have still trained on them.
        The rows count by their `sample_weight`, if the study had one.
        """
        residuals = self._residuals()
        labels = residuals.index.map(str)
        given: Any = without if pd.api.types.is_list_like(without) else [without]
        left_out = list(map(str, given))
        unknown = [label for label in left_out if label not in labels]
        if unknown:
            raise ValueError(f"No held-out row is labelled {unknown[0]!r}. The first is {labels[0]!r}.")
        is_counted = ~labels.isin(left_out)
        residuals = residuals[is_counted]
        weights = np.array(self.facts.get("weights") or np.ones(len(labels)))[is_counted]
        shares = weights / weights.sum()
        if self.facts["has_classes"]:
            return residuals.T.dot(shares).rename_axis("model").to_frame("misses")
        rmsep = (residuals**2).T.dot(shares) ** 0.5
        largest = residuals.abs().max(skipna=False)
        return pd.DataFrame({"rmsep": rmsep, "max_error": largest}).rename_axis("model")

    @property
    def error_correlations(self) -> pd.DataFrame:
        """The correlations of the models' held-out errors. The lower they are, the more an ensemble gains."""
        return self._residuals().corr()

    @property
    def frequencies(self) -> pd.DataFrame:
        """For each model that selects columns of X, the fraction of its subsets that hold each."""
        return pd.DataFrame(self.facts["frequencies"], self.facts["features"], dtype=float)

    def headline(self) -> dict[str, float]:
        """The figures that its MLflow run shows."""
        return {
            f"held_out_score.{name}": score for name, score in self.scores.items()
        } | self.baseline_scores()

    def summary(self) -> str:
        """The findings in plain words."""
        first, *rest = self.findings()
        return "\n".join([first, as_text(self.means.rename_axis(None)), *rest])

    def findings(self) -> list[str]:
        """The lines of the summary, without its table."""
        folds = self.table["fold"].nunique()
        lines = [f"Held-out {self.scoring}, with every model on the same {folds} folds."]
        if self.appraisal:
            lines += self._beside(f"The highest score, that of {self.scores.idxmax()},")
        if self.facts["frozen"]:
            lines.append(FROZEN.format("; ".join(self.facts["frozen"])))
        return lines + self._trouble()

    def _page(self) -> Page:
        from deap_fs.studies.model_comparison.page import Answers, page_of

        answers = None
        if self.facts["predicted"]:
            answers = Answers(self.predictions, self.measured, self.error_correlations)
        return page_of(
            self, self.findings(), self.means, self.tests, self.paired(), self.frequencies, answers
        )
