"""A population as matrices."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.evolution.pareto import merit

#: The trait that holds several objectives, each with the sign that makes higher better.
OBJECTIVES = "objectives"
#: The bytes of a matrix from which a copy costs more than a Python step for each row.
_LARGE = 500_000


@dataclass(slots=True)
class Population:
    """Genomes with their fitness and traits, a row for each member.

    Indexing gives some members, `+` joins two populations, and `len` counts the members.

    Parameters
    ----------
    genomes : ndarray of shape (members, genes)
        The genome of each member.
    fitness : ndarray of shape (members,)
        Higher is better. NaN means not evaluated, and a failure is minus infinity.
    traits : dict of ndarray, optional
        What else the members carry, such as a swarm's "speed". In DEAP's loops, each trait is an attribute of
        the individuals. An attribute of the user's own is an array of objects, with None where it is not set.
    members : list, optional
        The individuals that a user's `generate` made, which their `evaluate` and `update` must get back.

    Examples
    --------
    >>> population = fs.Population(np.eye(3), np.array([0.2, 0.9, 0.5]))
    >>> population.best(2).fitness.tolist()
    [0.9, 0.5]
    """

    genomes: Array
    fitness: Array
    traits: dict[str, Array] = field(default_factory=dict)
    members: list[Any] | None = None

    @classmethod
    def of(cls, genomes: Array) -> Population:
        """Genomes that have not been evaluated."""
        fitness = np.empty(len(genomes))
        fitness.fill(np.nan)  # this is quicker than `np.full`
        return cls(genomes, fitness)

    def trait(self, name: str, width: int | None = None) -> Array:
        """The matrix of a trait, with zeros for members that lack it. A new one is as wide as the genomes."""
        values = self.traits.get(name)
        if values is None:
            values = self.traits[name] = np.zeros((len(self), width or self.genomes.shape[1]))
        elif values.dtype == object:
            values = self.traits[name] = as_matrix(values, width or self.genomes.shape[1])
        return values

    @property
    def merit(self) -> Array:
        """What selection goes by: the fitness, or with several objectives the order of NSGA-II."""
        return merit(self.traits[OBJECTIVES]) if OBJECTIVES in self.traits else self.fitness

    def __len__(self) -> int:
        return len(self.genomes)

    def __getitem__(self, rows: Array | slice) -> Population:
        """A copy of the rows at these positions; of a slice, a view."""
        chosen = Population(_cut(self.genomes, rows), self.fitness[rows], {})
        for name, values in self.traits.items():
            chosen.traits[name] = _cut(values, rows)
        if self.members is not None:
            chosen.members = [self.members[row] for row in np.arange(len(self))[rows]]
        return chosen

    def __setitem__(self, rows: Array | slice, other: Population) -> None:
        self.genomes[rows] = other.genomes
        self.fitness[rows] = other.fitness
        if other.traits:
            self._set_traits(rows, other)

    def __add__(self, other: Population) -> Population:
        genomes = np.concatenate([self.genomes, other.genomes])
        joined = Population(genomes, np.concatenate([self.fitness, other.fitness]))
        if self.traits or other.traits:
            joined._set_traits(slice(len(self)), self)
            joined._set_traits(slice(len(self), None), other)
        return joined

    def _set_traits(self, rows: Array | slice, other: Population) -> None:
        for name, values in other.traits.items():
            own = self.traits.get(name)
            if own is None:
                blank = None if values.dtype == object else 0
                own = self.traits[name] = np.full((len(self), *values.shape[1:]), blank, values.dtype)
            elif own.dtype == object and values.dtype != object:
                own = self.trait(name, values[0].size)
            elif own.dtype != object and values.dtype == object:
                values = as_matrix(values, own[0].size).reshape(-1, *own.shape[1:])
            own[rows] = values

    def copy(self) -> Population:
        """A population that shares no matrix with this one."""
        traits = {name: values.copy() for name, values in self.traits.items()}
        return Population(self.genomes.copy(), self.fitness.copy(), traits, self.members)

    def best(self, count: int) -> Population:
        """The `count` fittest, best first. Of equally fit members, the earlier comes first."""
        return self[(-self.fitness).argsort(kind="stable")[:count]]

    def best_with(self, other: Population, count: int) -> Population:
        """The same as `(self + other).best(count)`. Large genomes are copied only if they are among those."""
        if self.traits or other.traits or self.genomes.nbytes < _LARGE:
            return (self + other).best(count)
        fitness = np.concatenate([self.fitness, other.fitness])
        order = (-fitness).argsort(kind="stable")[:count]
        rows = [*self.genomes, *other.genomes]
        return Population(np.array([rows[row] for row in order.tolist()]), fitness[order])


def as_matrix(values: Any, width: int) -> Array:
    """Numbers or vectors as rows, with zeros in place of None. `width` is for when all are None."""
    known = [row for row, value in enumerate(values) if value is not None and np.size(value)]
    if not known:
        return np.zeros((len(values), width))
    filled = np.array([values[row] for row in known], dtype=float).reshape(len(known), -1)
    matrix = np.zeros((len(values), filled.shape[1]))
    matrix[known] = filled
    return matrix


def _cut(matrix: Array, rows: Array | slice) -> Array:
    if isinstance(rows, slice) or rows.dtype.kind == "b":
        return matrix[rows]
    return matrix.take(rows, axis=0)  # this is quicker than indexing
