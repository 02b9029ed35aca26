"""What the runner asks of a job, and how one job is run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from threading import RLock
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.global_generators import seeded_without_waiting
from deap_fs.evolution.adoption import Preparer
from deap_fs.evolution.search import Search
from deap_fs.spaces import Problem
from deap_fs.studies.core.clock import TimedSearchLogger, working_time
from deap_fs.tracking.automatic import autolog_suspended
from deap_fs.tracking.fit_log import RunFacts
from deap_fs.tracking.search_log import SearchLog, SearchLogger

#: Jobs in the threads of one process take turns with the global generators. This is not the lock that
#: searches take, because a job may wait for searches that run in threads of their own.
_turn = RLock()


class Pruned(Exception):
    """Raised by an observer to end a job that shows no promise."""


class ProblemTaker(Preparer):
    """Ends a fit as soon as its search of this number is set up."""

    def __init__(self, number: int = 0) -> None:
        self.problem: Problem | None = None
        self._number = number

    def prepare(self, search: Search) -> None:
        if search.place_in_fit and search.place_in_fit[1] < self._number:
            return
        self.problem = search.problem
        raise Pruned


@dataclass
class JobResult:
    """What a job gives back. The fields that a subclass adds must be plain values, which JSON can hold."""

    status: Literal["finished", "failed", "pruned"] = "finished"
    error: str = ""
    #: The runner fills in the time of the whole job, unless the job has measured a part of its own.
    seconds: float = 0.0
    #: The runner fills these in. Each becomes a child run in MLflow.
    search_logs: list[SearchLog] = field(default_factory=list)
    #: Whatever else a kind of job notes.
    measures: dict[str, float] = field(default_factory=dict)


R = TypeVar("R", bound=JobResult)


@dataclass(frozen=True)
class Job(ABC, Generic[R]):
    """One task of a study. It is pickled for a worker, so what all jobs need belongs in the study's data."""

    #: They name the job within its study, in the journal and in MLflow.
    labels: dict[str, Any]

    @abstractmethod
    def new_result(self) -> R:
        """An empty result, for a job that failed or that is read from a journal."""

    @abstractmethod
    def run(self, data: Any, logger: SearchLogger) -> R:
        """Do the work, or raise. Each search that should be logged gets `logger` as an observer."""

    def run_facts(self, data: Any, result: R) -> RunFacts | None:
        """Its score, data and settings for MLflow. With None, it has no run even if it fails."""
        return RunFacts()

    def global_seed(self, data: Any) -> int | None:
        """The seed of `random` and `numpy.random` during the job. None leaves them alone."""
        return None

    def rows_fingerprint(self) -> str | None:
        """Stands for the rows that the job uses, if it uses any. A journal refuses other rows."""
        return None

    def condensed(self, result: R) -> R:
        """What the study keeps of a result, once that has been journalled and logged."""
        return result

    @property
    def runs_in_caller(self) -> bool:
        """Whether it must not be sent to a worker."""
        return False


def execute(data: Any, job: Job[R]) -> R:
    """Run a job in this process. An error becomes its result."""
    logger = TimedSearchLogger()
    with without_sklearn_autolog(), autolog_suspended(), _seeded(job.global_seed(data)):
        started = working_time()
        try:
            result = job.run(data, logger)
        except Exception as error:
            result = result_of_error(job, error)
        result.seconds = result.seconds or working_time() - started
    result.search_logs = logger.transcripts
    return result


#: Given a study's data and some jobs, it yields their results in order.
Executor: TypeAlias = Callable[[Any, Sequence[Any]], Generator[Any, None, None]]


def execute_in_turn(data: Any, jobs: Sequence[Job[R]]) -> Generator[R, None, None]:
    return (execute(data, job) for job in jobs)


def result_of_error(job: Job[R], error: Exception) -> R:
    result = job.new_result()
    result.status = "pruned" if isinstance(error, Pruned) else "failed"
    result.error = f"{type(error).__name__}: {error}"
    return result


def _seeded(seed: int | None) -> AbstractContextManager[Any]:
    stack = ExitStack()
    if seed is not None:
        stack.enter_context(_turn)
        stack.enter_context(seeded_without_waiting(seed))
    return stack
