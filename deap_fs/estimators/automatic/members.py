"""The models of a blend, and the weights that their held-out predictions earn them."""

from typing import Any, Literal, Self

import numpy as np
from scipy.optimize import nnls
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import QuantileTransformer

from deap_fs._utils.arrays import Array
from deap_fs._utils.blas import one_openmp_thread
from deap_fs.estimators.automatic.tails import ClippedTails
from deap_fs.models.kernel_ridge.regressor import MOST_EXACT_ROWS, TunedKernelRidge
from deap_fs.models.kernel_ridge.sampling import Sampling, spaced_rows
from deap_fs.models.quantile_bins import QuantileBins

#: The deviation of the logarithms of the columns' scales, and the steps of the tuning.
#: A class tells less of each column's worth than a quantity does.
TUNING = {"classes": (0.3, 8), "quantities": (1.5, 25)}
#: Fewer rows of classes than this tell little about which model is better.
FEW_ROWS = 120
#: On fewer rows than this, selected columns fit partly by luck, so logistic regression shrinks them more.
_ROWS_OF_FULL_TRUST = 250
_FOLDS = 5
_QUANTILES = 100
#: Whitening leaves this much variance in each direction, so that it does not magnify noise.
_WHITENING_RIDGE = 0.3
#: On a long table, the weights come from fits on so many rows, which predict so many others.
_TRIAL_ROWS = (8000, 4000)
#: The prior standard deviation of a weight about its share.
_WEIGHT_DEVIATION = 0.1
_LEAST_WEIGHT = 0.01

Kind = Literal["linear", "manhattan kernel", "smooth kernel", "rank kernel", "boosting"]


class Member(BaseEstimator):
    """One model of standardised columns. Its targets are one-hot classes, or standardised outputs."""

    def __init__(self, kind: Kind, has_classes: bool) -> None:
        self.kind = kind
        self.has_classes = has_classes

    @one_openmp_thread()
    def fit(self, X: Array, Y: Array, sampling: Sampling) -> Self:
        self.width_ = Y.shape[1]
        weights = None  # equal weights would only slow the binning of a boosted model
        if np.ptp(sampling.weights):
            weights = sampling.weights
        if self.kind == "boosting" and weights is not None:
            self.bins_ = QuantileBins().set_output(transform="default")
            X = self.bins_.fit_transform(X)
        if self.kind.endswith("kernel"):
            self.models_ = [self._kernel_ridge().fit(self._fit_inputs(X), Y, sampling)]
        elif self.has_classes:
            self.models_ = [self._classifier(Y).fit(X, Y.argmax(axis=1), weights)]
        elif self.kind == "linear":
            self.models_ = [RidgeCV(np.logspace(-4, 4, 17), alpha_per_target=True).fit(X, Y, weights)]
        else:
            self.models_ = [_boosting("Regressor").fit(X, output, weights) for output in Y.T]
        return self

    def _kernel_ridge(self) -> TunedKernelRidge:
        spread, steps = TUNING["classes" if self.has_classes else "quantities"]
        if self.kind != "smooth kernel":
            return TunedKernelRidge("manhattan", spread, steps)
        if self.has_classes:  # whitened directions have no worth of their own
            spread = 0.0
        return TunedKernelRidge("matern", spread, steps)

    def _classifier(self, one_hot: Array) -> Any:
        from sklearn.dummy import DummyClassifier

        if np.count_nonzero(one_hot.any(axis=0)) < 2:
            return DummyClassifier()
        if self.kind == "linear":
            return LogisticRegression(C=min(len(one_hot) / _ROWS_OF_FULL_TRUST, 1.0), max_iter=1000, tol=1e-3)
        return _boosting("Classifier")

    def _fit_inputs(self, X: Array) -> Array:
        if self.kind != "rank kernel":
            self.tails_ = ClippedTails().fit(X)
        if self.kind == "rank kernel":
            self.ranks_ = (
                QuantileTransformer(n_quantiles=min(len(X), _QUANTILES))
                .set_output(transform="default")
                .fit(X)
            )
        elif self.kind == "smooth kernel" and self.has_classes:
            clipped = self.tails_.transform(X)
            variances, directions = np.linalg.eigh(clipped.T @ clipped / len(X))
            variances = np.maximum(variances, 0)
            kept = np.mean(variances / (variances + _WHITENING_RIDGE)) or 1.0
            self.whitening_ = directions / np.sqrt(kept * (variances + _WHITENING_RIDGE))
        return self._inputs(X)

    def _inputs(self, X: Array) -> Array:
        if hasattr(self, "ranks_"):
            return np.asarray((self.ranks_.transform(X) - 0.5) * np.sqrt(12))
        if hasattr(self, "tails_"):
            X = self.tails_.transform(X)
        if hasattr(self, "whitening_"):
            return np.asarray(X @ self.whitening_)
        return X

    @one_openmp_thread()
    def predict(self, X: Array) -> Array:
        first = self.models_[0]
        if hasattr(self, "bins_"):
            X = self.bins_.transform(X)
        if not hasattr(first, "classes_"):
            return np.column_stack([model.predict(self._inputs(X)) for model in self.models_])
        scores = np.zeros((len(X), self.width_))
        scores[:, first.classes_] = first.predict_proba(X)
        return scores


