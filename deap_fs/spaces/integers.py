"""Whole numbers between bounds, and choices among options."""

import math
from collections.abc import Iterable, Set
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.plain import plain
from deap_fs._utils.seen_genomes import CAPACITY, keys_of_bytes
from deap_fs.spaces.reals import Reals
from deap_fs.spaces.space import Space, one_or_each

#: A float holds every whole number up to this, and so can stand for it in a `Joint`.
_LARGEST = 2**53


class WholeNumbers(Space):
    """Genomes of whole numbers from `low` to `high`, whether their order means something or not."""

    dtype = int
    is_discrete = True

    def __init__(self, size: int, low: ArrayLike, high: ArrayLike) -> None:
        super().__init__(size)
        self.low = self._bound("low", low)
        self.high = self._bound("high", high)
        self.span = self.high - self.low
        if (self.span < 0).any():
            raise ValueError("low must not be above high.")

    def _bound(self, name: str, given: ArrayLike) -> Array:
        bound = np.asarray(given)
        if bound.shape not in {(), (self.size,)}:
            raise ValueError(f"low and high must each be one number or {self.size} of them.")
        if bound.dtype.kind not in "iuf" or not _are_whole(bound):
            raise ValueError(f"{name} must hold whole numbers from -2**53 to 2**53, not {given!r}.")
        return np.full(self.size, bound, dtype=int)

    def _check_convertible(self, matrix: Array) -> None:
        if matrix.dtype.kind not in "biuf" or not _are_whole(matrix):
            raise ValueError(f"Each gene of {type(self).__name__} must be a whole number.")

    def nearest(self, numbers: Array) -> Array:
        """The genomes within the bounds that are nearest to any real numbers."""
        if numbers.dtype.kind == "f":
            numbers = np.rint(numbers)
        return np.asarray(np.fmin(np.fmax(numbers, self.low), self.high), dtype=int, order="C")

    def proposed(self, genomes: ArrayLike) -> Array:
        """What a strategy asks for, rounded to whole numbers."""
        numbers = np.asarray(genomes)
        if numbers.dtype.kind == "f":
            numbers = np.rint(numbers).clip(-_LARGEST, _LARGEST)
        return self.matrix(numbers)

    def sample(self, count: int, rng: Generator) -> Array:
        """Uniformly random genomes."""
        return rng.integers(self.low, self.high, (count, self.size), endpoint=True)

    def keys(self, genomes: Array) -> list[bytes]:
        """A short key for each genome, which is equal only for equal genomes."""
        return keys_of_bytes(self.packed(genomes))

    def feasible(self, genomes: Array) -> Array:
        """Which genomes are within the bounds."""
        return np.asarray(((genomes >= self.low) & (genomes <= self.high)).all(axis=1))

    def repair(self, genomes: Array, rng: Generator) -> None:
        """Clip `genomes` to the bounds, in place."""
        np.minimum(np.maximum(genomes, self.low, out=genomes), self.high, out=genomes)

    @cached_property
    def count(self) -> float:
        """How many genomes there are; infinite if more than a search remembers."""
        if np.log(self.span + 1).sum() >= math.log(CAPACITY):
            return math.inf
        return float((self.span + 1).prod())


def _are_whole(numbers: Array) -> bool:
    return bool(((numbers >= -_LARGEST) & (numbers <= _LARGEST) & (numbers == np.round(numbers))).all())


class Integers(WholeNumbers):
    """The space of vectors of whole numbers between bounds. Its operators take near values to be alike.

    Parameters
    ----------
    n : int
        The number of genes.
    low : int or array-like of shape (n,)
        The lowest value, of all the genes or of each.
    high : int or array-like of shape (n,)
        The highest value, which is included.

    Examples
    --------
    >>> problem = fs.Objective(lambda x: abs(x - [3, 70]).sum(axis=1), fs.Integers(2, 0, 99), minimize=True)
    >>> fs.run(fs.make_toolbox(problem, seed=0), target=0).best.tolist()
    [3, 70]
    """

    kinds: ClassVar[tuple[str, ...]] = ("integers", "whole_numbers")
    default_operators = {  # noqa: RUF012 - it is never changed
        "start": "uniform",
        "crossover": "blend",
        "mutation": "creep",
        "move": "fly",
    }

    def __init__(self, n: int, low: ArrayLike, high: ArrayLike) -> None:
        super().__init__(n, low, high)

    @cached_property
    def as_reals(self) -> Reals:
        """The real vectors that round to its genomes."""
        return Reals(self.size, self.low - 0.5, self.high + 0.5)

    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        """The diversity: the mean of the genes' standard deviations, as fractions of their ranges."""
        offsets = population - population.sum(axis=0, dtype=float) / len(population)
        deviations = np.sqrt((offsets * offsets).sum(axis=0) / len(population))
        return {"diversity": float((deviations / np.maximum(self.span, 1)).sum()) / self.size}

    def parameters(self) -> dict[str, Any]:
        """The size and the bounds, as plain values for logs and checkpoints."""
        return super().parameters() | {"low": one_or_each(self.low), "high": one_or_each(self.high)}


