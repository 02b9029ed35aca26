"""A table as the automatic estimators search it: standardised columns, with the user's constraints."""

from typing import Any

import numpy as np

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs.estimators.automatic.inputs import target_matrix
from deap_fs.estimators.automatic.tails import ClippedTails
from deap_fs.estimators.standard_columns import StandardColumns
from deap_fs.models.kernel_ridge.sampling import Sampling
from deap_fs.problems.kernel_subset import Pool
from deap_fs.problems.subset_data import SubsetData
from deap_fs.spaces import Masks

#: In a larger table, only the columns that correlate most with the target are candidates.
_MOST_CELLS = 25_000_000
_FEWEST_CANDIDATES = 200
#: For a quantity, the kernel gives a useless column so small a scale that it costs no error. So in a search,
#: a gene pays about what the luckiest of some dozens of such columns gains.
_PARSIMONY = 5.0


class SearchTable:
    """A gene is a feature or a group of features. It stands for one or more of the standardised columns.

    Attributes
    ----------
    X : ndarray of float32, shape (rows, standardised columns)
    Y : ndarray of shape (rows, classes or outputs)
    sampling : Sampling
    genes : ndarray of int
        The gene of each column of X.
    prices : ndarray
        The penalty of each gene.
    parsimony : float
        Each gene raises a squared error by the error of so many rows.
    """

    def __init__(self, data: SubsetData, sampling: Sampling, penalty: float) -> None:
        self.data = data
        self.space = data.space
        self.sampling = sampling
        self.has_classes = data.target.classes is not None
        self.parsimony = 0.0 if self.has_classes else _PARSIMONY
        self.Y = target_matrix(data.target)
        standard = StandardColumns(marks_missing=True).fit(data.columns, self._candidates())
        limits.check_one_hot(data.columns.rows, np.bincount(standard.sources_))
        dense = standard.dense(data.columns)
        self.X = ClippedTails().fit(dense).transform(dense, np.float32)
        self.genes = data.genes[standard.sources_]
        costs = data.costs
        if costs is None:
            costs = np.full(data.columns.count, 1 / data.columns.count)
        self.prices = penalty * np.bincount(data.genes, costs)

    def _candidates(self) -> Array:
        """Which features may be chosen."""
        space = self.space
        most = max(_MOST_CELLS // self.data.columns.rows, _FEWEST_CANDIDATES, 2 * space.min_features)
        ranking = space.ranking
        count = space.widths[ranking].cumsum().searchsorted(most) + 1
        return np.isin(self.data.genes, np.r_[space.required, ranking[:count]])

    def order_of_genes(self, order_of_columns: Array) -> Array:
        """The free genes, each at the place of its first column."""
        genes = self.genes[order_of_columns]
        genes = genes[np.sort(np.unique(genes, return_index=True)[1])]
        return np.asarray(genes[~np.isin(genes, self.space.required)])

    def first(self, order: Array, size: int) -> Array:
        """A mask of the required genes, and of the first ones in this order, up to `size` features."""
        space = self.space
        genome = np.zeros(space.size, dtype=bool)
        genome[space.required] = True
        total = space.widths[space.required].sum()
        for gene in order:
            if total >= size:
                break
            if total + space.widths[gene] <= space.max_features:
                genome[gene] = True
                total += space.widths[gene]
        if total < space.min_features:  # groups of unequal widths have stepped over narrow limits
            space.repair(genome[None], np.random.default_rng(0))
        return genome

    def columns_of(self, genome: Array) -> Array:
        """The positions in X of a mask's columns."""
        return np.flatnonzero(genome[self.genes])

    def pool(self, is_in_pool: Array, relevance: Array, most_features: int) -> Pool:
        """The genes of this mask, as the space of a search."""
        genes = np.flatnonzero(is_in_pool)
        space = Masks(
            len(genes),
            self.space.min_features,
            most_features,
            required=genes.searchsorted(self.space.required),
            relevance=relevance[genes],
            widths=self.space.widths[genes],
        )
        names: dict[Any, list[str]] = {gene: [] for gene in genes}
        for column in np.flatnonzero(is_in_pool[self.data.genes]):
            names[self.data.genes[column]].append(self.data.columns.names[column])
        places = genes.searchsorted(self.genes[self.columns_of(is_in_pool)])
        return Pool(space, places, list(names.values()), self.prices[genes], self.parsimony)
