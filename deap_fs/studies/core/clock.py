"""The time of a job, without the time that numba takes to compile its kernels or to load them."""

from functools import cache
from threading import Lock
from time import perf_counter
from typing import Any

from numba.core import event

from deap_fs.evolution.adoption import Preparer
from deap_fs.evolution.generation import Generation
from deap_fs.evolution.search import Search
from deap_fs.tracking.search_log import SearchLogger


class _Compiling:
    """Adds up the time in which any thread holds numba's compiler lock, or waits for it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._since = 0.0
        self._total = 0.0

    def notify(self, change: Any) -> None:
        with self._lock:
            self._advance()
            if change.is_start:
                self._holders += 1
            elif self._holders:  # the lock may have been taken before anyone listened
                self._holders -= 1

    def seconds(self) -> float:
        with self._lock:
            self._advance()
            return self._total

    def _advance(self) -> None:
        now = perf_counter()
        if self._holders:
            self._total += now - self._since
        self._since = now


@cache
def _compiling() -> _Compiling:
    listener = _Compiling()
    event.Listener.register(_Compiling)
    event.register("numba:compiler_lock", listener)
    return listener


def working_time() -> float:
    """A clock in seconds that stands still while numba compiles."""
    return perf_counter() - _compiling().seconds()


class TimedSearchLogger(SearchLogger, Preparer):
    """Keeps a log of each search, and takes the compiling out of its `elapsed_seconds`."""

    def __init__(self) -> None:
        super().__init__()
        self._start_again()

    def prepare(self, search: Search) -> None:
        self._start_again()

    def _start_again(self) -> None:
        self._compiled_before = _compiling().seconds()
        self._elapsed_before = 0.0
        self._taken_out = 0.0

    def __call__(self, generation: Generation) -> None:
        compiled = _compiling().seconds() - self._compiled_before
        super().__call__(generation)
        records = self.transcripts[-1].records
        elapsed = records[-1]["elapsed_seconds"]
        if compiled < elapsed - self._elapsed_before:  # otherwise the search's own clock did not count it
            self._taken_out += compiled
        records[-1] = records[-1] | {"elapsed_seconds": elapsed - self._taken_out}
        self._elapsed_before = elapsed
        self._compiled_before = _compiling().seconds()
