"""The targets and the groups of new rows, with the classes and the units of a model's own table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.models.table_cells import as_categories
from deap_fs.tables.new_columns import columns_in, numbers_in
from deap_fs.tables.settings import Labels
from deap_fs.tables.table import Table
from deap_fs.tables.wording import listed, quoted


def targets_in(
    table: Table, names: Sequence[str], known: Mapping[str, Any], classes: Array | None
) -> pd.DataFrame | None:
    """A column for each target, with NaN where a row has none. None if the table lacks any of them."""
    columns = columns_in(table, names, known)
    if len(columns) < len(names):
        return None
    return targets_at(table, columns, known, classes)


def targets_at(
    table: Table, columns: dict[str, int], known: Mapping[str, Any], classes: Array | None
) -> pd.DataFrame:
    """The targets of these names, from these columns. Without `classes` they are quantities."""
    if classes is None:
        # The features have settled the decimal mark, unless these columns show one themselves.
        return numbers_in(table, columns, {**known, "decimal": table.decimal or known.get("decimal")})
    return pd.DataFrame({name: _classes(table, column, classes) for name, column in columns.items()})


def targets_by_id(
    table: Table, labels: Labels, names: Sequence[str], known: Mapping[str, Any], classes: Array | None
) -> tuple[Table, pd.DataFrame]:
    """The table joined with the labels of the training table, and its targets from those."""
    try:
        return targets_from(table, labels, names, known, classes, needs_ids=True)
    except ValueError as error:
        raise ValueError(
            f"{table.path} needs a column {listed(names)}, or ids that --labels has. {error}"
        ) from error


def targets_from(
    table: Table,
    labels: Labels,
    names: Sequence[str],
    known: Mapping[str, Any],
    classes: Array | None,
    needs_ids: bool = False,
) -> tuple[Table, pd.DataFrame]:
    """The table joined with a second file, and its targets from that file."""
    from deap_fs.tables.labels import joined_with_labels  # it is slow to import

    joined, found = joined_with_labels(table, labels, names, needs_ids)
    columns = dict(zip(names, map(joined.find, found), strict=True))
    return joined, targets_at(joined, columns, known, classes)


def _classes(table: Table, column: int, classes: Array) -> pd.Series:
    """Each cell as the class that it spells, so 1.0 is 1 and TRUE is True. A new class stays as it is."""
    by_text = {str(label): label for label in pd.Series(classes).tolist()}
    table.take_as_labels(column, by_text)
    cells = table.text(column)
    matched = as_categories(cells, list(by_text))
    is_new = cells.notna() & matched.isna()
    new = cells[is_new]
    if len(new):
        name = quoted(table.names[column])
        found = listed(sorted(set(new)))
        if matched.isna().all():
            raise ValueError(f"{name} has {found}, but the classes of the model are {listed(by_text)}.")
        if not isinstance(next(iter(by_text.values())), str):
            new = pd.to_numeric(new, errors="coerce")
        if new.isna().any():
            raise ValueError(f"The classes are numbers, but {name} has {found}. Give it to --missing.")
        table.notes.append(f"The model has not seen the class {found} of {name}, so those rows are errors.")
    labels = [by_text.get(text, text) for text in matched]
    result = pd.Series(labels, dtype=object)
    result[is_new] = new.astype(object)
    return result


def groups_in(table: Table, known: Mapping[str, Any], rows: Array, notes: list[str]) -> Array | None:
    """The group of each of these rows, if the table has the column that marked the model's groups."""
    name = known.get("group")
    if name is None:
        return None
    columns = columns_in(table, [name], known)
    if not columns:
        notes.append(f"{table.path} lacks the group column {quoted(name)}, so its rows count as independent.")
        return None
    from deap_fs.tables.structure.groups import given_groups  # it is slow to import

    return given_groups(table.text(columns[name])[rows], known.get("group_pattern"), [])
