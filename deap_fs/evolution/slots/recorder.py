"""Makes generations of the populations that DEAP's own loops hand to `stats.compile`."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import add
from time import perf_counter
from typing import Any

import numpy as np

from deap_fs.evolution.evaluation_stats import EvaluationStats
from deap_fs.evolution.generation import Course, Generation
from deap_fs.evolution.population import OBJECTIVES, Population
from deap_fs.evolution.search import Origin, Search
from deap_fs.evolution.slots.conversion import fitness_of, genes_and_traits
from deap_fs.evolution.slots.evaluation import Evaluator, map_population
from deap_fs.evolution.slots.individuals import read_genes
from deap_fs.spaces import Bits, Reals, Space

COUNTS = ("evaluations", "cache_hits", "failures")


def search_of(individual: Any) -> Search | None:
    origin = getattr(individual, "origin", None)
    return origin.search if isinstance(origin, Origin) else None


class Recorder:
    """Follows one search from its first evaluated population, of our individuals or the user's."""

    allowance = math.inf

    def __init__(self, individuals: Sequence[Any]) -> None:
        search = search_of(individuals[0])
        space = search.space if search else _guess_space(individuals)
        self.course = Course(space, search, object(), "external")
        #: Whether the `COUNTS` are known. They are not if evaluation happens in another process.
        self.counts = False
        self._stats = EvaluationStats()
        self._unrecorded: list[Population] = []
        self._index = 0
        self._started = perf_counter()
        if search:
            self.counts = getattr(search.toolbox.map, "func", None) in (map_population, map)
            self.evaluated(self._read(individuals))
            Evaluator.of(search).listeners.add(self)

    def evaluated(self, batch: Population, individuals: Sequence[Any] = ()) -> None:
        assert self.course.search is not None
        self._stats.count(batch, self.course.search.problem)
        self._unrecorded.append(batch)

    def record(self, individuals: Sequence[Any]) -> Generation:
        search = self.course.search
        population = self._read(individuals)
        self._stats.keep_best(self._as_evaluated(population, individuals), search.problem if search else None)
        candidates = reduce(add, self._unrecorded) if self._unrecorded else population[:0]
        self._unrecorded = []
        self._index += 1
        seconds = perf_counter() - self._started
        return Generation(self.course, self._index - 1, self._stats, population, candidates, seconds)

    def _read(self, individuals: Sequence[Any]) -> Population:
        scored = fitness_of(individuals)
        if np.isnan(scored.fitness).any():
            raise ValueError("Statistics need evaluated individuals: set each one's fitness.values first.")
        population = genes_and_traits(individuals, self.course.space)
        population.fitness = scored.fitness
        search = self.course.search
        if search is None or search.strategy.multi_objective:
            population.traits |= scored.traits
        return population

    def _as_evaluated(self, population: Population, individuals: Sequence[Any]) -> Population:
        """The population, in which the fittest has the genes that earned its fitness.

        A swarm may have moved since it was evaluated, as in DEAP's own example.
        """
        row = int(population.fitness.argmax())
        fittest = individuals[row]
        genome, fitness = getattr(fittest.fitness, "evaluated", (None, None))
        best = getattr(fittest, "best", None)
        if fitness is None or abs(fitness) != abs(population.fitness[row]):
            has_moved_on = hasattr(best, "fitness") and best.fitness.wvalues == fittest.fitness.wvalues  # type: ignore[union-attr]
            genome = read_genes([best], self.course.space)[0] if has_moved_on else None
        if genome is None or OBJECTIVES in population.traits:
            return population
        return Population(genome[None], population.fitness[[row]])


def _guess_space(individuals: Sequence[Any]) -> Space:
    genes = np.array(individuals)
    if genes.dtype.kind in "biu" and np.isin(genes, (0, 1)).all():
        return Bits(genes.shape[1])
    return Reals(genes.shape[1], 0.0, 1.0)  # a span of 1 leaves diversity in the genes' own unit
