"""The figures that each field reports, with their 95% intervals, from a table of predictions."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs.studies.assessment.class_figures import ClassAnswers, class_figures
from deap_fs.studies.assessment.figure_text import figure_lines
from deap_fs.studies.assessment.regression_figures import regression_figures
from deap_fs.studies.assessment.tallies import Tallies
from deap_fs.validation.folds import Folds
from deap_fs.validation.target import Target

__all__ = ["COLUMNS", "default_positive", "figure_lines", "figures_of", "figures_on", "one_fold", "pools_auc"]

COLUMNS = ["target", "figure", "value", "low", "high"]


def figures_of(
    predictions: pd.DataFrame,
    positive: Any = None,
    groups: Any = None,
    *,
    has_classes: bool | None = None,
    ordered: bool = False,
    target: str = "y",
) -> pd.DataFrame:
    """The figures of one model's predictions, with the `COLUMNS`.

    `predictions` has the columns of `Assessment.predictions`, of which `row` and `fold` may be absent.
    `groups` has a label for each of its lines, and `ordered` says that they follow the order of time.
    `target` names a single continuous target. Unless `has_classes` says otherwise, the target has classes if
    there are scores or a `positive` class, or if the predictions are not floats.
    """
    if has_classes is None:
        has_classes = positive is not None or _has_classes(predictions)
    rows = np.arange(len(predictions))
    if "fold" not in predictions or predictions["fold"].nunique() == 1:
        return figures_on(predictions, one_fold(len(rows), groups, ordered), has_classes, positive, target)

    if "row" in predictions:
        rows = pd.factorize(predictions["row"])[0]
    firsts = np.unique(rows, return_index=True)[1]
    if groups is not None:
        groups = np.asarray(groups)[firsts]
    lines = list(predictions.groupby("fold").indices.values())
    splits = [(np.setdiff1d(rows, rows[each]), rows[each]) for each in lines]
    folds = Folds(splits, firsts, Target(firsts, None, None, None), groups, 0)
    folds.ordered = ordered
    return figures_on(predictions.iloc[np.concatenate(lines)], folds, has_classes, positive, target)


def one_fold(count: int, groups: Any, ordered: bool) -> Folds:
    """The folds of `count` rows that one model has predicted."""
    rows = np.arange(count)
    folds = Folds(None, rows, Target(rows, None, None, None), groups, 0)
    folds.ordered = ordered
    return folds


def figures_on(
    predictions: pd.DataFrame, folds: Folds, has_classes: bool, positive: Any, target: str
) -> pd.DataFrame:
    """As `figures_of`, for `predictions` with a line for each of `folds.rows`, in that order."""
    weights = predictions["weight"].to_numpy() if "weight" in predictions else None
    tallies = Tallies(folds, weights)
    figures = []
    with np.errstate(all="ignore"):  # a figure is NaN on rows that cannot carry it
        if has_classes:
            answers, number = _class_answers(predictions, positive)
            figures = class_figures(tallies, answers, number)
        else:
            for suffix in _suffixes(predictions, "observed"):
                pair = predictions[[f"observed{suffix}", f"predicted{suffix}"]].to_numpy(float)
                figures += regression_figures(tallies, suffix[1:] or target, *pair.T)
    return pd.DataFrame(figures, columns=COLUMNS)


def default_positive(classes: list[Any]) -> Any:
    """Of two sorted classes, it is 1, as in scikit-learn, or else the later one. More classes have none."""
    if len(classes) > 2:
        return None
    return next((label for label in classes if label == 1), classes[-1])


def pools_auc(predictions: pd.DataFrame) -> bool:
    """Whether the AUC compares rows of different folds, as for probabilities if no fold has two classes."""
    if "fold" not in predictions or not _suffixes(predictions, "probability_"):
        return False
    return bool(predictions.groupby("fold")["observed"].nunique().max() == 1)


def _suffixes(predictions: pd.DataFrame, prefix: str) -> list[str]:
    return [name.removeprefix(prefix) for name in predictions.columns if name.startswith(prefix)]


def _has_classes(predictions: pd.DataFrame) -> bool:
    if _suffixes(predictions, "probability_") or _suffixes(predictions, "score"):
        return True
    return "predicted" in predictions and predictions["predicted"].dtype.kind != "f"


def _class_answers(predictions: pd.DataFrame, positive: Any) -> tuple[ClassAnswers, int | None]:
    """With the number of the positive class. The model's classes come first, as its columns have them."""
    prefix = "probability_" if _suffixes(predictions, "probability_") else "score_"
    names = _suffixes(predictions, prefix)
    scores = {number: predictions[prefix + name].to_numpy(float) for number, name in enumerate(names)}

    def number_of(label: Any) -> int:
        spellings = [str(label)]
        if isinstance(label, int | float):  # 1 and 1.0 are one class
            spellings += [str(float(label)), str(float(label)).removesuffix(".0")]
        name = next((each for each in spellings if each in names), spellings[0])
        if name not in names:
            names.append(name)
        return names.index(name)

    codes, labels = pd.concat([predictions["observed"], predictions["predicted"]]).factorize(sort=True)
    numbers = np.array([number_of(label) for label in labels.tolist()])
    observed, predicted = numbers[codes].reshape(2, -1)
    if "score" in predictions and len(names) == 2:  # it rises with the later class
        score = predictions["score"].to_numpy(float)
        scores = {0: -score, 1: score}
    scores = {number: each for number, each in scores.items() if not np.isnan(each).any()}
    if positive is None:
        positive = default_positive([1 if name in ("1", "1.0") else name for name in names])
    number = None if positive is None else number_of(positive)
    return ClassAnswers(names, observed, predicted, scores, pools_auc(predictions)), number
