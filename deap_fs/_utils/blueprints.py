"""Models and strategies as JSON values from which they can be built again. Of code, only names are kept."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from types import FunctionType
from typing import Any

import numpy as np

from deap_fs._utils.distributions import description_of, distribution_of
from deap_fs._utils.naming import name_of
from deap_fs._utils.private_names import OUTPUT_SETTING, SCORER_CLASS

#: The packages whose classes and functions a blueprint names. Those of any other are the user's code.
_PACKAGES = ("deap_fs", "sklearn")
#: Besides splitters, these are known by their attributes.
_PLAIN_OBJECTS = (SCORER_CLASS, "make_column_selector")
#: Of an estimator. They change no result, and `memory` would make a pipeline read pickles from a folder.
_OMITTED = ("n_jobs", "memory")
#: The settings by which a search over parameters sets those of its estimator.
_GRIDS = ("param_grid", "param_distributions", "params")


def _series(labels_and_values: list[Any]) -> Any:
    import pandas as pd

    labels, values = labels_and_values
    return pd.Series(values, labels)


_COLLECTIONS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "dict": dict,
    "set": set,
    "series": _series,
    "distribution": distribution_of,
}


def blueprint_of(value: Any) -> Any:
    """A number, text or list as it is; anything else as a mapping whose first key tells its kind."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list):
        return list(map(blueprint_of, value))
    if isinstance(value, tuple | range):
        return {"tuple": list(map(blueprint_of, value))}
    if isinstance(value, set | frozenset):
        return {"set": list(map(blueprint_of, value))}
    if isinstance(value, Mapping):
        return {"dict": [list(map(blueprint_of, pair)) for pair in value.items()]}
    if isinstance(value, slice):
        return {"slice": blueprint_of([value.start, value.stop, value.step])}
    if isinstance(value, np.ufunc):
        return {"ufunc": value.__name__}
    if isinstance(value, type) and issubclass(value, np.number | int | float):
        return {"dtype": np.dtype(value).name}
    if isinstance(value, FunctionType | type) and _is_known(value):
        return {"callable": value.__name__}
    if isinstance(value, type):
        return {"code": name_of(value)}
    if hasattr(value, "__array__") and not hasattr(value, "columns"):  # a DataFrame is data
        return _blueprint_of_array(value)
    return _blueprint_of_object(value)


def _blueprint_of_array(value: Any) -> dict[str, Any]:
    if hasattr(value, "to_dict"):  # a Series, whose labels may name columns
        return {"series": blueprint_of([list(value.keys()), np.asarray(value).tolist()])}
    array = np.asarray(value)
    if array.dtype.kind in "biuf":
        return {"array": array.tolist(), "type": array.dtype.name}
    return {"array": blueprint_of(array.tolist()), "type": "object"}


def _blueprint_of_object(value: Any) -> dict[str, Any]:
    kind = type(value)
    is_estimator = hasattr(value, "fit")
    if is_estimator and (kind.__name__ == "FrozenEstimator" or not _is_known(kind)):
        return {"code": kind.__name__}  # it may hold rows of data
    if hasattr(value, "get_params"):
        omitted = getattr(value, "_omitted_from_blueprint", ())
        params = value.get_params(deep=False) if is_estimator else value.get_params()
        settings = {name: blueprint_of(each) for name, each in params.items() if name not in omitted}
        role = "class" if _is_known(kind) else "code"
        blueprint = {role: kind.__name__, "settings": settings}
        if hasattr(value, OUTPUT_SETTING):
            blueprint["output"] = getattr(value, OUTPUT_SETTING).get("transform")
        return blueprint
    if hasattr(value, "ppf") and (description := description_of(value)):
        return {"distribution": blueprint_of(description)}
    if _is_known(kind) and _is_plain_object(kind):
        state = {name: blueprint_of(each) for name, each in vars(value).items()}
        return {"object": kind.__name__, "state": state}
    return {"code": name_of(value)}


def _is_plain_object(kind: type) -> bool:
    return hasattr(kind, "get_n_splits") or kind.__name__ in _PLAIN_OBJECTS


def _is_known(item: Any) -> bool:
    return str(item.__module__).partition(".")[0] in _PACKAGES


