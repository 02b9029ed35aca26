"""What every search for neighbours shares: the exact distance, the rule for ties, and the prediction."""

import math
from typing import Any, NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import helper, inner, routine
from deap_fs.kernels.simd.singles import lowest_bit

LABEL, SHARES, MEAN = range(3)


class Neighbours(NamedTuple):
    """The model, and the data in double precision."""

    k: int
    manhattan: bool
    weighted: bool
    answer: int  # LABEL or SHARES of the classes, or the MEAN of the targets
    X: Array  # (rows, features), NaN where missing
    scales: Array  # (folds, features)
    fills: Array  # (folds, features)
    labels: Array  # (rows,): class numbers
    targets: Array  # (rows, outputs)
    width: int  # classes, or outputs
    #: If not 0, rows within this factor of the k-th distance share the last votes. Else the lowest rows vote.
    tie_factor: float = 0.0


class Best(NamedTuple):
    """One query's k nearest so far, as a heap with the worst first."""

    distances: Array  # squared, if Euclidean
    rows: Array
    totals: Array  # (classes,): all zero between votes
    #: As in `Neighbours`. The heap's distances are stretched by it, so that no search rules out a tied row.
    tie_factor: float
    #: With a tie factor, every row that was within reach when it was offered.
    offered_distances: Array
    offered_rows: Array
    offered_count: Array  # (1,): zero between votes


def make_best(model: Neighbours) -> Best:
    room = len(model.X) if model.tie_factor else 0
    heap = np.empty(model.k), np.empty(model.k, np.uint32)
    offered = np.empty(room), np.empty(room, np.uint32), np.zeros(1, np.intp)
    return Best(*heap, np.zeros(model.width), model.tie_factor, *offered)


@helper  # the arrays that it returns must be counted
def with_settings(model: Neighbours, best: Best, k: int, weighted: bool) -> tuple[Neighbours, Best]:
    """The model and the heap for one mask. `best` was made for the largest k."""
    own = Neighbours(k, model.manhattan, weighted, *model[3:])
    return own, Best(best.distances[:k], best.rows[:k], *best[2:])


@inner
def cell(model: Neighbours, fold: int, row: int, feature: Any) -> float:
    value = model.X[np.uint64(row), np.uint64(feature)]
    return model.fills[fold, feature] if math.isnan(value) else value  # type: ignore[no-any-return]


@inner
def term(gap: float, scale: float, manhattan: bool) -> float:
    """One feature's part of a distance."""
    if manhattan:
        return abs(gap * scale)
    return (gap * scale) * (gap * scale)


@inner
def exact_distance(model: Neighbours, unusual: Array, words: Array, fold: int, query: int, row: int) -> float:
    """A column in which both rows have the usual value adds nothing: on sparse data, that is most of them."""
    distance = 0.0
    for word in range(len(words)):
        bits = words[word] & (unusual[np.uint64(query), word] | unusual[row, word])
        while bits:
            feature = np.uint64(64 * word + lowest_bit(bits))
            bits &= bits - np.uint64(1)
            gap = cell(model, fold, query, feature) - cell(model, fold, row, feature)
            distance += term(gap, model.scales[fold, feature], model.manhattan)
    return distance


@inner
def clear(best: Best) -> None:
    for rank in range(len(best.rows)):
        best.distances[rank] = np.inf
        best.rows[rank] = 2**32 - 1


@inner
def precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    """A tie goes to the lower row."""
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@inner
def offer(best: Best, distance: float, row: Any) -> None:
    distances = best.distances
    rows = best.rows
    place, child = 0, 1
    if best.tie_factor and distance <= distances[0]:
        count = best.offered_count[0]
        best.offered_distances[count] = distance
        best.offered_rows[count] = row
        best.offered_count[0] = count + 1
        distance *= best.tie_factor
    if not precedes(distance, row, distances[0], rows[0]):
        return
    while child < len(rows):
        left = np.uint64(child)
        right = np.uint64(min(child + 1, len(rows) - 1))
        worse = left + np.uint64(precedes(distances[left], rows[left], distances[right], rows[right]))
        if not precedes(distance, row, distances[worse], rows[worse]):
            break
        distances[np.uint64(place)], rows[np.uint64(place)] = distances[worse], rows[worse]
        place = int(np.intp(worse))
        child = int(2 * np.intp(worse) + 1)
    distances[np.uint64(place)] = distance
    rows[np.uint64(place)] = row


