"""Lets a saved model build its objects, and call nothing else. See docs/formats.md.

skops checks a file's names, but not their use: most of its nodes call whatever they name, so a trusted
function could run in the place of a list. And code that restores an object calls methods of its state, which
a stored function of the same name could replace. These rules are checked before anything is built.
"""

import inspect
import io
from collections import OrderedDict
from collections.abc import Collection
from functools import WRAPPER_ASSIGNMENTS, cache, cached_property
from types import NoneType
from typing import Any
from zipfile import ZipFile

import numpy as np

from deap_fs._utils.private_names import SKOPS_SCHEMA
from deap_fs.estimators.schema_nodes import Node, SchemaNodes, name_of
from deap_fs.estimators.stored_values import StoredValue

#: The nodes of earlier protocols have other fields, and no release of ours has written them.
_FIRST_PROTOCOL = 2
#: These loaders call the class that they name, which must be of this kind.
_BASES: dict[str, Any] = {
    "DictNode": dict,
    "ListNode": list,
    "NdArrayNode": np.ndarray | np.generic,
    "ObjectNode": object,
    "RandomGeneratorNode": np.random.Generator,
    "RandomStateNode": np.random.RandomState,
    "SetNode": set,
    "TupleNode": tuple,
}
_OF_DATA = {"BytearrayNode", "BytesNode", "JsonNode", "SliceNode", "SparseMatrixNode"}
_OF_FUNCTIONS = {"FunctionNode", "MethodNode", "OperatorFuncNode", "PartialNode", "TypeNode"}
#: These hand their content to compiled code.
_OF_NATIVE_OBJECTS = {"DTypeNode", "LossNode", "RandomGeneratorNode", "RandomStateNode", "TreeNode"}
_CALLING_NO_NAME = {*_OF_DATA, *_OF_FUNCTIONS, *_OF_NATIVE_OBJECTS, "DefaultDictNode", "MaskedArrayNode"}
_CONSTRUCTOR = "ConstructorFromReduceNode"
_OF_PLAIN_VALUES = {*_OF_DATA, "DTypeNode", "ListNode", "NdArrayNode", "SetNode", "TupleNode"}
_KEY_TYPES = (str, int, float, NoneType, np.number, np.bool_)
_FACTORIES = (dict, float, int, list, OrderedDict, set, str)
_GETTERS = ("attrgetter", "itemgetter", "methodcaller")
#: The modules of scikit-learn's compiled losses. One calls itself `_loss` in some versions.
_LOSS_MODULES = ("_loss", "sklearn._loss._loss", "sklearn.linear_model._sgd_fast")
#: A neighbour tree holds its metric, and compiled code checks that one's type.
_METRICS = "sklearn.metrics._dist_metrics"
#: Code that restores an estimator reads these attributes.
_PLAIN_ATTRIBUTES = ("_feature_names", "_params_as_data", "_sklearn_version")
#: We or scikit-learn call these private methods on any object that has them.
_PRIVATE_METHODS = ("_get_metadata_request", "_get_tags", "_more_tags", "_needed_mask", "_search_count")


class BuildingError(ValueError):
    """Loading a model would do more than build its objects."""


def check_building(archive: bytes, checked: Collection[str], of_user: Collection[str]) -> None:
    """`checked` are the archive's trusted names beyond skops' own, and `of_user` those of the user."""
    with ZipFile(io.BytesIO(archive)) as members:
        nodes = SchemaNodes(members.read(SKOPS_SCHEMA), set(checked))
    if nodes.protocol < _FIRST_PROTOCOL:
        raise BuildingError(f"it claims protocol {nodes.protocol} of skops")
    rules = _Rules(nodes, of_user)
    for node in nodes.all:
        rules.check(node)


