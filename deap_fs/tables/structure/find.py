"""From a table and the user's options to the groups and the order that validation must respect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.tables.settings import NO_ORDER, ROW_ORDER, Roles
from deap_fs.tables.structure.clocks import clocks_of, named_clock, running_columns
from deap_fs.tables.structure.groups import GroupFinder, given_groups
from deap_fs.tables.structure.inputs import Inputs
from deap_fs.tables.structure.leaks import copies_of_target
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import FEWEST_GROUPS, group_count, joined
from deap_fs.tables.structure.time_order import (
    dependent_clock,
    times_of,
    wanders_in_file_order,
    with_equal_times,
)
from deap_fs.tables.table import Table
from deap_fs.tables.uses import Use
from deap_fs.tables.wording import listed, quoted


@dataclass(frozen=True)
class Structure:
    groups: Array | None
    #: The rows from the earliest to the latest, if folds must follow that order.
    order: Array | None
    #: The further columns that tell the rows apart, and are no features.
    labels: list[str]
    #: The column with the date or time that gives the order, if one does.
    time_column: str | None


def structure_for_all(
    table: Table,
    roles: Roles,
    uses: dict[int, Use],
    rows: Array,
    X: pd.DataFrame,
    outcomes: dict[int, Outcome],
) -> Structure:
    """Rows stay together, or in the order of time, if any of the targets in these columns needs that."""
    uses = {column: use for column, use in uses.items() if column not in outcomes}
    found = [find_structure(table, roles, uses, column, rows, X, each) for column, each in outcomes.items()]
    if len(found) == 1:
        return found[0]
    table.notes[:] = dict.fromkeys(table.notes)
    groups = None
    if partitions := [each.groups for each in found if each.groups is not None]:
        groups = reduce(joined, partitions)
    labels = list(dict.fromkeys(label for each in found for label in each.labels))
    ordered = next((each for each in found if each.order is not None), found[0])
    return replace(ordered, groups=groups, labels=labels)


def find_structure(
    table: Table,
    roles: Roles,
    uses: dict[int, Use],
    target: int,
    rows: Array,
    X: pd.DataFrame,
    outcome: Outcome,
) -> Structure:
    """`X` and the `outcome` hold the `rows` of the table that have a target.

    `uses` include the dropped columns: without its date or its subject, a row is as dependent as before.
    """
    uses = {column: use for column, use in uses.items() if column != target}
    inputs = Inputs.of(X)
    typed = [table.names[column] for column in table.find_all([*roles.numeric, *roles.categorical])]
    required = _names(table, roles.required or ())
    excluded = _names(table, roles.excluded)
    if roles.refuse_copies:
        settled = typed if roles.required is None else required + excluded
        _refuse_copies(inputs, outcome, roles, settled)
    times, time_column = _times(table, roles, uses, rows, inputs, outcome)

    given = _given_groups(table, roles, rows)
    groups = np.arange(len(X)) if given is None else given
    labels = []
    if roles.find_groups:
        finder = GroupFinder(X, inputs, outcome, typed + required, excluded, table.notes)
        identifiers = [_text(table, column, rows) for column, use in uses.items() if use is Use.IDENTIFIER]
        finder.find(given, identifiers, is_ordered=times is not None)
        if times is None and roles.order is None and given is None:
            for column in (column for column, use in uses.items() if use is Use.DATE):
                finder.join_batches(_text(table, column, rows))
        groups = finder.groups
        labels = finder.identifiers
    if times is not None:
        labels += [name for name in _order_column(table, roles) if name not in typed + required + excluded]
        groups = with_equal_times(groups, times)
    is_grouped = given is not None or group_count(groups) < len(X)
    order = None if times is None else np.argsort(times, kind="stable")
    return Structure(groups if is_grouped else None, order, labels, time_column)


def _names(table: Table, texts: Sequence[str]) -> list[str]:
    return [table.names[column] for column in table.find_all(texts)]


def _order_column(table: Table, roles: Roles) -> list[str]:
    if roles.order is None or roles.order.lower() in (ROW_ORDER, NO_ORDER):
        return []
    return _names(table, [roles.order])


def _text(table: Table, column: int, rows: Array) -> pd.Series:
    return table.text(column)[rows].reset_index(drop=True)


def _refuse_copies(inputs: Inputs, outcome: Outcome, roles: Roles, settled: list[str]) -> None:
    if copies := [name for name in copies_of_target(inputs, outcome) if name not in settled]:
        keep = "--numeric or --categorical" if roles.required is None else "--require"
        raise ValueError(
            f"The target {quoted(str(outcome.y.name))} is repeated in {listed(copies)}, but for labels, "
            "units or rounding, so any score would flatter. Give each such column to --drop; "
            f"or to {keep} if it is really known before the target is."
        )


def _given_groups(table: Table, roles: Roles, rows: Array) -> Array | None:
    if roles.group is not None:
        return given_groups(_text(table, table.find(roles.group), rows), roles.group_pattern, table.notes)
    if roles.group_pattern is not None:
        raise ValueError("--group-pattern has no effect without --group.")
    return None


def _times(
    table: Table, roles: Roles, uses: dict[int, Use], rows: Array, inputs: Inputs, outcome: Outcome
) -> tuple[Array | None, str | None]:
    """The time of each row, if folds must follow it; and the first column that gives it."""
    if roles.order is None:
        clock = dependent_clock((each.at(rows) for each in clocks_of(table, uses)), inputs, outcome)
        if clock is None:
            return _times_by_rows(table, uses, inputs, outcome), None
        reason = ", since neighbours in time are alike; --order none shuffles them"
    elif roles.order.lower() == NO_ORDER:
        return None, None
    elif roles.order.lower() == ROW_ORDER:
        table.notes.append("Folds follow the order of the rows.")
        return np.arange(len(inputs.cells)), None
    else:
        column = table.find(roles.order)
        if column not in uses:
            raise ValueError(f"The target {quoted(table.names[column])} is also given to --order.")
        clock = named_clock(table, column, uses).at(rows)
        reason = ""
    times = times_of(clock)
    sizes = np.unique(times, return_counts=True)[1]
    if (count := len(sizes)) < FEWEST_GROUPS:
        raise ValueError(
            f"{listed(clock.names)} has only {counted(count, 'different time')}, too few for folds in their "
            "order. Give it to --group with fewer --folds, or give --order rows."
        )
    if sizes.max() > len(times) / 3:
        raise ValueError(
            f"{counted(sizes.max(), 'row')} have one time in {listed(clock.names)}, or none that can be "
            "read, which is too many for folds in its order. Give --order rows or --order none."
        )
    table.notes.append(f"Folds follow the order of {listed(clock.names)}{reason}.")
    return times, clock.names[0]


def _times_by_rows(table: Table, uses: dict[int, Use], inputs: Inputs, outcome: Outcome) -> Array | None:
    """The numbers of the rows, if a column that is no known time may count the steps of a series."""
    running = running_columns(table, uses)
    if not running or not wanders_in_file_order(inputs, outcome, running):
        return None
    table.notes.append(
        f"Folds follow the order of the rows, since {quoted(running[0])} may count the time and "
        "neighbours are alike; --order none shuffles them."
    )
    return np.arange(len(inputs.cells))
