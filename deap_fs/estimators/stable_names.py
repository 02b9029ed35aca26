"""The names of our classes in a saved model, which stay the same wherever the classes move."""

import io
import json
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from sklearn.base import BaseEstimator

import deap_fs
from deap_fs._utils.private_names import SKOPS_SCHEMA
from deap_fs.evolution.strategy import Strategy

_PACKAGE = "deap_fs"
#: What models hold besides our public estimators, strategies and splitters. A key never changes.
#: A class is imported only if a model holds it.
_OTHER_CLASSES: dict[str, str] = {
    "Front": "deap_fs.evolution.front.Front",
    "FinalEstimator": "deap_fs.validation.routing.FinalEstimator",
    "StoredValue": "deap_fs.estimators.stored_values.StoredValue",
    "OneHotText": "deap_fs.models.one_hot.OneHotText",
    "QuantileBins": "deap_fs.models.quantile_bins.QuantileBins",
    "BandProcess": "deap_fs.models.band_process.BandProcess",
    "FittedMembers": "deap_fs.estimators.spectra.members.FittedMembers",
    "SpectraMember": "deap_fs.estimators.spectra.members.SpectraMember",
    "ClippedTails": "deap_fs.estimators.automatic.tails.ClippedTails",
    "BlendMember": "deap_fs.estimators.automatic.members.Member",
    "StandardColumns": "deap_fs.estimators.standard_columns.StandardColumns",
    "Domain": "deap_fs.estimators.domain.region.Domain",
    "NamedInputPipeline": "deap_fs.estimators.inputs.NamedInputPipeline",
    "TunedKernelRidge": "deap_fs.models.kernel_ridge.regressor.TunedKernelRidge",
}

#: The module and the name of a class.
_Place = tuple[str, str]


def storable_classes() -> dict[str, type]:
    """Our classes that a model may hold, by their stable names. A public class has its public name."""
    return {name: kind for name in (*_OTHER_CLASSES, *dir(deap_fs)) if (kind := storable_class(name))}


def storable_class(name: str) -> type | None:
    """The one of this stable name, if there is one. No other class is imported."""
    if name in _OTHER_CLASSES:
        return cast(type, resolve_name(_OTHER_CLASSES[name]))
    if name in dir(deap_fs) and _is_storable(kind := getattr(deap_fs, name)):
        return cast(type, kind)
    return None


def stable_name_of(path: str) -> str | None:
    """Of the storable class that has this module and name. No other class is imported."""
    by_path = {other: name for name, other in _OTHER_CLASSES.items()}
    name = by_path.get(path, path.rpartition(".")[2])
    kind = storable_class(name)
    if kind and ".".join(_place_of(kind)) == path:
        return name
    return None


def _is_storable(kind: Any) -> bool:
    if not isinstance(kind, type):
        return False
    return issubclass(kind, BaseEstimator | Strategy) or hasattr(kind, "get_n_splits")


def with_stable_names(archive: bytes) -> bytes:
    """An archive of skops, compressed, in which each of our classes is named `deap_fs.StableName`."""

    @cache
    def stable(place: _Place) -> _Place:
        if place[0].partition(".")[0] == _PACKAGE and (name := stable_name_of(".".join(place))):
            return _PACKAGE, name
        return place

    return _renamed(archive, stable, ZIP_DEFLATED)


def with_present_paths(archive: bytes) -> bytes:
    """An archive in which each of our classes is named by the module that holds it now.

    Format 1 has the stable names too, behind the path of a module that need no longer exist.
    """

    @cache
    def present(place: _Place) -> _Place:
        module, name = place
        if module.partition(".")[0] == _PACKAGE and (kind := storable_class(name)):
            return _place_of(kind)
        return place

    return _renamed(archive, present, ZIP_STORED)


def _place_of(kind: type) -> _Place:
    return kind.__module__, kind.__name__


def _renamed(archive: bytes, rename: Callable[[_Place], _Place], compression: int) -> bytes:
    def rename_node(node: dict[str, Any]) -> dict[str, Any]:
        module = node.get("__module__")
        name = node.get("__class__")
        if isinstance(module, str) and isinstance(name, str):
            node["__module__"], node["__class__"] = rename((module, name))
        return node

    result = io.BytesIO()
    with ZipFile(io.BytesIO(archive)) as old, ZipFile(result, "w", compression) as new:
        for member in old.namelist():
            content = old.read(member)
            if member == SKOPS_SCHEMA:
                content = json.dumps(json.loads(content, object_hook=rename_node)).encode()
            new.writestr(member, content)
    return result.getvalue()
