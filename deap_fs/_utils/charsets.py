"""The encoding of a text file."""

import chardet

from deap_fs._utils.versions import series_of

#: A table of numbers has too few letters to tell one old code page from another.
_CHARSETS = "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"
_NOT_ASCII = bytes(range(128, 256))


def detect_charset(data: bytes) -> str | None:
    """None if it is not text. `data` may be only the start of a file."""
    if series_of(chardet) >= (7, 4):
        return chardet.detect(data, include_encodings=_CHARSETS, max_bytes=len(data) + 1)["encoding"]
    return _without_chardet(data)


def _without_chardet(data: bytes) -> str | None:
    """An older chardet cannot be limited to some encodings."""
    from charset_normalizer import from_bytes

    # With a sample of one character, the library judges by what decodes, and not by what looks like prose.
    match = from_bytes(
        data.rstrip(_NOT_ASCII),  # the last character may be cut
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        return None
    if match.encoding == "utf_8":
        return "utf-8-sig"
    return match.encoding
