"""What all strategies share: settings in scikit-learn's manner, and what a search asks of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from deap.base import Toolbox
from numpy.random import Generator

from deap_fs import checks, limits
from deap_fs.arrays import Array
from deap_fs.evolution.operators.starts import uniform
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.spaces import Space

#: A number; a pair to run between over the horizon; or a function of the share of the horizon gone by.
Schedule: TypeAlias = float | tuple[float, float] | Callable[[float], float]


@dataclass(repr=False, eq=False)
class Strategy(ABC):
    """The settings of a search. A setting left at None takes the default that suits the space."""

    population_size: int = None  # type: ignore[assignment] # a search only sees the `resolved` copy
    #: Whether fitness is the pair of score and size.
    trades_off: ClassVar[bool] = False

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
        plain = {
            f"strategy.{name}": np.asarray(
                [value(step / 10) for step in range(11)] if callable(value) else value
            ).tolist()
            for name, value in self.get_params().items()
        }
        return {"strategy": type(self).__name__} | plain

    def resolved(self, space: Space) -> Self:
        """A checked copy with the defaults for `space` filled in."""
        strategy = replace(self)
        strategy._fill({"population_size": 50} | self._defaults(space))
        strategy._complete(space)
        return strategy

    def changed(self, settings: dict[str, Any], space: Space) -> Self:
        """A checked copy of a resolved strategy, with other values for some settings."""
        strategy = copy(self).set_params(**settings)
        strategy._complete(space)
        return strategy

    def _fill(self, defaults: dict[str, Any]) -> None:
        unset = {name for name, value in self.get_params().items() if value is None}
        vars(self).update({name: value for name, value in defaults.items() if name in unset})

    def _defaults(self, space: Space) -> dict[str, Any]:
        return {}

    def _complete(self, space: Space) -> None:
        """Refuse what cannot take effect, and fill in what follows from the other settings."""
        limits.check_population(checks.whole("population_size", self.population_size, least=2), space.size)

    def draw(self, space: Space, count: int, rng: Generator) -> Array:
        """Random genomes, for the `individual` slot."""
        return uniform(space, count, rng)

    def given(self, space: Space) -> Array:
        """The genomes with which the `population` slot starts."""
        return space.matrix([])

    def progress(self, generations: float) -> float:
        """How far schedules have run, from 0 to 1."""
        return 0.0

    def register(self, toolbox: Toolbox) -> None:  # noqa: B027 - the baselines have none
        """Register the operators that this strategy uses."""

    @abstractmethod
    def generate(self, search: Search) -> Population:
        """The next candidates. The matrices of the search's state stay as they are."""

    def accept(self, search: Search, candidates: Population) -> Population:
        """The population that follows from the evaluated `candidates`."""
        return candidates
