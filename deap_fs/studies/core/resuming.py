"""Checks a journal's fits against today's objective, and has the missing fits follow the stored ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.workers import Workers
from deap_fs.evolution.adoption import STRATEGY, Change, EarlierDefaults, Preparer, adopt, changes_between
from deap_fs.evolution.generation import Generation
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.verification import PROBES, fitness_mismatch, mismatch, sample_of
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import search_in
from deap_fs.studies.core.fits import FitJob, FitResult, execute
from deap_fs.studies.core.jobs import Pruned
from deap_fs.studies.core.journal import Entry, Journal
from deap_fs.tracking.checkpoint import other_objective

#: The packages whose objects are told apart by their settings alone.
_KNOWN_PACKAGES = {"builtins", "deap_fs", "numpy", "pandas", "pathlib", "scipy", "sklearn"}
#: Without probes, one genome of each of this many fits stands for a user's objective.
_FITS_WITHOUT_PROBES = 5
_SAMPLES_OF_NOISE = 3


@dataclass
class _Findings:
    #: How the stored fit differs from today's, if it does.
    mismatch: str | None = None
    #: The defaults of its search that have changed since.
    changes: list[Change] = field(default_factory=list)


class Resumption:
    """What a study has learnt from its journal about each of its models."""

    def __init__(self, journal: Journal, workers: Workers) -> None:
        self._journal = journal
        self._workers = workers
        #: By the model's `id`. The model is kept too, so that no other takes that id.
        self._checked: dict[int, tuple[Any, list[Change]]] = {}

    def check(self, stored: Iterable[tuple[FitJob, Entry]]) -> None:
        """Refuse the journal if one of the models of these fits no longer gives what is stored."""
        pairs = list(stored)
        # The baselines are made of the model's own parts, so they need no check where it gets one.
        telling = [(fit, entry) for fit, entry in pairs if not fit.is_baseline] or pairs
        models = {id(fit.model): fit.model for fit, _ in telling}
        by_model: dict[int, list[tuple[FitJob, Entry]]] = {}
        for fit, entry in telling:
            if id(fit.model) not in self._checked:
                again = replace(self._journal.with_stored_defaults(fit), observers=(), is_timed=False)
                by_model.setdefault(id(fit.model), []).append((again, entry))

        keys = list(by_model)
        check = partial(_check_model, tolerance=self._journal.tolerance)
        for position, findings in self._workers.each(check, list(by_model.values())):
            if isinstance(findings, Exception):
                raise findings
            if findings.mismatch:
                raise other_objective(self._journal.folder, findings.mismatch)
            self._checked[keys[position]] = models[keys[position]], findings.changes

    def job_for(self, fit: FitJob) -> "Job":
        """A model of which no search is stored follows all the others."""
        if id(fit.model) in self._checked:
            changes = self._checked[id(fit.model)][1]
        else:
            changes = [change for _, each in self._checked.values() for change in each]
        return Job(self._journal.with_stored_defaults(fit), changes, keeps_probes=_is_users_search(fit))


@dataclass(frozen=True)
class Job:
    """A fit that has to run, with the defaults that the journal's searches had."""

    fit: FitJob
    changes: Sequence[Change] = ()
    keeps_probes: bool = False


def run_job(data: StudyData, job: Job) -> Entry:
    observers = list(job.fit.observers)
    keeper = _ProbeKeeper()
    if job.changes:
        observers.append(EarlierDefaults(list(job.changes)))
    if job.keeps_probes:
        observers.append(keeper)
    return Entry(execute(data, replace(job.fit, observers=tuple(observers))), keeper.probes)


class _ProbeKeeper:
    def __init__(self) -> None:
        self.probes: dict[str, list[Any]] | None = None

    def __call__(self, generation: Generation) -> None:
        if self.probes is None:
            sample = sample_of(Population(generation.population, generation.population_fitness), PROBES)
            self.probes = {"genomes": (sample.genomes * 1).tolist(), "fitness": sample.fitness.tolist()}


def _check_model(data: StudyData, stored: list[tuple[FitJob, Entry]], tolerance: float | None) -> _Findings:
    """Evaluate genomes of its stored searches again. A user's code that no fitness runs needs a whole fit."""
    findings = _Findings()
    fit, entry = stored[0]
    searched = bool(entry.result.transcripts) and search_in(fit.model)[1] is not None
    if searched:
        lacks_probes = _is_users_search(fit) and entry.probes is None
        for each in stored[: _FITS_WITHOUT_PROBES if lacks_probes else 1]:
            found = _check_search(data, *each, tolerance)
            if found.mismatch:
                return found
            findings.changes += found.changes
    unchecked = _parts_beyond_search(data, fit) if searched else _parts(data, fit)
    if entry.result.status == "finished" and _holds_users_code(unchecked):
        findings.mismatch = _check_answers(data, Job(fit, findings.changes), entry, tolerance)
    return findings


