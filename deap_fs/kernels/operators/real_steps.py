"""The default operators for real vectors, in one pass each, since a network takes only microseconds."""

import math

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import kernel

#: The uniform numbers that each particle takes.
DRAWS = 5


@kernel
def steer(
    positions: Array, speeds: Array, bests: Array, leaders: Array, peers: Array, draws: Array, limits: Array,
    inertia: float, cognitive: float, social: float, spread: float,
) -> None:  # fmt: skip
    """Change `speeds` and `positions` as `operators.reals.differential` says."""
    for row in range(len(positions)):
        x = positions[row]
        v = speeds[row]
        best = bests[row]
        leader = leaders[row]
        own = cognitive * draws[row, 0]
        led = social * draws[row, 1]
        a = peers[int(draws[row, 2] * len(peers))]
        b = peers[int(draws[row, 3] * len(peers))]
        scale = spread * math.exp(2 * draws[row, 4] - 1)
        for gene in range(len(x)):
            pull = own * (best[gene] - x[gene]) + led * (leader[gene] - x[gene]) + scale * (a[gene] - b[gene])
            v[gene] = min(max(inertia * v[gene] + pull, -limits[gene]), limits[gene])
        for gene in range(len(x)):
            x[gene] += v[gene]


@kernel
def cross(first: Array, second: Array, other: Array, spread: float, pull: float) -> None:
    """Change the pairs as `operators.reals.difference` says.

    The first pair takes the difference `other`, and each later one that of the pair before it.
    """
    for row in range(len(first)):
        x = first[row]
        y = second[row]
        for gene in range(len(x)):
            gap = x[gene] - y[gene]
            move = spread * other[gene] - pull * gap
            x[gene] += move
            y[gene] -= move
            other[gene] = gap


@kernel
def nudge(genomes: Array, reach: Array, draws: Array, scale: float) -> None:
    """Shift a cell for each pair of uniform `draws`: one says which, the other how far and which way."""
    rows, genes = genomes.shape
    for number in range(len(draws)):
        row, gene = divmod(int(draws[number, 0] * (rows * genes)), genes)
        genomes[row, gene] += scale * reach[gene] * (2 * draws[number, 1] - 1) ** 3
