"""From out-of-fold predictions to one score: the mean over folds, unless a fold cannot carry the metric."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import Any, Self

import numpy as np

from deap_fs._utils.arrays import Array, Data
from deap_fs.validation.folds import Folds
from deap_fs.validation.resampling import jackknife_error, jackknife_parts, variance_between
from deap_fs.validation.scorers import Replay, Scorer, delegated_scoring
from deap_fs.validation.target import Target, as_given
from deap_fs.validation.truth import Truth

#: Means over rows, which a fold of any size and any classes can carry.
_ROW_MEANS = {"accuracy", "f1_micro", "neg_mean_squared_error", "neg_mean_absolute_error"}
#: The target's variance among fewer groups is too uncertain to divide by.
_FEWEST_GROUPS = 5


class Scoring:
    """Scores the predictions for `folds.rows`, which have the shape (members, rows, `width`).

    Attributes
    ----------
    method : str or None
        The estimator's method whose output is scored. None if the scorer needs the fitted model itself.
    pooled : bool
        Whether the folds' predictions are scored together.
    scale : float
        The error of predicting the mean for a regression loss, and otherwise 1.
    """

    def __init__(
        self, estimator: Any, scoring: Any, target: Target, folds: Folds | None, pooled: bool | None = None
    ) -> None:
        """Without `folds` it can only `respond`. `pooled` is a checkpoint's decision, in place of ours."""
        if scoring is None and target.weights is not None:
            scoring = delegated_scoring(estimator)
        self.scorer = Scorer.of(estimator, scoring, target.classes)
        self.name = self.scorer.name
        if target.weights is not None:
            self.scorer.check_takes_weights()
        self.target = target
        self.folds = folds
        self.method = None
        if target.values is not None:
            self.method = self.scorer.method
        self.pooled = False
        self.scale = 1.0
        self.width = 1
        self._kept = np.ones(len(folds or ()), dtype=bool)
        if self.method is None or target.values is None:
            return

        if target.classes is None:
            self.width = target.values.shape[1]
        elif self.method == "predict_proba" or (self.method != "predict" and len(target.classes) > 2):
            self.width = len(target.classes)
        if folds is not None:
            self._use_folds(folds, pooled)
            self._try_on_plain_guess(target.values, named=isinstance(scoring, str))

    def with_folds(self, folds: Folds, target: Target | None = None, pooled: bool | None = None) -> Self:
        """A copy for other folds. It keeps the scale and the checks, which do not depend on the folds."""
        scoring = copy(self)
        scoring.target = target or self.target
        scoring._use_folds(folds, pooled)
        return scoring

    def _use_folds(self, folds: Folds, pooled: bool | None) -> None:
        self.folds = folds
        self.pooled = False
        self._kept = np.ones(len(folds), dtype=bool)
        if self.method is None or self.target.values is None:
            return
        self._choose_segments(self.target.values, folds)
        if pooled is not None:
            self.pooled = pooled
        self._positions: slice | Array = slice(None)
        if not self._kept.all():
            self._positions = np.repeat(self._kept, folds.sizes)
        self._rows = folds.rows[self._positions]
        sizes = folds.sizes[self._kept]
        if self.pooled:
            sizes = np.array([len(self._rows)])
        self._truth = self._truth_of(self._rows, sizes)
        if not self._truth.sum(self._truth.weights).all():
            raise ValueError("sample_weight is zero on all the test rows of a fold.")

    def _truth_of(self, rows: Array, sizes: Array) -> Truth:
        target = self.target
        assert target.values is not None
        weights = np.ones(len(rows)) if target.weights is None else target.weights[rows]
        return Truth(target.values[rows], weights, sizes, target.classes)

    def _choose_segments(self, values: Array, folds: Folds) -> None:
        classes = self.target.classes
        if self.name in _ROW_MEANS:
            self.pooled = bool(folds.sizes.max() == 1)
        elif classes is None:
            flat = any(not np.ptp(values[test], axis=0).any() for test in folds.tests)
            flat = flat or _has_few_targets(values, folds)
            self.pooled = bool(folds.sizes.min() == 1 or (flat and not self.scorer.is_loss))
        else:
            present = self._truth_of(folds.rows, folds.sizes).actual[0] > 0
            complete = present.all(axis=1)
            if self.scorer.positive is not None:  # any other class stands for the rest
                complete = present[:, self.scorer.positive] & (present.sum(axis=1) > 1)
            if not self.scorer.ranks:
                self.pooled = not complete.all()
            elif complete.any():
                self._kept = complete
            else:
                raise ValueError(
                    f"scoring={self.name!r} needs every class within one test fold, and none has them, "
                    "as under leave-one-out. Pooling would score a useless model 0. "
                    "Use fewer folds or another score."
                )

    def _try_on_plain_guess(self, values: Array, named: bool) -> None:
        """Score the mean, or no preference among the classes: it sets the scale, and shows a misfit early."""
        classes = self.target.classes
        is_error = classes is None and self.scorer.is_loss
        if self.name == "accuracy" or not (is_error or named or self.scorer.metric):
            return
        rows = np.arange(len(values))
        if classes is not None and self.method == "predict":
            rows = np.tile(rows, 2)
        truth = self._truth_of(rows, np.array([len(rows)]))
        if classes is None:
            guess = np.tile(truth.mean(values.T).T, (len(rows), 1))
        elif self.method == "predict":
            # Each row is right once and wrong once, so that no ratio of errors is undefined.
            guess = np.concatenate([values, (values + 1) % len(classes)])[:, None]
        else:
            guess = np.full((len(rows), self.width), 1 / len(classes))
        if self.scorer.metric:  # weights that our metric can take must not overflow in this trial
            truth = Truth(truth.values, truth.weights, truth.sizes, classes)
        try:
            score = self._replay(truth, guess, slice(None))
        except (TypeError, ValueError) as error:
            raise ValueError(f"scoring={self.name!r} does not suit this target: {error}") from error
        if is_error and np.isfinite(score) and score:
            self.scale = abs(score)

    def _replay(self, truth: Truth, predictions: Array, span: slice) -> float:
        """The scorer's own verdict on one member's predictions."""
        assert self.method is not None
        actual = truth.values[span]
        predicted = predictions[span]
        method = self.method
        if (
            self.scorer.ranks
            and method != "predict"
            and truth.classes is not None
            and len(truth.classes) == 2
        ):
            # The models of one study may answer with a margin or with two probabilities.
            method = "decision_function" if predicted.shape[1] == 1 else "predict_proba"
        if predicted.shape[1] == 1:
            predicted = predicted[:, 0]
        if truth.classes is not None:
            actual = truth.classes[actual]
            if self.method == "predict":
                predicted = truth.classes[predicted.astype(int)]
        elif self.width == 1:
            actual = actual[:, 0]
        weights = {}
        if self.target.weights is not None:
            weights["sample_weight"] = truth.given_weights[span]
        return float(self.scorer.call(Replay(method, truth.classes), predicted, actual, **weights))

    def _measure(self, truth: Truth, predictions: Array) -> Array:
        """Scores of shape (members, segments), by our own metric if there is one, and else by the scorer."""
        if self.scorer.metric is None:
            return np.array(
                [[self._replay(truth, member, span) for span in truth.spans] for member in predictions]
            )
        with np.errstate(all="ignore"):
            scores = self.scorer.metric(truth, np.ascontiguousarray(predictions))
        if self.scorer.is_loss:
            return -scores
        return scores

    def segments(self, predictions: Array) -> Array:
        """Each member's score on each fold that counts, or on the pool; NaN if a prediction is not finite."""
        if self.method is None:
            return predictions[..., 0]
        broken = _are_broken(predictions)
        if broken.any():
            predictions = np.nan_to_num(predictions, posinf=0, neginf=0)
        scores = self._measure(self._truth, predictions[:, self._positions])
        scores[broken] = np.nan
        return scores

    def __call__(self, predictions: Array) -> Array:
        scores = np.ascontiguousarray(self.segments(predictions))
        return np.asarray(scores.sum(axis=1) / scores.shape[1])

    def of_population(self, predictions: Array) -> Array:
        """Each member's score, without raising.

        It is minus infinity if our metric is undefined, and NaN if the member must be tried with a real fit.
        """
        if self.scorer.metric:
            scores = self(predictions)
            undefined = np.flatnonzero(np.isnan(scores))
            if len(undefined):
                scores[undefined[~_are_broken(predictions[undefined])]] = -np.inf
            return scores
        scores = np.full(len(predictions), np.nan)
        for row, member in enumerate(predictions):
            with suppress(Exception):  # the user's own metric may fail on some subsets
                scores[row] = self(member[None])[0]
        return scores

    def respond(self, model: Any, X: Data, test: Array) -> Array:
        """What is scored of a fitted `model` on the test rows `X`: its predictions, or else its score."""
        target = self.target
        if self.method is None:
            weights = {}
            if target.weights is not None:
                weights["sample_weight"] = target.weights[test]
            score = self.scorer.of_model(model, X, as_given(target.y[test]), **weights)
            return np.array([[score]], dtype=float)
        response = np.asarray(getattr(model, self.method)(X)).reshape(len(test), -1)
        if target.classes is None or (self.method != "predict" and response.shape[1] == self.width):
            return response
        if self.method == "predict":
            return target.classes.searchsorted(response)
        # A class that the training rows lack has no chance.
        if self.method == "decision_function" and response.shape[1] == 1:
            response = np.hstack([-response, response])
        padded = np.full((len(test), self.width), 0.0 if self.method == "predict_proba" else -1e300)
        padded[:, target.classes.searchsorted(model.classes_)] = response
        return padded

    def of_responses(self, responses: Sequence[Array]) -> float:
        """The score of one model's `respond` on each fold."""
        predictions = np.concatenate(responses, dtype=float)
        score = float(self(predictions[None])[0])
        if np.isnan(score) and self.method and self.scorer.metric and np.isfinite(predictions).all():
            # The scorer itself names the cause, such as a negative prediction under a logarithm.
            with np.errstate(all="ignore"):
                self._replay(self._truth, predictions[self._positions], slice(None))
        return score

    def by_fold(self, responses: Sequence[Array]) -> Array:
        """The same for each fold alone, with NaN where a fold cannot carry the metric."""
        scores = np.full(len(responses), np.nan)
        if not self.pooled:
            scores[self._kept] = self.segments(np.concatenate(responses, dtype=float)[None])[0]
        return scores

    def pooled_without(self, responses: Sequence[Array], left_out: Array) -> Array:
        """The score of all the folds together, without the rows of each mask; NaN where there is none."""
        predictions = np.concatenate(responses, dtype=float)[None][:, self._positions]
        scores = np.full(len(left_out), np.nan)
        for number, mask in enumerate(left_out):
            rest = ~mask[self._rows]
            truth = self._truth_of(self._rows[rest], np.array([rest.sum()]))
            # The rest may lack a class, of which scorers warn or complain.
            with suppress(ValueError), warnings.catch_warnings(action="ignore"):
                if rest.any():
                    scores[number] = self._measure(truth, predictions[:, rest])[0, 0]
        return scores

    def standard_error(self, responses: Sequence[Array]) -> float:
        """The error of `of_responses`: over the folds, or if pooled by a jackknife over ten parts."""
        if self.pooled:
            assert self.folds is not None
            return jackknife_error(self.pooled_without(responses, jackknife_parts(self.folds, 10)))
        scores = self.segments(np.concatenate(responses, dtype=float)[None])[0]
        if len(scores) < 2:
            return 0.0
        return float(scores.std(ddof=1) / np.sqrt(len(scores)))


def _are_broken(predictions: Array) -> Array:
    return np.asarray(~np.isfinite(predictions.reshape(len(predictions), -1)).all(axis=1))


def _has_few_targets(values: Array, folds: Folds) -> bool:
    """Whether the target belongs to groups more than to rows, and some test fold has only a few of those."""
    groups = folds.groups
    if groups is None or folds.ordered or not folds.pools_few_groups:
        return False
    fewest = min(len(np.unique(groups[test])) for test in folds.tests)
    return fewest < _FEWEST_GROUPS and variance_between(groups, values) > 0.5
