"""The writer process: answers calls from its standard input until that closes."""

import contextlib
import gc
import os
import pickle
import signal
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO

#: For stores whose drivers have no timeout. MLflow's HTTP timeout is added, since the user may raise it.
DEADLINE_SECONDS = 60


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # MLflow prints links
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the caller has gone
        while True:
            _answer(replies, *pickle.load(sys.stdin.buffer))
    os._exit(0)


def _answer(
    replies: BinaryIO, function: str, arguments: tuple[Any, ...], environment: dict[str, str], directory: Path
) -> None:
    def reply(result: Any, cause: str | None) -> None:
        replies.write(pickle.dumps((result, cause)))
        replies.flush()

    def give_up() -> None:
        try:
            reply(None, f"no answer within {deadline.interval:g} seconds")
        finally:
            os._exit(1)

    from deap_fs.tracking import store

    os.environ.clear()
    os.environ.update(environment)
    deadline = threading.Timer(DEADLINE_SECONDS + int(environment["MLFLOW_HTTP_REQUEST_TIMEOUT"]), give_up)
    deadline.start()
    result = cause = None
    try:
        os.chdir(directory)
        result = getattr(store, function)(*arguments)
    except Exception as error:
        cause = store.cause_of(error)
    deadline.cancel()
    reply(result, cause)


if __name__ == "__main__":
    main()
