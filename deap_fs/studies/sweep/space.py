"""The values that a sweep tries: checked, listed and named."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler

from deap_fs._utils.checks import check_int
from deap_fs._utils.plain import plain
from deap_fs.studies.core.users_code import holds_users_code


def checked_space(space: Any, samples: int | None, adaptive: bool) -> dict[str, Any]:
    """For each parameter, a list or a distribution."""
    if not isinstance(space, Mapping) or not space:
        raise ValueError('space must map parameters to values, such as {"penalty": [0.01, 0.1]}.')
    checked = {name: _checked_values(name, values) for name, values in space.items()}
    if samples is not None:
        check_int("samples", samples)
    elif adaptive or not _is_grid(checked):
        raise ValueError("An adaptive sweep, or one over distributions, needs the number of samples.")
    return checked


def _checked_values(name: str, values: Any) -> Any:
    if hasattr(values, "rvs"):
        return values
    if pd.api.types.is_list_like(values):
        values = list(values)
        if values:
            return values
    raise ValueError(f"The values of {name} must be a list or a SciPy distribution, not {values!r}.")


def _is_grid(space: dict[str, Any]) -> bool:
    return all(isinstance(values, list) for values in space.values())


def candidates_of(space: dict[str, Any], samples: int | None, seed: int) -> list[dict[str, Any]]:
    """The whole grid, or `samples` draws. Each has its parameters in the order of `space`."""
    if samples is None:
        candidates = ParameterGrid(space)
    else:
        if _is_grid(space):
            samples = min(samples, len(ParameterGrid(space)))
        candidates = ParameterSampler(space, samples, random_state=seed)
    return [{name: params[name] for name in space} for params in candidates]


def listed_values(space: dict[str, Any]) -> list[Any]:
    return [value for values in space.values() if isinstance(values, list) for value in values]


def with_params(model: Any, params: dict[str, Any]) -> Any:
    return clone(model).set_params(**clone(params, safe=False))


class Labeller:
    """Names the values of a space for the table and the journal, in the same way in every process."""

    def __init__(self, space: dict[str, Any]) -> None:
        self._as_text = {
            name
            for name, values in space.items()
            if isinstance(values, list) and not all(isinstance(value, Real) for value in values)
        }
        self._namesakes: dict[tuple[str, str], list[Any]] = {}

    def __call__(self, name: str, value: Any) -> Any:
        """Values with the user's code that share a name, such as two lambdas, are numbered as they come."""
        if name not in self._as_text:
            return plain(value)
        text = str(plain(value, whole=True))
        if not (callable(value) or holds_users_code(value)):
            return text
        namesakes = self._namesakes.setdefault((name, text), [])
        if id(value) not in map(id, namesakes):
            namesakes.append(value)
        number = 1 + list(map(id, namesakes)).index(id(value))
        if number == 1:
            return text
        return f"{text} #{number}"
