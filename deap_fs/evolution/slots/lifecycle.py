"""The `individual`, `population`, `generate` and `update` slots."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs.evolution.context import Context
from deap_fs.evolution.lineage import Lineage
from deap_fs.evolution.operators.partwise import operator_for
from deap_fs.evolution.operators.starts import STARTS
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Origin, Search
from deap_fs.evolution.slots.base import SearchSlot
from deap_fs.evolution.slots.conversion import (
    check_direction,
    genes_and_traits,
    read_evaluated,
    to_individuals,
)
from deap_fs.evolution.slots.individuals import write_genes
from deap_fs.evolution.slots.variation import OPERATOR_SLOTS, Selection

StartChoice = str | Callable[..., Array] | Mapping[str, Any]
_RESERVED = frozenset({"best", "fitness", "genomes"})


def _adopted(individuals: Sequence[Any], search: Search) -> Population:
    """Our loop keeps the genes and the attributes of the user's individuals, but not their class."""
    for individual in individuals:
        check_direction(individual, search)
    return genes_and_traits(individuals, search.space)


class IndividualSlot(SearchSlot):
    """A random individual, drawn by the named start or else by the space's own."""

    __slots__ = ("start",)
    alias = "individual"

    def __init__(self, search: Search, start: StartChoice | None = None) -> None:
        super().__init__(search)
        start = start or search.space.default_operators["start"]
        self.start = operator_for("start", start, STARTS, search.space)

    def __call__(self) -> Any:
        return to_individuals(self.batch(1), self.search.origin_of_newcomers(1))[0]

    def batch(self, count: int) -> Population:
        search = self.search
        limits.check_population(count, search.space.size)
        # A user's start may return the same matrix again.
        genomes = search.space.matrix(self.start.function(search.space, count, search.rng)).copy()
        search.space.repair(genomes, search.rng)
        return Population.of(genomes)

    @staticmethod
    def adapt(individual: Any, search: Search, count: int) -> Population:
        return _adopted([individual() for _ in range(count)], search)


class PopulationSlot(SearchSlot):
    """A list of `n` individuals: the `initial` genomes, and the rest from `individual`."""

    __slots__ = ("initial",)
    alias = "population"

    def __init__(self, search: Search, initial: Any = None) -> None:
        super().__init__(search)
        self.initial = search.space.matrix([] if initial is None else initial)

    def __call__(self, n: int | None = None) -> list[Any]:
        search = self.search
        count = search.population_size if n is None else n
        origin = Origin(search, Lineage(count))
        if IndividualSlot.own(search.toolbox.individual):
            return to_individuals(self.batch(count), origin)
        individuals = [search.toolbox.individual() for _ in range(count)]  # they keep the user's own class
        for individual, genome in zip(individuals, self.initial, strict=False):
            write_genes(individual, genome)
        for individual in individuals:
            if hasattr(individual, "fitness"):
                individual._origin = origin
        return individuals

    def batch(self, count: int, n: int | None = None) -> Population:
        count = count if n is None else n
        population: Population = IndividualSlot.call(self.search, count)
        given = self.initial[:count]
        population.genomes[: len(given)] = given
        return population

    @staticmethod
    def adapt(population: Any, search: Search, count: int) -> Population:
        has_size = "n" in getattr(population, "keywords", ())
        return _adopted(population() if has_size else population(n=count), search)


def register_start(toolbox: Toolbox, start: StartChoice | None, initial: Any) -> None:
    """Register how random genomes are drawn, and the genomes that generation 0 starts with."""
    search = Search.of(toolbox)
    toolbox.register("individual", IndividualSlot(search, start))
    toolbox.register("population", PopulationSlot(search, initial))


_BY_ALIAS = {slot.alias: slot for slot in (IndividualSlot, PopulationSlot, *OPERATOR_SLOTS)}


def _call_slot(search: Search, alias: str, *arguments: Any) -> Any:
    if not hasattr(search.toolbox, alias):
        raise ValueError(
            f"The toolbox has no `{alias}`. Register one there, or in the strategy's `register`."
        )
    return _BY_ALIAS[alias].call(search, *arguments)


def _context_of(search: Search) -> Context:
    is_replaced = not search.state.generation and not PopulationSlot.own(search.toolbox.population)
    slots = partial(_call_slot, search)
    is_shielded = not search.strategy._is_ours
    context = Context(search.space, search.rng, search.state, search.horizon, slots, is_replaced, is_shielded)
    if search.space.parts:
        context._may_compact = not is_shielded and _has_only_partwise_operators(search)
    return context


