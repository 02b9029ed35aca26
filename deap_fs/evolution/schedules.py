"""Settings whose value changes in the course of a search."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from deap_fs._utils.checks import check_float

#: A number; a pair to run between over the horizon; or a function of the fraction of the horizon gone by.
Schedule: TypeAlias = float | tuple[float, float] | Callable[[float], float]
#: For a joint space, a dict may give some of the parts a schedule of their own.
PartSchedule: TypeAlias = Schedule | dict[str, Schedule]


def value_at(schedule: Any, progress: float) -> Any:
    """The value of a schedule, with `progress` from 0 to 1."""
    if callable(schedule):
        return schedule(progress)
    if isinstance(schedule, tuple | list):
        first, last = schedule
        return first + progress * (last - first)
    return schedule


def check_schedule(name: str, schedule: Any, high: float = np.inf) -> None:
    if callable(schedule):
        values = [schedule(progress) for progress in (0.0, 0.5, 1.0)]
    elif isinstance(schedule, tuple | list) and len(schedule) == 2:
        values = list(schedule)
    else:
        values = [schedule]
    for value in values:
        check_float(name, value, high=high)
