"""Who leads whom in a swarm: `topology(fitness, rng)` returns the position of each particle's leader."""

import numpy as np
from numpy.random import Generator

from deap_fs.arrays import Array
from deap_fs.evolution.operators.selection import tournament


def star(fitness: Array, rng: Generator) -> Array:
    """The best of the swarm leads all."""
    return np.full(len(fitness), fitness.argmax())


def random(fitness: Array, rng: Generator) -> Array:
    """The best of a particle and a few informants, drawn anew in each generation."""
    informants = tournament(fitness, len(fitness), rng, size=max(3, len(fitness) // 5))
    return np.where(fitness[informants] >= fitness, informants, np.arange(len(fitness)))


TOPOLOGIES = {"star": star, "random": random}
