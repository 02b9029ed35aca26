"""The settings of a network that cannot go together."""

from typing import Any

import numpy as np


def check_switches(encoding: str, **switches: Any) -> None:
    for name, value in switches.items():
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"{name} must be True or False, not {value!r}.")
    if switches["select_features"] and encoding in ("binary", "gray"):
        raise ValueError(f'select_features needs encoding="real", not "{encoding}".')


def check_combination(hidden: tuple[int, ...], solves: bool, cv: Any, fraction: Any, groups: Any) -> None:
    if solves and not hidden:
        raise ValueError('readout="solve" needs a hidden layer, or there is nothing to evolve.')
    if cv is not None and not solves:
        raise ValueError(
            'cv needs readout="solve". Folds mean nothing when every weight is evolved, since nothing is '
            "fitted on a training fold: use a validation split (validation_fraction)."
        )
    if cv is not None and fraction not in (None, 0, "auto"):
        raise ValueError("Give cv or validation_fraction, not both.")
    if groups is not None and cv is None and not fraction:
        raise ValueError("groups have no effect without cv or validation_fraction.")
