"""Columns that number the repeats or the runs of an experiment, and so hide that its rows are equal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.inputs import Inputs
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import FALSE_ALARM, group_count, group_means, is_nested, pair_count
from deap_fs.tables.structure.repeats import are_replicates, exceed_chance
from deap_fs.tables.uses import names_a_count

#: A table with more columns that look like counters has answers on a scale, or pixels.
_MOST_COUNTERS = 8
_MOST_REPEATS = 12
#: A column that explains less of the target's variance has no effect that is worth keeping.
_NEGLIGIBLE = 0.02
#: A column with more values, which fix those of other columns, numbers the runs.
_FEW_RUNS = 8


@dataclass(frozen=True)
class HiddenReplicates:
    """The rows that are equal but for the `counters`, of which the `idle` ones only number the rows."""

    patterns: Array
    counters: list[int]
    idle: list[int]


def possible_counters(inputs: Inputs, X: pd.DataFrame) -> list[int]:
    """The columns whose values look like a count, those with the most values first."""
    may_count = (inputs.is_whole | inputs.is_text) & (inputs.levels > 1)
    columns = np.flatnonzero(may_count)
    if len(columns) > 200:  # counters stand at either end of a wide table
        columns = np.concatenate([columns[:20], columns[-20:]])
    found = [int(column) for column in columns if _looks_like_a_count(X[inputs.names[column]].dropna())]
    if len(found) > _MOST_COUNTERS:
        found = [column for column in found if names_a_count(inputs.names[column])][:_MOST_COUNTERS]
    return sorted(found, key=lambda column: -inputs.levels[column])


def _looks_like_a_count(column: pd.Series) -> bool:
    if names_a_count(str(column.name)):
        return True
    counts = column.value_counts().sort_index()
    if column.dtype != float:
        counts = _by_position(counts)
    elif len(counts) > 0.9 * len(column):  # the order of the runs, with some lost
        is_dense = counts.index[-1] < counts.index[0] + 3 * len(counts)
        return bool(is_dense or column.is_monotonic_increasing or column.is_monotonic_decreasing)
    if counts.empty:
        return False
    starts_right = counts.index[0] == 1 or (counts.index[0] == 0 and len(counts) > 2)
    has_no_gaps = counts.index[-1] == counts.index[0] + len(counts) - 1
    return bool(starts_right and has_no_gaps and counts.iloc[0] >= 0.7 * counts.max())


def _by_position(counts: pd.Series) -> pd.Series:
    """The counts of texts such as a, b, c or R1, R2, R3 by their numbers. Other texts give no counts."""
    parts = counts.index.to_series().str.extract(r"^(\D*?)(\d{1,6}|[A-Za-z])$")
    if parts[0].nunique(dropna=False) > 1 or parts[1].isna().any():
        return counts[:0]
    positions = [int(end) if end.isdecimal() else ord(end.lower()) - ord("a") + 1 for end in parts[1]]
    return counts.set_axis(positions).sort_index()


def find_hidden(inputs: Inputs, candidates: list[int], outcome: Outcome) -> HiddenReplicates | None:
    return _behind_counters(inputs, candidates, outcome) or _behind_any_label(inputs, outcome)


def _behind_any_label(inputs: Inputs, outcome: Outcome) -> HiddenReplicates | None:
    """Repeats may be labelled in any way, such as left and right, if the other columns cannot coincide."""
    is_label = (inputs.is_whole | inputs.is_text) & (inputs.levels > 1) & (inputs.levels <= _MOST_REPEATS)
    columns = np.flatnonzero(is_label).tolist()
    if len(columns) > _MOST_COUNTERS or inputs.levels[~is_label].max(initial=0) > 0.8 * len(inputs.cells):
        return None
    for column in columns:
        reduced = inputs.without([column])
        values = inputs.groups_of(column)
        if not _tells_apart(values, inputs.patterns, reduced.patterns):
            continue
        if exceed_chance(reduced) and not _has_effect(values, reduced.patterns, outcome):
            return HiddenReplicates(reduced.patterns, [column], [])
    return None


def _behind_counters(inputs: Inputs, candidates: list[int], outcome: Outcome) -> HiddenReplicates | None:
    """The replicates that show once some of the `candidates` are set aside."""
    counters: list[int] = []
    idle: list[int] = []
    rest = inputs
    if not candidates or group_count(inputs.without(candidates).patterns) == len(inputs.cells):
        return None
    for column in candidates:
        reduced = inputs.without([*counters, column])
        values = inputs.groups_of(column)
        if not _tells_apart(values, rest.patterns, reduced.patterns):
            continue
        is_idle = not _has_effect(values, reduced.patterns, outcome)
        # In a plan of few values, a second column that looks like a counter is one of its factors.
        if exceed_chance(reduced) or (is_idle and not counters and are_replicates(reduced, outcome)):
            counters.append(column)
            if is_idle:
                idle.append(column)
            rest = reduced
    runs = [column for column in candidates if column not in counters and _numbers_runs(inputs, column)]
    if runs and (counters or are_replicates(inputs, outcome)):
        reduced = inputs.without(counters + runs)
        if are_replicates(reduced, outcome):
            return HiddenReplicates(reduced.patterns, counters + runs, idle + runs)
    if counters:
        return HiddenReplicates(rest.patterns, counters, idle)
    rest = inputs.without(candidates)  # each of several counters may hide the repeats alone
    if pair_count(rest.patterns) > max(len(inputs.cells) / 4, 2 * pair_count(inputs.patterns)):
        if exceed_chance(rest):
            return HiddenReplicates(rest.patterns, candidates, [])
        return None
    return None


def _tells_apart(values: Array, with_column: Array, without_column: Array) -> bool:
    """Whether rows that are otherwise equal nearly always differ in these values, as no factor makes them."""
    rows = len(values)
    if group_count(without_column) > 0.8 * rows:
        return False
    by_chance = pair_count(values) / (rows * (rows - 1) / 2)
    return pair_count(with_column) <= 0.8 * by_chance * pair_count(without_column)


def _has_effect(values: Array, patterns: Array, outcome: Outcome) -> bool:
    """Whether the target follows the values among rows that are otherwise equal."""
    residuals = outcome.scores - group_means(outcome.scores, patterns)[patterns]
    explained = np.sum(group_means(residuals, values)[values] ** 2)
    if explained <= _NEGLIGIBLE * np.sum(outcome.scores**2):
        return False
    steps = group_count(values) - 1
    freedom = max(len(values) - group_count(patterns) - steps, 1)
    error = max(np.sum(residuals**2) - explained, explained * 1e-12) / freedom
    return bool(stats.f.sf(explained / steps / error, steps, freedom) < 10 * FALSE_ALARM)


def _numbers_runs(inputs: Inputs, column: int) -> bool:
    """Whether the column numbers the settings of several other columns."""
    if not _FEW_RUNS <= inputs.levels[column] <= len(inputs.cells) / 2:
        return False
    runs = inputs.groups_of(column)
    others = np.flatnonzero((inputs.levels > 1) & (inputs.levels < inputs.levels[column]))
    return sum(is_nested(runs, inputs.groups_of(other)) for other in others[:50]) >= 2
