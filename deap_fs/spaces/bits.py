"""Bit strings, and masks of features with their limits."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs._utils.seen_genomes import CAPACITY, keys_of
from deap_fs.spaces.drawing import coin_flips
from deap_fs.spaces.space import Space


class Bits(Space):
    """Strings of `size` bits."""

    dtype = bool
    kinds: ClassVar[tuple[str, ...]] = ("bits",)
    default_operators: ClassVar[dict[str, str]] = {
        "start": "uniform",
        "crossover": "uniform",
        "mutation": "bit_flip",
        "move": "directed",
    }
    is_discrete = True

    def sample(self, count: int, rng: Generator) -> Array:
        return coin_flips((count, self.size), rng)

    def keys(self, genomes: Array) -> list[bytes]:
        return keys_of(genomes)

    def sizes(self, genomes: Array) -> Array:
        if genomes.shape[0] <= 2 and genomes.ndim == 2:  # DEAP's loops vary one or two at a time
            return np.array([np.count_nonzero(genomes[row]) for row in range(len(genomes))], dtype=np.intp)
        sizes: Array = np.bitwise_count(np.packbits(genomes, axis=-1)).sum(axis=-1, dtype=np.intp)
        return sizes

    def draw(self, count: int, rng: Generator) -> Array:
        """`count` positions at which to set a bit."""
        return rng.integers(self.size, size=count)

    @property
    def count(self) -> float:
        return 2**self.size if self.size < math.log2(CAPACITY) else math.inf

    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        members = len(population)
        ones = population.sum(axis=0, dtype=np.uint32).astype(float)
        differing_pairs = float((ones * (members - ones)).sum())
        return {
            "size_best": int(self.sizes(best)),
            "size_mean": int(self.sizes(population).sum()) / members,
            "diversity": 2 * differing_pairs / max(members * (members - 1), 1) / self.size,
        }


class Masks(Bits):
    """Subsets of `size` features, or of `size` groups of features.

    Parameters
    ----------
    size : int
    min_features, max_features : int, optional
        Limits on the number of features in a subset.
    required, excluded : array-like of int
        Positions that are always, or never, set.
    relevance : array-like of shape (size,), optional
        A filter score. Starts and mutations set bits of higher relevance more often.
    widths : array-like of int, shape (size,), optional
        How many features each bit stands for; one by default.
    information : callable, optional
        Returns each bit's mutual information with the target, for the start that needs it.
    """

    kinds = ("masks", "bits")
    default_operators = Bits.default_operators | {"start": "informed", "mutation": "balanced"}

    def __init__(
        self,
        size: int,
        min_features: int = 1,
        max_features: int | None = None,
        *,
        required: ArrayLike = (),
        excluded: ArrayLike = (),
        relevance: ArrayLike | None = None,
        widths: ArrayLike | None = None,
        information: Callable[[], Array] | None = None,
    ) -> None:
        super().__init__(size)
        self.information = information
        self.required = self._positions("required", required)
        self.excluded = self._positions("excluded", excluded)
        if clash := np.intersect1d(self.required, self.excluded).tolist():
            raise ValueError(f"The features at {clash} are both required and excluded.")
        self.free = np.setdiff1d(np.arange(size), np.r_[self.required, self.excluded], assume_unique=True)
        self.widths = np.ones(size, int) if widths is None else self._per_gene("widths", widths).astype(int)
        self.relevance = None if relevance is None else self._per_gene("relevance", relevance)
        self._grouped = bool((self.widths != 1).any())
        self._set_limits(min_features, max_features)

    def _positions(self, name: str, positions: ArrayLike) -> Array:
        array = np.unique(positions)
        if array.size and (array.dtype.kind not in "iu" or array[0] < 0 or array[-1] >= self.size):
            raise ValueError(f"{name} must hold positions from 0 to {self.size - 1}, not {positions!r}.")
        return array.astype(np.intp)

    def _set_limits(self, least: int, most: int | None) -> None:
        fixed = int(self.widths[self.required].sum())
        usable = fixed + int(self.widths[self.free].sum())
        self.min_features = check_int("min_features", least)
        if most is not None and check_int("max_features", most) < least:
            raise ValueError(f"min_features={least} is above max_features={most}.")
        self.max_features = usable if most is None else min(int(most), usable)
        if least > usable:
            raise ValueError(
                f"min_features={least}, but only {usable} of the {self.widths.sum()} feature(s) can be "
                "chosen (excluded and constant ones cannot)."
            )
        if fixed > self.max_features:
            raise ValueError(f"{fixed} features are required, which is above max_features={most}.")
        if self._grouped and not self.count:
            raise ValueError(f"No choice of whole groups has from {least} to {self.max_features} features.")

    def sizes(self, genomes: Array) -> Array:
        """The number of features in each subset."""
        return genomes @ self.widths if self._grouped else super().sizes(genomes)

    @cached_property
    def ranking(self) -> Array:
        """The positions that are free to choose, the most relevant first."""
        relevance = np.zeros(self.size) if self.relevance is None else self.relevance
        return np.asarray(self.free[np.argsort(-relevance[self.free], kind="stable")])

    @cached_property
    def weights(self) -> Array:
        """The chance of each bit to be drawn: 70% by the rank of its relevance, 30% uniformly."""
        weights = np.zeros(self.size)
        weights[self.free] = 1 / max(len(self.free), 1)
        if self.relevance is not None:
            by_rank = 1 / (np.arange(len(self.free)) + 10.0)
            weights[self.ranking] = 0.3 * weights[self.ranking] + 0.7 * by_rank / by_rank.sum()
        return weights

    @cached_property
    def _cumulative_weights(self) -> Array:
        return np.cumsum(self.weights)[:-1]

    def draw(self, count: int, rng: Generator) -> Array:
        return self._cumulative_weights.searchsorted(rng.random(count), side="right")

    def _within_limits(self, genomes: Array) -> Array:
        sizes = self.sizes(genomes)
        return (sizes >= self.min_features) & (sizes <= self.max_features)

    def feasible(self, genomes: Array) -> Array:
        feasible = self._within_limits(genomes)
        if len(self.free) < self.size:
            feasible &= genomes[:, self.required].all(axis=1) & ~genomes[:, self.excluded].any(axis=1)
        return feasible

    def repair(self, genomes: Array, rng: Generator) -> None:
        if len(self.free) < self.size:
            genomes[:, self.required] = True
            genomes[:, self.excluded] = False
        sizes = self.sizes(genomes)
        for row in np.flatnonzero((sizes < self.min_features) | (sizes > self.max_features)).tolist():
            size = int(sizes[row])
            # Groups of unequal width can step over narrow limits, so that another order is needed.
            for _ in range(500):
                if self.min_features <= size <= self.max_features:
                    break
                size = self._resize(genomes[row], size, rng)

    def _resize(self, mask: Array, size: int, rng: Generator) -> int:
        """Clear random bits while the subset is too large, or set them while it is too small."""
        grow = size < self.min_features
        gap = self.min_features - size if grow else size - self.max_features
        options = self.free[mask[self.free] != grow]
        drawn = rng.choice(options, min(gap, len(options)), replace=False)
        moved = drawn[: self.widths[drawn].cumsum().searchsorted(gap) + 1]
        mask[moved] = grow
        return size + int(self.widths[moved].sum()) * (1 if grow else -1)

    @cached_property
    def count(self) -> float:
        ways = np.zeros(self.max_features + 1)  # ways[s]: the subsets of s features
        ways[self.widths[self.required].sum()] = 1
        for width, genes in Counter(self.widths[self.free].tolist()).items():
            for _ in range(genes):
                ways[width:] = np.minimum(ways[width:] + ways[:-width], CAPACITY)
                if ways[self.min_features :].sum() >= CAPACITY:
                    return math.inf
        return float(ways[self.min_features :].sum())

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {
            "min_features": self.min_features,
            "max_features": self.max_features,
            "required": self.required.tolist(),
            "excluded": self.excluded.tolist(),
        }
