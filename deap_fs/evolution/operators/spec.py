"""An operator as users choose it: by name, or as a function of their own."""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import Parameter, signature
from numbers import Real
from typing import Any

import numpy as np

from deap_fs._utils.checks import check_choice
from deap_fs._utils.naming import name_of
from deap_fs.evolution.schedules import value_at
from deap_fs.spaces import Space

START_ARGUMENTS = ("space", "count", "rng")
_CONSTANTS = frozenset({bool, int, float, str, type(None), np.ndarray})


class OperatorSpec:
    """One of our operators.

    Parameters
    ----------
    name, function
    suits : str, optional
        The kind of space that it is for; by default any.
    trait : str, optional
        A trait that is passed to the function after the genomes.
    needs_peers : bool
        Whether it takes two other members' genomes as `peers`, when it is called for one individual or pair.
    needs_memory : bool
        Whether it takes a `memory` that lasts as long as the population, and the number of its `members`.
    **defaults
        All the settings that it has.
    """

    #: Whether it takes settings of any name.
    takes_any = False
    #: The columns of its trait.
    trait_width = 1
    #: Whether it runs an operator of its own on each part of a genome.
    is_partwise = False

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        suits: str | None = None,
        *,
        trait: str | None = None,
        needs_peers: bool = False,
        needs_memory: bool = False,
        **defaults: Any,
    ) -> None:
        self.name = name
        self.function = function
        self.suits = suits
        self.trait = trait
        self.needs_peers = needs_peers
        self.needs_memory = needs_memory
        self.defaults = defaults

    @property
    def choice(self) -> Any:
        """What `find` takes to give this operator."""
        return self.name

    @property
    def bound_defaults(self) -> dict[str, Any]:
        """The defaults that must be passed to the function."""
        return self.defaults

    def is_schedule(self, setting: str, value: Any) -> bool:
        return isinstance(value, tuple | list) or callable(value)

    @property
    def functions(self) -> list[Callable[..., Any]]:
        """The functions that do its work."""
        return [self.function]

    def merged(self, settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        """`settings`, with `overrides` in the place of some."""
        return settings | overrides

    def filtered(self, settings: dict[str, Any], is_kept: Callable[[Any], bool]) -> dict[str, Any]:
        """The settings whose values are to be kept."""
        return {name: value for name, value in settings.items() if is_kept(value)}

    def present_values(self, settings: dict[str, Any], progress: Callable[[], float]) -> dict[str, Any]:
        """`settings`, in which each schedule gives way to its present value."""
        if not _CONSTANTS.issuperset(map(type, settings.values())):
            for name, value in settings.items():
                if self.is_schedule(name, value):
                    settings[name] = value_at(value, progress())
        return settings

    #: The keywords with which its function is called.
    evaluated = present_values

    def damped(self, settings: dict[str, Any], damping: float) -> dict[str, Any]:
        """A shorter step, if it steps along differences by as much as suits our loop's strict selection."""
        if self.name == "difference" and settings["spread"] == self.defaults["spread"]:
            return {"spread": settings["spread"] * damping}
        return {}

    def described(self, settings: dict[str, Any]) -> str:
        """Its function and these settings, as logs show them."""
        return name_of(partial(self.function, **settings))


class FunctionSpec(OperatorSpec):
    """A user's matrix function. Its settings are its parameters after the standard `arguments`."""

    def __init__(self, setting: str, function: Callable[..., Any], arguments: tuple[str, ...]) -> None:
        super().__init__(name_of(function), function)
        if _is_deaps(function) or not _takes(function, len(arguments)):
            raise ValueError(
                f"{setting} must be a function of ({', '.join(arguments)}), but {self.name} is not. "
                "Register a function of individuals, such as one of DEAP's, in the toolbox instead."
            )
        for parameter in list(signature(function).parameters.values())[len(arguments) :]:
            if parameter.kind is Parameter.VAR_KEYWORD:
                self.takes_any = True
            elif parameter.kind is not Parameter.VAR_POSITIONAL:
                self.defaults[parameter.name] = parameter.default

    @property
    def choice(self) -> Callable[..., Any]:
        return self.function

    def damped(self, settings: dict[str, Any], damping: float) -> dict[str, Any]:
        return {}

    @property
    def bound_defaults(self) -> dict[str, Any]:
        return {}

    def is_schedule(self, setting: str, value: Any) -> bool:
        """A function or a tuple of two numbers is, unless the parameter's default is something like it."""
        default = self.defaults.get(setting, Parameter.empty)
        if not (default is Parameter.empty or isinstance(default, Real | None)):
            return False
        is_pair = isinstance(value, tuple) and len(value) == 2 and all(isinstance(end, Real) for end in value)
        return is_pair or callable(value)


def _is_deaps(function: Any) -> bool:
    return str(getattr(getattr(function, "func", function), "__module__", "")).startswith("deap.")


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        signature(function).bind_partial(*range(count))
    except TypeError:
        return False
    return True


def find(
    setting: str,
    operator: Any,
    catalogue: Iterable[OperatorSpec],
    space: Space,
    arguments: tuple[str, ...] = START_ARGUMENTS,
) -> OperatorSpec:
    """The operator of this name among those that suit `space`; or else the user's function of `arguments`."""
    if callable(operator):
        return FunctionSpec(setting, operator, arguments)
    return check_choice(f"For {type(space).__name__}, {setting}", operator, suited(catalogue, space))


def suited(catalogue: Iterable[OperatorSpec], space: Space) -> dict[str, OperatorSpec]:
    """The operators that suit `space`, by name."""
    return {spec.name: spec for spec in catalogue if spec.suits is None or spec.suits in space.kinds}
