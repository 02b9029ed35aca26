"""Data frames of any library. A user's model gets the kind that was given; our own arithmetic uses pandas.

narwhals is imported only when a frame is not from pandas.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from deap_fs._utils.arrays import Array, Data


def _wrapped(X: Data) -> Any:
    """X as narwhals sees it, if it is a frame of another library than pandas. Otherwise None."""
    if isinstance(X, pd.DataFrame) or not hasattr(type(X), "columns"):
        return None
    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame, whose rows cannot be split into folds. Pass X.collect().")
    if isinstance(frame, nw.DataFrame):
        return frame
    return None


def is_frame(X: Data) -> bool:
    return isinstance(X, pd.DataFrame) or _wrapped(X) is not None


def labels_of(X: Data) -> list[Any] | None:
    """The labels of a frame's columns; None for any other table."""
    if isinstance(X, pd.DataFrame):
        return list(X.columns.tolist())  # iterating over the index itself is ten times slower
    if (frame := _wrapped(X)) is not None:
        return list(frame.columns)
    return None


def as_pandas(X: Data) -> Data:
    """Any frame as one of pandas, with its names and categories. Other tables stay as they are."""
    frame = _wrapped(X)
    if frame is None:
        return X
    import narwhals as nw

    # pandas would hold these numbers as objects, which count as text.
    numbers = [
        name
        for name, kind in frame.schema.items()
        if kind == nw.Decimal or (kind == nw.Boolean and frame[name].null_count())
    ]
    return frame.with_columns(frame[name].cast(nw.Float64) for name in numbers).to_pandas()


def as_kind_of(X: Data, table: pd.DataFrame) -> Data:
    """A frame of pandas as a frame of the library that X is from."""
    frame = _wrapped(X)
    if frame is None:
        return table
    import narwhals as nw

    return nw.from_arrow(table.reset_index(drop=True), backend=frame.implementation).to_native()


def copied(X: Data) -> Data:
    """A table that a step with `copy=False` may overwrite."""
    if (frame := _wrapped(X)) is not None:
        return frame.clone().to_native()
    return X.copy()


def take_rows(X: Data, rows: Array) -> Data:
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.iloc[rows]
    if (frame := _wrapped(X)) is not None:
        return frame[np.arange(len(frame))[rows], :].to_native()
    return X[rows]


def take_columns(X: Data, columns: Array) -> Data:
    """`columns` is a boolean mask, or positions."""
    if columns.dtype == bool:
        if isinstance(X, np.ndarray):
            return X.compress(columns, axis=1)
        columns = np.flatnonzero(columns)
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, columns]
    if sparse.issparse(X):
        return X[:, columns].tocsr()
    if (frame := _wrapped(X)) is not None:
        return frame[:, columns.tolist()].to_native()
    return X[:, columns]
