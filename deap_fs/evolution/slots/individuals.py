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
        twin = object.__new__(type(self))
        twin.wvalues = self.wvalues
        if self.weights is not MAXIMISE:
            twin.weights = self.weights
        return twin


class Individual(_Genes):
    """Genes with a `fitness`. As a particle it also has a `speed` and a personal `best`."""

    code: str
    dtype: type
    fitness: Fitness
    _origin: Origin | None = None
    speed: Array | None = None
    best: Individual | None = None

    def __new__(cls, genes: Iterable[float] | bytes = ()) -> Self:
        if not isinstance(genes, bytes):
            genes = np.asarray(genes if isinstance(genes, np.ndarray) else list(genes), cls.dtype).tobytes()
        self = super().__new__(cls, cls.code, genes)
        self.fitness = Fitness()
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = array.__new__(type(self), self.code, self)
        attributes = twin.__dict__ = self.__dict__.copy()
        for name, value in attributes.items():
            if name == "fitness":
                attributes[name] = value.__deepcopy__(memo)
            elif name != "_origin" and name != "best":  # a copied `best` would copy every earlier best too
                attributes[name] = deepcopy(value, memo)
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
        The bits of the genome.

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
        The values of the genome.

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


class IntegerIndividual(Individual):
    """A vector of whole numbers, as a DEAP individual."""

    code = "q"
    dtype = int


_KINDS: dict[type, type[Individual]] = {bool: BitIndividual, int: IntegerIndividual, float: RealIndividual}
_TYPES: dict[str, type] = {"b": bool, "i": int}


def kind_of(genomes: Array) -> type[Individual]:
    """The class of the individuals for these genomes."""
    return _KINDS[_TYPES.get(genomes.dtype.kind, float)]


def clone(individual: Any) -> Any:
    """`deepcopy`, without its overhead for our individuals."""
    origin = getattr(individual, "_origin", None)
    if origin is not None and origin.lineage:
        origin.lineage.note_clone()
    return individual.__deepcopy__({}) if isinstance(individual, Individual) else deepcopy(individual)


def read_genes(individuals: Sequence[Any], space: Space) -> Array:
    """A new matrix of the genes of any DEAP individuals."""
    ours = _KINDS[space.dtype]
    size = space.size
    for individual in individuals:
        if type(individual) is not ours or len(individual) != size:
            break
    else:
        return np.frombuffer(bytearray().join(individuals), space.dtype).reshape(-1, size)
    if wrong := set(map(len, individuals)) - {size}:
        raise ValueError(f"Expected individuals of {size} genes; got one of {wrong.pop()}.")
    return space.matrix(np.array(individuals))


def write_genes(individual: Any, genes: Array) -> None:
    """Overwrite the genes of any DEAP individual."""
    if isinstance(individual, Individual):
        memoryview(individual).cast("B")[:] = genes.tobytes()
        return
    values = (genes.view(np.int8) if genes.dtype == bool else genes).tolist()
    individual[:] = array(individual.typecode, values) if isinstance(individual, array) else values
