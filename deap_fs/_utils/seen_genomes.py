"""Bounded memories of bit strings."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from deap_fs._utils.arrays import Array

CAPACITY = 100_000
KEY_BYTES = 16


def keys_of(bits: Array) -> list[bytes]:
    """A short key for each row of a boolean matrix: the packed bits, or their hash if that is shorter."""
    return keys_of_bytes(np.packbits(bits, axis=1), KEY_BYTES)


def keys_of_bytes(rows: Array, longest: int = 96) -> list[bytes]:
    """A key for each row of bytes. Hashing takes time, so a row of up to `longest` is its own key."""
    packed = np.ascontiguousarray(rows)
    keys: list[bytes] = packed.view(f"V{packed.shape[1]}").ravel().tolist()
    if packed.shape[1] <= longest:
        return keys
    return [blake2b(key, digest_size=KEY_BYTES).digest() for key in keys]


class SeenGenomes:
    """The keys that a search has met, less the older half whenever they pass `CAPACITY`.

    `log` only grows or is replaced, so that the list and its length are a snapshot.
    """

    def __init__(self, keys: Iterable[bytes] = ()) -> None:
        self.log = list(keys)
        self._keys = set(self.log)

    def __len__(self) -> int:
        return len(self.log)

    def repeats(self, keys: list[bytes]) -> list[int]:
        """The positions of the keys that were met before, or earlier in `keys`."""
        first = {key: position for position, key in reversed(list(enumerate(keys))) if key not in self._keys}
        return [position for position, key in enumerate(keys) if first.get(key) != position]

    def add(self, keys: list[bytes]) -> int:
        """Remember `keys`, and count the repeats among them."""
        new = [key for key in dict.fromkeys(keys) if key not in self._keys]
        self._keys.update(new)
        self.log.extend(new)
        return len(keys) - len(new)

    def trim(self) -> None:
        if len(self.log) > CAPACITY:
            self.log = self.log[-CAPACITY // 2 :]
            self._keys = set(self.log)
