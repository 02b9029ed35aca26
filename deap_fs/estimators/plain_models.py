"""The quick, plain models against which a study holds an estimator that chooses its own model."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import safe_sparse_dot

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.blas import one_blas_thread
from deap_fs.estimators.automatic.inputs import target_matrix
from deap_fs.estimators.lasso import relative_weights, tuning_splits
from deap_fs.estimators.standard_columns import StandardColumns
from deap_fs.problems.genes import genes_of
from deap_fs.validation.class_weights import class_weighted
from deap_fs.validation.columns import Columns
from deap_fs.validation.target import Target

#: The ridge penalties for each row, and the sizes of a filter, among which held-out rows choose.
_PENALTIES = np.logspace(-6, 3, 19)
_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256)
_ENOUGH_ITERATIONS = 5000


class LinearBaseline(BaseEstimator):
    """Standardises the columns, fills missing values and encodes text, as the lasso does.

    Parameters
    ----------
    excluded : columns, by name or position, optional
    ordered : bool
        Whether the rows are in the order of time.
    filters : bool
        Whether to keep only the columns that are best by the F test. Held-out rows choose their number.
    most_columns : int, optional
        The most columns that the filter keeps.
    random_state : int, optional
    class_weight : "balanced" or dict, optional
        The weight of each class, for a classifier.
    """

    def __init__(
        self,
        excluded: Any = None,
        ordered: bool = False,
        filters: bool = False,
        most_columns: int | None = None,
        random_state: int | None = None,
        class_weight: Any = None,
    ) -> None:
        self.excluded = excluded
        self.ordered = ordered
        self.filters = filters
        self.most_columns = most_columns
        self.random_state = random_state
        self.class_weight = class_weight

    def fit(self, X: Data, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        columns = Columns(X)
        target = class_weighted(Target.of(self, y, columns.rows, sample_weight), self.class_weight)
        usable = ~columns.constant
        usable[columns.positions("excluded", self.excluded)] = False
        self.design_ = StandardColumns().fit(columns, usable)
        self.kept_: Array | slice = slice(None)
        table = self._table(columns)
        splits = tuning_splits(columns, target, groups, self.ordered, self.random_state)
        with one_blas_thread():
            if self.filters:
                self.kept_ = self._filtered(table, target_matrix(target), relative_weights(target), splits)
            self._fit_table(table[:, self.kept_], target, splits)
        return self

    def _fit_table(self, table: Data, target: Target, splits: list[tuple[Array, Array]]) -> None:
        raise NotImplementedError

    def _table(self, columns: Columns) -> Data:
        if sparse.issparse(columns.numbers):
            return sparse.hstack(self.design_.parts(columns), format="csr")[:, self.kept_]
        return self.design_.dense(columns)[:, self.kept_]

    def _filtered(self, table: Data, Y: Array, weights: Array, splits: list[tuple[Array, Array]]) -> Array:
        most = min(self.most_columns or _SIZES[-1], _SIZES[-1], table.shape[1])
        sizes = np.unique(np.minimum(_SIZES, most))
        errors = np.zeros(len(sizes))
        for train, test in splits:
            best = table[:, _by_f_test(table[train], Y[train], weights[train])[:most]]
            errors += [_ridge_errors(best[:, :size], Y, weights, train, test).min() for size in sizes]
        return _by_f_test(table, Y, weights)[: sizes[errors.argmin()]]


class LinearBaselineRegressor(MultiOutputMixin, RegressorMixin, LinearBaseline):
    """Ridge regression, with a penalty that held-out rows choose."""

    def _fit_table(self, table: Data, target: Target, splits: list[tuple[Array, Array]]) -> None:
        assert target.values is not None
        weights = relative_weights(target)
        errors = sum(_ridge_errors(table, target_matrix(target), weights, *split) for split in splits)
        self.ridge_ = _RidgePath(table, target.values, weights)
        self.penalty_ = _PENALTIES[[np.argmin(errors)]]

    def predict(self, X: Data) -> Array:
        with one_blas_thread():
            (predictions,) = self.ridge_.predict(self._table(Columns(X)), self.penalty_)
        if predictions.shape[1] == 1:
            return np.asarray(predictions[:, 0])
        return np.asarray(predictions)


class LinearBaselineClassifier(ClassifierMixin, LinearBaseline):
    """Logistic regression, with scikit-learn's usual penalty."""

    def _fit_table(self, table: Data, target: Target, splits: list[tuple[Array, Array]]) -> None:
        self.classes_ = target.classes
        self.model_ = LogisticRegression(max_iter=_ENOUGH_ITERATIONS, tol=1e-3)
        self.model_.fit(table, target.values, sample_weight=relative_weights(target))

    def predict_proba(self, X: Data) -> Array:
        with one_blas_thread():
            return np.asarray(self.model_.predict_proba(self._table(Columns(X))))

    def predict(self, X: Data) -> Array:
        assert self.classes_ is not None
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])


