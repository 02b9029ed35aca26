"""The score that needs no knowledge of the features."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_clusterer
from sklearn.dummy import DummyClassifier, DummyRegressor

from deap_fs._utils.arrays import Array
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.frames import take_rows
from deap_fs.studies.core.data import StudyData
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring

_MOST_CLASSES_TRIED = 10
_SHUFFLES = 20


def chance_score(data: StudyData, scoring: Scoring, responses: Sequence[Array] | None) -> float:
    """The best score on these folds of one answer for all rows, or of the model's answers in random order.

    The constant is chosen on all the rows. One from the training rows would be too easy to beat: under
    leave-one-out, their most common class is the one that the test row lacks.
    """
    assert scoring.folds is not None
    # No constant has the model's own score, or answers for records or for no target at all.
    if data.scoring is None or data.target.y.dtype.names is not None:
        return np.nan
    scores = [_score_of(guess, data, scoring, scoring.folds) for guess in _constant_guesses(data, scoring)]
    # Calling every row positive has a perfect recall, which is no standard to hold a model to.
    scores = [np.nan if score == 1 else score for score in scores]
    if scoring.name == "r2":
        scores.append(0.0)  # by its definition, which knows each fold's own mean
    elif responses is not None and scoring.method == "predict" and "accuracy" not in scoring.name:
        scores.append(_shuffled_score(scoring, responses))  # guessing beats a constant in macro F1, say
    return float(np.fmax.reduce(scores))


def _constant_guesses(data: StudyData, scoring: Scoring) -> Iterator[Any]:
    if not (is_classifier(data.model) or is_clusterer(data.model)):
        yield DummyRegressor(strategy="mean")
        yield DummyRegressor(strategy="median")
        return
    yield DummyClassifier(strategy="prior")
    target = data.target
    if target.classes is not None and target.values is not None and "accuracy" not in scoring.name:
        for place in np.argsort(-np.bincount(target.values), kind="stable")[1:_MOST_CLASSES_TRIED]:
            yield DummyClassifier(strategy="constant", constant=target.classes[[place]])


def _score_of(guess: Any, data: StudyData, scoring: Scoring, folds: Folds) -> float:
    # A scorer may ask for what no constant has, such as a margin or the model's own attributes.
    with suppress(AttributeError, TypeError, ValueError), without_sklearn_autolog():
        guess.fit(np.zeros((data.columns.rows, 1)), data.target.y, sample_weight=data.target.weights)
        of_guess = Scoring(guess, scoring.scorer.call, data.target, folds, scoring.pooled)
        if of_guess.method is not None:
            return of_guess.of_responses([of_guess.respond(guess, folds.rows[:, None], folds.rows)])
        return of_guess.of_responses(
            [of_guess.respond(guess, take_rows(data.X, test), test) for test in folds.tests]
        )
    return np.nan


def _shuffled_score(scoring: Scoring, responses: Sequence[Array]) -> float:
    rng = np.random.default_rng(0)
    answers = np.concatenate(responses, dtype=float)
    return float(scoring(np.stack([rng.permutation(answers) for _ in range(_SHUFFLES)])).mean())
