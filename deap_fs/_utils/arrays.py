"""Names for the array types in signatures."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: Rows of features as scikit-learn takes them: an array, a sparse matrix or a DataFrame.
Data: TypeAlias = Any
