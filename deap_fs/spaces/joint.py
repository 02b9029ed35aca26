"""Genomes of several named parts, each of which has a space of its own."""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.seen_genomes import CAPACITY, keys_of_bytes
from deap_fs.spaces.reals import Reals
from deap_fs.spaces.space import Space

T = TypeVar("T")
_NAME = r"\w+([ .-]\w+)*"


def _side_by_side(widths: Mapping[str, int]) -> dict[str, slice]:
    ends = accumulate(widths.values())
    return {name: slice(end - widths[name], end) for name, end in zip(widths, ends, strict=True)}


class Joint(Space):
    """The space of genomes with several named parts. Each part has the operators and defaults of its space.

    A genome is one row of floats, in which the genes of the parts stand side by side. `split` takes it apart.

    Parameters
    ----------
    **parts : Masks, Bits, Reals, Integers or Choice
        The space of each part, under its name.

    Attributes
    ----------
    parts : dict
        The spaces by name, in order.
    columns : dict of slice
        Where each part stands in a genome.

    Notes
    -----
    A `Problem` over a joint space supplies what it knows of its mask through the `Masks` part itself. The
    part's `relevance`, `information`, `largest_start`, `widths` and limits steer the start, the mutation and
    the repair, as they do alone. `sizes`, and so the penalty, the logged sizes and the front of `NSGA2`,
    count the features of the masks. `keys` covers all the parts, and so can be the key of a cache. Starting
    genomes for a strategy's `initial` come from `join`. The quickest way to one part is `read`, which gives a
    `Choice` as positions.

    Examples
    --------
    >>> space = fs.Joint(mask=fs.Masks(4), rate=fs.Reals(1, 0, 1), k=fs.Choice([1, 3, 5]))
    >>> genome = space.join(mask=[1, 0, 0, 1], rate=[0.25], k=5)
    >>> genome.tolist()
    [1.0, 0.0, 0.0, 1.0, 0.25, 2.0]
    >>> space.split(genome)
    {'mask': array([ True, False, False,  True]), 'rate': array([0.25]), 'k': 5}
    """

    dtype = float
    kinds: ClassVar[tuple[str, ...]] = ("joint",)

    def __init__(self, /, **parts: Space) -> None:
        if not parts:
            raise ValueError("Joint needs at least one part, as in Joint(mask=Masks(20), k=Choice([1, 3])).")
        for name, part in parts.items():
            if not isinstance(part, Space):
                raise TypeError(f"The part {name!r} must be a space, such as Choice([1, 3]), not {part!r}.")
            if part.parts:
                raise TypeError(f"The part {name!r} is a Joint itself. Pass its parts: **{name}.parts.")
            if not re.fullmatch(_NAME, name):
                raise ValueError(f"Logs need a part's name to be words and numbers, and not {name!r}.")
        super().__init__(sum(part.size for part in parts.values()))
        self.parts = parts
        self.columns = _side_by_side({name: part.size for name, part in parts.items()})
        widths = {name: part.size * np.dtype(part.dtype).itemsize for name, part in parts.items()}
        self._bytes = _side_by_side(widths)
        # The spare byte tells a compact row from a genome, even if all the genes are bits.
        self._compact_width = sum(widths.values()) + 1
        self.is_discrete = any(part.is_discrete for part in parts.values())
        self.default_operators = {
            setting: {name: part.default_operators[setting] for name, part in parts.items()}
            for setting in ("start", "crossover", "mutation", "move")
        }
        #: The parts whose bits count as the size of a genome, and which screening looks at.
        self._subsets = self._parts_of_kind("masks") or self._parts_of_kind("bits")
        self.has_bits = bool(self._subsets)

    def _parts_of_kind(self, kind: str) -> list[str]:
        return [name for name, part in self.parts.items() if kind in part.kinds]

    def read(self, genomes: Array, name: str) -> Array:
        """A new matrix of one part's genes, in the type of that part's space."""
        return self.parts[name].nearest(self._view(genomes, name))

    def write(self, genomes: Array, name: str, genes: Array, rows: Array | slice = slice(None)) -> None:
        """Overwrite one part's genes in these rows of `genomes`."""
        self._view(genomes, name)[rows] = genes

    def _view(self, genomes: Array, name: str) -> Array:
        if self._is_compact(genomes):
            return genomes[..., self._bytes[name]].view(self.parts[name].dtype)
        return genomes[..., self.columns[name]]

    def _is_compact(self, genomes: Array) -> bool:
        return genomes.shape[-1:] == (self._compact_width,) and genomes.dtype == np.uint8

    def compact(self, genomes: Array) -> Array:
        """Rows with one byte for each bit, if that halves their size. The other methods take those too."""
        if 2 * self._compact_width > self.size * genomes.itemsize:
            return genomes
        return self._copied(genomes, np.zeros((len(genomes), self._compact_width), np.uint8))

    def expanded(self, genomes: Array) -> Array:
        """The genomes that `compact` rows stand for."""
        if not self._is_compact(genomes):
            return genomes
        return self._copied(genomes, np.empty((len(genomes), self.size)))

    def _copied(self, source: Array, target: Array) -> Array:
        for name in self.parts:
            self.write(target, name, self.read(source, name))
        return target

    def matrix(self, genomes: ArrayLike) -> Array:
        """`genomes`, or a single genome, as a checked matrix."""
        if isinstance(genomes, np.ndarray) and self._is_compact(genomes):
            return genomes
        return super().matrix(genomes)

    def split(self, genomes: ArrayLike) -> dict[str, Any]:
        """Each part by name: its matrix in its own type, or for a `Choice` the option of each row.

        A single genome gives a row for each part, and for a `Choice` the option itself.
        """
        matrix = self.matrix(genomes)
        if np.ndim(genomes) == 1 and len(matrix):
            matrix = matrix[0]
        return {name: part.values(self.read(matrix, name)) for name, part in self.parts.items()}

    def join(self, /, **parts: Any) -> Array:
        """The genomes of these parts, as `split` gives them. A part that is given once serves all rows."""
        if parts.keys() != self.parts.keys():
            raise ValueError(f"join needs the parts {list(self.parts)}, but got {list(parts)}.")
        genes = {}
        for name, part in self.parts.items():
            try:
                genes[name] = part.genomes_of(parts[name])
            except ValueError as error:
                raise ValueError(f"In the part {name!r}: {error}") from None
        counts = {name: len(each) for name, each in genes.items() if each.ndim == 2}
        rows = set(counts.values())
        if len(rows) > 1:
            raise ValueError(f"The parts must have equally many rows, but they have {counts}.")
        genomes = np.empty((*rows, self.size))
        for name, each in genes.items():
            genomes[..., self.columns[name]] = each
        return genomes

    def values(self, genomes: ArrayLike) -> dict[str, Any]:
        """The same as `split`."""
        return self.split(genomes)

    def describe(self, genome: Array) -> dict[str, Any]:
        """The genome, and each of its parts by name, as plain values."""
        parts = {name: part.plain(self.read(genome, name)) for name, part in self.parts.items()}
        return super().describe(genome) | {"parts": parts}

    @property
    def largest_part(self) -> str:
        """The part with the most genes. Its defaults hold for the settings that all the parts share."""
        return max(self.parts, key=lambda name: self.parts[name].size)

    def choose(self, options: Mapping[str, T]) -> T:
        """The option for its largest part."""
        return self.parts[self.largest_part].choose(options)

    @cached_property
    def low(self) -> Array:
        """The lowest value of each gene."""
        return self._bound("low", 0)

    @cached_property
    def high(self) -> Array:
        """The highest value of each gene."""
        return self._bound("high", 1)

    def _bound(self, name: str, of_bits: int) -> Array:
        bounds = [getattr(part, name, np.full(part.size, of_bits)) for part in self.parts.values()]
        return np.concatenate(bounds, dtype=float)

    @cached_property
    def as_reals(self) -> Reals | None:
        """The ranges of all its parts, unless one of them has no order."""
        ranges = [part.as_reals for part in self.parts.values() if part.as_reals]
        if len(ranges) < len(self.parts):
            return None
        low, high, reach = np.hstack([[each.low, each.high, each.reach] for each in ranges])
        return Reals(self.size, low, high, reach=reach)

    @property
    def population_size(self) -> int:
        """The largest that any part asks for."""
        return max(part.population_size for part in self.parts.values())

    def sample(self, count: int, rng: Generator) -> Array:
        """Uniformly random genomes, which may need `repair`."""
        return np.concatenate([part.sample(count, rng) for part in self.parts.values()], axis=1, dtype=float)

    def keys(self, genomes: Array) -> list[bytes]:
        """A short key for each genome, which is equal only for equal genomes."""
        packed = [part.packed(self.read(genomes, name)) for name, part in self.parts.items()]
        return keys_of_bytes(np.concatenate(packed, axis=1))

    def bits(self, genomes: Array) -> Array:
        """The bits of its masks, or else those of its bit strings."""
        if not self._subsets:
            return genomes
        if len(self._subsets) == 1:
            return self.read(genomes, self._subsets[0])
        return np.concatenate([self.read(genomes, name) for name in self._subsets], axis=1)

    def sizes(self, genomes: Array) -> Array:
        """The number of features in its masks, or else of the bits that are set in its bit strings."""
        if not self._subsets:
            return super().sizes(genomes)
        return np.asarray(sum(self.parts[name].sizes(self.read(genomes, name)) for name in self._subsets))

    def feasible(self, genomes: Array) -> Array:
        """Which genomes keep the limits of every part."""
        feasible = super().feasible(genomes)
        for name, part in self.parts.items():
            genes = self.read(genomes, name)
            feasible &= part.feasible(genes)
            if part.is_discrete:
                feasible &= (genes == self._view(genomes, name)).all(axis=1)
        return feasible

    def repair(self, genomes: Array, rng: Generator) -> None:
        """Round each part of `genomes` to its own type, and bring it within its limits, in place."""
        for name, part in self.parts.items():
            genes = self.read(genomes, name)
            part.repair(genes, rng)
            self.write(genomes, name, genes)

    @cached_property
    def count(self) -> float:
        """How many genomes there are; infinite if more than a search remembers."""
        count = math.prod(float(part.count) for part in self.parts.values())
        if count >= CAPACITY:
            return math.inf
        return count

    def parameters(self) -> dict[str, Any]:
        """The names of the parts, and the settings of each, as plain values for logs and checkpoints."""
        parameters = super().parameters() | {"parts": list(self.parts)}
        for name, part in self.parts.items():
            parameters |= {f"parts.{name}.{key}": value for key, value in part.parameters().items()}
        return parameters

    def statistics(self, population: Array, best: Array) -> dict[str, float]:
        """Those of each part, as in "mask.size_mean"; their mean diversity; and the sizes of the masks."""
        of_parts: dict[str, float] = {}
        for name, part in self.parts.items():
            own = part.statistics(self.read(population, name), self.read(best, name))
            of_parts |= {f"{name}.{key}": value for key, value in own.items()}
        whole: dict[str, float] = {}
        if self._subsets:
            for key in ("size_best", "size_mean"):
                whole[key] = sum(of_parts[f"{name}.{key}"] for name in self._subsets)
        whole["diversity"] = sum(of_parts[f"{name}.diversity"] for name in self.parts) / len(self.parts)
        return whole | of_parts
