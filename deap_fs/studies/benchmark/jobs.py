"""The job of a study of optimisers: one search of one problem from one seed."""

from collections.abc import Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from deap_fs._utils.fingerprint import fingerprint
from deap_fs.evolution.adoption import Change, EarlierDefaults
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.strategy import Strategy, with_horizon_of_budget
from deap_fs.evolution.toolbox import make_toolbox
from deap_fs.spaces import Problem
from deap_fs.studies.core.algorithms import algorithm_of
from deap_fs.studies.core.jobs import Job, JobResult
from deap_fs.studies.core.search_check import Probes, keep_probes
from deap_fs.studies.core.tabulating import CURVES
from deap_fs.studies.core.users_code import may_draw_globally
from deap_fs.tracking.fit_log import DataReference, RunFacts, given_settings
from deap_fs.tracking.running import run
from deap_fs.tracking.search_log import SearchLogger

Problems: TypeAlias = Mapping[str, Problem]


@dataclass
class SearchResult(JobResult):
    """What a search reached."""

    fitness: float = np.nan
    evaluations: int = 0
    algorithm: str = ""
    #: A resumed study checks itself with these.
    probes: Probes | None = None


@dataclass(frozen=True)
class SearchJob(Job[SearchResult]):
    """One strategy on one of the study's problems. Its `labels` are the first columns of its row."""

    problem: str
    strategy: Strategy
    seed: int
    budget: int
    #: A search with observers runs in the caller's process.
    observers: tuple[Observer, ...] = ()
    #: The defaults that have changed since the study's journal began. The search keeps the earlier ones.
    changed_defaults: tuple[Change, ...] = ()
    keeps_probes: bool = False
    #: It ends the search early, and leaves its schedules as they are.
    generations: int | None = None

    @property
    def runs_in_caller(self) -> bool:
        return bool(self.observers)

    def new_result(self) -> SearchResult:
        return SearchResult()

    def needed_of(self, data: Problems) -> Problems:
        """All that a worker must be sent for this job."""
        return {self.problem: data[self.problem]}

    def global_seed(self, data: Problems) -> int | None:
        problem = data[self.problem]
        if problem.is_cheap and not may_draw_globally([problem, self.strategy]):
            return None
        return self.seed

    def run_facts(self, data: Problems, result: SearchResult) -> RunFacts:
        parameters = data[self.problem].parameters()
        reference = DataReference(
            parameters.get("data_fingerprint") or fingerprint(np.array([repr(parameters)])),
            self.labels.get("problem", parameters.get("function")),  # a sweep's problem has no name
            parameters.get("rows"),
            parameters.get("features"),
        )
        settings = given_settings(self.strategy, self.budget, self.seed)
        return RunFacts({"fitness": result.fitness}, reference, settings)

    def run(self, data: Problems, logger: SearchLogger) -> SearchResult:
        result = SearchResult()
        observers: list[Observer] = [logger, *self.observers]
        if self.changed_defaults:
            observers.append(EarlierDefaults(list(self.changed_defaults)))
        if self.keeps_probes:
            observers.append(partial(keep_probes, result))

        problem = self._own(data[self.problem])
        # Scores that an earlier search left in the cache would make this one look faster.
        with problem.afresh():
            toolbox = make_toolbox(problem, with_horizon_of_budget(self.strategy), self.seed)
            found = run(toolbox, self.budget, generations=self.generations, observers=observers)
        result.fitness = found.fitness
        result.evaluations = found.evaluations
        result.algorithm = algorithm_of(self.strategy, found.parameters)
        return result

    def _own(self, problem: Problem) -> Problem:
        """A copy, if this search would change what other threads or the user hold."""
        if any(change.name in problem.decisions for change in self.changed_defaults):
            return deepcopy(problem)
        if problem.caches:
            return copy(problem)
        return problem

    def condensed(self, result: SearchResult) -> SearchResult:
        logs = [replace(log, records=_improvements(log.records), best={}) for log in result.search_logs]
        return replace(result, search_logs=logs, probes=None)


def _improvements(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The curves' values in the first and the last generation, and in each that found a new best."""
    best = np.array([record["fitness_best_so_far"] for record in records])
    is_kept = np.r_[True, best[1:] != best[:-1]]
    is_kept[-1] = True
    kept = (records[generation] for generation in np.flatnonzero(is_kept))
    return [{name: record[name] for name in (*CURVES, "failures") if name in record} for record in kept]
