"""A search: a problem, a strategy and a seed, bound to the toolbox whose slots it runs."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np
from deap.base import Toolbox

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.individuals import Origin
from deap_fs.evolution.population import Population
from deap_fs.evolution.state import State, Tally
from deap_fs.naming import name_of
from deap_fs.spaces import Problem

if TYPE_CHECKING:
    from deap_fs.evolution.strategy import Strategy

#: Failures, with no success before them, after which a search gives up.
HOPELESS = 30


class Search:
    """What a toolbox's slots share. It is the toolbox's `search` attribute."""

    def __init__(self, toolbox: Toolbox, problem: Problem, strategy: Strategy, seed: int | None) -> None:
        self.toolbox, self.problem, self.space = toolbox, problem, problem.space
        self.strategy = strategy.resolved(self.space)
        #: The names, as in `parameters`, of the strategy's settings that were left to their defaults.
        self.unset = {f"strategy.{name}" for name, value in strategy.get_params().items() if value is None}
        self.is_seeded = seed is not None
        self.seed = secrets.randbits(32) if seed is None else checks.whole("seed", seed, least=0)
        self.rng = np.random.default_rng(self.seed)
        self.state = State()
        self.origin = Origin(self)
        #: What `register` put in each slot.
        self.installed: dict[str, Any] = {}
        #: With a checkpoint: the name under which loggers find its run again, and its history until now.
        self.key: str | None = None
        self.earlier: list[dict[str, float]] = []
        #: Tallies that count what `evaluate` is handed, for loggers of loops other than ours.
        self.listeners: WeakValueDictionary[int, Tally] = WeakValueDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("origin", "listeners")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, origin=Origin(self), listeners=WeakValueDictionary())

    @staticmethod
    def of(toolbox: Toolbox) -> Search:
        search = getattr(toolbox, "search", None)
        if not isinstance(search, Search):
            raise TypeError("This toolbox holds no search. Fill it with deap_fs.register or make_toolbox.")
        return search

    def restart(self) -> None:
        """Go back to the seed. Operators hold the generator, so it is set back and not replaced."""
        self.rng.bit_generator.state = np.random.default_rng(self.seed).bit_generator.state
        self.state, self.key, self.earlier = State(), None, []

    def now(self, setting: Any) -> Any:
        """A setting's present value: a pair runs linearly, and a function over 0 to 1, along the horizon."""
        if type(setting) is float or not (isinstance(setting, tuple | list) or callable(setting)):
            return setting
        generations = self.state.updates or self.state.handed / self.strategy.population_size
        progress = self.strategy.progress(max(generations - 1, 0))
        return setting(progress) if callable(setting) else setting[0] + progress * (setting[1] - setting[0])

    @property
    def exhausted(self) -> bool:
        """Whether there is nothing left to try."""
        seen = len(self.state.tally.seen)
        return self.state.finished or (seen > 0 and seen >= self.space.count)

    def read(self, individuals: Sequence[Any]) -> Population:
        """Evaluated individuals as a population. Of two objectives, the fitness is the penalised first."""
        population = Population.from_individuals(individuals, self.space)
        if self.strategy.trades_off:
            population.fitness -= self.problem.price(population.genomes)
        else:
            population.traits.pop("objectives", None)
        return population

    @property
    def parameters(self) -> dict[str, Any]:
        """All that decides the course of the search, as plain values."""
        replaced = {
            alias: _described(present)
            for alias, ours in self.installed.items()
            if (present := getattr(self.toolbox, alias, ours)) is not ours
        }
        return (
            self.problem.parameters()
            | self.strategy.parameters()
            | {"seed": self.seed, "replaced_slots": replaced}
        )


def _described(slot: Any) -> str:
    operator = getattr(slot, "func", None)
    if hasattr(operator, "settings") and hasattr(operator, "function"):  # one of ours, wrapped for the slot
        slot = partial(operator.function, **operator.settings | slot.keywords)  # type: ignore[union-attr]
    return name_of(slot)


def all_failed(problem: Problem, genome: Array, count: int) -> ValueError:
    """The error for a search in which nothing could be scored, with the cause for `genome`."""
    cause = problem.failure(genome)
    error = ValueError(f"All {count} candidates failed. The cause for one: {type(cause).__name__}: {cause}")
    error.__cause__ = cause
    return error
