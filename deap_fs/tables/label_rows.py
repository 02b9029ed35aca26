"""Which row of a file of labels belongs to each row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.tables.settings import BY_ORDER, Labels
from deap_fs.tables.table import Table
from deap_fs.tables.uses import Use, uses_of
from deap_fs.tables.wording import listed, quoted

#: In the place of a row of the labels.
NO_LABEL = -1
_MOST_TITLE_ROWS = 10
_ID_ADVICE = (
    "Give --labels-id COLUMN, or COLUMN=COLUMN if the labels name it otherwise; "
    f"or --labels-id {BY_ORDER} if both files have the same order."
)


@dataclass(frozen=True)
class IdColumns:
    of_table: int
    of_labels: int


def ids_of(table: Table, column: int) -> pd.Series:
    """A spreadsheet drops the zeros before a number, so 007 is 7."""
    return table.text(column).str.replace(r"^0+(?=\d+$)", "", regex=True)


def id_columns(table: Table, labels: Table, given: str | None, targets: list[int]) -> IdColumns | None:
    """None if the rows go by their order."""
    if given is None:
        return _found_ids(table, labels, targets)
    if given.lower() == BY_ORDER:
        return None
    own, _, other = given.partition("=")
    if not other or table.names.located(given) is not None:
        own = other = given
    return IdColumns(table.find(own), labels.find(other))


def _found_ids(table: Table, labels: Table, targets: list[int]) -> IdColumns | None:
    columns = [column for column in labels.names if column not in targets]
    if len(labels.names) < 2 or not columns:
        return None
    identifiers = _identifiers(table)
    candidates = {own: ids_of(table, own) for own in {*identifiers, *_possible_ids(table)}}
    merits = {}
    for column in columns:
        ids = ids_of(labels, column)
        differ = ids.nunique() > len(ids) / 3
        namesake = None
        if labels.has_header and column not in labels.unnamed:
            namesake = table.names.named(labels.names[column])
        compared: dict[int, pd.Series] = {}
        if differ:
            compared |= candidates
        if namesake is not None and (namesake in candidates or _is_whole(labels.body.values[:, column])):
            compared[namesake] = ids_of(table, namesake)
        for own, own_ids in compared.items():
            shared = len(set(own_ids.dropna()) & set(ids))
            agree = shared > min(own_ids.nunique(), ids.nunique()) / 2
            if agree or own == namesake:
                merits[IdColumns(own, column)] = agree, differ, own == namesake
    if not merits:
        _refuse_unmatched_ids(table, labels, identifiers, targets)
        return None
    best = [pair for pair, merit in merits.items() if merit == max(merits.values())]
    if len({_first_rows(table, labels, pair).tobytes() for pair in best}) > 1:
        names = dict.fromkeys(table.names[pair.of_table] for pair in best)
        raise ValueError(f"The labels may be matched in several ways, by {listed(names)}. {_ID_ADVICE}")
    return best[0]


def _possible_ids(table: Table) -> list[int]:
    """The columns of text, and those of whole numbers that all differ."""
    values = table.body.values
    whole = np.flatnonzero(_is_whole(values))
    differ = (np.diff(np.sort(values[:, whole], axis=0), axis=0) > 0).all(axis=0)
    return [*np.flatnonzero(table.word_counts).tolist(), *whole[differ].tolist()]


def _is_whole(values: Array) -> Array:
    return np.asarray((values == np.round(values)).all(axis=0))


def _identifiers(table: Table) -> list[int]:
    return [column for column, use in uses_of(table).items() if use is Use.IDENTIFIER]


def _refuse_unmatched_ids(table: Table, labels: Table, identifiers: list[int], targets: list[int]) -> None:
    """Ids that the table lacks suggest another order, unless they only count the rows."""
    for column in _identifiers(labels):
        if column in targets:
            continue
        if labels.word_counts[column]:
            is_doubtful = any(table.word_counts[own] for own in identifiers)
        else:
            steps = np.diff(labels.body.values[:, column])
            is_doubtful = not (steps > 0).all() or bool(identifiers and (steps != 1).any())
        if is_doubtful:
            examples = listed(labels.text(column).dropna()[:2])
            raise ValueError(
                f"{labels.path} has ids in {quoted(labels.names[column])}, such as {examples}, "
                f"but no column of the table has them. {_ID_ADVICE}"
            )


def _first_rows(table: Table, labels: Table, pair: IdColumns) -> Array:
    ids = ids_of(labels, pair.of_labels).dropna().drop_duplicates()
    rows = pd.Series(ids.index, index=ids.to_numpy())
    return np.asarray(ids_of(table, pair.of_table).map(rows).fillna(NO_LABEL), dtype=int)


def rows_by_id(table: Table, labels: Table, pair: IdColumns, targets: list[int], given: Labels) -> Array:
    """Several rows of the table may have one id, as replicates do."""
    name = quoted(table.names[pair.of_table])
    ids = ids_of(labels, pair.of_labels)
    own_ids = ids_of(table, pair.of_table)
    cells = pd.DataFrame({column: labels.text(column) for column in targets} | {"id": ids})
    used = cells[ids.notna() & ids.isin(own_ids)].drop_duplicates()["id"]
    if len(repeated := used[used.duplicated()].unique()):
        raise ValueError(
            f"{labels.path} has different labels for the same {name}: {listed(repeated)}. Mend it. "
            f"If that column is no id: {_ID_ADVICE}"
        )
    rows = _first_rows(table, labels, pair)
    lacking = np.flatnonzero(rows == NO_LABEL)
    if len(lacking) == len(rows):
        raise ValueError(f"{labels.path} has none of the ids in the table's column {name}. {_ID_ADVICE}")
    if len(lacking) and not given.skip_unlabelled:
        raise ValueError(
            f"{labels.path} has no label for {counted(len(lacking), 'row')} of the table. In {name}, "
            f"{table.cell(lacking[0], pair.of_table)}, which it lacks. Mend the ids, or give "
            "--skip-unlabelled to leave such rows out."
        )
    table.notes.append(f"Matched the labels by {name}.")
    if len(unused := labels.text(pair.of_labels)[~ids.isin(own_ids)].dropna()):
        table.notes.append(f"The table has no row for the labels of {listed(unused)}.")
    return rows


def rows_by_order(table: Table, labels: Table) -> Array:
    table.notes.append("Matched the labels by the order of the rows.")
    if len(labels) == len(table):
        return np.arange(len(table))
    lines = labels.body.lines - labels.body.lines[0]
    if len(labels.names) == 1 and lines[-1] + 1 == len(table):  # an empty line is a missing label
        rows = np.full(len(table), NO_LABEL)
        rows[lines] = np.arange(len(labels))
        return rows
    raise ValueError(
        f"{labels.path} has {counted(len(labels), 'label')}, but the table has {len(table)} rows. "
        + " ".join(_remedies(table, labels))
    )


def _remedies(table: Table, labels: Table) -> Iterator[str]:
    surplus = len(labels) - len(table)
    last = max(labels.names)
    if surplus == -1 and labels.has_header and labels.word_counts[last]:
        yield f"Give --labels-header none if {quoted(labels.names[last])} is a label, and not a name."
    if surplus == -1 and not table.has_header:
        yield "Give --header 1 if the table's first row has names."
    if 0 < surplus <= _MOST_TITLE_ROWS:
        line = labels.body.lines[surplus - 1]
        yield f"Give --labels-header {line} if the labels start after {labels.body.where(surplus - 1)}."
    if surplus > 0:
        yield "Give any other row that is no label to --labels-skip-rows."
    if surplus == 1 and table.has_header:
        yield "Give --header none if the table's first row is data."
    if abs(len(labels) - len(table.names)) <= 1:
        yield "Give --transpose if each sample is a column of the table."
    yield "If a row is lacking, add it; or put ids in both files, and give their column to --labels-id."
