"""The job of most studies: fit an estimator on the training rows, and have it answer for the test rows."""

import gc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.blueprints import blueprint_of
from deap_fs._utils.compile_clock import compile_clock
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.frames import take_rows
from deap_fs._utils.seeding import seeded
from deap_fs.evolution.adoption import Change, EarlierDefaults
from deap_fs.evolution.generation import Observer
from deap_fs.problems.task import take_params
from deap_fs.studies.core.answers import answers_of
from deap_fs.studies.core.choices import chosen_by, fixed_in
from deap_fs.studies.core.clock import working_time
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import described, search_in
from deap_fs.studies.core.fixed_folds import cut_fixed_folds
from deap_fs.studies.core.jobs import Job, JobResult
from deap_fs.studies.core.kinds import kind_of
from deap_fs.studies.core.packing import packed
from deap_fs.studies.core.replicates import keep_groups_whole
from deap_fs.studies.core.search_check import Probes, keep_probes
from deap_fs.studies.core.users_code import may_draw_globally
from deap_fs.tracking.fit_log import RunFacts, given_settings
from deap_fs.tracking.search_log import SearchLogger
from deap_fs.validation.routing import fit_arguments, fit_model
from deap_fs.validation.scoring import Scoring

_CELLS_TO_COLLECT = 2_000_000


