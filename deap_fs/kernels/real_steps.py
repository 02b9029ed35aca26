"""The default operators for real vectors, in one pass each, since a network takes only microseconds."""

import math

from deap_fs.arrays import Array
from deap_fs.kernels.compiling import kernel

#: The uniform numbers that each particle takes.
DRAWS = 5


@kernel
def steer(
    positions: Array, speeds: Array, bests: Array, leaders: Array, draws: Array, limits: Array,
    inertia: float, cognitive: float, social: float, spread: float,
) -> None:  # fmt: skip
    """Change `speeds` and `positions` as `operators.reals.differential` says."""
    count = len(positions)
    for row in range(count):
        x, v, best, leader, draw = positions[row], speeds[row], bests[row], leaders[row], draws[row]
        own, led = cognitive * draw[0], social * draw[1]
        a, b, scale = (
            bests[int(draw[2] * count)],
            bests[int(draw[3] * count)],
            spread * math.exp(2 * draw[4] - 1),
        )
        for gene in range(len(x)):
            pull = own * (best[gene] - x[gene]) + led * (leader[gene] - x[gene]) + scale * (a[gene] - b[gene])
            v[gene] = min(max(inertia * v[gene] + pull, -limits[gene]), limits[gene])
        for gene in range(len(x)):
            x[gene] += v[gene]


@kernel
def cross(first: Array, second: Array, spread: float, pull: float) -> None:
    """Change the pairs as `operators.reals.difference` says. Each takes the gap of the one before it."""
    if not len(first):
        return
    other = first[0].copy()
    for gene in range(len(other)):
        other[gene] = first[-1, gene] - second[-1, gene]
    for row in range(len(first)):
        x, y = first[row], second[row]
        for gene in range(len(x)):
            gap = x[gene] - y[gene]
            move = spread * other[gene] - pull * gap
            x[gene], y[gene], other[gene] = x[gene] + move, y[gene] - move, gap


@kernel
def nudge(genomes: Array, reach: Array, draws: Array, scale: float) -> None:
    """Shift a cell for each pair of uniform `draws`: one says which, the other how far and which way."""
    rows, genes = genomes.shape
    for number in range(len(draws)):
        row, gene = divmod(int(draws[number, 0] * (rows * genes)), genes)
        genomes[row, gene] += scale * reach[gene] * (2 * draws[number, 1] - 1) ** 3
