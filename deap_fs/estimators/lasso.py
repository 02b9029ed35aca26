"""The plain model that a search must beat: the lasso, or L1 logistic regression, with a tuned penalty."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.blas import one_blas_thread
from deap_fs.estimators.standard_columns import StandardColumns
from deap_fs.models.lasso_path import Loss, lasso_path, probabilities_of
from deap_fs.validation.class_weights import class_weighted
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.ordered_folds import OrderedFolds
from deap_fs.validation.target import Target

_FOLDS = 5
#: So many validation rows tune one number well enough, so a long table needs fewer folds.
_VALIDATION_ROWS = 300
#: The path ends after this many penalties in a row that are worse than the best.
_PATIENCE = 3
_MOST_OUTPUTS = 20_000_000


def tuning_splits(
    columns: Columns, target: Target, groups: Any, ordered: bool, seed: int | None
) -> list[tuple[Array, Array]]:
    """The folds on which a plain model tunes itself."""
    units = columns.rows if groups is None else len(np.unique(groups))
    cv = OrderedFolds(min(_FOLDS, units - 1)) if ordered else min(_FOLDS, units)
    folds = Folds(cv, columns.data, target, groups, seed or 0)
    needed = 1 + folds.sizes[::-1].cumsum().searchsorted(_VALIDATION_ROWS)
    return list(folds)[-needed:]


def relative_weights(target: Target) -> Array:
    """The weight of each row, with a mean of 1."""
    if target.weights is None:
        return np.ones(len(target.y))
    return np.asarray(target.weights / target.weights.mean())


class Lasso(BaseEstimator):
    """Standardises the columns, fills missing values, encodes text, and tunes the penalty on its own folds.

    Parameters
    ----------
    excluded : columns, by name or position, optional
    ordered : bool
        Whether the rows are in the order of time.
    random_state : int, optional
    class_weight : "balanced" or dict, optional
        The weight of each class, for a classifier.
    """

    def __init__(
        self,
        excluded: Any = None,
        ordered: bool = False,
        random_state: int | None = None,
        class_weight: Any = None,
    ) -> None:
        self.excluded = excluded
        self.ordered = ordered
        self.random_state = random_state
        self.class_weight = class_weight

    def _loss(self, target: Target) -> Loss:
        raise NotImplementedError

    def fit(self, X: Data, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        columns = Columns(X)
        target = class_weighted(Target.of(self, y, columns.rows, sample_weight), self.class_weight)
        usable = ~columns.constant
        usable[columns.positions("excluded", self.excluded)] = False
        self.design_ = StandardColumns(scales_categories=True).fit(columns, usable)
        loss = self._loss(target)
        training, validation = self._row_weights(columns, target, groups)
        least_error = np.inf
        worse = 0
        with one_blas_thread():
            for penalty, coefficients, outputs in lasso_path(self._table(columns), loss, training):
                error = (loss.values(outputs[1:]) * validation).sum()
                if error < least_error:
                    least_error = error
                    worse = 0
                    self.penalty_ = penalty
                    self.coefficients_ = coefficients[0]
                elif (worse := worse + 1) == _PATIENCE:
                    break
        return self

    def _row_weights(self, columns: Columns, target: Target, groups: Any) -> tuple[Array, Array]:
        """The training rows of the final fit and of each fold, and the validation rows of each fold."""
        splits = tuning_splits(columns, target, groups, self.ordered, self.random_state)
        training = np.zeros((1 + len(splits), columns.rows), dtype=np.float32)
        validation = np.zeros((len(splits), columns.rows), dtype=np.float32)
        weights = relative_weights(target)
        training[0] = weights / weights.sum()
        for fold, (train, test) in enumerate(splits):
            training[1 + fold, train] = weights[train] / (weights[train].sum() or 1)
            validation[fold, test] = weights[test]
        return training, validation

    def _table(self, columns: Columns) -> Data:
        """A column of ones, and the standardised columns."""
        parts = [np.ones((columns.rows, 1)), *self.design_.parts(columns)]
        if any(map(sparse.issparse, parts)):
            return sparse.hstack(list(map(sparse.csc_array, parts)), format="csc", dtype=np.float32)
        return np.hstack(parts, dtype=np.float32)

    def _outputs(self, X: Data) -> Array:
        with one_blas_thread():
            return np.asarray(self._table(Columns(X)) @ self.coefficients_.T, dtype=float)


class LassoRegressor(MultiOutputMixin, RegressorMixin, Lasso):
    def _loss(self, target: Target) -> Loss:
        assert target.values is not None
        self.mean_ = np.average(target.values, axis=0, weights=target.weights)
        self.deviation_ = np.sqrt(
            np.average((target.values - self.mean_) ** 2, axis=0, weights=target.weights)
        )
        standardised = (target.values - self.mean_) / np.where(self.deviation_ > 0, self.deviation_, 1)
        return Loss(standardised.T.astype(np.float32), is_logistic=False)

    def predict(self, X: Data) -> Array:
        predictions: Array = self._outputs(X) * self.deviation_ + self.mean_
        return predictions[:, 0] if predictions.shape[1] == 1 else predictions


class LassoClassifier(ClassifierMixin, Lasso):
    def _loss(self, target: Target) -> Loss:
        assert target.classes is not None
        self.classes_ = target.classes
        if len(self.classes_) * len(target.y) > _MOST_OUTPUTS:
            raise ValueError(f"{len(self.classes_):,} classes are too many for logistic regression.")
        modelled = np.arange(len(self.classes_)) if len(self.classes_) > 2 else np.array([1])
        return Loss((modelled[:, None] == target.values).astype(np.float32), is_logistic=True)

    def decision_function(self, X: Data) -> Array:
        logits = self._outputs(X)
        return logits[:, 0] if logits.shape[1] == 1 else logits

    def predict_proba(self, X: Data) -> Array:
        probabilities = probabilities_of(self._outputs(X))
        return np.hstack([1 - probabilities, probabilities]) if len(self.classes_) == 2 else probabilities

    def predict(self, X: Data) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