class _RidgePath:
    """Ridge regression for any penalty, from one decomposition along the table's shorter side."""

    def __init__(self, X: Data, Y: Array, weights: Array) -> None:
        rows, columns = X.shape
        shares = _shares(weights)
        self._X = X
        self._roots = np.sqrt(rows * shares)
        self._centres = X.T @ shares
        self._means = shares @ Y
        targets = self._roots[:, None] * (Y - self._means)
        self._is_wide = columns > rows
        if self._is_wide:
            gram = self._roots[:, None] * self._products_with_rows(X)
            moments = targets
        else:
            scaled = sparse.diags_array(self._roots) @ X
            gram = safe_sparse_dot(scaled.T, scaled, dense_output=True)
            gram = gram - rows * np.outer(self._centres, self._centres)
            moments = scaled.T @ targets
        self._values, self._vectors = eigh(gram)
        self._moments = self._vectors.T @ moments

    def _products_with_rows(self, X: Data) -> Array:
        """Of centred rows with the weighted training rows, without a dense copy of a sparse table."""
        centres = self._centres
        products = safe_sparse_dot(X, self._X.T, dense_output=True)
        centred = products - (X @ centres)[:, None] - self._X @ centres + centres @ centres
        return np.asarray(centred * self._roots)

    def predict(self, X: Data, penalties: Array) -> Array:
        """Of shape (penalties, rows, outputs)."""
        if self._is_wide:
            projected = self._products_with_rows(X) @ self._vectors
        else:
            projected = X @ self._vectors - self._centres @ self._vectors
        divisors = self._values + self._X.shape[0] * penalties[:, None]
        return np.asarray(projected @ (self._moments / divisors[..., None]) + self._means)


def _shares(weights: Array) -> Array:
    return np.asarray(weights / (weights.sum() or 1))


def _ridge_errors(X: Data, Y: Array, weights: Array, train: Array, test: Array) -> Array:
    """The squared error on the test rows, for each of the penalties."""
    predictions = _RidgePath(X[train], Y[train], weights[train]).predict(X[test], _PENALTIES)
    return np.asarray(np.square(predictions - Y[test]).sum(axis=2) @ weights[test])


def _by_f_test(X: Data, Y: Array, weights: Array) -> Array:
    """The columns, from the one that explains the most of the targets to the one that explains the least."""
    shares = _shares(weights)
    covariances = X.T @ (shares[:, None] * (Y - shares @ Y))
    explained = np.square(covariances) / (shares @ np.square(Y) + np.finfo(float).eps)
    spreads = (X * X).T @ shares - np.square(X.T @ shares)
    return np.argsort(-explained.sum(axis=1) / np.maximum(spreads, 1e-12), kind="stable")


class RequiredColumns(TransformerMixin, BaseEstimator):
    """Keeps the required columns, and those that go in and out with them."""

    def __init__(self, required: Any, feature_groups: Any = None, band_width: int | None = None) -> None:
        self.required = required
        self.feature_groups = feature_groups
        self.band_width = band_width

    def fit(self, X: Data, y: Any = None) -> Self:
        self.kept_ = required_columns(self, Columns(X))
        return self

    def transform(self, X: Data) -> Data:
        return Columns(X).take(self.kept_)


def required_columns(search: Any, columns: Columns) -> Array:
    """The mask of the columns that every subset of this search has."""
    genes = genes_of(columns, search.feature_groups, search.band_width)
    return np.isin(genes, genes[columns.positions("required", search.required)])
