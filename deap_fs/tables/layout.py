"""The table among a file's cells: its names and its rows, less titles, units, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.tables.cells import COMMA, EMPTY, NUMBER, UNSURE_COMMA, WORD
from deap_fs.tables.grid import Grid
from deap_fs.tables.header import TopRows
from deap_fs.tables.settings import Form
from deap_fs.tables.summaries import find_summaries
from deap_fs.tables.wording import listed, quoted


@dataclass(frozen=True)
class TableLayout:
    #: The rows of data.
    body: Grid
    #: By position, for each column that has a name or a value.
    names: dict[int, str]
    #: The columns whose names are made up.
    unnamed: frozenset[int]
    has_header: bool
    notes: tuple[str, ...]


def find_layout(grid: Grid, form: Form, wanted: Sequence[str], is_new: bool = False) -> TableLayout:
    """`grid` has no empty rows, and `wanted` are names that the table should have.

    A row that may be data is asked about, unless the rows are new ones to predict, where it does no harm.
    """
    notes = list(grid.notes)

    def without(grid: Grid, is_out: Array, reason: str) -> Grid:
        if not (is_out := is_out & ~np.isin(grid.lines, form.keep_rows)).any():
            return grid
        rows = listed(map(str, grid.lines[is_out])).replace("'", "")
        notes.append(f"Left out {counted(is_out.sum(), grid.row_word)} {reason}: {rows}.")
        return grid.take(~is_out)

    grid = without(grid, _comments(grid), "of comments")
    if form.transpose and not grid.is_upright:
        top = TopRows(grid)
        grid = grid.take(slice(0 if grid.is_named else top.first_full(), None))
        grid = without(grid, _remarks(grid, top), "with only a remark")
        _check_lengths(grid, top.length)
        grid = grid.transposed().without_empty_rows()
    grid = without(grid, np.isin(grid.lines, form.skip_rows), "as --skip-rows says")
    if not len(grid.lines):
        return TableLayout(grid, {}, frozenset(), False, ())
    top = TopRows(grid)
    header = top.header(form.header, wanted)
    if header is None:
        start = _first_data(top)
        notes.append("Found no header, so columns go by their positions; --header names one.")
    else:
        start = header + 1
    if above := start - (header is not None):
        notes.append(
            f"Left out {counted(above, grid.row_word)} before the table, which starts in {grid.where(above)}."
        )
    body = grid.take(slice(start, None))
    width = top.length
    if header is not None and not grid.is_named:
        is_head = np.zeros(len(body.lines), bool)
        is_head[: len(list(takewhile(top.is_units, range(start, len(grid.lines)))))] = True
        heading = grid.text(header, slice(None))
        for row in np.flatnonzero((body.kinds == grid.kinds[header]).all(axis=1) & top.is_numeric.any()):
            is_head[row] |= WORD in body.kinds[row, top.is_numeric] and body.text(row, slice(None)) == heading
        body = without(body, is_head, "with units or further names")
        if grid.delimiter != " " and (is_new or grid.lengths[header] in body.lengths):
            width = max(width, grid.lengths[header])
    elif len(body.lines):
        width = max(width, int(np.quantile(body.lengths, 0.9, method="lower")))
    if not grid.is_named:
        body = without(body, _remarks(body, top), "with only a remark")
    is_summary, is_doubtful = find_summaries(body)
    is_doubtful &= ~np.isin(body.lines, form.keep_rows)
    if is_doubtful.any() and not is_new:
        rows = ",".join(map(str, body.lines[is_doubtful]))
        advice = ""
        if body.kinds[-1, 0] == WORD and body.kinds[0, 0] >= NUMBER and not form.transpose:
            advice = " If each sample is a column, give --transpose."
        raise ValueError(
            f"{body.where(int(is_doubtful.argmax())).capitalize()} has cells that may sum up other rows. "
            f"Give --skip-rows {rows} if it is no data, or --keep-rows {rows} if it is.{advice}"
        )
    body = without(body, is_summary, "with totals or other statistics (--keep-rows keeps one)")
    _check_lengths(body, width)

    is_used = (body.kinds != EMPTY).any(axis=0)
    given = [""] * len(is_used)
    if header is not None and len(body.lines):
        given = _names(grid, header, is_used, width)
    unnamed = frozenset(np.flatnonzero(is_used & np.array([not name for name in given], bool)).tolist())
    names = {
        place: name or f"column {place + 1}" for place, name in enumerate(given) if name or is_used[place]
    }
    return TableLayout(body, _distinct(names, notes), unnamed, header is not None, tuple(notes))


def _first_data(top: TopRows) -> int:
    """Without a header, a first row with many gaps is still data if it starts with a number."""
    full = top.first_full()
    kinds = top.grid.kinds[:full]
    has_numbers = ((kinds >= NUMBER) & top.is_numeric).any(axis=1)
    has_words = ((kinds == WORD) & top.is_numeric).any(axis=1)
    is_data = has_numbers & ~has_words
    if is_data.any():
        return int(is_data.argmax())
    return full


def _comments(grid: Grid) -> Array:
    """The lines that start with #, but for the header, and for rows of data under a label such as #12."""
    is_comment = np.zeros(len(grid.lines), bool)
    if grid.is_named:
        return is_comment
    words = np.flatnonzero(grid.kinds[:, 0] == WORD)
    is_comment[words] = [text.startswith("#") for text in grid.text(words, 0)]
    if is_comment.all() or not is_comment.any():
        return np.zeros_like(is_comment)
    top = TopRows(grid.take(~is_comment))
    is_row = (grid.kinds[:, top.is_numeric] != WORD).all(axis=1) & (grid.lengths == top.length)
    is_comment &= ~(is_row & ((grid.kinds != EMPTY).sum(axis=1) > top.filled / 2))
    last = is_comment.argmin() - 1
    if last >= 0 and (grid.kinds[last] != EMPTY).sum() >= top.filled and not top.is_head(0):
        is_comment[last] = grid.lengths[last] != top.length
    return is_comment


