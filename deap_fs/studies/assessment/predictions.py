"""A model's answers for held-out rows, as one table."""

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.studies.core.answers import DECISIONS, PREDICT, PROBABILITIES, completed
from deap_fs.studies.core.appraisal import Tested
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.fits import FitResult
from deap_fs.studies.core.models import row_labels
from deap_fs.studies.core.packing import unpacked


def predictions_of(
    data: StudyData, tested: Tested, targets: list[str], known: Array | None
) -> pd.DataFrame | None:
    """A line for each row that a fit answered for, fold by fold. Its index is the row's position in the data.

    `known` are the classes of the training rows. It is None if no fit has predictions.
    """
    by_fold = [_answers(result, tested.estimate.scoring.method) for result in tested.results]
    by_fold_number = {fold: each for fold, each in enumerate(by_fold) if each}
    if not by_fold_number:
        return None
    answers = {
        method: np.concatenate([each[method] for each in by_fold_number.values()])
        for method in set.intersection(*map(set, by_fold_number.values()))
    }
    folds = np.arange(len(by_fold)).repeat(tested.folds.sizes)
    is_answered = np.isin(folds, list(by_fold_number))
    rows = tested.folds.rows[is_answered]
    target = data.target.take(rows)

    columns = {"row": np.array(row_labels(data))[rows], "fold": folds[is_answered]}
    if target.classes is None:
        columns |= _outputs(target.y if target.values is None else target.values, answers[PREDICT], targets)
    else:
        assert known is not None
        columns["observed"] = target.classes[target.values]
        columns["predicted"] = target.classes.take(answers[PREDICT][:, 0].astype(int))
        columns |= _scores(answers, target.classes, known)
    if target.weights is not None:
        columns["weight"] = target.weights
    return pd.DataFrame(columns, index=rows)


def in_row_order(predictions: pd.DataFrame | None) -> pd.DataFrame | None:
    if predictions is None:
        return None
    return predictions.sort_index(kind="stable").reset_index(drop=True)


def _answers(result: FitResult, method: str | None) -> dict[str, Array]:
    """A journal before format 4 has only what the scorer's `method` gave."""
    if result.answers:
        return {name: unpacked(each) for name, each in result.answers.items()}
    if result.response is None or method not in (PREDICT, PROBABILITIES, DECISIONS):
        return {}
    return completed({method: np.array(result.response)})


def _outputs(observed: Array, predicted: Array, targets: list[str]) -> dict[str, Array]:
    columns = {}
    for output, name in enumerate(targets):
        suffix = f"_{name}" if len(targets) > 1 else ""
        columns[f"observed{suffix}"] = observed[:, output]
        columns[f"predicted{suffix}"] = predicted[:, output].astype(observed.dtype)
    return columns


def _scores(answers: dict[str, Array], classes: Array, known: Array) -> dict[str, Array]:
    method = PROBABILITIES if PROBABILITIES in answers else DECISIONS
    if method not in answers:
        return {}
    scores = answers[method]
    if scores.shape[1] == 1:
        return {"score": scores[:, 0]}
    prefix = "probability" if method == PROBABILITIES else "score"
    return {f"{prefix}_{label}": scores[:, classes.searchsorted(label)] for label in known}
