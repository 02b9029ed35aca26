"""The cells of a format that stores numbers as numbers. Those are taken as they are, without any text."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from deap_fs._utils.arrays import Array
from deap_fs.tables.cells import EMPTY, MISSING, NUMBER, classify
from deap_fs.tables.grid import STORED_REAL, STORED_WHOLE, Grid, as_batch, stored_texts, trimmed

#: A float holds every whole number up to this one.
_LARGEST_WHOLE = 2**53


def numbered_names(count: int) -> list[str]:
    """As in a text file without a header, so that a model takes either."""
    return [f"column {place + 1}" for place in range(count)]


class StoredCells:
    """A grid that is filled in by columns, under their `names`. Its rows are numbered from the data."""

    def __init__(self, names: Sequence[str], rows: int, missing: Sequence[str]) -> None:
        header = Grid.of([as_batch([names])], missing)
        self._missing = missing
        self._codes = classify(pa.array(missing, pa.string()))[1]
        self._texts = [header.texts]
        self._count = len(header.texts)
        self._blank = self._count - 1  # `Grid.of` ends its texts with an empty one
        shape = 1 + rows, header.kinds.shape[1]
        self._places = np.empty(shape, np.int32, order="F")
        self._kinds = np.empty(shape, np.uint8, order="F")
        self._values = np.empty(shape, order="F")
        self._places[0] = header.places
        self._kinds[0] = header.kinds
        self._values[0] = header.values

    def put(self, place: int, column: pa.Array | pa.ChunkedArray) -> None:
        column = pa.chunked_array(getattr(column, "chunks", [column]), column.type)
        kind = column.type
        is_real = pa.types.is_floating(kind)
        if kind == pa.float32():
            # The user's 0.1 is 0.1 here too, and not 0.100000001, which `--missing 0.1` would not match.
            column = column.cast(pa.string()).cast(pa.float64())
        if column.type == pa.float64():
            self._put_numbers(place, column, STORED_REAL)
        elif pa.types.is_integer(kind) and not (np.abs(_floats(column)) >= _LARGEST_WHOLE).any():
            self._put_numbers(place, column, STORED_WHOLE)
        else:
            self._put_texts(place, slice(None), trimmed(column.cast(pa.large_string()).combine_chunks()))
        if is_real or pa.types.is_decimal(kind):
            # A stored number says nothing of a decimal mark, and needs none explained.
            np.minimum(self._kinds[:, place], NUMBER, out=self._kinds[:, place])

    def put_matrix(self, matrix: Array) -> None:
        """The first columns."""
        if self._missing or matrix.dtype == np.float32:
            for place, column in enumerate(matrix.T):
                self.put(place, pa.array(column))
            return
        block = np.s_[1:, : matrix.shape[1]]
        self._values[block] = matrix
        self._places[block] = STORED_REAL
        self._kinds[block] = NUMBER
        self._kinds[block][np.isnan(matrix)] = MISSING

    def _put_numbers(self, place: int, column: pa.ChunkedArray, mark: int) -> None:
        values = _floats(column)
        places = self._places[1:, place]
        kinds = self._kinds[1:, place]
        self._values[1:, place] = values
        places[:] = mark
        kinds[:] = NUMBER
        kinds[np.isnan(values)] = MISSING
        if column.null_count:
            is_null = column.is_null().to_numpy()
            places[is_null] = self._blank
            kinds[is_null] = EMPTY
        if self._missing and (is_code := np.isin(values, self._codes)).any():
            self._put_texts(place, is_code, stored_texts(values[is_code], mark))

    def _put_texts(self, place: int, rows: slice | Array, texts: pa.Array) -> None:
        kinds, values = classify(texts, self._missing)
        self._kinds[1:, place][rows] = kinds
        self._values[1:, place][rows] = values
        self._places[1:, place][rows] = self._count + np.arange(len(texts))
        self._texts.append(texts)
        self._count += len(texts)

    def grid(self) -> Grid:
        rows, columns = self._kinds.shape
        texts = pa.concat_arrays(self._texts)
        lengths = np.full(rows, columns)
        return Grid(texts, self._places, self._kinds, self._values, np.arange(rows), lengths, is_named=True)


def _floats(column: pa.ChunkedArray) -> Array:
    """With NaN for an empty cell."""
    return np.asarray(column.to_numpy(), dtype=float)
