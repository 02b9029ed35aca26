"""All that a fitted model says about some rows: its predictions, and its probabilities or decision values."""

from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from deap_fs._utils.arrays import Array, Data
from deap_fs.estimators.selector import EvolutionarySelector
from deap_fs.validation.scorers import final_step
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target, dense

PREDICT = "predict"
PROBABILITIES = "predict_proba"
DECISIONS = "decision_function"
#: For each method of a classifier, a scorer that reads it. `Scoring` gives each class its column.
_READERS = {PREDICT: "accuracy", PROBABILITIES: "neg_log_loss", DECISIONS: "top_k_accuracy"}
#: The slow models that always predict their most probable class.
_PREDICT_MOST_PROBABLE = {
    "sklearn.KNeighborsClassifier",
    "sklearn.RandomForestClassifier",
    "deap_fs.TiedNeighborsClassifier",
    "deap_fs.BlendClassifier",
    "deap_fs.SubsetCommitteeClassifier",
}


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
    if not _follows_from(answers, model):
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


def _follows_from(answers: dict[str, Array], model: Any) -> bool:
    """Whether `completed` gives the model's own predictions. To ask for them would double a slow step."""
    last = final_step(model)
    if type(last) is EvolutionarySelector or _name_of(last) == "deap_fs.AutoSubsetClassifier":
        return _follows_from(answers, last.estimator_)
    if DECISIONS in answers:  # of more classes they are votes, and a row on the boundary has its own rule
        values = answers[DECISIONS]
        return _name_of(last) == "sklearn.SVC" and values.shape[1] == 1 and bool(values.all())
    return PROBABILITIES in answers and _name_of(last) in _PREDICT_MOST_PROBABLE


def _name_of(model: Any) -> str:
    """Its package and its class, which needs no import of that class."""
    return f"{type(model).__module__.partition('.')[0]}.{type(model).__name__}"
