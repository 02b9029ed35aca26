"""Checks a journal's fits against today's objective, and has the missing fits follow the stored ones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from sklearn.base import clone

from deap_fs._utils.arrays import Array
from deap_fs._utils.plain import plain
from deap_fs._utils.private_names import scorer_parts
from deap_fs._utils.workers import Workers
from deap_fs.evolution.adoption import Change, same
from deap_fs.evolution.verification import mismatch
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import search_in, steps_around
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.jobs import execute
from deap_fs.studies.core.journal import Journal
from deap_fs.studies.core.runner import Resumption
from deap_fs.studies.core.search_check import Findings, SearchCheck
from deap_fs.studies.core.users_code import holds_users_code
from deap_fs.tracking.checkpoint import other_objective
from deap_fs.tracking.defaults import as_argument

#: Without probes, one genome of each of this many fits stands for a user's objective.
_FITS_WITHOUT_PROBES = 5
_SAMPLES_OF_NOISE = 3


class FitResumption(Resumption):
    """What a study has learnt from its journal about each of its models."""

    def __init__(self, journal: Journal, workers: Workers) -> None:
        super().__init__(journal, workers)
        #: By the model's `id`. The model is kept too, so that no other takes that id.
        self._checked: dict[int, tuple[Any, list[Change]]] = {}

    def check(self, stored: Sequence[tuple[FitJob, FitResult]]) -> None:
        """Refuse the journal if one of the models of these jobs no longer gives what is stored."""
        # The baselines are made of the model's own parts, so they need no check where it gets one.
        telling = [(job, result) for job, result in stored if not job.is_baseline] or stored
        models = {id(job.model): job.model for job, _ in telling}
        by_model: dict[int, list[tuple[FitJob, FitResult]]] = {}
        for job, result in telling:
            if id(job.model) not in self._checked:
                again = replace(self._with_stored_defaults(job), observers=())
                by_model.setdefault(id(job.model), []).append((again, result))

        keys = list(by_model)
        check = partial(_check_model, tolerance=self.journal.tolerance)
        for position, findings in self.workers.each(check, list(by_model.values())):
            if isinstance(findings, Exception):
                raise findings
            if findings.mismatch:
                raise other_objective(self.journal.folder, findings.mismatch)
            key = keys[position]
            self._checked[key] = (models[key], findings.changes)

    def adapted(self, job: FitJob) -> FitJob:
        """The job under the journal's defaults. A model of which no search is stored follows the others."""
        if id(job.model) in self._checked:
            changes = self._checked[id(job.model)][1]
        else:
            changes = [change for _, each in self._checked.values() for change in each]
        keeps_probes = _is_users_search(job)
        job = self._with_stored_defaults(job)
        return replace(job, changed_defaults=tuple(changes), keeps_probes=keeps_probes)

    def _with_stored_defaults(self, job: FitJob) -> FitJob:
        """`job`, with its model's parameters at the defaults that they had when the study began."""
        if not self.journal.changed_defaults:
            return job
        model = clone(job.model)
        for part in (model, *model.get_params().values()):
            for (kind, parameter), change in self.journal.changed_defaults.items():
                if type(part).__name__ == kind and same(plain(getattr(part, parameter)), change.present):
                    part.set_params(**{parameter: as_argument(change.stored)})
        return replace(job, model=model)


def _check_model(
    data: StudyData, stored: list[tuple[FitJob, FitResult]], tolerance: float | None
) -> Findings:
    """Evaluate genomes of its stored searches again. A user's code that no fitness runs needs a whole fit."""
    findings = Findings()
    job, result = stored[0]
    unchecked = [job.model, *_stored_scorer(data)]
    if result.search_logs and search_in(job.model)[1] is not None:
        unchecked = _parts_beyond_search(data, job)
        lacks_probes = _is_users_search(job) and result.probes is None
        for each in stored[: _FITS_WITHOUT_PROBES if lacks_probes else 1]:
            found = _check_search(data, *each, tolerance)
            if found.mismatch:
                return found
            findings.changes += found.changes
    if result.status == "finished" and holds_users_code(unchecked):
        job = replace(job, changed_defaults=tuple(findings.changes))
        findings.mismatch = _check_answers(data, job, result, tolerance)
    return findings


def _check_search(data: StudyData, job: FitJob, stored: FitResult, tolerance: float | None) -> Findings:
    check = SearchCheck(stored.search_logs[0], stored.probes, tolerance)
    result = execute(data, replace(job, observers=(check,)))
    if check.findings is None and tolerance != np.inf:
        return Findings(_now_fails(job, result))
    return check.findings or Findings()


def _check_answers(data: StudyData, job: FitJob, stored: FitResult, tolerance: float | None) -> str | None:
    expected = _answers(stored)
    failures = []
    attempts = count()

    def answer_again() -> Array:
        result = execute(data, replace(job, attempt=next(attempts)))
        if result.status != "finished":
            failures.append(result)
        answers = _answers(result)
        if answers.shape != expected.shape:
            return np.full(expected.shape, np.nan)
        return answers

    spread = 0.0
    if len(expected) > 1:
        spread = float(np.ptp(expected[np.abs(expected) < 1e100]))
    pair = mismatch(expected, answer_again, tolerance, spread=spread, samples=_SAMPLES_OF_NOISE)
    if pair is None:
        return None
    if failures:
        return _now_fails(job, failures[0])
    return f"the fit {job.labels} gave {pair[0]:.8g} and now gives {pair[1]:.8g}"


def _now_fails(job: FitJob, result: FitResult) -> str:
    return f"the fit {job.labels} had finished, and now fails ({result.error})"


def _answers(result: FitResult) -> Array:
    """What a fit answered for its test rows, or else the columns that it chose."""
    rows = result.subsets if result.response is None else result.response
    return np.array([value for row in rows for value in row], dtype=float)


def _is_users_search(job: FitJob) -> bool:
    search = search_in(job.model)[1]
    return search is not None and holds_users_code(search.get_params(deep=False))


def _parts_beyond_search(data: StudyData, job: FitJob) -> list[Any]:
    """The steps behind the search, and a scorer other than its own."""
    search = search_in(job.model)[1]
    parts = [each for each in _stored_scorer(data) if each is not getattr(search, "scoring", None)]
    return parts + steps_around(job.model)[1]


def _stored_scorer(data: StudyData) -> list[Any]:
    """The study's scorer, if the journal holds its scores. Of most, it holds only the predictions."""
    if callable(data.scoring) and not scorer_parts(data.scoring):
        return [data.scoring]
    return []
