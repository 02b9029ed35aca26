"""All that a fitted model says about some rows: its predictions, and its probabilities or decision values."""

from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.neighbors import KNeighborsClassifier

from deap_fs._utils.arrays import Array, Data
from deap_fs.estimators.selector import EvolutionarySelector
from deap_fs.models.tied_neighbors import TiedNeighborsClassifier
from deap_fs.validation.scorers import final_step
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target, dense

PREDICT = "predict"
PROBABILITIES = "predict_proba"
DECISIONS = "decision_function"
#: For each method of a classifier, a scorer that reads it. `Scoring` gives each class its column.
_READERS = {PREDICT: "accuracy", PROBABILITIES: "neg_log_loss", DECISIONS: "roc_auc"}


def answers_of(model: Any, X: Data, target: Target) -> dict[str, Array]:
    """By the model's method, with a row for each of `X`. A predicted class is given by its number.

    It leaves out what the model cannot give, since only the scorer's own method may fail a fit.
    """
    answers: dict[str, Array] = {}
    if target.classes is None:
        if target.values is not None or is_classifier(model):  # a row may have several labels
            with suppress(Exception):  # also if it predicts something else than the target's columns
                shape = X.shape[0], target.y[:1].size
                answers[PREDICT] = dense(model.predict(X)).astype(float).reshape(shape)
        return answers

    def ask(method: str) -> None:
        with suppress(Exception):
            if hasattr(model, method):
                scoring = Scoring(model, _READERS[method], target, None)
                answers[method] = scoring.respond(model, X, np.arange(X.shape[0]))

    ask(PROBABILITIES)
    if not answers:
        ask(DECISIONS)
    if not (answers and _votes_among_neighbours(model)):
        ask(PREDICT)
    if PREDICT in answers and answers[PREDICT].max() >= len(target.classes):
        return {}  # it predicts a label that is no class, as a model that may abstain does
    return completed(answers)


def completed(answers: dict[str, Array]) -> dict[str, Array]:
    """With the class of the highest probability or decision value, if the predictions are lacking."""
    if PREDICT in answers or not answers:
        return answers
    (scores,) = answers.values()
    if scores.shape[1] == 1:
        return answers | {PREDICT: (scores > 0).astype(int)}
    return answers | {PREDICT: scores.argmax(axis=1, keepdims=True)}


def _votes_among_neighbours(model: Any) -> bool:
    """Such a model predicts its most probable class, and to ask it again would double a slow step."""
    last = final_step(model)
    if isinstance(last, EvolutionarySelector):
        return _votes_among_neighbours(last.estimator_)
    return type(last) in (KNeighborsClassifier, TiedNeighborsClassifier)
