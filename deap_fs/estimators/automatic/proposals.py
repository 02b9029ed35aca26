"""The subsets that some training rows suggest: the beginnings of three rankings, and a search's best."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from deap_fs._utils.arrays import Array
from deap_fs.estimators.automatic.growth import Growth
from deap_fs.estimators.automatic.members import TUNING
from deap_fs.estimators.automatic.rankings import RANKINGS
from deap_fs.estimators.automatic.search_table import SearchTable
from deap_fs.evolution.result import Result
from deap_fs.models.kernel_ridge.kernel import Kernel, add_to_diagonal
from deap_fs.models.kernel_ridge.sampling import spaced_rows
from deap_fs.models.kernel_ridge.tuning import tuned_kernel
from deap_fs.problems.kernel_subset import KernelSubset

SEARCH = "search"
#: The sizes that are tried. A larger subset must prove itself clearly.
SIZES = (1, 2, 3, 4, 5, 7, 10, 15, 22, 35, 55, 90)
#: The kernel is tuned on so many of the first features of each ranking, and on so many rows.
_TUNING_FEATURES = 10
_TUNING_ROWS = 280
#: A search chooses among so many of the first features of each ranking.
_POOL_FEATURES = 25
#: The kernel that judges a subset is fitted on so many rows. Further rows count through a ridge regression.
_MOST_JUDGING_ROWS = 1000


@dataclass(frozen=True)
class Recipe:
    """A way to a subset, which any rows can follow. A search finds its size by itself.

    On a long table, a boosted model of that subset names the `dropped` features that it needs least. A model
    of the rest then names the `added` ones, which explain its errors.
    """

    method: str
    size: int = 0
    dropped: int = 0
    added: int = 0


class Proposals:
    """What the training `rows` of a table suggest. They are complete once a search's result is added."""

    def __init__(self, table: SearchTable, rows: Array) -> None:
        self.table = table
        self.rows = rows
        self.sampling = table.sampling.take(rows)
        self.centres = self.sampling.mean(table.X[rows])
        self.mean = self.sampling.mean(table.Y[rows])
        self.Y = table.Y[rows] - self.mean
        X = table.X[rows] - self.centres
        Y = self.Y.astype(np.float32)
        if table.has_classes and Y.shape[1] == 2:  # the other column says the same
            Y = Y[:, 1:]
        wanted = min(max(sizes_within(table)), SIZES[-1])
        wanted = max(wanted, _POOL_FEATURES)
        self.orders = {
            name: table.order_of_genes(rank(X, Y, self.sampling, wanted)) for name, rank in RANKINGS.items()
        }
        self._growths: dict[bytes, Growth] = {}
        self._tune_kernel()

    def _columns(self, rows: Array, columns: Array) -> Array:
        return np.asarray(self.table.X[np.ix_(rows, columns)] - self.centres[columns], dtype=float)

    def _leading(self, count: int) -> Array:
        """A mask of the required genes, and of the first `count` in each ranking."""
        genome = np.zeros(self.table.space.size, dtype=bool)
        genome[self.table.space.required] = True
        for order in self.orders.values():
            genome[order[:count]] = True
        return genome

    def _tune_kernel(self) -> None:
        """One kernel judges all the subsets. It knows which of the leading columns matter most."""
        table = self.table
        columns = table.columns_of(self._leading(_TUNING_FEATURES))
        sample = spaced_rows(len(self.rows), _TUNING_ROWS)
        spread, steps = TUNING["classes" if table.has_classes else "quantities"]
        X = self._columns(self.rows[sample], columns)
        kernel = tuned_kernel("manhattan", X, self.Y[sample], self.sampling.take(sample), spread, steps // 2)
        scales = np.full(table.X.shape[1], np.quantile(kernel.scales, 0.25))
        scales[columns] = kernel.scales
        self.kernel = replace(kernel, scales=scales)
        self.total_scale = float(kernel.scales.sum())

    def problem(self) -> tuple[KernelSubset, Array]:
        """The problem of a search among the leading genes, and subsets to start from."""
        table = self.table
        sizes = [size for size in sizes_within(table) if size <= 2 * _POOL_FEATURES] or sizes_within(table)[
            :1
        ]
        starts = np.array([self.subset(Recipe(name, size)) for size in sizes[::-1] for name in self.orders])
        is_in_pool = self._leading(_POOL_FEATURES) | starts.any(axis=0)
        relevance = np.zeros(table.space.size)
        for order in self.orders.values():
            relevance[order] += 1 / (5 + np.arange(len(order)))
        most = max(min(table.space.max_features, SIZES[-1]), int(table.space.sizes(starts).max()))
        pool = table.pool(is_in_pool, relevance, most)
        columns = table.columns_of(is_in_pool)
        kernel = replace(self.kernel, scales=self.kernel.scales[columns])
        X = self._columns(self.rows, columns)
        problem = KernelSubset(X, self.Y, self.sampling, pool, kernel, self.total_scale)
        self._is_in_pool = is_in_pool
        return problem, starts[:, is_in_pool]

    def add(self, result: Result) -> None:
        """Keep what the search of the `problem` found."""
        self.records = result.records
        self._searched = np.zeros_like(self._is_in_pool)
        self._searched[self._is_in_pool] = result.best

    def subset(self, recipe: Recipe) -> Array:
        """The mask of genes that the recipe gives on these rows."""
        if recipe.method == SEARCH:
            genome = self._searched
        else:
            genome = self.table.first(self.orders[recipe.method], recipe.size)
        for change in filter(None, (-recipe.dropped, recipe.added)):
            size = max(int(self.table.space.sizes(genome)) + change, self.table.space.min_features)
            genome = self.table.first(self._growth(genome).order, size)
        return genome

    def _growth(self, genome: Array) -> Growth:
        key = genome.tobytes()
        if key not in self._growths:
            self._growths[key] = Growth(self.table, self.rows, genome)
        return self._growths[key]

    def grown_predictions(self, recipe: Recipe, test: Array) -> Array:
        """What each of the two models of `Growth` predicts from the recipe's subset."""
        base = self.subset(replace(recipe, added=0))
        return self._growth(base).predictions(self.subset(recipe), test)

    def predictions(self, genome: Array, test: Array) -> Array:
        """What a kernel ridge regression on this subset of the training rows predicts for the test rows."""
        columns = self.table.columns_of(genome)
        X = self._columns(self.rows, columns)
        new = self._columns(test, columns)
        Y = self.Y
        weights = self.sampling.weights
        predictions = np.tile(self.mean, (len(test), 1))
        if len(X) > _MOST_JUDGING_ROWS:
            gram = X.T * weights @ X
            add_to_diagonal(gram, 1.0)
            coefficients = cho_solve(cho_factor(gram), X.T * weights @ Y)
            predictions += new @ coefficients
            sample = spaced_rows(len(X), _MOST_JUDGING_ROWS)
            X = X[sample]
            weights = weights[sample]
            Y = Y[sample] - X @ coefficients
        kernel: Kernel = self.kernel.on(columns, self.total_scale)
        factor = cho_factor(kernel.with_ridge(X, weights).T, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(predictions + kernel.between(new, X) @ cho_solve(factor, Y, check_finite=False))


def sizes_within(table: SearchTable) -> list[int]:
    """The `SIZES` that the constraints allow, from the least to the most."""
    space = table.space
    least = max(space.min_features, int(space.widths[space.required].sum()))
    most = max(least, min(space.max_features, SIZES[-1]))
    return sorted({least, most, *(size for size in SIZES if least < size < most)})
