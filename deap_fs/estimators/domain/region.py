"""What a fitted model remembers of its training rows, so that it can tell a row that is unlike them."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.blas import one_blas_thread
from deap_fs._utils.frames import as_pandas, take_columns
from deap_fs.estimators.domain.limits import RANGES, RESIDUAL, Limits, Q
from deap_fs.estimators.domain.scaling import ends_of, medians_of
from deap_fs.estimators.inputs import columns_named, has_names
from deap_fs.models.table_cells import as_categories

#: The components and the limits come from a sample of a longer table.
_MOST_ROWS = 2000
_LEAST_SAMPLE = 100
_MOST_CELLS = 2_000_000
#: Fewer rows give no limits, and fewer groups no folds.
_FEWEST_ROWS = 8
_MOST_CATEGORIES = 100
#: A new value is a fault only where the training rows make its chance smaller than this.
_RARE = 0.005
#: In fewer columns, a row of zeros may be ordinary.
_FEWEST_FOR_ZEROS = 3
#: A constant may have passed through single precision.
_TOLERANCE = 1e-6
_NUMBERS_AS_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean")
#: The attributes that a saved model holds as one text, since it opens in a time that grows with its objects.
_AS_JSON = ("names", "missing", "_categories", "_closed", "_modes")


class Domain:
    """The applicability domain of a model: the region that its training rows fill, in the needed columns.

    A fit keeps only the ranges and a sample of the rows. The limits are calculated when they are first used,
    or when the model is saved, so fits in folds never pay for them. The sample is then dropped.

    Parameters
    ----------
    X : array, sparse matrix or DataFrame
        The training rows.
    needed : ndarray of bool
        The columns that the model needs.
    groups : array-like, optional
        Replicates, which are held out together.
    missing : sequence of numbers and text
        The cells that stand for a missing value in new rows.

    Attributes
    ----------
    names : list of str or None
        The names of the needed columns, if X had names.
    """

    def __init__(
        self, X: Data, needed: Array, groups: Any = None, missing: Sequence[float | str] = ()
    ) -> None:
        table = take_columns(_as_table(X), needed)
        self.names = list(map(str, table.columns.tolist())) if has_names(X) else None
        #: Whether X had numbers as labels, such as wavelengths. `names` has them as text.
        self.has_numeric_labels = has_names(X) and table.columns.dtype.kind in "iuf"
        self.missing = list(missing)
        self._needed = np.array(needed)
        self._is_text = _text_columns(table)
        self._categories: list[list[str]] = []
        self._closed: list[bool] = []
        self._modes: list[Any] = []
        for column in np.flatnonzero(self._is_text).tolist():
            self._count_categories(_column(table, column))
        numbers = self._numbers(table)
        self._ends = _ends(numbers)
        rows = _sample(*numbers.shape)
        if groups is not None and np.size(groups) == numbers.shape[0]:
            groups = np.ravel(groups)[rows]
        else:
            groups = None
        self._pending: tuple[Data, Array | None] | None = numbers[rows], groups

    def _count_categories(self, cells: pd.Series) -> None:
        """The fraction of values that occur once is the chance of a new one (Good, 1953)."""
        known = cells.dropna()
        texts = known.astype(str)
        counts = texts.value_counts()
        mode = known[texts.to_numpy() == counts.index[0]][:1].tolist()[0] if len(counts) else None
        self._modes.append(mode if isinstance(mode, int | float | None) else counts.index[0])
        self._categories.append(counts.index[:_MOST_CATEGORIES].tolist())
        is_listed = 0 < len(counts) <= _MOST_CATEGORIES
        self._closed.append(bool(is_listed and (counts == 1).sum() < _RARE * len(cells)))

    def _numbers(self, table: Data) -> Data:
        """The columns that are no text, as floats with NaN for a missing cell."""
        if self._is_text.any():
            table = take_columns(table, ~self._is_text)
        if sparse.issparse(table):
            return table.astype(float)
        frame = pd.DataFrame(table, copy=False)
        try:
            numbers = frame.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError):  # a missing cell may be a word, or an object of pandas
            numbers = frame.astype(object).mask(frame.isna() | frame.isin(self.missing)).to_numpy(dtype=float)
        if codes := [code for code in self.missing if not isinstance(code, str)]:
            return np.where(np.isin(numbers, codes), np.nan, numbers)
        return numbers

    def _complete(self) -> None:
        if (pending := self._pending) is None:
            return
        rows = _dense(pending[0])
        varies = self._ends[1] > self._ends[0]
        self._limits = None
        if len(rows) >= _FEWEST_ROWS and varies.any():
            units = _units(rows, pending[1])
            with one_blas_thread():
                self._limits = Limits.of(rows[:, varies], self._ends[:, varies], units)
        medians = np.nan_to_num(medians_of(rows))
        is_whole = ~(rows % 1 > 0).any(axis=0)
        self._typical = np.where(is_whole, np.floor(medians), medians)
        self._knows_gaps = bool(np.isnan(rows).all(axis=1).any())
        blanks = (np.nan_to_num(rows) == 0).sum(axis=1)
        self._knows_zeros = bool(rows.shape[1] < _FEWEST_FOR_ZEROS or blanks.max() > rows.shape[1] / 2)
        # A row that alone differs in a column would have met a constant there, had it been held out.
        differs = np.abs(rows - medians) > 0
        alone = differs[:, differs.sum(axis=0) == 1].any(axis=1)
        self._has_constants = bool(alone.mean() < _RARE and len(rows) >= _FEWEST_ROWS)
        self._pending = None

    def example(self) -> pd.DataFrame:
        """A table of one row, with a typical value for each needed column. It is no training row.

        The values are the medians, to four digits, and the most common categories.
        """
        self._complete()
        numbers = (float(f"{value:.4g}") for value in self._typical)
        texts = iter(self._modes)
        cells = [next(texts) if is_text else next(numbers) for is_text in self._is_text]
        return pd.DataFrame([cells], columns=self.names or np.flatnonzero(self._needed))

    def reasons(self, X: Data) -> Array:
        """For each row, why it lies far outside the training rows, or an empty text if it does not."""
        self._complete()
        table = self._needed_of(X)
        numbers = self._numbers(table)
        reasons = np.full(table.shape[0], "", dtype=object)
        step = max(_MOST_CELLS // max(numbers.shape[1], 1), 1)
        with one_blas_thread():
            for start in range(0, len(reasons), step):
                reasons[start : start + step] = self._reasons_of_numbers(
                    _dense(numbers[start : start + step])
                )
        for column, known, is_closed in zip(
            np.flatnonzero(self._is_text).tolist(), self._categories, self._closed, strict=True
        ):
            if is_closed:
                is_new = self._is_new(_column(table, column), known)
                reasons[is_new & (reasons == "")] = f"{self._name(column)} has a new category"
        return reasons

    def _is_new(self, cells: pd.Series, known: list[str]) -> Array:
        accepted = [*known, *map(str, self.missing), ""]
        return np.asarray(cells.notna() & as_categories(cells.astype(str), accepted).isna())

    def _needed_of(self, X: Data) -> Data:
        if self.names is not None and has_names(X):
            return columns_named(X, self.names)
        table = _as_table(X)
        if table.shape[1:] != self._needed.shape:
            raise ValueError(
                f"X has the shape {table.shape}, but the model was fitted on {len(self._needed)} columns."
            )
        return take_columns(table, self._needed)

    def _name(self, column: int) -> str:
        """Of the needed column of this number."""
        if self.names is None:
            return f"column {np.flatnonzero(self._needed)[column]}"
        return repr(self.names[column])

    def _reasons_of_numbers(self, rows: Array) -> Array:
        """A plainer reason takes the place of a vaguer one."""
        reasons = np.full(len(rows), "", dtype=object)
        columns = np.flatnonzero(~self._is_text)
        if self._limits is not None:
            varies = self._ends[1] > self._ends[0]
            ratios, worst = self._limits.ratios(rows[:, varies])
            for row in np.flatnonzero(ratios.max(axis=1) > 1):
                reasons[row] = self._reason(ratios[row], columns[varies][worst[row]])
        if self._has_constants:
            is_constant = self._ends[1] == self._ends[0]
            constants = self._ends[0, is_constant]
            has_moved = np.abs(rows[:, is_constant] - constants) > _TOLERANCE * np.abs(constants)
            for row in np.flatnonzero(has_moved.any(axis=1) & (reasons == "")):
                column = columns[is_constant][has_moved[row].argmax()]
                reasons[row] = f"{self._name(column)} differs from its one value in training"
        is_empty = np.isnan(rows).all(axis=1)
        if not self._knows_zeros:
            reasons[(np.nan_to_num(rows) == 0).all(axis=1) & ~is_empty] = "all the values are zero"
        if not (self._knows_gaps and self._is_text.any()):  # categories may still tell something
            reasons[is_empty] = "all the numbers are missing"
        return reasons

    def _reason(self, ratios: Array, worst: Array) -> str:
        if ratios[RANGES].max() > 1:
            return f"{self._name(worst[ratios[RANGES].argmax()])} is far outside its training range"
        if ratios[RESIDUAL] > 1 and ratios[RESIDUAL] ** 2 > ratios[Q]:
            return f"{self._name(worst[RESIDUAL])} does not agree with the other columns"
        if ratios[Q] > 1:
            return "the pattern of the values is new (Q residual)"
        return "the combination of the values is extreme (Hotelling's T2)"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Domain":
        """Its answers never change, and a copy would calculate the limits."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Arrays and plain values, without any training row."""
        self._complete()
        state = dict(vars(self))
        state["json"] = json.dumps({name: state.pop(name) for name in _AS_JSON})
        if self._limits is not None:
            state["_limits"] = self._limits.as_data()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        plain = json.loads(state.pop("json"))
        if state["_limits"] is not None:
            state["_limits"] = Limits.from_data(state["_limits"])
        vars(self).update(state | plain)


