"""Divisions of the rows into groups, as a number for each row: from 0, in the order of first appearance."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from deap_fs._utils.arrays import Array

#: The chance of a false alarm that one test for structure may have.
FALSE_ALARM = 1e-3
#: Fewer groups cannot fill five folds within five folds.
FEWEST_GROUPS = 8


def numbered(labels: Any) -> Array:
    """A row without a label is a group of its own."""
    codes = pd.factorize(labels)[0]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def group_count(groups: Array) -> int:
    return int(groups.max()) + 1


def pair_count(groups: Array) -> float:
    """How many pairs of rows share a group."""
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ (sizes - 1) / 2)


def first_rows(groups: Array) -> Array:
    return np.asarray(np.unique(groups, return_index=True)[1])


def linked(size: int, sources: Array, targets: Array) -> Array:
    """The groups of `size` rows, where each source is linked to its target."""
    links = sparse.coo_array((np.ones(len(sources), bool), (sources, targets)), shape=(size, size))
    return numbered(connected_components(links, directed=False)[1])


def joined(first: Array, second: Array) -> Array:
    """Rows are one group if either numbering says so, directly or through other rows."""
    leaders = np.concatenate([first_rows(first)[first], first_rows(second)[second]])
    return linked(len(first), np.tile(np.arange(len(first)), 2), leaders)


def is_nested(inner: Array, outer: Array) -> bool:
    """Whether the rows of each `inner` group all have the same value of `outer`."""
    return bool((outer[first_rows(inner)][inner] == outer).all())


def group_means(values: Array, groups: Array) -> Array:
    """A row for each group, of a matrix with a row for each row."""
    rows = np.arange(len(groups))
    weights = 1 / np.bincount(groups)[groups]
    return np.asarray(sparse.csr_array((weights, (groups, rows))) @ values)


def has_planned_sizes(groups: Array) -> bool:
    """Whether more groups have one size, above 1, than rows drawn at random would give.

    The sizes of groups that arise by chance are a mixture of Poisson counts, whatever the frequencies of
    the groups. That limits the fraction of the groups that can have any one size.
    """
    size_counts = np.bincount(np.bincount(groups), minlength=3)
    size = 2 + int(size_counts[2:].argmax())
    rates = np.linspace(size / 2, size, 20)
    most = np.max(stats.poisson.pmf(size, rates) / -np.expm1(-rates))
    groups_seen = size_counts.sum()
    is_common = size_counts[size] > groups_seen / 2
    return bool(is_common and stats.binom.sf(size_counts[size] - 1, groups_seen, most) < FALSE_ALARM)
