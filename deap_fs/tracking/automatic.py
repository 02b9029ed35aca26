"""Logging of every search, without a logger being passed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from deap_fs.evolution.generation import Observer
from deap_fs.tracking.mlflow.destination import absolute_uri
from deap_fs.tracking.mlflow.logger import MLflowLogger

_make_logger: Callable[[], MLflowLogger] | None = None
_suspended = ContextVar("autolog_suspended", default=False)


def autolog(
    experiment: str | None = None,
    tracking_uri: str | os.PathLike[str] | None = None,
    *,
    disable: bool = False,
    **settings: Any,
) -> None:
    """From here on, log every `run` and every fit of this process to MLflow.

    Parameters
    ----------
    experiment : str, optional
        By default that of the user's open run, else the one set in MLflow, else "deap_fs".
    tracking_uri : str or path, optional
        By default each search goes to the store that is set at its start.
    disable : bool, default=False
        Turn automatic logging off again.
    **settings
        Any other argument of `MLflowLogger`.

    Examples
    --------
    >>> fs.autolog("wine", tags={"data": "version 2"})
    >>> fs.autolog(disable=True)
    """
    global _make_logger
    if disable:
        _make_logger = None
        return
    make_logger = partial(MLflowLogger, experiment, tracking_uri and absolute_uri(tracking_uri), **settings)
    make_logger()  # a bad setting is refused here, and not in some later search
    _make_logger = make_logger


@contextmanager
def autolog_suspended() -> Iterator[None]:
    """Log nothing automatically from this thread. Searches in other threads are logged as before."""
    token = _suspended.set(True)
    try:
        yield
    finally:
        _suspended.reset(token)


def automatic_logger() -> MLflowLogger | None:
    """A new logger, if `autolog` asks for one."""
    make_logger = _make_logger
    if make_logger is None or _suspended.get():
        return None
    return make_logger()


def with_automatic_logger(observers: list[Observer]) -> list[Observer]:
    """`observers`, and the automatic logger if they hold none."""
    if any(isinstance(each, MLflowLogger) for each in observers):
        return observers
    log = automatic_logger()
    if log:
        return [log, *observers]
    return observers