@dataclass
class FitResult(JobResult):
    """What a fitted model answered and chose."""

    response: list[list[float]] | None = None
    search_score: float = np.nan
    #: The columns of each subset that the model uses, as positions in `features`; none for a network.
    subsets: list[list[int]] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    #: The positions in `features` of those that were required or excluded.
    fixed: list[int] = field(default_factory=list)
    #: A resumed study checks itself with these.
    probes: Probes | None = None
    #: What `answers_of` gave for the test rows, each array packed. A journal before format 4 has none.
    answers: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class FitJob(Job[FitResult]):
    """One model on one split. Its `labels` are the first columns of its row in the table."""

    model: Any
    train: Array
    test: Array
    seed: int
    #: For a permutation test, the rows whose targets take the place of the true ones.
    order: Array | None = None
    #: A baseline's searches are left out of the logs and the curves.
    is_baseline: bool = False
    #: A fit with observers runs in the caller's process.
    observers: tuple[Observer, ...] = ()
    #: The defaults that have changed since the study's journal began. Its searches keep the earlier ones.
    changed_defaults: tuple[Change, ...] = ()
    keeps_probes: bool = False
    #: Whether its result has the `answers` too, and not only what the scorer reads.
    keeps_answers: bool = False
    #: Another number gives other draws from the global generators, and leaves all else as it was.
    attempt: int = 0
    #: The metric under which MLflow shows its score on the test rows.
    score_name: str = "held_out_score"
    #: The user's arguments for its fit, if they are not those that the study was given.
    fit_params: dict[str, Any] | None = None

    @property
    def runs_in_caller(self) -> bool:
        return bool(self.observers)

    def new_result(self) -> FitResult:
        return FitResult()

    def rows_fingerprint(self) -> str:
        return fingerprint(self.train, self.test)

    def global_seed(self, data: StudyData) -> int | None:
        if may_draw_globally([self.model, data.scoring]):
            return self.seed + self.attempt
        return None

    def run_facts(self, data: StudyData, result: FitResult) -> RunFacts | None:
        if self.is_baseline:
            return None
        settings = {name: value for name, value in described(self.model).items() if value is not None}
        search = search_in(self.model)[1]
        if search is not None:
            settings |= given_settings(search.strategy, search.budget, self.seed)
        scores = {}
        if not self._lacks_spread(data):
            scores[self.score_name] = self.score(data, result)
        return RunFacts(scores, data.reference, settings, self.recipe(data))

    def _lacks_spread(self, data: StudyData) -> bool:
        """Whether one test row is to be scored by a metric such as R², which would then always be 0."""
        if len(self.test) > 1 or data.target.classes is not None:
            return False
        return not data.scoring_on(None).scorer.is_loss

    def recipe(self, data: StudyData) -> dict[str, Any]:
        """What `rerun` needs to fit the model again on the study's data."""
        return {
            "model": blueprint_of(self.model),
            "fit_seed": self.seed,
            "study_data": data.fingerprint,
            "train": self.train,
        }

    def run(self, data: StudyData, logger: SearchLogger) -> FitResult:
        if data.columns.rows * data.columns.count > _CELLS_TO_COLLECT:
            gc.collect()  # a finished search is a cycle of references, and holds copies of its table
        result = FitResult()
        observers = list(self.observers)
        if not self.is_baseline:
            observers.insert(0, logger)
        if self.changed_defaults:
            observers.append(EarlierDefaults(list(self.changed_defaults)))
        if self.keeps_probes:
            observers.append(partial(keep_probes, result))

        search = search_in(self.model)[1]
        if search is not None and kind_of(search).has_kernels:
            compile_clock().listen()
        started = working_time()
        model = self._fitted(data, observers)
        result.seconds = working_time() - started
        self.examine(model, data, result)
        result.search_score = float(getattr(search_in(model)[1], "search_score_", np.nan))
        return result

    def _fitted(self, data: StudyData, observers: list[Observer]) -> Any:
        model = seeded(self.model, self.seed)
        prefix, search = search_in(model)
        X = self.inputs(data, self.train)
        target = data.shuffled(self.order).take(self.train)
        groups = None
        if data.groups is not None:
            groups = data.groups[self.train]
        arguments = take_params(self.own_arguments(data), self.train, data.columns.rows)
        if search is not None:
            arguments[f"{prefix}observers"] = observers
            cut_fixed_folds(search, self.train, data.columns.rows)
        elif groups is not None:
            keep_groups_whole(model, X, target.y, groups, self.seed)
        with config_context(enable_metadata_routing=False):  # the arguments go by the name of their step
            return fit_model(model, X, target.y, fit_arguments(model, target.weights, groups) | arguments)

    def own_arguments(self, data: StudyData) -> dict[str, Any]:
        """The user's arguments for this model's fit. A plain baseline has no use for them."""
        if self.fit_params is not None:
            return self.fit_params
        if data.fit_params_by_model:
            return dict(data.fit_params_by_model.get(self.labels.get("model", ""), {}))
        if search_in(self.model)[1] is None:
            return {}
        return data.fit_params

    def inputs(self, data: StudyData, rows: Array) -> Data:
        return take_rows(data.X, rows)

    def own_scoring(self, data: StudyData) -> Scoring:
        """It goes by the model's own methods, since one has probabilities where another has a margin."""
        return Scoring(self.model, data.scoring, data.shuffled(self.order), None)

    def examine(self, model: Any, data: StudyData, result: FitResult) -> None:
        """Note what the fitted model answers for the test rows, and what it chose."""
        scoring = self.own_scoring(data)
        answers = {}
        if self.keeps_answers:
            answers = answers_of(model, self.inputs(data, self.test), data.target)
        response = answers.get(scoring.method or "")
        if response is None:
            response = scoring.respond(model, self.inputs(data, self.test), self.test)
        result.response = response.astype(float).tolist()
        result.answers = {method: packed(each) for method, each in answers.items()}
        result.features, result.subsets = chosen_by(model, data.columns.names)
        result.fixed = fixed_in(model)

    def score(self, data: StudyData, result: FitResult) -> float:
        """The score on its own test rows. It is NaN if the fit failed, or if they cannot carry the metric."""
        if result.response is not None:
            with suppress(ValueError):
                folds = data.folds([(self.train, self.test)], 0)
                return data.scoring_on(folds, self.order).of_responses([np.array(result.response)])
        return np.nan


def own_scores(data: StudyData, jobs: Sequence[FitJob], results: Sequence[FitResult]) -> list[float]:
    """The score of each job on its own test rows."""
    return [job.score(data, result) for job, result in zip(jobs, results, strict=True)]


def responses_of(results: Sequence[FitResult]) -> list[Array] | None:
    """What each fit answered, or None if any failed."""
    if any(result.response is None for result in results):
        return None
    return [np.array(result.response) for result in results]


def scores_of(scoring: Scoring, results: Sequence[FitResult]) -> tuple[float, Array]:
    """The score over all the folds, and that on each. They are NaN if any fit failed."""
    responses = responses_of(results)
    if not responses:
        return np.nan, np.full(len(results), np.nan)
    return scoring.of_responses(responses), scoring.by_fold(responses)
