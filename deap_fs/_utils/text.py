"""Names and counts, made fit to be shown."""

import math
import re
from collections.abc import Iterable
from numbers import Integral, Real


def spelled_out(name: object) -> str:
    """The name on one line, with control characters and stray surrogates written as escapes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], str(name))


def counted(count: int, noun: str) -> str:
    """Such as "1 run" or "30 runs"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def cell_text(value: object) -> str:
    """A value as a table shows it: a fraction with four digits, and a dash for a missing one."""
    if not isinstance(value, Real) or isinstance(value, Integral):
        return str(value)
    number = float(value)
    if math.isnan(number):
        return "–"
    if 9999.5 <= abs(number) < 1e9:
        return f"{number:,.0f}"
    return f"{number:.4g}"


def in_words(items: Iterable[object], most: int = 30) -> str:
    """Such as "a, b and c". Beyond `most` items, the rest are only counted."""
    names = list(map(str, items))
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"
