"""What all strategies share: settings in scikit-learn's manner, the start, and the removal of duplicates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeAlias

import numpy as np
from deap.base import Toolbox
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.operators.starts import STARTS, uniform
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.memory import keys_of
from deap_fs.spaces import Masks, Reals, Space

#: A number; a pair to run between over the horizon; or a function of the share of the horizon gone by.
Schedule: TypeAlias = float | tuple[float, float] | Callable[[float], float]

RETRIES = 8


@dataclass(repr=False, eq=False)
class Strategy(ABC):
    """The settings of a search. A setting left at None takes the default that suits the space.

    Parameters
    ----------
    population_size : int
    start : {"informed", "sparse", "uniform"}, optional
        How generation 0 is drawn.
    initial : array-like of shape (n, genes), optional
        Genomes to put in generation 0.
    unique : bool, optional
        Vary again each candidate that the search has met before. For masks and bit strings.
    horizon : int
        The generations over which schedules run. They then hold their last value.
    """

    population_size: int = 50
    start: str | None = None
    initial: ArrayLike | None = None
    unique: bool | None = None
    horizon: int = 60

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        for name in params:
            checks.choice(f"A setting of {type(self).__name__}", name, known)
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = type(self)().get_params()
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def parameters(self) -> dict[str, Any]:
        """The settings as plain values, for logs and checkpoints."""
        settings = self.get_params()
        for name, value in settings.items():
            if callable(value):
                settings[name] = [value(step / 10) for step in range(11)]
            else:
                settings[name] = np.asarray(value).tolist()
        return {"strategy": type(self).__name__} | {
            f"strategy.{name}": value for name, value in settings.items()
        }

    def resolved(self, space: Space) -> Self:
        """A checked copy with the defaults for `space` filled in."""
        defaults = self._defaults(space)
        strategy = replace(
            self, **{name: value for name, value in defaults.items() if getattr(self, name) is None}
        )
        strategy._check(space)
        return strategy

    def _defaults(self, space: Space) -> dict[str, Any]:
        return {"start": "informed" if isinstance(space, Masks) else "uniform", "unique": space.dtype is bool}

    def _check(self, space: Space) -> None:
        checks.whole("population_size", self.population_size, least=2)
        checks.whole("horizon", self.horizon)
        pick("start", self.start, STARTS, space)
        if self.unique and isinstance(space, Reals):
            raise ValueError("unique=True is for masks and bit strings, not real vectors.")
        if self.initial is not None:
            given = space.matrix(self.initial)
            if len(given) > self.population_size:
                raise ValueError(
                    f"initial has {len(given)} genomes, but population_size={self.population_size}."
                )
            repaired = given.copy()
            space.repair(repaired, np.random.default_rng(0))
            if outside := np.flatnonzero((repaired != given).any(axis=1)).tolist():
                raise ValueError(f"The initial genomes in rows {outside} break the problem's limits.")

    def _refuse(self, name: str, reason: str) -> None:
        if getattr(self, name) is not None:
            raise ValueError(f"{name} has no effect {reason}.")

    def draw(self, space: Space, count: int, rng: Generator) -> Array:
        genomes: Array = pick("start", self.start, STARTS, space)(space, count, rng)
        return genomes

    def renew(
        self, search: Search, candidates: Population, vary: Callable[[Array], Population] | None
    ) -> Population:
        """Bring `candidates` within the limits, and replace those met before by `vary(their rows)`."""
        space, rng = search.space, search.rng
        space.repair(candidates.genomes, rng)
        if not self.unique or vary is None:
            return candidates
        keys = keys_of(candidates.genomes)
        for attempt in range(RETRIES):
            if not len(rows := np.array(search.state.tally.seen.repeats(keys))):
                break
            # In a space small enough to exhaust, what is left may lie far from the population.
            anywhere = attempt >= RETRIES // 2 and space.count < np.inf
            varied = Population.of(uniform(space, len(rows), rng)) if anywhere else vary(rows)
            space.repair(varied.genomes, rng)
            candidates[rows] = varied
            for row, key in zip(rows.tolist(), keys_of(varied.genomes), strict=True):
                keys[row] = key
        return candidates

    @abstractmethod
    def register(self, toolbox: Toolbox, space: Space) -> None:
        """Register the operators that this strategy uses."""

    @abstractmethod
    def propose(self, search: Search, population: Population) -> Population:
        """The candidates that follow `population`, which stays as it is."""

    @abstractmethod
    def accept(self, search: Search, candidates: Population) -> Population:
        """The population that follows from the evaluated `candidates`."""


def pick(name: str, value: Any, operators: Mapping[str, tuple[Any, type[Space]]], space: Space) -> Any:
    """The operator that `value` names, among those that suit `space`."""
    suited = {key: function for key, (function, kind) in operators.items() if isinstance(space, kind)}
    return checks.choice(f"For {type(space).__name__}, {name}", value, suited)


def check_schedule(name: str, schedule: Any, high: float = np.inf) -> None:
    if callable(schedule):
        values = [schedule(progress) for progress in (0.0, 0.5, 1.0)]
    else:
        values = list(schedule) if isinstance(schedule, tuple | list) and len(schedule) == 2 else [schedule]
    for value in values:
        checks.number(name, value, high=high)
