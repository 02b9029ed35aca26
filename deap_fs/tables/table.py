"""A user's table: its columns by name or position, as numbers or as text."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import COMMA, NUMBER, POINT, UNSURE_COMMA, UNSURE_POINT, WORD
from deap_fs.tables.formats import read_grid
from deap_fs.tables.layout import find_layout
from deap_fs.tables.names import Names, UnknownColumn
from deap_fs.tables.settings import Form
from deap_fs.tables.wording import quoted

_TRUTHS = {"true": 1.0, "false": 0.0}


class Table:
    """The one reader behind every command. A column is its position in the file, from 0.

    `wanted` are names that the table should have, which help to find its sheet and its header.
    """

    def __init__(self, path: Path, form: Form, wanted: Sequence[str] = ()) -> None:
        grid = read_grid(path, form, wanted).without_empty_rows()
        if not len(grid.lines):
            raise ValueError(f"{path} is empty.")
        layout = find_layout(grid, form, wanted)
        self.path = path
        self.form = form
        self.body = layout.body
        self.names = Names(layout.names)
        self.unnamed = layout.unnamed
        self.has_header = layout.has_header
        #: What was decided about the file, for the user to check.
        self.notes = list(layout.notes)
        if not len(self):
            raise ValueError(f"{path} has no rows of data.")
        self.number_counts = (self.body.kinds >= NUMBER).sum(axis=0)
        self.word_counts = (self.body.kinds == WORD).sum(axis=0)

    def __len__(self) -> int:
        return len(self.body.lines)

    def find(self, text: str) -> int:
        """The one column that a text names."""
        columns = self.find_all([text])
        if len(columns) > 1:
            raise ValueError(f"{quoted(text)} names {len(columns)} columns, but its option takes only one.")
        return columns[0]

    def find_all(self, texts: Iterable[str]) -> list[int]:
        """Each text is as `Names.selected` takes it."""
        try:
            return list(dict.fromkeys(column for text in texts for column in self.names.selected(text)))
        except UnknownColumn as error:
            text = error.text
        if text.casefold() in map(str.casefold, self.body.text(slice(None), min(self.names))):
            hint = "A row starts with it: give --transpose if each sample is a column."
        elif not self.has_header:
            hint = f"The file has no header, so give a position from 1 to {max(self.names) + 1}, or --header."
        else:
            hint = self.names.hint(text)
        raise ValueError(f"{self.path} has no column {quoted(text)}. {hint}")

    def text(self, column: int) -> pd.Series:
        """With NaN for a missing cell. Equal whole numbers are equal texts, whether 2 or 2.0."""
        texts = pd.Series(self.body.text(slice(None), column), dtype=object, name=self.names[column])
        kinds = self.body.kinds[:, column]
        if (has_mark := kinds > NUMBER).any():
            texts[has_mark] = texts[has_mark].str.replace(r"[.,]0{1,2}$", "", regex=True)
        return texts.where(kinds >= WORD, np.nan)

    def truths(self, column: int) -> Array | None:
        """1 and 0, if the column's words are all true or false."""
        is_word = self.body.kinds[:, column] == WORD
        if not is_word.any() or self.body.text(is_word.argmax(), column)[0].lower() not in _TRUTHS:
            return None
        found = self.text(column).str.lower().map(_TRUTHS).to_numpy(float)
        values = np.where(is_word, found, self.body.values[:, column])
        if np.isin(values[self.body.kinds[:, column] >= WORD], (0, 1)).all():
            return values
        return None

    def cell(self, row: int, column: int) -> str:
        """For a message."""
        return f"{self.body.where(row)} has {quoted(self.body.text(row, column)[0])}"

    def numbers(self, columns: Sequence[int], advice: str = "") -> Array:
        """A matrix with NaN for the missing cells. A word is refused, with `advice`."""
        values = self.body.values[:, columns]
        kinds = self.body.kinds[:, columns]
        is_bad = (kinds == WORD) | np.isinf(values)
        for place in np.flatnonzero(is_bad.any(axis=0)).tolist():
            column = columns[place]
            truths = self.truths(column)
            if truths is None:
                rows = np.flatnonzero(is_bad[:, place])
                more = ""
                if len(rows) > 1:
                    more = f", and {len(rows) - 1:,} more have no number"
                raise ValueError(
                    f"{quoted(self.names[column])} must hold numbers, but {self.cell(rows[0], column)}"
                    f"{more}. Mend it, or give it to --missing if it means no value{advice}."
                )
            values[:, place] = truths
        is_thousands = self._thousands(columns, kinds)
        values[is_thousands] = np.round(values[is_thousands] * 1000)
        return values

    @cached_property
    def _marks(self) -> tuple[bool, bool]:
        """Whether some number shows the decimal mark to be a point; and a comma."""
        kinds = self.body.kinds[:, self.number_counts > self.word_counts]
        return bool((kinds == POINT).any()), bool((kinds == COMMA).any())

    def _thousands(self, columns: Sequence[int], kinds: Array) -> Array:
        """Which cells such as 1,234 are thousands: their column settles it, or else the rest of the file."""
        point, comma, unsure_point, unsure_comma = (
            (kinds == kind).any(axis=0) for kind in (POINT, COMMA, UNSURE_POINT, UNSURE_COMMA)
        )
        if decimal := self.form.decimal:
            point = point | (decimal == ".")
            comma = comma | (decimal == ",")
        for place in np.flatnonzero(point & comma)[:1]:
            rows = [np.flatnonzero(kinds[:, place] == kind) for kind in (POINT, COMMA)]
            odd = min(rows, key=len)
            reference = "the others"
            if decimal:
                odd = rows[decimal == "."]
                reference = "--decimal"
            raise ValueError(
                f"{quoted(self.names[columns[place]])} must hold numbers, but "
                f"{self.cell(odd[0], columns[place])}, "
                f"whose decimal mark is not that of {reference}."
            )
        is_open = ~point & ~comma
        if self._marks in ((True, False), (False, True)):
            point = point | (is_open & self._marks[0])
            comma = comma | (is_open & self._marks[1])
        elif self.body.delimiter in (",", " "):  # no spreadsheet with decimal commas writes these
            point |= is_open & ~unsure_comma
        for place in np.flatnonzero(~point & ~comma & (unsure_point | unsure_comma))[:1]:
            cell = self.cell(int((kinds[:, place] >= UNSURE_POINT).argmax()), columns[place])
            raise ValueError(
                f"In {quoted(self.names[columns[place]])}, {cell}, which may have decimals or thousands. "
                "Give --decimal point or --decimal comma."
            )
        is_thousands = ((kinds == UNSURE_POINT) & comma) | ((kinds == UNSURE_COMMA) & point)
        for place in np.flatnonzero(is_thousands.any(axis=0))[:1]:
            cell = self.cell(int(is_thousands[:, place].argmax()), columns[place])
            self.notes.append(
                f"In {quoted(self.names[columns[place]])}, {cell}: read such marks as thousands."
            )
        return np.asarray(is_thousands)
