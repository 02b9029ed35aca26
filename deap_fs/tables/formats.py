"""From a file of any format to its cells."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError

from deap_fs.tables.arff import read_arff
from deap_fs.tables.compression import DAMAGE, open_bytes, uncompressed_name
from deap_fs.tables.delimited import read_delimited
from deap_fs.tables.grid import Grid
from deap_fs.tables.libsvm import is_libsvm, read_libsvm
from deap_fs.tables.matlab import is_matlab, read_matlab
from deap_fs.tables.parquet import read_parquet
from deap_fs.tables.settings import Form
from deap_fs.tables.typed import read_workbook

WORKBOOK = "workbook"
_BY_EXTENSION = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], WORKBOOK),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".arff": "arff",
}
#: The options that only some formats have a use for.
_OPTIONS = {
    "sheet": (WORKBOOK, "matlab"),
    "delimiter": ("text",),
    "charset": ("text", "arff", "libsvm"),
    "header": ("text", WORKBOOK, "matlab"),
}
_HEAD_BYTES = 2**16


def read_grid(path: Path, form: Form, wanted: Sequence[str]) -> Grid:
    """`wanted` are names that the table should have."""
    try:
        return _read(format_of(path, form), path, form, wanted)
    except UnicodeError as error:
        advice = "Name its encoding with --charset, such as cp1250 or shift-jis"
        raise ValueError(f"Cannot read {path} as text ({error}). {advice}.") from error
    except (*DAMAGE, OSError, CalamineError, pa.ArrowException) as error:
        if getattr(error, "errno", None):  # the system's, and no fault of the content
            raise
        raise ValueError(f"{path} is cut short, damaged, or not what its name says ({error}).") from error
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {str(error).rstrip('.')}.") from error


def format_of(path: Path, form: Form) -> str:
    extension = uncompressed_name(path).suffix.lower()
    if extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    if not path.is_file():  # a pipe can be read only once
        return "text"
    with open_bytes(path) as file:
        head = file.read(_HEAD_BYTES)
    if is_matlab(head, extension):
        return "matlab"
    if form.delimiter is None and is_libsvm(head, form):
        return "libsvm"
    return "text"


def form_for_another_file(path: Path, form: Form) -> Form:
    """`form` without the numbers of rows, and without the options that do not apply to this format."""
    kind = format_of(path, form)
    unused: dict[str, Any] = {name: None for name, kinds in _OPTIONS.items() if kind not in kinds}
    return replace(form, skip_rows=(), keep_rows=(), **unused)


def _read(kind: str, path: Path, form: Form, wanted: Sequence[str]) -> Grid:
    for name, kinds in _OPTIONS.items():
        has_effect = kind in kinds or (name == "header" and form.transpose)
        if getattr(form, name) is not None and not has_effect:
            raise ValueError(f"--{name} has no effect on such a file")
    if kind == WORKBOOK:
        return read_workbook(path, form, wanted)
    if kind == "matlab":
        return read_matlab(path, form, wanted)
    readers = {"parquet": read_parquet, "arff": read_arff, "libsvm": read_libsvm, "text": read_delimited}
    return readers[kind](path, form)
