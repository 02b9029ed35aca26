"""A population as matrices, and its conversion to and from DEAP's individuals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_fs.arrays import Array
from deap_fs.evolution.individuals import BitIndividual, Origin, RealIndividual, read_genes
from deap_fs.spaces import Space

#: What an individual carries besides its genes, as an attribute of this name.
TRAITS = ("speed",)


@dataclass(slots=True)
class Population:
    """Row-aligned matrices. A fitness of NaN means "not evaluated"; failures are minus infinity."""

    genomes: Array
    fitness: Array
    traits: dict[str, Array] = field(default_factory=dict)
    #: The objects that a user's `generate` made, which their `evaluate` and `update` must get back.
    members: list[Any] | None = None

    @classmethod
    def of(cls, genomes: Array) -> Population:
        return cls(genomes, np.full(len(genomes), np.nan))

    @classmethod
    def from_individuals(cls, individuals: Sequence[Any], space: Space) -> Population:
        traits = {}
        for name in TRAITS:
            rows: list[Any] = [getattr(individual, name, None) for individual in individuals]
            if rows and all(row is not None for row in rows):
                traits[name] = np.array(rows, dtype=float)
        return cls(read_genes(individuals, space), read_fitness(individuals), traits)

    def to_individuals(self, origin: Origin | None) -> list[Any]:
        individuals = self.members
        if individuals is None:
            kind = BitIndividual if self.genomes.dtype == bool else RealIndividual
            individuals = [kind(genome.tobytes()) for genome in self.genomes]
            for row, individual in enumerate(individuals):
                individual.origin = origin
                for name, values in self.traits.items():
                    setattr(individual, name, values[row].copy())
        for individual, fitness in zip(individuals, self.fitness.tolist(), strict=True):
            individual.fitness.wvalues = () if math.isnan(fitness) else (fitness,)
        return list(individuals)

    def __len__(self) -> int:
        return len(self.genomes)

    def __getitem__(self, rows: Array) -> Population:
        """A copy of the rows at these positions."""
        traits = {name: values[rows] for name, values in self.traits.items()}
        members = None if self.members is None else [self.members[row] for row in rows]
        return Population(self.genomes[rows], self.fitness[rows], traits, members)

    def __setitem__(self, rows: Array, other: Population) -> None:
        self.genomes[rows], self.fitness[rows] = other.genomes, other.fitness
        for name in self.traits.keys() & other.traits.keys():
            self.traits[name][rows] = other.traits[name]

    def __add__(self, other: Population) -> Population:
        traits = {
            name: np.concatenate([values, other.traits[name]])
            for name, values in self.traits.items()
            if name in other.traits
        }
        genomes = np.concatenate([self.genomes, other.genomes])
        return Population(genomes, np.concatenate([self.fitness, other.fitness]), traits)

    def copy(self) -> Population:
        return self[np.arange(len(self))]

    def best(self, count: int) -> Population:
        """The `count` fittest, best first; of equals, the earlier."""
        return self[np.argsort(-self.fitness, kind="stable")[:count]]


def read_fitness(individuals: Sequence[Any]) -> Array:
    """The weighted fitness of any DEAP individuals, so that higher is better."""
    fitness = np.full(len(individuals), np.nan)
    for row, individual in enumerate(individuals):
        if values := individual.fitness.wvalues:
            fitness[row] = values[0] if math.isfinite(values[0]) else -math.inf
    return fitness
