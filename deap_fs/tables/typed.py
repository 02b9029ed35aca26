"""Spreadsheets, which know a number from text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import EMPTY, NUMBER, WORD
from deap_fs.tables.compression import open_bytes
from deap_fs.tables.grid import Grid, as_batch
from deap_fs.tables.settings import Form
from deap_fs.tables.wording import listed, quoted

#: A sheet is a table, and not notes on one, if this fraction of its cells are numbers, or are repeated words.
_NUMBERS_OF_TABLE = 0.25
_REPEATS_OF_TABLE = 0.7


def _settled(grid: Grid, is_stored_number: Array) -> Grid:
    """A number that is stored as one says nothing of a decimal mark, and needs none explained."""
    grid.kinds[is_stored_number & (grid.kinds >= NUMBER)] = NUMBER
    return grid


def _of_values(rows: Sequence[Sequence[Any]], form: Form) -> Grid:
    def text(value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, float):
            return str(value).removesuffix(".0")
        return str(value)

    grid = Grid.of([as_batch([[text(value) for value in row] for row in rows])], form.missing)
    is_number = np.array([[isinstance(value, float) for value in row] for row in rows], dtype=bool)
    return _settled(grid, is_number.reshape(grid.kinds.shape))


def read_workbook(path: Path, form: Form, wanted: Sequence[str]) -> Grid:
    """The sheet of `form`; else the only one that is a table, or that has the `wanted` columns."""
    with open_bytes(path) as file:
        book = CalamineWorkbook.from_filelike(file)

    def read(name: str) -> Grid:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        limits.check_table(sheet.total_height, sheet.total_width)
        return _of_values(sheet.to_python(skip_empty_area=False), form)

    if form.sheet is not None:
        return read(_sheet_named(form.sheet, book.sheet_names))
    shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    grids = {each.name: read(each.name) for each in book.sheets_metadata if (each.typ, each.visible) == shown}
    names = [name for name, grid in grids.items() if grid.kinds.any()] or list(grids)[:1]
    if len(names) == 1:
        return grids[names[0]]
    for test in (_is_table, lambda grid: _has_names(grid, wanted)):
        names = [name for name in names if test(grids[name])] or names
    if len(names) != 1:
        raise ValueError(f"it has several sheets: {listed(names)}. Choose one with --sheet")
    return replace(grids[names[0]], notes=(f"Read the sheet {quoted(names[0])}; --sheet chooses another.",))


def _sheet_named(text: str, names: list[str]) -> str:
    by_position = {str(place + 1): name for place, name in enumerate(names)}
    if name := (by_position | {name.casefold(): name for name in names}).get(text.casefold()):
        return name
    raise ValueError(f"it has no sheet {quoted(text)}, only {listed(names)}")


def _is_table(grid: Grid) -> bool:
    is_used = grid.kinds != EMPTY
    if is_used.any(axis=1).sum() < 3 or is_used.any(axis=0).sum() < 2:
        return False
    words = grid.texts.take(grid.places[grid.kinds == WORD])
    numbers = (grid.kinds >= NUMBER).sum()
    repeats = len(words) - len(words.unique())
    return bool(max(numbers / _NUMBERS_OF_TABLE, repeats / _REPEATS_OF_TABLE) >= is_used.sum())


def _has_names(grid: Grid, wanted: Iterable[str]) -> bool:
    top = {text.casefold() for row in range(min(len(grid.lines), 20)) for text in grid.text(row, slice(None))}
    return all(name.casefold() in top for name in wanted)
