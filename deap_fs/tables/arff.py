"""ARFF files, through liac-arff. It knows less of the format than Weka, so each line is first simplified."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from deap_fs._utils import limits
from deap_fs._utils.checks import import_extra
from deap_fs.tables.cells import MISSING, WORD
from deap_fs.tables.compression import open_bytes
from deap_fs.tables.delimited import charset_notes, charset_of
from deap_fs.tables.grid import Grid
from deap_fs.tables.settings import Form
from deap_fs.tables.stored import StoredCells
from deap_fs.tables.wording import quoted

#: As in Weka, commas and spaces alike divide these: a quotation, a brace, a comment, a word, a stray quote.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|%.*|[^\0- ,{}%'"]+|['"]""")
_NOT_PLAIN = re.compile(r"""[\s{}%'"]|,$""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_TYPES = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "string"}
#: The letters of Java's patterns for dates, and the same for `strptime`.
_DATE_FIELDS = (
    {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
    | {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p", "mm": "%M", "ss": "%S", "SSS": "%f"}
    | {"EEEE": "%A", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z"}
)


def read_arff(path: Path, form: Form) -> Grid:
    arff = import_extra("arff", "arff")
    with open_bytes(path) as file:
        data = file.read()
    charset = charset_of(data, form)
    text = _SimpleText(data.decode(charset).removeprefix("\ufeff"))
    limits.check_table(text.rows, len(text.names))
    try:
        content = arff.load(text.lines)
    except arff.ArffException as error:
        raise ValueError(_fault(error)) from error

    cells = StoredCells(text.names, len(content["data"]), form.missing)
    types = [kind for _, kind in content["attributes"]]
    columns = np.array(content["data"], dtype=object).reshape(-1, len(types)).T
    for place, column in enumerate(columns):
        if types[place] == "NUMERIC":
            cells.put(place, pa.array(column, pa.float64()))
        elif place in text.date_patterns:
            cells.put(place, _dates(column, text.date_patterns[place], text.names[place]))
        else:
            cells.put(place, pa.array(column, pa.string()))
    grid = cells.grid()
    nominal = frozenset(place for place, kind in enumerate(types) if isinstance(kind, list))
    for place in nominal:  # a declared value is a category, even NA
        is_declared = ~pd.Series(columns[place]).isin([None, *form.missing]).to_numpy()
        kinds = grid.kinds[1:, place]
        kinds[is_declared & (kinds == MISSING)] = WORD
    notes = charset_notes(charset, form)
    if text.has_weights:
        notes += ("Gave all rows the same weight, although the file has weights in braces.",)
    return replace(grid, nominal=nominal, notes=notes)


def _fault(error: Any) -> str:
    kind = type(error).__name__
    if kind == "BadDataFormat":
        return f"line {error.line} does not have one value for each attribute"
    if kind == "BadNominalValue":
        return f"line {error.line} has a value that its attribute does not declare"
    if kind == "BadNumericalValue":
        return f"line {error.line} has a word in a numeric attribute"
    return f"it is cut short, damaged, or not ARFF at line {error.line}"


class _SimpleText:
    """The same lines without comments, ranges, weights or dates, and with commas between all values."""

    def __init__(self, text: str) -> None:
        self.names: list[str] = []
        self.date_patterns: dict[int, str] = {}
        self.has_weights = False
        self.rows = 0
        self.lines: list[str] = []
        self._declaration: list[str] = []
        simplified = self._header_line
        for line in re.split(r"\r\n?|\n", text):
            try:
                self.lines.append(simplified(line))
            except ValueError as error:
                raise ValueError(f"line {len(self.lines) + 1} {error}") from error
            if self.lines[-1] == "@data":
                simplified = self._data_line

    def _header_line(self, line: str) -> str:
        tokens = self._declaration + _tokens(line)
        self._declaration = []
        if not tokens:
            return ""
        keyword = tokens[0].lower()
        if keyword == "@relation":
            return "@relation table"
        if keyword == "@data":
            return keyword
        if keyword != "@attribute" or len(tokens) < 3:
            raise ValueError("is no declaration, so the file is cut short, damaged, or not ARFF")
        if tokens[2] == "{" and "}" not in tokens:  # the values go on in the next line
            self._declaration = tokens
            return ""
        self.names.append(_unquoted(tokens[1]))
        return f"@attribute a{len(self.names)} {self._type(tokens[2], tokens[3:])}"

    def _type(self, word: str, rest: list[str]) -> str:
        if word == "{":
            values = rest[: rest.index("}")] or ["''"]
            return "{" + ",".join(map(_value, values)) + "}"
        kind = re.split(r"[\[(]", word.lower())[0]
        if kind not in _TYPES:
            raise ValueError(f"has an attribute of the type {quoted(word)}, which no column can hold")
        if kind == "date" and rest and rest[0] != "{":
            self.date_patterns[len(self.names) - 1] = _unquoted(rest[0])
        return _TYPES[kind]

    def _data_line(self, line: str) -> str:
        if _NOT_PLAIN.search(line):
            line = self._joined(_tokens(line))
        self.rows += bool(line)
        return line

    def _joined(self, tokens: list[str]) -> str:
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
            self.has_weights |= tokens[-2] not in ("1", "1.0")
            del tokens[-3:]
        is_sparse = tokens[:1] == ["{"] and tokens[-1] == "}"
        if is_sparse:
            tokens = tokens[1:-1]
        if "{" in tokens or "}" in tokens:
            raise ValueError("has a stray brace")
        if not is_sparse:
            return ",".join(map(_value, tokens))
        indices = tokens[::2]
        if len(tokens) % 2 or not all(map(str.isdecimal, indices)):
            raise ValueError("must have pairs of an index and a value between its braces")
        pairs = [f"{index} {_value(value)}" for index, value in zip(indices, tokens[1::2], strict=True)]
        return "{" + ",".join(pairs) + "}"


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise ValueError("has a stray quotation mark")
    return tokens


def _unquoted(token: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16))
        return _ESCAPED.get(escape[1], escape[1])

    if token[0] in "'\"":
        return _ESCAPE.sub(character, token[1:-1])
    return token


def _value(token: str) -> str:
    """With only the quotes and escapes that liac-arff knows."""
    if token.isascii() and token[0] not in "'\"":
        return token
    escaped = re.sub(r"""[\\'"\n\r]""", lambda found: f"\\u{ord(found[0]):04x}", _unquoted(token))
    return f"'{escaped}'"


def _dates(texts: Any, pattern: str, name: str) -> pa.Array:
    """As ISO writes them, so that the declared pattern settles the order of day and month."""
    parts = [each[0] for each in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern)]
    if any(part.isascii() and part.isalpha() and part not in _DATE_FIELDS for part in parts):
        return pa.array(texts, pa.string())
    spelling = "".join(_DATE_FIELDS.get(part, part.strip("'").replace("%", "%%")) for part in parts)
    try:
        dates = pd.to_datetime(pd.Series(texts), format=spelling, errors="coerce", utc=True)
    except re.error as error:
        raise ValueError(f"{quoted(pattern)} is no pattern for dates") from error
    for row in np.flatnonzero(dates.isna() & pd.notna(texts))[:1]:
        raise ValueError(
            f"row {row + 1} has {quoted(texts[row])} in {quoted(name)}, and not {quoted(pattern)}"
        )
    return pa.array(dates.dt.tz_localize(None).astype(str).where(dates.notna(), None), pa.string())
