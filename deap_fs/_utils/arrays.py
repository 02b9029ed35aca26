"""Names for the array types in signatures, and the bytes of a matrix's rows."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: Rows of features inside the package, where the code knows their kind. Public signatures use `TableLike`.
Data: TypeAlias = Any


def rows_as_bytes(matrix: Array) -> list[bytes]:
    rows = np.ascontiguousarray(matrix).reshape(len(matrix), -1)
    keys: list[bytes] = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return keys
