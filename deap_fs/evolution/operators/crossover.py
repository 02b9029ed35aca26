"""Crossovers: `crossover(first, second, space, rng)` crosses two matrices row by row, in place."""

from numpy.random import Generator

from deap_fs.arrays import Array
from deap_fs.evolution.operators.starts import coin_flips
from deap_fs.spaces import Space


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


CROSSOVERS = {"uniform": (uniform, Space)}
