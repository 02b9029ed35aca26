"""The time that numba takes to compile its kernels or to load them."""

import sys
from threading import Lock
from time import perf_counter
from typing import Any


class CompileClock:
    """Adds up the time in which any thread holds numba's compiler lock, or waits for it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._since = 0.0
        self._total = 0.0
        self._is_listening = False

    def listen(self) -> None:
        """Count from now on."""
        if self._is_listening:
            return
        from numba.core import event  # slow to import

        with self._lock:
            if not self._is_listening:
                event.Listener.register(CompileClock)
                event.register("numba:compiler_lock", self)
                self._is_listening = True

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

    @property
    def is_running(self) -> bool:
        return self._holders > 0

    def _advance(self) -> None:
        now = perf_counter()
        if self._holders:
            self._total += now - self._since
        self._since = now


_clock = CompileClock()


def compile_clock() -> CompileClock:
    """It listens once our kernels are loaded. Work that needs none does not pay for numba's import."""
    # The import must be complete, since this may be called while another thread is in it.
    if hasattr(sys.modules.get("deap_fs.kernels.compiling"), "kernel"):
        _clock.listen()
    return _clock
