"""Tells weak features of a long table from useless ones, which a kernel on a sample of the rows cannot."""

from functools import cached_property

import numpy as np
from sklearn.linear_model import Ridge

from deap_fs._utils.arrays import Array
from deap_fs.estimators.automatic.members import Member
from deap_fs.estimators.automatic.search_table import SearchTable
from deap_fs.models.kernel_ridge.sampling import spaced_rows

_SHUFFLED_ROWS = 500


class Growth:
    """A boosted model of a subset on all the training `rows`, and the features that explain its errors."""

    def __init__(self, table: SearchTable, rows: Array, genome: Array) -> None:
        self._table = table
        self._rows = rows
        self._sampling = table.sampling.take(rows)
        self._columns = table.columns_of(genome)
        self._boosted = self._boosting(self._columns)
        self._errors = table.Y[rows] - self._boosted.predict(table.X[np.ix_(rows, self._columns)])

    @cached_property
    def order(self) -> Array:
        """The subset's genes by the model's need of them, then others by their relation to its errors."""
        X = self._table.X[self._rows]
        errors = self._errors - self._sampling.mean(self._errors)
        errors = (self._sampling.weights[:, None] * errors).astype(X.dtype)
        # The absolute values show an effect that is bent, and so has no correlation.
        gains = np.square(X.T @ errors).sum(axis=1) + np.square(np.abs(X).T @ errors).sum(axis=1)
        own = self._columns[np.argsort(-self._importances(), kind="stable")]
        return self._table.order_of_genes(np.r_[own, np.argsort(-gains, kind="stable")])

    def _importances(self) -> Array:
        """How far the boosted model's predictions move when each of its columns is shuffled."""
        X = self._table.X[np.ix_(self._rows[spaced_rows(len(self._rows), _SHUFFLED_ROWS)], self._columns)]
        predictions = self._boosted.predict(X)
        importances = np.empty(X.shape[1])
        for column in range(X.shape[1]):
            shuffled = X.copy()
            np.random.default_rng(column).shuffle(shuffled[:, column])
            importances[column] = np.square(self._boosted.predict(shuffled) - predictions).sum()
        return importances

    def _boosting(self, columns: Array) -> Member:
        X = self._table.X[np.ix_(self._rows, columns)]
        return Member("boosting", self._table.has_classes).fit(X, self._table.Y[self._rows], self._sampling)

    def predictions(self, genome: Array, test: Array) -> Array:
        """Two predictions from a larger subset: by a new boosted model, and by this one, corrected.

        The first can use new interactions. The second varies less, and so shows smaller gains.
        """
        columns = self._table.columns_of(genome)
        new = self._table.X[test]
        boosted = self._boosted
        if not np.array_equal(columns, self._columns):
            boosted = self._boosting(columns)
        X = self._table.X[np.ix_(self._rows, columns)].astype(float)
        correction = Ridge().fit(X, self._errors, self._sampling.weights).predict(new[:, columns])
        corrected = self._boosted.predict(new[:, self._columns]) + correction.reshape(len(test), -1)
        return np.array([boosted.predict(new[:, columns]), corrected])
