"""Strategies that start from random genomes, and the plainest of them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs.arrays import Array
from deap_fs.evolution.breeding import Founders, Newborn
from deap_fs.evolution.operators.named import find
from deap_fs.evolution.operators.starts import STARTS, uniform
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Strategy
from deap_fs.memory import keys_of
from deap_fs.spaces import Masks, Reals, Space

#: Makes other candidates for some, given them and their places in the generation.
Again = Callable[[Population, Array], Population] | None
RETRIES = 8


@dataclass(repr=False, eq=False)
class Sampling(Strategy):
    """
    Parameters
    ----------
    population_size : int
    start : {"informed", "sparse", "uniform", "mutual_information"}, optional
        How random genomes are drawn.
    initial : array-like of shape (n, genes), optional
        Genomes to put in generation 0.
    unique : bool, optional
        Vary again each candidate that the search has met before. For masks and bit strings.
    """

    _: KW_ONLY
    start: str | None = None
    initial: ArrayLike | None = None
    unique: bool | None = None

    def _defaults(self, space: Space) -> dict[str, Any]:
        return {"start": "informed" if isinstance(space, Masks) else "uniform", "unique": space.dtype is bool}

    def _complete(self, space: Space) -> None:
        super()._complete(space)
        find("start", self.start, STARTS, space)
        if self.unique and isinstance(space, Reals):
            raise ValueError("unique=True is for masks and bit strings, not real vectors.")
        given = self.given(space)
        if len(given) > self.population_size:
            raise ValueError(f"initial has {len(given)} genomes, but population_size={self.population_size}.")
        if len(given):
            repaired = given.copy()
            space.repair(repaired, np.random.default_rng(0))
            if outside := np.flatnonzero((repaired != given).any(axis=1)).tolist():
                raise ValueError(f"The initial genomes in rows {outside} break the problem's limits.")

    def draw(self, space: Space, count: int, rng: Generator) -> Array:
        return np.asarray(find("start", self.start, STARTS, space).function(space, count, rng))

    def given(self, space: Space) -> Array:
        return space.matrix([] if self.initial is None else self.initial)

    def generate(self, search: Search) -> Population:
        """Generation 0 from `population`, and any later fresh one from `individual`."""
        toolbox, first = search.toolbox, not search.state.updates
        candidates = (Founders if first else Newborn).call(search, self.population_size)
        as_given = first and (self.initial is not None or not Founders.own(toolbox.population))
        return self.renew(
            search, candidates, None if as_given else lambda _, rows: Newborn.call(search, len(rows))
        )

    def renew(self, search: Search, candidates: Population, again: Again) -> Population:
        """Bring `candidates` within the limits, and replace those that the search has met before."""
        space, rng = search.space, search.rng
        space.repair(candidates.genomes, rng)
        if not self.unique or again is None:
            return candidates
        keys = keys_of(candidates.genomes)
        for attempt in range(RETRIES):
            if not len(rows := np.array(search.state.tally.seen.repeats(keys))):
                break
            # In a space small enough to exhaust, what is left may lie far from the population.
            anywhere = attempt >= RETRIES // 2 and search.state.updates and space.count < np.inf
            varied = (
                Population.of(uniform(space, len(rows), rng)) if anywhere else again(candidates[rows], rows)
            )
            space.repair(varied.genomes, rng)
            candidates[rows] = varied
            for row, key in zip(rows.tolist(), keys_of(varied.genomes), strict=True):
                keys[row] = key
        return candidates


@dataclass(repr=False, eq=False)
class RandomSearch(Sampling):
    """The baseline that any search must beat: each generation is drawn anew, masks by the sparse start."""

    def _defaults(self, space: Space) -> dict[str, Any]:
        return super()._defaults(space) | ({"start": "sparse"} if isinstance(space, Masks) else {})