class _Rules:
    def __init__(self, nodes: SchemaNodes, of_user: Collection[str]) -> None:
        self._nodes = nodes
        self._of_user = of_user
        self._plain_ids: set[Any] = set()

    def check(self, node: Node) -> None:
        loader = node["__loader__"]
        if not self._may_name(loader, node):
            raise BuildingError(f"it uses {name_of(node)} in a {loader}")
        if loader == "DictNode":
            self._check_keys(node)
        elif loader == "ObjectNode" and node.get("content") is not None:
            self._check_state(node, node["content"])
        elif loader == "PartialNode":
            self._check_partial(node)
        elif loader == "DefaultDictNode":
            self._check_default_dict(node)
        elif loader == "MaskedArrayNode":
            self._require(node, node["content"]["data"], "NdArrayNode")
            self._require(node, node["content"]["mask"], "NdArrayNode")
        elif loader == "OperatorFuncNode":
            self._check_plain(node, node["attrs"])
        elif loader == _CONSTRUCTOR:
            self._check_arguments(node, node["content"])
        elif loader in _OF_NATIVE_OBJECTS:
            self._check_plain(node, [node["content"], node.get("__reduce__")])

    def _may_name(self, loader: str, node: Node) -> bool:
        if loader in _BASES:
            return self._names_subclass(node, _BASES[loader])
        if loader == _CONSTRUCTOR:
            is_of_user = name_of(node) in self._of_user and self._names_subclass(node, object)
            return is_of_user or self._nodes.named_by(node) in (frozenset, range, StoredValue)
        if loader == "LossNode":
            return node["__module__"] in _LOSS_MODULES and self._names_subclass(node, object)
        if loader == "OperatorFuncNode":
            return node["__class__"] in _GETTERS
        return loader in _CALLING_NO_NAME

    def _names_subclass(self, node: Node, base: Any) -> bool:
        kind = self._nodes.named_by(node)
        return isinstance(kind, type) and issubclass(kind, base)

    def _require(self, owner: Node, part: Node, *loaders: str) -> None:
        if part["__loader__"] not in loaders:
            raise BuildingError(f"{name_of(owner)} has {name_of(part)} in the place of plain data")

    def _check_keys(self, node: Node) -> None:
        """skops calls the type of each key with the key's text. A `Bunch` has its keys as attributes."""
        self._require(node, node["key_types"], "ListNode")
        for types in self._nodes.twins(node["key_types"]):
            for kind in types["content"]:
                if kind["__loader__"] != "TypeNode" or not self._names_subclass(kind, _KEY_TYPES):
                    raise BuildingError(f"it uses {name_of(kind)} as the type of a key")
        if hasattr(self._nodes.named_by(node), "__getattr__"):
            self._check_attributes(node, node)

    def _check_state(self, node: Node, state: Node) -> None:
        if name_of(state) == "builtins.dict" and state["__loader__"] == "DictNode":
            for twin in self._nodes.twins(state):
                self._check_attributes(node, twin)
        elif name_of(node) not in self._of_user:
            self._check_plain(node, state)

    def _check_attributes(self, owner: Node, state: Node) -> None:
        if name_of(owner) in self._of_user:
            return
        kind = self._nodes.named_by(owner)
        for name, value in state["content"].items():
            if name.startswith("__") or "\0" in name or (owner is not state and _is_method(kind, name)):
                raise BuildingError(f"it replaces {name!r} of {name_of(owner)}")
            if self._is_callable(value) and not _may_hold_function(kind, name):
                raise BuildingError(f"it gives {name_of(owner)} a function as {name!r}")
            if name in _PLAIN_ATTRIBUTES:
                self._check_plain(owner, value)
            if name == "estimators_" and value["__loader__"] == _CONSTRUCTOR:  # a range has any length
                self._require(owner, value, "ListNode")

    def _is_callable(self, node: Node) -> bool:
        if node["__loader__"] in ("ObjectNode", _CONSTRUCTOR):
            kind = self._nodes.named_by(node)
            return kind is not StoredValue and _has_call(kind)
        return node["__loader__"] in _OF_FUNCTIONS

    def _check_partial(self, node: Node) -> None:
        content = node["content"]
        self._require(node, content["args"], "TupleNode")
        self._require(node, content["kwds"], "DictNode")
        self._require(node, content["namespace"], "DictNode", "JsonNode")
        for namespace in self._nodes.twins(content["namespace"]):
            if namespace["content"] == "null":
                continue
            if others := set(namespace["content"]) - {*WRAPPER_ASSIGNMENTS, "__wrapped__"}:
                raise BuildingError(f"it gives a partial the attribute {min(others)!r}")

    def _check_default_dict(self, node: Node) -> None:
        """A missing key calls its factory."""
        self._require(node, node["content"]["main"], "DictNode")
        factory = node["content"]["default_factory"]
        is_plain_type = factory["__loader__"] == "TypeNode" and self._nodes.named_by(factory) in _FACTORIES
        if not is_plain_type and name_of(factory) not in self._of_user:
            self._require(node, factory, "JsonNode")

    def _check_arguments(self, node: Node, arguments: Node) -> None:
        self._require(node, arguments, "TupleNode")
        if name_of(node) not in self._of_user:
            self._check_plain(node, arguments)

    def _check_plain(self, owner: Node, content: Any) -> None:
        """Libraries call the methods of what they are given, so they get only values without attributes."""
        for part in self._nodes.below(content, self._plain_ids):
            if not self._is_plain(part):
                raise BuildingError(f"{name_of(owner)} has {name_of(part)} in the place of plain data")

    def _is_plain(self, node: Node) -> bool:
        loader = node["__loader__"]
        if loader == "DictNode":
            return self._nodes.named_by(node) is dict
        if loader == _CONSTRUCTOR:
            return self._nodes.named_by(node) in (frozenset, StoredValue)
        if loader == "ObjectNode":
            return bool(node["__module__"] == _METRICS)
        return loader in _OF_PLAIN_VALUES


@cache
def _is_method(kind: type, name: str) -> bool:
    """Whether the class has a method that an instance's attribute of this name would hide."""
    found = inspect.getattr_static(kind, name, None)
    is_hidden = hasattr(found, "__get__") and not inspect.isdatadescriptor(found)
    return is_hidden and not isinstance(found, cached_property)


@cache
def _has_call(kind: Any) -> bool:
    return any("__call__" in vars(base) for base in getattr(kind, "__mro__", ()))


@cache
def _may_hold_function(kind: type, name: str) -> bool:
    """It may as a setting, or as a fitted or private attribute. Any other name could pass for a method."""
    if issubclass(kind, dict) or name in _PRIVATE_METHODS:
        return False
    if name.startswith("_") or name.endswith("_"):
        return True
    constructors = [vars(base)["__init__"] for base in kind.__mro__ if "__init__" in vars(base)]
    return any(name in inspect.signature(constructor).parameters for constructor in constructors)
