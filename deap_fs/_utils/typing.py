"""The types of what users pass to public functions and classes.

scikit-learn, pandas, SciPy and Dask are described by protocols, because importing them takes seconds.
Import these names in the ordinary way, and not under `TYPE_CHECKING`, so that `help` can show them.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from deap_fs._utils.arrays import Array


class Estimator(Protocol):
    """A scikit-learn estimator or pipeline."""

    def fit(self, *args: Any, **kwargs: Any) -> Any: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...

    def set_params(self, *args: Any, **params: Any) -> Any: ...


class Splitter(Protocol):
    """A cross-validation splitter of scikit-learn, such as `KFold`."""

    def split(self, *args: Any, **kwargs: Any) -> Iterable[tuple[Array, Array]]: ...

    def get_n_splits(self, *args: Any, **kwargs: Any) -> int: ...


class Shaped(Protocol):
    """A NumPy array, a DataFrame, a Series or a sparse matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class DaskClient(Protocol):
    """A `distributed.Client`."""

    def map(self, *args: Any, **kwargs: Any) -> Any: ...

    def nthreads(self, *args: Any, **kwargs: Any) -> Any: ...


#: A number of folds, a splitter, or pairs of training rows and test rows.
CVLike: TypeAlias = int | Splitter | Iterable[tuple[Array | Sequence[int], Array | Sequence[int]]]
#: The name of a scikit-learn scorer, or a function `scorer(estimator, X, y)`.
ScoringLike: TypeAlias = str | Callable[..., float]
#: A seed, a generator to draw a seed from, or None for a new seed each time.
RandomStateLike: TypeAlias = int | np.random.Generator | np.random.RandomState | None
#: Rows of features: an array, a DataFrame, a sparse matrix or a list of rows.
TableLike: TypeAlias = Shaped | Sequence[Sequence[object]]
#: One entry for each row, such as the target, the groups or the weights.
TargetLike: TypeAlias = Shaped | Sequence[object]
#: One column or several, by name, by position or as a boolean mask.
ColumnsLike: TypeAlias = str | int | Iterable[str | int]
#: A Dask client, or the address of a scheduler.
ClientLike: TypeAlias = DaskClient | str
#: The path of a file or a directory.
PathLike: TypeAlias = str | os.PathLike[str]
