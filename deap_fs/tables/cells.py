"""What a cell is, taken alone: empty, missing, a word, or a number in one of its spellings."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deap_fs._utils.arrays import Array

EMPTY, MISSING, WORD = range(3)
#: Numbers: with no mark; with one that shows the decimal mark to be a point, or a comma; 1.234; and 1,234.
#: The value of the last two is that with a decimal mark.
NUMBER, POINT, COMMA, UNSURE_POINT, UNSURE_COMMA = range(3, 8)

#: Letter case counts, and "none" is not here: sodium is Na, and none is a usual category.
_MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null")
_PLAIN = r"^[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?$"
_UNSURE = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d*))?", re.ASCII)
_INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def classify(texts: pa.Array, missing: Sequence[str] = ()) -> tuple[Array, Array]:
    """The kind and the value of each trimmed text. The value is NaN unless it is a number."""
    is_plain = _mask(pc.match_substring_regex(texts, _PLAIN))
    kinds = np.empty(len(texts), np.uint8)
    values = np.empty(len(texts))
    kinds[is_plain], values[is_plain] = _plain(texts.filter(is_plain))
    rest = texts.filter(~is_plain).dictionary_encode()
    if len(rest):
        own_kinds, own_values = zip(*map(_other, rest.dictionary.to_pylist()), strict=True)
        places = rest.indices.to_numpy()
        kinds[~is_plain] = np.take(own_kinds, places)
        values[~is_plain] = np.take(own_values, places)
    if missing:
        codes = pa.array(missing, texts.type)
        is_missing = _mask(pc.is_in(texts, codes)) | np.isin(values, classify(codes)[1])
        kinds[is_missing] = MISSING
        values[is_missing] = np.nan
    return kinds, values


def _mask(truths: pa.Array) -> Array:
    return np.asarray(truths.to_numpy(zero_copy_only=False))


def _plain(texts: pa.Array) -> tuple[Array, Array]:
    points, commas = (pc.find_substring(texts, mark).to_numpy() for mark in ".,")
    kinds = np.select([points >= 0, commas >= 0], [POINT, COMMA], NUMBER)
    marks = np.maximum(points, commas)
    doubts = np.flatnonzero((marks > 0) & (pc.binary_length(texts).to_numpy() - marks == 4))
    kinds[doubts[_mask(pc.match_substring_regex(texts.take(doubts), _UNSURE))]] += UNSURE_POINT - POINT
    if (commas >= 0).any():
        texts = pc.replace_substring(texts, ",", ".")
    return kinds, texts.cast(pa.float64()).to_numpy()


def _other(text: str) -> tuple[int, float]:
    if not text:
        return EMPTY, np.nan
    if text in _MISSING:
        return MISSING, np.nan
    if not text.isascii():  # wide digits, narrow spaces and the true minus; but not 10², which would be 102
        text = re.sub(r"[\s\uff01-\uff5e]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = text.replace("−", "-")
    if _INFINITE.fullmatch(text):
        return NUMBER, float(text)
    if re.fullmatch(_PLAIN, text):
        kinds, values = _plain(pa.array([text]))
        return int(kinds[0]), float(values[0])
    if found := _GROUPED.fullmatch(text):
        whole, separator, mark, fraction = found.groups()
        kind = {".": POINT, ",": COMMA}.get(mark) or {",": POINT, ".": COMMA}.get(separator, NUMBER)
        return kind, float(f"{whole.replace(separator, '')}.{fraction or 0}")
    return WORD, np.nan


def tidy(text: str) -> str:
    """One spelling of equal words, without the apostrophe that keeps a spreadsheet from running one."""
    return unicodedata.normalize("NFC", re.sub(r"^'(?=[=+@-])", "", text))
