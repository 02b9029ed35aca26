"""A user's table, divided into features and a target."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.tables.labels import table_and_targets
from deap_fs.tables.names import Names
from deap_fs.tables.settings import MOST_CATEGORIES, Form, Roles
from deap_fs.tables.structure.find import structure_for_all
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.table import Table
from deap_fs.tables.target import CLASSIFICATION, read_target
from deap_fs.tables.uses import Use, is_in_order, may_count_rows, run_together, starts_as_a_count, uses_of
from deap_fs.tables.wording import listed, quoted

_LABELS = Use.IDENTIFIER, Use.DATE, Use.TOTAL


@dataclass(frozen=True)
class Dataset:
    #: Columns of floats and columns of text, with NaN for a missing cell.
    X: pd.DataFrame
    y: pd.Series
    task: str
    groups: pd.Series | None = None
    #: What was decided about the file, for the user to check.
    notes: tuple[str, ...] = ()
    #: The columns that tell which row is which: identifiers, dates and the group.
    labels: pd.DataFrame | None = None
    #: The name of each column of the file by its position from 0, and whether the file gave the names.
    positions: dict[int, str] = field(default_factory=dict)
    has_header: bool = True
    #: As in `Form`.
    missing: tuple[str, ...] = ()
    #: How its numbers were written, for `read_new_rows`.
    spelling: dict[str, Any] = field(default_factory=dict)
    #: Whether the rows stand in the order of time, so that folds must follow it. The index of `X`, `y`,
    #: `groups` and `labels` then gives each row's place in the file.
    ordered: bool = False
    #: The quantities to predict besides `y`, if there are any.
    other_targets: pd.DataFrame | None = None
    #: The column that was given as `Roles.group`, and its pattern.
    group_column: str | None = None
    group_pattern: str | None = None
    #: The column with the date or time that gives the order, if one does.
    time_column: str | None = None
    rows_without_target: int = 0

    @property
    def targets(self) -> "pd.Series | pd.DataFrame":
        """What a model is fitted on."""
        if self.other_targets is None:
            return self.y
        return pd.concat([self.y, self.other_targets], axis=1)

    @property
    def target_names(self) -> list[str]:
        return list(map(str, pd.DataFrame(self.targets).columns))

    def features(self, text: str) -> list[str]:
        """The names of the features that `Names.selected` finds."""
        names = Names(self.positions or dict(enumerate(self.X.columns)))
        features = {column for column, name in names.items() if name in self.X}
        return [names[column] for column in names.selected(text, features)]


def read_dataset(path: Path, roles: Roles | None = None, form: Form | None = None) -> Dataset:
    roles = roles or Roles()
    dataset = _dataset_of(*table_and_targets(path, form or Form(), roles))
    pa.default_memory_pool().release_unused()  # it would keep several times the table's size
    return dataset


def _dataset_of(table: Table, roles: Roles) -> Dataset:
    names = table.names
    notes = table.notes
    group = None if roles.group is None else table.find(roles.group)
    file_uses = uses_of(table)
    uses = _uses(table, roles, file_uses, group)
    target = _target(table, roles, uses)
    is_typed = target in table.find_all(roles.categorical)
    y, task = read_target(table, target, uses.pop(target), roles.task, is_typed)
    others = _other_targets(table, roles, uses, target, task)
    rows = np.logical_and.reduce([each.notna() for each in (y, *others.values())])
    others = {column: each[rows].reset_index(drop=True) for column, each in others.items()}
    y = y[rows].reset_index(drop=True)
    for each in (y, *others.values()):
        if each.nunique() < 2:
            raise ValueError(
                f"The target {quoted(str(each.name))} has only one value. Name another with --target."
            )
    if task != CLASSIFICATION:
        _point_out_code(y.to_numpy()[:, None], notes)
    if task == CLASSIFICATION and y.dtype == float:
        y = y.astype(np.int64)
    if not rows.all():
        notes.append(f"Left out {counted((~rows).sum(), 'row')} without a target.")

    for use in (Use.IDENTIFIER, Use.DATE, Use.TOTAL, Use.EMPTY):
        if unused := [names[column] for column in uses if uses[column] is use]:
            note = f"Left out as {use.value}: {listed(unused)}."
            if use in (Use.IDENTIFIER, Use.TOTAL):
                note += " --numeric or --categorical makes a feature of one."
            notes.append(note)
    X = _features(table, uses, rows)

    outcomes = {
        column: Outcome(each, task == CLASSIFICATION) for column, each in ({target: y} | others).items()
    }
    found = structure_for_all(table, roles, file_uses | uses, rows, X, outcomes)
    if roles.refuse_copies:
        _refuse_telling_counts(table, roles, uses, rows, outcomes[target], found.order is not None)
    if found.labels:
        X = X.drop(columns=found.labels, errors="ignore")
    if not X.shape[1]:
        raise ValueError(f"{table.path} has no feature but the column of --order. --numeric keeps it as one.")
    _describe(X, notes)

    labelling = [
        column
        for column, name in names.items()
        if column == group or name in found.labels or uses.get(column) in _LABELS
    ]
    labels = _frame({names[column]: table.text(column) for column in labelling}, rows)
    groups = None if found.groups is None else pd.Series(found.groups, name="group")
    missing = tuple(table.form.missing)
    units = {names[column]: unit for column, unit in table.units.items()}
    spelling = {"decimal": table.decimal, "delimiter": table.body.delimiter, "units": units}
    dataset = Dataset(X, y, task, groups, tuple(notes), labels, names, table.has_header, missing, spelling)
    dataset = replace(dataset, rows_without_target=int((~rows).sum()))
    if group is not None:
        dataset = replace(dataset, group_column=names[group], group_pattern=roles.group_pattern)
    if others:
        dataset = replace(dataset, other_targets=pd.concat(others.values(), axis=1))
    if found.order is None:
        return dataset
    return in_order(replace(dataset, time_column=found.time_column), found.order)


def in_order(dataset: Dataset, order: Array) -> Dataset:
    parts = {name: getattr(dataset, name) for name in ("X", "y", "groups", "labels", "other_targets")}
    moved = {name: part.iloc[order] for name, part in parts.items() if part is not None}
    return replace(dataset, ordered=True, **moved)


def _uses(table: Table, roles: Roles, file_uses: dict[int, Use], group: int | None) -> dict[int, Use]:
    """Of each column that is neither dropped nor the group."""
    given = {name: table.find_all(getattr(roles, name)) for name in ("drop", "numeric", "categorical")}
    seen = {} if group is None else {group: "group"}
    for option, columns in given.items():
        for column in columns:
            other = seen.setdefault(column, option)
            if other != option and (other, option) != ("group", "drop"):
                raise ValueError(f"{quoted(table.names[column])} is given to both --{other} and --{option}.")
    uses = file_uses | dict.fromkeys(given["numeric"], Use.NUMBERS)
    uses |= dict.fromkeys(given["categorical"], Use.CATEGORIES)
    return {column: use for column, use in uses.items() if seen.get(column) not in ("drop", "group")}


def _target(table: Table, roles: Roles, uses: dict[int, Use]) -> int:
    if len(table.names) < 2:
        raise ValueError(f"{table.path} has only one column. If it should have more, give --delimiter.")
    column = max(uses, default=max(table.names))
    if roles.target is not None:
        column = table.find(roles.target)
    name = quoted(table.names[column])
    if column not in uses:
        raise ValueError(f"The target {name} is also given to --drop or --group.")
    if roles.target is None:
        is_stray = table.has_header and column in table.unnamed
        if is_stray or uses[column] in _LABELS:
            what = "has no name" if is_stray else f"holds {uses[column].value}"
            raise ValueError(f"The last column, {name}, {what}. Say which column to predict with --target.")
        table.notes.append("Took the last column for the target; --target names another.")
    return column


def _other_targets(
    table: Table, roles: Roles, uses: dict[int, Use], first: int, task: str
) -> dict[int, pd.Series]:
    """By their columns, which it takes out of `uses`."""
    tasks = {first: task}
    others = {}
    for text in roles.other_targets:
        if table.find(text) not in tasks:
            column = _target(table, replace(roles, target=text), uses)
            others[column], tasks[column] = read_target(table, column, uses.pop(column), roles.task)
    classes = [table.names[column] for column in tasks if tasks[column] == CLASSIFICATION]
    if others and classes:
        raise ValueError(
            f"--target takes several values only for quantities, but found classes in {listed(classes)}. "
            "Run the command once for each, and give the others to --drop; or give --task regression."
        )
    return others


def _refuse_telling_counts(
    table: Table, roles: Roles, uses: dict[int, Use], rows: Array, outcome: Outcome, is_ordered: bool
) -> None:
    """A run of whole numbers that goes with the target is a measurement, or the order of a sorted file."""
    settled = table.find_all([*roles.numeric, *roles.categorical])
    for column in may_count_rows(table, uses):
        values = table.body.values[rows, column]
        is_telling = outcome.likeness(values.argsort().argsort() * 5 // len(values))[1] < 1e-4
        if is_telling and starts_as_a_count(values):  # files are often sorted by the target, or by time
            is_sorted = (
                is_ordered or outcome.is_classes or is_in_order(outcome.y.to_numpy()[values.argsort()])
            )
            is_telling = not is_sorted and abs(np.corrcoef(values, outcome.scores[:, 0])[0, 1]) > 0.7
        if is_telling and column not in settled:
            raise ValueError(
                f"{quoted(table.names[column])} may number the rows or measure something, and it goes with "
                "the target. Give it to --drop if it is an identifier, or to --numeric if it is a feature."
            )


def _features(table: Table, uses: dict[int, Use], rows: Array) -> pd.DataFrame:
    names = table.names
    used = [column for column, use in uses.items() if use in (Use.NUMBERS, Use.CATEGORIES)]
    if not used:
        raise ValueError(f"{table.path} has no column left to be a feature. {' '.join(table.notes)}")
    numeric = [column for column in used if uses[column] is Use.NUMBERS]
    values = table.numbers(numeric, _advice(table, numeric))
    _point_out_code(values, table.notes)
    if not rows.all():
        values = values[rows]
    X = pd.DataFrame(values, columns=[names[column] for column in numeric], copy=False)
    if texts := {names[column]: table.text(column) for column in used if uses[column] is Use.CATEGORIES}:
        X = pd.concat([X, _frame(texts, rows)], axis=1)[[names[column] for column in used]]
    return X


def _describe(X: pd.DataFrame, notes: list[str]) -> None:
    texts = X.select_dtypes(exclude="number")
    if texts.shape[1]:
        notes.append(f"Read as categories: {listed(texts)}.")
    if crowded := [name for name, text in texts.items() if text.nunique() > MOST_CATEGORIES]:
        notes.append(f"Merged all but the {MOST_CATEGORIES} most common ones of {listed(crowded)}.")
    if (gaps := X.isna().to_numpy()).any():
        where = listed(X.columns[gaps.any(axis=0)])
        notes.append(
            f"Found {counted(gaps.sum(), 'missing cell')}, to be filled inside each fold, in {where}."
        )


def _point_out_code(values: Array, notes: list[str]) -> None:
    """A number such as -999 that recurs far below all the others in its column."""
    lowest = np.fmin.reduce(values)
    for code in (-9, -99, -200, -999, -9999, -99999):
        columns = values[:, lowest == code]
        is_code = columns == code
        others = np.fmin.reduce(np.where(is_code, np.nan, columns))
        if ((is_code.sum(axis=0) > 1) & (others > code / 4)).any():
            note = f"{code:g} stands out in several rows. If it means no value, give --missing {code:g}."
            if note not in notes:
                notes.append(note)
            return


def _advice(table: Table, numeric: list[int]) -> str:
    """On the first column of numbers that has a word."""
    column = next((each for each in numeric if table.word_counts[each] and table.truths(each) is None), None)
    advice = "; or give the column to --drop or --categorical"
    if column is not None and run_together(table, column):
        return f"{advice}. If the cells are wrongly divided, give --delimiter"
    is_axis = column == min(table.names) and len(table) > len(table.names)
    if is_axis:
        return f"{advice}. If each sample is a column, give --transpose"
    return advice


def _frame(texts: dict[str, pd.Series], rows: Array) -> pd.DataFrame:
    return pd.DataFrame(texts, index=pd.RangeIndex(len(rows)), dtype=object)[rows].reset_index(drop=True)
