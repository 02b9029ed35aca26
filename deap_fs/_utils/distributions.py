"""SciPy's frozen distributions as plain data. Their own state holds source code, so no file may hold that."""

from numbers import Real
from typing import Any

import numpy as np


def description_of(value: Any) -> list[Any] | None:
    """The name, the arguments and the keywords of a distribution that SciPy names; None for anything else."""
    from scipy import stats  # it is slow to import, and most programs have no distribution

    if not isinstance(getattr(value, "dist", None), stats.rv_continuous | stats.rv_discrete):
        return None
    name = str(value.dist.name)
    if not isinstance(getattr(stats, name, None), type(value.dist)):
        return None
    return [name, list(value.args), dict(value.kwds)]


def distribution_of(description: list[Any]) -> Any:
    """The distribution that `description_of` described."""
    from scipy import stats

    name, arguments, keywords = description
    family = getattr(stats, name, None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(f"SciPy has no distribution {name!r}.")
    if not all(map(_is_numeric, [*arguments, *dict(keywords).values()])):
        raise ValueError(f"The distribution {name!r} takes only numbers.")
    return family(*arguments, **keywords)


def _is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_numeric, value))
    return isinstance(value, Real) or (isinstance(value, np.ndarray) and value.dtype != object)
