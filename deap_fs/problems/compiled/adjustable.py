"""How a predictor changes the settings of its model, without laying out the data again."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from deap_fs._utils.arrays import Array

T = TypeVar("T")
#: For each parameter of a model, a test of the values that the kernel reproduces.
Settable: TypeAlias = dict[str, Callable[[Any], bool]]
#: For each parameter of a model, an array with a value for each mask.
Settings: TypeAlias = dict[str, Array]


class Adjustable:
    """The base of predictors. A search over any other parameter gets a new predictor for each value."""

    #: The parameters that `with_settings` takes.
    settable: ClassVar[Settable] = {}
    #: Those that it gets as arrays, with a value for each mask. The others cost a call for each value.
    per_mask: ClassVar[tuple[str, ...]] = ()
    #: Those that have no effect on this model.
    ignored: tuple[str, ...] = ()

    def with_settings(self, **values: Any) -> Self:
        """A copy for a model with these settings. By default they become attributes."""
        return with_attributes(self, {name: values[name] for name in values.keys() - self.ignored})


def with_attributes(original: T, values: dict[str, Any]) -> T:
    changed = copy(original)
    vars(changed).update(values)
    return changed


def each(setting: Any, masks: Array, dtype: DTypeLike = float) -> Array:
    """A value for each mask, from one for all of them or one for each."""
    values = np.empty(len(masks), dtype)
    values[:] = setting
    return values


def predict_with(
    predictor: Any, per_mask: Iterable[str], settings: Settings, masks: Array, out: Array
) -> None:
    """Fill `out` as the predictor does, with each mask's own settings."""
    shared = [name for name in settings if name not in per_mask]
    if not shared:
        predictor.with_settings(**settings)(masks, out)
        return
    groups: dict[str, list[int]] = {}
    for row, values in enumerate(zip(*(settings[name].tolist() for name in shared), strict=True)):
        groups.setdefault(repr(values), []).append(row)  # 1 and 1.0 are equal, but may mean different things
    by_mask = out.reshape(len(masks), -1, *out.shape[1:])
    for rows in groups.values():
        own = {name: values[rows] for name, values in settings.items()}
        own |= {name: own[name][0] for name in shared}
        answers = by_mask[rows]
        predictor.with_settings(**own)(masks[rows], answers.reshape(-1, *out.shape[1:]))
        by_mask[rows] = answers
