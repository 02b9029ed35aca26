"""AUC, sensitivity, specificity, balanced accuracy and accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.studies.assessment.auc import auc_of
from deap_fs.studies.assessment.tallies import Figure, Tallies, Values
from deap_fs.studies.core.uncertainty import balanced_trials, fraction_interval

#: The `target` of the figures that sum up more than two classes.
ALL_CLASSES = "all classes"


@dataclass(frozen=True)
class ClassAnswers:
    """Classes are given by their positions in `names`."""

    names: list[str]
    observed: Array
    predicted: Array
    #: For each class that the model has scores for, a number for each row that rises with that class.
    scores: dict[int, Array]
    #: Whether the scores of different folds are compared with each other.
    pools_scores: bool


@dataclass(frozen=True)
class _Fraction:
    values: Values
    #: The independent chances to be wrong that it rests on.
    trials: float


def class_figures(tallies: Tallies, answers: ClassAnswers, positive: int | None) -> list[Figure]:
    """Those of the `positive` one of two classes. For more classes: their means, and then those of each."""
    is_right = answers.observed == answers.predicted
    trials = tallies.uncertainty.trials(answers.observed, tallies.weights, is_perfect=bool(is_right.all()))
    trials = np.pad(trials, (0, len(answers.names) - len(trials)))
    present = np.flatnonzero(np.bincount(answers.observed, tallies.weights)).tolist()
    recalls = [_share(tallies, is_right, answers.observed == each) for each in present]
    overall = {
        "balanced_accuracy": _Fraction(_mean(recalls), balanced_trials(trials)),
        "accuracy": _Fraction(tallies.values(tallies.mean(is_right)), trials.sum()),
    }
    if len(present) == 1:  # it would be just the sensitivity or the specificity
        del overall["balanced_accuracy"]
    if len(answers.names) <= 2 and positive is not None:
        by_target = [(answers.names[positive], _against_rest(tallies, answers, positive, trials) | overall)]
    else:
        each_class = [_against_rest(tallies, answers, number, trials) for number in present]
        means = {
            name: _Fraction(_mean([each[name].values for each in each_class]), balanced_trials(trials))
            for name in ("auc", "sensitivity", "specificity")
            if all(name in each for each in each_class)
        }
        names = [answers.names[number] for number in present]
        by_target = [(ALL_CLASSES, means | overall), *zip(names, each_class, strict=True)]
    return [
        (target, name, each.values.whole, *_interval(tallies, each))
        for target, fractions in by_target
        for name, each in fractions.items()
    ]


def _against_rest(
    tallies: Tallies, answers: ClassAnswers, number: int, trials: Array
) -> dict[str, _Fraction]:
    """The figures of one class, as far as the rows can carry them."""
    is_positive = answers.observed == number
    is_called = answers.predicted == number
    sides = np.array([trials[number], trials.sum() - trials[number]])
    fractions = {}
    if number in answers.scores:
        auc = auc_of(tallies, answers.scores[number], is_positive, answers.pools_scores)
        fractions["auc"] = _Fraction(auc, balanced_trials(sides))
    fractions["sensitivity"] = _Fraction(_share(tallies, is_called, is_positive), sides[0])
    fractions["specificity"] = _Fraction(_share(tallies, ~is_called, ~is_positive), sides[1])
    return {name: each for name, each in fractions.items() if np.isfinite(each.values.whole)}


def _share(tallies: Tallies, is_hit: Array, among: Array) -> Values:
    return tallies.values(tallies.sum(is_hit & among) / tallies.sum(among))


def _mean(of_classes: Sequence[Values]) -> Values:
    """A part that holds all the rows of a class says nothing about that class, which keeps its value."""
    without_parts = [np.nan_to_num(each.without_parts, nan=each.whole) for each in of_classes]
    return Values(
        float(np.mean([each.whole for each in of_classes])),
        np.mean([each.by_fold for each in of_classes], axis=0),
        np.mean(without_parts, axis=0),
    )


def _interval(tallies: Tallies, fraction: _Fraction) -> tuple[float, float]:
    return fraction_interval(fraction.values.whole, tallies.margin(fraction.values), fraction.trials)
