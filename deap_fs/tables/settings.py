"""What a user can say about a file where it does not speak for itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

#: As `Form.header`.
NO_HEADER = 0
#: As `Roles.order`.
ROW_ORDER = "rows"
NO_ORDER = "none"
#: As `Labels.id`.
BY_ORDER = "none"
#: Each takes a column in the model, so the rarer ones of a column count as one.
MOST_CATEGORIES = 100


@dataclass(frozen=True)
class Form:
    """How the table is stored. None leaves it to the file."""

    sheet: str | None = None
    #: The row of the names, counted from 1.
    header: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    charset: str | None = None
    #: Further values that stand for a missing cell.
    missing: Sequence[str] = ()
    transpose: bool = False
    #: For new rows, the columns of the model's table. A format without names needs them to find its own.
    model_columns: Sequence[str] = ()
    #: The number of labels in a second file, which shows such a format where its samples are.
    label_count: int | None = None
    #: Rows by their numbers in the file: those that are no data, and those that are, whatever they look like.
    skip_rows: Sequence[int] = ()
    keep_rows: Sequence[int] = ()


@dataclass(frozen=True)
class Labels:
    """A second file that has the target. Its form is given as in `Form`."""

    #: If there is no such file, its name is that of a sheet in the table's own file.
    path: Path
    #: The column that both files have, or `BY_ORDER`. None leaves it to the cells.
    id: str | None = None
    skip_unlabelled: bool = False
    sheet: str | None = None
    header: int | None = None
    delimiter: str | None = None
    charset: str | None = None
    skip_rows: Sequence[int] = ()
    keep_rows: Sequence[int] = ()


@dataclass(frozen=True)
class Roles:
    """What the columns are for. Each is a name or a position."""

    target: str | None = None
    task: str | None = None
    group: str | None = None
    #: Whether the replicates that the cells show stay in one fold.
    find_groups: bool = True
    drop: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    #: A regular expression for the part of each cell of `group` that counts.
    group_pattern: str | None = None
    #: The column of times, `ROW_ORDER` or `NO_ORDER`. None leaves it to the cells.
    order: str | None = None
    #: The features that a search always or never takes. `required` is None if the command has no such option.
    required: Sequence[str] | None = None
    excluded: Sequence[str] = ()
    #: Whether a column that repeats the target stops the reading.
    refuse_copies: bool = True
    #: Further quantities to predict, such as the other analytes of a spectrum.
    other_targets: Sequence[str] = ()
    #: Whether `target` and `other_targets` may each be a list or a range.
    takes_several_targets: bool = False
    labels: Labels | None = None
