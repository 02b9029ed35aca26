"""Bounded real vectors."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs.kernels import late_kernels
from deap_fs.spaces.space import Space, one_or_each

_KERNELS = "operators.real_populations"


class Reals(Space):
    """The space of real vectors between bounds. A genome is a row of floats.

    Parameters
    ----------
    size : int
        The number of genes.
    low : float or array-like of shape (size,)
        The lower bound, of all the genes or of each.
    high : float or array-like of shape (size,)
        The upper bound, of all the genes or of each.
    units : array-like of int, shape (size,), optional
        The neuron of each gene, which the "neuron" crossover keeps whole.
    reach : array-like of shape (size,), optional
        The width of each gene's initial range, which lies in the middle of its bounds. Steps are fractions
        of this width, so the bounds can be wide. The default is the whole range.

    Examples
    --------
    >>> space = fs.Reals(2, low=-1, high=[1, 10])
    >>> genomes = np.array([[3.0, 3.0]])
    >>> space.repair(genomes, np.random.default_rng(0))
    >>> genomes
    array([[1., 3.]])
    """

    dtype = float
    kinds: ClassVar[tuple[str, ...]] = ("reals",)
    default_operators = {  # noqa: RUF012 - it is never changed
        "start": "uniform",
        "crossover": "rex_uniform",
        "mutation": "multiscale",
        "move": "eigen",
    }

    def __init__(
        self,
        size: int,
        low: ArrayLike,
        high: ArrayLike,
        *,
        units: ArrayLike | None = None,
        reach: ArrayLike | None = None,
    ) -> None:
        super().__init__(size, units=units)
        if any(np.shape(bound) not in {(), (size,)} for bound in (low, high)):
            raise ValueError(f"low and high must each be one number or {size} of them.")
        self.low = np.full(size, low, dtype=float)
        self.high = np.full(size, high, dtype=float)
        self.span = self.high - self.low
        if not (np.isfinite(self.span) & (self.span > 0)).all():
            raise ValueError("low and high must be finite, and low below high.")
        self.reach = self.span
        if reach is not None:
            self.reach = np.minimum(self._per_gene("reach", reach), self.span)
        if not (self.reach > 0).all():
            raise ValueError("reach must be above 0.")

    @property
    def as_reals(self) -> Self:
        """The space itself."""
        return self

    @property
    def population_size(self) -> int:
        """Four members for each gene, from 50 to 200, since their differences must span the space."""
        return min(max(4 * self.size, 50), 200)

    def sample(self, count: int, rng: Generator) -> Array:
        """Uniformly random genomes within the initial range."""
        margin = (self.span - self.reach) / 2
        return rng.uniform(self.low + margin, self.high - margin, (count, self.size))

    def holds(self, genomes: Array) -> bool:
        """Whether every gene is within its bounds."""
        return bool(late_kernels(_KERNELS).is_within(genomes.reshape(-1, self.size), self.low, self.high))

    def feasible(self, genomes: Array) -> Array:
        """Which genomes are within the bounds."""
        if self.holds(genomes):
            return super().feasible(genomes)
        return np.asarray(((genomes >= self.low) & (genomes <= self.high)).all(axis=1))

    def repair(self, genomes: Array, rng: Generator) -> None:
        """Clip `genomes` to the bounds, in place."""
        if not self.holds(genomes):
            np.minimum(np.maximum(genomes, self.low, out=genomes), self.high, out=genomes)

    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        """The diversity: the mean of the genes' standard deviations, as fractions of their initial ranges."""
        return {"diversity": late_kernels(_KERNELS).mean_deviation(self.matrix(population), self.reach)}

    def parameters(self) -> dict[str, Any]:
        """The size and the bounds, as plain values for logs and checkpoints."""
        bounds = {"low": self.low, "high": self.high, "reach": self.reach}
        return super().parameters() | {name: one_or_each(bound) for name, bound in bounds.items()}
