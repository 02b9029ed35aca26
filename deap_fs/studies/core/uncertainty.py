"""How far a figure of held-out rows may lie from the truth, given how those rows depend on each other.

Two intervals are made, and the wider counts. One is from the spread of the folds, corrected for their overlap
(Nadeau and Bengio 2003). The other is from a jackknife over the independent units, which also exists where
folds are pooled, and does not shrink when the same rows are split again.
"""

import numpy as np
from scipy import special, stats

from deap_fs._utils.arrays import Array
from deap_fs.studies.core.statistics import ALPHA, corrected_error, margin, overlap_of
from deap_fs.validation.folds import Folds
from deap_fs.validation.resampling import independent_units, jackknife_error, jackknife_parts

_JACKKNIFE_PARTS = 40
#: A tested row also trains the other folds, which multiplies the variance. The factor goes by the ratio of
#: test rows to training rows: under leave-one-out, every fold repeats the same lucky choice of features.
_REUSE = {0.0: 3.5, 0.25: 2.0}
#: If one unit holds nearly all the error, its logarithm would give a bound without any meaning.
_LARGEST_FACTOR = 100


class Uncertainty:
    """The 95% intervals of figures on these folds.

    A figure comes with its value on each fold (`by_fold`), and with its value on all the folds together
    without each of the `parts` (`without_parts`). Either may hold NaN.
    """

    def __init__(self, folds: Folds) -> None:
        self.folds = folds
        #: Masks over the rows, which divide the independent units among them.
        self.parts = jackknife_parts(folds, _JACKKNIFE_PARTS)
        self._overlap = overlap_of(list(folds))
        self._reuse = reuse_of(folds)

    def _over_folds(self, by_fold: Array) -> float:
        known = by_fold[np.isfinite(by_fold)]
        return margin(corrected_error(known, self._overlap), min(len(known), len(self.parts)))

    def _over_units(self, without_parts: Array) -> float:
        error = jackknife_error(without_parts) * np.sqrt(self._reuse)
        # Errors have long tails, so their spread is known only as well as from half as many normal values.
        return margin(error, (len(without_parts) + 1) // 2)

    def margin(self, by_fold: Array, without_parts: Array) -> float:
        """Half the width of a symmetric interval."""
        return float(np.fmax(self._over_folds(by_fold), self._over_units(without_parts)))

    def of_error(self, errors: list[float], by_fold: Array, without_parts: Array) -> tuple[float, float]:
        """The interval of the first of the `errors`, which also covers the others.

        Errors are skewed and cannot be 0, so the lower end, and the jackknife, are on its logarithm.
        """
        error = errors[0]
        if not error > 0:
            return error, error
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            factor = np.exp(self._over_units(np.log(without_parts)))
        factor = np.minimum(factor, _LARGEST_FACTOR)
        half = self._over_folds(by_fold)
        smallest = np.fmin(
            np.nanmin(errors) / factor, error * np.maximum(np.exp(-half / error), 1 / _LARGEST_FACTOR)
        )
        largest = np.fmax(np.nanmax(errors) * factor, error + half)
        return float(smallest), float(largest)

    def trials(self, labels: Array, weights: Array | None, is_perfect: bool = False) -> Array:
        """For each class, its number of independent chances to be wrong: rows, or groups of one class.

        `labels` and `weights` have a value for each of `folds.rows`.
        """
        rows, firsts = np.unique(self.folds.rows, return_index=True)
        count = labels.max() + 1
        labels = labels[firsts]
        if self.folds.groups is not None:
            groups = self.folds.groups[rows]
            pairs = np.unique(groups * count + labels)
            if len(pairs) < 1.5 * len(np.unique(groups)) or is_perfect:
                labels = pairs % count
        share = 1.0
        if weights is not None:
            # Unequal weights make the rows count as fewer (Kish's effective sample size).
            weights = weights[firsts] / weights.max()
            share = float(weights.mean() ** 2 / np.square(weights).mean())
        return share * np.bincount(labels, minlength=count)


def balanced_trials(trials: Array) -> float:
    """The trials behind a figure that weighs the classes alike, and so depends most on the rare ones."""
    present = trials[trials > 0]
    return float(len(present) * stats.hmean(present))


def fraction_interval(fraction: float, half: float, trials: float) -> tuple[float, float]:
    """`fraction` ± `half` within 0 and 1, and at least as wide as the interval of Clopper and Pearson.

    A fraction near its end has next to no spread, but a few rows still say little.
    """
    hits = fraction * trials
    misses = trials - hits
    low = 0.0 if hits <= 0 else special.betaincinv(hits, misses + 1, ALPHA / 2)
    high = 1.0 if misses <= 0 else special.betaincinv(hits + 1, misses, 1 - ALPHA / 2)
    return float(max(np.fmin(fraction - half, low), 0.0)), float(min(np.fmax(fraction + half, high), 1.0))


def reuse_of(folds: Folds) -> float:
    """By how much the folds' shared rows multiply the variance of a sum over the tested rows."""
    if len(folds) == 1:
        return 1.0
    return float(np.interp(overlap_of(list(folds)), list(_REUSE), list(_REUSE.values())))


def count_units(folds: Folds) -> int:
    """The number of independent rows or groups that the folds test."""
    return int(independent_units(folds).max() + 1)
