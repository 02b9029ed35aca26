"""What the fits of an assessment say about one set of rows: the held-out ones, or those of a test set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.studies.assessment.class_figures import ALL_CLASSES
from deap_fs.studies.assessment.figure_text import SELECTED
from deap_fs.studies.assessment.figures import figures_on, pools_auc
from deap_fs.studies.assessment.outputs import appraisals_by_output
from deap_fs.studies.assessment.predictions import in_row_order, predictions_of
from deap_fs.studies.core.appraisal import Tested, appraise
from deap_fs.studies.core.chance import chance_score
from deap_fs.studies.core.data import RMSE, StudyData
from deap_fs.studies.core.fits import scores_of
from deap_fs.validation.scoring import Scoring

#: The scorers that are also figures, with the sign that turns one into the other.
_FIGURE_OF_SCORER = {
    "roc_auc": ("auc", 1),
    "roc_auc_ovr": ("auc", 1),
    "recall": ("sensitivity", 1),
    "sensitivity": ("sensitivity", 1),
    "specificity": ("specificity", 1),
    "balanced_accuracy": ("balanced_accuracy", 1),
    "accuracy": ("accuracy", 1),
    "r2": ("r2", 1),
    RMSE: ("rmse", -1),
}


@dataclass(frozen=True)
class Naming:
    """What the targets and the classes of the training rows are called."""

    targets: list[str]
    classes: Array | None
    positive: Any


def findings_of(
    data: StudyData, own: Tested, baselines: dict[str, Tested], naming: Naming
) -> tuple[dict[str, Any], pd.DataFrame | None]:
    """The facts, and the model's own predictions."""
    facts: dict[str, Any] = {
        "appraisal": appraise(data, own, baselines),
        "outputs": appraisals_by_output(data, naming.targets, own, baselines),
    }
    tested = {SELECTED: own} | baselines
    tables = {
        name: predictions_of(data, each, naming.targets, naming.classes) for name, each in tested.items()
    }
    facts["figures"] = [
        {"model": name} | figure
        for name, each in tested.items()
        for figure in _figures(data, each, tables[name], naming)
    ]
    facts["appraisal"]["auc_beats_chance"] = _auc_beats_chance(facts["figures"], naming)
    predictions = tables[SELECTED]
    facts["pools_auc"] = predictions is not None and pools_auc(predictions)
    return facts, in_row_order(predictions)


def _auc_beats_chance(figures: list[Any], naming: Naming) -> bool:
    """That of the positive class if there is one, and else the mean of the classes."""
    target = ALL_CLASSES if naming.positive is None else str(naming.positive)
    wanted = SELECTED, target, "auc"
    return any(
        (each["model"], each["target"], each["figure"]) == wanted and each["low"] > 0.5 for each in figures
    )


def _figures(data: StudyData, tested: Tested, predictions: pd.DataFrame | None, naming: Naming) -> list[Any]:
    # The figures of the folds that happened to work would flatter.
    if predictions is None or len(predictions) < len(tested.folds.rows) or data.target.values is None:
        return []
    has_classes = naming.classes is not None
    table = figures_on(predictions, tested.folds, has_classes, naming.positive, naming.targets[0])
    figures: list[Any] = table.to_dict("records")

    # Where the score is one of the figures, both show the same interval.
    estimate = tested.estimate
    name, sign = _FIGURE_OF_SCORER.get(estimate.scoring.name, ("", 1))
    is_single = table["target"].nunique() == 1
    for figure in figures:
        is_whole = is_single or figure["target"] in (ALL_CLASSES, str(naming.positive))
        if (
            is_whole
            and figure["figure"] == name
            and np.isclose(figure["value"], sign * estimate.score, 1e-9, 0)
        ):
            figure["low"], figure["high"] = sorted(sign * end for end in estimate.interval())
    return figures


def errors_of(data: StudyData, tested: dict[str, Tested]) -> dict[str, float]:
    """The RMSE or the error rate of each model and of chance, if the scorer reads predictions."""
    first = next(iter(tested.values()))
    if first.estimate.scoring.method != "predict":
        return {}
    metric, perfect = (RMSE, 0) if data.target.classes is None else ("accuracy", 1)
    scoring = data.overall(Scoring(data.model, metric, data.target, first.folds))
    scores = {name: scores_of(scoring, each.results)[0] for name, each in tested.items()}
    scores["chance"] = chance_score(data, scoring, None)
    return {name: perfect - score for name, score in scores.items()}
