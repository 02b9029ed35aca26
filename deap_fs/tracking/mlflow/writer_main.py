"""The writer process: answers calls from its standard input until that closes."""

import contextlib
import gc
import os
import pickle
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from deap_fs.tracking.mlflow.writer import GREETING


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # MLflow prints links
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the caller has gone
        replies.write(GREETING)
        replies.flush()
        while True:
            replies.write(pickle.dumps(_answer(*pickle.load(sys.stdin.buffer))))
            replies.flush()
    os._exit(0)


def _answer(
    function: str, arguments: tuple[Any, ...], environment: dict[str, str], directory: Path, seconds: float
) -> Any:
    """The function's result, or else a `StoreError`."""
    # The caller ends a call that hangs. This is for when the caller has been killed.
    deadline = threading.Timer(seconds + 5, os._exit, [1])
    deadline.start()
    from deap_fs.tracking.mlflow import client, diagnosis, http_retries

    http_retries.install()
    os.environ.clear()
    os.environ.update(environment)
    try:
        os.chdir(directory)
        return getattr(client, function)(*arguments)
    except Exception as error:
        return diagnosis.diagnose(error)
    finally:
        deadline.cancel()


if __name__ == "__main__":
    main()