def _boosting(ending: str) -> Any:
    from sklearn import ensemble  # a short table does without this slow import

    return getattr(ensemble, f"HistGradientBoosting{ending}")(early_stopping=False, random_state=0)


def fitted_members(
    X: Array, Y: Array, sampling: Sampling, has_classes: bool
) -> tuple[list[Member], Array, Array, Array]:
    """The members that count, their weights, and the blend's held-out predictions with their rows."""
    is_long = len(X) > MOST_EXACT_ROWS
    kinds: list[Kind] = [
        "linear",
        "manhattan kernel",
        "smooth kernel",
        "boosting" if is_long else "rank kernel",
    ]
    members = [Member(kind, has_classes) for kind in kinds]
    folds = _fold_numbers(sampling)
    if is_long:
        rows, predictions = _on_one_split(members, X, Y, sampling, folds)
    else:
        rows = np.arange(len(X))
        predictions = [_on_all_rows(member.fit(X, Y, sampling), X, Y, sampling, folds) for member in members]
    shares = np.ones(len(members))
    if has_classes and len(X) < FEW_ROWS:  # the linear model counts as much as all the others
        shares[0] = len(members) - 1
    # A kernel has tuned the scales of the columns on the same left-out errors, which flatters it.
    optimism = np.zeros(len(members))
    if not (has_classes or is_long):
        optimism[1:] = X.shape[1]
    errors = np.array([sampling.take(rows).rooted(each - Y[rows]) for each in predictions])
    weights = stacking_weights(errors, shares / shares.sum(), optimism)
    counted = [members[place] for place in np.flatnonzero(weights)]
    if is_long:
        counted = [member.fit(X, Y, sampling) for member in counted]
    return counted, weights[weights > 0], np.tensordot(weights, predictions, axes=1), rows


def _fold_numbers(sampling: Sampling) -> Array:
    if not sampling.has_blocks:
        return np.random.default_rng(0).permutation(len(sampling.blocks)) % _FOLDS
    return np.asarray(np.unique(sampling.blocks, return_inverse=True)[1] % _FOLDS)


def _on_all_rows(member: Member, X: Array, Y: Array, sampling: Sampling, folds: Array) -> Array:
    """A held-out prediction for each row. A fitted kernel has them already."""
    if member.kind != "linear":
        return np.asarray(member.models_[0].left_out_)
    predictions = np.empty_like(Y)
    for fold in np.unique(folds):
        is_test = folds == fold
        fitted = clone(member).fit(X[~is_test], Y[~is_test], sampling.take(~is_test))
        predictions[is_test] = fitted.predict(X[is_test])
    return predictions


def _on_one_split(
    members: list[Member], X: Array, Y: Array, sampling: Sampling, folds: Array
) -> tuple[Array, list[Array]]:
    """Some test rows, and each member's predictions for them."""
    sides = [np.flatnonzero(folds != 0), np.flatnonzero(folds == 0)]
    train, test = (side[spaced_rows(len(side), most)] for side, most in zip(sides, _TRIAL_ROWS, strict=True))
    sampling = sampling.take(train)
    return test, [clone(member).fit(X[train], Y[train], sampling).predict(X[test]) for member in members]


def stacking_weights(errors: Array, shares: Array, optimism: Array) -> Array:
    """Weights that sum to 1 and cancel the errors best. Few rows leave them near the prior `shares`.

    `optimism` is by how many rows' errors the predictions of each member are too good.
    """
    count, tested = errors.shape[:2]
    errors = errors.reshape(count, -1).T
    noise = np.square(errors).sum(axis=0).min() / tested + np.finfo(float).eps
    # With weights that sum to 1, the blend's error is the blend of the errors.
    rows = np.vstack(
        [errors / np.sqrt(noise), (np.eye(count) - shares[:, None]) / _WEIGHT_DEVIATION, np.sqrt(optimism)]
    )
    rows /= np.linalg.norm(rows, axis=0).min()
    weights = nnls(np.vstack([rows, np.ones(count)]), np.r_[np.zeros(len(rows)), 1])[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return np.asarray(weights / weights.sum())
