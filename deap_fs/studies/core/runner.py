"""The one way in which studies run many jobs: spread out, journalled, logged and shown."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from deap_fs._utils.workers import Workers
from deap_fs.studies.core.jobs import Executor, Job, R, execute, execute_in_turn, result_of_error
from deap_fs.studies.core.journal import Journal
from deap_fs.studies.core.options import Options, Tracking
from deap_fs.studies.core.study import Study
from deap_fs.tracking.automatic import automatic_logger
from deap_fs.tracking.bar import Bar, SeriesBar
from deap_fs.tracking.fit_log import FitLog
from deap_fs.tracking.mlflow.logger import MLflowLogger
from deap_fs.tracking.mlflow.run_record import RunRecord
from deap_fs.tracking.search_log import SearchLog

S = TypeVar("S", bound=Study)


class Resumption:
    """How jobs go on from a journal. This one trusts any journal whose settings match."""

    def __init__(self, journal: Journal, workers: Workers) -> None:
        self.journal = journal
        self.workers = workers

    def check(self, stored: Sequence[tuple[Any, Any]]) -> None:
        """Raise if these pairs of a job and its stored result are not what the jobs would give today."""

    def adapted(self, job: Any) -> Any:
        """The job that runs in place of one that the journal lacks."""
        return job


class Runner:
    """Runs the jobs of one study. `running` makes it."""

    def __init__(self, settings: dict[str, Any], workers: Workers, bar: Bar) -> None:
        self.settings = settings
        self.workers = workers
        self.bar = bar
        self.resumption: Resumption | None = None
        #: Given the data, the jobs to run, the number of workers and the bar, it warns of slow work.
        self.forecast: Callable[[Any, Sequence[Any], int, Bar], None] | None = None
        self.log: MLflowLogger | None = None
        self.parent_run: RunRecord | None = None

    @property
    def data(self) -> Any:
        """What every job is given."""
        return self.workers.shared

    def run(self, jobs: Sequence[Job[R]], here: Executor = execute_in_turn) -> list[R]:
        """The result of each job. One that fails is recorded, and the rest go on.

        `here` runs those that no worker gets.
        """
        results: dict[int, R] = {}
        with closing(self._results(jobs, here)) as arriving:
            for position, result in arriving:
                self.track(jobs[position], result)
                results[position] = jobs[position].condensed(result)
                self.bar.advance()
        return [results[position] for position in range(len(jobs))]

    def _results(self, jobs: Sequence[Job[R]], here: Executor) -> Generator[tuple[int, R], None, None]:
        """Each job's position and result, as they come."""
        stored, has_failures = self._stored(jobs)
        yield from stored.items()
        missing = [position for position in range(len(jobs)) if position not in stored]
        if self.forecast and self.bar.is_shown:
            self.forecast(self.data, [jobs[position] for position in missing], self.workers.count, self.bar)
        spread = []
        if self.workers.are_elsewhere:
            spread = [position for position in missing if not jobs[position].runs_in_caller]

        local = sorted(set(missing).difference(spread))
        with closing(here(self.data, [self._adapted(jobs[position]) for position in local])) as results:
            for position, result in zip(local, results, strict=True):
                yield position, self._kept(jobs[position], result)

        adapted = [self._adapted(jobs[position]) for position in spread]
        for number, result in self.workers.each(execute, adapted, may_kill=has_failures):
            job = jobs[spread[number]]
            if isinstance(result, Exception):
                result = result_of_error(job, result)
            yield spread[number], self._kept(job, result)

    def _stored(self, jobs: Sequence[Job[R]]) -> tuple[dict[int, R], bool]:
        """The checked results of the jobs that need not run again, and whether others had failed."""
        if self.resumption is None:
            return {}, False
        results = enumerate(map(self.resumption.journal.read, jobs))
        found = {position: result for position, result in results if result is not None}
        done = {position: result for position, result in found.items() if result.status != "failed"}
        self.resumption.check([(jobs[position], result) for position, result in done.items()])
        return done, len(done) < len(found)

    def _adapted(self, job: Job[R]) -> Job[R]:
        if self.resumption:
            job = self.resumption.adapted(job)
        return job

    def _kept(self, job: Job[R], result: R) -> R:
        if self.resumption:
            self.resumption.journal.write(job, result)
        return result

    def track(self, job: Job[R], result: R) -> None:
        """A run for each of the job's searches. If it has none, it gets a run only for its failure."""
        if self.log is None or (result.status == "finished" and not result.search_logs):
            return
        facts = job.run_facts(self.data, result)
        if facts is None:
            return
        facts = replace(facts, recipe={**facts.recipe, "global_seed": job.global_seed(self.data)})
        search_logs: Sequence[SearchLog | None] = result.search_logs or [None]
        for number, search_log in enumerate(search_logs):
            labels = job.labels
            if len(search_logs) > 1:
                labels = labels | {"search": number}
            fit = FitLog(labels, facts, result.status, result.error, self._run_key(job, number))
            self.log.log_fit(fit, search_log)

    def _run_key(self, job: Job[R], number: int) -> str | None:
        """Names a search's run in MLflow, so that a resumed study does not log it twice."""
        if self.resumption is None:
            return None
        journal = self.resumption.journal
        return f"{journal.key}-{journal.key_of(job)}-{number}"

    def conclude(self, study: S) -> S:
        """Log the study's table, figures and report to its parent run."""
        study.facts["settings"] = self.settings
        if self.log and self.parent_run:
            self.parent_run.add_metrics(study.headline())
            for name, content in study.artifacts().items():
                self.parent_run.add_file(name, content)
            study.run_id = self.log.id_of(self.parent_run)
        return study


@contextmanager
def running(
    kind: str,
    data: Any,
    settings: dict[str, Any],
    count: int,
    options: Options,
    resumption: type[Resumption] = Resumption,
) -> Iterator[Runner]:
    """A runner for about `count` jobs, each of which is given `data`.

    The `settings` and a job's labels together decide its result, so a checkpoint must match them.
    """
    settings = {"study": kind} | settings
    folder = options.get("checkpoint")
    journal = None
    if folder is not None:
        journal = Journal(folder, settings)
        settings = journal.settings
    log = _logger(options.get("tracking"))

    with ExitStack() as stack:
        parent_run = None
        if log:
            key = journal.key if journal else None
            parent_run = stack.enter_context(log.parent_run(kind, settings, key))
        workers = Workers(data, options.get("n_jobs"), options.get("client"))
        stack.callback(workers.close)
        progress = options.get("progress", True)
        if isinstance(progress, SeriesBar):
            bar: Bar = progress.part(count)
        else:
            bar = stack.enter_context(Bar(kind, count, progress))

        runner = Runner(settings, workers, bar)
        runner.log = log
        runner.parent_run = parent_run
        if journal:
            runner.resumption = resumption(journal, workers)
        yield runner


def _logger(tracking: Tracking) -> MLflowLogger | None:
    if isinstance(tracking, MLflowLogger):
        return tracking
    if tracking is False:
        return None
    log = automatic_logger()
    if log is None and tracking:
        return MLflowLogger()
    return log
