"""The one way in which studies run many fits: spread out, journalled, logged and shown."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from deap_fs._utils.plain import plain
from deap_fs._utils.workers import Workers
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.journal import Entry, Journal
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.resuming import Job, Resumption, run_job
from deap_fs.studies.core.study import Study
from deap_fs.tracking.automatic import automatic_logger
from deap_fs.tracking.mlflow.logger import MLflowLogger
from deap_fs.tracking.mlflow.run_record import RunRecord
from deap_fs.tracking.progress import Bar, SeriesBar

S = TypeVar("S", bound=Study)


@dataclass
class Runner:
    data: StudyData
    workers: Workers
    bar: Bar
    journal: Journal | None
    log: MLflowLogger | None
    parent: RunRecord | None
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        self.resumption = Resumption(self.journal, self.workers) if self.journal else None

    def run(self, fits: Sequence[FitJob]) -> list[FitResult]:
        """The outcome of each fit. One that fails is recorded, and the rest go on."""
        results: dict[int, FitResult] = {}
        for position, result in self._results(fits):
            results[position] = result
            self._track(fits[position], result)
            self.bar.advance()
        return [results[position] for position in range(len(fits))]

    def _results(self, fits: Sequence[FitJob]) -> Iterator[tuple[int, FitResult]]:
        stored, retries = self._stored(fits)
        spread = []
        for position, fit in enumerate(fits):
            if position in stored:
                yield position, stored[position].result
            elif fit.observers:
                yield position, self._kept(fit, run_job(self.data, self._job(fit)))
            else:
                spread.append(position)
        jobs = [self._job(fits[position]) for position in spread]
        for number, entry in self.workers.each(run_job, jobs, may_kill=retries):
            if isinstance(entry, Exception):
                entry = Entry(FitResult("failed", f"{type(entry).__name__}: {entry}"))
            yield spread[number], self._kept(fits[spread[number]], entry)

    def _stored(self, fits: Sequence[FitJob]) -> tuple[dict[int, Entry], bool]:
        """The checked entries of the fits that need not run again, and whether others had failed."""
        if not (self.journal and self.resumption):
            return {}, False
        entries = {position: entry for position, fit in enumerate(fits) if (entry := self.journal.read(fit))}
        done = {position: entry for position, entry in entries.items() if entry.result.status != "failed"}
        self.resumption.check((fits[position], entry) for position, entry in done.items())
        return done, len(done) < len(entries)

    def _job(self, fit: FitJob) -> Job:
        return self.resumption.job_for(fit) if self.resumption else Job(fit)

    def _kept(self, fit: FitJob, entry: Entry) -> FitResult:
        if self.journal:
            self.journal.write(fit, entry)
        return entry.result

    def _track(self, fit: FitJob, result: FitResult) -> None:
        for number, transcript in enumerate(result.transcripts if self.log else ()):
            assert self.log
            key = f"{self.journal.key}-{self.journal.key_of(fit)}-{number}" if self.journal else None
            self.log.log_transcript(
                transcript, fit.labels, key=key, error=result.error if result.status == "failed" else None
            )

    def conclude(self, study: S) -> S:
        """Log the study's table, figures and report to its parent run."""
        study.facts["settings"] = self.settings
        if self.log and self.parent:
            self.parent.add_metrics(study.headline())
            for name, content in study.artifacts().items():
                self.parent.add_file(name, content)
            study.run_id = self.log.id_of(self.parent)
        return study


@contextmanager
def running(
    kind: str, data: StudyData, settings: dict[str, Any], fits: int, options: Options
) -> Iterator[Runner]:
    """`settings` and its labels decide the outcome of a fit; a checkpoint must match them."""
    settings = {
        "study": kind,
        "data_fingerprint": data.fingerprint,
        "scorer": plain(data.scoring),
    } | settings
    folder, tracking = options.get("checkpoint"), options.get("tracking")
    journal = None if folder is None else Journal(folder, settings)
    if journal:
        settings = journal.settings
    log = (
        tracking if isinstance(tracking, MLflowLogger) else None if tracking is False else automatic_logger()
    )
    if log is None and tracking:
        log = MLflowLogger()
    with ExitStack() as stack:
        parent = (
            stack.enter_context(log.parent_run(kind, settings, journal.key if journal else None))
            if log
            else None
        )
        workers = Workers(data, options.get("n_jobs"), options.get("client"))
        stack.callback(workers.close)
        shown = options.get("progress", True)
        bar = (
            shown.part(fits) if isinstance(shown, SeriesBar) else stack.enter_context(Bar(kind, fits, shown))
        )
        yield Runner(data, workers, bar, journal, log, parent, settings)
