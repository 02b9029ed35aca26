"""A population as matrices, and its conversion to and from DEAP's individuals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_fs.arrays import Array
from deap_fs.evolution.individuals import BitIndividual, Origin, RealIndividual, ScoreAndSize, read_genes
from deap_fs.evolution.pareto import merit
from deap_fs.spaces import Space

#: What an individual may carry besides its genes, as an attribute of this name. Zeros are the start.
TRAITS = ("speed", "position", "log_step")


@dataclass(slots=True)
class Population:
    """Row-aligned matrices. A fitness of NaN means "not evaluated"; failures are minus infinity.

    With two objectives, their weighted values are the trait "objectives".
    """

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
        population = cls.ranking(individuals)
        population.genomes = read_genes(individuals, space)
        for name in TRAITS:
            for row, individual in enumerate(individuals):
                if (values := getattr(individual, name, None)) is not None:
                    population.trait(name, np.size(values))[row] = values
        return population

    @classmethod
    def ranking(cls, individuals: Sequence[Any]) -> Population:
        """The weighted fitness of any DEAP individuals, so that higher is better, without their genes."""
        values = [individual.fitness.wvalues for individual in individuals]
        fitness = np.array(
            [(row[0] if math.isfinite(row[0]) else -math.inf) if row else math.nan for row in values]
        )
        population = cls(np.empty((len(values), 0)), fitness)
        if any(len(row) == 2 for row in values):
            objectives = np.array([row or (0.0, 0.0) for row in values], dtype=float)
            population.traits["objectives"] = np.where(np.isfinite(objectives), objectives, -np.inf)
        return population

    def to_individuals(self, origin: Origin | None) -> list[Any]:
        individuals, objectives = self.members, self.traits.get("objectives")
        if individuals is None:
            kind = BitIndividual if self.genomes.dtype == bool else RealIndividual
            individuals = [kind(genome.tobytes()) for genome in self.genomes]
            trades_off = objectives is not None or (origin and origin.search.strategy.trades_off)
            for row, individual in enumerate(individuals):
                individual.origin = origin
                if trades_off:
                    individual.fitness = ScoreAndSize()
                self.write_traits(row, individual)
        values = (self.fitness[:, None] if objectives is None else objectives).tolist()
        for individual, fitness, weighted in zip(individuals, self.fitness.tolist(), values, strict=True):
            individual.fitness.wvalues = () if math.isnan(fitness) else tuple(weighted)
        return list(individuals)

    def write_traits(self, row: int, individual: Any) -> None:
        for name, values in self.traits.items():
            if name in TRAITS:
                setattr(individual, name, values[row].copy())

    def trait(self, name: str, width: int | None = None) -> Array:
        """The matrix of a trait, which is made of zeros if it is new; by default as wide as the genomes."""
        if name not in self.traits:
            self.traits[name] = np.zeros((len(self), width or self.genomes.shape[1]))
        return self.traits[name]

    @property
    def merit(self) -> Array:
        """What selection goes by: the fitness, or with two objectives the order of NSGA-II."""
        return merit(self.traits["objectives"]) if "objectives" in self.traits else self.fitness

    def __len__(self) -> int:
        return len(self.genomes)

    def __getitem__(self, rows: Array | slice) -> Population:
        """A copy of the rows at these positions; of a slice, a view."""
        traits = {name: _cut(values, rows) for name, values in self.traits.items()}
        members = None if self.members is None else [self.members[row] for row in np.arange(len(self))[rows]]
        return Population(_cut(self.genomes, rows), self.fitness[rows], traits, members)

    def __setitem__(self, rows: Array | slice, other: Population) -> None:
        self.genomes[rows], self.fitness[rows] = other.genomes, other.fitness
        for name, values in other.traits.items():
            self.trait(name, values.shape[1])[rows] = values

    def __add__(self, other: Population) -> Population:
        joined = Population(
            np.concatenate([self.genomes, other.genomes]), np.concatenate([self.fitness, other.fitness])
        )
        for rows, part in ((slice(len(self)), self), (slice(len(self), None), other)):
            for name, values in part.traits.items():
                joined.trait(name, values.shape[1])[rows] = values
        return joined

    def copy(self) -> Population:
        return self[np.arange(len(self))]

    def best(self, count: int) -> Population:
        """The `count` fittest, best first; of equals, the earlier."""
        return self[np.argsort(-self.fitness, kind="stable")[:count]]


def _cut(matrix: Array, rows: Array | slice) -> Array:
    # `take` is quicker than indexing.
    return np.asarray(matrix[rows] if isinstance(rows, slice) else matrix.take(rows, axis=0))
