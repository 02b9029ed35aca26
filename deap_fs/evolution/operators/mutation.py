"""Mutations: `mutation(genomes, space, rng, strength)` changes about `strength` genes a row, in place."""

import numpy as np
from numpy.random import Generator

from deap_fs.arrays import Array
from deap_fs.spaces import Bits


def scattered(shape: tuple[int, ...], strength: float, rng: Generator) -> Array:
    """Flat positions, each taken with probability `strength` / genes, without a draw for every gene."""
    cells = shape[0] * shape[1]
    return rng.choice(cells, rng.binomial(cells, min(strength / shape[1], 1.0)), replace=False, shuffle=False)


def bit_flip(genomes: Array, space: Bits, rng: Generator, strength: float = 1.0) -> None:
    """Flip each bit with probability `strength` / genes."""
    genomes.flat[scattered(genomes.shape, strength, rng)] ^= True


def balanced(genomes: Array, space: Bits, rng: Generator, strength: float = 2.0) -> None:
    """Set as many bits as are cleared, on average, so that sparse masks stay sparse.

    After Xu, Xue and Zhang (2021); the bits to set are drawn by the space's weights.
    """
    ones = genomes.ravel().nonzero()[0]
    rows = ones // space.size
    cleared = ones[rng.random(len(ones)) * (np.bincount(rows)[rows] + 1) < strength / 2]
    # Spread evenly over the rows, a Poisson total gives each row a Poisson count.
    additions = rng.poisson(len(genomes) * strength / 2)
    genomes[(rng.random(additions) * len(genomes)).astype(np.intp), space.draw(additions, rng)] = True
    genomes.flat[cleared] = False


MUTATIONS = {"balanced": (balanced, Bits), "bit_flip": (bit_flip, Bits)}
