"""The `individual`, `population`, `generate` and `update` slots."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs import limits
from deap_fs.evolution.individuals import write_genes
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots import SearchSlot
from deap_fs.memory import keys_of


def _adopted(individuals: Sequence[Any], search: Search) -> Population:
    """Our loop keeps only the genes of the user's individuals, and maximises."""
    if any(individual.fitness.weights[0] < 0 for individual in individuals):
        raise ValueError(
            "These individuals minimise, but here higher is better. Negate the objective instead."
        )
    return Population.from_individuals(individuals, search.space)


class Newborn(SearchSlot):
    """A random individual, drawn by the strategy's start."""

    __slots__ = ()
    alias = "individual"

    def __call__(self) -> Any:
        return self.batch(1).to_individuals(self.search.origin)[0]

    def batch(self, count: int) -> Population:
        search = self.search
        limits.check_population(count, search.space.size)
        genomes = search.strategy.draw(search.space, count, search.rng)
        search.space.repair(genomes, search.rng)
        return Population.of(genomes)

    @staticmethod
    def adapt(individual: Any, search: Search, count: int) -> Population:
        return _adopted([individual() for _ in range(count)], search)


class Founders(SearchSlot):
    """A list of `n` individuals: the strategy's `initial` genomes, and the rest from `individual`."""

    __slots__ = ()
    alias = "population"

    def __call__(self, n: int | None = None) -> list[Any]:
        search = self.search
        count = search.strategy.population_size if n is None else n
        if Newborn.own(search.toolbox.individual):
            return self.batch(count).to_individuals(search.origin)
        individuals = [search.toolbox.individual() for _ in range(count)]  # they keep the user's own class
        for individual, genome in zip(individuals, search.strategy.given(search.space), strict=False):
            write_genes(individual, genome)
        return individuals

    def batch(self, count: int, n: int | None = None) -> Population:
        count = count if n is None else n
        population: Population = Newborn.call(self.search, count)
        given = self.search.strategy.given(self.search.space)[:count]
        population.genomes[: len(given)] = given
        return population

    @staticmethod
    def adapt(population: Any, search: Search, count: int) -> Population:
        return _adopted(
            population() if "n" in getattr(population, "keywords", ()) else population(n=count), search
        )


class Generate(SearchSlot):
    """The candidates of the next generation."""

    __slots__ = ()
    alias = "generate"

    def __call__(self) -> list[Any]:
        return self.batch().to_individuals(self.search.origin)

    def batch(self) -> Population:
        candidates = self.search.strategy.generate(self.search)
        candidates.fitness = np.full(len(candidates), np.nan)
        return candidates

    @staticmethod
    def adapt(generate: Any, search: Search) -> Population:
        individuals = list(generate())
        if not individuals:
            raise ValueError("`generate` returned no individuals.")
        candidates = Population.from_individuals(individuals, search.space)
        return replace(candidates, fitness=np.full(len(candidates), np.nan), members=individuals)


class Update(SearchSlot):
    """Take in the evaluated candidates."""

    __slots__ = ()
    alias = "update"

    def __call__(self, individuals: Sequence[Any]) -> None:
        candidates = self.search.read(individuals)
        if np.isnan(candidates.fitness).any():
            raise ValueError("`update` needs evaluated individuals: set each one's fitness.values first.")
        if candidates.genomes.dtype == bool:
            self.search.state.tally.seen.add(keys_of(candidates.genomes))
        self.batch(candidates)

    def batch(self, candidates: Population) -> None:
        state = self.search.state
        state.population = self.search.strategy.accept(
            self.search, Population(candidates.genomes, candidates.fitness, candidates.traits)
        )
        state.updates += 1
        state.tally.seen.trim()

    @staticmethod
    def adapt(update: Any, search: Search, candidates: Population) -> None:
        update(candidates.to_individuals(search.origin))