@inner
def add_nearer(best: Best, place: int, row: int) -> None:
    """Put a row that is certainly a neighbour beyond the heap, after all the offers. It gets no distance."""
    best.rows[np.uint64(place)] = row
    count = best.offered_count[0]
    if count:
        best.offered_distances[count] = 0.0
        best.offered_rows[count] = row
        best.offered_count[0] = count + 1


@inner
def _weigh(model: Neighbours, distances: Array) -> float:
    """Turn the distances into weights, and return their sum."""
    least = np.inf
    mass = 0.0
    for rank in range(model.k):
        least = min(least, distances[rank])
    for rank in range(model.k):
        # Neighbours at no distance share all the weight.
        weight = 1.0 if distances[rank] == least else least / distances[rank]
        if not model.manhattan:
            weight = math.sqrt(weight)
        if model.answer == LABEL:  # whole numbers add up alike in any order, so a tied vote stays tied
            weight = np.rint(weight * 2.0**40)
        distances[rank] = weight
        mass += weight
    return mass


@routine
def _vote_with_ties(model: Neighbours, best: Best, out: Array, place: int) -> None:
    """Nearer rows have a vote each, and those at the k-th distance share the rest."""
    reach = best.distances[0]
    nearer_than = reach / best.tie_factor**2
    nearer = tied = 0
    for seen in range(best.offered_count[0]):
        nearer += best.offered_distances[seen] < nearer_than
        tied += nearer_than <= best.offered_distances[seen] <= reach

    totals = best.totals
    for seen in range(best.offered_count[0]):
        distance = best.offered_distances[seen]
        if distance > reach:
            continue
        # Whole numbers add up alike in any order, so a tied vote stays tied.
        weight = tied if distance < nearer_than else model.k - nearer
        row = best.offered_rows[seen]
        if model.answer == MEAN:
            for output in range(model.width):
                totals[output] += weight * model.targets[row, output]
        else:
            totals[model.labels[row]] += weight

    winner = 0
    for column in range(model.width):
        if model.answer != LABEL:
            out[place, column] = totals[column] / (tied * model.k)
        elif totals[column] > totals[winner]:
            winner = column
    if model.answer == LABEL:
        out[place, 0] = winner
    for column in range(model.width):
        totals[column] = 0.0
    best.offered_count[0] = 0


@inner
def vote(model: Neighbours, best: Best, out: Array, place: int) -> None:
    """Write the prediction into `out[place]`. `best.distances` is read only if the model is weighted."""
    if best.offered_count[0]:
        _vote_with_ties(model, best, out, place)
    else:
        vote_among_k(model, best, out, place)


@inner
def vote_among_k(model: Neighbours, best: Best, out: Array, place: int) -> None:
    """The same for exactly k neighbours, with no look at ties."""
    weights = best.distances
    rows = best.rows
    totals = best.totals
    labels = model.labels
    weighted = model.weighted
    mass = _weigh(model, weights) if weighted else model.k

    if model.answer == MEAN:
        for output in range(model.width):
            total = 0.0
            for rank in range(model.k):
                total += (weights[rank] if weighted else 1.0) * model.targets[rows[rank], output]
            out[place, output] = total / mass
        return

    winner = labels[rows[0]]
    most = 0.0
    for rank in range(model.k):
        label = labels[rows[rank]]
        total = totals[label] + (weights[rank] if weighted else 1.0)
        totals[label] = total
        winner = label if precedes(-total, label, -most, winner) else winner
        most = max(most, total)
    if model.answer == LABEL:
        out[place, 0] = winner
    else:
        for label in range(model.width):
            out[place, label] = totals[label] / mass
    for rank in range(model.k):
        totals[labels[rows[rank]]] = 0.0
