"""Users' names and values in messages."""

import re
from collections.abc import Iterable
from functools import lru_cache

_MOST_LISTED = 8
_LONGEST = 60


def quoted(text: str) -> str:
    if len(text) > _LONGEST:
        text = text[:_LONGEST] + "…"
    return repr(text)


def listed(names: Iterable[str]) -> str:
    names = list(names)
    text = ", ".join(map(quoted, names[:_MOST_LISTED]))
    if len(names) > _MOST_LISTED:
        text += f" and {len(names) - _MOST_LISTED:,} more"
    return text


@lru_cache(maxsize=8)
def words_of(name: str) -> list[str]:
    """Those of `PatientID`, `patient_id` and `Patient id.` are the same."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
