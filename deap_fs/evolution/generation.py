"""The read-only record of one generation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from deap_fs.arrays import Array
from deap_fs.evolution.individuals import Origin
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.state import Snapshot, Tally
from deap_fs.spaces import Space


@dataclass(frozen=True, eq=False)
class Generation:
    """A search as it stood after one generation.

    Attributes
    ----------
    index : int
        0 for the start.
    evaluations, cache_hits, failures : int
        Candidates so far: all, those that the search had met before, and those that ranked last.
    best : ndarray of shape (genes,)
        The best genome so far.
    fitness : float
        The fitness of `best`.
    population : ndarray of shape (members, genes)
        A GA's survivors, or a swarm's positions.
    population_fitness : ndarray of shape (members,)
    traits : dict
        The population's other matrices, such as a swarm's "speed".
    measures : dict
        What the problem says about `best`, such as its `search_score`.
    seconds : float
        The time spent searching so far.
    snapshot : Snapshot or None
        What it takes to go on from here; None for a loop other than `evolve`.
    """

    index: int
    evaluations: int
    cache_hits: int
    failures: int
    best: Array = field(repr=False)
    fitness: float
    population: Array = field(repr=False)
    population_fitness: Array = field(repr=False)
    traits: dict[str, Array] = field(repr=False)
    measures: dict[str, float]
    seconds: float
    space: Space = field(repr=False)
    origin: Origin | None = field(repr=False)
    snapshot: Snapshot | None = field(default=None, repr=False)

    @classmethod
    def of(cls, index: int, tally: Tally, population: Population, **rest: Any) -> "Generation":
        assert tally.best is not None
        genomes, fitness = population.genomes.view(), population.fitness.view()
        genomes.flags.writeable = fitness.flags.writeable = False
        counts = tally.evaluations, tally.cache_hits, tally.failures
        return cls(
            index,
            *counts,
            tally.best,
            tally.fitness,
            genomes,
            fitness,
            dict(population.traits),
            dict(tally.measures),
            **rest,
        )

    @property
    def search(self) -> Search | None:
        """The search, with its `parameters` and `problem`; None if the individuals tell of none."""
        return self.origin.search if self.origin else None

    @cached_property
    def statistics(self) -> dict[str, float]:
        """This generation's row of the history. Failures are counted, and left out of the fitness figures."""
        # Plain floats: on a population's worth of values, NumPy's call overhead would be most of the time.
        values = sorted(filter(math.isfinite, self.population_fitness.tolist())) or [math.nan]
        count = len(values)
        mean = math.fsum(values) / count
        return {
            "generation": self.index,
            "evaluations": self.evaluations,
            "fitness_best_so_far": self.fitness,
            "fitness_best": values[-1],
            "fitness_mean": mean,
            "fitness_median": (values[count // 2] + values[(count - 1) // 2]) / 2,
            "fitness_worst": values[0],
            "fitness_std": math.dist(values, [mean] * count) / math.sqrt(count),
            **self.measures,
            **self.space.statistics(self.population, self.best),
            "cache_hits": self.cache_hits,
            "failures": self.failures,
            "elapsed_seconds": self.seconds,
        }

    def individuals(self) -> list[Any]:
        """The population as new DEAP individuals, for a `HallOfFame` or `Statistics`."""
        return Population(self.population, self.population_fitness, self.traits).to_individuals(self.origin)


#: Called with each generation. If it has `finish(reason, error)`, `run` calls that once at the end.
Observer: TypeAlias = Callable[[Generation], object]