def _remarks(body: Grid, top: TopRows) -> Array:
    """The rows with one word, if it stands among numbers, or below the table and is new to its column."""
    is_remark = np.asarray(((body.kinds != EMPTY).sum(axis=1) == 1) & (top.filled > 2))
    for row in np.flatnonzero(is_remark):
        column = (body.kinds[row] != EMPTY).argmax()
        is_remark[row] = body.kinds[row, column] == WORD
        if top.is_text[column] and body.lengths[row] > 1:
            own, *others = (re.sub(r"\d+", "0", text) for text in body.text([row, *range(row)[:200]], column))
            is_remark[row] &= own not in others and is_remark[row:].all()
    return is_remark


def _check_lengths(body: Grid, usual: int) -> None:
    """A row may lack its last cells. It has lost one if the file writes such empty cells in other rows."""
    is_used = body.kinds != EMPTY
    needed = np.flatnonzero(is_used[:, :usual].any(axis=0)).max(initial=-1) + 1
    is_short = body.lengths < needed
    is_strict = body.delimiter == " " or not is_used[~is_short, needed - 1 : needed].all()
    if len(odd := np.flatnonzero(is_used[:, usual:].any(axis=1) | (is_short & is_strict))):
        raise ValueError(
            f"{body.where(odd[0]).capitalize()} has {counted(body.lengths[odd[0]], 'cell')}, where the "
            f"others have {usual:,}. Mend it, or give it to --skip-rows; or give --delimiter."
        )


def _names(grid: Grid, header: int, is_used: Array, width: int) -> list[str]:
    names = [
        text.replace(",", ".") if kind in (COMMA, UNSURE_COMMA) else " ".join(text.split())
        for text, kind in zip(grid.text(header, slice(None)), grid.kinds[header], strict=True)
    ]
    names[0] = names[0].removeprefix("# ")
    if width == 1 and grid.delimiter == " ":  # the only spaces are those in the only name
        return [" ".join(names).strip(), *[""] * (len(names) - 1)]
    length = grid.lengths[header]
    needed = np.flatnonzero(is_used)[-1] + 1
    if length == needed - 1 > 1:  # R gives its row names no heading
        first = grid.text(slice(header + 1, None), 0)
        if len(set(first)) == len(first) and not (grid.values[header + 1 :, 0] % 1 > 0).any():
            return ["", *names[:-1]]
    if length < needed or any(names[width:]):
        raise ValueError(
            f"The header in {grid.where(header)} has {counted(length, 'name')}, but the rows have "
            f"{counted(width, 'cell')}. Mend it, or give --header or --delimiter."
        )
    return names


def _distinct(names: dict[int, str], notes: list[str]) -> dict[int, str]:
    counts = Counter(names.values())
    if repeated := [name for name, count in counts.items() if count > 1]:
        notes.append(
            f"Numbered the columns that share a name, as {quoted(repeated[0] + ' #2')}: {listed(repeated)}."
        )
    taken = set(counts)
    numbers = Counter[str]()
    distinct = {}
    for place, name in names.items():
        distinct[place] = name
        while counts[name] > 1 and distinct[place] in taken:
            numbers[name] += 1
            distinct[place] = f"{name} #{numbers[name]}"
        taken.add(distinct[place])
    return distinct
