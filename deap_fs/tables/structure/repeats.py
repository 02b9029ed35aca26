"""Whether rows with equal inputs are replicates, or coincide because the inputs take few values."""

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.inputs import Inputs
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import (
    first_rows,
    group_count,
    has_planned_sizes,
    is_nested,
    pair_count,
)

#: Answers that depend on each other coincide up to so many times as often as the estimate says.
_DEPENDENCE = 4
#: Up to so many patterns recur in new rows too, unless they are measurements.
_FEW_PATTERNS = 16
#: Answers on a scale, such as from 0 to 10, have up to so many values.
_LONGEST_SCALE = 11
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
    columns = [inputs.groups_of(column) for column in np.flatnonzero(inputs.levels > 1)]
    if not columns:
        return False
    one_apart = _rows_one_apart(columns)
    expected = _pairs_by_chance(columns, one_apart)
    if pair_count(patterns) <= _DEPENDENCE * expected + 3 * np.sqrt(expected):
        return False
    if np.median(inputs.levels[inputs.levels > 1]) > _LONGEST_SCALE or not one_apart.any():
        return True
    # Answers pile up on patterns such as all yes, but then others lie right beside those.
    is_isolated = one_apart[first_rows(patterns)[np.bincount(patterns) > 1]] == 0
    return bool(is_isolated.sum() >= 5 and is_isolated.mean() > 0.4)


def _rows_one_apart(columns: list[Array]) -> Array:
    """For each row, how many others differ from it in just one column."""

    def equal_rows(hashes: Array) -> Array:
        groups = pd.factorize(hashes)[0]
        return np.asarray(np.bincount(groups)[groups])

    weights = np.random.default_rng(0).integers(2**63, size=len(columns))
    terms = np.array(columns) * weights[:, None]  # these wrap around, as hashes may
    hashes = terms.sum(axis=0)
    return np.asarray(sum(equal_rows(hashes - term) for term in terms) - len(terms) * equal_rows(hashes))


def _pairs_by_chance(columns: list[Array], one_apart: Array) -> float:
    """The larger of two estimates of the equal pairs that a table without replicates would have.

    One takes the columns to be independent. The other allows for their dependence: rows that coincide
    by chance come with many more that differ in just one column, and replicates do not.
    """
    all_pairs = len(one_apart) * (len(one_apart) - 1) / 2
    matches = np.array([max(pair_count(column), 1) / all_pairs for column in columns])
    return float(max(all_pairs * matches.prod(), one_apart.sum() / 2 / np.sum(1 / matches - 1)))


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
