"""Whether rows that are neighbours in time depend on each other, so that folds must follow the time."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.tables.structure.clocks import FEWEST_TIMES, Clock, is_regular
from deap_fs.tables.structure.inputs import Inputs, spread, standardised
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import FALSE_ALARM, group_count, group_means, joined, numbered
from deap_fs.tables.structure.trends import wander, without_trend
from deap_fs.tables.uses import is_in_order
from deap_fs.tables.wording import listed

#: The next row; and the next several, which shows series that take turns.
_LAGS = (1, 12)
#: Weaker autocorrelations give nothing away: of the target; and of most features, or around a trend.
_WEAK = 0.1
_MODERATE = 0.3
#: A feature whose ranks follow the time so closely says the same, as an age does of a date of birth.
_RESTATING = 0.97
_MOST_FEATURES = 50
_MOST_COMPARED = 500


def dependent_clock(clocks: Iterable[Clock], inputs: Inputs, outcome: Outcome) -> Clock | None:
    """The clock along which the rows depend most on their neighbours, if they do along any."""
    best = None
    strongest = 0.0
    for clock in clocks:
        times = _likeliest(clock)
        is_sorted = _is_sorted_by_class(times, outcome)
        strength = _strength(clock, times, inputs, outcome, is_sorted)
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


def wanders_in_file_order(inputs: Inputs, outcome: Outcome, running: list[str]) -> bool:
    """Whether the rows are a series as they stand: most features wander, and the target has a memory.

    This takes more evidence than a date does, since the `running` columns may just number a sorted file.
    """
    rows = np.arange(len(inputs.cells), dtype=float)
    features = _numeric_features(inputs, running)
    if len(rows) < FEWEST_TIMES or features.shape[1] < 2 or wander(features).mean() <= 0.5:
        return False
    if _is_sorted_by_class(rows, outcome) or (not outcome.is_classes and is_in_order(outcome.y.to_numpy())):
        return False
    return _dependence(rows, outcome.scores, features[:, :0]) > 0


def times_of(clock: Clock) -> Array:
    """A time for every row. In a file that is in order, a row without one takes that of the row above."""
    if not clock.has_known_order:
        raise ValueError(
            f"Folds must follow {listed(clock.names)}, but the order of its months is unknown. Write the "
            "dates as 2024-01-31, or sort the file by time; or give --order none to shuffle the rows."
        )
    times = _likeliest(clock)
    is_missing = np.isnan(times)
    if is_missing.all() or (is_missing.any() and not is_in_order(times)):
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
    if is_mostly_grouped:
        return groups
    return numbered(times)


def _likeliest(clock: Clock) -> Array:
    """The reading that the file is sorted by, else the one that spans the least time."""

    def merit(times: Array) -> tuple[bool, float]:
        steps = np.diff(np.unique(times[~np.isnan(times)]))
        return is_in_order(times), -steps.sum()

    return max(clock.readings, key=merit)


def _is_sorted_by_class(times: Array, outcome: Outcome) -> bool:
    changes = np.count_nonzero(np.diff(outcome.groups[np.argsort(times, kind="stable")]))
    has_times = len(np.unique(times)) >= FEWEST_TIMES
    return bool(outcome.is_classes and has_times and changes < group_count(outcome.groups))


def _numeric_features(inputs: Inputs, others: Sequence[str]) -> Array:
    """Some of the features that vary, without the `others`."""
    is_used = ~inputs.is_text & (inputs.levels > 1) & ~inputs.among(others)
    return inputs.cells[:, spread(np.flatnonzero(is_used), _MOST_FEATURES)]


def _ranks(columns: Array) -> Array:
    return np.asarray(pd.DataFrame(columns).rank(pct=True).fillna(0.5))


def _strength(clock: Clock, times: Array, inputs: Inputs, outcome: Outcome, is_sorted: bool) -> float:
    """How much neighbours in time depend on each other. It is 0 if the time is only a predictor."""
    is_known = ~np.isnan(times)
    times = times[is_known]
    distinct = np.unique(times)
    if len(distinct) < FEWEST_TIMES or is_known.mean() < 0.5:
        return 0.0
    features = _ranks(_numeric_features(inputs, clock.names))
    scores = outcome.scores
    if is_sorted:
        features = features - group_means(features, outcome.groups)[outcome.groups]
        scores = scores[:, :0]
    features = features[is_known]
    scores = scores[is_known]
    strength = _dependence(times, scores, features)
    if not strength:
        return 0.0

    axis = _ranks(times[:, None])
    restating = _restating(inputs, is_known, axis)
    is_no_predictor = not (clock.is_quantity or restating.size)
    # A date of birth has at most one of these three signs of a series. Its trend is an honest effect of
    # age, so neighbours must also be alike around the trend.
    if sum([is_in_order(times), is_regular(distinct), is_no_predictor]) >= 2:
        return strength
    axes = np.column_stack([axis, restating])
    features = without_trend(features, axes, scores, len(distinct))
    scores = without_trend(scores, axes, scores, len(distinct))
    return _dependence(times, scores, features, is_residual=True)


def _restating(inputs: Inputs, rows: Array, axis: Array) -> Array:
    """The ranks of the feature that follows the `axis` most closely, if any restates it."""
    columns = np.flatnonzero(~inputs.is_text)[:_MOST_COMPARED]
    ranks = _ranks(inputs.cells[np.ix_(rows, columns)])
    correlations = np.abs(standardised(axis)[:, 0] @ standardised(ranks)) / len(axis)
    closest = np.argsort(-correlations)[:1]
    return np.asarray(ranks[:, closest[correlations[closest] > _RESTATING]])


def _dependence(times: Array, scores: Array, features: Array, is_residual: bool = False) -> float:
    """The autocorrelation of the target, or else of most features; 0 if it is weak or may be chance.

    Rows with the same time are averaged, so their order in the file does not matter.
    """
    distinct, moments = np.unique(times, return_inverse=True)
    target = group_means(scores, moments)
    series = group_means(features, moments)
    for lags in _LAGS:
        if lags > len(distinct) / 4:
            break
        noise = stats.norm.isf(FALSE_ALARM) / np.sqrt(lags * len(distinct))
        correlation = _autocorrelation(target, lags)
        if is_residual:
            # Removing a trend makes neighbours unlike by itself, so only a positive correlation counts.
            least = _MODERATE / np.sqrt(lags)
            if target.shape[1] > 1:
                least = max(least, noise * _unevenness(target))
        else:
            correlation = abs(correlation)
            least = _WEAK / np.sqrt(lags)
        if correlation > max(noise, least) and _beats_shuffles(target, lags):
            return 1 + correlation
        if series.shape[1] > 2:
            correlations = [_autocorrelation(column[:, None], lags) for column in series.T]
            of_most = np.quantile(correlations, 0.5, method="lower")
            if of_most > max(1.2 * noise, _MODERATE):
                return float(of_most)
    return 0.0


def _autocorrelation(series: Array, lags: int) -> float:
    """The mean over the first `lags`, of all the columns together."""
    centred = series - series.mean(axis=0)
    variance = np.vdot(centred, centred)
    if variance < 1e-12:
        return 0.0
    return float(np.mean([np.vdot(centred[lag:], centred[:-lag]) for lag in range(1, lags + 1)]) / variance)


def _unevenness(residuals: Array) -> float:
    """How much larger chance correlations are, as classes are uncertain only near their threshold."""
    squares = np.sum(residuals**2, axis=1) + np.finfo(float).eps
    return float(np.sqrt(np.mean(squares[1:] * squares[:-1])) / squares.mean())


def _beats_shuffles(series: Array, lags: int) -> bool:
    """A permutation test, since rare classes are far from normal. Long series need fewer shuffles."""
    rng = np.random.default_rng(0)
    found = abs(_autocorrelation(series, lags))
    shuffles = int(np.clip(2_000_000 // series.size, 20, 1 / FALSE_ALARM))
    return all(abs(_autocorrelation(rng.permutation(series), lags)) < found for _ in range(shuffles))
