"""Data that lists the answer for most of the possible inputs, such as XOR.

One row of such a table need not follow from the others, so cross-validation takes all of it for noise.
"""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.problems.networks.samples import Samples

#: In a larger grid, neighbouring cells can tell noise from structure.
_MOST_CELLS = 64


def is_truth_table(samples: Samples) -> bool:
    """Whether inputs and targets take few values, and at least half of the inputs' combinations occur."""
    if len(samples) > _MOST_CELLS**2 // 2:
        return False
    cells = _count(samples.inputs)
    if cells > _MOST_CELLS or _count(samples.targets) > cells / 2:
        return False
    combinations = 1
    known = samples.inputs[:, :0]
    for column in samples.inputs.T:
        longer = np.column_stack([known, column])
        if _count(longer) > _count(known):  # else it follows from the others, as the last of one-hot columns
            levels = len(np.unique(column))
            if levels > cells / 2:
                return False
            combinations *= levels
            known = longer
    return combinations <= 2 * cells


def pure_error(samples: Samples) -> float:
    """The fraction of the targets' variance that lies between rows with equal inputs."""
    cells = np.unique(samples.inputs, axis=0, return_inverse=True)[1]
    weights = samples.shares * (cells == np.arange(cells.max() + 1)[:, None])
    means = weights @ samples.targets / weights.sum(axis=1, keepdims=True)
    within = samples.shares @ np.square(samples.targets - means[cells]).sum(axis=1)
    return float(within / samples.variance) if samples.variance else 1.0


def _count(rows: Array) -> int:
    """Of distinct rows."""
    return len({row.tobytes() for row in rows})
