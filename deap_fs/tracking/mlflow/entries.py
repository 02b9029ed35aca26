"""What is written to a run, as plain values that cross to the writer process."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any, TypeAlias

#: The tag of a study's child that says "finished", "failed" or "pruned".
FIT_STATUS = "deap_fs.fit_status"
#: The label of a model's column, if any, and MLflow's type. A numeric label has a twin as text.
ColumnSpec: TypeAlias = tuple[str | float | None, str]


def now() -> int:
    """The time as MLflow keeps it, in milliseconds."""
    return time.time_ns() // 1_000_000


def new_key() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Start:
    name: str
    tags: dict[str, str]
    #: If the store has a run with this key, that run goes on instead, and gets only what it lacks.
    key: str
    #: MLflow's own tags for the user and the source. A run that exists already keeps its own.
    context: dict[str, str] = field(default_factory=dict)
    time: int = field(default_factory=now)
    #: When the run was written to a local backup, if it comes from one.
    saved_at: int | None = None


@dataclass(frozen=True)
class Stored:
    """A run in the store, and what it held already when it was opened."""

    run_id: str
    experiment_id: str
    params: frozenset[str] = frozenset()
    #: The last step and value of each metric.
    metrics: dict[str, tuple[int, float]] = field(default_factory=dict)
    #: Whether the run ended after the backup that is being sent was saved.
    is_newer: bool = False
    #: Whether an earlier request to create the run may have taken effect too.
    may_have_twin: bool = False
    #: As in `Destination`.
    is_borrowed: bool = False


@dataclass(frozen=True)
class Params:
    values: dict[str, str]


@dataclass(frozen=True)
class Metrics:
    """Values of one step. With its time fixed here, an entry that is sent twice is stored once."""

    values: dict[str, float]
    step: int
    time: int = field(default_factory=now)


@dataclass(frozen=True)
class Name:
    """A new name for the run, once it is known what runs in it."""

    text: str


@dataclass(frozen=True)
class Dataset:
    """An input of the run. The profile has its size, if it is a table."""

    name: str
    digest: str
    profile: dict[str, int]


@dataclass(frozen=True)
class File:
    name: str
    content: bytes


@dataclass(frozen=True)
class Plot:
    title: str
    history: list[dict[str, float]]
    #: With several objectives: the columns of the front's table.
    front: dict[str, list[float]] | None = None


@dataclass(frozen=True)
class Model:
    """A model that the run has made. The writer adds the files that describe it to MLflow."""

    name: str
    #: By their paths in the model's folder.
    files: dict[str, bytes]
    requirements: list[str]
    inputs: list[ColumnSpec]
    #: NumPy's type and the shape of an answer, or else its columns as in `inputs`.
    output: dict[str, Any]
    #: The `params` of a request, which are all false by default.
    switches: list[str]
    #: Rows with a cell for each of the inputs whose label is no number.
    example: list[list[Any]]
    #: A model that is sent twice is stored once.
    key: str = field(default_factory=new_key)


@dataclass(frozen=True)
class End:
    status: str
    tags: dict[str, str]
    time: int = field(default_factory=now)


Value: TypeAlias = Params | Metrics | Name | Dataset | End
Artifact: TypeAlias = File | Plot


@dataclass(frozen=True)
class WholeRun:
    """A run that has ended before any of it was sent."""

    start: Start
    may_exist: bool
    values: list[Value]
    files: list[File]
