"""How every kernel is compiled: serial, free of the GIL, on first use, and cached on disk."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

# numba checks only a function's own file for changes, but kernels call into each other's files.
_SOURCES = sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def helper(function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function))


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    function.__qualname__ += "_" + _SOURCES.hexdigest()[:8]
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # nowhere is writable
        compiled.enable_caching()
    return cast(F, compiled)


def inner(function: F) -> F:
    """Compile a helper for inner loops: it becomes part of its caller, and may not allocate.

    It counts no references, which would cost two atomic operations for each array that it is handed.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(F, njit(error_model="numpy", **options)(function))
