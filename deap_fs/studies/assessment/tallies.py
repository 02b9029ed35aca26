"""Sums over held-out rows, in the three ways that an interval needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.studies.core.uncertainty import Uncertainty
from deap_fs.validation.folds import Folds

#: The target or class, the figure's name, its value, and the ends of its interval.
Figure = tuple[Any, str, float, float, float]


@dataclass(frozen=True)
class Values:
    """A quantity on all the rows, on each fold, and without each part of the jackknife."""

    whole: float
    by_fold: Array
    without_parts: Array


class Tallies:
    """Weighted sums over `folds.rows`.

    A sum is one array, which holds its value on all the rows, on each fold, and without each part. So a
    formula of sums gives a figure in all three ways at once, and `values` takes them apart.
    """

    def __init__(self, folds: Folds, weights: Array | None) -> None:
        self.uncertainty = Uncertainty(folds)
        self.weights = np.ones(len(folds.rows)) if weights is None else weights / weights.max()
        self.fold_count = len(folds)
        self.part_count = len(self.uncertainty.parts)
        #: The fold and the part of each row.
        self.folds = np.arange(len(folds)).repeat(folds.sizes)
        self.parts = self.uncertainty.parts.argmax(axis=0)[folds.rows]
        self._others = 1 - np.eye(self.part_count)

    def sum(self, terms: Array | float) -> Array:
        weighted = self.weights * terms
        by_fold = np.bincount(self.folds, weighted, self.fold_count)
        by_part = np.bincount(self.parts, weighted, self.part_count)
        return np.concatenate([[by_fold.sum()], by_fold, self._others @ by_part])

    def mean(self, terms: Array) -> Array:
        return np.asarray(self.sum(terms) / self.sum(1.0))

    def values(self, sums: Array) -> Values:
        return Values(float(sums[0]), sums[1 : 1 + self.fold_count], sums[1 + self.fold_count :])

    def for_every_fold(self, sums: Array) -> Array:
        """`sums`, with the value on all the rows in the place of each fold's own."""
        shared = sums.copy()
        shared[1 : 1 + self.fold_count] = sums[0]
        return shared

    def margin(self, values: Values) -> float:
        return self.uncertainty.margin(values.by_fold, values.without_parts)
