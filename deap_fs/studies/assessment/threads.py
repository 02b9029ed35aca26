"""Runs an assessment's fits side by side in threads, if its searches are compiled."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial

from deap_fs._utils.compile_clock import compile_clock
from deap_fs.estimators.side_by_side import side_by_side, threads_for
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.generation import Observer
from deap_fs.problems.param_genes import param_genes
from deap_fs.problems.param_tasks import estimators_among
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import search_in
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.jobs import execute
from deap_fs.studies.core.kinds import kind_of
from deap_fs.studies.core.users_code import may_draw_globally


def execute_in_threads(data: StudyData, jobs: Sequence[FitJob]) -> Generator[FitResult, None, None]:
    """The result of each job, in order."""
    if kind_of(search_in(data.model)[1]).has_kernels:
        compile_clock().listen()  # it imports numba, which can hang if two threads import it at once
    tasks = [(partial(_execute, data, job), job.observers) for job in jobs]
    return side_by_side(tasks, _thread_count(data, jobs))


def _execute(data: StudyData, job: FitJob, observers: list[Observer]) -> FitResult:
    return execute(data, replace(job, observers=tuple(observers)))


def _thread_count(data: StudyData, jobs: Sequence[FitJob]) -> int:
    search = search_in(data.model)[1]
    if isinstance(search, SubsetSearch) and not _has_kernel(search):
        return 1
    if may_draw_globally([data.model, data.scoring]):  # a user's code need not be safe in threads either
        return 1
    observers = [observer for job in jobs for observer in job.observers]
    return threads_for(search.n_jobs, data.columns.rows * data.columns.count, observers)


def _has_kernel(search: SubsetSearch) -> bool:
    from deap_fs.problems.compiled.backend import ENTRIES  # it loads numba
    from deap_fs.problems.compiled.fit_inputs import steps_of

    options = estimators_among(param_genes(search.params))
    models = [search._model, *(option for option in options if hasattr(option, "predict"))]
    return search.backend == "auto" and all(type(steps_of(model)[-1]) in ENTRIES for model in models)
