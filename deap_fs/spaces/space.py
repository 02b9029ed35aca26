"""What every kind of genome offers."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs import checks, limits
from deap_fs.arrays import Array


class Space(ABC):
    """A set of genomes of `size` genes. Methods take a matrix with a genome in each row."""

    dtype: type

    def __init__(self, size: int, *, units: ArrayLike | None = None) -> None:
        self.size = checks.whole("The number of genes", size)
        limits.check_genes(self.size)
        #: The neuron of each gene, for crossovers that keep neurons whole.
        self.units = None if units is None else self._per_gene("units", units).astype(np.intp)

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
        if self.dtype is bool and matrix.dtype != bool and ((matrix != 0) & (matrix != 1)).any():
            raise ValueError("Each gene of a mask or a bit string must be 0 or 1.")
        return np.ascontiguousarray(matrix, dtype=self.dtype)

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
        return {"space": type(self).__name__, "genes": self.size}

    @abstractmethod
    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        """What is logged about a population's genomes."""