@dataclass
class _SearchCheck(Preparer):
    """Looks at a fit's first search as soon as it is set up, and then ends the fit."""

    entry: Entry
    tolerance: float | None
    findings: _Findings | None = None

    def prepare(self, search: Search) -> None:
        transcript = self.entry.result.transcripts[0]
        problem = search.problem
        # The study's settings are the same, so what differs here was left to a default.
        changes = [
            change
            for change in changes_between(transcript.parameters, search.parameters)
            if change.name.startswith(STRATEGY) or change.name in problem.decisions
        ]
        adopt(search, changes, {})
        best_fitness = transcript.records[-1]["fitness_best_so_far"]
        stored = Population(problem.genome_of(transcript.best)[None], np.array([best_fitness]))
        if probes := self.entry.probes:
            stored = stored + Population(problem.space.matrix(probes["genomes"]), np.array(probes["fitness"]))
        self.findings = _Findings(
            fitness_mismatch(search, stored, transcript.records, self.tolerance), changes
        )
        raise Pruned


def _check_search(data: StudyData, fit: FitJob, entry: Entry, tolerance: float | None) -> _Findings:
    check = _SearchCheck(entry, tolerance)
    result = execute(data, replace(fit, observers=(check,)))
    if check.findings is None and tolerance != np.inf:
        return _Findings(_now_fails(fit, result))
    return check.findings or _Findings()


def _check_answers(data: StudyData, job: Job, entry: Entry, tolerance: float | None) -> str | None:
    stored = _answers(entry.result)
    failures = []

    def answer_again() -> Array:
        result = run_job(data, job).result
        if result.status != "finished":
            failures.append(result)
        answers = _answers(result)
        return answers if answers.shape == stored.shape else np.full(stored.shape, np.nan)

    spread = float(np.ptp(stored[np.abs(stored) < 1e100])) if len(stored) > 1 else 0.0
    pair = mismatch(stored, answer_again, tolerance, spread=spread, samples=_SAMPLES_OF_NOISE)
    if pair and failures:
        return _now_fails(job.fit, failures[0])
    return pair and f"the fit {job.fit.labels} gave {pair[0]:.8g} and now gives {pair[1]:.8g}"


def _now_fails(fit: FitJob, result: FitResult) -> str:
    return f"the fit {fit.labels} had finished, and now fails ({result.error})"


def _answers(result: FitResult) -> Array:
    """What a fit answered for its test rows, or else the columns that it chose."""
    rows = result.subsets if result.response is None else result.response
    return np.array([value for row in rows for value in row], dtype=float)


def _is_users_search(fit: FitJob) -> bool:
    search = search_in(fit.model)[1]
    return search is not None and _holds_users_code(list(search.get_params().values()))


def _parts(data: StudyData, fit: FitJob) -> list[Any]:
    return [fit.model, *fit.model.get_params().values(), *_stored_scorer(data)]


def _parts_beyond_search(data: StudyData, fit: FitJob) -> list[Any]:
    """The steps behind the search, and a scorer other than its own."""
    prefix, search = search_in(fit.model)
    parts = [each for each in _stored_scorer(data) if each is not getattr(search, "scoring", None)]
    if prefix:
        names = [name for name, _ in fit.model.steps]
        for _, step in fit.model.steps[names.index(prefix.removesuffix("__")) + 1 :]:
            parts += [step, *(step.get_params().values() if hasattr(step, "get_params") else ())]
    return parts


def _stored_scorer(data: StudyData) -> list[Any]:
    """The study's scorer, if the journal holds its scores. Of most, it holds only the predictions."""
    needs_model = callable(data.scoring) and not hasattr(data.scoring, "_score_func")
    return [data.scoring] if needs_model else []


def _holds_users_code(value: Any) -> bool:
    if isinstance(value, Mapping):
        return _holds_users_code(list(value.values()))
    if isinstance(value, list | tuple):
        return any(map(_holds_users_code, value))
    if isinstance(value, partial):
        return _holds_users_code([value.func, value.args, value.keywords])
    if hasattr(value, "_score_func"):  # made by `make_scorer`
        return _holds_users_code(value._score_func)
    module = getattr(value, "__module__", None) or type(value).__module__
    return str(module).partition(".")[0] not in _KNOWN_PACKAGES
