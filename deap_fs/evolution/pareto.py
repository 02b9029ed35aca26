"""Ranking by two objectives. Both are weighted, so that higher is better: the score, and minus the size."""

from bisect import bisect_right

import numpy as np

from deap_fs.arrays import Array


def front_numbers(objectives: Array) -> Array:
    """0 for the rows that none dominates, 1 for those that only these dominate, and so on."""
    numbers, previous, number = np.zeros(len(objectives), dtype=np.intp), None, 0
    lasts: list[float] = []
    # In order of falling first objective, a row joins the first front whose last row has a worse second.
    for row in np.lexsort(-objectives.T[::-1]).tolist():
        point = objectives[row].tolist()
        if point != previous:
            number = bisect_right(lasts, -point[1])
            lasts[number : number + 1] = [-point[1]]
        numbers[row], previous = number, point
    return numbers


def merit(objectives: Array) -> Array:
    """One number that orders rows as NSGA-II does: by front, then by crowding distance (Deb et al. 2002)."""
    merits, scored = np.full(len(objectives), -np.inf), np.flatnonzero(np.isfinite(objectives).all(axis=1))
    numbers = front_numbers(objectives[scored])
    for number in np.unique(numbers):
        rows = scored[numbers == number]
        rows = rows[np.argsort(objectives[rows, 0], kind="stable")]
        points = objectives[rows]
        spans = np.ptp(points, axis=0)
        crowding = np.full(len(rows), 3.0)  # the ends outrank any distance, which is at most 2
        crowding[1:-1] = (np.abs(points[2:] - points[:-2]) / np.where(spans > 0, spans, 1.0)).sum(axis=1)
        merits[rows] = crowding / 4 - number
    return merits


def non_dominated(objectives: Array) -> Array:
    """The rows of the front, best in the second objective first; of equal rows, the earliest."""
    order = np.lexsort(-objectives.T)
    firsts = objectives[order, 0]
    return np.asarray(order[firsts > np.maximum.accumulate(np.r_[-np.inf, firsts[:-1]])])
