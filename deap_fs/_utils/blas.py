"""Keeps BLAS and OpenMP to one thread, so that no sum depends on the number of cores."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_thread_pools = cache(ThreadpoolController)
_lock = Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it ends only when the last thread leaves such a block."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


@contextmanager
def one_openmp_thread() -> Iterator[None]:
    """This limit is the calling thread's own."""
    with _thread_pools().select(user_api="openmp").limit(limits=1):
        yield
