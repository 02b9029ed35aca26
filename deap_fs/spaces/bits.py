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


def count_bits(genomes: Array) -> Array:
    """The number of bits that are set in each row."""
    if genomes.shape[0] <= 2 and genomes.ndim == 2:  # DEAP's loops vary one or two at a time
        return np.fromiter(map(np.count_nonzero, genomes), np.intp, len(genomes))
    counts: Array = np.bitwise_count(np.packbits(genomes, axis=-1)).sum(axis=-1, dtype=np.intp)
    return counts


class Bits(Space):
    """The space of bit strings of one length. A genome is a row of booleans.

    Parameters
    ----------
    size : int
        The number of bits.
    units : array-like of int, shape (size,), optional
        The neuron of each gene, which the "neuron" crossover keeps whole.

    Examples
    --------
    >>> one_max = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(4))
    >>> one_max.fitness([[1, 0, 1, 1], [0, 0, 0, 1]])
    array([3., 1.])
    """

    dtype = bool
    kinds: ClassVar[tuple[str, ...]] = ("bits",)
    default_operators = {  # noqa: RUF012 - it is never changed
        "start": "uniform",
        "crossover": "uniform",
        "mutation": "bit_flip",
        "move": "directed",
    }
    is_discrete = True
    has_bits = True

    def _check_convertible(self, matrix: Array) -> None:
        if ((matrix != 0) & (matrix != 1)).any():
            raise ValueError("Each gene of a mask or a bit string must be 0 or 1.")

    def to_list(self, genome: Array) -> list[Any]:
        """A genome as a list of zeros and ones."""
        return list(genome.astype(int).tolist())

    def nearest(self, numbers: Array) -> Array:
        """A bit is set where its number is above one half."""
        if numbers.dtype == bool:
            return numbers.copy()
        return np.greater(numbers, 0.5, order="C")

    def packed(self, genomes: Array) -> Array:
        """A row of bytes for each genome, with eight bits in each."""
        return np.packbits(genomes, axis=1)

    def sample(self, count: int, rng: Generator) -> Array:
        """Random genomes, in which each bit is set with probability one half."""
        return coin_flips((count, self.size), rng)

    def keys(self, genomes: Array) -> list[bytes]:
        """A short key for each genome, which is equal only for equal genomes."""
        return keys_of(genomes)

    def sizes(self, genomes: Array) -> Array:
        """The number of bits that are set in each genome."""
        return count_bits(genomes)

    def _total_size(self, ones: Array) -> float:
        """The sum of the sizes of genomes in which each bit is set this many times."""
        return float(ones.sum())

    def draw(self, count: int, rng: Generator) -> Array:
        """`count` positions at which to set a bit."""
        return rng.integers(self.size, size=count)

    @property
    def count(self) -> float:
        """How many genomes there are; infinite if more than a search remembers."""
        if self.size >= math.log2(CAPACITY):
            return math.inf
        return int(2**self.size)

    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        """The size of the best genome, the mean size, and the mean fraction of bits in which two differ."""
        members = len(population)
        # The narrowest type that holds the counts is the quickest to sum in.
        ones = population.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(members)).astype(float)
        differing_pairs = float((ones * (members - ones)).sum())
        return {
            "size_best": int(self.sizes(best)),
            "size_mean": self._total_size(ones) / members,
            "diversity": 2 * differing_pairs / max(members * (members - 1), 1) / self.size,
        }


