"""The features as numbers, in the forms that the tests for structure share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.tables.structure.partitions import numbered

#: Distances between rows use at most so many columns, evenly spread, and at most so many cells.
_MOST_COLUMNS = 2000
_MOST_CELLS = 10_000_000
#: Of a column of text, distances tell so many values apart.
_MOST_LEVELS = 10
_MOST_PROBES = 500


@dataclass(frozen=True)
class Inputs:
    names: Array
    #: Text is numbered, and a missing cell is NaN.
    cells: Array
    is_text: Array
    #: For each column: how many different values it has, and whether they are all whole numbers.
    levels: Array
    is_whole: Array

    @classmethod
    def of(cls, X: pd.DataFrame) -> Self:
        is_text = (X.dtypes != np.float64).to_numpy()
        cells = np.empty(X.shape, order="F")
        cells[:, ~is_text] = X.loc[:, ~is_text].to_numpy(float)
        for column in np.flatnonzero(is_text):
            codes = pd.factorize(X.iloc[:, column], sort=True)[0]
            cells[:, column] = np.where(codes < 0, np.nan, codes)
        cells += 0.0  # -0.0 is 0.0
        cells[np.isnan(cells)] = np.nan
        ranked = np.sort(cells, axis=0)
        levels = 1 + (ranked[1:] > ranked[:-1]).sum(axis=0)
        is_whole = ~(np.floor(cells) < cells).any(axis=0) & ~is_text
        return cls(X.columns.to_numpy(object), cells, is_text, levels, is_whole)

    def without(self, columns: Sequence[int] | Array) -> Self:
        if not len(columns):
            return self
        kept = np.delete(np.arange(len(self.names)), columns)
        return type(self)(
            self.names[kept], self.cells[:, kept], self.is_text[kept], self.levels[kept], self.is_whole[kept]
        )

    def among(self, names: Sequence[str]) -> Array:
        """Which columns have one of the `names`."""
        return np.asarray(pd.Index(self.names).isin(names))

    def groups_of(self, column: int | np.integer) -> Array:
        """The rows by their value in one column, where missing is one more value."""
        return np.asarray(pd.factorize(self.cells[:, column], use_na_sentinel=False)[0])

    @cached_property
    def patterns(self) -> Array:
        """The rows by all their values. They are compared as bytes, which is quick however wide they are."""
        return numbered(pd.Series([row.tobytes() for row in self.cells], dtype=object).mask(self.is_empty))

    @cached_property
    def is_empty(self) -> Array:
        """The rows without any value, as in an outage. They repeat nothing, and give nothing away."""
        return np.asarray(np.isnan(self.cells).all(axis=1) & (self.cells.shape[1] > 0))

    @cached_property
    def points(self) -> Array:
        """The rows in a space where every column that varies has about the same spread."""
        varying = np.flatnonzero(self.levels > 1)
        most = max(min(_MOST_COLUMNS, _MOST_CELLS // len(self.cells)), 20)
        used = spread(varying, most)
        parts = [standardised(self.cells[:, used[~self.is_text[used]]])]
        parts += [indicators(self.groups_of(each)) for each in spread(used[self.is_text[used]], most // 10)]
        return np.column_stack(parts)


def spread(items: Array, most: int) -> Array:
    """At most so many of the items, evenly spaced."""
    return items[:: max(-(-len(items) // most), 1)]


def probes(rows: int) -> Array:
    """The rows whose neighbours are looked at first, so that a large table costs little."""
    return np.random.default_rng(0).permutation(rows)[:_MOST_PROBES]


def standardised(values: Array) -> Array:
    """Columns with a mean of 0, which missing cells take, and a variance of 1 unless they are constant."""
    is_known = ~np.isnan(values)
    scaled = np.where(is_known, values, 0.0)
    scaled /= np.maximum(np.abs(scaled).max(axis=0), np.finfo(float).tiny)  # squares must not overflow
    counts = np.maximum(is_known.sum(axis=0), 1)
    scaled -= scaled.sum(axis=0) / counts
    scaled *= is_known
    deviations = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / counts)
    scaled /= np.where(deviations > 1e-14, deviations, np.inf)
    return scaled


def indicators(groups: Array) -> Array:
    """A column of 0 and 1 for each of the largest groups."""
    largest = np.argsort(-np.bincount(groups), kind="stable")[:_MOST_LEVELS]
    return np.asarray(groups[:, None] == largest, dtype=float)
