"""Whether rows with equal inputs are replicates, or coincide because the inputs take few values."""

import numpy as np

from deap_fs.tables.structure.inputs import Inputs
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import (
    first_rows,
    group_count,
    has_planned_sizes,
    is_nested,
    numbered,
    pair_count,
)

#: Answers that depend on each other coincide up to so many times as often as the estimate says.
_DEPENDENCE = 4
#: Up to so many patterns recur in new rows too, unless they are measurements.
_FEW_PATTERNS = 16
#: Rows of more columns do not coincide.
_MOST_COLUMNS = 200


def are_replicates(inputs: Inputs, outcome: Outcome) -> bool:
    return exceed_chance(inputs) or _are_planned(inputs, outcome)


def exceed_chance(inputs: Inputs) -> bool:
    """Whether far more pairs of rows are equal than the values of the columns explain."""
    patterns = inputs.patterns
    count = group_count(patterns)
    if count in (1, len(patterns)):
        return False
    is_measured = ~inputs.is_text & (inputs.levels > max(0.75 * count, 3))
    if count <= _FEW_PATTERNS and is_measured.sum() < 3:
        return False
    if (inputs.levels > 1).sum() > _MOST_COLUMNS:
        return True
    expected = _pairs_by_chance(inputs)
    return bool(pair_count(patterns) > _DEPENDENCE * expected + 3 * np.sqrt(expected))


def _pairs_by_chance(inputs: Inputs) -> float:
    """The larger of two estimates of the equal pairs that a table without replicates would have.

    One takes the columns to be independent. The other allows for their dependence: rows that coincide
    by chance come with many more that differ in just one column, and replicates do not.
    """
    rows = len(inputs.cells)
    columns = [inputs.groups_of(column) for column in np.flatnonzero(inputs.levels > 1)]
    if not columns:
        return pair_count(inputs.patterns)
    all_pairs = rows * (rows - 1) / 2
    matches = np.array([max(pair_count(column), 1) / all_pairs for column in columns])
    weights = np.random.default_rng(0).integers(2**63, size=len(columns))
    terms = np.column_stack(columns) * weights  # these wrap around, as hashes may
    hashes = terms.sum(axis=1)
    equal = pair_count(numbered(hashes))
    one_apart = sum(pair_count(numbered(hashes - term)) - equal for term in terms.T)
    return float(max(all_pairs * matches.prod(), one_apart / np.sum(1 / matches - 1)))


def _are_planned(inputs: Inputs, outcome: Outcome) -> bool:
    """Whether the rows are an experiment that ran each of its settings a fixed number of times."""
    patterns = inputs.patterns
    if group_count(patterns) <= _FEW_PATTERNS or not has_planned_sizes(patterns):
        return False
    is_measured_again = not outcome.is_classes and not is_nested(patterns, outcome.groups)
    return is_measured_again or not _hold_most_combinations(inputs)


def _hold_most_combinations(inputs: Inputs) -> bool:
    """Whether a new row, with values drawn from each column, would probably be in the table already."""
    patterns = first_rows(inputs.patterns)
    chances = np.ones(len(patterns))
    for column in np.flatnonzero(inputs.levels > 1):
        values = inputs.groups_of(column)
        chances *= np.bincount(values)[values[patterns]] / len(values)
    return bool(chances.sum() > 0.5)
