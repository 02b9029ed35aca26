"""A file of new rows, read the way a model's own table was."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from deap_fs._utils.text import counted
from deap_fs.tables.cells import classify, tidy
from deap_fs.tables.formats import form_for_another_file
from deap_fs.tables.new_columns import columns_in, numbers_in, required_columns
from deap_fs.tables.new_targets import groups_in, targets_by_id, targets_in
from deap_fs.tables.settings import MOST_CATEGORIES, Form, Labels
from deap_fs.tables.table import Table
from deap_fs.tables.wording import listed, quoted

if TYPE_CHECKING:  # it brings all the code that finds a table's structure
    from deap_fs.tables.dataset import Dataset


@dataclass(frozen=True)
class NewRows:
    X: pd.DataFrame
    #: The columns that were asked for besides, as text.
    kept: dict[str, list[str]]
    notes: tuple[str, ...]
    table: Table


@dataclass(frozen=True)
class LabelledRows:
    """The rows of a file that have their targets. The index is each row's place among the file's rows."""

    X: pd.DataFrame
    #: As `Dataset.targets`.
    targets: "pd.Series | pd.DataFrame"
    #: A number for each row, if the file has the column that marked the groups of the training table.
    groups: pd.Series | None
    #: The identifying columns of the training table, as far as the file has them.
    labels: pd.DataFrame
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
        "group": group_column(dataset),
        "group_pattern": dataset.group_pattern,
        "ordered": dataset.ordered,
    }


def group_column(dataset: "Dataset") -> str | None:
    """The column that was given, or else an identifying one that divides the rows as the groups do."""
    if dataset.group_column is not None or dataset.groups is None or dataset.labels is None:
        return dataset.group_column
    groups = pd.factorize(dataset.groups)[0]
    alike = (name for name, cells in dataset.labels.items() if (pd.factorize(cells)[0] == groups).all())
    return next(map(str, alike), None)


def missing_cells(known: Mapping[str, Any]) -> list[float | str]:
    """The values of `--missing` in a `description`, as text and also as the numbers that they spell."""
    numbers = classify(pa.array(known["missing"], pa.string()))[1]
    return [*known["missing"], *numbers[~np.isnan(numbers)].tolist()]


def read_labelled_rows(
    path: Path, form: Form, dataset: "Dataset", labels: Labels | None = None
) -> LabelledRows:
    """The rows of a test file with their targets, read as `dataset` was. Rows without a target are left out.

    `form` and `labels` are those of the training table. The file has the target as a column; or else the
    `labels` have it, for the ids of its rows.
    """
    known = description(dataset)
    names = list(dataset.X.columns)
    form = replace(form_for_another_file(path, form), model_columns=list(dataset.positions.values()))
    rows = read_new_rows(path, form, names, known, ())
    table = rows.table
    told = len(table.notes)
    classes = dataset.y.unique() if dataset.task == "classification" else None
    targets = targets_in(table, dataset.target_names, known, classes)
    if targets is None and labels is not None:
        table, targets = targets_by_id(table, labels, dataset.target_names, known, classes)
        told = 0
    if targets is None:
        raise ValueError(f"{path} lacks the target {listed(dataset.target_names)}, so it cannot be scored.")
    has_target = targets.notna().all(axis=1)
    if not has_target.any():
        raise ValueError(f"No row of {path} has a value of {listed(dataset.target_names)}.")
    notes = [*rows.notes, *table.notes[told:]]
    if not has_target.all():
        notes.append(f"Left out {counted((~has_target).sum(), 'row')} of {path} without a target.")
    targets = targets[has_target].infer_objects()
    groups = groups_in(table, known, has_target.to_numpy(), notes)
    identifying = columns_in(table, [] if dataset.labels is None else list(dataset.labels), known)
    texts = pd.DataFrame({name: table.text(column) for name, column in identifying.items()}, rows.X.index)
    return LabelledRows(
        rows.X[has_target],
        targets if dataset.other_targets is not None else targets.iloc[:, 0],
        None if groups is None else pd.Series(groups, targets.index, name="group"),
        texts[has_target],
        tuple(dict.fromkeys(notes)),
    )


def read_new_rows(
    path: Path, form: Form, names: Sequence[str], known: Mapping[str, Any], keep: Sequence[str]
) -> NewRows:
    """The columns `names` of a file, in that order. `known` is a `description`, or empty."""
    form = replace(form, missing=[*form.missing, *known.get("missing", ())])
    table = Table(path, form, names, is_new=True)
    columns = required_columns(table, names, known)
    categories = known.get("categories")
    if categories is None:  # a model saved from Python: its text is what has more words than numbers
        is_text = table.word_counts > table.number_counts
        categories = {name: None for name, at in columns.items() if is_text[at] and table.truths(at) is None}
    texts = [name for name in names if name in categories]
    numeric = [name for name in names if name not in texts]
    X = numbers_in(table, {name: columns[name] for name in numeric}, known)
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
        table.notes.append(
            f"Found {counted(len(gaps), 'missing cell')}, which the model fills. The first is {first}."
        )
    if table.body.row_word != "column" and len(skips := np.flatnonzero(np.diff(table.body.lines) > 1)):
        table.notes.append(
            f"Empty rows get no answer, as before {table.body.where(skips[0] + 1)}: match rows with --keep."
        )
    kept = {table.names[column]: table.body.text(slice(None), column) for column in table.find_all(keep)}
    return NewRows(X, kept, tuple(table.notes), table)
