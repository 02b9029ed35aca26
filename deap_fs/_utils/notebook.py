"""The small piece of HTML that a notebook shows for a result. It has no style sheet and no script."""

from collections.abc import Sequence
from html import escape
from typing import Any

from deap_fs._utils.text import cell_text, spelled_out

_MOST_LINES = 20
_MOST_ROWS = 12
_MOST_COLUMNS = 10
_LONGEST_TEXT = 400
_PADDING = 'style="padding:.2em .6em"'
#: Jupyter would otherwise read two dollar signs in a user's names as mathematics.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def card(title: str, lines: Sequence[str], table: Any = None, footer: str = "") -> str:
    """The first of the lines, and of the DataFrame `table` without its index. All text is escaped."""
    parts = [f"<div><strong>{_text(title)}</strong></div>"]
    parts += [f"<div>{_text(line)}</div>" for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        parts.append(_small(f"The first {_MOST_LINES} of {len(lines):,} lines are shown."))
    if table is not None and not table.empty:
        shown = table.iloc[:_MOST_ROWS, :_MOST_COLUMNS]
        parts.append(_table(shown))
        if shown.shape != table.shape:
            parts.append(_small("The whole table has {:,} rows and {:,} columns.".format(*table.shape)))
    if footer:
        parts.append(_small(footer))
    return f'<div class="{_NO_MATHEMATICS}" style="margin-bottom:.5em">{"".join(parts)}</div>'


def _table(table: Any) -> str:
    header = "".join(f"<th {_PADDING}>{_text(name)}</th>" for name in table.columns)
    rows = [
        "".join(f"<td {_PADDING}>{_text(cell_text(value))}</td>" for value in row)
        for row in table.itertuples(index=False, name=None)
    ]
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table style="margin:.5em 0"><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>'


def _small(text: str) -> str:
    return f'<div style="opacity:.7"><small>{_text(text)}</small></div>'


def _text(value: object) -> str:
    text = spelled_out(value)
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "…"
    return escape(text)
