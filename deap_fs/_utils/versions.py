"""The few places where an older release of a library needs other treatment ask here."""

import re
from types import ModuleType


def series_of(library: ModuleType) -> tuple[int, int]:
    """The major and the minor number of its version."""
    major, minor = re.findall(r"\d+", library.__version__)[:2]
    return int(major), int(minor)
