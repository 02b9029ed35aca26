"""Scores of one class against the rest, such as `"recall:cancer"`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer

from deap_fs._utils.arrays import Array
from deap_fs._utils.private_names import ScorerParts, scorer_parts
from deap_fs.validation.truth import Metric, Truth

SPECIFICITY = "specificity"
SENSITIVITY = "sensitivity"
#: Without a named class these take the label 1 for positive, as in scikit-learn, and so need that label.
OF_LABEL_ONE = ("recall", SENSITIVITY, "precision", "f1", "jaccard", "average_precision")
#: With two classes, these have the same value for either.
SYMMETRIC = ("roc_auc", "neg_brier_score", "d2_brier_score")
#: The scores that have a positive class. scikit-learn 1.6 lacks one of them.
WITH_POSITIVE = tuple(
    name
    for name in (
        *OF_LABEL_ONE,
        SPECIFICITY,
        *SYMMETRIC,
        "positive_likelihood_ratio",
        "neg_negative_likelihood_ratio",
    )
    if name in (SENSITIVITY, SPECIFICITY, *get_scorer_names())
)
_MOST_LISTED = 12
TWO_CLASSES = np.array([0, 1])


def with_positive(scoring: Any, positive: Any) -> Any:
    """`"recall"` becomes `"recall:cancer"`. A score that has no positive class stays as it is."""
    if positive is None or not isinstance(scoring, str) or scoring not in WITH_POSITIVE:
        return scoring
    return f"{scoring}:{positive}"


def label_named(text: str, classes: Array, subject: str = "The positive class") -> Any:
    """The class that is spelled so. Failing that, the same number, or the same word in another case."""
    labels = classes.tolist()
    forms: list[Callable[[str], Any]] = [str, _as_number, lambda word: word.strip().casefold()]
    for form in forms:
        matches = [label for label in labels if form(str(label)) == form(text)]
        if len(matches) == 1:
            return matches[0]
    raise ValueError(f"{subject} {text!r} is not a class of the target, which has {listed_classes(classes)}.")


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def listed_classes(classes: Array) -> str:
    shown = ", ".join(map(repr, classes[:_MOST_LISTED].tolist()))
    if len(classes) > _MOST_LISTED:
        return f"{shown} and {len(classes) - _MOST_LISTED} more"
    return shown


def binary_parts(score: str) -> ScorerParts:
    """The parts of scikit-learn's scorer for the labels 0 and 1."""
    parts = scorer_parts(get_scorer("recall" if score in (SENSITIVITY, SPECIFICITY) else score))
    assert parts is not None
    if score == SPECIFICITY:
        return parts._replace(keywords={"pos_label": 0})
    return parts


def class_scorer(score: str, label: Any, classes: Array) -> Any:
    """A scikit-learn scorer of this class against the rest."""
    parts = binary_parts(score)
    methods = parts.response_method
    if len(classes) > 2 and not isinstance(methods, str):
        # A class's margin ignores how high the other classes' margins are, and its probability does not.
        methods = ("predict_proba", "decision_function")
    return make_scorer(
        score_of_class,
        response_method=methods,
        greater_is_better=parts.sign > 0,
        score=score,
        pos_label=label,
        column=classes.tolist().index(label),
    )


def score_of_class(
    y_true: Any, answers: Any, *, score: str, pos_label: Any, column: int, sample_weight: Any = None
) -> float:
    """With two classes, scikit-learn has already turned the margins or probabilities to `pos_label`."""
    parts = binary_parts(score)
    actual = np.asarray(y_true) == pos_label
    answers = np.asarray(answers)
    if parts.response_method == "predict":
        answers = (answers == pos_label).astype(int)
    elif answers.ndim == 2:
        answers = answers[:, column]
    keywords = dict(parts.keywords)
    if sample_weight is not None:
        keywords["sample_weight"] = sample_weight
    return float(parts.function(actual.astype(int), answers, **keywords))


def against_rest(truth: Truth, predicted: Array, *, metric: Metric, column: int, has_labels: bool) -> Array:
    """A `metric` of the labels 0 and 1, for the class in this column against all the others."""
    binary = Truth((truth.values == column).astype(np.intp), truth.given_weights, truth.sizes, TWO_CLASSES)
    if has_labels:
        return metric(binary, (predicted == column).astype(float))
    if predicted.shape[2] == 1:  # the margin of the second class
        return metric(binary, predicted if column else -predicted)
    own = predicted[..., column]
    return metric(binary, np.stack([1 - own, own], axis=-1))
