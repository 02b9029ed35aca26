"""The package declares the libraries that it imports, and no others."""

import ast
import re
import sys
import tomllib
from itertools import chain

from test_imports import PACKAGE, imports_of, modules_in

PROJECT = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
FOR_DEVELOPERS = ("test", "docs", "lint")
#: The libraries that are imported under another name than they are installed.
MODULES = {"liac-arff": "arff", "scikit-learn": "sklearn"}
#: We import these only when the user's model or data comes from them.
OF_USERS_MODELS = {"imblearn", "polars"}


def modules_of(requirements):
    names = [re.match(r"[\w.-]+", requirement)[0].lower() for requirement in requirements]
    return {MODULES.get(name, name.replace("-", "_")) for name in names}


def users_extras():
    return {
        name: extra for name, extra in PROJECT["optional-dependencies"].items() if name not in FOR_DEVELOPERS
    }


def imported_libraries():
    modules = modules_in(PACKAGE)
    libraries = {name.partition(".")[0] for module in modules for name in imports_of(module, modules)}
    return libraries - sys.stdlib_module_names - {"deap_fs"}


def asked_of_extras():
    """The library and the extra that each call of `import_extra` names."""
    for path in modules_in(PACKAGE).values():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "import_extra":
                module, extra = map(ast.literal_eval, node.args)
                yield module.partition(".")[0], extra


def test_every_imported_library_is_declared():
    optional = {module for module, _ in asked_of_extras()} | OF_USERS_MODELS
    assert imported_libraries() - modules_of(PROJECT["dependencies"]) - optional == set()


def test_every_dependency_is_imported():
    assert modules_of(PROJECT["dependencies"]) - imported_libraries() == set()


def test_each_extra_holds_what_the_code_asks_of_it():
    declared = {(module, name) for name, extra in users_extras().items() for module in modules_of(extra)}
    assert declared == set(asked_of_extras())


def test_every_library_has_a_lower_bound():
    for requirement in chain(PROJECT["dependencies"], *users_extras().values()):
        assert ">=" in requirement
