"""Views of matrix operators for the `mate`, `mutate`, `select` and `move` slots."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from deap.base import Toolbox

from deap_fs import checks
from deap_fs.evolution.individuals import read_genes, write_genes
from deap_fs.evolution.operators.crossover import CROSSOVERS
from deap_fs.evolution.operators.moves import MOVES
from deap_fs.evolution.operators.mutation import MUTATIONS
from deap_fs.evolution.operators.named import Named, find
from deap_fs.evolution.operators.reals import REAL_CROSSOVERS, REAL_MOVES, REAL_MUTATIONS
from deap_fs.evolution.operators.selection import SELECTIONS
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots import SearchSlot


class Operator(SearchSlot):
    """A matrix operator, bound to the space and the generator of a toolbox.

    Parameters
    ----------
    operator : str or callable
        One of ours by name, or a function of your own.
    toolbox : deap.base.Toolbox
    **settings
        Passed to the function. Each may be a schedule.
    """

    __slots__ = ("function", "settings", "trait")
    catalogue: ClassVar[list[Named]]

    def __init__(self, operator: str | Callable[..., Any], toolbox: Toolbox, **settings: Any) -> None:
        super().__init__(Search.of(toolbox))
        if callable(operator):
            named = Named("", operator, **settings)
        else:
            named = find(type(self).__name__.lower(), operator, self.catalogue, self.search.space)
        for name in settings:
            checks.choice(f"A setting of {operator!r}", name, named.defaults)
        self.function, self.trait, self.settings = named.function, named.trait, named.defaults | settings

    def become(self, other: "Operator") -> None:
        """Do from now on what `other` does."""
        self.function = other.function
        self.trait = other.trait
        self.settings = other.settings

    def _apply(self, *arguments: Any, **overrides: Any) -> Any:
        settings = {name: self.search.now(value) for name, value in (self.settings | overrides).items()}
        return self.function(*arguments, self.search.rng, **settings)

    def _write(self, individuals: Sequence[Any], varied: Population) -> None:
        self.search.space.repair(varied.genomes, self.search.rng)
        for row, individual in enumerate(individuals):
            write_genes(individual, varied.genomes[row])
            varied.write_traits(row, individual)

    def _read(self, *individuals: Any) -> Population:
        return Population(read_genes(individuals, self.search.space), _UNUSED)


_UNUSED = np.empty(0)  # variation does not look at fitness


class Crossover(Operator):
    """For `mate`. A function `crossover(first, second, space, rng)` crosses two matrices, in place."""

    __slots__ = ()
    alias, catalogue = "mate", CROSSOVERS + REAL_CROSSOVERS

    def __call__(self, first: Any, second: Any, **settings: Any) -> tuple[Any, Any]:
        pair = self._read(first, second)
        self._apply(pair.genomes[:1], pair.genomes[1:], self.search.space, **settings)
        self._write((first, second), pair)
        return first, second

    def batch(self, first: Population, second: Population, **settings: Any) -> tuple[Population, Population]:
        self._apply(first.genomes, second.genomes, self.search.space, **settings)
        return first, second

    @staticmethod
    def adapt(mate: Any, search: Search, first: Population, second: Population) -> tuple[Population, ...]:
        pairs = map(mate, first.to_individuals(search.origin), second.to_individuals(search.origin))
        return tuple(Population.from_individuals(side, search.space) for side in zip(*pairs, strict=True))


class Mutation(Operator):
    """For `mutate`. A function `mutation(genomes, space, rng)` mutates each row of a matrix, in place."""

    __slots__ = ()
    alias, catalogue = "mutate", MUTATIONS + REAL_MUTATIONS

    def __call__(self, individual: Any, **settings: Any) -> tuple[Any]:
        alone = (
            Population.from_individuals([individual], self.search.space)
            if self.trait
            else self._read(individual)
        )
        self._write((individual,), self.batch(alone, **settings))
        return (individual,)

    def batch(self, population: Population, **settings: Any) -> Population:
        traits = [population.trait(self.trait, 1)] if self.trait else []
        self._apply(population.genomes, *traits, self.search.space, **settings)
        return population

    @staticmethod
    def adapt(mutate: Any, search: Search, population: Population) -> Population:
        search.space.repair(population.genomes, search.rng)  # crossover may have left the limits
        mutants = [mutate(individual)[0] for individual in population.to_individuals(search.origin)]
        return Population.from_individuals(mutants, search.space)


class Selection(Operator):
    """For `select`. A function `selection(fitness, k, rng)` returns the positions of `k` individuals."""

    __slots__ = ()
    alias, catalogue = "select", SELECTIONS

    def __call__(self, individuals: Sequence[Any], k: int, **settings: Any) -> list[Any]:
        ranking = Population.ranking(individuals)
        merit = ranking.merit
        if "objectives" in ranking.traits:  # as after selNSGA2, for selTournamentDCD
            for individual, value in zip(individuals, merit.tolist(), strict=True):
                individual.fitness.crowding_dist = value % 1 if value > -np.inf else 0.0
        rows = self._apply(np.where(np.isnan(merit), -np.inf, merit), k, **settings)
        return [individuals[row] for row in rows.tolist()]

    def batch(self, population: Population, k: int, **settings: Any) -> Population:
        return population[self._apply(population.merit, k, **settings)]

    @staticmethod
    def adapt(select: Any, search: Search, population: Population, k: int) -> Population:
        chosen = select(population.to_individuals(search.origin), k)
        if not len(chosen):
            raise ValueError("`select` chose no individual. DEAP's selRoulette needs positive fitness.")
        return search.read(chosen)[np.arange(k) % len(chosen)]  # some of DEAP's selections return too few


class Move(Operator):
    """For `move(particle, leader)`, which reads `particle.best` and updates `particle.speed`.

    A function `move(swarm, bests, leaders, space, rng)` changes `swarm.genomes` and `swarm.trait("speed")`.
    """

    __slots__ = ()
    alias, catalogue = "move", MOVES + REAL_MOVES

    def __call__(self, particle: Any, leader: Any, **settings: Any) -> tuple[Any]:
        best = getattr(particle, "best", None)
        trio = particle, particle if best is None else best, leader
        self._write(
            (particle,),
            self.batch(*(Population.from_individuals([one], self.search.space) for one in trio), **settings),
        )
        return (particle,)

    def batch(self, swarm: Population, bests: Population, leaders: Population, **settings: Any) -> Population:
        self._apply(swarm, bests, leaders, self.search.space, **settings)
        return swarm

    @staticmethod
    def adapt(move: Any, search: Search, swarm: Population, *guides: Population) -> Population:
        moved = []
        swarm.trait("speed")
        rows = zip(*(group.to_individuals(search.origin) for group in (swarm, *guides)), strict=True)
        for particle, best, leader in rows:
            particle.best = best
            returned = move(particle, leader)  # DEAP's own example moves in place and returns nothing
            moved.append(returned[0] if isinstance(returned, tuple) else particle)
        return Population.from_individuals(moved, search.space)
