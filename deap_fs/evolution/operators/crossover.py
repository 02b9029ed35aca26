"""Crossovers: `crossover(first, second, space, rng)` crosses two matrices row by row, in place."""

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array
from deap_fs.evolution.operators.spec import OperatorSpec
from deap_fs.spaces import Bits, Space
from deap_fs.spaces.drawing import coin_flips, some_of


def exchange(first: Array, second: Array, where: Array) -> None:
    if first.dtype == bool:
        differing = (first ^ second) & where
        first ^= differing
        second ^= differing
    else:
        first[where], second[where] = second[where], first[where]


def uniform(first: Array, second: Array, space: Space, rng: Generator) -> None:
    """Exchange each gene with probability 1/2 (Syswerda 1989)."""
    exchange(first, second, coin_flips(first.shape, rng))


def one_point(first: Array, second: Array, space: Space, rng: Generator) -> None:
    """Exchange everything after a cut (Holland 1975)."""
    exchange(first, second, np.arange(space.size) >= rng.integers(1, max(space.size, 2), (len(first), 1)))


def two_point(first: Array, second: Array, space: Space, rng: Generator) -> None:
    """Exchange everything between two cuts (De Jong 1975)."""
    start, length = (
        rng.integers(space.size, size=(len(first), 1)),
        rng.integers(1, max(space.size, 2), (len(first), 1)),
    )
    exchange(first, second, (np.arange(space.size) - start) % space.size < length)


def half_uniform(first: Array, second: Array, space: Bits, rng: Generator) -> None:
    """Exchange exactly half of the bits that differ (Eshelman 1991)."""
    differing = first ^ second
    exchange(first, second, some_of(differing, differing.sum(axis=1) // 2, rng))


def size_preserving(first: Array, second: Array, space: Bits, rng: Generator) -> None:
    """Keep what both have, and deal out the rest anew so that each keeps its number of bits.

    This is the random assorting recombination of Radcliffe (1993), with all the weight on common bits.
    """
    common, disputed = first & second, first ^ second
    dealt = some_of(disputed, (first & disputed).sum(axis=1), rng)
    first[:], second[:] = common | dealt, common | (disputed ^ dealt)


def neuron(first: Array, second: Array, space: Space, rng: Generator) -> None:
    """Exchange whole neurons, each with probability 1/2 (Montana and Davis 1989)."""
    if space.units is None:
        raise ValueError('crossover="neuron" needs a space with units, such as that of NetworkWeights.')
    exchange(first, second, coin_flips((len(first), int(space.units.max()) + 1), rng)[:, space.units])


CROSSOVERS = [
    OperatorSpec("uniform", uniform),
    OperatorSpec("one_point", one_point),
    OperatorSpec("two_point", two_point),
    OperatorSpec("neuron", neuron),
    OperatorSpec("half_uniform", half_uniform, "bits"),
    OperatorSpec("size_preserving", size_preserving, "bits"),
]
