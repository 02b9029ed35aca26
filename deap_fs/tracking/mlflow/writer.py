"""Calls the functions of `client` in a process of their own.

In a thread, MLflow's import and a store's creation would hold the GIL for seconds, its retries would draw
from the `random` that DEAP's loops are seeded by, and its timeouts could be set only in the user's
environment. It is a plain subprocess because `multiprocessing` starts none from a pool's workers, and runs
the user's script again.
"""

import atexit
import contextlib
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from deap_fs.tracking.mlflow.errors import NoAnswerError, StoreError

#: What the writer prints as soon as it runs, before any slow import.
GREETING = b"deap_fs writer\n"
START_SECONDS = 15.0
#: For stores whose drivers have no timeout. MLflow's HTTP timeout is added, since the user may raise it.
CALL_SECONDS = 60
_IS_WRITER = "DEAP_FS_WRITER"

#: MLflow's settings in the writer, where the user has set no other.
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    # With MLflow's own, a dead server is reported after minutes.
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "4",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # it costs a request
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # The writer outlives runs, and must not hold a store that the user deletes or replaces.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}


class _Writer:
    def __init__(self) -> None:
        if getattr(sys, "frozen", False) or _IS_WRITER in os.environ:  # the application would start itself
            raise _not_python()
        settings = {
            "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
            "OMP_NUM_THREADS": "1",
            _IS_WRITER: "1",
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore", "-m", "deap_fs.tracking.mlflow.writer_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment() | settings,
            start_new_session=True,  # Ctrl-C must leave it alive, to end the run as killed
        )
        self._has_greeted = False

    def ask(self, request: object, seconds: float) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        if not self._has_greeted:
            self._await_greeting()
        self.process.stdin.write(pickle.dumps(request))
        self.process.stdin.flush()
        if not self._speaks_within(seconds):
            raise NoAnswerError(f"no answer within {seconds:g} seconds")
        return pickle.load(self.process.stdout)

    def stop(self) -> None:
        if sys.platform != "win32" and self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)  # with whatever a wrapper script has started
        self.process.kill()
        with contextlib.suppress(BrokenPipeError), self.process:  # closes the pipes and reaps it
            pass

    def _await_greeting(self) -> None:
        assert self.process.stdout
        deadline = time.monotonic() + START_SECONDS
        heard = b""
        while not heard.endswith(GREETING):
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0 or not self._speaks_within(seconds_left):
                raise _not_python()
            output = os.read(self.process.stdout.fileno(), 4096)
            if not output:
                raise _not_python()
            heard = heard[-len(GREETING) :] + output
        self._has_greeted = True

    def _speaks_within(self, seconds: float) -> bool:
        assert self.process.stdout
        if sys.platform == "win32":  # it cannot wait for a pipe with a timeout
            return True
        poller = select.poll()
        poller.register(self.process.stdout, select.POLLIN)
        return bool(poller.poll(1000 * seconds))


def _not_python() -> NoAnswerError:
    return NoAnswerError(f"sys.executable, {sys.executable!r}, did not start a Python that runs deap_fs")


class _Writers:
    """The writers of one process. They are reused, and a second starts only while two stores are busy."""

    def __init__(self) -> None:
        self.all: list[_Writer] = []
        self._idle: list[_Writer] = []
        self._lock = threading.Lock()
        self._store_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def ask(self, uri: str, request: object, seconds: float) -> Any:
        with self._lock:
            store_lock = self._store_locks[uri]
        with store_lock:
            writer = self._take()
            try:
                return writer.ask(request, seconds)
            except BaseException:
                writer.stop()
                raise
            finally:
                self._idle.append(writer)

    def _take(self) -> _Writer:
        with self._lock:
            while self._idle:
                writer = self._idle.pop()
                if writer.process.poll() is None:
                    return writer
                writer.stop()
                self.all.remove(writer)
            self.all.append(_Writer())
            return self.all[-1]


_writers_by_pid: dict[int, _Writers] = {}  # a forked child must not speak into its parent's pipes


def call(function: str, uri: str, *arguments: Any) -> Any:
    """The result of `client.<function>(uri, *arguments)`, under this process's environment and directory."""
    writers = _writers_by_pid.setdefault(os.getpid(), _Writers())
    environment = _environment()
    try:
        seconds = CALL_SECONDS + int(environment["MLFLOW_HTTP_REQUEST_TIMEOUT"])
        request = function, (uri, *arguments), environment, Path.cwd(), seconds
        result = writers.ask(uri, request, seconds)
    except StoreError:
        raise
    except Exception as error:
        raise NoAnswerError(f"the process that writes to MLflow was lost: {error!r}") from error
    if isinstance(result, StoreError):
        raise result
    return result


def _environment() -> dict[str, str]:
    # `os.environ.copy` raises if another thread removes a variable meanwhile.
    return DEFAULTS | {name: value for name in os.environ if (value := os.environ.get(name)) is not None}


@atexit.register
def _stop_writers() -> None:
    for writer in _writers_by_pid.get(os.getpid(), _Writers()).all:
        writer.stop()
