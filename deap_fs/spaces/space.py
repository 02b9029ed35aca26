"""What every kind of genome offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int

T = TypeVar("T")


def one_or_each(values: Array) -> Any:
    """A setting with a value for each gene, as a plain number if they are all equal, and else as a list."""
    if np.ptp(values) == 0:
        return values[0].item()
    return values.tolist()


class Space(ABC):
    """A set of genomes of `size` genes. Methods take a matrix with a genome in each row."""

    dtype: type
    #: Its kinds, the most specific first. Operators and defaults are listed by these names.
    kinds: ClassVar[tuple[str, ...]]
    #: The name of the operator that suits it, for each of "start", "crossover", "mutation" and "move".
    default_operators: dict[str, Any]
    #: Whether equal genomes recur, so that `keys` can tell them apart.
    is_discrete = False
    #: Whether its genomes have `bits`, from which screening can learn.
    has_bits = False
    #: The spaces of its named parts, if it has any.
    parts: Mapping[str, "Space"] = MappingProxyType({})

    def __init__(self, size: int, *, units: ArrayLike | None = None) -> None:
        self.size = check_int("The number of genes", size)
        limits.check_genes(self.size)
        #: The neuron of each gene, for crossovers that keep neurons whole.
        self.units: Array | None = None
        if units is not None:
            self.units = self._per_gene("units", units).astype(np.intp)

    def _per_gene(self, name: str, values: ArrayLike) -> Array:
        array = np.asarray(values, dtype=float)
        if array.shape != (self.size,):
            raise ValueError(f"{name} must have {self.size} values; got shape {array.shape}.")
        return array

    def matrix(self, genomes: ArrayLike) -> Array:
        """`genomes`, or a single genome, as a checked matrix of this space's type."""
        matrix = np.asarray(genomes)
        if matrix.ndim == 1:
            matrix = matrix[None] if matrix.size else matrix.reshape(0, self.size)
        if matrix.ndim != 2 or matrix.shape[1] != self.size:
            raise ValueError(
                f"Expected genomes of {self.size} genes, one in each row; got shape {matrix.shape}."
            )
        if matrix.dtype == self.dtype:
            return np.ascontiguousarray(matrix)
        self._check_convertible(matrix)
        return np.ascontiguousarray(matrix, dtype=self.dtype)

    def _check_convertible(self, matrix: Array) -> None:  # noqa: B027 - most spaces take any number
        """Raise `ValueError` if a matrix of another type has values that are no genes."""

    def to_list(self, genome: Array) -> list[Any]:
        """A genome as plain numbers, which JSON can hold."""
        return list(genome.astype(self.dtype).tolist())

    def nearest(self, numbers: Array) -> Array:
        """A new array of this space's type, with the genes that are nearest to any real numbers."""
        return np.array(numbers, dtype=self.dtype, order="C")

    def proposed(self, genomes: ArrayLike) -> Array:
        """What a strategy asks for, as a matrix that `repair` can take."""
        return self.matrix(genomes)

    def compact(self, genomes: Array) -> Array:
        """The genomes in a form that is quicker to copy, if the space has one."""
        return genomes

    def expanded(self, genomes: Array) -> Array:
        """The inverse of `compact`."""
        return genomes

    def values(self, genomes: ArrayLike) -> Any:
        """What the genomes mean to the user. Most are what they mean."""
        return genomes

    def genomes_of(self, values: ArrayLike) -> Array:
        """The genome, or the matrix of genomes, that has these `values`."""
        matrix = self.matrix(np.atleast_1d(values))
        if np.ndim(values) < 2 and len(matrix):
            return np.asarray(matrix[0])
        return matrix

    def plain(self, genome: Array) -> Any:
        """The `values` of one genome, in a form that JSON can hold."""
        return self.to_list(genome)

    def describe(self, genome: Array) -> dict[str, Any]:
        """What is logged of the best genome."""
        return {"genome": self.to_list(genome)}

    @classmethod
    def required_by(cls, user: object, space: "Space") -> Self:
        """`space`, if it is of the class that `user` needs."""
        if not isinstance(space, cls):
            raise ValueError(
                f"{type(user).__name__} needs a space of {cls.kinds[0]}, not {type(space).__name__}."
            )
        return space

    def choose(self, options: Mapping[str, T]) -> T:
        """The option for the most specific of its `kinds`."""
        return next(options[kind] for kind in self.kinds if kind in options)

    @property
    def decoded(self) -> "Space":
        """The space of the numbers that the genomes stand for. Most genomes stand for themselves."""
        return self

    @property
    def as_reals(self) -> Any:
        """The `Reals` whose vectors round to its genomes, or None if its genes have no order."""
        return None

    @property
    def population_size(self) -> int:
        """The default size of a population in this space."""
        return 50

    @abstractmethod
    def sample(self, count: int, rng: Generator) -> Array:
        """Uniformly random genomes, which may need `repair`."""

    def keys(self, genomes: Array) -> list[bytes]:
        """A short key for each genome, which is equal only for equal genomes."""
        return [genome.tobytes() for genome in genomes]

    def packed(self, genomes: Array) -> Array:
        """A row of bytes for each genome."""
        return np.ascontiguousarray(genomes).view(np.uint8)

    def bits(self, genomes: Array) -> Array:
        """What screening learns from, if the space `has_bits`."""
        return genomes

    def sizes(self, genomes: Array) -> Array:
        """The size of each genome, which `NSGA2` trades against a single score."""
        raise ValueError(
            "NSGA2 trades one score against size, so it needs masks or bit strings. "
            f"Over {type(self).__name__}, give it an Objective that returns several values."
        )

    def feasible(self, genomes: Array) -> Array:
        """Which genomes a problem may score."""
        return np.ones(len(genomes), dtype=bool)

    def repair(self, genomes: Array, rng: Generator) -> None:  # noqa: B027 - most spaces need none
        """Bring `genomes` within the limits, in place."""

    @property
    def count(self) -> float:
        """How many genomes there are; infinite if more than a search remembers."""
        return math.inf

    def parameters(self) -> dict[str, Any]:
        """The settings of the space, as plain values for logs and checkpoints."""
        return {"space": type(self).__name__, "genes": self.size}

    @abstractmethod
    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        """What is logged about a population's genomes."""
