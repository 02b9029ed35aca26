"""Scores the held-out predictions of a check, by their squared error or by the user's `scoring`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.class_factors import BALANCED
from deap_fs._utils.frames import take_columns, take_rows
from deap_fs.estimators.automatic import calibration
from deap_fs.estimators.automatic.search_table import SearchTable
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target

#: The squared error is the best guide to these scores, since it varies less by luck than an accuracy.
_GUIDED_BY_SQUARES = ("accuracy", "r2", "neg_mean_squared_error", "neg_root_mean_squared_error")
#: These scores take only positive predictions.
_FOR_POSITIVES = ("poisson", "gamma", "tweedie", "log_error")
#: The powers of its frequency by which the probability of each class may be divided.
_BALANCES = (0.0, 0.5, 1.0)


class HeldOutScorer:
    """`model` is the estimator whose methods decide what a scorer may ask for.

    The squared error counts the weights of the classes. The user's score counts only `sample_weight`.
    """

    def __init__(
        self,
        model: Any,
        scoring: Any,
        table: SearchTable,
        splits: Sequence[tuple[Array, Array]],
        groups: Any,
        sample_weight: Any,
    ) -> None:
        self._table = table
        self._target = table.data.target
        class_weight = getattr(model, "class_weight", None)
        if class_weight is not None:
            self._target = Target.of(model, self._target.y, len(table.Y), sample_weight)
        self._folds = Folds(list(splits), table.X, self._target, None, 0)
        self._folds.groups = groups
        self._scoring = Scoring(model, scoring, self._target, self._folds)
        self._is_by_squares = self._scoring.name in _GUIDED_BY_SQUARES
        if class_weight == BALANCED and self._scoring.name == "balanced_accuracy":
            self._is_by_squares = True
        #: The least that the model may predict.
        self.floor = -np.inf
        if any(word in self._scoring.name for word in _FOR_POSITIVES):
            values = np.asarray(self._target.values, dtype=float)
            self.floor = 0.01 * float(np.min(values, where=values > 0, initial=values.max()))
        self._priors = calibration.priors_of(table.Y, table.sampling)
        #: The targets and the weights of the held-out rows.
        self.Y = table.Y[self._folds.rows]
        self.weights = table.sampling.weights[self._folds.rows]
        #: The unit of the losses, in which a penalty counts.
        self.scale = 1.0 if self._is_by_squares else self._scoring.scale

    def losses(self, predictions: Array, genomes: Array) -> Array:
        """The loss of each row, group or fold. `genomes` has the subset of each fold."""
        if self._is_by_squares:
            return self._squared_errors(predictions)
        responses = self._responses(predictions, genomes, self.balance(predictions, genomes))
        scores = self._scoring.segments(np.concatenate(responses, dtype=float)[None])[0]
        return np.asarray(np.nan_to_num(-scores, nan=1e100, posinf=1e100))

    def _squared_errors(self, predictions: Array) -> Array:
        errors = self.weights * np.square(predictions - self.Y).sum(axis=1) / self._table.Y.var(axis=0).sum()
        if self._folds.groups is None:
            return np.asarray(errors)
        groups = np.unique(self._folds.groups[self._folds.rows], return_inverse=True)[1]
        totals = np.bincount(groups, errors)
        return totals * len(totals) / len(errors)

    def score(self, predictions: Array, genomes: Array) -> float:
        return self._score_with(predictions, genomes, self.balance(predictions, genomes))

    def balance(self, predictions: Array, genomes: Array) -> float:
        """How far the score wants rare classes to be favoured, from 0 to 1."""
        if self._is_by_squares or not self._table.has_classes or self._scoring.method == "predict_proba":
            return 0.0
        return max(_BALANCES, key=lambda balance: self._score_with(predictions, genomes, balance))

    def _score_with(self, predictions: Array, genomes: Array, balance: float) -> float:
        return self._scoring.of_responses(self._responses(predictions, genomes, balance))

    def _responses(self, predictions: Array, genomes: Array, balance: float) -> list[Array]:
        answers = self._answers(predictions, balance)
        parts = np.split(answers, self._folds.sizes.cumsum()[:-1])
        return [
            self._scoring.respond(_Answered(part, self._target.classes), self._rows(test, genome), test)
            for part, test, genome in zip(parts, self._folds.tests, genomes, strict=True)
        ]

    def _rows(self, test: Array, genome: Array) -> Data:
        """Only a scorer that is given the model itself looks at the features."""
        if self._scoring.method:
            return None
        data = self._table.data
        return take_rows(take_columns(data.columns.data, genome[data.genes]), test)

    def _answers(self, predictions: Array, balance: float) -> Array:
        """Probabilities, or outputs in the target's own units and shape."""
        if self._table.has_classes:
            coefficients = calibration.fitted_coefficients(predictions, self.Y, self.weights, self._priors)
            return calibration.probabilities(predictions, self._priors, coefficients, balance)
        values = self._target.values
        assert values is not None
        outputs = np.maximum(predictions * values.std(axis=0) + values.mean(axis=0), self.floor)
        return np.asarray(outputs.reshape(-1, *self._target.y.shape[1:]))


class _Answered(BaseEstimator):
    """A stand-in for a fitted model, whose answers for the test rows are known."""

    def __init__(self, answers: Array, classes_: Array | None) -> None:
        self.answers = answers
        self.classes_ = classes_

    def predict(self, X: Data) -> Array:
        if self.classes_ is None:
            return self.answers
        return np.asarray(self.classes_[self.answers.argmax(axis=1)])

    def predict_proba(self, X: Data) -> Array:
        return self.answers

    def score(self, X: Data, y: Any, sample_weight: Any = None) -> float:
        metric = r2_score if self.classes_ is None else accuracy_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes_ is None else "classifier"
        return tags
