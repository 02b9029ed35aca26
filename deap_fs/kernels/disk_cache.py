"""numba's cache of compiled code, in which anything that goes wrong only costs a compilation."""

import pickle
from contextlib import suppress
from hashlib import sha256
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class _CheckedFiles(IndexDataCacheFile):
    """Each entry carries a checksum, since LLVM aborts on damaged code, and its own key.

    numba numbers its files. So when two kinds of processor fill a shared folder at the same time, or the disk
    fills between the index and the entry, the index can point to code for another processor or signature.
    """

    def save(self, key: Any, data: Any) -> None:
        entry = self._dump((key, data))
        super().save(key, (sha256(entry).digest(), entry))

    def load(self, key: Any) -> Any:
        stored = super().load(key)
        if stored is None:
            return None
        checksum, entry = stored
        if sha256(entry).digest() != checksum:
            return None
        own_key, data = pickle.loads(entry)
        if own_key != key:
            return None
        return data

    def _load_index(self) -> Any:
        with suppress(Exception):  # a damaged index counts as empty, so that saving replaces it
            return super()._load_index()
        return {}


class DiskCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # the disk is full, or the folder has become read-only
            super().save_overload(signature, compiled)
