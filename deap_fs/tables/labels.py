"""A table whose target is in a second file or sheet."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import EMPTY, NUMBER, UNSURE_POINT, WORD
from deap_fs.tables.compression import open_bytes
from deap_fs.tables.formats import WORKBOOK, format_of, read_grid
from deap_fs.tables.grid import Grid
from deap_fs.tables.label_rows import NO_LABEL, IdColumns, id_columns, rows_by_id, rows_by_order
from deap_fs.tables.names import Names
from deap_fs.tables.settings import NO_HEADER, Form, Labels, Roles
from deap_fs.tables.table import Table
from deap_fs.tables.uses import Use, uses_of
from deap_fs.tables.wording import listed

#: The fields of `Form` that the labels do not share with the table.
_OWN_OPTIONS = "sheet", "header", "delimiter", "charset", "skip_rows", "keep_rows"


def table_and_targets(path: Path, form: Form, roles: Roles) -> tuple[Table, Roles]:
    """The table with any labels in it, and the roles with one text for each target."""
    targets = list(filter(None, [roles.target, *roles.other_targets]))
    if roles.labels is None:
        table = Table(path, form, targets)
        names = [table.names[column] for column in table.find_all(targets)]
    else:
        table, names = _labelled(path, form, roles.labels, targets)
    if len(names) > max(len(targets), 1) and not roles.takes_several_targets:
        raise ValueError(
            f"--target takes one column, but got {listed(names)}. "
            "Run the command once for each, and give the others to --drop."
        )
    if names:
        roles = replace(roles, target=names[0], other_targets=names[1:])
    return table, roles


def _labelled(path: Path, form: Form, given: Labels, wanted: Sequence[str]) -> tuple[Table, list[str]]:
    """The table with the columns of the labels after its own, and the names of the targets among those.

    `wanted` are the targets as the user typed them.
    """
    form, given = _with_sheets(path, form, given)
    labels = _read_labels(given.path, _form_of_labels(form, given), wanted)
    table = Table(path, replace(form, label_count=len(labels)))
    return _matched(table, labels, given, wanted)


def joined_with_labels(
    table: Table, given: Labels, targets: Sequence[str], needs_ids: bool
) -> tuple[Table, list[str]]:
    """As `_labelled`, for new rows. A model's only target may have another name in the labels, or none."""
    if not given.path.exists():
        given = _with_sheets(table.path, table.form, given)[1]
    labels = _read_labels(given.path, _form_of_labels(table.form, given), targets)
    if len(targets) == 1 and labels.names.named(targets[0]) is None:
        targets = []
    return _matched(table, labels, given, targets, needs_ids)


def _form_of_labels(form: Form, given: Labels) -> Form:
    own = {name: getattr(given, name) for name in _OWN_OPTIONS}
    return Form(decimal=form.decimal, missing=form.missing, **own)


def _matched(
    table: Table, labels: Table, given: Labels, wanted: Sequence[str], needs_ids: bool = False
) -> tuple[Table, list[str]]:
    pair = id_columns(table, labels, given.id, _typed_targets(labels, wanted))
    if labels.has_header and given.header is None and _starts_with_label(table, labels, pair):
        labels = _read_labels(given.path, replace(labels.form, header=NO_HEADER), wanted)
        pair = id_columns(table, labels, given.id, _typed_targets(labels, wanted))
    targets = _typed_targets(labels, wanted) or [_only_target(labels, pair)]
    with _own_options():
        _settle_numbers(labels, targets)
        table.notes += [f"In the labels: {_renamed(note)}" for note in labels.notes if "--header" not in note]
    if pair is None and needs_ids:
        raise ValueError("The labels follow the order of another file.")
    if pair is None:
        return _joined(table, labels, rows_by_order(table, labels), None, targets)
    rows = rows_by_id(table, labels, pair, targets, given)
    return _joined(table, labels, rows, pair, targets)


def _renamed(message: str) -> str:
    options = "|".join(_OWN_OPTIONS).replace("_", "-")
    return re.sub(rf"--({options})\b", r"--labels-\1", message)


