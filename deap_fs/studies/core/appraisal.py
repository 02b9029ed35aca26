"""A held-out score with all that is needed to judge it: its interval, chance, and the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.studies.core.association import are_associated
from deap_fs.studies.core.chance import chance_score
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.fits import FitJob, FitResult, responses_of
from deap_fs.studies.core.intervals import Estimate
from deap_fs.studies.core.runner import Runner
from deap_fs.studies.core.seeds import fit_seed
from deap_fs.studies.core.splits import validation_of
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring


@dataclass(frozen=True)
class Tested:
    """A model's result on each fold, and the score that those give."""

    results: Sequence[FitResult]
    estimate: Estimate
    #: Why there is no score, if there is none.
    error: str = ""

    @classmethod
    def of(cls, data: StudyData, model: Any, folds: Folds, results: Sequence[FitResult]) -> "Tested":
        responses = responses_of(results)
        # Models differ in what they answer with. One that failed may have nothing that the scorer reads.
        scoring = Scoring(model if responses else data.model, data.scoring, data.target, folds)
        try:
            estimate = Estimate.of(scoring, responses)
            if responses and (overall := data.overall(scoring)) is not scoring:
                estimate = replace(estimate, score=overall.of_responses(responses))
            return cls(results, estimate, max(result.error for result in results))
        except ValueError as error:  # such as a negative prediction under the Poisson deviance
            return cls(results, Estimate.of(scoring, None), f"{type(error).__name__}: {error}")

    @property
    def folds(self) -> Folds:
        return self.estimate.folds


def baseline_fits(models: Mapping[str, Any], folds: Folds, seed: int, **rest: Any) -> list[FitJob]:
    """Each model on each fold."""
    return [
        FitJob(
            {"baseline": name, "fold": fold}, model, *split, fit_seed(seed, fold), is_baseline=True, **rest
        )
        for name, model in models.items()
        for fold, split in enumerate(folds)
    ]


def tested_baselines(
    data: StudyData, models: Mapping[str, Any], folds: Folds, results: Sequence[FitResult]
) -> dict[str, Tested]:
    """From the results of `baseline_fits`."""
    return {
        name: Tested.of(data, model, folds, results[number * len(folds) :][: len(folds)])
        for number, (name, model) in enumerate(models.items())
    }


def run_baselines(runner: Runner, models: Mapping[str, Any], folds: Folds, seed: int) -> dict[str, Tested]:
    return tested_baselines(runner.data, models, folds, runner.run(baseline_fits(models, folds, seed)))


def appraise(data: StudyData, own: Tested, baselines: Mapping[str, Tested]) -> dict[str, Any]:
    """The facts that a study keeps about its main score."""
    estimate = own.estimate
    scored = {name: each.estimate for name, each in baselines.items() if np.isfinite(each.estimate.score)}
    responses = responses_of(own.results)
    if responses and own.error:
        raise ValueError(f"The held-out predictions cannot be scored. {own.error}")
    chance = chance_score(data, data.overall(estimate.scoring), responses)
    return {
        "validation": validation_of(own.folds),
        "rows": data.columns.rows,
        "class_counts": _class_counts(data),
        "score": estimate.score,
        "interval": list(estimate.interval()),
        "chance_score": chance,
        "beats_chance": responses is not None and _beats(chance, estimate, responses),
        "baselines": {name: each.estimate.score for name, each in baselines.items()},
        "baseline_errors": {name: each.error for name, each in baselines.items() if each.error},
        "not_clearly_beaten": [
            name for name, other in scored.items() if not estimate.is_clearly_above(other)
        ],
    }


def _beats(chance: float, estimate: Estimate, responses: Sequence[Array]) -> bool:
    """Whether the score is above chance, and more so than luck explains."""
    if estimate.score <= chance:
        return False
    if estimate.scoring.method is None:  # the scorer has kept the predictions to itself
        return not estimate.interval()[0] <= chance
    return are_associated(estimate.scoring, responses)


def _class_counts(data: StudyData) -> dict[str, int]:
    target = data.target
    if target.classes is None or target.values is None:
        return {}
    counts = np.bincount(target.values, minlength=len(target.classes))
    return dict(zip(map(str, target.classes), counts.tolist(), strict=True))
