"""A file of new rows, read the way a model's own table was."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deap_fs.tables.cells import tidy
from deap_fs.tables.numbers import decimal_mark
from deap_fs.tables.settings import MOST_CATEGORIES, Form
from deap_fs.tables.table import Table
from deap_fs.tables.wording import counted, listed, quoted

if TYPE_CHECKING:  # it brings all the code that finds a table's structure
    from deap_fs.tables.dataset import Dataset


@dataclass(frozen=True)
class NewRows:
    X: pd.DataFrame
    #: The columns that were asked for besides, as text.
    kept: dict[str, list[str]]
    notes: tuple[str, ...]


def categories_of(X: pd.DataFrame) -> dict[str, list[str]]:
    """The most common values of each column of text, which are those that a model tells apart."""
    text = X.select_dtypes(exclude=["number", "bool"])
    counts = {name: Counter(sorted(column.dropna())) for name, column in text.items()}
    return {name: [value for value, _ in each.most_common(MOST_CATEGORIES)] for name, each in counts.items()}


def description(dataset: "Dataset") -> dict[str, Any]:
    """What `read_new_rows` must know of the table that a model was fitted on, as plain values."""
    numbers = dataset.X.select_dtypes("number")
    return {
        "target": str(dataset.y.name),
        "targets": dataset.target_names,
        "categories": categories_of(dataset.X),
        "fills_gaps": bool(dataset.X.isna().any(axis=None)),
        "missing": list(dataset.missing),
        **dataset.spelling,
        "fractions": list(numbers.columns[numbers.abs().max() <= 1]),
        "unnamed_columns": None if dataset.has_header else list(dataset.positions.values()),
    }


def read_new_rows(
    path: Path, form: Form, names: Sequence[str], known: Mapping[str, Any], keep: Sequence[str]
) -> NewRows:
    """The columns `names` of a file, in that order. `known` is a `description`, or empty."""
    form = replace(form, missing=[*form.missing, *known.get("missing", ())])
    table = Table(path, form, names, is_new=True)
    columns = _columns(table, names, known)
    categories = known.get("categories")
    if categories is None:  # a model saved from Python: its text is what has more words than numbers
        is_text = table.word_counts > table.number_counts
        categories = {name: None for name, at in columns.items() if is_text[at] and table.truths(at) is None}
    texts = [name for name in names if name in categories]
    numeric = [name for name in names if name not in texts]
    X = _numbers(table, {name: columns[name] for name in numeric}, known)
    for name in texts:
        labels = {tidy(label): label for label in categories[name] or ()}
        table.take_as_labels(columns[name], labels)
        X[name] = table.text(columns[name]).replace(labels).astype(object)
        if labels and (new := sorted(set(X[name].dropna()) - set(labels.values()))):
            table.notes.append(
                f"The model has not seen {listed(new)} in {quoted(name)}, so those rows are guesses."
            )
    X = X[list(names)]
    if len(gaps := np.argwhere(X.isna())):
        first = f"{quoted(names[gaps[0, 1]])} in {table.body.where(gaps[0, 0])}"
        if not known.get("fills_gaps", True):
            raise ValueError(f"There is no value (NaN) of {first}, and the model learnt from no such rows.")
        table.notes.append(f"Left {counted(len(gaps), 'missing cell')} to the model, the first of {first}.")
    if table.body.row_word != "column" and len(skips := np.flatnonzero(np.diff(table.body.lines) > 1)):
        table.notes.append(
            f"Empty rows get no answer, as before {table.body.where(skips[0] + 1)}: match rows with --keep."
        )
    kept = {table.names[column]: table.body.text(slice(None), column) for column in table.find_all(keep)}
    return NewRows(X, kept, tuple(table.notes))


def _numbers(table: Table, columns: dict[str, int], known: Mapping[str, Any]) -> pd.DataFrame:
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


def _columns(table: Table, names: Sequence[str], known: Mapping[str, Any]) -> dict[str, int]:
    if not table.has_header and (own := known.get("unnamed_columns")):
        own = [name for name in own if name.removeprefix("column ").isdecimal()]  # not those of --labels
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
        return {name: places[name] for name in names}
    found = {name: column for name in names if (column := table.names.named(name)) is not None}
    if lacking := [name for name in names if name not in found]:
        has = listed(table.names.values()) if table.has_header else "no header"
        raise ValueError(f"{table.path} lacks the column(s) {listed(lacking)}. It has {has}.")
    if len(set(found.values())) < len(found):
        raise ValueError(f"{table.path} lacks one of the columns whose names differ only in letter case.")
    return found
