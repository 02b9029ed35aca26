"""Views of matrix operators for the `mate`, `mutate`, `select` and `move` slots."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from deap.base import Toolbox

from deap_fs.arrays import Array
from deap_fs.evolution.individuals import read_genes, write_genes
from deap_fs.evolution.population import Population, read_fitness
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots import SearchSlot


class Operator(SearchSlot):
    """A matrix operator, bound to the space and the generator of a toolbox.

    Each of the `settings` is passed to `function`, and may be a schedule.
    """

    __slots__ = ("function", "settings")

    def __init__(self, function: Callable[..., Any], toolbox: Toolbox, **settings: Any) -> None:
        super().__init__(Search.of(toolbox))
        self.function, self.settings = function, settings

    def _apply(self, *arguments: Any, **overrides: Any) -> Any:
        settings = {name: self.search.now(value) for name, value in (self.settings | overrides).items()}
        return self.function(*arguments, self.search.rng, **settings)

    def _write(self, individuals: Sequence[Any], genomes: Array) -> None:
        self.search.space.repair(genomes, self.search.rng)
        for row, individual in enumerate(individuals):
            write_genes(individual, genomes[row])


class Crossover(Operator):
    """`function(first, second, space, rng)` crosses two matrices row by row, in place."""

    __slots__ = ()
    alias = "mate"

    def __call__(self, first: Any, second: Any, **settings: Any) -> tuple[Any, Any]:
        genomes = read_genes((first, second), self.search.space)
        self._apply(genomes[:1], genomes[1:], self.search.space, **settings)
        self._write((first, second), genomes)
        return first, second

    def batch(self, first: Population, second: Population, **settings: Any) -> tuple[Population, Population]:
        self._apply(first.genomes, second.genomes, self.search.space, **settings)
        return first, second

    @staticmethod
    def adapt(mate: Any, search: Search, first: Population, second: Population) -> tuple[Population, ...]:
        pairs = map(mate, first.to_individuals(search.origin), second.to_individuals(search.origin))
        return tuple(Population.from_individuals(side, search.space) for side in zip(*pairs, strict=True))


class Mutation(Operator):
    """`function(genomes, space, rng)` mutates each row of a matrix, in place."""

    __slots__ = ()
    alias = "mutate"

    def __call__(self, individual: Any, **settings: Any) -> tuple[Any]:
        genomes = read_genes((individual,), self.search.space)
        self._apply(genomes, self.search.space, **settings)
        self._write((individual,), genomes)
        return (individual,)

    def batch(self, population: Population, **settings: Any) -> Population:
        self._apply(population.genomes, self.search.space, **settings)
        return population

    @staticmethod
    def adapt(mutate: Any, search: Search, population: Population) -> Population:
        mutants = [mutate(individual)[0] for individual in population.to_individuals(search.origin)]
        return Population.from_individuals(mutants, search.space)


class Selection(Operator):
    """`function(fitness, k, rng)` returns the positions of `k` parents."""

    __slots__ = ()
    alias = "select"

    def __call__(self, individuals: Sequence[Any], k: int, **settings: Any) -> list[Any]:
        fitness = np.nan_to_num(read_fitness(individuals), nan=-np.inf, neginf=-np.inf)
        return [individuals[row] for row in self._apply(fitness, k, **settings).tolist()]

    def batch(self, population: Population, k: int, **settings: Any) -> Population:
        return population[self._apply(population.fitness, k, **settings)]

    @staticmethod
    def adapt(select: Any, search: Search, population: Population, k: int) -> Population:
        chosen = select(population.to_individuals(search.origin), k)
        if not len(chosen):
            raise ValueError("`select` chose no individual. DEAP's selRoulette needs positive fitness.")
        # Some of DEAP's selections return too few.
        return Population.from_individuals(chosen, search.space)[np.arange(k) % len(chosen)]


class Move(Operator):
    """`function(positions, speeds, bests, leaders, space, rng)` moves a swarm's first two matrices in place.

    As a slot it is `move(particle, leader)`, which reads `particle.best` and updates `particle.speed`.
    """

    __slots__ = ()
    alias = "move"

    def __call__(self, particle: Any, leader: Any, **settings: Any) -> tuple[Any]:
        space = self.search.space
        best, speed = getattr(particle, "best", None), getattr(particle, "speed", None)
        position, *guides = read_genes((particle, particle if best is None else best, leader), space)[:, None]
        speeds = np.zeros((1, space.size)) if speed is None else np.array([speed], dtype=float)
        self._apply(position, speeds, *guides, space, **settings)
        self._write((particle,), position)
        particle.speed = speeds[0]
        return (particle,)

    def batch(self, swarm: Population, bests: Population, leaders: Population, **settings: Any) -> Population:
        speeds = swarm.traits["speed"]
        self._apply(swarm.genomes, speeds, bests.genomes, leaders.genomes, self.search.space, **settings)
        return swarm

    @staticmethod
    def adapt(move: Any, search: Search, swarm: Population, *guides: Population) -> Population:
        moved = []
        rows = zip(*(group.to_individuals(search.origin) for group in (swarm, *guides)), strict=True)
        for particle, best, leader in rows:
            particle.best = best
            returned = move(particle, leader)  # DEAP's own example moves in place and returns nothing
            moved.append(returned[0] if isinstance(returned, tuple) else particle)
        return Population.from_individuals(moved, search.space)
