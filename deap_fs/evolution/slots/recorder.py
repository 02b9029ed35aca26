"""Makes generations of the populations that DEAP's own loops hand to `stats.compile`."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from time import perf_counter
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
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
    origin = getattr(individual, "_origin", None)
    if isinstance(origin, Origin):
        return origin.search
    return None


class Evaluations:
    """Keeps what a toolbox's `evaluate` is handed in this thread, until a generation takes it."""

    allowance = math.inf

    def __init__(self, search: Search) -> None:
        self._search = search
        self._thread = threading.current_thread()
        self._waiting: list[tuple[Population, Sequence[Any]]] = []
        Evaluator.of(search).listeners.add(self)

    @property
    def are_known(self) -> bool:
        """They are not if the loop evaluates in other processes, or with a function of its own."""
        mapping = getattr(self._search.toolbox.map, "func", None)
        return mapping in (map_population, map) and Evaluator.of(self._search).has_succeeded

    @property
    def are_waiting(self) -> bool:
        return bool(self._waiting)

    def evaluated(self, batch: Population, individuals: Sequence[Any]) -> None:
        if threading.current_thread() is self._thread:
            self._waiting.append((batch, individuals))

    def take(self, is_wanted: Callable[[Sequence[Any]], bool]) -> list[Population]:
        """The batches whose individuals are wanted. The others go on waiting."""
        waiting = self._waiting
        self._waiting = []
        taken = []
        for batch, individuals in waiting:
            if is_wanted(individuals):
                taken.append(batch)
            else:
                self._waiting.append((batch, individuals))
        return taken


@dataclass(frozen=True)
class Reading:
    """A population as it stood at one moment. The loop may change its individuals afterwards."""

    population: Population
    #: Where the best genome is looked for. Its genes are those that earned the fitness.
    fittest: Population
    #: What was evaluated since the reading before.
    batches: list[Population]
    time: float


class Recorder:
    """Follows one population from its first evaluation, whether its individuals are ours or the user's."""

    def __init__(self, individuals: Sequence[Any]) -> None:
        search = search_of(individuals[0])
        space = search.space if search else _guess_space(individuals)
        self.course = Course(space, search, object(), "external")
        #: The generations that have been recorded.
        self.count = 0
        self._stats = EvaluationStats()
        self._started = perf_counter()

    def read(self, individuals: Sequence[Any], batches: list[Population]) -> Reading:
        scored = fitness_of(individuals)
        if np.isnan(scored.fitness).any():
            raise ValueError("Statistics need evaluated individuals: set each one's fitness.values first.")
        population = genes_and_traits(individuals, self.course.space)
        population.fitness = scored.fitness
        search = self.course.search
        if search is None or search.strategy.multi_objective:
            population.traits |= scored.traits

        row = int(population.fitness.argmax())
        genome = _genes_when_evaluated(individuals[row], self.course.space)
        fittest = population
        if genome is not None and OBJECTIVES not in population.traits:
            fittest = Population(genome[None], population.fitness[[row]])
        return Reading(population, fittest, batches, perf_counter())

    def record(self, reading: Reading, is_repeat: bool = False) -> Generation:
        """The next generation; or the last one again, as a loop shows it when it is called once more."""
        batches = reading.batches
        if is_repeat:
            batches = []
        elif not self.count:  # nobody was listening when the first population was evaluated
            batches = [reading.population]
        problem = None
        if self.course.search:
            problem = self.course.search.problem
            for batch in batches:
                self._stats.count(batch, problem)
            self._stats.seen.trim()
        self._stats.keep_best(reading.fittest, problem)
        if not is_repeat:
            self.count += 1
        candidates = reduce(add, batches or [reading.population[:0]])
        seconds = reading.time - self._started
        return Generation(self.course, self.count - 1, self._stats, reading.population, candidates, seconds)


def _genes_when_evaluated(individual: Any, space: Space) -> Array | None:
    """The genes that earned its fitness, if it remembers them. DEAP's own swarm moves before it logs."""
    fitness = individual.fitness
    genome, value = getattr(fitness, "evaluated", (None, math.nan))
    if abs(value) == abs(fitness.wvalues[0]):
        return np.asarray(genome)
    best: Any = getattr(individual, "best", None)
    if hasattr(best, "fitness") and best.fitness.wvalues == fitness.wvalues:
        return np.asarray(read_genes([best], space)[0])
    return None


def _guess_space(individuals: Sequence[Any]) -> Space:
    genes = np.array(individuals)
    if genes.dtype.kind in "biu" and np.isin(genes, (0, 1)).all():
        return Bits(genes.shape[1])
    return Reals(genes.shape[1], 0.0, 1.0)  # a span of 1 leaves diversity in the genes' own unit
