"""A search: a problem, a strategy and a seed, bound to the toolbox whose slots it runs."""

from __future__ import annotations

import math
import secrets
from collections import Counter
from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from types import NoneType
from typing import Any, Self

import numpy as np
from deap.base import Toolbox

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs._utils.naming import name_of
from deap_fs.evolution.lineage import Lineage
from deap_fs.evolution.state import State
from deap_fs.evolution.strategy import (
    DEFAULT_HORIZON,
    Strategy,
    configured,
    plain_settings_of,
    population_size_of,
)
from deap_fs.spaces import Problem

#: Failures, with no success before them, after which a search gives up.
HOPELESS = 30


class Origin:
    """The way from an individual to its search, for code that DEAP hands only individuals.

    Copies share it and pickles drop it, so that no data set travels with an individual.
    """

    def __init__(self, search: Search, lineage: Lineage | None = None) -> None:
        self.search = search
        #: None for individuals that the search's own loop made.
        self.lineage = lineage

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return NoneType, ()


class Search:
    """What a toolbox's slots share. It is the toolbox's `search` attribute."""

    #: The estimator whose fit runs this search, if any.
    estimator: Any = None
    #: The seed of that fit, and the number of this search within it.
    place_in_fit: tuple[int, int] | None = None

    def __init__(self, toolbox: Toolbox, problem: Problem, strategy: Strategy, seed: int | None) -> None:
        self.toolbox = toolbox
        self.problem = problem
        self.space = problem.space
        self._configured = configured(strategy, self.space)
        #: The names, as in `parameters`, of the strategy's settings that were left to their defaults.
        self.unset = {f"strategy.{name}" for name, value in strategy.get_params().items() if value is None}
        if strategy.horizon is None:
            self.unset.add("strategy.horizon")
        self.is_seeded = seed is not None
        self.seed = secrets.randbits(32) if seed is None else check_int("seed", seed, least=0)
        self.rng = np.random.default_rng(self.seed)
        #: What `register` put in each slot.
        self.installed: dict[str, Any] = {}
        #: Our own objects for two of them, whatever has been registered over those.
        self.evaluator: Any = None
        self.generate_slot: Any = None
        #: By slot, where the space has parts: the schedule of how often each part is varied.
        self.part_rates: dict[str, dict[str, Any]] = {}
        #: What a strategy has to say beyond its settings.
        self.extra_parameters: dict[str, Any] = {}
        self.strategy = copy(self._configured)
        self.state = State()
        self._budget: int | None = None
        #: While a `Loop` runs, this gives its evaluations so far.
        self.spent_by_loop: Callable[[], int] | None = None
        self._connect()

    def _connect(self) -> None:
        self.origin = Origin(self)
        #: For individuals of the user's own class, in a loop other than ours.
        self.foreign_origin = Origin(self, Lineage(self.population_size))
        #: By slot: the batch whose members a user's function is being called with, one by one.
        self.batches: dict[str, Any] = {}
        #: How often each of our operators has run, so that a log can name those that did.
        self.operator_calls: Counter[Any] = Counter()

    def __getstate__(self) -> dict[str, Any]:
        local = ("origin", "foreign_origin", "batches", "operator_calls", "estimator")
        return {name: value for name, value in vars(self).items() if name not in local}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()

    @staticmethod
    def of(toolbox: Toolbox) -> Search:
        search = getattr(toolbox, "search", None)
        if not isinstance(search, Search):
            raise TypeError("This toolbox holds no search. Fill it with deap_fs.register or make_toolbox.")
        return search

    def check_toolbox(self, toolbox: Toolbox) -> None:
        if toolbox is not self.toolbox:
            raise ValueError("This toolbox shares its search with another. Fill it with deap_fs.register.")

    def restart(self) -> None:
        """Go back to the seed. Operators hold the generator, so it is set back and not replaced."""
        self.rng.bit_generator.state = np.random.default_rng(self.seed).bit_generator.state
        self.strategy = copy(self._configured)
        self.state = State()
        self.operator_calls.clear()
        self.foreign_origin = Origin(self, Lineage(self.population_size))

    def origin_of_newcomers(self, count: int) -> Origin:
        """For individuals that no operator has made. As many as started the last run start another."""
        lineage = self.foreign_origin.lineage
        assert lineage is not None
        lineage.welcome(count)
        return self.foreign_origin

    def reconfigure(self, settings: dict[str, Any]) -> None:
        """Give some of the strategy's settings other values."""
        self._configured = configured(copy(self._configured).set_params(**settings), self.space)
        self._configured.set_params(**settings)  # a None among them is meant, and takes no default
        self.strategy = copy(self._configured)
        self.plan_for(self._budget)

    @property
    def population_size(self) -> int:
        return population_size_of(self.strategy)

    def plan_for(self, budget: int | None) -> None:
        """Settle a horizon that goes by the budget."""
        self._budget = budget
        size = self.strategy._generation_size
        if self.strategy.horizon == "budget" and budget and size:
            self.strategy.set_params(horizon=_last_generation(budget, size))

    @property
    def horizon(self) -> int:
        horizon = self.strategy.horizon
        if horizon != "budget":
            return horizon or DEFAULT_HORIZON
        if self._budget is None:
            raise ValueError('horizon="budget" needs a search with a budget. Give a number of generations.')
        spent = self.spent_by_loop() if self.spent_by_loop else self.state.stats.evaluations
        if not (self.state.generation and spent):
            return _last_generation(self._budget, self.population_size)
        # The strategy does not say how many genomes it asks for, so its generations until now tell.
        return _last_generation(self._budget, spent / self.state.generation)

    def progress(self, lineage: Lineage | None = None) -> float:
        """How far the operators' schedules have run, from 0 to 1: in our loop, or for this `lineage`."""
        if self.spent_by_loop and self._budget and self.strategy.horizon == "budget":
            return self.spent_by_loop() / self._budget
        generations = max(self.state.generation - 1, 0) if lineage is None else lineage.generations
        return min(generations / self.horizon, 1.0)

    @property
    def remembers_genomes(self) -> bool:
        """Whether anything may ask which genomes were evaluated. A key costs as much as a small network."""
        if not self.space.is_discrete:
            return False
        allows_repeats = self.strategy._is_ours and getattr(self.strategy, "unique", None) is False
        return not allows_repeats or self.problem.caches or self.space.count < math.inf

    @property
    def exhausted(self) -> bool:
        """Whether there is nothing left to try."""
        seen = len(self.state.stats.seen)
        return self.state.finished or (seen > 0 and seen >= self.space.count)

    @property
    def parameters(self) -> dict[str, Any]:
        """All that decides the course of the search, as plain values."""
        replaced = {
            alias: described(present)
            for alias, ours in self.installed.items()
            if (present := getattr(self.toolbox, alias, ours)) is not ours
        }
        own = {"seed": self.seed, "replaced_slots": replaced}
        settings = plain_settings_of(self.strategy, self.space.parts)
        return self.problem.parameters() | settings | self.extra_parameters | own

    def describe_operators(self, ran: Iterable[Any]) -> dict[str, str]:
        """By slot: the operators that the user has registered, and those of ours that `ran`."""
        slots = {alias: getattr(self.toolbox, alias, None) for alias in ("select", "mate", "mutate", "move")}
        operators = {
            alias: described(slot)
            for alias, slot in slots.items()
            if slot is not None and not hasattr(getattr(slot, "func", None), "spec")
        }
        for operator in ran:
            slot = slots[operator.alias]
            if getattr(slot, "func", None) is not operator:  # it is decorated
                slot = partial(operator)
            operators[operator.alias] = described(slot)
        return operators


def _last_generation(budget: int, size: float) -> int:
    return max(math.ceil(budget / size) - 1, 1)


def described(slot: Any) -> str:
    """The name of what a slot holds, with the settings that are bound to it."""
    operator = getattr(slot, "func", None)
    if operator is not None and hasattr(operator, "spec") and hasattr(operator, "settings"):
        return str(operator.spec.described(operator.spec.merged(operator.settings, slot.keywords)))
    return name_of(slot)


def all_failed(problem: Problem, genome: Array, count: int) -> ValueError:
    """The error for a search in which nothing could be scored, with the cause for `genome`."""
    return problem.failure_error(f"All {count} candidates failed.", genome)
