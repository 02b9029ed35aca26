"""DEAP individuals as ordinary importable classes, so that they pickle and need no `creator`."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from deap import base

from deap_fs._utils.arrays import Array
from deap_fs.evolution.search import Origin
from deap_fs.spaces import Space

if TYPE_CHECKING:
    _Genes = array[Any]
else:
    _Genes = array

MAXIMISE = (1.0,)


class Fitness(base.Fitness):
    """DEAP's fitness. It maximises one value, unless it is given `weights` of its own."""

    weights: tuple[float, ...] = MAXIMISE

    def __init__(self, values: Sequence[float] = (), weights: tuple[float, ...] = MAXIMISE) -> None:
        # DEAP's own checks of the weights would be half the cost of a clone.
        if weights is not MAXIMISE:
            self.weights = weights
        if len(values):
            self.values = values

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = type(self)((), self.weights)
        twin.wvalues = self.wvalues
        return twin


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
    """A mask or a bit string, as a DEAP individual. It is an `array.array` that pickles without `creator`.

    Parameters
    ----------
    genes : iterable of 0 and 1

    Attributes
    ----------
    fitness : deap.base.Fitness

    Examples
    --------
    >>> individual = fs.BitIndividual([1, 0, 1])
    >>> individual.fitness.values = (2.0,)
    >>> list(individual), individual.fitness.valid
    ([1, 0, 1], True)
    """

    code = "b"
    dtype = bool


class RealIndividual(Individual):
    """A real vector, as a DEAP individual. It is an `array.array` that pickles without `creator`.

    Parameters
    ----------
    genes : iterable of float

    Attributes
    ----------
    fitness : deap.base.Fitness

    Examples
    --------
    >>> list(fs.RealIndividual([0.5, 2]))
    [0.5, 2.0]
    """

    code = "d"
    dtype = float


def kind_of(dtype: Any) -> type[Individual]:
    """The class of the individuals whose genes have this type."""
    return BitIndividual if np.dtype(dtype).kind == "b" else RealIndividual


def clone(individual: Any) -> Any:
    """`deepcopy`, without its overhead for our individuals."""
    origin = getattr(individual, "origin", None)
    if type(origin) is Origin and origin.lineage:
        origin.lineage.catch_up()
        origin.lineage.handled += 1
    return individual.__deepcopy__({}) if isinstance(individual, Individual) else deepcopy(individual)


def read_genes(individuals: Sequence[Any], space: Space) -> Array:
    """A new matrix of the genes of any DEAP individuals."""
    lengths = set(map(len, individuals))
    if wrong := lengths - {space.size}:
        raise ValueError(f"Expected individuals of {space.size} genes; got one of {wrong.pop()}.")
    if set(map(type, individuals)) <= {kind_of(space.dtype)}:
        return np.frombuffer(bytearray().join(individuals), space.dtype).reshape(-1, space.size)
    return space.matrix(np.array(individuals))


def write_genes(individual: Any, genes: Array) -> None:
    """Overwrite the genes of any DEAP individual."""
    if isinstance(individual, Individual):
        memoryview(individual).cast("B")[:] = genes.tobytes()
        return
    values = (genes.view(np.int8) if genes.dtype == bool else genes).tolist()
    individual[:] = array(individual.typecode, values) if isinstance(individual, array) else values
