"""Names for the array types in signatures."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: Rows of features inside the package, where the code knows their kind. Public signatures use `TableLike`.
Data: TypeAlias = Any
