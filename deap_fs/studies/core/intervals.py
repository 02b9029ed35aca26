"""The 95% interval of a cross-validated score, and whether one such score is clearly above another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.studies.core.uncertainty import Uncertainty, balanced_trials, fraction_interval
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring

_FRACTIONS = (
    "accuracy",
    "balanced_accuracy",
    "f1",
    "fbeta",
    "precision",
    "recall",
    "jaccard",
    "roc_auc",
    "average_precision",
)
_SHARES_OF_VARIANCE = ("r2", "explained_variance", "d2_")


@dataclass(frozen=True)
class Estimate:
    """A model's held-out score, and its values on parts of the rows."""

    scoring: Scoring
    score: float
    #: NaN where a fold cannot carry the metric.
    by_fold: Array
    #: The score of all the folds' predictions together: of every row first, and then without each part.
    pooled: Array
    uncertainty: Uncertainty

    @classmethod
    def of(cls, scoring: Scoring, responses: Sequence[Array] | None) -> "Estimate":
        """From the model's responses on each fold. Without those, as after a failed fit, all is NaN."""
        assert scoring.folds is not None
        uncertainty = Uncertainty(scoring.folds)
        parts = uncertainty.parts
        pooled = np.full(1 + len(parts), np.nan)
        if responses is None:
            return cls(scoring, np.nan, np.full(len(scoring.folds), np.nan), pooled, uncertainty)
        if scoring.method is not None:
            pooled = scoring.pooled_without(responses, np.vstack([np.zeros_like(parts[:1]), parts]))
        return cls(scoring, scoring.of_responses(responses), scoring.by_fold(responses), pooled, uncertainty)

    @property
    def folds(self) -> Folds:
        return self.uncertainty.folds

    def interval(self) -> tuple[float, float]:
        """The lower and upper end; NaN if the score is."""
        name = self.scoring.scorer.kind or self.scoring.name
        if name.startswith(_SHARES_OF_VARIANCE):
            return self._below(1.0)
        if self.scoring.scorer.is_loss and self.score < 0:
            return self._below(0.0)
        half = self.uncertainty.margin(self.by_fold, self.pooled[1:])
        if self.scoring.target.classes is None or not name.startswith((*_FRACTIONS, "matthews")):
            return self.score - half, self.score + half
        least = -1.0 if name.startswith("matthews") else 0.0
        span = 1 - least
        low, high = fraction_interval((self.score - least) / span, half / span, self._trials())
        return least + span * low, least + span * high

    def _below(self, ceiling: float) -> tuple[float, float]:
        """The interval of a score that is `ceiling` less an error."""
        errors = [ceiling - self.score]
        # The mean of small folds is biased, and the pooled score is not. In time, the two differ by drift.
        if not self.folds.ordered:
            errors.append(ceiling - self.pooled[0])
        smallest, largest = self.uncertainty.of_error(errors, self.by_fold, ceiling - self.pooled[1:])
        return ceiling - largest, ceiling - smallest

    def _trials(self) -> float:
        tested = self.scoring.target.take(self.folds.rows)
        assert tested.values is not None
        trials = self.uncertainty.trials(tested.values, tested.weights, is_perfect=self.score == 1)
        if self.scoring.name in ("accuracy", "f1_micro"):
            return float(trials.sum())
        return balanced_trials(trials)

    def is_clearly_above(self, other: "Estimate") -> bool:
        """Whether the 95% interval of the paired difference lies above 0."""
        half = self.uncertainty.margin(self.by_fold - other.by_fold, self.pooled[1:] - other.pooled[1:])
        return bool(self.score - other.score > half + 1e-12)
