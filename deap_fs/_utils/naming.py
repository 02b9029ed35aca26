"""Names for users' functions that are the same in every process, under every version of Python."""

import inspect
import re
from functools import partial
from typing import Any

#: A function's name in a file of format 1, where a checksum of its bytecode follows it.
NAME_WITH_CHECKSUM = re.compile(r"([\w.<>]+)(#[0-9a-f]{8})\b")


def name_of(function: Any) -> str:
    """The name of a function. That of a partial includes the arguments that it fixes."""
    if not isinstance(function, partial):
        return str(getattr(function, "__qualname__", type(function).__qualname__))
    arguments = [_shown(value) for value in function.args]
    arguments += [f"{key}={_shown(value)}" for key, value in function.keywords.items()]
    if not arguments:
        return name_of(function.func)
    return f"{name_of(function.func)}({', '.join(arguments)})"


def without_checksums(text: str) -> str:
    return NAME_WITH_CHECKSUM.sub(r"\1", text)


def _shown(value: Any) -> str:
    """An argument as text. A value that could differ between processes, or change, shows only its type."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    if isinstance(value, int | float | str | None):
        return repr(value)
    return type(value).__name__


def parameter_names(kind: type) -> list[str]:
    """The sorted names of the parameters of a class, which scikit-learn's `get_params` would report."""
    parameters = inspect.signature(kind).parameters.values()
    return sorted(each.name for each in parameters if each.kind != each.VAR_KEYWORD)
