"""The `evaluate` and `map` slots."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs.arrays import Array
from deap_fs.evolution.individuals import Origin, ScoreAndSize, read_genes
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import HOPELESS, Search, all_failed
from deap_fs.evolution.slots import Slot
from deap_fs.spaces import Bits, Problem


class Evaluator(Slot):
    """The fitness of an individual, as a tuple. Pickled for a worker, it carries only the problem."""

    __slots__ = ("_failures", "origin", "problem", "trades_off")
    alias = "evaluate"

    def __init__(self, problem: Problem, origin: Origin | None, trades_off: bool) -> None:
        self.problem, self.origin, self.trades_off = problem, origin, trades_off
        self._failures: int | None = 0  # None after the first success

    def __call__(self, individual: Any) -> tuple[float, ...]:
        return self.each([individual])[0]

    def each(self, individuals: Sequence[Any]) -> list[tuple[float, ...]]:
        """The fitness of each individual, by one call of the problem."""
        if not individuals:
            return []
        batch = self.batch(Population.of(read_genes(individuals, self.problem.space)))
        if self.origin:
            self.origin.search.state.handed += len(batch)
            for tally in self.origin.search.listeners.values():
                tally.count(batch, self.problem)
            for individual in individuals:
                if hasattr(individual, "fitness"):
                    individual.origin = self.origin
        self._give_up_if_hopeless(batch.genomes, batch.fitness)
        values = (
            batch.traits["objectives"] * ScoreAndSize.weights if self.trades_off else batch.fitness[:, None]
        )
        return list(map(tuple, values.tolist()))

    def _give_up_if_hopeless(self, genomes: Array, fitness: Array) -> None:
        if self._failures is None or fitness.max() > -np.inf:
            self._failures = None
            return
        # Breaking the limits is no failure of the problem: the user's operators may yet get within them.
        failed = genomes[self.problem.space.feasible(genomes)]
        self._failures += len(failed)
        if len(failed) and self._failures >= HOPELESS:
            raise all_failed(self.problem, failed[0], self._failures)

    def batch(self, population: Population) -> Population:
        problem, genomes = self.problem, population.genomes
        if self.trades_off and isinstance(problem.space, Bits):
            scores = problem.unpenalised(genomes)
            # A failure counts as the largest subset too, so that it is on no front.
            sizes = problem.space.sizes(genomes | (scores == -np.inf)[:, None])
            population.fitness, population.traits["objectives"] = (
                scores - problem.price(genomes),
                np.c_[scores, -sizes],
            )
        else:
            population.fitness = problem.fitness(genomes)
        return population

    @classmethod
    def call(cls, search: Search, *arguments: Any) -> Any:
        if getattr(search.toolbox.map, "func", None) is map_population:
            return super().call(search, *arguments)
        return cls.adapt(search.toolbox.evaluate, search, *arguments)

    @staticmethod
    def adapt(evaluate: Any, search: Search, population: Population) -> Population:
        individuals = population.to_individuals(search.origin)
        for individual, values in zip(individuals, search.toolbox.map(evaluate, individuals), strict=True):
            individual.fitness.values = values
        # The genes are read again too, because a user's `evaluate` may repair them.
        return replace(search.read(individuals), members=population.members)


def map_population(function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
    """Like `map`, but our own `evaluate` scores all the individuals in one call."""
    evaluator = getattr(Evaluator.own(function), "__self__", None)
    if evaluator and len(iterables) == 1:
        return list(evaluator.each(list(iterables[0])))
    return list(map(function, *iterables))
