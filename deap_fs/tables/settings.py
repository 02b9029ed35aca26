"""What a user can say about a file where it does not speak for itself."""

from collections.abc import Sequence
from dataclasses import dataclass

#: As `Form.header`.
NO_HEADER = 0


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


@dataclass(frozen=True)
class Roles:
    """What the columns are for. Each is a name or a position."""

    target: str | None = None
    task: str | None = None
    group: str | None = None
    #: Whether rows that repeat their inputs or their identifier stay in one fold.
    find_groups: bool = True
    drop: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
