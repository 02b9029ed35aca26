"""What becomes of open runs when the process exits or forks."""

import atexit
import os
import sys
from typing import Protocol
from weakref import WeakSet

# Its own exit handler stops the writers. Handlers run in reverse order, so it must be registered before ours.
import deap_fs.tracking.mlflow.writer  # noqa: F401


class Logger(Protocol):
    def _close_after(self, error: BaseException | None) -> None: ...

    def _start_afresh(self) -> None: ...


loggers: WeakSet[Logger] = WeakSet()
#: Loggers with runs that nobody has waited for. They are kept alive, so that those runs end at exit.
unsettled: set[Logger] = set()


@atexit.register
def _close_loggers() -> None:
    error = getattr(sys, "last_value", None)
    if hasattr(sys, "ps1"):  # an interactive interpreter survives its errors
        error = None
    for logger in list(unsettled):
        logger._close_after(error)


def _leave_runs_to_parent() -> None:
    unsettled.clear()
    for logger in list(loggers):
        logger._start_afresh()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_leave_runs_to_parent)
