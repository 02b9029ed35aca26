"""Text files: chardet decodes them, CleverCSV finds the delimiter, and `csv` splits the rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from clevercsv import Detector

from deap_fs._utils import limits
from deap_fs._utils.charsets import detect_charset
from deap_fs.tables.compression import open_bytes
from deap_fs.tables.grid import Grid, as_batch
from deap_fs.tables.settings import Form

_HEAD_BYTES = 2**21
_BATCH_CELLS = 200_000
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 30_000


def charset_of(data: bytes, form: Form) -> str:
    found = form.charset or detect_charset(data)
    if found is None:
        raise ValueError("it is not text. Excel, Parquet, ARFF and gzip files are known by their extension")
    return found


def charset_notes(charset: str, form: Form) -> tuple[str, ...]:
    is_guess = "1252" in charset and not form.charset
    if is_guess:
        return ("Read the text as Windows-1252. If names look wrong, give --charset.",)
    return ()


def read_delimited(path: Path, form: Form) -> Grid:
    with open_bytes(path) as file:
        head = file.read(_HEAD_BYTES)
        start = head.decode(charset_of(head, form), errors="ignore")
        delimiter = form.delimiter or _delimiter(start)
        if len(head) == _HEAD_BYTES and path.is_file():
            _check_size(start, delimiter, path.stat().st_size / getattr(file, "fileobj", file).tell())
        data = head + file.read()
    charset = charset_of(data, form)
    lines = list[int]()
    grid = Grid.of(_batches(io.TextIOWrapper(io.BytesIO(data), charset), delimiter, lines), form.missing)
    return replace(grid, lines=np.array(lines), delimiter=delimiter, notes=charset_notes(charset, form))


def _delimiter(text: str) -> str:
    lines = [line for line in text.replace("\0", "").splitlines() if line.strip()]
    lines = ([line for line in lines if not line.startswith("#")] or lines)[:_SAMPLE_LINES]
    # Lines that are cut short have unequal numbers of cells, which speaks against the true delimiter.
    width = max(map(len, lines), default=1)
    sample = "\n".join(lines[-(_SAMPLE_CHARACTERS // width) :])
    if width > _SAMPLE_CHARACTERS / 3:
        sample = sorted(lines, key=len)[len(lines) // 2][: _SAMPLE_CHARACTERS // 3]
    dialect = Detector().detect(sample, delimiters=list(",;\t| "))
    if dialect is None:
        raise ValueError("it is unclear what divides its cells. Give --delimiter")
    return str(dialect.delimiter or "\t")  # a single column has none


def _check_size(start: str, delimiter: str, times: float) -> None:
    """Refuse a file that is so many `times` its `start`, without reading it."""
    lines = start.splitlines()
    cells = len(start.split()) if delimiter == " " else start.count(delimiter) + len(lines)
    limits.check_table(round(len(lines) * times), cells // len(lines))


def _batches(text: io.TextIOWrapper, delimiter: str, lines: list[int]) -> Iterator[pa.Array]:
    """Adds to `lines` the line on which each row starts."""
    source = (line.removeprefix("\ufeff").replace("\0", "") for line in text)
    if delimiter == " ":  # the "# " before a comment or a header is no cell
        source = (re.sub(r"^# +", "#\xa0", line.replace("\t", " ").strip()) for line in source)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = []
    cells = 0
    line = 1
    try:
        for row in reader:
            rows.append(row)
            lines.append(line)
            cells = cells + len(row)
            line = reader.line_num + 1
            if cells >= _BATCH_CELLS:
                yield as_batch(rows)
                rows = []
                cells = 0
    except csv.Error as error:
        raise ValueError(f"row {line} has a stray quotation mark, or an endless cell ({error})") from error
    yield as_batch(rows)
