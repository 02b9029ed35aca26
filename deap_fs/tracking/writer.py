"""Calls the functions of `store` in a process of their own.

In a thread, MLflow's import and a store's creation would hold the GIL for seconds, its retries would draw
from the `random` that DEAP's loops are seeded by, and its timeouts could be set only in the user's
environment. It is a plain subprocess because `multiprocessing` starts none from a pool's workers, and runs
the user's script again.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections import defaultdict
from pathlib import Path
from typing import Any

#: MLflow's settings in the writer, where the user has set no other.
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    # With MLflow's own, a dead server is reported after minutes.
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "4",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    # The writer outlives runs, and must not hold a store that the user deletes or replaces.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}


class StoreError(Exception):
    """The store did not take a call. The message is the cause."""


class _Writer:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore", "-m", "deap_fs.tracking.writer_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment() | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C must leave it alive, to end the run as killed
        )

    def ask(self, request: object) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write(pickle.dumps(request))
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def stop(self) -> None:
        self.process.kill()
        with contextlib.suppress(BrokenPipeError), self.process:  # closes the pipes and reaps it
            pass


class _Writers:
    """The writers of one process. They are reused, and a second starts only while two stores are busy."""

    def __init__(self) -> None:
        self.all: list[_Writer] = []
        self._idle: list[_Writer] = []
        self._lock = threading.Lock()
        self._store_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def ask(self, uri: str, request: object) -> Any:
        with self._lock:
            store_lock = self._store_locks[uri]
        with store_lock:
            writer = self._take()
            try:
                return writer.ask(request)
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
    """The result of `store.<function>(uri, *arguments)`, under this process's environment and directory."""
    writers = _writers_by_pid.setdefault(os.getpid(), _Writers())
    try:
        result, cause = writers.ask(uri, (function, (uri, *arguments), _environment(), Path.cwd()))
    except Exception as error:
        raise StoreError(f"the process that writes to MLflow was lost: {error!r}") from error
    if cause:
        raise StoreError(cause)
    return result


def _environment() -> dict[str, str]:
    # `os.environ.copy` raises if another thread removes a variable meanwhile.
    return DEFAULTS | {name: value for name in os.environ if (value := os.environ.get(name)) is not None}


@atexit.register
def _stop_writers() -> None:
    for writer in _writers_by_pid.get(os.getpid(), _Writers()).all:
        writer.stop()
