"""Keeps libraries' warnings off the terminal, and any name printable on it."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from deap_fs.cli.output import printable
from deap_fs.cli.status import echo


def _show_own(
    explain: Callable[[Warning | str], str], message: Warning | str, category: type[Warning], *where: Any
) -> None:
    if category.__module__.startswith("deap_fs."):
        echo(printable(f"deap-fs: {' '.join(explain(message).split())}"), err=True)


@contextmanager
def tidy_terminal(explain: Callable[[Warning | str], str]) -> Iterator[None]:
    """Our own warnings take one line, worded by `explain`. PYTHONWARNINGS=default shows the others."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.warnoptions or "PYTHONWARNINGS" in os.environ:
        yield
        return
    os.environ["PYTHONWARNINGS"] = "ignore"  # for worker processes
    try:
        with warnings.catch_warnings():
            warnings.showwarning = partial(_show_own, explain)
            yield
    finally:
        del os.environ["PYTHONWARNINGS"]