def _has_only_partwise_operators(search: Search) -> bool:
    """Whether no code of the user's will see whole genomes while they are varied."""
    for slot in OPERATOR_SLOTS:
        if hasattr(search.toolbox, slot.alias):
            operator = getattr(slot.own(getattr(search.toolbox, slot.alias)), "__self__", None)
            if operator is None or not (operator.spec.is_partwise or slot is Selection):
                return False
    return True


class GenerateSlot(SearchSlot):
    """The candidates of the next generation, as the strategy asks for them."""

    __slots__ = ("latest",)
    alias = "generate"

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        #: The last candidates, whose traits tell which attributes of individuals are matrices.
        self.latest: Population | None = None

    def __call__(self) -> list[Any]:
        return to_individuals(self.batch(), self.search.origin)

    def batch(self) -> Population:
        search = self.search
        context = _context_of(search)
        candidates = Population.of(_checked(search.strategy.ask(context), search))
        search.space.repair(candidates.genomes, search.rng)
        candidates.genomes = search.space.expanded(candidates.genomes)
        for name, values in context.traits.items():
            if name in _RESERVED:
                raise ValueError(f"A trait cannot have the name {name!r}, which individuals use themselves.")
            if len(values) != len(candidates):
                raise ValueError(f"The trait {name!r} has {len(values)} rows, for {len(candidates)} genomes.")
            candidates.traits[name] = np.asarray(values) if search.strategy._is_ours else np.array(values)
        self.latest = candidates
        return candidates

    @staticmethod
    def adapt(generate: Any, search: Search) -> Population:
        individuals = list(generate())
        if not individuals:
            raise ValueError("`generate` returned no individuals.")
        check_direction(individuals[0], search)
        candidates = genes_and_traits(individuals, search.space, _latest(search))
        outside = np.flatnonzero(~search.space.feasible(candidates.genomes))
        search.space.repair(candidates.genomes, search.rng)
        for row in outside:
            write_genes(individuals[row], candidates.genomes[row])
        candidates.members = individuals
        return candidates


def _latest(search: Search) -> Population | None:
    slot: GenerateSlot = search.generate_slot
    return slot.latest


def _checked(asked: Any, search: Search) -> Array:
    """The genomes as a matrix that the strategy will not change."""
    name = type(search.strategy).__name__
    if asked is None or not np.size(asked):
        raise ValueError(f"{name}.ask returned no genomes. To end a search, call context.stop() in tell.")
    try:
        genomes = search.space.proposed(asked)
    except ValueError as error:
        raise ValueError(f"{name}.ask returned genomes that do not suit the space. {error}") from None
    limits.check_population(*genomes.shape)
    if search.strategy._needs_copies:
        return genomes.copy()
    return genomes


class UpdateSlot(SearchSlot):
    """Tell the strategy of the evaluated candidates."""

    __slots__ = ()
    alias = "update"

    def __call__(self, individuals: Sequence[Any]) -> None:
        search = self.search
        candidates = read_evaluated(individuals, search, _latest(search))
        if np.isnan(candidates.fitness).any():
            raise ValueError("`update` needs evaluated individuals: set each one's fitness.values first.")
        if search.remembers_genomes:
            search.state.stats.seen.add(search.space.keys(candidates.genomes))
        self.batch(candidates)

    def batch(self, candidates: Population) -> None:
        search = self.search
        state = search.state
        context = _context_of(search)
        # Observers keep the candidates, and the strategy may change what it is given.
        context.traits = dict(candidates.traits) if search.strategy._is_ours else candidates.copy().traits
        if search.strategy._needs_copies:
            search.strategy.tell(context, candidates.genomes.copy(), candidates.fitness.copy())
        else:
            search.strategy.tell(context, candidates.genomes, candidates.fitness)
        if not state.is_population_set:
            state.population = Population(candidates.genomes, candidates.fitness, candidates.traits)
        state.generation += 1
        state.stats.seen.trim()

    @staticmethod
    def adapt(update: Any, search: Search, candidates: Population) -> None:
        state = search.state
        generation = state.generation
        update(to_individuals(candidates, search.origin))
        if state.generation == generation:  # it is no decorator of ours
            state.population = Population(candidates.genomes, candidates.fitness, candidates.traits)
            state.generation += 1
            state.is_whole = False
            state.stats.seen.trim()
