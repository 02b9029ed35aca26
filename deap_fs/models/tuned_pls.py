"""Partial least squares that chooses its own number of components."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.model_selection import GroupKFold, KFold, check_cv
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs._utils.typing import CVLike, TableLike

#: A component whose scores are this much shorter than the first's is rounding error, and ends the fit.
RANK_TOLERANCE = 1e-8
#: The power iteration for several outputs stops as that of `PLSRegression` does by default.
TOLERANCE = 1e-6
ITERATIONS = 500


class TunedPLSRegression(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """`PLSRegression` with the number of components that cross-validates best.

    As the model of a search, or the last step of its pipeline, the search's own folds and scoring choose the
    number for each subset, and the final model keeps that number. Anywhere else, `fit` chooses it by `cv`.

    Parameters
    ----------
    max_components : int, default=15
        The largest number of components to try. No more are ever used than the rank of X allows.
    n_components : int, optional
        Use this many components, or as many as the rank allows, instead of choosing.
    cv : int, splitter or iterable of splits, default=5
        The folds on which `fit` finds the least squared error. An integer shuffles, always in the same way,
        and keeps `groups` whole.
    scale : bool, default=True
        Whether to give the columns of X and y unit variance. Spectra are usually left unscaled.

    Attributes
    ----------
    n_components_ : int
        The number of components that predictions use.
    coef_path_ : ndarray of shape (components, outputs, features)
        The coefficients with 1, 2, ... components.
    mse_path_ : ndarray of shape (components,) or None
        The cross-validated mean squared error with 1, 2, ... components, unless `n_components` is given.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> concentrations = rng.random((30, 2))
    >>> spectra = concentrations @ rng.random((2, 50))
    >>> fs.TunedPLSRegression().fit(spectra, concentrations[:, 0]).n_components_
    2
    """

    def __init__(
        self, max_components: int = 15, *, n_components: int | None = None, cv: CVLike = 5, scale: bool = True
    ) -> None:
        self.max_components = max_components
        self.n_components = n_components
        self.cv = cv
        self.scale = scale

    def fit(self, X: TableLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the number of components and fit. Rows of one group stay on one side of every fold."""
        most = check_int("max_components", self.max_components)
        if self.n_components is not None:
            most = check_int("n_components", self.n_components)
        if not isinstance(self.scale, bool | np.bool_):
            raise ValueError(f"scale must be True or False, not {self.scale!r}.")
        inputs, y = validate_data(
            self, X, y, dtype=np.float64, multi_output=True, y_numeric=True, ensure_min_samples=2
        )
        Y = np.asarray(y, dtype=float).reshape(len(inputs), -1)
        limits.check_magnitudes("X", inputs)
        limits.check_magnitudes("y", Y)
        self._is_flat = np.ndim(y) == 1
        self._x_mean = inputs.mean(axis=0)
        self._y_mean = Y.mean(axis=0)
        self.coef_path_ = _path(inputs, Y, most, self.scale)
        self.n_components_ = len(self.coef_path_)
        self.mse_path_ = None
        if self.n_components is None:
            errors = [self._errors(inputs, Y, train, test) for train, test in self._splits(inputs, y, groups)]
            self.mse_path_ = np.concatenate(errors, axis=1).mean(axis=(1, 2))
            self.n_components_ = best_count(-self.mse_path_)
        return self

    def _splitter(self, rows: int, groups: Any) -> Any:
        if not isinstance(self.cv, Integral):
            return check_cv(self.cv)
        folds = check_int("cv", self.cv, least=2)
        if groups is None:
            return KFold(min(folds, rows), shuffle=True, random_state=0)
        group_count = len(np.unique(groups))
        if group_count < 2:
            raise ValueError("groups has one group only, which cannot be cross-validated.")
        return GroupKFold(min(folds, group_count), shuffle=True, random_state=0)

    def _splits(self, X: Array, y: Any, groups: Any) -> list[tuple[Array, Array]]:
        check_consistent_length(X, groups)
        splitter = self._splitter(len(X), groups)
        splits = list(splitter.split(X, y, groups))
        labels = np.asarray(groups)
        if groups is not None and any(np.isin(labels[test], labels[train]).any() for train, test in splits):
            raise ValueError(f"cv={self.cv!r} puts rows of one group on both sides of a fold.")
        return splits

    def _errors(self, X: Array, Y: Array, train: Array, test: Array) -> Array:
        """The squared errors of one fold, of shape (components, test rows, outputs)."""
        count = len(self.coef_path_)
        path = _path(X[train], Y[train], count, self.scale)
        predicted = (X[test] - X[train].mean(axis=0)) @ path.transpose(0, 2, 1) + Y[train].mean(axis=0)
        # A fold of a lower rank repeats its last model.
        predicted = predicted[np.arange(count).clip(max=len(path) - 1)]
        return np.asarray((predicted - Y[test]) ** 2)

    @property
    def coef_(self) -> Array:
        """The coefficients, of shape (outputs, features). Predictions are `X @ coef_.T + intercept_`."""
        return np.asarray(self.coef_path_[self.n_components_ - 1])

    @property
    def intercept_(self) -> Array:
        """The intercept of each output."""
        return np.asarray(self._y_mean - self.coef_ @ self._x_mean)

    def predict(self, X: TableLike) -> Array:
        """Predict the target of each row, in the shape that y had."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        predicted: Array = (X - self._x_mean) @ self.coef_.T + self._y_mean
        return predicted[:, 0] if self._is_flat else predicted


def best_count(scores: Array) -> int:
    """The fewest components that score, within rounding, as well as any. `scores` are for 1, 2, ..."""
    best = np.fmax.reduce(scores)
    return int(np.argmax(scores >= best - 1e-10 * abs(best))) + 1


def _standardised(values: Array, scale: bool) -> tuple[Array, Array]:
    """The centred and scaled columns, and what each was divided by."""
    centred = values - values[0]  # so that a constant column is exactly 0
    centred -= centred.mean(axis=0)
    spreads = centred.std(axis=0)
    constant = spreads <= 4 * np.finfo(float).eps * np.abs(values[0])
    centred[:, constant] = 0.0
    spreads[constant | (not scale)] = 1.0
    return centred / spreads, spreads


def _path(X: Array, Y: Array, most: int, scale: bool) -> Array:
    """The coefficients by NIPALS with 1 to `most` components, or up to the rank; all 0 if there is none."""
    X, x_spreads = _standardised(X, scale)
    Y, y_spreads = _standardised(Y, scale)
    most = min(most, *X.shape)
    rotations, loadings = np.zeros((2, most, X.shape[1]))
    steps = np.zeros((most, Y.shape[1], X.shape[1]))
    count = 0
    first_squares = 0.0
    while count < most:
        covariances = X.T @ Y
        if not covariances.any():
            break
        weights = _direction(covariances)
        scores = X @ weights
        squares = scores @ scores
        first_squares = first_squares or squares
        if squares <= RANK_TOLERANCE**2 * first_squares:
            break
        rotations[count] = weights - (loadings @ weights) @ rotations
        loadings[count] = scores @ X / squares
        effects = scores @ Y / squares
        X -= np.outer(scores, loadings[count])
        Y -= np.outer(scores, effects)
        steps[count] = np.outer(effects * y_spreads, rotations[count] / x_spreads)
        count += 1
    return np.asarray(steps[: max(count, 1)].cumsum(axis=0))


def _direction(covariances: Array) -> Array:
    """The unit weights that covary most with the outputs, by power iteration from the first of them."""
    covariances = covariances / np.abs(covariances).max()
    weights: Array = covariances[:, covariances.any(axis=0).argmax()]
    weights = weights / np.linalg.norm(weights)
    if covariances.shape[1] == 1:
        return np.asarray(weights)
    for _ in range(ITERATIONS - 1):
        previous = weights
        weights = covariances @ (weights @ covariances)
        weights /= np.linalg.norm(weights)
        if ((weights - previous) ** 2).sum() < TOLERANCE:
            break
    return np.asarray(weights)
