"""Matrix operators in the `mate`, `mutate`, `select` and `move` slots."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_fs.evolution.operators.crossover import CROSSOVERS
from deap_fs.evolution.operators.decoded import DECODED_CROSSOVERS, DECODED_MOVES, DECODED_MUTATIONS
from deap_fs.evolution.operators.integers import INTEGER_CROSSOVERS, INTEGER_MOVES, INTEGER_MUTATIONS
from deap_fs.evolution.operators.landscape import LANDSCAPE_CROSSOVERS, LANDSCAPE_MOVES
from deap_fs.evolution.operators.moves import MOVES
from deap_fs.evolution.operators.mutation import MUTATIONS
from deap_fs.evolution.operators.network_inputs import NETWORK_INPUT_MUTATIONS
from deap_fs.evolution.operators.reals import REAL_CROSSOVERS, REAL_MOVES, REAL_MUTATIONS
from deap_fs.evolution.operators.selection import SELECTIONS
from deap_fs.evolution.population import OBJECTIVES, Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.conversion import fitness_of, genes_and_traits, read_evaluated, to_individuals
from deap_fs.evolution.slots.individuals import read_genes
from deap_fs.evolution.slots.operator import Operator
from deap_fs.evolution.slots.varied_ahead import VariedAhead

_UNUSED = np.empty(0)  # variation does not look at fitness


class Crossover(Operator):
    """A matrix crossover for the `mate` slot: of one pair in DEAP's loops, and of all pairs in ours.

    Parameters
    ----------
    operator : str or callable
        One of ours by name, or a function `crossover(first, second, space, rng)` that crosses two matrices
        row by row, in place. For a `Joint`, a dict gives one to each part that it names.
    toolbox : deap.base.Toolbox
        The toolbox whose space and generator it uses.
    **settings
        Passed to the function. A tuple of two numbers, or a function, is a schedule.

    Examples
    --------
    >>> toolbox = fs.make_toolbox(fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20)), seed=0)
    >>> toolbox.register("mate", fs.Crossover("two_point", toolbox))
    >>> fs.run(toolbox, budget=1000).fitness
    20.0
    """

    __slots__ = ()
    alias = "mate"
    catalogue = CROSSOVERS + REAL_CROSSOVERS + LANDSCAPE_CROSSOVERS + DECODED_CROSSOVERS + INTEGER_CROSSOVERS
    rate = "crossover_rate"
    arguments = ("first", "second", "space", "rng")

    def __call__(self, first: Any, second: Any, **settings: Any) -> tuple[Any, Any]:
        ahead = self.search.batches.get("mate")
        if ahead and not settings and ahead.serve(self, (first, second)):
            return first, second
        space = self.search.space
        lineage = self._lineage_of(first)
        pair = Population(read_genes((first, second), space), _UNUSED)
        if lineage and self.spec.damped(self.settings, 1.0):
            lineage.note_parent(first)
            lineage.note_parent(second)
            settings = self.spec.damped(self.settings, lineage.damping) | settings
        self._apply(
            (pair.genomes[:1], pair.genomes[1:], space), settings | self._peers(pair, lineage), lineage
        )
        self._write((first, second), pair, lineage)
        return first, second

    def batch(self, first: Population, second: Population, **settings: Any) -> tuple[Population, Population]:
        self._apply((first.genomes, second.genomes, self.search.space), settings)
        return first, second

    @staticmethod
    def adapt(mate: Any, search: Search, first: Population, second: Population) -> tuple[Population, ...]:
        pairs = VariedAhead(search, (first, second), 2, first.genomes).map("mate", mate)
        return tuple(genes_and_traits(side, search.space, first) for side in zip(*pairs, strict=True))


class Mutation(Operator):
    """A matrix mutation for the `mutate` slot: of one individual in DEAP's loops, and of all in ours.

    Parameters
    ----------
    operator : str or callable
        One of ours by name, or a function `mutation(genomes, space, rng)` that mutates each row, in place.
        For a `Joint`, a dict gives one to each part that it names.
    toolbox : deap.base.Toolbox
        The toolbox whose space and generator it uses.
    **settings
        Passed to the function. A tuple of two numbers, or a function, is a schedule.

    Examples
    --------
    >>> def flip(genomes, space, rng, columns):
    ...     genomes[:, columns] ^= rng.random((len(genomes), len(columns))) < 0.5
    >>> toolbox = fs.make_toolbox(fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20)), seed=0)
    >>> toolbox.register("mutate", fs.Mutation(flip, toolbox, columns=[3, 7, 9]))
    >>> fs.run(toolbox, budget=1000).fitness
    20.0
    """

    __slots__ = ()
    alias = "mutate"
    catalogue = MUTATIONS + REAL_MUTATIONS + DECODED_MUTATIONS + INTEGER_MUTATIONS + NETWORK_INPUT_MUTATIONS
    rate = "mutation_rate"
    arguments = ("genomes", "space", "rng")

    def __call__(self, individual: Any, **settings: Any) -> tuple[Any]:
        ahead = self.search.batches.get("mutate")
        if ahead and not settings and ahead.serve(self, (individual,)):
            return (individual,)
        lineage = self._lineage_of(individual)
        if self.spec.trait:
            alone = genes_and_traits([individual], self.search.space)
        else:
            alone = Population(read_genes((individual,), self.search.space), _UNUSED)
        self._apply(self._arguments_for(alone), settings, lineage)
        self._write((individual,), alone, lineage)
        return (individual,)

    def batch(self, population: Population, **settings: Any) -> Population:
        self._apply(self._arguments_for(population), settings)
        return population

    def _arguments_for(self, population: Population) -> tuple[Any, ...]:
        if self.spec.trait:
            trait = population.trait(self.spec.trait, self.spec.trait_width)
            return population.genomes, trait, self.search.space
        return population.genomes, self.search.space

    @staticmethod
    def adapt(mutate: Any, search: Search, population: Population) -> Population:
        search.space.repair(population.genomes, search.rng)  # crossover may have left the limits
        results = VariedAhead(search, (population,), 1, population.genomes).map("mutate", mutate)
        return genes_and_traits([result[0] for result in results], search.space, population)


class Selection(Operator):
    """A selection for the `select` slot, written over a vector of fitness.

    Parameters
    ----------
    operator : str or callable
        One of ours by name, or a function `selection(fitness, k, rng)` that returns `k` positions. Higher
        fitness is better there, whatever the problem's sign.
    toolbox : deap.base.Toolbox
        The toolbox whose generator it uses.
    **settings
        Passed to the function. A tuple of two numbers, or a function, is a schedule.

    Examples
    --------
    >>> toolbox = fs.make_toolbox(fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20)), seed=0)
    >>> toolbox.register("select", fs.Selection("tournament", toolbox, size=5))
    >>> fs.run(toolbox, budget=1000).fitness
    20.0
    """

    __slots__ = ()
    alias = "select"
    catalogue = SELECTIONS
    arguments = ("fitness", "k", "rng")

    def __call__(self, individuals: Sequence[Any], k: int, **settings: Any) -> list[Any]:
        ranking = fitness_of(individuals)
        merit = ranking.merit
        if OBJECTIVES in ranking.traits:  # as after selNSGA2, for selTournamentDCD
            for individual, value in zip(individuals, merit.tolist(), strict=True):
                individual.fitness.crowding_dist = value % 1 if value > -np.inf else 0.0
        lineage = self._lineage_of(individuals[0]) if len(individuals) else None
        rows = self._apply((np.where(np.isnan(merit), -np.inf, merit), k), settings, lineage)
        return [individuals[row] for row in np.asarray(rows).tolist()]

    def batch(self, population: Population, k: int, **settings: Any) -> Population:
        return population[np.asarray(self._apply((population.merit, k), settings))]

    @staticmethod
    def adapt(select: Any, search: Search, population: Population, k: int) -> Population:
        chosen = select(to_individuals(population, search.origin), k)
        if not len(chosen):
            raise ValueError("`select` chose no individual. DEAP's selRoulette needs positive fitness.")
        # Some of DEAP's selections return too few.
        return read_evaluated(chosen, search, population)[np.arange(k) % len(chosen)]


class Move(Operator):
    """A swarm's rule for the slot `move(particle, leader)`, which reads `particle.best` and sets its `speed`.

    Parameters
    ----------
    operator : str or callable
        One of ours by name, or a function `move(swarm, bests, leaders, space, rng)`. Its first three
        arguments are `Population` objects, and it changes `swarm.genomes` and `swarm.trait("speed")` in
        place. For a `Joint`, a dict gives one to each part that it names.
    toolbox : deap.base.Toolbox
        The toolbox whose space and generator it uses.
    **settings
        Passed to the function. A tuple of two numbers, or a function, is a schedule.

    Examples
    --------
    >>> def bare_bones(swarm, bests, leaders, space, rng):
    ...     middle = (bests.genomes + leaders.genomes) / 2
    ...     swarm.genomes[:] = rng.normal(middle, abs(bests.genomes - leaders.genomes))
    >>> problem = fs.Objective(lambda x: (x**2).sum(axis=1), fs.Reals(3, -5, 5), minimize=True)
    >>> toolbox = fs.make_toolbox(problem, "pso", seed=0)
    >>> toolbox.register("move", fs.Move(bare_bones, toolbox))
    >>> fs.run(toolbox, budget=2000).fitness < 1e-6
    True
    """

    __slots__ = ()
    alias = "move"
    catalogue = MOVES + REAL_MOVES + LANDSCAPE_MOVES + DECODED_MOVES + INTEGER_MOVES
    arguments = ("swarm", "bests", "leaders", "space", "rng")

    def __call__(self, particle: Any, leader: Any, **settings: Any) -> tuple[Any]:
        best = getattr(particle, "best", None)
        trio = particle, particle if best is None else best, leader
        ahead = self.search.batches.get("move")
        if ahead and not settings and ahead.serve(self, trio):
            return (particle,)
        space = self.search.space
        lineage = self._lineage_of(particle)
        swarm, bests, leaders = (genes_and_traits([one], space) for one in trio)
        for group, one in zip((swarm, bests, leaders), trio, strict=True):
            if hasattr(one, "fitness"):
                group.fitness = fitness_of([one]).fitness
        self._apply((swarm, bests, leaders, space), settings | self._peers(bests, lineage), lineage)
        self._write((particle,), swarm, lineage)
        return (particle,)

    def batch(self, swarm: Population, bests: Population, leaders: Population, **settings: Any) -> Population:
        self._apply((swarm, bests, leaders, self.search.space), settings)
        return swarm

    @staticmethod
    def adapt(
        move: Any, search: Search, swarm: Population, bests: Population, leaders: Population
    ) -> Population:
        def move_one(particle: Any, best: Any, leader: Any) -> Any:
            particle.best = best
            returned = move(particle, leader)  # DEAP's own example moves in place and returns nothing
            return returned[0] if isinstance(returned, tuple) else particle

        swarm.trait("speed")
        moved = VariedAhead(search, (swarm, bests, leaders), 1, bests.genomes).map("move", move_one)
        return genes_and_traits(moved, search.space, swarm)


OPERATOR_SLOTS = (Selection, Crossover, Mutation, Move)
