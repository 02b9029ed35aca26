"""Checks of settings, which all word their errors in the same way."""

import math
from collections.abc import Mapping
from importlib import import_module
from numbers import Integral, Real
from typing import Any, TypeVar

T = TypeVar("T")


def check_int(name: str, value: Any, least: int = 1) -> int:
    """`value` as an int, if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_float(name: str, value: Any, low: float = 0.0, high: float = math.inf) -> float:
    """`value` as a float, if it is finite and lies from `low` to `high`."""
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        if math.isfinite(high):
            span = f" from {low:g} to {high:g}"
        elif math.isfinite(low):
            span = f" of at least {low:g}"
        else:
            span = ""
        raise ValueError(f"{name} must be a finite number{span}, not {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, options: Mapping[str, T]) -> T:
    """The option that `value` names."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return options[value]


def import_extra(module: str, name: str) -> Any:
    """Import a module that comes with one of our extras."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        advice = f'This needs the package {module}. In a clone of deap_fs, run: pip install ".[{name}]"'
        raise ModuleNotFoundError(advice) from error
