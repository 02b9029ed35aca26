"""The `evaluate` and `map` slots."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any, NoReturn, Protocol, Self
from weakref import WeakSet

import numpy as np

from deap_fs._utils.arrays import Array, rows_as_bytes
from deap_fs.evolution.lineage import Lineage
from deap_fs.evolution.population import OBJECTIVES, Population
from deap_fs.evolution.search import HOPELESS, Origin, Search, all_failed
from deap_fs.evolution.slots.base import Slot
from deap_fs.evolution.slots.conversion import (
    check_weights,
    genes_and_traits,
    read_evaluated,
    to_individuals,
    weights_of,
)
from deap_fs.evolution.slots.individuals import Individual, read_genes
from deap_fs.evolution.strategy import is_our_class
from deap_fs.spaces import Problem

#: A loop gives up after so many calls in a row, and so many individuals, that were all past the limits.
_CALLS_PAST_LIMITS = 4
_INDIVIDUALS_PAST_LIMITS = 100
_SINGLE_CALLS_PAST_LIMITS = 1000


class Listener(Protocol):
    """Is told of what `evaluate` is handed by a loop other than ours."""

    @property
    def allowance(self) -> float:
        """How many more individuals may be evaluated. A listener with a limit raises once it is reached."""

    def evaluated(self, batch: Population, individuals: Sequence[Any]) -> None: ...


def refuse_copy() -> NoReturn:
    raise ValueError(
        "A Loop cannot count evaluations in other processes, or in a copy of the toolbox. Use the toolbox "
        "that it is given, with our `map`, and n_jobs for more cores."
    )


class Evaluator(Slot):
    """The fitness of an individual, as a tuple. Pickled for a worker, it carries only the problem."""

    __slots__ = (
        "_failures",
        "_past_limits",
        "is_metered",
        "listeners",
        "multi_objective",
        "origin",
        "problem",
    )
    alias = "evaluate"

    def __init__(self, problem: Problem, origin: Origin | None, multi_objective: bool) -> None:
        self.problem = problem
        self.origin = origin
        self.multi_objective = multi_objective
        self.listeners: WeakSet[Listener] = WeakSet()
        #: Whether a `Loop` is running, which must count every evaluation.
        self.is_metered = False
        self._failures: int | None = 0  # None after the first success
        self._past_limits: list[int] = []

    def __reduce__(self) -> tuple[Any, ...]:
        if self.is_metered:
            refuse_copy()
        return type(self), (self.problem, self.origin, self.multi_objective)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """That of a copied toolbox belongs to the copy's search."""
        if self.is_metered:
            refuse_copy()
        twin = memo[id(self)] = type(self)(deepcopy(self.problem, memo), None, self.multi_objective)
        twin.origin = self.origin and Origin(deepcopy(self.origin.search, memo))
        return twin

    @staticmethod
    def of(search: Search) -> "Evaluator":
        evaluator: Evaluator = search.evaluator
        return evaluator

    @property
    def has_succeeded(self) -> bool:
        """Whether it has given any individual a finite fitness."""
        return self._failures is None

    def __call__(self, individual: Any) -> tuple[float, ...]:
        batch = self.origin and self.origin.search.batches.get("evaluate")
        values: tuple[float, ...] | None = None
        if batch and isinstance(individual, Individual):
            values = batch.values_of(individual, self)
        return values or self.each([individual])[0]

    def each(self, individuals: Sequence[Any]) -> list[tuple[float, ...]]:
        """The fitness of each individual, by one call of the problem."""
        if not individuals:
            return []
        weights = self._own_weights(individuals[0])
        if self.listeners:
            individuals = individuals[: int(min(self._allowance(), len(individuals)))]
        batch = self.batch(Population.of(read_genes(individuals, self.problem.space)))
        if self.origin:
            _mark(individuals, batch, self.origin.search)
        for listener in list(self.listeners):
            listener.evaluated(batch, individuals)
        self._give_up_if_hopeless(batch.genomes, batch.fitness)
        values = self.values_of(batch)
        if weights:  # a failure must rank last
            values = np.where(np.isinf(values), -np.inf * np.sign(weights[: values.shape[1]]), values)
        return list(map(tuple, values.tolist()))

    def values_of(self, batch: Population) -> Array:
        """DEAP's fitness values of an evaluated batch, which have the problem's own signs."""
        if self.multi_objective:
            return np.asarray(batch.traits[OBJECTIVES] * self.problem.objective_signs())
        return np.asarray(batch.fitness[:, None] * self.problem.sign)

    def values_by_row(self, genomes: Array) -> Callable[[int], tuple[float, ...] | None]:
        """A function that gives the fitness values of one of these feasible genomes."""
        problem = self.problem
        if problem.is_cheap:  # an evaluation that the decorator never asks for does no harm
            batch = self.batch(Population.of(genomes))
            rows = self.values_of(batch).tolist()
            fitness_of = batch.fitness.tolist().__getitem__
        elif self.multi_objective:
            return lambda row: None
        else:
            rows = None
            fitness_of = problem.fitness_by_row(genomes)

        def values(row: int) -> tuple[float, ...]:
            fitness = fitness_of(row)
            if math.isfinite(fitness):
                self._failures = None
                self._past_limits.clear()
            else:
                self._give_up_if_hopeless(genomes[[row]], np.array([-np.inf]))
            return (fitness,) if rows is None else tuple(rows[row])

        return values

    def _allowance(self) -> float:
        return min((listener.allowance for listener in self.listeners), default=np.inf)

    def _own_weights(self, individual: Any) -> tuple[float, ...] | None:
        """Its weights, if they give the direction to a function that declares none, as DEAP allows."""
        if not hasattr(individual, "fitness"):
            return None
        weights: tuple[float, ...] = individual.fitness.weights
        problem = self.problem
        if min(weights) < 0 and not (problem.has_direction or self.is_metered):
            if self.multi_objective and problem.trades_size:
                check_weights((1.0, *weights[1:]), problem, self.multi_objective)
            return weights
        check_weights(weights, problem, self.multi_objective)
        return None

    def _give_up_if_hopeless(self, genomes: Array, fitness: Array) -> None:
        if fitness.max() > -np.inf:
            self._failures = None
            self._past_limits.clear()
            return
        failed = genomes[self.problem.space.feasible(genomes)]
        if not len(failed):
            self._count_past_limits(len(genomes))
        elif self._failures is not None:
            self._failures += len(failed)
            if self._failures >= HOPELESS:
                raise all_failed(self.problem, failed[0], self._failures)

    def _count_past_limits(self, count: int) -> None:
        """The user's operators get a few generations to come within the limits."""
        self._past_limits.append(count)
        total = sum(self._past_limits)
        most = _INDIVIDUALS_PAST_LIMITS if count > 1 else _SINGLE_CALLS_PAST_LIMITS
        if len(self._past_limits) >= _CALLS_PAST_LIMITS and total >= most:
            self._past_limits.clear()
            raise ValueError(
                f"The last {total} individuals all lay outside the limits of the space, so none has a "
                "fitness. Keep them within its bounds, widen those, or run the toolbox with deap_fs.run, "
                "which repairs them."
            )

    def batch(self, population: Population) -> Population:
        if self.multi_objective:
            population.fitness, population.traits[OBJECTIVES] = self.problem.trade_off(population.genomes)
        elif self.problem.sign > 0:
            population.fitness = self.problem.fitness(population.genomes)
        else:
            population.fitness = -self.problem.fitness(population.genomes)
        if not is_our_class(type(self.problem)):
            population.fitness = np.where(np.isfinite(population.fitness), population.fitness, -np.inf)
        return population

    @classmethod
    def call(cls, search: Search, *arguments: Any) -> Any:
        if getattr(search.toolbox.map, "func", None) is map_population:
            return super().call(search, *arguments)
        return cls.adapt(search.toolbox.evaluate, search, *arguments)

    @staticmethod
    def adapt(evaluate: Any, search: Search, population: Population) -> Population:
        individuals = to_individuals(population, search.origin)
        results = list(search.toolbox.map(evaluate, individuals))
        # The genes are read again too, because a user's `evaluate` may repair them.
        if population.members is None and not search.strategy.multi_objective:
            evaluated = genes_and_traits(individuals, search.space, population)
            evaluated.fitness = _single_values(results, len(individuals)) * weights_of(search)[0]
            evaluated.fitness[~np.isfinite(evaluated.fitness)] = -np.inf
            return evaluated
        for individual, values in zip(individuals, results, strict=True):
            individual.fitness.values = values
        evaluated = read_evaluated(individuals, search, population)
        evaluated.members = population.members
        return evaluated


