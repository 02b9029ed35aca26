"""Which rows are left out together, where a row alone would be predicted by its replicates or neighbours."""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.validation.folds import Folds

_BLOCKS = 10


def blocks_of(folds: Folds, rows: int, is_shuffled: bool) -> Array | None:
    """A label for each row, or None if the rows are independent. `is_shuffled` means our own folds."""
    if folds.groups is not None:
        return blocks_of_groups(folds.groups)
    if folds.ordered:
        return np.arange(rows) * _BLOCKS // rows
    if is_shuffled or len(folds) > 2 * _BLOCKS:
        return None
    labels = np.full(rows, -1)
    for number, test in reversed(list(enumerate(folds.tests))):
        labels[test] = number
    return labels


def blocks_of_groups(groups: Array) -> Array | None:
    """Whole groups, which are numbered from 0, are dealt out to the blocks in turn."""
    if groups.max() + 1 == len(groups):
        return None
    return np.asarray(groups % _BLOCKS)
