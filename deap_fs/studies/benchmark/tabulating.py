"""A study of optimisers as its table, curves and facts."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from deap_fs.problems.feature_subset import FeatureSubset
from deap_fs.problems.networks.problem import NetworkWeights
from deap_fs.spaces import Problem
from deap_fs.studies.benchmark.jobs import SearchJob, SearchResult
from deap_fs.studies.core.tabulating import check_any_finished, with_failures

COLUMNS = ("fitness", "evaluations", "seconds", "status", "error")


def table_of(jobs: Sequence[SearchJob], results: Sequence[SearchResult]) -> pd.DataFrame:
    """A row for each search: its labels, and what it reached and cost."""
    check_any_finished(results)
    table = pd.DataFrame([job.labels for job in jobs])
    table["seed"] = [job.seed for job in jobs]
    for name in COLUMNS:
        table[name] = [getattr(result, name) for result in results]
    return with_failures(table, results)


def facts_of(
    problems: Mapping[str, Problem], jobs: Sequence[SearchJob], results: Sequence[SearchResult]
) -> dict[str, Any]:
    """What the tables of a `Benchmark` need besides its searches."""
    algorithms: dict[str, dict[str, str]] = {}
    for job, result in zip(jobs, results, strict=True):
        of_strategy = algorithms.setdefault(job.labels["strategy"], {})
        if result.algorithm:
            of_strategy.setdefault(job.problem, result.algorithm)
    return {
        "scoring": "fitness",
        "budget": {job.problem: job.budget for job in jobs},
        "minimize": {name: problem.sign < 0 for name, problem in problems.items()},
        "is_search_score": {name: is_fitted_to_data(problem) for name, problem in problems.items()},
        "algorithms": algorithms,
        "optimum": {},
        "target": {},
    }


def is_fitted_to_data(problem: Problem) -> bool:
    """Whether its best fitness is an optimistic estimate of a score on new rows."""
    return isinstance(problem, FeatureSubset | NetworkWeights)


def settings_of(name: str, problem: Problem) -> dict[str, Any]:
    """What a journal must match. It may go on with what the problem decided by itself."""
    parameters = dict(problem.parameters())
    settings = {name: parameters.pop("problem", type(problem).__name__)}
    for key, value in parameters.items():
        if key not in problem.decisions:
            settings[f"{name}.{key}"] = value
    return settings
