"""The sentences in which a study sets its score against chance and the baselines."""

from collections.abc import Mapping
from typing import Any

import numpy as np

#: How each baseline's line starts, and its name within a sentence.
BASELINES = {
    "all_features": ("With all features", "using all features"),
    "filter": ("With a tuned univariate filter", "a univariate filter"),
    "required": ("With the required features alone", "the required features alone"),
    "backpropagation": ("By backpropagation", "backpropagation"),
    "linear": ("By a linear model", "a linear model"),
    "lasso": ("By the lasso", "the lasso"),
}
_VALIDATION = {
    "shuffled": "The rows were shuffled.",
    "grouped": "Each group of rows stayed on one side of every split.",
    "ordered": "Each split trained on earlier rows and tested on later ones.",
}
_MOST_CLASSES_SHOWN = 12


def interval_text(interval: tuple[float, float]) -> str:
    low, high = interval
    return f"95% interval {low:.3g} to {high:.3g}" if np.isfinite(low) else "no interval"


def baseline_lines(appraisal: Mapping[str, Any]) -> list[str]:
    """The score of chance and of each baseline."""
    errors = appraisal.get("baseline_errors", {})
    lines = []
    if np.isfinite(appraisal.get("chance_score", np.nan)):
        lines.append(f"By chance: {appraisal['chance_score']:.4g}")
    elif "chance_score" in appraisal:
        lines.append("By chance: not known for this score")
    for name, score in appraisal.get("baselines", {}).items():
        result = f"no score ({errors[name]})" if name in errors else f"{score:.4g}"
        lines.append(f"{BASELINES[name][0]}: {result}")
    return lines


def verdict_lines(appraisal: Mapping[str, Any], subject: str = "The result") -> list[str]:
    """What the score fails to beat, if anything."""
    if not np.isfinite(appraisal.get("score", np.nan)):  # a fit failed, or the study is of format 1
        return []
    if has_one_class(appraisal):  # to answer that class always would be perfect
        return []
    lines = []
    if not appraisal["beats_chance"]:
        finding = ": nothing was found that luck cannot explain."
        if appraisal.get("auc_beats_chance"):
            finding = (
                " in this score, although its AUC is. If a class is rare, give the classes equal weight."
            )
        lines.append(f"{subject} is no better than chance{finding}")
    rivals = appraisal["not_clearly_beaten"]
    if as_good := [name for name in rivals if appraisal["baselines"][name] >= appraisal["score"] - 1e-12]:
        lines.append(f"{subject} is no better than {_either(as_good)}.")
    if close := [name for name in rivals if name not in as_good]:
        lines.append(f"{subject} is not clearly better than {_either(close)}: its lead may be luck.")
    return lines


def has_one_class(appraisal: Mapping[str, Any]) -> bool:
    """Whether all the scored rows are of one class, as those of a test set may be."""
    return bool(np.count_nonzero(list(appraisal.get("class_counts", {}).values())) == 1)


def _either(names: list[str]) -> str:
    *others, last = (BASELINES[name][1] for name in names)
    return f"{', '.join(others)} or {last}" if others else last


def sample_lines(appraisal: Mapping[str, Any]) -> list[str]:
    """The rows, their classes, and how they were split."""
    if "rows" not in appraisal:
        return []
    counts = sorted(appraisal["class_counts"].items(), key=lambda pair: -pair[1])
    shown = [f"{count:,} of class {name!r}" for name, count in counts[:_MOST_CLASSES_SHOWN]]
    if rest := len(counts) - len(shown):
        shown.append(f"the rest in {rest:,} more")
    classes = f": {', '.join(shown)}" if shown else ""
    return [f"The data has {appraisal['rows']:,} rows{classes}. {_VALIDATION[appraisal['validation']]}"]
