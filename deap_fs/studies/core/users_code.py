"""Finds the user's own code among a study's settings."""

from collections.abc import Iterator, Mapping
from functools import partial
from inspect import isroutine
from typing import Any

from deap_fs._utils.private_names import scorer_parts

#: The packages whose objects are told apart by their settings alone.
_KNOWN_PACKAGES = {"builtins", "deap_fs", "numpy", "pandas", "pathlib", "scipy", "sklearn"}


def holds_users_code(value: Any) -> bool:
    """Whether any part of `value` comes from a package that we do not know, such as the user's or DEAP."""
    return any(map(_is_users, _parts(value)))


def may_draw_globally(value: Any) -> bool:
    """Whether running any part of `value` may draw from `random` or `numpy.random`."""
    # Some of scikit-learn's functions do so too, such as `mutual_info_classif`.
    return any(_is_users(part) or isroutine(part) or _shuffles_unseeded(part) for part in _parts(value))


def functions_in(value: Any) -> list[Any]:
    """The functions among the parts of `value`, whose names alone do not tell them apart."""
    return list(filter(isroutine, _parts(value)))


def _parts(value: Any) -> Iterator[Any]:
    """`value`, and all that its settings hold."""
    if scorer := scorer_parts(value):
        value = scorer.function
    if isinstance(value, Mapping):
        inner = list(value.values())
    elif isinstance(value, list | tuple):
        inner = list(value)
    elif isinstance(value, partial):
        inner = [value.func, value.args, value.keywords]
    else:
        yield value
        inner = _settings(value)
    for each in inner:
        yield from _parts(each)


def _settings(value: Any) -> list[Any]:
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return []
    return list(value.get_params(deep=False).values())


def _is_users(part: Any) -> bool:
    module = getattr(part, "__module__", None) or type(part).__module__
    return str(module).partition(".")[0] not in _KNOWN_PACKAGES


def _shuffles_unseeded(part: Any) -> bool:
    """Whether it is a splitter that draws without a seed. Estimators get their seeds from the study."""
    if not hasattr(part, "get_n_splits") or not getattr(part, "shuffle", True):
        return False
    return getattr(part, "random_state", 0) is None
