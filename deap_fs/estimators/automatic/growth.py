"""Finds the weak features of a long table, which a kernel on a sample of the rows cannot use."""

import numpy as np
from sklearn.linear_model import Ridge

from deap_fs._utils.arrays import Array
from deap_fs.estimators.automatic.members import Member
from deap_fs.estimators.automatic.search_table import SearchTable


class Growth:
    """A boosted model of a subset on all the training `rows`, and the features that explain its errors.

    Attributes
    ----------
    order : ndarray of int
        The subset's own free genes, and then the others, by their straight or bent relation to the errors.
    """

    def __init__(self, table: SearchTable, rows: Array, genome: Array) -> None:
        self._table = table
        self._rows = rows
        self._sampling = table.sampling.take(rows)
        self._columns = table.columns_of(genome)
        self._boosted = self._boosting(self._columns)
        X = table.X[rows]
        self._errors = table.Y[rows] - self._boosted.predict(X[:, self._columns])

        errors = self._errors - self._sampling.mean(self._errors)
        errors = (self._sampling.weights[:, None] * errors).astype(X.dtype)
        gains = np.square(X.T @ errors).sum(axis=1) + np.square(np.abs(X).T @ errors).sum(axis=1)
        gains[self._columns] = np.inf
        self.order = table.order_of_genes(np.argsort(-gains, kind="stable"))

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
