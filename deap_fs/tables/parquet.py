"""Parquet files, through PyArrow."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from deap_fs._utils import limits
from deap_fs.tables.compression import open_bytes
from deap_fs.tables.grid import Grid
from deap_fs.tables.settings import Form
from deap_fs.tables.stored import StoredCells
from deap_fs.tables.wording import quoted


def read_parquet(path: Path, form: Form) -> Grid:
    with open_bytes(path) as stream:
        file = parquet.ParquetFile(stream)
        limits.check_table(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    # pandas stores its index last, where it would be taken for the target.
    index = [
        name
        for name in (table.schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(name, str)
    ]
    named = sorted(zip(table.column_names, table.columns, strict=True), key=lambda each: each[0] not in index)
    names = [re.sub(r"^__index_level_\d+__$", "", name) for name, _ in named]

    cells = StoredCells(names, len(table), form.missing)
    nominal = set()
    for place, (name, column) in enumerate(named):
        kind = column.type
        if pa.types.is_nested(kind):
            raise ValueError(f"{quoted(name)} holds a {kind} in each cell, and not one value")
        if pa.types.is_dictionary(kind):
            nominal.add(place)
        cells.put(place, column)
    grid = cells.grid()
    return replace(grid, lines=grid.lines + 1, nominal=frozenset(nominal))
