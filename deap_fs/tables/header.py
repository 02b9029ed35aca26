"""Which row holds the names, if any does, and where the data start."""

from collections.abc import Sequence

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import EMPTY, NUMBER, WORD
from deap_fs.tables.grid import Grid
from deap_fs.tables.settings import NO_HEADER
from deap_fs.tables.wording import quoted

_SAMPLE_ROWS = 200
#: So many numbers are not in order by chance.
_LONG_AXIS = 8


class TopRows:
    """The first rows of a grid, held against a sample of its lower half, which is surely data."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        count = len(grid.lines)
        self.sample = np.unique(np.linspace(count // 2, count - 1, _SAMPLE_ROWS).astype(int))
        kinds = grid.kinds[self.sample]
        self.is_numeric = (kinds >= NUMBER).sum(axis=0) > (kinds == WORD).sum(axis=0)
        self.is_text = (kinds == WORD).any(axis=0) & ~self.is_numeric
        #: The cells of a usual row: those that the file gives it, and those that hold something.
        self.length = int(np.sort(grid.lengths[self.sample])[len(self.sample) // 2])
        self.filled = float(np.median((kinds != EMPTY).sum(axis=1)))

    def is_full(self, row: int) -> bool:
        """Whether the row spans the table, as a title or a remark does not."""
        filled = (self.grid.kinds[row] != EMPTY).sum()
        is_under_corner = filled == 1 and self.filled == 2 and self.grid.kinds[row, 0] == EMPTY
        return bool(filled > self.filled / 2 or is_under_corner)

    def first_full(self) -> int:
        return next(row for row in range(len(self.grid.lines)) if self.is_full(row))

    def _is_wordy(self, row: int) -> bool:
        """Whether the row has words where the data have numbers; or, if they have none, words of its own."""
        if not self.is_numeric.any():
            return bool(row < self.sample[0] and self._recurring(row) <= 0.5 * self.is_text.sum())
        kinds = self.grid.kinds[row, self.is_numeric]
        words = (kinds == WORD).sum()
        return bool(words and words >= (kinds >= NUMBER).sum())

    def _is_faulty_data(self, row: int, above: int) -> bool:
        """Whether a wordy row is data with stray words, under a row that names the columns."""
        is_named = self._distinct(above) >= (self.grid.kinds[row, 1:] != EMPTY).sum()
        has_numbers = (self.grid.kinds[row, self.is_numeric] >= NUMBER).any() and not self._is_foreign(row)
        return bool(is_named and not self._counts_columns(above) and (has_numbers or self._recurring(row)))

    def _recurring(self, row: int) -> int:
        """How many of the row's cells in columns of text are found again below."""
        columns = np.flatnonzero(self.is_text & (self.grid.kinds[row] == WORD))
        below = slice(row + 1, row + _SAMPLE_ROWS)
        found = sum(
            self.grid.text(row, column)[0] in self.grid.text(below, column) for column in columns[:50]
        )
        return found * max(len(columns) // 50, 1)

    def header(self, given: int | None, wanted: Sequence[str]) -> int | None:
        """`given` is as in `Form`, and `wanted` are names that the table should have."""
        grid = self.grid
        if grid.is_named:
            return 0
        if given is not None:
            if given != NO_HEADER and given not in grid.lines:
                raise ValueError(f"--header {given} is an empty {grid.row_word}, or past the last.")
            if given == NO_HEADER:
                return None
            return int(np.flatnonzero(grid.lines == given)[0])
        heads = list[int]()
        for row in filter(self.is_full, range(len(grid.lines))):
            if self._names(row, wanted):
                return row
            is_wordy = self._is_wordy(row) and not (heads and self._is_faulty_data(row, heads[-1]))
            is_number_above_names = not heads and self._counts_columns(row) and self.is_head(row + 1)
            if not (is_wordy or is_number_above_names or self._is_axis(row)):
                if not heads and self._is_header_of_numbers(row):
                    return row
                break
            if not is_wordy and any(
                not self._is_wordy(each) and not self._counts_columns(each) for each in heads
            ):
                break  # the first axis names the columns
            heads.append(row)
            if is_wordy and not self.is_numeric.any():
                break
        if len(grid.lines) == 1 and not self.is_numeric.any():
            return 0
        return max(heads, key=lambda row: self._merit(row, heads[-1]), default=None)

    def is_head(self, row: int) -> bool:
        return row < self.sample[0] and (self._is_wordy(row) or self._is_axis(row))

    def _names(self, row: int, wanted: Sequence[str]) -> bool:
        """Whether the row has the wanted names. One among many may be a position, a title or a category."""
        if len(wanted) < min(2, self.length):
            return False
        cells = {text.casefold() for text in self.grid.text(row, slice(None))}
        return all(name.casefold() in cells for name in wanted)

    def _distinct(self, row: int) -> int:
        return len(set(self.grid.text(row, slice(self.length))) - {""})

    def _merit(self, row: int, last: int) -> tuple[bool, bool, int, bool]:
        """Names differ more than the groups above them or the units below; a title stands further off."""
        is_adjacent = self.grid.lines[last] - self.grid.lines[row] == last - row
        spans = self.grid.lengths[row] >= self.length - 1
        return (
            spans,
            not self._counts_columns(row),
            self._distinct(row) * (1 + self._is_wordy(row)),
            is_adjacent,
        )

    def _numbers(self, row: int) -> tuple[Array, Array]:
        """The row's numbers in the numeric columns, and the data's."""
        columns = np.flatnonzero(self.is_numeric & np.isfinite(self.grid.values[row]))
        below = self.sample[self.sample > row]
        return self.grid.values[row, columns], self.grid.values[np.ix_(below, columns)]

    def _is_axis(self, row: int) -> bool:
        """Whether the row rises or falls throughout, as wavelengths do, and the data do not."""
        own, data = self._numbers(row)
        has_fractions = (data != np.round(data)).any(axis=0, where=~np.isnan(data))
        unlike = has_fractions.sum() + (self.is_text & (self.grid.kinds[row] >= NUMBER)).sum()
        if self._counts_columns(row) and unlike > self.filled / 2:
            return True
        if len(own) < 3 or not len(data) or not _is_ordered(own):
            return False
        is_long = len(own) >= _LONG_AXIS and len(data) >= 5 and _is_ordered(data).mean() < 0.1
        return bool(is_long or self._is_foreign(row))

    def _counts_columns(self, row: int) -> bool:
        """Whether the row is 0, 1, 2, ..., as pandas names columns; or 1, 2, 3, ..., or (1), (2), (3), ..."""
        numbers = np.abs(self.grid.values[row, self.grid.kinds[row] >= NUMBER])
        return bool(len(numbers) > 2 and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())

    def _is_foreign(self, row: int) -> bool:
        """Whether most of the row's numbers are far from all the others in their columns."""
        own, data = self._numbers(row)
        if len(data) < 5 - 3 * (len(own) >= _LONG_AXIS) or len(own) < 2:
            return False
        low = np.fmin.reduce(data)
        high = np.fmax.reduce(data)
        with np.errstate(over="ignore", invalid="ignore"):  # nothing is far from a range that overflows
            reach = 3 * (high - low)
            is_far = (reach > 0) & ((own < low - reach) | (own > high + reach))
        return bool(is_far.mean() > 0.5)

    def _is_header_of_numbers(self, row: int) -> bool:
        words = np.flatnonzero(self.is_numeric & (self.grid.kinds[row] == WORD))
        is_foreign = self._is_foreign(row)
        if len(words) and is_foreign:
            return True
        if len(words) or is_foreign:
            doubt = "has numbers, but quite unlike those below"
            if len(words):
                word = quoted(self.grid.text(row, words[0])[0])
                doubt = f"has numbers, but also {word} in a column of numbers"
            raise ValueError(
                f"{self.grid.where(row).capitalize()} {doubt}. "
                f"Give --header {self.grid.lines[row]} if it holds the names, or --header none if it is data."
            )
        return False

    def is_units(self, row: int) -> bool:
        """Whether a row below the header says more about the columns, and is no data."""
        kinds = self.grid.kinds[row, self.is_numeric]
        if self._is_axis(row) and not self._recurring(row):  # data have a number in each column of numbers
            is_whole_row = (kinds >= NUMBER).all() and not self._counts_columns(row)
            return not is_whole_row or (len(kinds) >= _LONG_AXIS and self._is_foreign(row))
        is_worded = (kinds == WORD).sum() > 1 or (self.grid.kinds[row, self.is_text] == EMPTY).all()
        return bool(
            row < max(self.sample[0], len(self.grid.lines) - 1)
            and (kinds == WORD).any()
            and is_worded
            and not (kinds >= NUMBER).any()
            and not self._recurring(row)
        )


def _is_ordered(rows: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        steps = np.diff(rows)
    return np.asarray((steps > 0).all(axis=-1) | (steps < 0).all(axis=-1))
