"""Which rows must stay on one side of every fold, since each would give away the others' target."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.tables.structure.combinations import subjects_in_combination
from deap_fs.tables.structure.counters import find_hidden, possible_counters
from deap_fs.tables.structure.inputs import Inputs
from deap_fs.tables.structure.neighbourhood import Neighbourhood
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.structure.partitions import FEWEST_GROUPS, group_count, is_nested, joined, numbered
from deap_fs.tables.structure.repeats import are_replicates
from deap_fs.tables.structure.subjects import (
    Marker,
    are_alike,
    find_markers,
    may_be_a_category,
    samples_by_target,
    share_only_a_setting,
    subjects_in_label,
)
from deap_fs.tables.structure.twins import near_twins
from deap_fs.tables.uses import names_subjects
from deap_fs.tables.wording import listed, quoted

_ADVICE = "--no-find-groups lets folds divide them"


def given_groups(column: pd.Series, pattern: str | None, notes: list[str]) -> Array:
    """By the cells of the column, or by the part of each that the `pattern` finds."""
    name = quoted(str(column.name))
    if (blanks := column.isna()).any():
        raise ValueError(
            f"The group column {name} is empty in {counted(blanks.sum(), 'row')}, "
            f"first in row {blanks.argmax() + 1} of the data. Give every row its group, merged cells too."
        )
    if pattern is not None:
        matches = [re.search(pattern, text) for text in column]
        if None in matches:
            cell = quoted(column.iloc[matches.index(None)])
            raise ValueError(f"--group-pattern {quoted(pattern)} finds nothing in {cell} of {name}.")
        column = pd.Series([match.groups() or match[0] for match in matches if match], dtype=object)
    groups = numbered(column)
    notes.append(f"Kept each of the {counted(group_count(groups), 'group')} of {name} in one fold.")
    return groups


class GroupFinder:
    """Gathers the evidence of replicates, one kind after another.

    `features` are those that the user has called features, which never become identifiers.
    `excluded` ones may mark subjects, but stay in `X`, where the command expects them.
    """

    def __init__(
        self,
        X: pd.DataFrame,
        inputs: Inputs,
        outcome: Outcome,
        features: Sequence[str],
        excluded: Sequence[str],
        notes: list[str],
    ) -> None:
        self.groups = np.arange(len(X))
        #: The columns of `X` that turned out to name or count the rows.
        self.identifiers: list[str] = []
        self._X = X
        self._inputs = inputs
        self._outcome = outcome
        self._features = features
        self._excluded = excluded
        self._notes = notes
        self._has_subjects = False

    def find(self, given: Array | None, labels: list[pd.Series], is_ordered: bool) -> None:
        """`given` groups stand for the subjects. Otherwise those are sought in the features and `labels`."""
        if given is None:
            self._join_named_subjects(labels)
        else:
            self.groups = given
        self._has_subjects = given is not None or group_count(self.groups) < len(self.groups)
        counters = possible_counters(self._inputs, self._X)
        self._join_equal_rows(counters)
        nearby = Neighbourhood(self._inputs.without(counters))
        if not self._has_subjects:
            labels = labels + self._join_marked_subjects(nearby, is_ordered)
        if given is None:
            for label in labels:
                self._join_labelled_subjects(label, nearby)
        self._join_near_twins(nearby)
        if not self._has_subjects and (samples := samples_by_target(nearby, self._outcome)) is not None:
            self._join_replicates(samples, "like rows with the same target")

    def join_batches(self, days: pd.Series) -> None:
        """Dates that give no order may still mark sessions, each with its own subject or calibration."""
        groups = numbered(days)
        if are_alike(groups, Neighbourhood(self._inputs), self._outcome, tests=1):
            self._join_replicates(groups, f"like rows with the same {quoted(str(days.name))}")

    def _join_named_subjects(self, labels: list[pd.Series]) -> None:
        for label in labels:
            if names_subjects(name := str(label.name)):
                self._join_column(name, numbered(label))

    def _join_column(self, name: str, groups: Array) -> None:
        self._join(
            groups,
            f"rows with the same {quoted(name)}",
            "Give it to --group with fewer --folds, or to --categorical",
        )

    def _join_equal_rows(self, counters: list[int]) -> None:
        inputs = self._inputs
        repeats = len(self.groups) - group_count(inputs.patterns)
        if hidden := find_hidden(inputs, counters, self._outcome):
            self._join_replicates(
                hidden.patterns, f"rows that are equal but for {listed(inputs.names[hidden.counters])}"
            )
            self._leave_out(list(inputs.names[hidden.idle]), "counters")
        elif are_replicates(inputs, self._outcome):
            self._join_replicates(inputs.patterns, "rows with equal inputs")
        elif repeats:
            self._notes.append(
                f"Found {counted(repeats, 'row')} with the inputs of an earlier row. "
                "The inputs take so few values that these are no replicates."
            )

    def _join_marked_subjects(self, nearby: Neighbourhood, is_ordered: bool) -> list[pd.Series]:
        """Returns the columns that name the subjects."""
        inputs = self._inputs
        is_open = ~inputs.among([*self._features, *self.identifiers])
        markers = find_markers(inputs, is_open, nearby, self._outcome, is_ordered)
        if not markers:
            self._join_combined_subjects(is_open)
            return []
        finest = markers[0]
        self._refuse_doubtful(markers)
        self._join_column(inputs.names[finest.column], finest.groups)
        # A coarser column, such as the subject's town, is a predictor once the subjects are kept whole.
        names = [
            inputs.names[each.column]
            for each in markers
            if each.is_name and is_nested(each.groups, finest.groups)
        ]
        self._leave_out(names, "the names of subjects")
        self._has_subjects = True
        return [self._X[name] for name in names if self._X[name].dtype != float]

    def _refuse_doubtful(self, markers: list[Marker]) -> None:
        """Stops if only a column of plain words marks the subjects, and may as well be a predictor."""
        column = markers[0].column
        name = self._inputs.names[column]
        if len(markers) > 1 or name in self._excluded:
            return
        if may_be_a_category(self._X[name], self._inputs.without([column])):
            raise ValueError(
                f"Each value of {quoted(name)} has just one target, and the cells do not show why. Give it "
                "to --group if it names subjects, or to --categorical if new rows will have the same values."
            )

    def _join_combined_subjects(self, is_open: Array) -> None:
        if found := subjects_in_combination(self._inputs, is_open, self._outcome):
            groups, names = found
            self._join_replicates(groups, f"like rows with the same {listed(names)}")

    def _join_labelled_subjects(self, label: pd.Series, nearby: Neighbourhood) -> None:
        if found := subjects_in_label(label, nearby, self._outcome):
            groups, example = found
            rows = f"like rows with the same name, such as {quoted(example)}, in {quoted(str(label.name))}"
            self._join(groups, rows, "Give it to --group and --group-pattern, with fewer --folds")

    def _join_near_twins(self, nearby: Neighbourhood) -> None:
        clumps = near_twins(nearby, self.groups)
        if clumps is None or self._outcome.are_the_classes(clumps):
            return
        if not share_only_a_setting(clumps, nearby, self._outcome):
            self._join_replicates(clumps, "rows with nearly equal inputs")

    def _join_replicates(self, groups: Array, rows: str) -> None:
        groups = numbered(np.where(self._inputs.is_empty, np.nan, groups))
        are_too_few = group_count(joined(self.groups, groups)) < min(FEWEST_GROUPS, group_count(self.groups))
        if self._has_subjects and are_too_few:
            self._notes.append(f"The subjects share {rows}, so folds keep only the subjects whole.")
        else:
            self._join(groups, rows, "Name the groups in a column, and give it to --group with fewer --folds")

    def _join(self, groups: Array, rows: str, remedy: str) -> None:
        groups = joined(self.groups, groups)
        count = group_count(groups)
        if count == group_count(self.groups):
            return
        if count < FEWEST_GROUPS:
            raise ValueError(
                f"The {rows} make only {counted(count, 'group')}, and folds that divide them would flatter. "
                f"{remedy}; or {_ADVICE}."
            )
        self.groups = groups
        self._notes.append(f"Kept {rows} in one fold, which makes {count} groups; {_ADVICE}.")

    def _leave_out(self, names: list[str], what: str) -> None:
        names = [name for name in names if name not in (*self._features, *self._excluded)]
        if names and len(self.identifiers) + len(names) < self._X.shape[1]:
            self.identifiers += names
            self._notes.append(
                f"Left out as {what}: {listed(names)}. --numeric or --categorical makes a feature of one."
            )
