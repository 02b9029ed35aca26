"""From the options that describe a table to its data."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from deap_fs._utils.text import counted
from deap_fs.cli.given import flag_of
from deap_fs.cli.output import printable
from deap_fs.cli.status import echo, stage
from deap_fs.tables.settings import Form, Labels, Roles

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

_Settings = TypeVar("_Settings", Form, Roles)


def read_table(file: Path, given: dict[str, Any]) -> "Dataset":
    """Read `file` as a command's options say, and tell the user how it was understood."""
    stage(f"Reading {file.name}")
    from deap_fs.tables.dataset import read_dataset

    return announced(read_dataset(file, roles_of(given), form_of(given)))


def roles_of(given: dict[str, Any]) -> Roles:
    return _settings(Roles, given | {"labels": labels_of(given)})


def labels_of(given: dict[str, Any]) -> Labels | None:
    names = [name for name in given if name.startswith("labels_") and given[name] not in (None, (), [])]
    if given.get("skip_unlabelled"):
        names.append("skip_unlabelled")
    if given.get("labels") is not None:
        return Labels(given["labels"], **{name.removeprefix("labels_"): given[name] for name in names})
    if names:
        raise ValueError(f"{flag_of(names[0])} has no effect without --labels.")
    return None


def form_of(given: dict[str, Any]) -> Form:
    return _settings(Form, given)


def _settings(kind: type[_Settings], given: dict[str, Any]) -> _Settings:
    return kind(**{field.name: given[field.name] for field in fields(kind) if field.name in given})


def announced(dataset: "Dataset") -> "Dataset":
    rows, features = dataset.X.shape
    targets = ", ".join(map(repr, dataset.target_names))
    read = f"Read {rows} rows and {counted(features, 'feature')}; {dataset.task} of {targets}."
    echo(printable(read, *dataset.notes), err=True)
    stage("Working")
    return dataset
