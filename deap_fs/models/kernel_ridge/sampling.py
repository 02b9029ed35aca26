"""How rows count in a fit and in its validation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deap_fs._utils.arrays import Array


def spaced_rows(count: int, most: int) -> Array:
    """Up to `most` of so many rows, in order. They are always the same, and follow no period."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


@dataclass(frozen=True)
class Sampling:
    """The positive `weights` of the rows, and their `blocks`: the rows of one label are left out together."""

    weights: Array
    blocks: Array

    @classmethod
    def of(cls, rows: int, weights: Array | None = None, blocks: Array | None = None) -> Self:
        """The weights get a mean of 1, so that their unit does not matter."""
        if weights is None:
            weights = np.ones(rows)
        if blocks is None:
            blocks = np.zeros(rows, dtype=int)
        return cls(weights / weights[weights > 0].mean(), blocks)

    @property
    def has_blocks(self) -> bool:
        """Without two labels, each row is left out alone."""
        return bool(np.ptp(self.blocks))

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.weights[rows], self.blocks[rows])

    def mean(self, values: Array) -> Array:
        """The weighted mean of each column."""
        return np.asarray((self.weights / self.weights.sum()).astype(values.dtype) @ values)

    def rooted(self, values: Array) -> Array:
        """Each row times the root of its weight, so that plain sums of squares are weighted ones."""
        return np.asarray(np.sqrt(self.weights).astype(values.dtype)[:, None] * values)
