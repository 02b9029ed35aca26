"""Subjects that several columns mark together, such as a cage and a number within the cage."""

from itertools import combinations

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
    numbered,
)
from deap_fs.tables.structure.subjects import MANY_VALUES, SAME_TARGET, is_planned

#: Of more columns with few values, only those at either end of the table are tried.
_MOST_COLUMNS = 8
_MOST_SCREENED_ROWS = 10_000


def subjects_in_combination(
    inputs: Inputs, is_open: Array, outcome: Outcome
) -> tuple[Array, list[str]] | None:
    """The subjects that two or three of the open columns mark, and the names of those columns."""
    rows = len(inputs.cells)
    is_label = (inputs.is_whole | inputs.is_text) & (inputs.levels > 1) & (inputs.levels <= rows / 4)
    finest_measurement = inputs.levels[~is_label].max(initial=0)
    columns = np.flatnonzero(is_label & is_open).tolist()
    del columns[_MOST_COLUMNS - 2 : -2]
    candidates = [*combinations(columns, 2), *combinations(columns, 3)]
    for candidate in map(list, candidates):
        screened = _groups_of(inputs.cells[:_MOST_SCREENED_ROWS, candidate])
        if not FEWEST_GROUPS <= group_count(screened) <= len(screened) / 2:
            continue
        if finest_measurement < group_count(screened):
            continue  # without finer measurements, the columns are the factors of a plan or of a rule
        if group_count(screened) < MANY_VALUES and not is_planned(screened):
            continue
        if _mark_subjects(inputs, candidate, outcome, len(candidates)):
            return _groups_of(inputs.cells[:, candidate]), list(inputs.names[candidate])
    return None


def _groups_of(cells: Array) -> Array:
    """The rows by their values in all the columns."""
    return numbered(pd.util.hash_pandas_object(pd.DataFrame(cells), index=False))


def _mark_subjects(inputs: Inputs, columns: list[int], outcome: Outcome, tests: int) -> bool:
    cells = inputs.cells[:, columns]
    groups = _groups_of(cells)
    if outcome.are_the_classes(groups) or np.bincount(groups).max() > len(groups) / 3:
        return False
    correlation, p_value = outcome.likeness(groups)
    if correlation > SAME_TARGET and p_value < FALSE_ALARM / tests:
        return _is_arbitrary(cells, groups, outcome)
    others = inputs.without(columns)
    is_measured = others.levels.max() > len(groups) / 4  # the rows of a plan are near by design
    return bool(is_measured and is_planned(groups) and Neighbourhood(others).has_twins_in(groups, 0.5, tests))


def _is_arbitrary(cells: Array, groups: Array, outcome: Outcome) -> bool:
    """Whether the target is no simple rule on the columns: it needs them all, and jumps about with them."""
    values = cells[first_rows(groups)]
    means = group_means(outcome.scores, groups)
    steps = []
    for column in range(cells.shape[1]):
        others = _groups_of(np.delete(cells, column, axis=1))
        if outcome.likeness(others)[0] > SAME_TARGET:
            return False
        # Neighbours have the next value in this column, and the same values in the others.
        lines = others[first_rows(groups)]
        order = np.lexsort((values[:, column], lines))
        are_neighbours = np.diff(lines[order]) == 0
        steps.append(np.diff(means[order], axis=0)[are_neighbours])
    return bool(np.mean(np.concatenate(steps) ** 2) > np.mean(means.var(axis=0)))
