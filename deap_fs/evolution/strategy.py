"""The base of every strategy, ours and the user's."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from copy import copy, deepcopy
from functools import cache, lru_cache
from inspect import Parameter, signature
from typing import Any, ClassVar, Literal, Self

import numpy as np
from deap.base import Toolbox

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice, check_int
from deap_fs._utils.naming import name_of
from deap_fs.evolution.context import Context
from deap_fs.spaces import Space

DEFAULT_HORIZON = 60
_DEFAULT_POPULATION_SIZE = 50


class Strategy(ABC):
    """An algorithm that proposes genomes and learns from their fitness. Subclass it to write your own.

    Give it an ordinary `__init__` that stores each argument under its own name, as in scikit-learn. Write
    `ask`, and usually `tell`. Keep all that changes in `context.memory`, and draw only from `context.rng`.
    It then works in every loop, estimator and study, and with checkpoints.

    Attributes
    ----------
    horizon : int, "budget" or None
        The generations over which `context.progress` and schedules run; 60 by default. "budget" ends them
        with the budget, which is what a study uses if the horizon is not set.
    multi_objective : bool
        Set this on the class if `tell` reads several objectives from `context.traits["objectives"]`.

    Examples
    --------
    >>> class PBIL(fs.Strategy):
    ...     def __init__(self, population_size=50, rate=0.1):
    ...         self.population_size = population_size
    ...         self.rate = rate
    ...
    ...     def ask(self, context):
    ...         chances = context.memory.setdefault("chances", np.full(context.space.size, 0.5))
    ...         return context.rng.random((self.population_size, len(chances))) < chances
    ...
    ...     def tell(self, context, genomes, fitness):
    ...         chances = context.memory["chances"]
    ...         chances += self.rate * (genomes[fitness.argmax()] - chances)
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(30))
    >>> fs.run(fs.make_toolbox(problem, PBIL(), seed=0), budget=2000).fitness
    30.0
    """

    horizon: int | Literal["budget"] | None = None
    multi_objective: ClassVar[bool] = False
    #: The settings that may be schedules. A function in one of these is logged by its values.
    _schedules: ClassVar[frozenset[str]] = frozenset()
    #: Whether one of ours keeps or changes the arrays that `ask` returns and that `tell` gets.
    _keeps_candidates: ClassVar[bool] = True

    @abstractmethod
    def ask(self, context: Context) -> Array:
        """The next genomes to evaluate, one in each row. The loop brings them within the space's limits."""

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:  # noqa: B027 - optional
        """Learn from the evaluated genomes. Higher fitness is better, and a failure is minus infinity."""

    def configure(self, space: Space) -> None:  # noqa: B027 - optional
        """Fill in defaults that depend on the space, and refuse bad settings. It is called on a copy."""

    def register(self, toolbox: Toolbox) -> None:  # noqa: B027 - optional
        """Register the operators that `ask` calls through the context, so that users can replace them."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings: the arguments of its own `__init__`, and of those that it inherits."""
        names = {name: None for kind in type(self).__mro__ for name in _arguments_of(kind)}
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def set_params(self, **params: Any) -> Self:
        """Change settings, and return the strategy."""
        known = self.get_params() | {"horizon": self.horizon}
        for name in params:
            check_choice(f"A setting of {type(self).__name__}", name, known)
        for name, value in (_derived_by_init(self, params) | params).items():
            object.__setattr__(self, name, value)  # a frozen dataclass may be swept too
        return self

    @property
    def _is_ours(self) -> bool:
        """Ours never change in place what observers hold, and so need no copies of it."""
        return is_our_class(type(self))

    @property
    def _needs_copies(self) -> bool:
        """Whether the loop and the strategy must each have their own candidates."""
        return self._keeps_candidates or not self._is_ours

    @property
    def _generation_size(self) -> int | None:
        """The evaluations of a generation, if they are known beforehand."""
        if is_ours(type(self).ask):
            return getattr(self, "population_size", None)
        return None

    def __sklearn_clone__(self) -> Self:
        return deepcopy(self)  # a strategy holds only settings, of which `__init__` may not take all

    def __repr__(self) -> str:
        defaults: dict[str, Any] = {}
        for kind in reversed(type(self).__mro__):
            defaults |= _arguments_of(kind)
        params = self.get_params().items()
        shown = {name: _shown(value) for name, value in params if repr(value) != repr(defaults[name])}
        return f"{type(self).__name__}({', '.join(f'{name}={text}' for name, text in shown.items())})"


