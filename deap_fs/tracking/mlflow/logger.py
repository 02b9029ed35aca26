"""The MLflow logger: decides where one search ends and the next begins, and when to wait for the store."""

import atexit
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from types import TracebackType
from typing import Any, Self
from weakref import WeakSet

from deap_fs.evolution.generation import Generation
from deap_fs.evolution.slots.recorder import COUNTS, Recorder, search_of
from deap_fs.tracking.mlflow.backup import LocalBackup
from deap_fs.tracking.mlflow.destination import (
    Destination,
    absolute_uri,
    configured_experiment,
    configured_uri,
    in_assigned_run,
    under_active_run,
)
from deap_fs.tracking.mlflow.entries import Start, new_key
from deap_fs.tracking.mlflow.formats import as_json
from deap_fs.tracking.mlflow.run_record import RunRecord
from deap_fs.tracking.mlflow.sender import BackgroundSender
from deap_fs.tracking.search_log import SearchLog, name_of_fit, name_of_search, settings_of

#: The columns that DEAP's loops print. Their logbook gets every statistic.
FIELDS = ("fitness_best_so_far", "fitness_best", "fitness_mean", "fitness_std", "diversity")


class _Following(threading.local):
    """The search that a thread has last shown to a logger."""

    record: RunRecord | None = None
    recorder: Recorder | None = None
    parent: RunRecord | None = None


