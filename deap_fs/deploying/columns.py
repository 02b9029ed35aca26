"""The columns that a deployed model takes, and how the cells of a request become its rows."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from pandas.api import types

from deap_fs.estimators.inputs import columns_named
from deap_fs.tracking.mlflow.entries import ColumnSpec

#: MLflow's type for each kind of column.
_STRICT_TYPES = {
    "boolean": "boolean",
    "category": "string",
    "datetime": "datetime",
    "number": "double",
    "text": "string",
}
_TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Columns:
    """Stored models hold these fields as JSON."""

    #: None if the model takes its columns by position.
    names: list[str] | None
    kinds: list[str]
    #: The values of each column of the kind "category", in the order of those columns.
    categories: list[list[Any]]

    @classmethod
    def of(cls, example: pd.DataFrame, has_names: bool) -> Self:
        dtypes = example.infer_objects().dtypes.tolist()
        categories = [each.categories.tolist() for each in dtypes if isinstance(each, pd.CategoricalDtype)]
        names = list(example.columns) if has_names else None
        return cls(names, list(map(_kind_of, dtypes)), categories)

    def signature(self, strict_types: bool, has_numeric_labels: bool = False) -> list[ColumnSpec]:
        """MLflow refuses whole numbers for a column of doubles, so by default we check the cells.

        It drops the label 850 if it expects "850". A frame has the first and JSON the second, so a model that
        was fitted on such a frame lists both.
        """
        names: Sequence[str | float | None] = self.names or [None] * len(self.kinds)
        kinds = [_STRICT_TYPES[kind] if strict_types else "any" for kind in self.kinds]
        if self.names and has_numeric_labels:
            names = [*map(json.loads, self.names), *self.names]
            kinds *= 2
        return list(zip(names, kinds, strict=True))

    def cells_of(self, example: pd.DataFrame) -> list[list[Any]]:
        """The rows as values that JSON has. A missing number is NaN, and any other missing cell None."""
        plain = {"number": float, "boolean": bool}
        return [
            [_plain(cell, plain.get(kind, _text_of)) for cell, kind in zip(row, self.kinds, strict=True)]
            for row in example.to_numpy(object)
        ]

    def rows_of(self, request: pd.DataFrame, missing: Sequence[float | str]) -> pd.DataFrame:
        """These columns of the request, each of its own kind. The cells in `missing` become NaN."""
        if self.names and list(request.columns) != self.names:
            request = columns_named(request, self.names)
        rows = request.reset_index(drop=True).infer_objects()
        categories = iter(self.categories)
        for place, (kind, dtype) in enumerate(zip(self.kinds, rows.dtypes.tolist(), strict=True)):
            if kind == "text":
                rows.isetitem(place, _as_text(rows.iloc[:, place], missing))
            elif kind == "category":
                rows.isetitem(place, _as_category(rows.iloc[:, place], next(categories)))
            elif kind == "datetime":
                rows.isetitem(place, pd.to_datetime(rows.iloc[:, place]))
            elif dtype.kind not in "biuf":
                rows.isetitem(place, _as_numbers(rows.iloc[:, place], missing))
        if codes := [code for code in missing if not isinstance(code, str)]:
            rows = rows.mask(rows.isin(codes))
        return rows.copy()  # in one block again


def _kind_of(dtype: Any) -> str:
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    if types.is_bool_dtype(dtype):
        return "boolean"
    if types.is_numeric_dtype(dtype):
        return "number"
    if types.is_datetime64_any_dtype(dtype):
        return "datetime"
    return "text"


def _plain(cell: Any, convert: Callable[[Any], Any]) -> Any:
    if pd.notna(cell):
        return convert(cell)
    if convert is float:
        return float("nan")
    return None


def _text_of(cell: Any) -> str:
    """A reader of CSV or JSON may have made 1.0 of the text `1`."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def _as_text(cells: pd.Series, missing: Sequence[float | str] = ()) -> pd.Series:
    cells = cells.astype(object)
    is_known = cells.notna() & ~cells.isin(missing)
    return cells.map(_text_of).astype(object).where(is_known)


def _as_category(cells: pd.Series, categories: list[Any]) -> pd.Categorical:
    """A value that is none of the categories is missing."""
    codes = pd.Index(list(map(_text_of, categories))).get_indexer(_as_text(cells))
    return pd.Categorical.from_codes(codes, categories)


def _as_numbers(cells: pd.Series, missing: Sequence[float | str]) -> pd.Series:
    def number_of(cell: Any) -> float:
        if isinstance(cell, str):
            if cell.strip() in ("", *missing):
                return float("nan")
            cell = _TRUTHS.get(cell.strip().lower(), cell)
        try:
            return float(cell)
        except (TypeError, ValueError):
            raise ValueError(f"The column {cells.name!r} must hold numbers, but it has {cell!r}.") from None

    return cells.astype(object).map(number_of, na_action="ignore").where(cells.notna()).astype(float)