def _single_values(results: list[Any], count: int) -> Array:
    values = np.array(results, dtype=float)
    if values.size != count:
        raise ValueError(
            f"`evaluate` must return one value, but it returned {results[:1]}. Use NSGA2 for more."
        )
    return values.ravel()


def _mark(individuals: Sequence[Any], batch: Population, search: Search) -> None:
    """Let a logger find the individuals' search, and the genes with which the fittest was evaluated."""
    strangers = [
        each
        for each in individuals
        if getattr(each, "_origin", None) is None or each._origin.search is not search
    ]
    if len(strangers) == len(individuals) > 1:  # a new run of the user's own individuals starts
        search.foreign_origin = Origin(search, Lineage(len(individuals)))
    if strangers := [each for each in strangers if hasattr(each, "fitness")]:
        origin = search.origin_of_newcomers(len(strangers))
        for individual in strangers:
            individual._origin = origin
    row = int(batch.fitness.argmax())
    if hasattr(individuals[row], "fitness"):
        individuals[row].fitness.evaluated = (batch.genomes[row].copy(), float(batch.fitness[row]))


class _PreparedBatch:
    """The individuals that `map` is handing to a decorator, one by one.

    If the decorator calls our `evaluate` with one of them, most of the work is already done for them all.
    """

    def __init__(self, individuals: list[Any], search: Search) -> None:
        self._individuals = individuals
        self._search = search
        self._rows: dict[bytes, int] = {}
        self._values: Callable[[int], tuple[float, ...] | None] | None = None

    def values_of(self, individual: Any, evaluator: Evaluator) -> tuple[float, ...] | None:
        """None if the decorator has changed the genes, or if the usual path must see this evaluation."""
        if self._values is None:
            genomes = read_genes(self._individuals, self._search.space)
            rows = np.flatnonzero(self._search.space.feasible(genomes))
            genomes = genomes[rows]
            self._rows = dict(zip(rows_as_bytes(genomes), range(len(rows)), strict=True)) if len(rows) else {}
            self._values = evaluator.values_by_row(genomes)
        row = self._rows.get(individual.tobytes())
        return None if row is None else self._values(row)


def map_population(function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
    """Like `map`, but our own `evaluate` scores all the individuals in one call."""
    if len(iterables) != 1:
        return list(map(function, *iterables))
    individuals = list(iterables[0])
    if evaluator := getattr(Evaluator.own(function), "__self__", None):
        return list(evaluator.each(individuals))
    search = _search_to_prepare_for(individuals)
    if search is None:
        return list(map(function, individuals))
    search.batches["evaluate"] = _PreparedBatch(individuals, search)
    try:
        return list(map(function, individuals))
    finally:
        search.batches.pop("evaluate", None)


def _search_to_prepare_for(individuals: list[Any]) -> Search | None:
    if len(individuals) < 2 or len(set(map(type, individuals))) > 1:
        return None
    origin = individuals[0]._origin if isinstance(individuals[0], Individual) else None
    if origin is None or Evaluator.of(origin.search).listeners:
        return None
    return origin.search
