"""One fit of a study: what is asked of a worker, and what it gives back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.seeding import seeded
from deap_fs.estimators.searching import SearchingEstimator
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.generation import Generation, Observer
from deap_fs.evolution.strategies.names import as_strategy
from deap_fs.problems.fitting import take_rows
from deap_fs.studies.core.choices import chosen_by, fixed_in
from deap_fs.studies.core.replicates import fit_with_groups
from deap_fs.tracking.automatic import autolog_suspended
from deap_fs.tracking.search_log import SearchLog, SearchLogger
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds, group_numbers
from deap_fs.validation.ordered_folds import are_forward
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target


class Pruned(Exception):
    """Raised by an observer to end a fit that shows no promise."""


def search_in(model: Any) -> tuple[str, Any]:
    """The prefix of the parameters of the estimator that searches, and that estimator; or "" and None."""
    for name, step in model.steps if isinstance(model, Pipeline) else [("", model)]:
        if isinstance(step, SearchingEstimator):
            return name and f"{name}__", step
    return "", None


class StudyData:
    """The data of a study, and how its fits are scored. Each worker gets it once."""

    def __init__(self, model: Any, X: Data, y: Any, groups: Any, scoring: Any) -> None:
        self.columns = columns = Columns(X)
        self.model, self.X = model, columns.data
        self.target = Target.of(model, y, columns.rows)
        self.groups = group_numbers(groups, columns.rows)
        self.fingerprint = columns.fingerprint(self.target.y, self.groups)
        self.pools_few_groups = True
        own = getattr(search_in(model)[1], "scoring", None)
        self.scoring = scoring or own or ("accuracy" if is_classifier(model) else "r2")

    def folds(self, cv: Any, seed: int, order: Array | None = None) -> Folds:
        if cv is None:
            raise ValueError("cv=None holds no rows out.")
        folds = Folds(cv, self.X, self.shuffled(order), self.groups, seed)
        folds.ordered = are_forward(folds)
        folds.pools_few_groups = self.pools_few_groups
        return folds

    def judge(self, folds: Folds | None, order: Array | None = None) -> Scoring:
        return Scoring(self.model, self.scoring, self.shuffled(order), folds)

    def shuffled(self, order: Array | None) -> Target:
        target = self.target
        if order is None:
            return target
        return replace(
            target, y=target.y[order], values=None if target.values is None else target.values[order]
        )

    def score(self, fit: "FitJob", outcome: "JobResult") -> float:
        """Of one fit on its own test rows; NaN if it failed, or if they cannot carry the metric."""
        if outcome.response is not None:
            with suppress(ValueError):
                judge = self.judge(self.folds([(fit.train, fit.test)], 0), fit.order)
                return judge.of_responses([np.array(outcome.response)])
        return np.nan


@dataclass(frozen=True)
class FitJob:
    """`labels` name it within its study, and are its row's first columns."""

    labels: dict[str, Any]
    model: Any
    train: Array
    test: Array
    seed: int
    #: For a permutation test, the rows whose targets take the place of the true ones.
    order: Array | None = None
    #: A baseline's searches are left out of the logs and the curves.
    is_baseline: bool = False
    #: Whether its time is compared with others', so that it must not include compiling.
    is_timed: bool = False
    #: A fit with observers runs in the caller's process.
    observers: tuple[Observer, ...] = ()

    @property
    def key(self) -> str:
        return fingerprint(np.array([repr(self.labels)]))

    def inputs(self, material: StudyData, rows: Array) -> Data:
        return take_rows(material.X, rows)

    def respondent(self, material: StudyData) -> Scoring:
        """By its own model's methods, since one has probabilities where another has a margin."""
        return Scoring(self.model, material.scoring, material.shuffled(self.order), None)

    def examine(self, model: Any, material: StudyData, outcome: "JobResult") -> None:
        """Note what the fitted model answers for the test rows, and what it chose."""
        response = self.respondent(material).respond(model, self.inputs(material, self.test), self.test)
        outcome.response = response.astype(float).tolist()
        outcome.features, outcome.subsets = chosen_by(model, material.columns.names)
        outcome.fixed = fixed_in(model)


