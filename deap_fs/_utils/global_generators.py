"""Python's `random` and `numpy.random`, from which DEAP's code and the user's may draw."""

import random
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from types import SimpleNamespace
from typing import Any

import numpy as np

from deap_fs._utils.private_names import DASK_MODULES_THAT_DRAW

# ruff: noqa: NPY002

#: Threads share the generators, so runs that seed them take turns.
_turn = RLock()


def global_states() -> list[Any]:
    """The states of both generators, as values that JSON can hold."""
    name, keys, *rest = np.random.get_state()
    return [random.getstate(), [name, np.asarray(keys).tolist(), *rest]]


def set_global_states(states: list[Any]) -> None:
    """Restore what `global_states` returned. A file of format 1 has only the state of Python's generator."""
    python, *others = states
    random.setstate((python[0], tuple(python[1]), python[2]))
    for state in others:
        np.random.set_state(tuple(state))


@contextmanager
def global_states_kept() -> Iterator[None]:
    """Restore both generators after the block."""
    states = global_states()
    try:
        yield
    finally:
        set_global_states(states)


@contextmanager
def seeded_globally(seed: int) -> Iterator[None]:
    """Seed both generators for the block, and restore them after it."""
    with _turn, seeded_without_waiting(seed):
        yield


@contextmanager
def seeded_without_waiting(seed: int) -> Iterator[None]:
    """The same for a block that waits for other threads, which may need their own turn."""
    _give_dask_its_own_generator()
    with global_states_kept():
        random.seed(seed)
        np.random.seed(seed % 2**32)
        yield


def _give_dask_its_own_generator() -> None:
    """Otherwise Dask takes numbers out of a seeded run at any moment, and the run does not repeat."""
    for module in filter(None, map(sys.modules.get, DASK_MODULES_THAT_DRAW)):
        if vars(module).get("random") is random:
            vars(module)["random"] = SimpleNamespace(**runpy.run_module("random"))
