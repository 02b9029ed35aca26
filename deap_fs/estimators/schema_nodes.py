"""The nodes of a skops schema, as skops will read them. A node describes one object of a saved model."""

import json
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any, TypeAlias

Node: TypeAlias = dict[str, Any]


def name_of(node: Node) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def _is_node(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("__loader__"), str)


class SchemaNodes:
    """An object that a model holds twice has two nodes of one id, and skops builds it from either.

    `importable` are the names that have been found trustworthy. No other name causes an import.
    """

    def __init__(self, schema: bytes, importable: Collection[str]) -> None:
        self.all: list[Node] = []
        self._by_id: dict[Any, list[Node]] = defaultdict(list)
        self._importable = importable
        self.protocol = json.loads(schema, object_hook=self._add)["protocol"]

    def _add(self, node: Node) -> Node:
        if _is_node(node):
            self.all.append(node)
            twins = self._by_id[node.get("__id__") or object()]
            if twins and (twins[0]["__loader__"], name_of(twins[0])) != (node["__loader__"], name_of(node)):
                raise ValueError("two objects of different types have one id")
            twins.append(node)
        return node

    def twins(self, node: Node) -> list[Node]:
        """The node and the others of its id. They have the same loader and name."""
        return self._by_id.get(node.get("__id__")) or [node]

    def named_by(self, node: Node) -> Any:
        """The class or the function that the node names, or None."""
        module = node["__module__"]
        if name_of(node) in self._importable:
            return getattr(import_module(module), node["__class__"], None)
        return getattr(sys.modules.get(module), "__dict__", {}).get(node["__class__"])

    def below(self, node: Node, seen: set[Any]) -> Iterator[Node]:
        """The node and all that its object holds, but for the ids in `seen`, to which it adds."""
        waiting: list[Any] = [node]
        while waiting:
            value = waiting.pop()
            if _is_node(value):
                key = value.get("__id__") or object()
                if key not in seen:
                    seen.add(key)
                    yield value
                    for twin in self.twins(value):
                        waiting += [part for field, part in twin.items() if field != "key_types"]
            elif isinstance(value, dict):
                waiting += value.values()
            elif isinstance(value, list):
                waiting += value
