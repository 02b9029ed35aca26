"""Short hashes by which stored work knows its data."""

from collections.abc import Iterable
from hashlib import sha256

from deap_fs._utils.arrays import Array


def fingerprint(*arrays: Array | None) -> str:
    """A short hash of the arrays' values, the same on every machine."""
    return fingerprint_of_each(arrays)


def fingerprint_of_each(arrays: Iterable[Array | None]) -> str:
    """The same hash as `fingerprint`, for arrays that come one at a time."""
    digest = sha256()
    for array in arrays:
        if array is None:
            continue
        digest.update(repr(array.shape).encode())
        if array.dtype.kind in "biuf":
            digest.update(array.astype("<f8", copy=False).tobytes())
        else:
            digest.update(repr(array.tolist()).encode())
    return digest.hexdigest()[:16]
