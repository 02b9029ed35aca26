"""The benchmarks take too long to run here, but they must use names that exist."""

import ast
import pkgutil
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def names_from_the_package(script):
    for node in ast.walk(ast.parse(script.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("deap_fs"):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "fs":
            yield f"deap_fs.{node.attr}"


@pytest.mark.parametrize(
    "script",
    [script for script in sorted(BENCHMARKS.rglob("*.py")) if any(names_from_the_package(script))],
    ids=lambda script: script.name,
)
def test_a_benchmark_uses_names_that_exist(script):
    for name in set(names_from_the_package(script)):
        assert pkgutil.resolve_name(name) is not None
