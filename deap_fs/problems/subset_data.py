"""The part of a feature-subset problem that does not depend on the folds."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.fingerprint import fingerprint
from deap_fs.problems.information import GeneInformation
from deap_fs.spaces import Masks
from deap_fs.spaces.bits import count_bits
from deap_fs.validation.columns import Columns
from deap_fs.validation.target import Target

#: A cost for each column, in their order or by column.
Costs: TypeAlias = ArrayLike | Mapping[Any, float]
#: The price of all the features, or a function from a matrix of masks to the price of each.
Penalty = float | Callable[[Array], ArrayLike]

#: Up to this many columns, a search may start from subsets of any size.
_WIDE = 10_000
_FEATURES_A_ROW = 10


class SubsetData:
    """Problems that differ only in their folds share one of these, so it never changes once it is made.

    Attributes
    ----------
    genes : ndarray of int
        The gene of each column.
    space : Masks
    usable : ndarray of bool
        The columns that a search may choose.
    costs : ndarray or None
        The fraction of the penalty that each column costs. None means equal fractions.
    """

    def __init__(
        self,
        columns: Columns,
        target: Target,
        genes: Array,
        *,
        min_features: int,
        max_features: int | None,
        required: Any,
        excluded: Any,
        costs: Any,
        raw: Columns,
        unread: Array | None = None,
    ) -> None:
        """`raw` is X as it was given, and `columns` is X after its preprocessing.

        `unread` marks the columns that the model ignores.
        """
        self._is_idle = columns.constant
        if unread is not None:
            self._is_idle = columns.constant | unread
        self.raw = raw
        self.columns = columns
        self.target = target
        self.genes = genes
        self.space = self._make_space(min_features, max_features, required, excluded)
        self.usable = ~np.isin(genes, self.space.excluded)
        self.costs = None if costs is None else _cost_fractions(columns, costs)

    def _make_space(self, min_features: int, max_features: int | None, required: Any, excluded: Any) -> Masks:
        columns = self.columns
        genes = self.genes
        required = genes[columns.positions("required", required)]
        excluded = genes[columns.positions("excluded", excluded)]
        clash = np.flatnonzero(np.isin(genes, np.intersect1d(required, excluded)))
        if len(clash):
            raise ValueError(f"Both required and excluded: {columns.listed(clash)}.")
        widths = np.bincount(genes)
        idle = np.flatnonzero(np.bincount(genes, ~self._is_idle) == 0)
        relevance = columns.relevance(self.target)
        if relevance is not None:
            relevance = np.bincount(genes, relevance) / widths
        space = Masks(
            len(widths),
            min_features,
            max_features,
            required=required,
            excluded=np.union1d(excluded, np.setdiff1d(idle, required)),
            relevance=relevance,
            widths=widths,
            information=GeneInformation(columns, self.target, genes),
        )
        space.largest_start = min(space.max_features, _largest_start(columns, space))
        return space

    def price(self, masks: Array, penalty: Penalty, scale: float) -> Array:
        """The amount that the fitness subtracts for each mask of the columns."""
        if not callable(penalty):
            if self.costs is None:
                return np.asarray(penalty * scale * count_bits(masks) / masks.shape[1])
            return np.asarray(penalty * scale * (masks * self.costs).sum(axis=1))
        prices = np.asarray(penalty(masks), dtype=float)
        if prices.shape != (len(masks),):
            raise ValueError(
                f"penalty takes a matrix with a mask in each row, and must return a value for each; "
                f"for {len(masks)} masks it returned shape {prices.shape}."
            )
        return np.where(np.isfinite(prices), prices, np.inf)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of X, y and the weights."""
        return self.raw.fingerprint(self.target.y, self.target.weights)

    @cached_property
    def genes_fingerprint(self) -> str:
        """A hash of the genes and the costs."""
        return fingerprint(self.genes, self.costs)


def _cost_fractions(columns: Columns, costs: Any) -> Array:
    if isinstance(costs, pd.Series) and not isinstance(costs.index, pd.RangeIndex):
        costs = costs.to_dict()
    if isinstance(costs, Mapping):
        prices = np.ones(columns.count)
        prices[columns.positions("costs", list(costs))] = list(costs.values())
    else:
        prices = np.asarray(costs, dtype=float)
    if (
        prices.shape != (columns.count,)
        or not np.isfinite(prices).all()
        or prices.min() < 0
        or not prices.any()
    ):
        raise ValueError(
            f"costs must be {columns.count} non-negative numbers, one a feature, and not all zero."
        )
    return np.asarray(prices / prices.sum())


def _largest_start(columns: Columns, space: Masks) -> int:
    """In a very wide table, thousands of columns fit a few rows by luck, and such subsets are slow too."""
    supported = _FEATURES_A_ROW * max(columns.rows, space.min_features, int(space.widths.max()))
    return max(_WIDE**2 // columns.count, supported)
