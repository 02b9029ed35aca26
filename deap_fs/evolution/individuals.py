"""DEAP individuals as ordinary importable classes, so that they pickle and need no `creator`."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from copy import deepcopy
from types import NoneType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from deap import base

from deap_fs.arrays import Array
from deap_fs.spaces import Space

if TYPE_CHECKING:
    from deap_fs.evolution.search import Search

    _Genes = array[Any]
else:
    _Genes = array


class Fitness(base.Fitness):
    """One value, to be maximised."""

    weights: tuple[float, ...] = (1.0,)

    def __init__(self, values: Sequence[float] = ()) -> None:
        if len(values):  # DEAP's own checks of `weights` would be half the cost of a clone
            self.values = values


class ScoreAndSize(Fitness):
    """A score to maximise, and a size to minimise."""

    weights = (1.0, -1.0)


class Origin:
    """The way from an individual to its search, for loggers that DEAP hands only a population.

    Copies share it and pickles drop it, so that no data set travels with an individual.
    """

    def __init__(self, search: Search) -> None:
        self.search = search

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return NoneType, ()


class Individual(_Genes):
    """Genes with a `fitness`. As a particle it also has a `speed` and a personal `best`."""

    code: str
    dtype: type
    fitness: Fitness
    origin: Origin | None = None
    speed: Array | None = None
    best: Individual | None = None

    def __new__(cls, genes: Iterable[float] | bytes = ()) -> Self:
        if not isinstance(genes, bytes):
            genes = np.asarray(genes if isinstance(genes, np.ndarray) else list(genes), cls.dtype).tobytes()
        self = super().__new__(cls, cls.code, genes)
        self.fitness = Fitness()
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = super().__new__(type(self), self.code, self)
        for name, value in vars(self).items():
            if name == "fitness":
                value = value.__deepcopy__(memo)
            elif name not in ("origin", "best"):  # a copied `best` would copy every earlier best too
                value = deepcopy(value, memo)
            setattr(twin, name, value)
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.tobytes(),), vars(self)

    def __copy__(self) -> Self:
        return deepcopy(self)  # array's own would drop the class and the fitness


class BitIndividual(Individual):
    """A mask or a bit string."""

    code, dtype = "b", bool


class RealIndividual(Individual):
    """A real vector."""

    code, dtype = "d", float


def clone(individual: Any) -> Any:
    """`deepcopy`, without its overhead for our individuals."""
    return individual.__deepcopy__({}) if isinstance(individual, Individual) else deepcopy(individual)


def read_genes(individuals: Sequence[Any], space: Space) -> Array:
    """A new matrix of the genes of any DEAP individuals."""
    ours = BitIndividual if space.dtype is bool else RealIndividual
    if all(type(individual) is ours and len(individual) == space.size for individual in individuals):
        return np.frombuffer(bytearray().join(individuals), space.dtype).reshape(-1, space.size)
    if wrong := {len(individual) for individual in individuals} - {space.size}:
        raise ValueError(f"Expected individuals of {space.size} genes; got one of {wrong.pop()}.")
    return space.matrix(np.array(individuals))


def write_genes(individual: Any, genes: Array) -> None:
    """Overwrite the genes of any DEAP individual."""
    if isinstance(individual, Individual):
        memoryview(individual).cast("B")[:] = genes.tobytes()
        return
    values = (genes.view(np.int8) if genes.dtype == bool else genes).tolist()
    individual[:] = array(individual.typecode, values) if isinstance(individual, array) else values
