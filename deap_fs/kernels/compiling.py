"""How every kernel is compiled: serial, free of the GIL, on first use, and cached on disk."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit

from deap_fs.kernels.disk_cache import DiskCache

F = TypeVar("F", bound=Callable[..., Any])

# numba checks only a function's own file for changes, but kernels call into each other's files.
_FILES = sorted(Path(__file__).parent.rglob("*.py"))
_SOURCES = sha256(b"".join(path.read_bytes() for path in _FILES))
# Nor does it tell code with bounds checks from code without.
_SOURCES.update(bytes(bool(config.BOUNDSCHECK)))


def _internal(function: F, **options: bool) -> F:
    compile_function = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    return cast(F, compile_function(function))


def helper(function: F) -> F:
    """Compile a function that only kernels call."""
    return _internal(function)


def routine(function: F) -> F:
    """A helper that may not allocate. It counts no references, which costs two atomic operations an array."""
    return _internal(function, _nrt=False)


def inner(function: F) -> F:
    """A routine for inner loops, which becomes part of its caller."""
    return _internal(function, _nrt=False, forceinline=True)


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    function.__qualname__ += "_" + _SOURCES.hexdigest()[:8]
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # nowhere is writable
        compiled._cache = DiskCache(function)
    return cast(F, compiled)
