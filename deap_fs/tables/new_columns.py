"""Where a file of new rows has the columns of a model's table, and what its numbers mean."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.tables.numbers import decimal_mark
from deap_fs.tables.table import Table
from deap_fs.tables.wording import listed, quoted


def columns_in(table: Table, names: Sequence[str], known: Mapping[str, Any]) -> dict[str, int]:
    """The place of each of the `names` that the table has."""
    if table.has_header or not known.get("unnamed_columns"):
        return {name: column for name in names if (column := table.names.named(name)) is not None}
    # Not those of --labels.
    own = [name for name in known["unnamed_columns"] if name.removeprefix("column ").isdecimal()]
    # The names are positions, which shift if the target is gone.
    width = len(own)
    if len(table.names) != width:
        own = [name for name in own if name not in known.get("targets", [known["target"]])]
    if len(own) != len(table.names):
        raise ValueError(
            f"{table.path} has no header, so it must have the {width} columns of the model's table, "
            f"or all but the target. It has {len(table.names)}."
        )
    places = dict(zip(own, table.names, strict=True))
    return {name: places[name] for name in names if name in places}


def required_columns(table: Table, names: Sequence[str], known: Mapping[str, Any]) -> dict[str, int]:
    found = columns_in(table, names, known)
    if lacking := [name for name in names if name not in found]:
        has = listed(table.names.values()) if table.has_header else "no header"
        raise ValueError(f"{table.path} lacks the column(s) {listed(lacking)}. It has {has}.")
    if len(set(found.values())) < len(found):
        raise ValueError(f"{table.path} lacks one of the columns whose names differ only in letter case.")
    return found


def numbers_in(table: Table, columns: dict[str, int], known: Mapping[str, Any]) -> pd.DataFrame:
    """In the units of the model's table, and with its decimal mark unless the file shows another."""
    places = list(columns.values())
    table.decimal = table.form.decimal or decimal_mark(table.body, np.array(places, int))
    is_alike = table.body.delimiter == known.get("delimiter") or len(table.names) == 1
    if not table.decimal and is_alike:
        table.decimal = known.get("decimal")
    elif not table.decimal and known.get("decimal") == ",":
        table.body = replace(table.body, delimiter=None)  # which would speak for a point
    X = pd.DataFrame(table.numbers(places), columns=list(columns))
    for name, column in columns.items():
        units = known.get("units", {}).get(name), table.units.get(column)
        is_rescaled = "%" in units and (name in known.get("fractions", ())) != (X[name].abs().max() <= 1)
        if units[0] != units[1] and (all(units) or is_rescaled or (units[1] or "").isalpha()):
            then, now = (unit or "no unit" for unit in units)
            raise ValueError(
                f"{quoted(name)} has {now} in {table.path}, but had {then} in the model's table."
            )
    return X
