"""The first step of a model that the command line saved: cells mean what they meant in its table."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from deap_fs._utils.arrays import Data
from deap_fs._utils.frames import as_kind_of, as_pandas, is_frame
from deap_fs._utils.typing import TableLike, TargetLike


class TableCells(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Turns the codes for a missing value into NaN, and finds categories that are given as numbers.

    It is the first step of a model that the command line saves.

    Parameters
    ----------
    missing : sequence of numbers and text, default=()
        The cells that stand for a missing value, such as -999 or "n.d.".
    categories : mapping, optional
        The values of each text column, by the column's name. A cell also stands for the category that
        differs from it only in spaces around it, or that is the same number or truth value: pandas reads the
        category `01` as 1, and `TRUE` as `True`.

    Examples
    --------
    >>> fs.TableCells(missing=[-999]).fit_transform([[1.5, -999], [2.5, 7]]).tolist()
    [[1.5, nan], [2.5, 7.0]]
    """

    def __init__(
        self, missing: Sequence[float | str] = (), categories: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.missing = missing
        self.categories = categories

    def fit(self, X: TableLike, y: TargetLike | None = None) -> Self:
        """Record the columns of X. Nothing is learned from its rows."""
        validate_data(self, X, skip_check_array=True)
        return self

    def transform(self, X: TableLike) -> Data:
        """Return the corrected cells, as a DataFrame if X is one, and else as an array."""
        cells = pd.DataFrame(as_pandas(X)).copy()
        categories = self.categories or {}
        numeric = set(cells.select_dtypes("number")) - set(categories)
        for name in set(cells) - numeric:
            if name in categories:
                cells[name] = as_categories(cells[name], categories[name])
            else:  # a word for "missing" has made text of the whole column
                is_missing = cells[name].isin(self.missing)
                cells[name] = cells[name].astype(object).mask(is_missing).astype(float)
        codes = [code for code in self.missing if not isinstance(code, str)]
        cells = cells.mask(cells.isin(codes))
        if is_frame(X):
            return as_kind_of(X, cells)
        return cells.to_numpy()


def as_categories(cells: pd.Series, categories: Sequence[str]) -> pd.Series:
    """NaN for a cell that is none of them. Equal text comes first, so that `1` and `01` can differ."""
    by_value = {_value(category): category for category in reversed(categories)}

    def category_of(cell: Any) -> Any:
        if cell in categories:
            return cell
        if isinstance(cell, str):
            cell = _value(cell)
        return by_value.get(cell, np.nan)

    cells = cells.astype(object)
    return cells.map({cell: category_of(cell) for cell in cells.dropna().unique()}).astype(object)


def _value(text: str) -> Any:
    """The number or truth value that `text` spells, or else the text in one spelling."""
    text = unicodedata.normalize("NFC", text.strip().removeprefix("'"))  # our own tables mark formulas so
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return {"true": True, "false": False}.get(text.lower(), text)
