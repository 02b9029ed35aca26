"""Mutations: `mutation(genomes, space, rng, strength)` changes about `strength` genes a row, in place."""

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array
from deap_fs.evolution.operators.spec import OperatorSpec
from deap_fs.spaces import Bits
from deap_fs.spaces.drawing import scattered, some_of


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


def swap(genomes: Array, space: Bits, rng: Generator, strength: float = 2.0) -> None:
    """Trade set bits for clear ones, at least once, so that the size stays."""
    sizes = genomes.sum(axis=1)
    trades = np.minimum(
        1 + rng.poisson(max(strength / 2 - 1, 0), len(genomes)), np.minimum(sizes, space.size - sizes)
    )
    genomes ^= some_of(genomes, trades, rng) | some_of(~genomes, trades, rng)


def shift(genomes: Array, space: Bits, rng: Generator, strength: float = 2.0) -> None:
    """Move set bits to a free neighbour: for spectra, where neighbouring columns are alike."""
    moves = 1 + rng.poisson(max(strength / 2 - 1, 0), len(genomes))
    rows, columns = some_of(genomes, moves, rng).nonzero()
    targets = (columns + rng.choice([-1, 1], len(columns))).clip(0, space.size - 1)
    # Of two bits that aim at one place, the first moves.
    first = np.unique(rows * space.size + targets, return_index=True)[1]
    moving = first[~genomes[rows[first], targets[first]]]
    genomes[rows[moving], columns[moving]], genomes[rows[moving], targets[moving]] = False, True


def step(genomes: Array, space: Bits, rng: Generator) -> None:
    """Clear one bit, set one, or do both: a step of local search."""
    kinds = rng.integers(3, size=len(genomes))
    cleared, adding = some_of(genomes, kinds != 0, rng), np.flatnonzero(kinds != 1)
    genomes[adding, space.draw(len(adding), rng)] = True
    genomes ^= cleared


MUTATIONS = [
    OperatorSpec("bit_flip", bit_flip, "bits", strength=1.0),
    OperatorSpec("textbook", bit_flip, "bits", strength=1.0),
    OperatorSpec("balanced", balanced, "bits", strength=2.0),
    OperatorSpec("swap", swap, "bits", strength=2.0),
    OperatorSpec("shift", shift, "bits", strength=2.0),
    OperatorSpec("step", step, "bits"),
]
