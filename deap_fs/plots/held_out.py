"""How the pictures read a table of held-out predictions, as `Assessment.predictions` is one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice

if TYPE_CHECKING:
    import pandas as pd

PROBABILITY = "probability_"
SCORE = "score_"


@dataclass(frozen=True)
class Detection:
    """One class against all the others."""

    name: str
    is_member: Array
    #: It is higher where the model believes more in the class.
    scores: Array


def suffixes(predictions: "pd.DataFrame", prefix: str) -> list[str]:
    """The classes or the targets that have a column with this prefix."""
    names = map(str, predictions.columns)
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def answers_of(predictions: "pd.DataFrame", target: str | None = None) -> "pd.DataFrame":
    """The rows that have an answer, with `observed` and `predicted` for the target, by default the first."""
    targets = suffixes(predictions, "observed_")
    if targets:
        known = {name: name for name in targets}
        name = check_choice("target", targets[0] if target is None else str(target), known)
        columns = {f"observed_{name}": "observed", f"predicted_{name}": "predicted"}
        predictions = predictions.rename(columns=columns)
    if not {"observed", "predicted"} <= set(predictions.columns):
        raise ValueError("The table of predictions needs the columns 'observed' and 'predicted'.")
    answers = predictions.dropna(subset=["observed", "predicted"])
    if answers.empty:
        raise ValueError("The table of predictions has no row with a prediction.")
    return answers


def weights_of(answers: "pd.DataFrame") -> Array | None:
    if "weight" not in answers:
        return None
    return np.asarray(answers["weight"], dtype=float)


def classes_of(answers: "pd.DataFrame") -> list[str]:
    """Every class as text, in the order of the model's columns or else sorted."""
    seen = {*answers["observed"].unique(), *answers["predicted"].unique()}
    named = suffixes(answers, PROBABILITY) or suffixes(answers, SCORE)
    others = [name for name in map(str, sorted(seen)) if name not in named]
    if len(named) == 1:  # the only class that has a column is the positive one, which comes second
        return others + named
    return named + others


def detections_of(answers: "pd.DataFrame", positive: object = None) -> list[Detection]:
    """The `positive` class, or the second of two, or else every class that some rows have and others lack."""
    classes = classes_of(answers)
    # A test set may have a class that the model has no column for.
    scored = suffixes(answers, PROBABILITY) or suffixes(answers, SCORE) or classes
    shown = classes[1:] if len(classes) == 2 else scored
    if positive is not None:
        shown = [check_choice("positive", str(positive), {name: name for name in classes})]
    observed = answers["observed"].astype(str).to_numpy(dtype=str)
    detections = [Detection(name, observed == name, _scores_of(answers, name, classes)) for name in shown]
    detections = [each for each in detections if 0 < each.is_member.sum() < len(answers)]
    if not detections:
        raise ValueError("This picture needs rows of the class, and rows of another class.")
    return detections


def _scores_of(answers: "pd.DataFrame", name: str, classes: list[str]) -> Array:
    for column in (PROBABILITY + name, SCORE + name, "score"):
        if column in answers:
            scores = np.asarray(answers[column], dtype=float)
            if column == "score" and name == classes[0]:  # it rises with the second class
                scores = -scores
            # A model that never saw the class has no score for it, so those rows rank last.
            is_known = np.isfinite(scores)
            return np.where(is_known, scores, scores[is_known].min(initial=0.0))
    raise ValueError(f"The table of predictions has no probability or score for the class {name!r}.")
