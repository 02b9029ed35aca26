"""The table among a file's cells: its names and its rows, less titles, units, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import COMMA, EMPTY, NUMBER, UNSURE_COMMA, WORD
from deap_fs.tables.grid import Grid
from deap_fs.tables.header import TopRows
from deap_fs.tables.settings import Form
from deap_fs.tables.wording import counted, listed, quoted

_SUMMARY = re.compile(
    r"((grand )?totals?|sum|mean|average|median|std|st(d|andard)?\.? ?dev[\w.]*):?", re.IGNORECASE
)
#: These are also names of people and places, so their numbers must bear them out.
_STATISTICS: dict[str, Callable[..., Any]] = {
    "min": np.nanmin,
    "max": np.nanmax,
    "sd": partial(np.nanstd, ddof=1),
}
_MOST_FOOTNOTES = 10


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


def find_layout(grid: Grid, form: Form, wanted: Sequence[str]) -> TableLayout:
    """`grid` has no empty rows, and `wanted` are names that the table should have."""
    notes = list(grid.notes)
    if form.transpose and not grid.is_upright:
        top = TopRows(grid)
        start = 0 if grid.is_named else top.first_full()
        grid = grid.take(slice(start, _end(top, start, notes, summaries=False)))
        _check_lengths(grid, top.length)
        grid = grid.transposed().without_empty_rows()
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
    while header is not None and not grid.is_named and start < len(grid.lines) and top.is_units(start):
        notes.append(f"Left out {grid.where(start)}, which has units or further names.")
        start += 1
    end = len(grid.lines)
    if not grid.is_named:
        end = _end(top, start, notes, summaries=True)
    body = grid.take(slice(start, end))
    _check_lengths(body, top.length)

    is_used = (body.kinds != EMPTY).any(axis=0)
    given = [""] * len(is_used)
    if header is not None and len(body.lines):
        given = _names(top, header, is_used)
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


def _end(top: TopRows, start: int, notes: list[str], summaries: bool) -> int:
    grid = top.grid
    end = len(top.grid.lines)
    while end > max(start + 1, len(grid.lines) - _MOST_FOOTNOTES):
        kinds = grid.kinds[end - 1]
        first = int((kinds != EMPTY).argmax())
        label = grid.text(end - 1, first)[0]
        is_alone = top.filled > 2 and (kinds != EMPTY).sum() == 1 and kinds[first] == WORD
        if is_alone and first == (grid.kinds[start] != EMPTY).argmax():
            notes.append(f"Left out {grid.where(end - 1)}, which has only {quoted(label)}.")
        elif summaries and _is_summary(grid.values[start:end], grid.text(slice(start, end), first)):
            notes.append(f"Left out {grid.where(end - 1)}, which sums up the others.")
        else:
            break
        end -= 1
    return end


@np.errstate(over="ignore", invalid="ignore")  # a sum that overflows equals no cell
def _is_summary(values: Array, labels: Sequence[str]) -> bool:
    """Whether the last row sums up the rest, by its label or by its numbers."""

    def statistic(label: str) -> Callable[..., Array] | None:
        return _STATISTICS.get(label.lower().removesuffix(":"))

    if _is_sum(values):
        return True
    if labels[-1] in labels[:-1]:
        return False
    if measure := statistic(labels[-1]):
        is_data = [not (_SUMMARY.fullmatch(label) or statistic(label)) for label in labels]
        data = values[is_data]
        last = values[-1]
        known = np.isfinite(last) & (np.isfinite(data).sum(axis=0) > 1)
        if not known.any():
            return False
        agrees = np.isclose(measure(data[:, known], axis=0), last[known], rtol=0.1, atol=0.006)
        return bool(agrees.mean() > 0.7)
    return bool(_SUMMARY.fullmatch(labels[-1]))


def _is_sum(values: Array) -> bool:
    """Whether the last row is the sum of the rest."""
    columns = np.flatnonzero(np.isfinite(values[-1]))[:20]
    rest = values[:-1, columns]
    last = values[-1, columns]
    if len(rest) < 5 or len(columns) < 2 or np.isinf(rest).any():
        return False
    agrees = np.allclose(np.nansum(rest, axis=0), last, rtol=1e-3, atol=0.006)
    return bool(agrees and (last > 2 * np.fmax.reduce(rest)).any())


def _check_lengths(body: Grid, usual: int) -> None:
    """A cell too many or too few would put the rest of its row in the wrong columns."""
    is_used = body.kinds != EMPTY
    needed = np.flatnonzero(is_used[:, :usual].any(axis=0)).max(initial=-1) + 1
    if len(odd := np.flatnonzero(is_used[:, usual:].any(axis=1) | (body.lengths < needed))):
        raise ValueError(
            f"{body.where(odd[0]).capitalize()} has {counted(body.lengths[odd[0]], 'cell')}, where the "
            f"others have {usual:,}. Mend it, or give --delimiter if the cells are wrongly divided."
        )


def _names(top: TopRows, header: int, is_used: Array) -> list[str]:
    grid = top.grid
    names = [
        text.replace(",", ".") if kind in (COMMA, UNSURE_COMMA) else " ".join(text.split())
        for text, kind in zip(grid.text(header, slice(None)), grid.kinds[header], strict=True)
    ]
    names[0] = names[0].removeprefix("# ")
    if top.length == 1 and grid.delimiter == " ":  # the only spaces are those in the only name
        return [" ".join(names).strip(), *[""] * (len(names) - 1)]
    length = grid.lengths[header]
    needed = np.flatnonzero(is_used)[-1] + 1
    if length == needed - 1 > 1:  # R gives its row names no heading
        first = grid.text(slice(header + 1, None), 0)
        if len(set(first)) == len(first) and not (grid.values[header + 1 :, 0] % 1 > 0).any():
            return ["", *names[:-1]]
    if length < needed or any(names[top.length :]):
        raise ValueError(
            f"The header in {grid.where(header)} has {counted(length, 'name')}, but the rows have "
            f"{counted(top.length, 'cell')}. Mend it, or give --header or --delimiter."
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
