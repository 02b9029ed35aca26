"""No files import each other in a circle, and nothing heavy is imported before it is needed."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "deap_fs"


def modules_in(package):
    """The path of each module, by its full name."""
    modules = {}
    for path in package.rglob("*.py"):
        parts = path.relative_to(package.parent).with_suffix("").parts
        modules[".".join(parts).removesuffix(".__init__")] = path
    return modules


def imports_of(module, modules):
    """The modules that one imports anywhere: at its top, inside a function, or only for types."""
    path = modules[module]
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                yield submodule if submodule in modules else source


def circle_in(package):
    modules = modules_in(package)
    graph = {module: set(imports_of(module, modules)) for module in modules}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def test_no_files_import_each_other_in_a_circle():
    assert "deap_fs.evolution.loop" in modules_in(PACKAGE)
    circle = circle_in(PACKAGE)
    assert not circle, " imports ".join(circle)


@pytest.mark.parametrize(
    "closing",
    [
        "import toy.a",
        "from toy import a",
        "from ..a import thing",
        "def later():\n    from toy.a import thing",
        "if TYPE_CHECKING:\n    from toy.a import Thing",
    ],
)
def test_a_circle_is_found_however_it_is_closed(tmp_path, closing):
    package = tmp_path / "toy"
    (package / "inner").mkdir(parents=True)
    (package / "a.py").write_text("from toy.inner import thing")
    (package / "inner" / "__init__.py").write_text("from .b import thing")
    (package / "inner" / "b.py").write_text("import os")
    assert circle_in(package) == []
    (package / "inner" / "b.py").write_text(closing)
    assert set(circle_in(package)) == {"toy.a", "toy.inner", "toy.inner.b"}


def test_the_public_types_import_no_heavy_library():
    code = "import sys, deap_fs._utils.typing; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "numpy" in loaded.split()
    assert not {"distributed", "matplotlib", "numba", "pandas", "scipy", "sklearn"} & set(loaded.split())
