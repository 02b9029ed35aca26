"""A target that is the same in any unit."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from deap_fs._utils.arrays import Array
from deap_fs._utils.typing import TableLike

_DECIMALS = 9


class TargetScaler(StandardScaler):
    """`StandardScaler` that rounds to nine decimals, as the `transformer` of a `TransformedTargetRegressor`.

    A tree chooses among equally good splits by the last digits of the target, which differ between units.
    After this scaler, the tree is the same in every unit.

    Parameters
    ----------
    copy : bool, default=True
        False allows the scaler to overwrite its input.
    with_mean : bool, default=True
        Whether to subtract the mean.
    with_std : bool, default=True
        Whether to divide by the standard deviation.

    Examples
    --------
    >>> metres = np.array([[0.1], [0.2], [0.7]])
    >>> scaler = fs.TargetScaler()
    >>> np.array_equal(scaler.fit_transform(metres), scaler.fit_transform(metres / 0.3048))
    True
    """

    def __init__(self, *, copy: bool = True, with_mean: bool = True, with_std: bool = True) -> None:
        super().__init__(copy=copy, with_mean=with_mean, with_std=with_std)

    def transform(self, X: TableLike, copy: bool | None = None) -> Array:
        """Return the standardised and rounded values."""
        return np.asarray(super().transform(X, copy)).round(_DECIMALS)