class Builder:
    """Builds values from blueprints. It imports nothing, so a blueprint cannot choose what code runs.

    Parameters
    ----------
    known : callable
        Gives the trusted class or function of a name, or None.
    supplied : mapping
        The user's objects, by the path of the setting that they stand in, such as `estimator__kernel`.
    """

    def __init__(self, known: Callable[[str], Any], supplied: Mapping[str, Any]) -> None:
        self._known = known
        self._supplied = supplied
        self._used: set[str] = set()

    def lacking(self, blueprint: Any, path: str = "") -> Iterator[tuple[str, str]]:
        """The path and the name of each piece of code that is neither trusted nor supplied."""
        name = self._foreign_name(blueprint)
        if name is not None and _key(path) not in self._supplied:
            yield _key(path), name
        if name is None or isinstance(self._supplied.get(_key(path)), type):
            for inner_path, part in _parts_of(blueprint, path):
                yield from self.lacking(part, inner_path)

    @property
    def unused(self) -> list[str]:
        """What was supplied for a setting that needed nothing."""
        return sorted(self._supplied.keys() - self._used)

    def build(self, blueprint: Any, path: str = "") -> Any:
        """The value. Nothing may be `lacking`."""
        if not isinstance(blueprint, list | dict):
            return blueprint
        if self._foreign_name(blueprint) is not None:
            self._used.add(_key(path))
            given = self._supplied[_key(path)]
            if isinstance(given, type) and isinstance(blueprint, dict) and "settings" in blueprint:
                return given(**self._built_settings(blueprint, path))
            if hasattr(given, "get_params"):
                return copy(given)
            return given
        if isinstance(blueprint, list):
            return [self.build(part, inner_path) for inner_path, part in _parts_of(blueprint, path)]
        return self._build_mapping(blueprint, path)

    def _build_mapping(self, blueprint: dict[str, Any], path: str) -> Any:
        role, content = next(iter(blueprint.items()))
        if role in _COLLECTIONS:
            return _COLLECTIONS[role](self.build(content, path))
        if role == "slice":
            return slice(*content)
        if role == "array":
            return np.array(content, dtype=blueprint["type"])
        if role == "dtype":
            return np.dtype(content).type
        if role == "ufunc":
            return vars(np)[content]
        known = self._known(content)
        if role == "callable":
            return known
        if role == "object":
            built = object.__new__(known)
            vars(built).update(self._built_settings(blueprint, path))
            return built
        built = known(**self._built_settings(blueprint, path))
        if "output" in blueprint:
            setattr(built, OUTPUT_SETTING, {"transform": blueprint["output"]})
        return built

    def _built_settings(self, blueprint: dict[str, Any], path: str) -> dict[str, Any]:
        parts = _settings_in(blueprint).items()
        settings = {name: self.build(part, f"{path}__{name}") for name, part in parts}
        return settings | {name: _without_omitted(settings[name]) for name in settings.keys() & _GRIDS}

    def _foreign_name(self, blueprint: Any) -> str | None:
        if not isinstance(blueprint, dict):
            return None
        role, name = next(iter(blueprint.items()))
        if role == "code":
            return str(name)
        if role == "ufunc" and not isinstance(vars(np).get(name), np.ufunc):
            return str(name)
        if role == "callable" and self._known(name) is None:
            return str(name)
        if role in ("class", "object") and not isinstance(self._known(name), type):
            return str(name)
        if role == "object" and not _is_plain_object(self._known(name)):
            return str(name)
        return None


def _key(path: str) -> str:
    return path.removeprefix("__") or "model"


def _settings_in(blueprint: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = blueprint.get("settings", blueprint.get("state", {}))
    if "code" in blueprint:
        return settings
    return {name: part for name, part in settings.items() if name not in _OMITTED}


def _without_omitted(grid: Any) -> Any:
    if isinstance(grid, dict):
        return {name: values for name, values in grid.items() if name.split("__")[-1] not in _OMITTED}
    if isinstance(grid, list | tuple):
        return list(map(_without_omitted, grid))
    return grid


def _parts_of(blueprint: Any, path: str) -> list[tuple[str, Any]]:
    """The blueprints inside one, with their paths."""
    if isinstance(blueprint, list):
        return [(f"{path}__{position}", part) for position, part in enumerate(blueprint)]
    if not isinstance(blueprint, dict):
        return []
    role, content = next(iter(blueprint.items()))
    if role in _COLLECTIONS:
        return [(path, content)]
    return [(f"{path}__{name}", part) for name, part in _settings_in(blueprint).items()]
