"""Makes a problem the same every time that it is evaluated."""

import secrets
from typing import Any

import numpy as np
from sklearn.base import clone

from deap_fs._utils.checks import check_int
from deap_fs._utils.typing import RandomStateLike


def as_seed(random_state: RandomStateLike) -> int:
    """A whole number for scikit-learn's `random_state`: the given one, one drawn from it, or a fresh one."""
    if random_state is None:
        return secrets.randbits(32)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    return check_int("random_state", random_state, least=0)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy of `estimator` with `seed` for every `random_state` that is not set."""
    estimator = clone(estimator)
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    estimator.set_params(**dict.fromkeys(unset, seed))  # that of a FrozenEstimator returns nothing
    return estimator
