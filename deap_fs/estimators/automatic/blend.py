"""The model that the automatic estimators fit on their subset: a weighted mean of a few unlike models."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils.arrays import Array
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.blas import one_blas_thread
from deap_fs._utils.class_factors import ClassWeight
from deap_fs._utils.typing import TableLike, TargetLike
from deap_fs.estimators.automatic import calibration
from deap_fs.estimators.automatic.blocks import blocks_of_groups
from deap_fs.estimators.automatic.inputs import checked_columns, checked_target, target_matrix
from deap_fs.estimators.automatic.members import fitted_members
from deap_fs.estimators.standard_columns import StandardColumns
from deap_fs.models.kernel_ridge.sampling import Sampling
from deap_fs.validation.columns import text_labelled
from deap_fs.validation.folds import group_numbers
from deap_fs.validation.target import Target


class Blend(BaseEstimator):
    """What the classifier and the regressor share."""

    __metadata_request__fit = {"sample_weight": None}  # noqa: RUF012 - scikit-learn's convention

    def fit(self, X: TableLike, y: TargetLike, groups: TargetLike | None = None, **params: Any) -> Self:
        """Fit the members, and weigh them by their errors on rows that they did not see.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (rows, features)
            The features. They may have missing values and text.
        y : array-like of shape (rows,), or for a regressor also (rows, outputs)
            The target.
        groups : array-like of shape (rows,), optional
            The rows of one group are held out together.
        **params
            `sample_weight`, with a non-negative number for each row.

        Returns
        -------
        self
        """
        columns = checked_columns(X)
        validate_data(self, text_labelled(columns.data), skip_check_array=True)
        target = checked_target(self, y, columns.rows, params)
        blocks = None
        if (numbers := group_numbers(groups, columns.rows)) is not None:
            blocks = blocks_of_groups(numbers)
        sampling = Sampling.of(columns.rows, target.weights, blocks)
        counted = np.flatnonzero(sampling.weights)
        self._note_target(target, sampling)
        sampling = sampling.take(counted)
        Y = target_matrix(target)[counted]
        with one_blas_thread(), without_sklearn_autolog():
            self.columns_ = StandardColumns(marks_missing=True).fit(
                columns, np.ones(columns.count, dtype=bool)
            )
            table = self.columns_.dense(columns)[counted]
            self.centres_ = table.mean(axis=0)
            has_classes = target.classes is not None
            self.members_, weights, held_out, rows = fitted_members(
                table - self.centres_, Y, sampling, has_classes
            )
            self._calibrate(held_out, Y[rows], sampling.weights[rows])
        kinds = [member.kind for member in self.members_]
        self.weights_ = dict(zip(kinds, weights.tolist(), strict=True))
        return self

    def _note_target(self, target: Target, sampling: Sampling) -> None:
        raise NotImplementedError

    def _calibrate(self, scores: Array, Y: Array, weights: Array, balance: float = 0.0) -> None:
        """Learn how far to trust the scores, from those of held-out rows. `balance` favours rare classes."""
        raise NotImplementedError

    def _scores(self, X: TableLike) -> Array:
        check_is_fitted(self)
        columns = checked_columns(X, least_rows=1)
        validate_data(self, text_labelled(columns.data), reset=False, skip_check_array=True)
        table = self.columns_.dense(columns) - self.centres_
        with one_blas_thread():
            return np.asarray(sum(self.weights_[each.kind] * each.predict(table) for each in self.members_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags


class BlendClassifier(ClassifierMixin, Blend):
    """A classifier that needs no tuning: a weighted mean of logistic regression and kernel models.

    It is the final model of `AutoSubsetClassifier`, and suits up to some hundred useful features. On more
    than 2,000 rows, gradient boosting takes the place of one kernel. The result needs no seed.

    Parameters
    ----------
    class_weight : "balanced" or dict, optional
        The weight of each class. "balanced" gives all classes the same total weight. By default all rows
        count the same.

    Attributes
    ----------
    weights_ : dict
        The weight of each kind of model. They sum to 1.
    classes_ : ndarray
        The labels of the classes.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if X was a DataFrame with names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> fs.BlendClassifier().fit(X[::2], y[::2]).predict(X[1::50])
    array([0, 1, 2])
    """

    class_weight: ClassWeight = None  # a model that an earlier release saved lacks it

    def __init__(self, *, class_weight: ClassWeight = None) -> None:
        self.class_weight = class_weight

    def _note_target(self, target: Target, sampling: Sampling) -> None:
        assert target.classes is not None
        self.classes_ = target.classes
        self.priors_ = calibration.priors_of(target_matrix(target), sampling)

    def _calibrate(self, scores: Array, Y: Array, weights: Array, balance: float = 0.0) -> None:
        self.balance_ = balance
        self.calibration_ = calibration.fitted_coefficients(scores, Y, weights, self.priors_)

    def predict_proba(self, X: TableLike) -> Array:
        """Return the probability of each class for each row."""
        scores = self._scores(X)
        return calibration.probabilities(scores, self.priors_, self.calibration_, self.balance_)

    def predict(self, X: TableLike) -> Array:
        """Return the most probable class of each row."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[most_probable])


class BlendRegressor(MultiOutputMixin, RegressorMixin, Blend):
    """A regressor with no settings: a weighted mean of ridge regression and kernel models.

    It is the final model of `AutoSubsetRegressor`, and suits up to some hundred useful features. On more
    than 2,000 rows, gradient boosting takes the place of one kernel. The result needs no seed.

    Attributes
    ----------
    weights_ : dict
        The weight of each kind of model. They sum to 1.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if X was a DataFrame with names.

    Examples
    --------
    >>> X = np.linspace(0, 3, 40)[:, None]
    >>> fs.BlendRegressor().fit(X, X[:, 0] ** 2).predict([[1.5], [2.0]]).round(2)
    array([2.25, 4.  ])
    """

    def _note_target(self, target: Target, sampling: Sampling) -> None:
        assert target.values is not None
        self.means_ = target.values.mean(axis=0)
        self.deviations_ = target.values.std(axis=0)
        self.floor_ = -np.inf
        self.is_flat_ = target.y.ndim == 1

    def _calibrate(self, scores: Array, Y: Array, weights: Array, balance: float = 0.0) -> None:
        self.slopes_ = calibration.supported_slopes(scores, Y, weights)

    def predict(self, X: TableLike) -> Array:
        """Return the predicted target of each row."""
        predictions: Array = self._scores(X) * self.slopes_ * self.deviations_ + self.means_
        np.maximum(predictions, self.floor_, out=predictions)
        if self.is_flat_:
            return predictions[:, 0]
        return predictions