class Masks(Bits):
    """The space of subsets of features, with limits on their size and their members.

    A genome is a row of booleans. Each bit stands for a feature, or for a group of features.

    Parameters
    ----------
    size : int
        The number of bits.
    min_features : int, default=1
        The fewest features in a subset.
    max_features : int, optional
        The most features in a subset. By default there is no limit.
    required : array-like of int, default=()
        The positions that are always set.
    excluded : array-like of int, default=()
        The positions that are never set.
    relevance : array-like of shape (size,), optional
        A filter's score. Starts and mutations set bits of higher relevance more often.
    widths : array-like of int, shape (size,), optional
        How many features each bit stands for. The default is one.
    information : callable, optional
        Returns each bit's mutual information with the target, for the start that needs it.

    Attributes
    ----------
    free : ndarray of int
        The positions that are neither required nor excluded.

    Examples
    --------
    >>> space = fs.Masks(4, max_features=2, required=[0])
    >>> space.feasible(space.matrix([[1, 0, 1, 0], [1, 1, 1, 0], [0, 1, 0, 0]]))
    array([ True, False, False])
    >>> space.count
    4.0
    """

    kinds: ClassVar[tuple[str, ...]] = ("masks", "bits")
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
        clash = np.intersect1d(self.required, self.excluded).tolist()
        if clash:
            raise ValueError(f"The features at {clash} are both required and excluded.")
        self.free = np.setdiff1d(np.arange(size), np.r_[self.required, self.excluded], assume_unique=True)
        self.widths = np.ones(size, int)
        if widths is not None:
            self.widths = self._per_gene("widths", widths).astype(int)
        self.relevance: Array | None = None
        if relevance is not None:
            self.relevance = self._per_gene("relevance", relevance)
        self._grouped = bool((self.widths != 1).any())
        self._set_limits(min_features, max_features)
        #: The most features in a subset of a sparse or informed start. A search may grow past it.
        self.largest_start = self.max_features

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
        self.max_features = usable
        if most is not None:
            self.max_features = min(int(most), usable)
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
        if self._grouped:
            return np.asarray(genomes @ self.widths)
        return count_bits(genomes)

    def _total_size(self, ones: Array) -> float:
        return float((ones * self.widths).sum())

    @cached_property
    def ranking(self) -> Array:
        """The positions that are free to choose, the most relevant first."""
        if self.relevance is None:
            return self.free
        return np.asarray(self.free[np.argsort(-self.relevance[self.free], kind="stable")])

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
        """`count` positions at which to set a bit, each drawn with its chance in `weights`."""
        return self._cumulative_weights.searchsorted(rng.random(count), side="right")

    def _within_limits(self, genomes: Array) -> Array:
        sizes = self.sizes(genomes)
        return (sizes >= self.min_features) & (sizes <= self.max_features)

    def feasible(self, genomes: Array) -> Array:
        """Which genomes keep all the limits."""
        feasible = self._within_limits(genomes)
        if len(self.free) < self.size:
            feasible &= genomes[:, self.required].all(axis=1) & ~genomes[:, self.excluded].any(axis=1)
        return feasible

    def repair(self, genomes: Array, rng: Generator) -> None:
        """Set or clear random bits of `genomes`, in place, until they keep the limits."""
        if len(self.free) < self.size:
            genomes[:, self.required] = True
            genomes[:, self.excluded] = False
        sizes = self.sizes(genomes).tolist()
        if not sizes or self.min_features <= min(sizes) <= max(sizes) <= self.max_features:
            return
        for row, size in enumerate(sizes):
            # Groups of unequal width can step over narrow limits, so that another order is needed.
            for _ in range(500):
                if self.min_features <= size <= self.max_features:
                    break
                size = self._resize(genomes[row], size, rng)

    def _resize(self, mask: Array, size: int, rng: Generator) -> int:
        """Clear random bits while the subset is too large, or set them while it is too small."""
        grow = size < self.min_features
        gap = max(self.min_features - size, size - self.max_features)
        options = self.free[mask[self.free] != grow]
        drawn = rng.choice(options, min(gap, len(options)), replace=False)
        moved = drawn[: self.widths[drawn].cumsum().searchsorted(gap) + 1]
        mask[moved] = grow
        change = int(self.widths[moved].sum())
        if grow:
            return size + change
        return size - change

    @cached_property
    def count(self) -> float:
        """How many subsets keep the limits; infinite if more than a search remembers."""
        ways = np.zeros(self.max_features + 1)  # ways[s]: the subsets of s features
        ways[self.widths[self.required].sum()] = 1
        for width, genes in Counter(self.widths[self.free].tolist()).items():
            for _ in range(genes):
                ways[width:] = np.minimum(ways[width:] + ways[:-width], CAPACITY)
                if ways[self.min_features :].sum() >= CAPACITY:
                    return math.inf
        return float(ways[self.min_features :].sum())

    def parameters(self) -> dict[str, Any]:
        """The size and the limits, as plain values for logs and checkpoints."""
        return super().parameters() | {
            "min_features": self.min_features,
            "max_features": self.max_features,
            "required": self.required.tolist(),
            "excluded": self.excluded.tolist(),
        }
