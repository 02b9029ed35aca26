"""A user's table: its columns by name or position, as numbers or as text."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import AMOUNT, MISSING, NO_VALUE, NUMBER, UNSURE_POINT, WORD, classify
from deap_fs.tables.formats import read_grid
from deap_fs.tables.layout import find_layout
from deap_fs.tables.names import Names, UnknownColumn
from deap_fs.tables.numbers import KINDS, decimal_mark, look_like_thousands, units_of
from deap_fs.tables.settings import Form
from deap_fs.tables.wording import listed, quoted

_TRUTHS = {"true": 1.0, "false": 0.0}


class Table:
    """The one reader behind every command. A column is its position in the file, from 0.

    `wanted` are names that the table should have, which help to find its sheet and its header.
    """

    def __init__(self, path: Path, form: Form, wanted: Sequence[str] = (), is_new: bool = False) -> None:
        grid = read_grid(path, form, wanted).without_empty_rows()
        if not len(grid.lines):
            raise ValueError(f"{path} is empty.")
        layout = find_layout(grid, form, wanted, is_new)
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
        #: The unit of each column that has one, such as $ or %.
        self.units: dict[int, str] = {}
        is_amount = self.body.kinds >= AMOUNT
        self._amounts = {int(each): is_amount[:, each] for each in np.flatnonzero(is_amount.any(axis=0))}
        self.body.kinds[is_amount] -= AMOUNT
        #: The mark for a column that does not show its own.
        self.decimal = form.decimal or decimal_mark(self.body, np.flatnonzero(self.is_numeric))

    @property
    def is_numeric(self) -> Array:
        return np.asarray(self.number_counts > self.word_counts)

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

    def marks(self, column: int) -> set[str]:
        """The column's missing cells that could be labels instead, such as NA or a dash."""
        texts = set(self.body.text(self.body.kinds[:, column] == MISSING, column)) - set(self.form.missing)
        return {text for text in texts if not re.fullmatch(rf"{NO_VALUE}|.*\d.*", text)}

    @cached_property
    def marks_among_numbers(self) -> set[str]:
        """How this file says that there is no value."""
        has_gaps = self.is_numeric & (self.body.kinds == MISSING).any(axis=0)
        return set().union(*map(self.marks, np.flatnonzero(has_gaps)[:50]))

    def take_as_labels(self, column: int, labels: Collection[str]) -> None:
        if marks := self.marks(column).intersection(labels):
            is_label = [text in marks for text in self.body.text(slice(None), column)]
            self.body.kinds[is_label, column] = WORD
            self.word_counts[column] += sum(is_label)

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
        for column in columns:
            if self.word_counts[column] or column in self._amounts:
                self._read_unit(column, advice)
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
                    f"{more}. Give it to --missing if it means no value, or its row to --skip-rows{advice}."
                )
            values[:, place] = truths
        has = {kind: (kinds == kind).any(axis=0) for each in KINDS.values() for kind in each}
        for place, column in enumerate(columns):
            shown = [mark for mark, (sure, _) in KINDS.items() if has[sure][place]]
            unsure = [mark for mark, (_, kind) in KINDS.items() if has[kind][place]]
            if len(marks := {*shown, *filter(None, [self.form.decimal])}) > 1:
                self._refuse_two_marks(column)
            for mark in set(unsure) - marks:
                if marks or self._decimal_of(column, mark) != mark:
                    is_thousands = kinds[:, place] == KINDS[mark][1]
                    values[is_thousands, place] = np.round(values[is_thousands, place] * 1000)
                    if (
                        note := f"Read the mark in numbers such as 1{mark}234 as thousands."
                    ) not in self.notes:
                        self.notes.append(note)
        return values

    def _read_unit(self, column: int, advice: str) -> None:
        """Amounts are numbers if they share their unit. 45% is 45."""
        kinds = self.body.kinds[:, column]
        is_word = kinds == WORD
        has_unit = is_word | self._amounts.get(column, False)
        units = units_of(self.body.text(has_unit, column)) - {""}
        is_bare = (kinds >= NUMBER) & ~has_unit & (self.body.values[:, column] != 0)
        if None in units or not units or (is_word.any() and is_bare.any()):
            return
        if len(units) > 1 or ("%" in units and is_bare.any()):
            raise ValueError(
                f"{quoted(self.names[column])} must hold numbers, but has amounts in different units: "
                f"{listed(sorted(map(str, units)))}{' and none' * bool(is_bare.any())}. Mend it{advice}."
            )
        if "%" not in units and not is_word.any() and "-" in self.marks(column):
            raise ValueError(
                f"{quoted(self.names[column])} has a dash among amounts of money. "
                "Give --missing=- if it means no value, or write 0 if it means that."
            )
        self.units[column] = str(units.pop())
        bare = [text.replace(self.units[column], "").strip() for text in self.body.text(is_word, column)]
        kinds[is_word], self.body.values[is_word, column] = classify(pa.array(bare, pa.string()))

    def _refuse_two_marks(self, column: int) -> None:
        rows = {mark: np.flatnonzero(self.body.kinds[:, column] == sure) for mark, (sure, _) in KINDS.items()}
        rows.pop(self.form.decimal or "", None)
        raise ValueError(
            f"{quoted(self.names[column])} must hold numbers, but "
            f"{self.cell(min(rows.values(), key=len)[0], column)}, whose decimal mark is not that of "
            f"{'--decimal' if self.form.decimal else 'the others'}. Give codes to --categorical."
        )

    def _decimal_of(self, column: int, mark: str) -> str:
        """For a column whose only marks are as in 1.234: that of the file, unless the column belies it."""
        kinds = self.body.kinds[:, column]
        decimal = self.decimal
        if decimal is None and mark == "." and self.body.delimiter in (",", " "):
            decimal = "."  # no spreadsheet with decimal commas writes these
        if decimal is None or (decimal == mark and look_like_thousands(kinds, self.body.values[:, column])):
            cell = self.cell(int((kinds >= UNSURE_POINT).argmax()), column)
            raise ValueError(
                f"In {quoted(self.names[column])}, {cell}, which may have decimals or thousands. "
                "Give --decimal point or --decimal comma."
            )
        return decimal
