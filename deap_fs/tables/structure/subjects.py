"""Columns whose values, or a part of them, say which subject a row was taken from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.inputs import Inputs
from deap_fs.tables.structure.neighbourhood import Neighbourhood
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import (
    FALSE_ALARM,
    FEWEST_GROUPS,
    first_rows,
    group_count,
    group_means,
    has_planned_sizes,
    numbered,
    pair_count,
)
from deap_fs.tables.uses import are_numbered, names_subjects, starts_as_a_count, stems_of

#: A column with fewer values is a predictor, unless its name says otherwise.
_FEWEST_VALUES = 5
#: So many values, with up to half as many rows each, are more than a predictor usually has.
MANY_VALUES = 20
#: The intraclass correlation of a target that is the subject's own; and of one that is mostly so.
SAME_TARGET = 0.98
_SIMILAR_TARGET = 0.7
_MOST_EXAMINED = 6
_MOST_SCREENED_ROWS = 10_000
_PARTS = re.compile(r"\d+|[^\W\d_]+")


def are_alike(groups: Array, nearby: Neighbourhood, outcome: Outcome, tests: int) -> bool:
    """Whether there are many small groups, whose rows share a target or are near twins."""
    count = group_count(groups)
    if not _FEWEST_VALUES <= count <= 0.9 * len(groups) or np.bincount(groups).max() > len(groups) / 3:
        return False
    if outcome.are_the_classes(groups):
        return False
    correlation, p_value = outcome.likeness(groups)
    is_few = count < FEWEST_GROUPS
    least_correlation = SAME_TARGET if is_few else 0.3
    if correlation > least_correlation and p_value < FALSE_ALARM / tests:
        return True
    return not is_few and nearby.has_twins_in(groups, 0.25, tests)


def subjects_in_label(label: pd.Series, nearby: Neighbourhood, outcome: Outcome) -> tuple[Array, str] | None:
    """The coarsest groups of like rows that an identifier or a part of it gives, and an example of it."""
    readings = sorted(_readings(label), key=lambda reading: reading.nunique())
    readings.sort(key=lambda reading: reading.nunique() < FEWEST_GROUPS)  # these can only stop the command
    for reading in readings:
        groups = numbered(reading)
        if are_alike(groups, nearby, outcome, len(readings)):
            return groups, str(reading[np.bincount(groups)[groups] > 1].iloc[0])
    return None


def share_only_a_setting(clumps: Array, nearby: Neighbourhood, outcome: Outcome) -> bool:
    """Whether near rows share only copied columns, as houses have the figures of their town."""
    rows, nearest = nearby.pairs
    points = nearby.inputs.points
    differences = points[rows] - points[nearest]
    is_copied = np.mean(differences == 0, axis=0) > 0.8
    is_own = np.mean(differences**2, axis=0) > 0.2
    return bool(is_copied.mean() > 0.5 and is_own.sum() >= 3 and outcome.likeness(clumps)[0] < 0.9)


def samples_by_target(nearby: Neighbourhood, outcome: Outcome) -> Array | None:
    """Rows that share one measured target, as the scans of a sample do, if their inputs are alike too."""
    groups = outcome.groups
    count = group_count(groups)
    if outcome.is_classes or not np.sqrt(len(groups)) < count <= len(groups) / 1.5 or count < FEWEST_GROUPS:
        return None
    is_sorted = outcome.y.is_monotonic_increasing or outcome.y.is_monotonic_decreasing
    if not (has_planned_sizes(groups) or (is_planned(groups) and not is_sorted)):
        return None
    if not nearby.has_twins_in(groups, 0.1):
        return None
    # Inputs that only follow the target are a good predictor of it.
    if _jumps_about(nearby.inputs.points, outcome.y.to_numpy(float), groups):
        return groups
    return None


def _readings(label: pd.Series) -> Iterator[pd.Series]:
    """The cells whole, without their last few runs of digits or letters, and without their first two."""
    yield label
    numbers = pd.to_numeric(label.str.replace(",", "."), errors="coerce").to_numpy(float)
    if not np.isnan(numbers).any():
        if (stems := stems_of(numbers)) is not None:
            yield pd.Series(stems).map("{:.0f}".format)
        return
    known = label.dropna()
    spans = [[part.span() for part in _PARTS.finditer(text)] for text in known]
    most = max(map(len, spans), default=0)

    def each(texts: list[str | None]) -> pd.Series:
        return pd.Series(texts, known.index, dtype=object).reindex(label.index)

    cells = list(zip(known, spans, strict=True))
    for cut in range(1, min(most, 5)):
        yield each([text[: parts[-cut - 1][1]] if len(parts) > cut else text for text, parts in cells])
        # Some cells may lack the suffix, as the first of 309, 309_2 and 309_3 does.
        if min(map(len, spans)) < most:
            yield each([text[: parts[:cut][-1][1]] if parts else text for text, parts in cells])
    if most > 2:
        yield each([text[parts[2][0] :] if len(parts) > 2 else text for text, parts in cells])


@dataclass(frozen=True)
class Marker:
    """A feature that marks subjects. It may be a measurement of them, such as their weight, or their name."""

    column: int
    groups: Array
    is_name: bool


def find_markers(
    inputs: Inputs, is_open: Array, nearby: Neighbourhood, outcome: Outcome, is_ordered: bool
) -> list[Marker]:
    """Among the columns that are open to it. The one with the most values comes first."""
    rows = len(inputs.cells)
    is_hinted = np.zeros(len(is_open), bool)
    few = np.flatnonzero((inputs.levels > 2) & (inputs.levels < _FEWEST_VALUES))[:200]
    is_hinted[few] = [names_subjects(name) for name in inputs.names[few]]
    repeats = ((inputs.levels >= _FEWEST_VALUES) | is_hinted) & (inputs.levels <= 0.75 * rows)
    columns = np.flatnonzero(repeats & is_open)
    if not len(columns):
        return []
    marking = [
        column
        for column in _promising(inputs, columns, nearby, outcome)
        if _marks_subjects(inputs, column, outcome, len(columns), is_ordered)
    ]
    marking.sort(key=lambda column: (-inputs.levels[column], not inputs.is_text[column], column))
    return [
        Marker(
            column, numbered(inputs.cells[:, column]), _is_name(inputs, column, outcome, len(marking) == 1)
        )
        for column in marking
    ]


def _promising(inputs: Inputs, columns: Array, nearby: Neighbourhood, outcome: Outcome) -> list[int]:
    """The few columns whose equal values best go with like targets or like inputs, found all at once."""
    cells = inputs.cells[:_MOST_SCREENED_ROWS, columns]
    order = np.argsort(cells, axis=0)
    is_equal = np.diff(np.take_along_axis(cells, order, axis=0), axis=0) == 0
    variance = np.mean(outcome.scores**2, axis=0).sum()
    if outcome.is_classes:
        by_chance = variance
        differences = np.diff(outcome.groups.astype(np.int32)[order], axis=0) != 0
    else:
        by_chance = 2 * variance
        differences = np.diff(outcome.scores[:, 0][order], axis=0) ** 2
    usual = np.maximum((differences * is_equal).sum(axis=0), 0) / np.maximum(is_equal.sum(axis=0), 1)
    promise = 1 - usual / by_chance
    may_name = inputs.is_text[columns] | inputs.is_whole[columns]
    if may_name.any():
        rows, nearest = nearby.pairs
        agree = inputs.cells[np.ix_(rows, columns)] == inputs.cells[np.ix_(nearest, columns)]
        promise = np.maximum(promise, 0) + may_name * agree.sum(axis=0) / max(len(rows), 1)
    # A column that is mostly one value agrees with itself everywhere.
    promise[(cells == np.take_along_axis(cells, order[[len(cells) // 2]], axis=0)).mean(axis=0) > 0.4] = 0
    best = np.lexsort((~inputs.is_text[columns], -promise.round(2)))[:_MOST_EXAMINED]
    return [int(columns[place]) for place in best if promise[place] > 0.3]


def _marks_subjects(inputs: Inputs, column: int, outcome: Outcome, tests: int, is_ordered: bool) -> bool:
    values = inputs.cells[:, column]
    groups = numbered(values)
    count = group_count(groups)
    if np.isnan(values).mean() > 0.2 or outcome.are_the_classes(groups):
        return False
    is_text = inputs.is_text[column]
    is_numbering = inputs.is_whole[column] and _is_numbering(values)
    if not (is_text or is_numbering) and pair_count(inputs.patterns) > pair_count(groups) / 2:
        return False  # its equal values are just the equal rows
    is_regular = is_planned(groups)
    is_hinted = names_subjects(inputs.names[column])
    if count < FEWEST_GROUPS and not (is_regular or is_hinted):
        return False
    correlation, p_value = outcome.likeness(groups)
    is_significant = p_value < FALSE_ALARM / tests
    # The target of a quantity changes gradually with it; that of a name jumps about.
    is_arbitrary = is_text or _jumps_about(outcome.scores, values, groups)
    least_correlation = SAME_TARGET if is_regular or is_hinted else 1 - 1e-9
    if is_significant and correlation > least_correlation:
        is_listed_by_class = outcome.is_classes and is_regular and inputs.is_whole[column]
        return bool(is_arbitrary or is_listed_by_class or is_hinted)
    if is_ordered:  # the rows of a month or a station are alike, and these are fair predictors of later rows
        return False
    may_name = is_text or (inputs.is_whole[column] and (is_regular or is_numbering or column == 0))
    if not may_name or (count < FEWEST_GROUPS and not is_hinted):
        return False
    is_many = is_regular and count >= MANY_VALUES and len(groups) / count <= MANY_VALUES / 2
    if is_significant and correlation > _SIMILAR_TARGET and is_many and is_arbitrary:
        return True
    others = inputs.without([column])
    fraction = 0.3 if is_regular and count**2 >= len(groups) else 0.5
    if not Neighbourhood(others).has_twins_in(groups, fraction, tests):
        return False
    is_name_by_form = is_text or is_regular or is_hinted or starts_as_a_count(values)
    if not (is_name_by_form or _are_close_throughout(groups, others)):
        return False  # as an age, which the scans of one patient share with those of several others
    return bool(is_text or _jumps_about(others.points, values, groups))


def _are_close_throughout(groups: Array, inputs: Inputs) -> bool:
    """Whether two rows of a group are, on average, more like nearest rows than like any two rows."""
    points = inputs.points
    rows, nearest = Neighbourhood(inputs).pairs
    of_nearest = np.mean((points[rows] - points[nearest]) ** 2)
    of_any_two = 2 * points.var(axis=0).mean()
    deviations = points - group_means(points, groups)[groups]
    in_a_group = 2 * np.mean(deviations**2) * len(groups) / (len(groups) - group_count(groups))
    return bool(in_a_group < (of_nearest + of_any_two) / 2)


def is_planned(groups: Array) -> bool:
    """Whether the groups have one size, or follow one another in the file."""
    return has_planned_sizes(groups) or bool((np.diff(groups) >= 0).all())


def may_be_a_category(column: pd.Series, others: Inputs) -> bool:
    """Whether the target is the only sign that the column names subjects, as it would be of a true cause."""
    if column.dtype == float or names_subjects(str(column.name)) or are_numbered(column):
        return False
    groups = numbered(column)
    return not is_planned(groups) and not Neighbourhood(others).has_twins_in(groups, 0.25)


def _is_numbering(values: Array) -> bool:
    distinct = np.unique(values[~np.isnan(values)])
    return bool(distinct[-1] < distinct[0] + 1.1 * len(distinct))


def _jumps_about(scores: Array, values: Array, groups: Array) -> bool:
    """Whether groups with neighbouring values differ about as much as any two, by von Neumann's ratio."""
    means = group_means(scores, groups)[np.argsort(values[first_rows(groups)])]
    return bool(np.mean(np.diff(means, axis=0) ** 2) > np.mean(means.var(axis=0)))


def _is_name(inputs: Inputs, column: int, outcome: Outcome, is_alone: bool) -> bool:
    if not inputs.is_whole[column]:
        return bool(inputs.is_text[column])
    values = inputs.cells[:, column]
    fixes_target = is_alone and outcome.likeness(numbered(values))[0] > SAME_TARGET
    return column == 0 or fixes_target or _is_numbering(values)
