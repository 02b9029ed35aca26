"""A held-out score with all that is needed to judge it: its interval, chance, and the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs.studies.core.chance import chance_score
from deap_fs.studies.core.intervals import Estimate
from deap_fs.studies.core.jobs import FitJob, JobResult, StudyData, responses_of
from deap_fs.studies.core.runner import Runner, fit_seed
from deap_fs.studies.core.splits import validation_of
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring


@dataclass(frozen=True)
class Tested:
    """A model's outcome on each fold, and the score that those give."""

    outcomes: Sequence[JobResult]
    estimate: Estimate

    @classmethod
    def of(cls, material: StudyData, model: Any, folds: Folds, outcomes: Sequence[JobResult]) -> "Tested":
        responses = responses_of(outcomes)
        # Models differ in what they answer with. One that failed may have nothing that the scorer reads.
        scoring = Scoring(model if responses else material.model, material.scoring, material.target, folds)
        return cls(outcomes, Estimate.of(scoring, responses))

    @property
    def folds(self) -> Folds:
        return self.estimate.folds

    @property
    def error(self) -> str:
        return max(outcome.error for outcome in self.outcomes)


def baseline_fits(models: Mapping[str, Any], folds: Folds, seed: int) -> list[FitJob]:
    """Each model on each fold."""
    return [
        FitJob({"baseline": name, "fold": fold}, model, *split, fit_seed(seed, fold), is_baseline=True)
        for name, model in models.items()
        for fold, split in enumerate(folds)
    ]


def tested_baselines(
    material: StudyData, models: Mapping[str, Any], folds: Folds, outcomes: Sequence[JobResult]
) -> dict[str, Tested]:
    """From the outcomes of `baseline_fits`."""
    return {
        name: Tested.of(material, model, folds, outcomes[number * len(folds) :][: len(folds)])
        for number, (name, model) in enumerate(models.items())
    }


def run_baselines(runner: Runner, models: Mapping[str, Any], folds: Folds, seed: int) -> dict[str, Tested]:
    return tested_baselines(runner.material, models, folds, runner.run(baseline_fits(models, folds, seed)))


def appraise(material: StudyData, own: Tested, baselines: Mapping[str, Tested]) -> dict[str, Any]:
    """The facts that a study keeps about its main score."""
    estimate = own.estimate
    scored = {name: each.estimate for name, each in baselines.items() if np.isfinite(each.estimate.score)}
    return {
        "validation": validation_of(own.folds),
        "rows": material.columns.rows,
        "class_counts": _class_counts(material),
        "score": estimate.score,
        "interval": list(estimate.interval()),
        "chance_score": chance_score(material, estimate.scoring, responses_of(own.outcomes)),
        "baselines": {name: each.estimate.score for name, each in baselines.items()},
        "baseline_errors": {name: each.error for name, each in baselines.items() if each.error},
        "not_clearly_beaten": [
            name for name, other in scored.items() if not estimate.is_clearly_above(other)
        ],
    }


def _class_counts(material: StudyData) -> dict[str, int]:
    target = material.target
    if target.classes is None or target.values is None:
        return {}
    return dict(zip(map(str, target.classes), np.bincount(target.values).tolist(), strict=True))
