"""`--test`: the rows of a second file, their groups, and what they share with the training table."""

import filecmp
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.cli.output import printable
from deap_fs.cli.reading import form_of, roles_of
from deap_fs.cli.status import echo, stage
from deap_fs.studies.assessment.leaks import LEAK
from deap_fs.tables.dataset import Dataset
from deap_fs.tables.new_rows import LabelledRows, description, read_labelled_rows
from deap_fs.tables.structure import dates
from deap_fs.tables.structure.groups import GroupFinder, given_groups
from deap_fs.tables.structure.inputs import Inputs
from deap_fs.tables.structure.outcome import Outcome
from deap_fs.tables.wording import quoted


@dataclass(frozen=True)
class ExternalFile:
    rows: LabelledRows
    #: The argument `test` of `assess`.
    argument: tuple[Any, Any, Any]
    #: The leaks that only the files show, and not the arrays.
    cautions: list[str]


def read_external_file(
    path: Path, training_file: Path, dataset: Dataset, given: dict[str, Any]
) -> ExternalFile:
    if filecmp.cmp(path, training_file, shallow=False):
        raise ValueError(
            f"--test {path} is the training table, or a copy of it. A test set needs rows that the model has "
            "not seen. The held-out score needs no test set."
        )
    stage(f"Reading {path.name}")
    rows = read_labelled_rows(path, form_of(given), dataset, roles_of(given).labels)
    echo(printable(f"Read {counted(len(rows.X), 'test row')} from {path}.", *rows.notes), err=True)
    known = description(dataset)
    count = len(dataset.X)
    if known["group"] in rows.labels:
        cells = _in_both(dataset, rows, known["group"])
        groups = given_groups(cells, known["group_pattern"], [])
        cautions = _shared(
            groups, count, f"are in a group of {quoted(known['group'])} that also has training rows"
        )
    else:
        groups = _found_groups(dataset, rows) if given["find_groups"] else np.arange(count + len(rows.X))
        cautions = _shared(groups, count, "look like replicates of training rows")
    cautions = (cautions or _shared_identifiers(dataset, rows)) + _shared_period(dataset, rows)
    stage("Working")
    # Negative numbers, since the training table's own groups are numbered in another way.
    own_groups = -1 - groups[count:] if len(set(groups[count:])) < len(rows.X) else None
    return ExternalFile(rows, (rows.X, rows.targets, own_groups), cautions)


def _in_both(dataset: Dataset, rows: LabelledRows, name: str) -> pd.Series:
    """An identifying column: first of the training rows, and then of the test rows."""
    assert dataset.labels is not None
    return pd.concat([dataset.labels[name], rows.labels[name]], ignore_index=True)


def _found_groups(dataset: Dataset, rows: LabelledRows) -> Array:
    """The replicates among the rows of both files, by the evidence that is used for one file."""
    X = pd.concat([dataset.X, rows.X], ignore_index=True)
    y = pd.concat([dataset.y, pd.DataFrame(rows.targets).iloc[:, 0]], ignore_index=True)
    finder = GroupFinder(X, Inputs.of(X), Outcome(y, dataset.task == "classification"), [], [], [])
    with suppress(ValueError):  # it objects to groups that are too few for folds, but a test set has no folds
        finder.find(None, [], dataset.ordered)
    return finder.groups


def _shared(groups: Array, count: int, finding: str) -> list[str]:
    """`groups` are those of `count` training rows, and then of the test rows."""
    is_shared = np.isin(groups[count:], groups[:count])
    if not is_shared.any():
        return []
    return [f"{is_shared.sum():,} of the {len(is_shared):,} test rows {finding}. {LEAK}"]


def _shared_identifiers(dataset: Dataset, rows: LabelledRows) -> list[str]:
    """A subject with one row in each file. A column that merely numbers the rows tells nothing."""
    for name, cells in rows.labels.items():
        assert dataset.labels is not None
        own = dataset.labels[name].dropna()
        shared = cells[cells.isin(own)]
        if len(shared) and own.is_unique and not _numbers_rows(cells):
            return [
                f"{len(shared):,} of the {len(cells):,} test rows have the {quoted(str(name))} of a training "
                f"row, such as {quoted(shared.iloc[0])}. If these are the same samples or subjects, "
                "this is a leak, and the test scores may be too high."
            ]
    return []


def _shared_period(dataset: Dataset, rows: LabelledRows) -> list[str]:
    """Test rows between training rows are predicted from their neighbours, which later rows never are."""
    name = dataset.time_column
    if name is None or (times := _times_in_both(dataset, rows, name)) is None:
        return []
    training, test = np.split(times, [len(dataset.X)])
    count = np.sum((test > np.nanmin(training)) & (test < np.nanmax(training)))
    if not count:
        return []
    return [
        f"{count:,} of the {len(test):,} test rows lie between training rows in {quoted(name)}. If both "
        "files are from one series, this is a leak, and the test scores may be too high."
    ]


def _times_in_both(dataset: Dataset, rows: LabelledRows, name: str) -> Array | None:
    """Of the ways to read the dates, it is the one that has the training rows in their order."""
    if name in dataset.X:
        cells = pd.concat([dataset.X[name], rows.X[name]], ignore_index=True)
    elif name in rows.labels:
        cells = _in_both(dataset, rows, name)
    else:
        return None
    readings = [pd.to_numeric(cells, errors="coerce").to_numpy(float)]
    if np.isnan(readings[0]).all() and not dates.is_time_of_day(cells):
        readings = dates.readings(cells)
    for times in readings:
        training = pd.Series(times[: len(dataset.X)]).dropna()
        if len(training) > len(dataset.X) / 2 and training.is_monotonic_increasing:
            return np.asarray(times)
    return None


def _numbers_rows(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce") - cells.index
    return bool(numbers.eq(0).all() or numbers.eq(1).all())