@contextmanager
def _own_options() -> Iterator[None]:
    """The reader's messages name the options of the table, and the labels have their own."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In --labels: {_renamed(str(error))}") from error


def _with_sheets(path: Path, form: Form, given: Labels) -> tuple[Form, Labels]:
    """If one file has both, a sheet that is not named is the other one."""
    kind = format_of(path, form)
    if not given.path.exists():
        if kind not in (WORKBOOK, "matlab") or given.sheet is not None or given.path.suffix.lower() == ".csv":
            raise ValueError(f"The file {given.path} of --labels does not exist.")
        given = replace(given, path=path, sheet=given.path.name)
    if not given.path.samefile(path) or kind == "matlab":
        return form, given
    if kind != WORKBOOK:
        raise ValueError("--labels names the table itself. Give the column of the labels to --target.")
    widths = _sheet_widths(path, form)
    names = Names(enumerate(widths))
    taken = [names.located(sheet) for sheet in (form.sheet, given.sheet) if sheet is not None]
    if None in taken:
        raise ValueError(
            f"{path} has only the sheets {listed(widths)}. --sheet takes one of them, and --labels takes "
            "another, or a file that exists."
        )
    if len(set(taken)) < len(taken):
        raise ValueError(
            "The table and --labels are the same sheet. Give the column of the labels to --target."
        )
    free = sorted(
        (name for place, name in names.items() if place not in taken and widths[name]), key=widths.__getitem__
    )
    if len(free) + len(taken) == 2 and len({widths[name] for name in free}) == len(free) > 0:
        return replace(form, sheet=form.sheet or free[-1]), replace(given, sheet=given.sheet or free[0])
    if given.sheet is None:
        raise ValueError(
            f"{path} has the sheets {listed(widths)}. Say which has the labels with --labels-sheet."
        )
    return form, given


def _sheet_widths(path: Path, form: Form) -> dict[str, int]:
    read_grid(path, replace(form, sheet="1"), ())  # it explains a damaged file
    with open_bytes(path) as file:
        book = CalamineWorkbook.from_filelike(file)
    return {name: book.get_sheet_by_name(name, load_merged_cells=False).width for name in book.sheet_names}


def _read_labels(path: Path, form: Form, wanted: Sequence[str]) -> Table:
    with _own_options():
        if path.is_file():  # a pipe can be read only once
            grid = read_grid(path, form, wanted).without_empty_rows()
            if len(grid.lines) == 1:
                form = replace(form, transpose=True)
            elif grid.delimiter == " " and form.delimiter is None and _are_phrases(grid):
                form = replace(form, delimiter="\t")
            elif grid.delimiter and form.header is None and _has_empty_corner(grid):
                form = replace(form, header=int(grid.lines[0]))
        # A row that may be a total raises no question, since matching the rows shows whether it is one.
        return Table(path, form, wanted, is_new=True)


def _has_empty_corner(grid: Grid) -> bool:
    """As pandas and R write it above the names of the rows."""
    return bool(len(grid.lines) and grid.kinds[0, 0] == EMPTY and (grid.kinds[1:, 0] != EMPTY).all())


def _are_phrases(grid: Grid) -> bool:
    """Whether the spaces are inside labels such as `Iris setosa`, and do not follow an id."""
    is_word = grid.kinds[:, 0] == WORD
    return bool(is_word.mean() > 0.5 and len(set(grid.text(slice(None), 0))) < len(is_word) / 2)


def _typed_targets(labels: Table, wanted: Sequence[str]) -> list[int]:
    try:
        return labels.find_all(wanted)
    except ValueError as error:
        raise ValueError(
            f"With --labels, --target is one of their columns. {_renamed(str(error))}"
        ) from error


def _starts_with_label(table: Table, labels: Table, pair: IdColumns | None) -> bool:
    """Whether the row that looked like names has an id of the table, or the one class that is lacking."""
    if pair is not None:
        return labels.names[pair.of_labels] in set(table.text(pair.of_table))
    last = max(labels.names)
    return len(labels) == len(table) - 1 and labels.names[last] in set(labels.text(last))


def _only_target(labels: Table, pair: IdColumns | None) -> int:
    columns = [column for column in labels.names if pair is None or column != pair.of_labels]
    uses = uses_of(labels)
    columns = [column for column in columns if uses[column] in (Use.NUMBERS, Use.CATEGORIES)] or columns
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise ValueError(f"{labels.path} has only the ids of --labels-id, and no labels.")
    advice = "Choose one with --target"
    if not labels.has_header:
        advice += ", or give --labels-delimiter if the cells are wrongly divided"
    raise ValueError(f"The labels may be {listed(labels.names[each] for each in columns)}. {advice}.")


def _settle_numbers(labels: Table, targets: list[int]) -> None:
    """Each file has its own decimal mark, so neither may explain the numbers of the other."""
    numeric = [column for column in targets if not labels.word_counts[column]]
    labels.body.values[:, numeric] = labels.numbers(numeric)
    for column in numeric:
        kinds = labels.body.kinds[:, column]
        kinds[kinds >= UNSURE_POINT] = NUMBER


def _joined(
    table: Table, labels: Table, rows: Array, pair: IdColumns | None, targets: list[int]
) -> tuple[Table, list[str]]:
    """The other columns of the labels are no features, but `--group` and `--order` can name them."""
    others = [column for column in labels.names if column not in targets]
    others = [column for column in others if pair is None or column != pair.of_labels]
    columns = [*others, *targets]
    own = table.body
    added = labels.body.take(rows)
    places = added.places[:, columns]
    kinds = added.kinds[:, columns]
    values = added.values[:, columns]
    places[places >= 0] += len(own.texts)
    is_lacking = rows == NO_LABEL
    places[is_lacking] = len(own.texts) + len(added.texts)
    kinds[is_lacking] = EMPTY
    values[is_lacking] = np.nan

    joined = copy(table)
    joined.names = Names(table.names)
    at = dict(zip(columns, range(own.kinds.shape[1], own.kinds.shape[1] + len(columns)), strict=True))
    for column, place in at.items():
        joined.names[place] = _free_name(labels, column, targets, Names(joined.names))
    identifiers = {at[column] for column in others}
    if pair is not None:
        identifiers.add(pair.of_table)
    joined.body = replace(
        own,
        texts=pa.concat_arrays([own.texts, added.texts, pa.array([""], own.texts.type)]),
        places=np.hstack([own.places, places]),
        kinds=np.hstack([own.kinds, kinds]),
        values=np.hstack([own.values, values]),
        nominal=own.nominal | {at[column] for column in added.nominal if column in at},
        identifiers=own.identifiers | identifiers,
    )
    joined.number_counts = np.r_[table.number_counts, (kinds >= NUMBER).sum(axis=0)]
    joined.word_counts = np.r_[table.word_counts, (kinds == WORD).sum(axis=0)]
    return joined, [joined.names[at[column]] for column in targets]


def _free_name(labels: Table, column: int, targets: list[int], taken: Names) -> str:
    name = labels.names[column]
    if column in labels.unnamed:
        name = f"labels {column + 1}"
        if targets == [column]:
            name = "label"
    while name.casefold() in map(str.casefold, taken.values()):
        name += " (labels)"
    return name
