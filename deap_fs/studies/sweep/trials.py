"""The candidates that a sweep has tried."""

from dataclasses import dataclass
from typing import Any

from deap_fs.studies.core.fits import FitJob, FitResult, own_scores
from deap_fs.studies.core.horizons import Horizons
from deap_fs.studies.core.runner import Runner
from deap_fs.studies.core.seeds import fit_seed
from deap_fs.studies.core.splits import Split
from deap_fs.studies.sweep.space import Labeller, with_params


@dataclass
class Trials:
    """The candidates of a sweep so far, with their jobs, results and validation scores."""

    runner: Runner
    model: Any
    splits: list[Split]
    seed: int
    label: Labeller
    horizons: Horizons

    def __post_init__(self) -> None:
        self.candidates: list[dict[str, Any]] = []
        self.jobs: list[FitJob] = []
        self.results: list[FitResult] = []
        self.scores: list[float] = []

    def plan(self, params: dict[str, Any]) -> list[FitJob]:
        """Add a candidate, and return its job for each repeat."""
        labels = {"candidate": len(self.candidates)}
        labels |= {name: self.label(name, value) for name, value in params.items()}
        model = self.horizons.given_to(with_params(self.model, params))
        self.candidates.append(params)
        return [
            FitJob(labels | {"repeat": repeat}, model, *split, fit_seed(self.seed, repeat))
            for repeat, split in enumerate(self.splits)
        ]

    def run(self, jobs: list[FitJob]) -> tuple[list[FitResult], list[float]]:
        results = self.runner.run(jobs)
        scores = own_scores(self.runner.data, jobs, results)
        self.jobs += jobs
        self.results += results
        self.scores += scores
        return results, scores

    def skip(self, jobs: list[FitJob]) -> None:
        self.runner.bar.advance(len(jobs))
