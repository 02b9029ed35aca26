"""The plain model that a search must beat: the lasso, or L1 logistic regression, with a tuned penalty."""

from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import ThreadpoolController

from deap_fs._utils.arrays import Array, Data
from deap_fs.models.lasso_path import Loss, lasso_path, probabilities_of
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.ordered_folds import OrderedFolds
from deap_fs.validation.target import Target

_FOLDS = 5
#: So many validation rows tune one number well enough, so a long table needs fewer folds.
_VALIDATION_ROWS = 300
#: The path ends after this many penalties in a row that are worse than the best.
_PATIENCE = 3
_MOST_CATEGORIES = 100
_MOST_OUTPUTS = 20_000_000

_thread_pools = cache(ThreadpoolController)


class Lasso(BaseEstimator):
    """Standardises the columns, fills missing values, encodes text, and tunes the penalty on its own folds.

    Parameters
    ----------
    excluded : columns, by name or position, optional
    ordered : bool
        Whether the rows are in the order of time.
    random_state : int, optional
    """

    def __init__(self, excluded: Any = None, ordered: bool = False, random_state: int | None = None) -> None:
        self.excluded = excluded
        self.ordered = ordered
        self.random_state = random_state

    def _loss(self, target: Target) -> Loss:
        raise NotImplementedError

    def fit(self, X: Data, y: Any, groups: Any = None) -> Self:
        columns = Columns(X)
        target = Target.of(self, y, columns.rows)
        self.design_ = _Design(columns, self.excluded)
        loss = self._loss(target)
        training, validation = self._row_weights(columns, target, groups)
        least_error = np.inf
        worse = 0
        # The threads of BLAS could change a sum.
        with _thread_pools().limit(limits=1, user_api="blas"):
            for penalty, coefficients, outputs in lasso_path(self.design_.of(columns), loss, training):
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
        units = columns.rows if groups is None else len(np.unique(groups))
        cv = OrderedFolds(min(_FOLDS, units - 1)) if self.ordered else min(_FOLDS, units)
        folds = Folds(cv, columns.data, target, groups, self.random_state or 0)
        needed = 1 + folds.sizes[::-1].cumsum().searchsorted(_VALIDATION_ROWS)
        splits = list(folds)[-needed:]
        training = np.zeros((1 + len(splits), columns.rows), dtype=np.float32)
        validation = np.zeros((len(splits), columns.rows), dtype=np.float32)
        training[0] = 1 / columns.rows
        for fold, (train, test) in enumerate(splits):
            training[1 + fold, train] = 1 / len(train)
            validation[fold, test] = 1
        return training, validation

    def _outputs(self, X: Data) -> Array:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return np.asarray(self.design_.of(Columns(X)) @ self.coefficients_.T, dtype=float)


class LassoRegressor(MultiOutputMixin, RegressorMixin, Lasso):
    def _loss(self, target: Target) -> Loss:
        assert target.values is not None
        self.mean_ = target.values.mean(axis=0)
        self.deviation_ = target.values.std(axis=0)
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


class _Design:
    """Turns a table into a column of ones and standardised columns. Sparse ones are scaled, not centred."""

    def __init__(self, columns: Columns, excluded: Any) -> None:
        usable = ~columns.constant
        usable[columns.positions("excluded", excluded)] = False
        self._numeric = np.flatnonzero(usable & ~columns.is_text)
        self._text = np.flatnonzero(usable & columns.is_text)
        numbers = columns.numbers[:, self._numeric]
        if sparse.issparse(numbers):
            self._centres = np.zeros(numbers.shape[1])
            self._scales = _root_mean_squares(numbers)
        else:
            self._centres = np.nanmean(numbers, axis=0)
            self._scales = np.nanstd(numbers, axis=0)
        self._scales[~(self._scales > 0)] = np.inf
        if len(self._text):
            encoder = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES)
            self._encoder = encoder.fit(self._texts(columns))
            self._category_scales = _root_mean_squares(encoder.transform(self._texts(columns)))

    def _texts(self, columns: Columns) -> Array:
        return np.asarray(pd.DataFrame(columns.data).iloc[:, self._text].to_numpy(object).astype(str))

    def of(self, columns: Columns) -> Data:
        numbers = columns.numbers[:, self._numeric]
        if sparse.issparse(numbers):
            scaled = sparse.csc_array(numbers.multiply(1 / self._scales))
        else:
            scaled = np.nan_to_num((numbers - self._centres) / self._scales)
        parts = [np.ones((columns.rows, 1)), scaled]
        if len(self._text):
            parts.append(self._encoder.transform(self._texts(columns)).multiply(1 / self._category_scales))
        if any(map(sparse.issparse, parts)):
            return sparse.hstack(list(map(sparse.csc_array, parts)), format="csc", dtype=np.float32)
        return np.hstack(parts, dtype=np.float32)


def _root_mean_squares(matrix: Data) -> Array:
    return np.asarray(np.sqrt(np.ravel(matrix.power(2).mean(axis=0))))