def _as_table(X: Data) -> Data:
    X = as_pandas(X)
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, pd.DataFrame):
        return X
    cells = np.asarray(X)
    if cells.dtype.kind in "US":  # NumPy has made text of any numbers beside the text
        return np.asarray(X, dtype=object)
    return cells


def _text_columns(table: Data) -> Array:
    """Any column that holds neither numbers nor truth values counts as text."""
    if not isinstance(table, pd.DataFrame) and table.dtype != object:
        return np.zeros(table.shape[1], dtype=bool)
    frame = pd.DataFrame(table)
    dtypes = frame.dtypes.tolist()
    is_number = {dtype: pd.api.types.is_numeric_dtype(dtype) for dtype in set(dtypes)}
    is_text = ~np.array([is_number[dtype] for dtype in dtypes], dtype=bool)
    for column in np.flatnonzero(is_text):
        is_text[column] = pd.api.types.infer_dtype(frame.iloc[:, column]) not in _NUMBERS_AS_OBJECTS
    return is_text


def _column(table: Data, column: int) -> pd.Series:
    return pd.DataFrame(table).iloc[:, column]


def _dense(rows: Data) -> Array:
    return np.asarray(rows.toarray() if sparse.issparse(rows) else rows)


def _ends(numbers: Data) -> Array:
    if sparse.issparse(numbers):
        return np.array([_dense(each).ravel() for each in (numbers.nanmin(axis=0), numbers.nanmax(axis=0))])
    return ends_of(numbers)


def _sample(rows: int, columns: int) -> Array:
    """The generator is its own, so that no seed of the fit is disturbed."""
    size = min(_MOST_ROWS, max(_MOST_CELLS // max(columns, 1), _LEAST_SAMPLE))
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def _units(rows: Array, groups: Array | None) -> Array:
    """Numbers from 0, equal for rows that are held out together: a group, or else equal rows."""
    for labels in (groups, [row.tobytes() for row in rows]):
        if labels is not None:
            units = pd.factorize(pd.Series(list(labels), dtype=object), use_na_sentinel=False)[0]
            if units.max() + 1 >= _FEWEST_ROWS:
                return np.asarray(units)
    return np.arange(len(rows))
