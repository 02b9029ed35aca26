"""Files that are compressed, as their extension says."""

import bz2
import gzip
import lzma
import zlib
from pathlib import Path
from typing import Any

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGE = gzip.BadGzipFile, EOFError, lzma.LZMAError, zlib.error


def open_bytes(path: Path) -> Any:
    return _OPENERS.get(path.suffix.lower(), open)(path, "rb")


def uncompressed_name(path: Path) -> Path:
    """`sonar.csv` of `data/sonar.csv.gz`."""
    if path.suffix.lower() in _OPENERS:
        return Path(path.stem)
    return Path(path.name)