@dataclass
class JobResult:
    """In plain values. `status` is "finished", "failed" or "pruned"."""

    status: str = "finished"
    error: str = ""
    seconds: float = 0.0
    response: list[list[float]] | None = None
    search_score: float = np.nan
    #: The columns of each subset that the model uses, as positions in `features`; none for a network.
    subsets: list[list[int]] = field(default_factory=list)
    transcripts: list[SearchLog] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    #: The positions in `features` of those that were required or excluded.
    fixed: list[int] = field(default_factory=list)
    #: Whatever else a kind of fit notes.
    measures: dict[str, float] = field(default_factory=dict)


def responses_of(outcomes: Sequence[JobResult]) -> list[Array] | None:
    return (
        None
        if any(outcome.response is None for outcome in outcomes)
        else [np.array(outcome.response) for outcome in outcomes]
    )


def scores_of(judge: Scoring, outcomes: Sequence[JobResult]) -> tuple[float, Array]:
    """Over all the folds, and on each; NaN if any failed."""
    if responses := responses_of(outcomes):
        return judge.of_responses(responses), judge.by_fold(responses)
    return np.nan, np.full(len(outcomes), np.nan)


def execute(material: StudyData, fit: FitJob) -> JobResult:
    """Fit the model on the training rows, and have it answer for the test rows."""
    outcome, transcriber, started = JobResult(), SearchLogger(), perf_counter()
    try:
        with without_sklearn_autolog(), autolog_suspended():
            if fit.is_timed:
                _warm_up(material, fit)
                started = perf_counter()
            model = _fitted(material, fit, transcriber)
            outcome.seconds = perf_counter() - started
            fit.examine(model, material, outcome)
        search = search_in(model)[1]
        outcome.search_score = float(getattr(search, "search_score_", np.nan))
    except Exception as error:
        outcome.status = "pruned" if isinstance(error, Pruned) else "failed"
        outcome.error, outcome.seconds = f"{type(error).__name__}: {error}", perf_counter() - started
    outcome.transcripts = [] if fit.is_baseline else transcriber.transcripts
    return outcome


_warmed: set[tuple[str, str]] = set()


def _warm_up(material: StudyData, fit: FitJob) -> None:
    """Two generations of the fit, once a process for each strategy."""

    def stop(generation: Generation) -> None:
        if generation.index:
            raise Pruned

    search = search_in(fit.model)[1]
    if (
        search is not None
        and (key := (material.fingerprint, type(as_strategy(search.strategy)).__name__)) not in _warmed
    ):
        _warmed.add(key)
        with suppress(Pruned):
            _fitted(material, replace(fit, observers=(stop,)), SearchLogger())


def _fitted(material: StudyData, fit: FitJob, transcriber: SearchLogger) -> Any:
    prefix, search = search_in(model := clone(fit.model))
    if search is not None and search.random_state is None:
        search.set_params(random_state=fit.seed)
    model = seeded(model, fit.seed)
    params: dict[str, Any] = {}
    if search is not None:
        params["observers"] = [transcriber, *fit.observers]
        splits_rows = isinstance(search, SubsetSearch) or search.validation_fraction or search.readout_cv
        if material.groups is not None and splits_rows:
            params["groups"] = material.groups[fit.train]
    X, y = fit.inputs(material, fit.train), material.shuffled(fit.order).y[fit.train]
    if search is None and material.groups is not None:
        return fit_with_groups(model, X, y, material.groups[fit.train], fit.seed)
    with config_context(enable_metadata_routing=False):  # the parameters go by the name of their step
        return model.fit(X, y, **{prefix + name: value for name, value in params.items()})
