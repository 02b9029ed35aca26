"""Whether rows that are neighbours in time depend on each other, so that folds must follow the time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.clocks import Clock
from deap_fs.tables.structure.inputs import Inputs, spread
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import FALSE_ALARM, group_count, group_means, joined, numbered
from deap_fs.tables.wording import counted, listed

#: Fewer different times are batches, and cannot fill ordered folds within ordered folds.
FEWEST_TIMES = 12
#: The next row; and the next several, which shows series that take turns.
_LAGS = (1, 12)
#: Weaker autocorrelations give nothing away: of the target, and of most features.
_OF_TARGET, _OF_FEATURES = 0.1, 0.3
_MOST_FEATURES = 50


def dependent_clock(clocks: Iterable[Clock], inputs: Inputs, outcome: Outcome) -> Clock | None:
    """The clock along which the rows depend most on their neighbours, if they do along any."""
    best = None
    strongest = 0.0
    for clock in clocks:
        times = _likeliest(clock)
        features = _ranks(inputs, clock)
        scores = outcome.scores
        is_sorted = _is_sorted_by_class(times, outcome)
        if is_sorted:
            features = features - group_means(features, outcome.groups)[outcome.groups]
            scores = scores[:, :0]
        strength = _dependence(times, scores, features)
        if strength and is_sorted:
            raise ValueError(
                f"Neighbours in {listed(clock.names)} are alike, but each class has a period of its own, so "
                "folds in the order of time would test classes that they never trained on. Give --group a "
                "column of independent sessions, with --order none; or --order none alone to shuffle."
            )
        if strength > strongest:
            best = clock
            strongest = strength
    return best


def times_of(clock: Clock) -> Array:
    """A time for every row. In a file that is in order, a row without one takes that of the row above."""
    times = _likeliest(clock)
    is_missing = np.isnan(times)
    if is_missing.all() or (is_missing.any() and not _is_in_order(times)):
        raise ValueError(
            f"Folds must follow {listed(clock.names)}, but it has no time in "
            f"{counted(is_missing.sum(), 'row')}, first in row {is_missing.argmax() + 1} of the data. "
            "Mend that, or give --order rows or --order none."
        )
    return np.asarray(pd.Series(times).ffill().bfill())


def with_equal_times(groups: Array, times: Array) -> Array:
    """The groups, joined by equal times unless subjects that last throughout would all become one."""
    together = joined(groups, numbered(times))
    is_panel = np.bincount(together).max() > len(groups) / 4 and group_count(groups) < len(groups)
    if not is_panel:
        return together
    is_mostly_grouped = np.mean(np.bincount(groups)[groups] > 1) > 0.5
    return groups if is_mostly_grouped else numbered(times)


def _likeliest(clock: Clock) -> Array:
    """The reading that the file is sorted by, else the one that spans the least time."""

    def merit(times: Array) -> tuple[bool, float]:
        steps = np.diff(np.unique(times[~np.isnan(times)]))
        return _is_in_order(times), -steps.sum()

    return max(clock.readings, key=merit)


def _is_in_order(times: Array) -> bool:
    known = pd.Series(times).dropna()
    return bool(known.is_monotonic_increasing or known.is_monotonic_decreasing)


def _is_sorted_by_class(times: Array, outcome: Outcome) -> bool:
    changes = np.count_nonzero(np.diff(outcome.groups[np.argsort(times, kind="stable")]))
    has_times = len(np.unique(times)) >= FEWEST_TIMES
    return bool(outcome.is_classes and has_times and changes < group_count(outcome.groups))


def _ranks(inputs: Inputs, clock: Clock) -> Array:
    is_used = ~inputs.is_text & (inputs.levels > 1) & ~inputs.among(clock.names)
    cells = inputs.cells[:, spread(np.flatnonzero(is_used), _MOST_FEATURES)]
    return np.asarray(pd.DataFrame(cells).rank(pct=True).fillna(0.5))


def _dependence(times: Array, scores: Array, features: Array) -> float:
    """The autocorrelation of the target, or else of most features; 0 if it is weak or may be chance.

    Rows with the same time are averaged, so their order in the file does not matter.
    """
    is_known = ~np.isnan(times)
    distinct, moments = np.unique(times[is_known], return_inverse=True)
    if len(distinct) < FEWEST_TIMES or is_known.mean() < 0.5:
        return 0.0
    target = group_means(scores[is_known], moments)
    series = group_means(features[is_known], moments)
    for lags in _LAGS:
        if lags > len(distinct) / 4:
            break
        noise = stats.norm.isf(FALSE_ALARM) / np.sqrt(lags * len(distinct))
        correlation = abs(_autocorrelation(target, lags))
        if correlation > max(noise, _OF_TARGET / np.sqrt(lags)) and _beats_shuffles(target, lags):
            return 1 + correlation
        # One feature may just restate the date, as an age does a date of birth.
        correlations = np.sort([_autocorrelation(column[:, None], lags) for column in series.T])
        if len(correlations) > 2 and (most := correlations[(len(correlations) - 1) // 2]) > max(
            1.2 * noise, _OF_FEATURES
        ):
            return float(most)
    return 0.0


def _autocorrelation(series: Array, lags: int) -> float:
    """The mean over the first `lags`, of all the columns together."""
    centred = series - series.mean(axis=0)
    variance = np.vdot(centred, centred)
    if variance < 1e-12:
        return 0.0
    return float(np.mean([np.vdot(centred[lag:], centred[:-lag]) for lag in range(1, lags + 1)]) / variance)


def _beats_shuffles(series: Array, lags: int) -> bool:
    """A permutation test, since rare classes are far from normal. Long series need fewer shuffles."""
    rng = np.random.default_rng(0)
    found = abs(_autocorrelation(series, lags))
    shuffles = int(np.clip(2_000_000 // series.size, 20, 1 / FALSE_ALARM))
    return all(abs(_autocorrelation(rng.permutation(series), lags)) < found for _ in range(shuffles))
