"""What a column settles about its numbers: their unit, and whether 1.234 has decimals or thousands."""

import re
from collections.abc import Iterable

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import COMMA, NUMBER, POINT, UNSURE_COMMA, UNSURE_POINT
from deap_fs.tables.grid import Grid

#: The kinds of cell that have each mark: as the decimal mark, and perhaps as that of thousands.
KINDS = {".": (POINT, UNSURE_POINT), ",": (COMMA, UNSURE_COMMA)}
#: A number after a currency's sign or code, or before any unit.
_AMOUNT = re.compile(
    r"[-+(−]*([A-Z]{0,3}[^\w\s.,+(−-]|[A-Z]{3} )? ?[-+(−]*(?:[.,' ]?0)+\)? ?(\D*)|([^\w\s-]) ?-"
)


def units_of(texts: Iterable[str]) -> set[str | None]:
    """The unit of each, such as $ or kg. It is empty for a bare number, and None for any other word."""
    parts = map(_AMOUNT.fullmatch, {re.sub(r"\d+", "0", text) for text in texts})
    return {found and "".join(found.groups("")).strip(" ()-") for found in parts}


def are_codes(body: Grid, column: int) -> bool:
    """Whether the numbers may be such as 1.1 and 2.10, which say nothing of the decimal mark."""
    rows = np.flatnonzero(np.isin(body.kinds[:, column], (POINT, COMMA)))[:200]
    return all(re.fullmatch(r"[1-9]\d?[.,][1-9]\d?", text) for text in body.text(rows, column))


def decimal_mark(body: Grid, columns: Array) -> str | None:
    """The mark that the measurements in these columns have, if they agree."""
    marks = [
        mark
        for mark, (sure, _) in KINDS.items()
        if not all(are_codes(body, column) for column in columns[(body.kinds == sure).any(axis=0)[columns]])
    ]
    return "".join(marks) if len(marks) == 1 else None


def look_like_thousands(kinds: Array, values: Array) -> bool:
    """Whether the cells such as 4.327 stand among larger whole numbers, such as 850."""
    whole = np.abs(values[kinds == NUMBER])
    return bool(len(whole) and np.median(whole) > 10 * np.median(np.abs(values[kinds >= UNSURE_POINT])))
