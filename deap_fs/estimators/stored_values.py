"""Plain data in a saved model, in place of values whose own state holds code, private parts or a cycle."""

import io
import pickle
import sys
from collections.abc import Callable
from typing import Any

import pandas as pd
from sklearn.utils.metadata_routing import MetadataRequest

from deap_fs._utils.distributions import description_of, distribution_of


class StoredValue:
    """Saving writes an instance as a call of this class, and that call gives the real value back."""

    description: tuple[Any, ...]

    def __new__(cls, kind: str, *data: Any) -> Any:
        return _BUILDERS[kind](*data)

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredValue, self.description


def with_stored_values(model: Any) -> Any:
    """A copy of `model` with a `StoredValue` for each such value, or `model` itself if it has none."""
    file = io.BytesIO()
    copier = _Copier(file)
    try:
        copier.dump(model)
    except (pickle.PicklingError, AttributeError, TypeError):  # saving refuses it too, and names the part
        return model
    if not copier.has_replaced:
        return model
    return pickle.loads(file.getvalue())


class _Copier(pickle.Pickler):
    """Pickling visits every part of a model. Its bytes never leave the memory of this process."""

    has_replaced = False

    def reducer_override(self, value: Any) -> Any:
        description = _described(value)
        if description is None:
            return NotImplemented
        self.has_replaced = True
        return _stand_in, description


def _stand_in(*description: Any) -> StoredValue:
    value = object.__new__(StoredValue)
    value.description = description
    return value


def _described(value: Any) -> tuple[Any, ...] | None:
    """The name of its builder, and that builder's arguments."""
    if isinstance(value, pd.DataFrame):
        return "frame", [column for _, column in value.items()], value.columns
    if isinstance(value, pd.Series):
        return "series", _values_of(value), value.index, value.name
    if isinstance(value, pd.Index):
        return "index", _values_of(value), value.name, isinstance(value, pd.RangeIndex)
    if isinstance(value, pd.Categorical):
        return "categorical", value.codes, value.dtype
    if isinstance(value, pd.CategoricalDtype):
        return "categories", value.categories, value.ordered
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return "array", value.to_numpy(object, na_value=None), str(value.dtype)
    if isinstance(value, MetadataRequest):
        methods = {name: part.requests for name, part in vars(value).items() if hasattr(part, "requests")}
        return "requests", methods
    if _is_instance(value, "polars", "Series"):
        return "polars series", value.name, value.to_list()
    if _is_instance(value, "scipy.interpolate", "BSpline"):
        return "spline", value.t, value.c, value.k, value.extrapolate
    if type(value).__module__.startswith("scipy.stats") and (description := description_of(value)):
        return "distribution", description
    return None


def _is_instance(value: Any, module: str, name: str) -> bool:
    """It imports nothing: a module that is not yet imported has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _values_of(labelled: Any) -> Any:
    if isinstance(labelled.dtype, pd.api.extensions.ExtensionDtype):
        return labelled.array
    return labelled.to_numpy()


def _index(values: Any, name: Any, is_range: bool) -> Any:
    if is_range and len(values):
        step = values[1] - values[0] if len(values) > 1 else 1
        return pd.RangeIndex(values[0], values[-1] + step, step, name=name)
    return pd.Index(values, name=name)


def _requests(methods: dict[str, dict[str, Any]]) -> MetadataRequest:
    request = MetadataRequest(owner="saved model")
    for method, requests in methods.items():
        vars(request)[method].requests.update(requests)
    return request


def _polars_series(name: str, values: list[Any]) -> Any:
    import polars  # only a model that was given such a series needs it

    return polars.Series(name, values)


def _spline(*data: Any) -> Any:
    from scipy.interpolate import BSpline  # it is slow to import

    return BSpline(*data)


#: A key never changes, since files hold it.
_BUILDERS: dict[str, Callable[..., Any]] = {
    "frame": lambda columns, names: pd.concat(columns, axis=1).set_axis(names, axis=1),
    "series": lambda values, index, name: pd.Series(values, index, name=name),
    "index": _index,
    "categorical": lambda codes, dtype: pd.Categorical.from_codes(codes, dtype=dtype),
    "categories": pd.CategoricalDtype,
    "array": pd.array,
    "requests": _requests,
    "polars series": _polars_series,
    "spline": _spline,
    "distribution": distribution_of,
}
