"""Names for users' functions that change when the functions do, so that a checkpoint can tell."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any


def name_of(function: Any) -> str:
    """Its name; for a plain function, with a checksum of its code and the numbers and text that it holds."""
    if isinstance(function, partial):
        settings = [
            *map(_held, function.args),
            *(f"{key}={_held(value)}" for key, value in function.keywords.items()),
        ]
        return name_of(function.func) + (f"({', '.join(settings)})" if settings else "")
    if not isinstance(function, FunctionType):
        return str(getattr(function, "__qualname__", type(function).__qualname__))
    values = [*(function.__defaults__ or ()), *_enclosed(function)]
    checksum = zlib.crc32(repr([_code(function.__code__), *map(_held, values)]).encode())
    return f"{function.__qualname__}#{checksum:08x}"


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet assigned
            if not isinstance(cell.cell_contents, int):  # it may be a counter of calls
                yield cell.cell_contents


def _code(code: CodeType) -> list[Any]:
    constants = [_code(value) if isinstance(value, CodeType) else _held(value) for value in code.co_consts]
    return [code.co_code, code.co_names, constants]


def _held(value: Any) -> str:
    """Only what is the same in every process, and cannot change during a search."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_held, value))})"
    return repr(value) if isinstance(value, int | float | str | None) else type(value).__name__