@cache
def _arguments_of(kind: type) -> dict[str, Any]:
    """The named arguments of the `__init__` that this very class defines, with their defaults."""
    if "__init__" not in vars(kind) or kind is object:
        return {}
    parameters = list(signature(vars(kind)["__init__"]).parameters.values())[1:]
    unnamed = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return {each.name: each.default for each in parameters if each.kind not in unnamed}


def _owner_of_init(strategy: Strategy) -> type:
    return next(each for each in type(strategy).__mro__ if "__init__" in vars(each))


def _derived_by_init(strategy: Strategy, params: dict[str, Any]) -> dict[str, Any]:
    """The attributes that a user's `__init__` would set otherwise, had it been given `params`."""
    kind = type(strategy)
    owner = _owner_of_init(strategy)
    present = strategy.get_params()
    names = _arguments_of(owner).keys()
    if is_ours(owner) or not present.keys() >= names or not present.keys() & params.keys():
        return {}
    try:  # it may pass **keywords on to its base class
        before = vars(kind(**present))
    except TypeError:
        present = {name: present[name] for name in names}
        before = vars(kind(**present))
    after = vars(kind(**{name: params.get(name, value) for name, value in present.items()}))
    return {name: value for name, value in after.items() if repr(value) != repr(before.get(name))}


def is_ours(item: Any) -> bool:
    """Whether a class or function is part of this package."""
    return str(getattr(item, "__module__", "")).partition(".")[0] == "deap_fs"


is_our_class = lru_cache(is_ours)  # the loop asks several times in each generation


def _shown(value: Any) -> str:
    """The same text in every process."""
    if callable(value):
        return name_of(value)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def configured(strategy: Strategy, space: Space) -> Strategy:
    """A checked copy, with the defaults for `space` filled in."""
    strategy = copy(strategy)
    strategy.configure(space)
    if strategy.horizon not in (None, "budget"):
        check_int('horizon, unless it is "budget",', strategy.horizon)
    return strategy


def population_size_of(strategy: Strategy) -> int:
    return getattr(strategy, "population_size", None) or _DEFAULT_POPULATION_SIZE


def with_horizon_of_budget(strategy: Strategy) -> Strategy:
    """A strategy whose schedules end with the budget, unless it has a horizon of its own."""
    if strategy.horizon is not None:
        return strategy
    return copy(strategy).set_params(horizon="budget")


def plain_settings_of(strategy: Strategy, parts: Collection[str] = ()) -> dict[str, Any]:
    """Its name and settings as plain values, for logs and checkpoints. A dict by `parts` stays a dict."""
    settings = strategy.get_params()
    if not settings.keys() >= _arguments_of(_owner_of_init(strategy)).keys():
        settings |= vars(strategy)  # an argument is stored under another name
    if strategy.horizon is not None:
        settings["horizon"] = strategy.horizon
    plain = {"strategy": type(strategy).__name__}
    for name, value in settings.items():
        plain[f"strategy.{name}"] = _plain_setting(value, name in strategy._schedules, parts)
    return plain


def _plain_setting(value: Any, is_schedule: bool, parts: Collection[str]) -> Any:
    if parts and isinstance(value, dict) and value.keys() <= set(parts):
        return {name: _plain_setting(each, is_schedule, ()) for name, each in value.items()}
    if callable(value) and is_schedule:
        value = [value(step / 10) for step in range(11)]
    return _plain(value)


def _plain(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.generic) or (hasattr(value, "__len__") and hasattr(value, "tolist")):
        return value.tolist()
    return _shown(value)