class Choice(WholeNumbers):
    """The space of one choice among options that have no order. The one gene is the option's position.

    Parameters
    ----------
    options : sequence
        Any objects, such as numbers, text, None, tuples or estimators.

    Examples
    --------
    >>> space = fs.Choice(["linear", "rbf", None])
    >>> space.values([[2], [0]]).tolist()
    [None, 'linear']
    >>> space.values([1])
    'rbf'
    """

    kinds: ClassVar[tuple[str, ...]] = ("choices", "whole_numbers")
    default_operators = {  # noqa: RUF012 - it is never changed
        "start": "uniform",
        "crossover": "uniform",
        "mutation": "resample",
        "move": "imitate",
    }

    def __init__(self, options: Iterable[Any]) -> None:
        # The order of a set differs between processes, and a seed would then give other results.
        if isinstance(options, str | bytes | Set) or not isinstance(options, Iterable):
            raise TypeError(f"Choice takes a list of options, not {options!r}.")
        self.options = list(options)
        if not self.options:
            raise ValueError("Choice needs at least one option.")
        super().__init__(1, 0, len(self.options) - 1)
        self._table = _as_array(self.options)

    def values(self, genomes: ArrayLike) -> Any:
        """The chosen options, one for each row; for a single genome, the option itself."""
        positions = self.matrix(genomes)
        if not self.feasible(positions).all():
            raise ValueError(f"The gene of this Choice must be a position from 0 to {self.high[0]}.")
        if np.ndim(genomes) == 1:
            return self.options[positions.item()]
        return self._table[positions[:, 0]]

    def genomes_of(self, values: object) -> Array:
        """The genome of one option; or, for a list or an array of options, a row for each."""
        position = self._position(values)
        if position is not None:
            return np.array([position])
        if not isinstance(values, list | tuple | np.ndarray):
            raise self._no_option(values)
        positions = list(map(self._position, values))
        if None in positions:
            raise self._no_option(values[positions.index(None)])
        return np.array(positions, dtype=int).reshape(-1, 1)

    def _no_option(self, value: Any) -> ValueError:
        return ValueError(f"{value!r} is not one of the options {self.options!r}.")

    def _position(self, value: Any) -> int | None:
        """1, 1.0 and True are equal, but are different options. So an option of the same type comes first."""
        for is_match in (_is_same_object, _is_same_value, _is_equal):
            for position, option in enumerate(self.options):
                if is_match(option, value):
                    return position
        return None

    def plain(self, genome: Array) -> Any:
        """The chosen option, as a value that JSON can hold."""
        return plain(self.values(genome), whole=True)

    def describe(self, genome: Array) -> dict[str, Any]:
        """The genome, and the option that it chooses."""
        return super().describe(genome) | {"option": self.plain(genome)}

    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        """The diversity: the fraction of the pairs of members that choose different options."""
        members = len(population)
        ordered = np.sort(population[:, 0])
        alike = ordered.searchsorted(ordered, "right") - ordered.searchsorted(ordered)
        return {"diversity": float((members - alike).sum()) / max(members * (members - 1), 1)}

    def parameters(self) -> dict[str, Any]:
        """The options, as plain values for logs and checkpoints."""
        return super().parameters() | {"options": plain(self.options, whole=True)}


def _as_array(options: list[Any]) -> Array:
    """Numbers or texts of one type make an ordinary array. Any others stay the objects that they are."""
    if len(set(map(type, options))) == 1 and isinstance(options[0], int | float | str | np.number):
        array = np.array(options)
        if type(options[0]).__module__ in ("builtins", "numpy") and array.tolist() == options:
            return array
    return np.fromiter(options, dtype=object, count=len(options))


def _is_same_object(option: Any, value: Any) -> bool:
    return option is value


def _is_same_value(option: Any, value: Any) -> bool:
    return type(option) is type(value) and _is_equal(option, value)


def _is_equal(option: Any, value: Any) -> bool:
    if isinstance(option, np.ndarray) or isinstance(value, np.ndarray):
        is_alike = type(option) is type(value) and option.dtype == value.dtype
        return is_alike and np.array_equal(option, value)
    if isinstance(value, np.generic):  # it would compare itself with each item of a tuple
        value = value.item()
    if isinstance(option, np.generic):
        option = option.item()
    return (option == value) is True
