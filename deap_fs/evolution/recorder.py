"""Makes generations of the populations that DEAP's own loops hand to `stats.compile`."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np

from deap_fs.evolution.evaluation import map_population
from deap_fs.evolution.generation import Generation
from deap_fs.evolution.population import Population
from deap_fs.evolution.state import Tally
from deap_fs.spaces import Bits, Reals, Space

COUNTS = ("evaluations", "cache_hits", "failures")


class Recorder:
    """Follows one search from its first evaluated population, of our individuals or the user's."""

    def __init__(self, individuals: Sequence[Any]) -> None:
        self.origin = getattr(individuals[0], "origin", None)
        self.space = self.origin.search.space if self.origin else _guess_space(individuals)
        self._tally, self._index, self._started = Tally(), 0, perf_counter()
        #: Whether the `COUNTS` are known. They are not if evaluation happens in another process.
        self.counts = False
        if self.origin:
            search = self.origin.search
            self.counts = getattr(search.toolbox.map, "func", None) in (map_population, map)
            self._tally.count(self._evaluated(individuals), search.problem)
            search.listeners[id(self)] = self._tally

    def _evaluated(self, individuals: Sequence[Any]) -> Population:
        population = Population.from_individuals(individuals, self.space)
        if np.isnan(population.fitness).any():
            raise ValueError("Statistics need evaluated individuals: set each one's fitness.values first.")
        return population

    def record(self, individuals: Sequence[Any]) -> Generation:
        population = self._evaluated(individuals)
        self._tally.keep_best(population, self.origin.search.problem if self.origin else None)
        self._index += 1
        seconds = perf_counter() - self._started
        return Generation.of(
            self._index - 1, self._tally, population, seconds=seconds, space=self.space, origin=self.origin
        )


def _guess_space(individuals: Sequence[Any]) -> Space:
    genes = np.array(individuals)
    if genes.dtype.kind in "biu" and np.isin(genes, (0, 1)).all():
        return Bits(genes.shape[1])
    return Reals(genes.shape[1], 0.0, 1.0)  # a span of 1 leaves diversity in the genes' own unit
