"""One fit of a study: what is asked of a worker, and what it gives back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.seeding import seeded
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.generation import Generation, Observer
from deap_fs.evolution.strategies.names import as_strategy
from deap_fs.problems.fitting import take_rows
from deap_fs.studies.core.choices import chosen_by, fixed_in
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import search_in
from deap_fs.studies.core.jobs import Pruned
from deap_fs.studies.core.replicates import fit_with_groups
from deap_fs.tracking.automatic import autolog_suspended
from deap_fs.tracking.search_log import SearchLog, SearchLogger
from deap_fs.validation.scoring import Scoring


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

    def inputs(self, data: StudyData, rows: Array) -> Data:
        return take_rows(data.X, rows)

    def respondent(self, data: StudyData) -> Scoring:
        """By its own model's methods, since one has probabilities where another has a margin."""
        return Scoring(self.model, data.scoring, data.shuffled(self.order), None)

    def score(self, data: StudyData, result: "FitResult") -> float:
        """The score on its own test rows. It is NaN if the fit failed, or if they cannot carry the metric."""
        if result.response is not None:
            with suppress(ValueError):
                folds = data.folds([(self.train, self.test)], 0)
                return data.scoring_on(folds, self.order).of_responses([np.array(result.response)])
        return np.nan

    def examine(self, model: Any, data: StudyData, result: "FitResult") -> None:
        """Note what the fitted model answers for the test rows, and what it chose."""
        response = self.respondent(data).respond(model, self.inputs(data, self.test), self.test)
        result.response = response.astype(float).tolist()
        result.features, result.subsets = chosen_by(model, data.columns.names)
        result.fixed = fixed_in(model)


@dataclass
class FitResult:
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


def responses_of(results: Sequence[FitResult]) -> list[Array] | None:
    return (
        None
        if any(result.response is None for result in results)
        else [np.array(result.response) for result in results]
    )


def scores_of(judge: Scoring, results: Sequence[FitResult]) -> tuple[float, Array]:
    """Over all the folds, and on each; NaN if any failed."""
    if responses := responses_of(results):
        return judge.of_responses(responses), judge.by_fold(responses)
    return np.nan, np.full(len(results), np.nan)


def execute(data: StudyData, fit: FitJob) -> FitResult:
    """Fit the model on the training rows, and have it answer for the test rows."""
    result, transcriber, started = FitResult(), SearchLogger(), perf_counter()
    try:
        with without_sklearn_autolog(), autolog_suspended():
            if fit.is_timed:
                _warm_up(data, fit)
                started = perf_counter()
            model = _fitted(data, fit, transcriber)
            result.seconds = perf_counter() - started
            fit.examine(model, data, result)
        search = search_in(model)[1]
        result.search_score = float(getattr(search, "search_score_", np.nan))
    except Exception as error:
        result.status = "pruned" if isinstance(error, Pruned) else "failed"
        result.error, result.seconds = f"{type(error).__name__}: {error}", perf_counter() - started
    result.transcripts = [] if fit.is_baseline else transcriber.transcripts
    return result


_warmed: set[tuple[str, str]] = set()


def _warm_up(data: StudyData, fit: FitJob) -> None:
    """Two generations of the fit, once a process for each strategy."""

    def stop(generation: Generation) -> None:
        if generation.index:
            raise Pruned

    search = search_in(fit.model)[1]
    if (
        search is not None
        and (key := (data.fingerprint, type(as_strategy(search.strategy)).__name__)) not in _warmed
    ):
        _warmed.add(key)
        with suppress(Pruned):
            _fitted(data, replace(fit, observers=(stop,)), SearchLogger())


def _fitted(data: StudyData, fit: FitJob, transcriber: SearchLogger) -> Any:
    prefix, search = search_in(model := clone(fit.model))
    if search is not None and search.random_state is None:
        search.set_params(random_state=fit.seed)
    model = seeded(model, fit.seed)
    params: dict[str, Any] = {}
    if search is not None:
        params["observers"] = [transcriber, *fit.observers]
        splits_rows = isinstance(search, SubsetSearch) or search.validation_fraction or search.readout_cv
        if data.groups is not None and splits_rows:
            params["groups"] = data.groups[fit.train]
    X, y = fit.inputs(data, fit.train), data.shuffled(fit.order).y[fit.train]
    if search is None and data.groups is not None:
        return fit_with_groups(model, X, y, data.groups[fit.train], fit.seed)
    with config_context(enable_metadata_routing=False):  # the parameters go by the name of their step
        return model.fit(X, y, **{prefix + name: value for name, value in params.items()})
