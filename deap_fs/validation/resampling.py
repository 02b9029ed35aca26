"""Which rows are independent of each other, and the jackknife over those."""

from itertools import chain

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.validation.folds import Folds

#: Neighbours in time depend on each other, so only long stretches count as independent.
_MOST_STRETCHES = 10


def independent_units(folds: Folds) -> Array:
    """A number for each row: its own, its group's, or its stretch of time's; -1 if no fold tests it."""
    tested = np.unique(folds.rows)
    units = np.full(1 + max(rows.max() for rows in chain([tested], folds.trains)), -1)
    labels = tested if folds.groups is None else folds.groups[tested]
    numbers = np.unique(labels, return_inverse=True)[1]
    if folds.ordered and numbers.max() >= _MOST_STRETCHES:
        numbers = np.arange(len(tested)) * _MOST_STRETCHES // len(tested)
    units[tested] = numbers
    return units


def jackknife_parts(folds: Folds, most: int) -> Array:
    """Up to `most` masks over the rows, which divide the independent units among them."""
    units = independent_units(folds)
    count = min(most, units.max() + 1)
    return np.asarray((units % count == np.arange(count)[:, None]) & (units >= 0))


def jackknife_error(scores: Array) -> float:
    """The standard error of a score, from its values without each part."""
    known = scores[np.isfinite(scores)]
    if len(known) < 2:
        return np.nan
    return float(known.std() * np.sqrt(len(known) - 1))


def variance_between(groups: Array, values: Array) -> float:
    """The fraction of the variance of `values` (rows, outputs) that lies between the groups' means."""
    centred = values - values.mean(axis=0)
    centred /= np.abs(centred).max()
    sizes = np.maximum(np.bincount(groups), 1)
    between = sum((np.bincount(groups, column) ** 2 / sizes).sum() for column in centred.T)
    return float(between / (centred**2).sum())
