"""A target that is the same in any unit."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from deap_fs._utils.arrays import Array, Data

_DECIMALS = 9


class TargetScaler(StandardScaler):
    """`StandardScaler` that rounds to nine decimals, as the `transformer` of a `TransformedTargetRegressor`.

    A tree chooses among equally good splits by the last digits of the target, which differ between units.
    """

    def transform(self, X: Data, copy: bool | None = None) -> Array:
        return np.asarray(super().transform(X, copy)).round(_DECIMALS)
