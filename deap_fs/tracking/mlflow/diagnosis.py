"""Tells from an error of MLflow's whether the store was silent, was busy, or refused."""

import socket
import sqlite3
from collections.abc import Iterator

import requests
import sqlalchemy.exc
import urllib3
from mlflow.exceptions import MlflowException

from deap_fs.tracking.mlflow.errors import NoAnswerError, RefusedError, StoreError, TryLaterError

_BUSY_CODES = ("TEMPORARILY_UNAVAILABLE", "REQUEST_LIMIT_EXCEEDED", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED")
_SILENCES = (
    ConnectionError,
    TimeoutError,
    socket.gaierror,
    requests.ConnectionError,
    urllib3.exceptions.HTTPError,
    sqlalchemy.exc.OperationalError,
)


def diagnose(error: BaseException) -> StoreError:
    chain = list(_chain(error))
    for link in chain:
        if isinstance(link, StoreError):
            return link
    # The first error says "Connection refused" where the last says much more.
    first = chain[-1]
    cause = f"{type(first).__name__}: {first}"
    if isinstance(first, sqlite3.Error):
        # MLflow calls a full disk and a read-only file temporary, too.
        if "locked" in str(first):
            return TryLaterError(cause)
        return RefusedError(cause)
    if any(isinstance(link, _SILENCES) for link in chain):
        return NoAnswerError(cause)
    if isinstance(error, MlflowException) and error.error_code in _BUSY_CODES:
        return TryLaterError(cause)
    return RefusedError(cause)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ if error.__suppress_context__ else error.__context__
