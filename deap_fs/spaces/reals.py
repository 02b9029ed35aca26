"""Bounded real vectors."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs.spaces.space import Space


class Reals(Space):
    """Vectors of `size` real numbers from `low` to `high`, each one number or one per gene.

    Given `reach`, a search starts in a box of that width in the middle of the range, and sizes its steps by
    that box, so that the bounds can be wide.
    """

    dtype = float
    kinds = ("reals",)
    default_operators: ClassVar[dict[str, str]] = {
        "start": "uniform",
        "crossover": "difference",
        "mutation": "multiscale",
        "move": "differential",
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
        self.reach = self.span if reach is None else np.minimum(self._per_gene("reach", reach), self.span)
        if not (self.reach > 0).all():
            raise ValueError("reach must be above 0.")

    @property
    def population_size(self) -> int:
        """Steps are differences between members, so more genes need more members to span them."""
        return min(max(4 * self.size, 50), 200)

    def sample(self, count: int, rng: Generator) -> Array:
        margin = (self.span - self.reach) / 2
        return rng.uniform(self.low + margin, self.high - margin, (count, self.size))

    @cached_property
    def _common_range(self) -> tuple[float, float]:
        return self.low.max(), self.high.min()

    def holds(self, genomes: Array) -> bool:
        """A quick test that passes only if every gene is within its bounds."""
        low, high = self._common_range
        return bool(genomes.min(initial=low) >= low and genomes.max(initial=high) <= high)

    def feasible(self, genomes: Array) -> Array:
        if self.holds(genomes):
            return super().feasible(genomes)
        return np.asarray(((genomes >= self.low) & (genomes <= self.high)).all(axis=1))

    def repair(self, genomes: Array, rng: Generator) -> None:
        if not self.holds(genomes):
            np.minimum(np.maximum(genomes, self.low, out=genomes), self.high, out=genomes)

    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        # This takes a third of the time of `std`.
        offsets = population - np.einsum("ij->j", population) / len(population)
        deviations = np.sqrt(np.einsum("ij,ij->j", offsets, offsets) / len(population))
        return {"diversity": float((deviations / self.reach).sum()) / self.size}

    def parameters(self) -> dict[str, Any]:
        bounds = {"low": self.low, "high": self.high, "reach": self.reach}
        return super().parameters() | {
            name: bound[0].item() if np.ptp(bound) == 0 else bound.tolist() for name, bound in bounds.items()
        }
