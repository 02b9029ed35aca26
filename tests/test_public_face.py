"""Every public name has a complete docstring, an example that runs, and parameters with real types."""

import doctest
import inspect
import re
import runpy
import sys
import typing
from pathlib import Path
from types import SimpleNamespace, UnionType
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpydoc.docscrape import NumpyDocString

import deap_fs as fs

REFERENCE = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "docs/_site/public_names.py"))
PUBLIC = REFERENCE.public_names()
#: Parameters whose default is a string, and which take any string.
FREE_TEXT = {"name", "label", "title", "xlabel", "ylabel", "metric", "scoring", "measure", "rescue_dir"}

every_public_name = pytest.mark.parametrize("name", PUBLIC)


def own_docstring(thing):
    text = thing.__doc__ or ""
    # A dataclass without a docstring is given its signature as one.
    if text.startswith(f"{thing.__name__}("):
        return ""
    return inspect.cleandoc(text)


def parameters(thing):
    if thing in REFERENCE.NOT_MADE_BY_USERS:
        return []
    found = inspect.signature(thing).parameters.values()
    return [each for each in found if each.name != "self" and not each.name.startswith("_")]


def is_variadic(parameter):
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def entries(thing, *sections):
    """What the docstring says about each name. An entry such as `X, y : array` counts for both names."""
    parsed = NumpyDocString(own_docstring(thing))
    return {
        name.strip("* "): entry
        for section in sections
        for entry in parsed[section]
        for name in entry.name.split(",")
    }


def docstring_faults(thing):
    if not own_docstring(thing):
        yield "it has no docstring of its own"
        return
    taken = parameters(thing)
    documented = entries(thing, "Parameters", "Other Parameters", "Attributes")
    for parameter in taken:
        if is_variadic(parameter) and parameter.name in ("args", "kwargs") and inspect.isclass(thing):
            continue  # the signature of a class without an `__init__`
        if parameter.name not in documented:
            yield f"{parameter.name} is not documented"
        elif not "".join(documented[parameter.name].desc).strip():
            yield f"{parameter.name} has no description"
    if not any(map(is_variadic, taken)):
        for name in entries(thing, "Parameters").keys() - {parameter.name for parameter in taken}:
            yield f"{name} is documented, and is no parameter"
    if inspect.isclass(thing):
        for name, member in REFERENCE.own_members(thing).items():
            if not REFERENCE.summary(thing, name, member):
                yield f".{name} has no docstring"


def alternatives(hint):
    if typing.get_origin(hint) in (typing.Union, UnionType):
        return typing.get_args(hint)
    return (hint,)


def resolved_hint(function, parameter):
    """The type of one parameter. Modules that import pandas or matplotlib late may still name their types."""
    holder = SimpleNamespace(__annotations__={"it": parameter.annotation})
    return typing.get_type_hints(
        holder, vars(sys.modules[function.__module__]), {"pd": pd, "Axes": plt.Axes}
    )["it"]


def signature_faults(function, documented):
    for parameter in parameters(function):
        name = parameter.name
        if is_variadic(parameter):
            continue
        if parameter.annotation is parameter.empty:
            yield f"{name} has no type"
            continue
        try:
            options = alternatives(resolved_hint(function, parameter))
        except NameError as error:
            yield f"the type of {name} is unknown at run time: {error}"
            continue
        if Any in options:
            yield f"{name} is Any"
        literals = [option for option in options if typing.get_origin(option) is Literal]
        choices = {choice for literal in literals for choice in typing.get_args(literal)}
        if isinstance(parameter.default, str) and not choices and name not in FREE_TEXT:
            yield f"{name} is a choice, and no Literal"
        if name in documented:
            listed = "".join(re.findall(r"\{(.*?)\}", documented[name].type))
            if missing := set(re.findall(r'"(.*?)"', listed)) - choices:
                yield f"the Literal of {name} lacks {sorted(missing)}"


def type_faults(thing):
    yield from signature_faults(thing, entries(thing, "Parameters"))
    if not inspect.isclass(thing):
        return
    for name, member in REFERENCE.own_members(thing).items():
        if inspect.isroutine(member) and callable(member):
            yield from (
                f".{name}: {fault}" for fault in signature_faults(member, entries(member, "Parameters"))
            )


def example_faults(thing):
    text = "\n".join(NumpyDocString(own_docstring(thing))["Examples"])
    test = doctest.DocTestParser().get_doctest(text, {"fs": fs, "np": np}, thing.__name__, None, 0)
    if not test.examples:
        return ["it has no example"]
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    try:
        runner.run(test, out=report.append)
    finally:
        fs.autolog(disable=True)
        plt.close("all")
    return report


@every_public_name
def test_the_docstring_is_complete(name):
    faults = list(docstring_faults(PUBLIC[name]))
    assert not faults, "\n".join(faults)


@every_public_name
def test_the_parameters_have_real_types(name):
    faults = list(type_faults(PUBLIC[name]))
    assert not faults, "\n".join(faults)


@every_public_name
def test_the_example_runs(name):
    faults = example_faults(PUBLIC[name])
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("family", ["EvolvedMLP", "FixedEpochMLP", "TiedNeighbors"])
def test_a_regressor_and_its_classifier_explain_their_parameters_alike(family):
    of_classifier = entries(PUBLIC[f"{family}Classifier"], "Parameters")
    # A regressor has no classes to weigh.
    of_classifier.pop("class_weight", None)
    assert entries(PUBLIC[f"{family}Regressor"], "Parameters") == of_classifier


def careless(bare, vague: Any | None, mode: str = "fast", kind: Literal["a"] = "a", late: "Late" = None):  # noqa: F821
    """It has every fault that a function can have.

    Parameters
    ----------
    bare : int
    kind : {"a", "b"}
        The kind.
    mode, late, gone : str
        The rest.

    Examples
    --------
    >>> 1 + 1
    3
    """


def test_the_checks_find_each_fault():
    assert list(docstring_faults(careless)) == [
        "bare has no description",
        "vague is not documented",
        "gone is documented, and is no parameter",
    ]
    assert list(type_faults(careless)) == [
        "bare has no type",
        "vague is Any",
        "mode is a choice, and no Literal",
        "the Literal of kind lacks ['b']",
        "the type of late is unknown at run time: name 'Late' is not defined",
    ]
    assert "Expected:\n    3" in example_faults(careless)[0]


def test_a_subclass_cannot_lean_on_its_parents_docstring():
    class Child(fs.GA):
        pass

    assert list(docstring_faults(Child)) == ["it has no docstring of its own"]
    assert example_faults(Child) == ["it has no example"]
