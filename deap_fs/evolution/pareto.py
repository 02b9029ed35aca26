"""Ranking by several objectives. Each has the sign that makes higher better."""

import moocore
import numpy as np

from deap_fs._utils.arrays import Array

#: The exact hypervolume takes exponential time in the number of objectives.
_MOST_EXACT = 4


def front_numbers(objectives: Array) -> Array:
    """0 for the rows that none dominates, 1 for those that only these dominate, and so on."""
    if not len(objectives):
        return np.zeros(0, dtype=np.intp)
    ranks = moocore.pareto_rank(-objectives)
    return np.asarray(ranks - ranks.min())


def merit(objectives: Array) -> Array:
    """One number that orders rows as NSGA-II does: by front, then by crowding distance (Deb et al. 2002)."""
    merits = np.full(len(objectives), -np.inf)
    scored = np.flatnonzero(np.isfinite(objectives).all(axis=1))
    numbers = front_numbers(objectives[scored])
    for number in np.unique(numbers):
        rows = scored[numbers == number]
        merits[rows] = crowding(objectives[rows]) - number
    return merits


def crowding(front: Array) -> Array:
    """Each row's distance from its neighbours, below 1. The ends of each objective outrank all others."""
    count = front.shape[1]
    distances = np.zeros(len(front))
    is_end = np.zeros(len(front), dtype=bool)
    order = np.argsort(front[:, 0], kind="stable")
    for values in front.T:
        if count > 2:  # of two objectives, the second falls as the first rises
            order = np.argsort(values, kind="stable")
        ordered = values[order]
        distances[order[1:-1]] += np.abs(ordered[2:] - ordered[:-2]) / (np.ptp(ordered) or 1.0)
        is_end[order[[0, -1]]] = True
    distances[is_end] = count + 1
    return np.asarray(distances / (count + 2))


def non_dominated(objectives: Array) -> Array:
    """The rows of the front, worst in the first objective first. Of equal rows, it has the earliest."""
    order = np.lexsort(-objectives.T)
    if objectives.shape[1] == 2:
        firsts = objectives[order, 0]
        is_kept = firsts > np.maximum.accumulate(np.r_[-np.inf, firsts[:-1]])
        return np.asarray(order[is_kept])
    order = order[np.isfinite(objectives[order]).all(axis=1)]
    order = order[moocore.is_nondominated(-objectives[order])] if len(order) else order
    return np.asarray(order[np.argsort(objectives[order, 0], kind="stable")])


def hypervolume(objectives: Array, reference: Array) -> float:
    """The volume that the rows dominate above `reference`."""
    inside = objectives[(objectives > reference).all(axis=1)]
    if not len(inside):
        return 0.0
    measure = moocore.hypervolume if len(reference) <= _MOST_EXACT else moocore.hv_approx
    return float(measure(-inside, ref=-reference))
