"""Every cell of a file or a sheet, before it is known which of them are the table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import EMPTY, classify, tidy

#: In `Grid.places`: the file stores the cell as a number, so its text is made only when it is asked for.
STORED_REAL = -1
STORED_WHOLE = -2


@dataclass(frozen=True)
class Grid:
    """All formats become this, so that they are understood alike. It is as quick when wide as when long."""

    texts: pa.Array
    #: For each cell: its place in `texts`, and its kind and value as `classify` gives them.
    places: Array
    kinds: Array
    values: Array
    #: For each row: its number as the user sees it, and how many cells the file gives it.
    lines: Array
    lengths: Array
    #: What the file's user calls a row of this grid.
    row_word: str = "row"
    delimiter: str | None = None
    #: Whether the format puts names in the first row, and the columns that it declares to be categories.
    is_named: bool = False
    nominal: frozenset[int] = frozenset()
    #: The columns that it holds beside the features, such as the names of the samples.
    identifiers: frozenset[int] = frozenset()
    #: Whether each sample is already a row, even with `Form.transpose`.
    is_upright: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, batches: Iterable[pa.Array], missing: Sequence[str]) -> Self:
        """From arrays that hold a list of texts for each row."""
        parts = []
        counts = [np.empty(0, np.int64)]
        for batch in batches:
            texts = trimmed(batch.flatten().cast(pa.large_string()))
            parts.append((texts, *classify(texts, missing)))
            counts.append(batch.value_lengths().to_numpy())
            limits.check_table(sum(map(len, counts)), max(int(each.max(initial=0)) for each in counts))
        padding = pa.array([""], pa.large_string())
        all_texts, kinds, values = zip(*parts, (padding, *classify(padding)), strict=True)
        lengths = np.concatenate(counts)
        is_given = np.arange(lengths.max(initial=0)) < lengths[:, None]
        places = np.full(is_given.shape, lengths.sum(), np.int32)
        places[is_given] = np.arange(lengths.sum(), dtype=np.int32)
        kinds_at, values_at = (np.concatenate(each)[places] for each in (kinds, values))
        lines = np.arange(len(lengths)) + 1
        return cls(pa.concat_arrays(all_texts), places, kinds_at, values_at, lines, lengths)

    def text(self, rows: Any, columns: Any) -> list[str]:
        """The cells of a part of one row, or of one column."""
        places = np.atleast_1d(self.places[rows, columns])
        texts = self.texts.take(places.clip(min=0))
        for mark in (STORED_REAL, STORED_WHOLE):
            if (is_marked := places == mark).any():
                values = np.atleast_1d(self.values[rows, columns])[is_marked]
                texts = pc.replace_with_mask(texts, pa.array(is_marked), stored_texts(values, mark))
        found = texts.dictionary_encode()
        distinct = np.array([tidy(each) for each in found.dictionary.to_pylist()], dtype=object)
        return list(distinct[found.indices.to_numpy()])

    def take(self, rows: Any) -> Self:
        names = "places", "kinds", "values", "lines", "lengths"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def without_empty_rows(self) -> Self:
        is_used = (self.kinds != EMPTY).any(axis=1)
        if is_used.all():
            return self
        return self.take(is_used)

    def transposed(self) -> Self:
        rows, columns = self.kinds.shape
        return replace(
            self,
            places=self.places.T,
            kinds=self.kinds.T,
            values=self.values.T,
            lines=np.arange(columns) + 1,
            lengths=np.full(columns, rows),
            row_word="column",
            is_named=False,
            nominal=frozenset(),
        )

    def where(self, row: int) -> str:
        return f"{self.row_word} {self.lines[row]}"


def trimmed(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(texts.fill_null(""))


def stored_texts(values: Array, mark: int) -> pa.Array:
    """The shortest text of each number. A whole one has all its digits."""
    if mark == STORED_WHOLE:
        values = values.astype(np.int64)
    return pa.array(values).cast(pa.large_string())


def as_batch(rows: Sequence[Sequence[str]]) -> pa.Array:
    return pa.array(rows, pa.list_(pa.large_string()))
