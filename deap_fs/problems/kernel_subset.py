"""The fitness of the automatic estimators: the left-out R² of a kernel ridge regression on a subset."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import ssyrk
from scipy.linalg.lapack import stpttr

from deap_fs._utils.arrays import Array
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.seen_genomes import CAPACITY
from deap_fs.models.kernel_ridge.kernel import Kernel, add_to_diagonal
from deap_fs.models.kernel_ridge.leave_out import LeaveOut, inverse_factor
from deap_fs.models.kernel_ridge.sampling import Sampling
from deap_fs.problems.cache import ScoreCache
from deap_fs.spaces import Masks, Problem

#: The time of a fit grows with the cube of its rows, so more rows are divided into parts of about so many.
_PART_ROWS = 280
_MOST_PARTS = 4
_FEWEST_PART_ROWS = 50
_MOST_DIFFERENCES = 20_000_000


@dataclass(frozen=True)
class Pool:
    """The genes among which a search chooses.

    Attributes
    ----------
    space : Masks
    genes : ndarray of int
        The gene of each standardised column.
    names : list of list of str
        The features of each gene.
    prices : ndarray
        What the fitness subtracts for each gene.
    parsimony : float
        Each gene raises the squared error by the error of so many rows.
    """

    space: Masks
    genes: Array
    names: list[list[str]]
    prices: Array
    parsimony: float


class KernelSubset(Problem):
    """A squared error changes a little with every feature, where an accuracy stays flat or jumps by luck.

    X has standardised columns, and Y centred targets, which for classes are one-hot. The scales
    of each subset's `kernel` sum to `total_scale`.
    """

    caches = True
    is_cheap = True
    rounding_error = 1e-4
    space: Masks

    def __init__(
        self, X: Array, Y: Array, sampling: Sampling, pool: Pool, kernel: Kernel, total_scale: float
    ) -> None:
        self.space = pool.space
        self._pool = pool
        self._kernel = kernel
        self._total_scale = total_scale
        self._cache = ScoreCache(CAPACITY)
        self._fingerprint = fingerprint(X, Y, sampling.weights, sampling.blocks)
        self._parts = [_Part(X[rows], Y[rows], sampling.take(rows)) for rows in _rows_of_parts(*X.shape)]
        self._rows = sum(len(part.Y) for part in self._parts)
        self._variation = sum(part.sum_of_squares(part.Y) for part in self._parts) or 1.0

    def fitness(self, genomes: ArrayLike) -> Array:
        genomes = self.space.matrix(genomes)
        return np.asarray(self.unpenalised(genomes) - self.price(genomes))

    def unpenalised(self, genomes: ArrayLike) -> Array:
        genomes = self.space.matrix(genomes)
        scores = np.full(len(genomes), -np.inf)
        rows = self.space.feasible(genomes).nonzero()[0]
        scores[rows] = self._cache.scores(genomes[rows], self._scores)
        return scores

    def price(self, genomes: Array) -> Array:
        return np.asarray(genomes @ self._pool.prices)

    def _scores(self, genomes: Array) -> Array:
        errors = np.zeros(len(genomes))
        for row, mask in enumerate(genomes[:, self._pool.genes]):
            kernel = self._kernel.on(mask, self._total_scale)
            errors[row] = sum(part.squared_error(kernel, mask) for part in self._parts)
        errors *= 1 + self._pool.parsimony * genomes.sum(axis=1) / self._rows
        return np.asarray(1 - errors / self._variation)

    def measures(self, best: Array) -> dict[str, float]:
        return {"search_score": float(self.unpenalised(best)[0])}

    @cached_property
    def _features(self) -> list[str]:
        return [name for names in self._pool.names for name in names]

    def describe(self, genome: Array) -> dict[str, Any]:
        mask = np.repeat(genome, self.space.widths)
        selected = [self._features[place] for place in np.flatnonzero(mask)]
        return {"selected": selected, "features": self._features, "mask": mask.astype(int).tolist()}

    def genome_of(self, description: Mapping[str, Any]) -> Array:
        return np.asarray(np.array(description["mask"], dtype=bool)[self.space.widths.cumsum() - 1])

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {
            "scoring": "left-out r2",
            "rows": self._rows,
            "features": len(self._features),
            "data_fingerprint": self._fingerprint,
            "prices_fingerprint": fingerprint(self._pool.prices),
        }


def _rows_of_parts(rows: int, columns: int) -> list[Array]:
    parts = min(-(-rows // _PART_ROWS), _MOST_PARTS)
    affordable = int(np.sqrt(2 * _MOST_DIFFERENCES / parts / columns))
    size = min(_PART_ROWS, max(affordable, _FEWEST_PART_ROWS))
    drawn = np.random.default_rng(0).permutation(rows)[: parts * size]
    return [np.sort(part) for part in np.array_split(drawn, parts)]


class _Part:
    """Some rows, with the differences between them in each column."""

    def __init__(self, X: Array, Y: Array, sampling: Sampling) -> None:
        self.Y = (Y - sampling.mean(Y)).astype(np.float32)
        self._columns = np.ascontiguousarray(X.T, dtype=np.float32)
        # The matrix is symmetric, so one triangle serves, in the order in which LAPACK packs it.
        firsts, seconds = np.triu_indices(len(X))
        self._differences = np.abs(self._columns.take(firsts, axis=1) - self._columns.take(seconds, axis=1))
        self._leave_out = LeaveOut(sampling)
        self._weights = sampling.weights

    def sum_of_squares(self, values: Array) -> float:
        return float(self._weights @ np.vecdot(values, values))

    def squared_error(self, kernel: Kernel, mask: Array) -> float:
        packed = -kernel.scales.astype(np.float32) @ self._differences[mask]
        matrix = stpttr(len(self.Y), np.exp(packed, out=packed), uplo="L")[0]
        X = self._columns[mask].T
        matrix = ssyrk(kernel.linear / X.shape[1], X, beta=1.0, c=matrix, lower=True, overwrite_c=True).T
        add_to_diagonal(matrix, kernel.alpha / self._weights)
        try:
            errors = self._leave_out.errors(inverse_factor(matrix), self.Y)
        except np.linalg.LinAlgError:  # a wild cell has made the linear part too large for single precision
            return np.inf
        return self.sum_of_squares(errors)
