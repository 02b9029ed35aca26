"""Whether a column wanders from row to row, and what is left of it without its trend in time."""

import numpy as np
from numpy.polynomial.legendre import legvander
from sklearn.tree import DecisionTreeRegressor

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.inputs import indicators, standardised

#: A trend gets one more coefficient for so many different times, so that it cannot follow a random walk.
_TIMES_A_DEGREE = 30
_TIMES_A_STEP = 100
_MOST_DEGREES = 8
_MOST_STEPS = 6


def without_trend(columns: Array, axes: Array, target: Array, time_count: int) -> Array:
    """The `columns` less a smooth curve along each of the `axes`, which run from 0 to 1.

    The curve may jump where the `target` does, since a class can be a threshold on an age.
    """
    degree = min(1 + time_count // _TIMES_A_DEGREE, _MOST_DEGREES)
    terms = [legvander(2 * axis - 1, degree) for axis in axes.T]
    is_classes = target.shape[1] > 1
    if is_classes or (target.size and time_count >= _TIMES_A_STEP):
        steps = min(2 + time_count // _TIMES_A_STEP, _MOST_STEPS)
        tree = DecisionTreeRegressor(max_leaf_nodes=steps, random_state=0).fit(axes, target)
        terms.append(indicators(tree.apply(axes)))
    basis = np.column_stack(terms)
    return np.asarray(columns - basis @ np.linalg.lstsq(basis, columns)[0])


def wander(columns: Array) -> Array:
    """Which columns move in small, irregular steps in every row, as a random walk does.

    The columns of a sorted file, of a planned experiment and of replicates also change little from row to
    row. But they only rise, or follow a smooth curve, or stay level between a few jumps.
    """
    steps = np.diff(standardised(columns), axis=0)
    mean_squares = np.mean(steps**2, axis=0)
    is_slow = mean_squares < 0.4
    moves_in_every_row = np.median(steps**2, axis=0) > 0.2 * mean_squares
    turns_often = np.mean(steps[1:] * steps[:-1] < 0, axis=0) > 0.25
    return np.asarray(is_slow & moves_in_every_row & turns_often)
