"""The 95% interval of a cross-validated score, and whether one such score is clearly above another.

Two intervals are made, and the wider counts. One is from the spread of the folds, corrected for their overlap
(Nadeau and Bengio 2003). The other is from a jackknife over the independent units, which also exists where
folds are pooled, and does not shrink when the same rows are split again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from deap_fs._utils.arrays import Array
from deap_fs.studies.core.statistics import ALPHA, corrected_error, margin, overlap_of
from deap_fs.validation.folds import Folds
from deap_fs.validation.resampling import independent_units, jackknife_error, jackknife_parts
from deap_fs.validation.scoring import Scoring

_JACKKNIFE_PARTS = 40
#: A tested row also trains the other folds, which multiplies the variance. The factor goes by the ratio of
#: test rows to training rows: under leave-one-out, every fold repeats the same lucky choice of features.
_REUSE = {0.0: 3.5, 0.25: 2.0}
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
#: If one unit holds nearly all the error, its logarithm would give a bound without any meaning.
_LARGEST_FACTOR = 100


@dataclass(frozen=True)
class Estimate:
    """A model's held-out score, and its values on parts of the rows."""

    scoring: Scoring
    score: float
    #: NaN where a fold cannot carry the metric.
    by_fold: Array
    #: The score of all the folds' predictions together: of every row first, and then without each part.
    pooled: Array

    @classmethod
    def of(cls, scoring: Scoring, responses: Sequence[Array] | None) -> "Estimate":
        """From the model's responses on each fold. Without those, as after a failed fit, all is NaN."""
        assert scoring.folds is not None
        parts = jackknife_parts(scoring.folds, _JACKKNIFE_PARTS)
        pooled = np.full(1 + len(parts), np.nan)
        if responses is None:
            return cls(scoring, np.nan, np.full(len(scoring.folds), np.nan), pooled)
        if scoring.method is not None:
            pooled = scoring.pooled_without(responses, np.vstack([np.zeros_like(parts[:1]), parts]))
        return cls(scoring, scoring.of_responses(responses), scoring.by_fold(responses), pooled)

    @property
    def folds(self) -> Folds:
        assert self.scoring.folds is not None
        return self.scoring.folds

    def _over_folds(self, by_fold: Array) -> float:
        """Half the width of the interval of a quantity that has these values on the folds."""
        known = by_fold[np.isfinite(by_fold)]
        error = corrected_error(known, overlap_of(list(self.folds)))
        return margin(error, min(len(known), len(self.pooled) - 1))

    def _over_units(self, without_parts: Array) -> float:
        """The same from its values without each part of the rows."""
        error = jackknife_error(without_parts) * np.sqrt(reuse_of(self.folds))
        # Errors have long tails, so their spread is known only as well as from half as many normal values.
        return margin(error, (len(without_parts) + 1) // 2)

    def _margin(self, by_fold: Array, without_parts: Array) -> float:
        return float(np.fmax(self._over_folds(by_fold), self._over_units(without_parts)))

    def interval(self) -> tuple[float, float]:
        """The lower and upper end; NaN if the score is."""
        name = self.scoring.scorer.kind or self.scoring.name
        if name.startswith(_SHARES_OF_VARIANCE):
            return self._below(1.0)
        if self.scoring.scorer.is_loss and self.score < 0:
            return self._below(0.0)
        half = self._margin(self.by_fold, self.pooled[1:])
        low = self.score - half
        high = self.score + half
        if self.scoring.target.classes is None or not name.startswith((*_FRACTIONS, "matthews")):
            return low, high
        # A score near its end has next to no spread, but a few rows still say little.
        least = -1.0 if name.startswith("matthews") else 0.0
        fraction = (self.score - least) / (1 - least)
        exact_low, exact_high = least + (1 - least) * _clopper_pearson(fraction, self._trials())
        return float(max(np.fmin(low, exact_low), least)), float(min(np.fmax(high, exact_high), 1.0))

    def _below(self, ceiling: float) -> tuple[float, float]:
        """The interval of an error. That over the units is on its logarithm, since errors are skewed."""
        error = ceiling - self.score
        if not error > 0:
            return self.score, self.score
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            factor = np.exp(self._over_units(np.log(ceiling - self.pooled[1:])))
        factor = np.minimum(factor, _LARGEST_FACTOR)
        # The mean of small folds is biased, and the pooled score is not. In time, the two differ by drift.
        errors = [error] if self.folds.ordered else [error, ceiling - self.pooled[0]]
        half = self._over_folds(self.by_fold)
        largest = np.fmax(np.nanmax(errors) * factor, error + half)
        smallest = np.fmin(np.nanmin(errors) / factor, np.maximum(error - half, 0.0))
        return float(ceiling - largest), float(ceiling - smallest)

    def _trials(self) -> float:
        """The number of independent chances to be wrong: rows, or groups that each have one class."""
        rows = np.unique(self.folds.rows)
        labels = self.scoring.target.values
        assert labels is not None
        labels = labels[rows]
        if (groups := self.folds.groups) is not None:
            pairs = np.unique(np.column_stack([groups[rows], labels]), axis=0)
            count = len(np.unique(groups[rows]))
            if len(pairs) < 1.5 * count or self.score == 1:
                labels = pairs[:, 1]
        share = 1.0
        if (weights := self.scoring.target.weights) is not None:
            # Unequal weights make the rows count as fewer (Kish's effective sample size).
            weights = weights[rows] / weights.max()
            share = float(weights.mean() ** 2 / np.square(weights).mean())
        if self.scoring.name in ("accuracy", "f1_micro"):
            return share * len(labels)
        sizes = np.unique(labels, return_counts=True)[1]
        return share * float(len(sizes) * stats.hmean(sizes))  # these depend most on the rare classes

    def is_clearly_above(self, other: "Estimate") -> bool:
        """Whether the 95% interval of the paired difference lies above 0."""
        half = self._margin(self.by_fold - other.by_fold, self.pooled[1:] - other.pooled[1:])
        return bool(self.score - other.score > half + 1e-12)


def reuse_of(folds: Folds) -> float:
    """By how much the folds' shared rows multiply the variance of a sum over the tested rows."""
    if len(folds) == 1:
        return 1.0
    return float(np.interp(overlap_of(list(folds)), list(_REUSE), list(_REUSE.values())))


def count_units(folds: Folds) -> int:
    """The number of independent rows or groups that the folds test."""
    return int(independent_units(folds).max() + 1)


def _clopper_pearson(fraction: float, trials: float) -> Array:
    hits = fraction * trials
    misses = trials - hits
    low = 0.0 if hits <= 0 else stats.beta.ppf(ALPHA / 2, hits, misses + 1)
    high = 1.0 if misses <= 0 else stats.beta.isf(ALPHA / 2, hits + 1, misses)
    return np.array([low, high])
