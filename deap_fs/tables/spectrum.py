"""Whether the rows of a table are spectra."""

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs._utils.spectral_axis import axis_of

_FEWEST_CHANNELS = 16
_ROWS_SEEN = 200
_YEARS = (1750, 2100)
#: The mean square of a step along a row, over that of a step between any two of its cells. Noise gives 1.
_MOST_ROUGHNESS = 0.5


def holds_spectra(X: pd.DataFrame) -> bool:
    """Whether the header is an axis of measurement, and neighbouring cells of a row are alike."""
    found = axis_of(list(map(str, X.columns)))
    if found is None or X.shape[1] < _FEWEST_CHANNELS or not is_complete(X):
        return False
    axis, unit = found
    if not unit and (_counts_columns(axis) or _counts_years(axis)):
        return False
    rows = X.iloc[:: -(-len(X) // _ROWS_SEEN)].to_numpy(float)
    with np.errstate(over="ignore", invalid="ignore"):
        is_smooth = np.square(np.diff(rows)).mean(axis=1) < _MOST_ROUGHNESS * 2 * rows.var(axis=1)
    return bool(is_smooth.mean() > 0.5)


def beside_the_axis(X: pd.DataFrame) -> list[str]:
    """The columns that are no part of the spectrum, if the names of most columns are an axis."""
    others = [name for name in X if axis_of([str(name)]) is None]
    if 2 * len(others) < X.shape[1]:
        return list(map(str, others))
    return []


def is_complete(X: pd.DataFrame) -> bool:
    """Whether every cell is a number."""
    return bool(X.select_dtypes(exclude="number").columns.empty and not X.isna().any(axis=None))


def _counts_columns(axis: Array) -> bool:
    """Such as 0, 1, 2, ..., which may lack a few. Counting starts at 2 if the target came first."""
    return bool(axis.min() in (0, 1, 2) and _step(axis) == 1)


def _counts_years(axis: Array) -> bool:
    first, last = _YEARS
    return bool(first <= axis.min() and axis.max() <= last and _step(axis) in (1, 5, 10))


def _step(axis: Array) -> float:
    return float(np.median(np.abs(np.diff(axis))))