class MLflowLogger:
    """Logs each search that it is shown as one MLflow run, with a metric step for each generation.

    It is an observer for `run`, a `stats=` object for DEAP's loops, and can be called with each generation
    of `evolve`. As a context manager, it opens the store on entry and waits for it only on exit.

    Parameters
    ----------
    experiment : str, optional
        By default that of the user's open run, else the one set in MLflow, else "deap_fs".
    tracking_uri : str or path, optional
        By default that of the user's open run, else the one set in MLflow, else `mlflow.db` in the working
        directory.
    run_name : str, optional
        By default the strategy and the seed.
    tags : mapping, optional
    parent_run_id : str, optional
        Make the runs children of this one.
    nested : bool
        Whether the runs become children of a run that the user has open in the same store.
    plot : bool
        Whether to log the convergence plot.
    rescue_dir : str or path
        Where a run is kept if the store fails. `deap-fs upload` sends it from there.

    Attributes
    ----------
    tracking_uri : str
        The store, as an absolute URI.
    """

    def __init__(
        self,
        experiment: str | None = None,
        tracking_uri: str | os.PathLike[str] | None = None,
        *,
        run_name: str | None = None,
        tags: Mapping[str, Any] | None = None,
        parent_run_id: str | None = None,
        nested: bool = True,
        plot: bool = True,
        rescue_dir: str | os.PathLike[str] = "mlflow-unsent",
    ) -> None:
        if experiment is not None and not (isinstance(experiment, str) and experiment.strip()):
            raise ValueError(f"experiment must be a name, not {experiment!r}.")
        self.experiment, self.run_name, self.plot = experiment, run_name, plot
        self.tags = {str(name): str(value) for name, value in (tags or {}).items()}
        self.parent_run_id, self.nested = parent_run_id, nested
        self.rescue_dir = Path(rescue_dir).resolve()
        self._uri_is_given = bool(tracking_uri)
        self._uri = self.tracking_uri = absolute_uri(tracking_uri) if tracking_uri else configured_uri()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._records: list[RunRecord] = []
        self._following = _Following()
        self._sender = BackgroundSender()
        self._backup = LocalBackup(self.rescue_dir)
        self._open_blocks = 0
        _loggers.add(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # scikit-learn's clones go on logging here

    def __getstate__(self) -> dict[str, Any]:
        """The settings alone: a logger sent to a worker makes runs of its own."""
        runtime = "_records", "_following", "_sender", "_backup", "_open_blocks"
        return {name: value for name, value in vars(self).items() if name not in runtime}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_afresh()

    def __enter__(self) -> Self:
        self._open_blocks += 1
        self._sender.open_store(self._destination().uri, self.plot)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._open_blocks -= 1
        if isinstance(error, SystemExit) and not error.code:
            error = None
        if error and (record := self._following.record) and record.status in (None, "FINISHED"):
            self._end(record, None, error)
        if not self._open_blocks:
            self.close()

    def __call__(self, generation: Generation) -> None:
        self._log(generation, generation.statistics)

    @property
    def fields(self) -> list[str]:
        """The logbook's columns. DEAP's loops read them once, which is the only sign that a search starts."""
        self._following.recorder = None
        return list(FIELDS)

    def compile(self, population: Sequence[Any]) -> dict[str, float]:
        """Log an evaluated population as the next generation, and return its statistics."""
        if not len(population):
            raise ValueError("An empty population has no statistics.")
        recorder = self._following.recorder
        if recorder is None or search_of(population[0]) not in (None, recorder.course.search):
            self._end_followed_search()
            recorder = Recorder(population)
        generation = recorder.record(population)
        unknown = () if recorder.counts else COUNTS
        statistics = {name: value for name, value in generation.statistics.items() if name not in unknown}
        self._log(generation, statistics)
        self._following.recorder = recorder
        return statistics

    def finish(self, reason: str | None = None, error: BaseException | None = None) -> None:
        """End the present search's run. Outside a `with` block, wait until the store has it."""
        record = self._following.record
        if record is None or record.status:
            if error is None:
                return
            record = self._begin("search", {})  # the search failed before its first generation
        self._end(record, reason, error)
        self._settle(record)

    def close(self) -> None:
        """End every open run, and wait until the store has them all."""
        for record in self._records:
            if record.status is None:
                self._end(record, None, None)
        self._wait(self._records)

    @contextmanager
    def parent_run(
        self, name: str, settings: Mapping[str, Any], key: str | None = None
    ) -> Iterator[RunRecord]:
        """Make the searches of this block, in this thread, children of one run, which is then the latest.

        Children log no plot. A run that the store has under `key` goes on.
        """
        with self:
            self._end_followed_search()
            outer, failure = self._following.parent, None
            self._following.parent = parent = self._begin(name, settings, key)
            self._following.record = None
            try:
                yield parent
            except BaseException as error:
                failure = error
                raise
            finally:
                self._end_followed_search()
                self._following.parent, self._following.record = outer, parent
                self._end(parent, None, failure)

    def log_transcript(
        self, transcript: SearchLog, labels: Mapping[str, Any], key: str | None, error: str | None
    ) -> None:
        """Log a search that ran elsewhere. `labels` name it within its study."""
        settings = transcript.parameters | {f"fit.{label}": value for label, value in labels.items()}
        record = self._begin(name_of_fit(labels), settings, key)
        record.add_transcript(transcript)
        self._end(record, transcript.stop_reason, RuntimeError(error) if error else None)
        if self._sender.has_had_trouble:
            self._backup.keep(self._records)

    def id_of(self, record: RunRecord) -> str | None:
        return self._sender.wait_for_id(record)

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        """Add metrics to the latest search's run, at its last step."""
        (record := self._latest()).add_metrics(metrics)
        self._settle(record)

    def log_params(self, params: Mapping[str, Any]) -> None:
        """Add parameters to the latest search's run."""
        (record := self._latest()).add_params(params)
        self._settle(record)

    def log_artifact(self, name: str, content: Any) -> None:
        """Add the file `name` to the latest search's run: bytes, text, a `Path`'s content, or else JSON."""
        if not (path := PurePath(name)).parts or path.anchor or ".." in path.parts:
            raise ValueError(f"An artifact's name must be a path inside the run, not {name!r}.")
        if isinstance(content, Path):
            content = content.read_bytes()
        elif not isinstance(content, bytes):
            content = content.encode() if isinstance(content, str) else as_json(content)
        (record := self._latest()).add_file(name, content)
        self._settle(record)

    @property
    def run_id(self) -> str | None:
        """The latest search's run, once the store has made it. None before a search, or if that failed."""
        return self._sender.wait_for_id(self._latest()) if self._records else None

    @property
    def run_ids(self) -> list[str]:
        """The runs that the store has made, in the order of their searches."""
        return [run_id for record in self._records if (run_id := self._sender.wait_for_id(record))]

    def _latest(self) -> RunRecord:
        if not self._records:
            raise RuntimeError("This logger has seen no search yet, so it has no run to add to.")
        return self._following.record or self._records[-1]

    def _log(self, generation: Generation, statistics: dict[str, float]) -> None:
        record = self._following.record
        if record is None or not record.goes_on_with(generation):
            self._end_followed_search()
            settings = settings_of(generation)
            record = self._begin(name_of_search(settings), settings, generation.course.key)
            # The store takes only the steps that it lacks.
            record.add_history(generation.course.earlier)
        record.add_generation(generation, statistics)
        self._backup.keep([record])

    def _destination(self) -> Destination:
        place = under_active_run() if self.nested and not self.parent_run_id else None
        if place is None or (self._uri_is_given and place.uri != self._uri):
            place = replace(configured_experiment(self._uri), parent_run_id=self.parent_run_id)
        self.tracking_uri = place.uri
        return replace(place, experiment=self.experiment, experiment_id=None) if self.experiment else place

    def _begin(self, name: str, settings: Mapping[str, Any], key: str | None = None) -> RunRecord:
        parent = self._following.parent
        if parent:
            destination = replace(parent.destination, run_id=None)
        else:
            destination = in_assigned_run(self._destination())
            name = self.run_name or name
        source = {"mlflow.source.name": "".join(sys.argv[:1]) or "<console>"}
        start = Start(name, self.tags, key or new_key(), source)
        self._following.record = record = RunRecord(
            destination, start, settings, parent, plot=self.plot and not parent, resumable=bool(key)
        )
        self._records.append(record)
        _unsettled.add(self)
        self._sender.send(record)
        return record

    def _end_followed_search(self, error: BaseException | None = None) -> None:
        if (record := self._following.record) and record.status is None:
            self._end(record, None, error)

    def _end(self, record: RunRecord, reason: str | None, error: BaseException | None) -> None:
        self._following.recorder = None
        record.end(reason, error)
        self._sender.send(record)

    def _settle(self, record: RunRecord) -> None:
        if record.has_unsent:
            self._sender.send(record)
        if record.status and not self._open_blocks:
            self._wait([each for each in self._records if each.status])
        else:
            self._backup.keep(self._records)

    def _wait(self, records: list[RunRecord]) -> None:
        try:
            self._sender.wait(records)
        except KeyboardInterrupt:  # the user has lost patience with the store, and must not lose the runs
            for record in records:
                if record.has_unsent:
                    record.trouble = record.trouble or "the wait for the store was interrupted"
            raise
        finally:
            if len(records) == len(self._records):
                _unsettled.discard(self)
            self._backup.keep(records)


_loggers: WeakSet[MLflowLogger] = WeakSet()


#: Loggers with runs that nobody has waited for. They are kept alive, so that those runs end at exit.
_unsettled: set[MLflowLogger] = set()


@atexit.register  # after the writer's own handler, so that it runs before that
def _close_loggers() -> None:
    # An interactive interpreter survives its errors; a script has ended with this one.
    error = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    for logger in list(_unsettled):
        logger._end_followed_search(error)
        logger.close()


def _leave_runs_to_parent() -> None:
    _unsettled.clear()
    for logger in list(_loggers):
        logger._start_afresh()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_leave_runs_to_parent)
