"""Keeps MLflow's autologging of scikit-learn from making a run of every inner fit."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

_lock = Lock()
_holders = 0
_switch = ExitStack()


@contextmanager
def without_sklearn_autolog() -> Iterator[None]:
    """MLflow's switch is global and does not nest, so the first to enter and the last to leave work it."""
    global _holders
    with _lock:
        # Autologging cannot be on unless the user has imported MLflow.
        disable = getattr(sys.modules.get("mlflow.utils.autologging_utils"), "disable_autologging", None)
        if disable and not _holders:
            _switch.enter_context(disable())
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _switch.close()
