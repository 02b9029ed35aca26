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
#: Added to the kind of a number that has a currency sign or a percent sign.
AMOUNT = 8

#: What programs write for no value. The first are never labels; `NA` or `-` may be one in a column of text.
NO_VALUE = r"\?+|<NA>|-?(?i:nan)|\\N|#[^\s!?]+[!?]|#N/?[ABDV]|###+|Err:5\d\d"
_MISSING = rf"^({NO_VALUE}|(?i:n[./]?a\.?|null)|None|[-–—−.…_*/:]+)$"
_PLAIN = r"^[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?$"
_UNSURE = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_UNIT = r" ?(?:[A-Z]{0,3}\p{Sc}|[%‰]) ?"
#: Steps from a spelling to a plain number: spaces, minus signs, units, the negatives of accounts, exponents.
_RESPELLINGS = {
    r"\p{Zs}+": " ",
    "[−–]": "-",
    rf"^(?:{_UNIT}-|-{_UNIT})$": "0",
    rf"^([-+(]?){_UNIT}(.*)$|^(.*?){_UNIT}(\)?)$": r"\1\2\3\4",
    r"^\( ?(.*\d) ?\)$|^(.*[.,]\d+)-$": r"-\1\2",
    r"^(.*\.\d+)[dD]([+-]\d+)$": r"\1e\2",
    r"^([+-]?)(?i:inf|infinity)$": r"\11e999",
}
#: The marks of thousands, with the decimal marks that may follow them and the kind that they show.
_GROUPINGS = {"[ '\u2019]": ("[.,]", NUMBER), ",": (r"\.", POINT), r"\.": (",", COMMA)}


def classify(texts: pa.Array, missing: Sequence[str] = ()) -> tuple[Array, Array]:
    """The kind and the value of each trimmed text. The value is NaN unless it is a number."""
    is_plain = _matches(texts, _PLAIN)
    kinds = np.empty(len(texts), np.uint8)
    values = np.empty(len(texts))
    kinds[is_plain], values[is_plain] = _plain(texts.filter(is_plain))
    rest = texts.filter(~is_plain).dictionary_encode()
    if len(rest):
        places = rest.indices.to_numpy()
        kinds[~is_plain], values[~is_plain] = (each[places] for each in _others(rest.dictionary))
    if missing:
        codes = pa.array(missing, texts.type)
        is_missing = np.asarray(pc.is_in(texts, codes)) | np.isin(values, classify(codes)[1])
        kinds[is_missing] = MISSING
        values[is_missing] = np.nan
    return kinds, values


def _matches(texts: pa.Array, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def _plain(texts: pa.Array) -> tuple[Array, Array]:
    points, commas = (pc.find_substring(texts, mark).to_numpy() for mark in ".,")
    kinds = np.select([points >= 0, commas >= 0], [POINT, COMMA], NUMBER)
    marks = np.maximum(points, commas)
    doubts = np.flatnonzero((marks > 0) & (pc.binary_length(texts).to_numpy() - marks == 4))
    kinds[doubts[_matches(texts.take(doubts), _UNSURE)]] += UNSURE_POINT - POINT
    if (commas >= 0).any():
        texts = pc.replace_substring(texts, ",", ".")
    return kinds, texts.cast(pa.float64()).to_numpy()


def _others(typed: pa.Array) -> tuple[Array, Array]:
    is_wide = _matches(typed, "[\uff01-\uff5e]")  # only these, or 10² would be 102
    texts = pc.replace_with_mask(typed, is_wide, pc.utf8_normalize(typed.filter(is_wide), "NFKC"))
    for pattern, plain in _RESPELLINGS.items():
        texts = _replaced(texts, _matches(texts, pattern), pattern, plain)
    shown = np.full(len(texts), NUMBER)
    for mark, (decimal, kind) in _GROUPINGS.items():
        is_grouped = _matches(texts, rf"^[+-]?[1-9]\d{{0,2}}({mark}\d{{2,3}})*{mark}\d{{3}}({decimal}\d*)?$")
        is_grouped = is_grouped & ~_matches(texts, rf"{_UNSURE}|\.\d\d\.| \d\d |{mark}\d{{3}}{mark}\d\d\D")
        texts = _replaced(texts, is_grouped, mark, "")
        shown[is_grouped] = kind
    kinds = np.select([_matches(typed, "^$"), _matches(typed, _MISSING)], [EMPTY, MISSING], WORD)
    values = np.full(len(texts), np.nan)
    is_number = _matches(texts, _PLAIN)
    kinds[is_number], values[is_number] = _plain(texts.filter(is_number))
    is_settled = (shown > NUMBER) | (np.abs(values) >= 1000)
    kinds[is_settled & (kinds >= UNSURE_POINT)] -= UNSURE_POINT - POINT
    return np.where(kinds == NUMBER, shown, kinds) + AMOUNT * (is_number & _matches(typed, _UNIT)), values


def _replaced(texts: pa.Array, where: Array, pattern: str, new: str) -> pa.Array:
    return pc.replace_with_mask(texts, where, pc.replace_substring_regex(texts.filter(where), pattern, new))


def tidy(text: str) -> str:
    """One spelling of words that look equal, without the apostrophe that marks a formula as text."""
    if text.isascii() and "'" not in text and "  " not in text:
        return text
    text = re.sub(r"^'(?=[=+@-])|[\u00ad\u200b\u200e\u200f\u2060\ufeff]", "", text)
    return unicodedata.normalize("NFC", re.sub(r"[^\S\n\t]+", " ", text).strip())
