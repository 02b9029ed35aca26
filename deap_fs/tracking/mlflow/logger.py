"""The MLflow logger, as users call it."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from types import TracebackType
from typing import Any, Self

from deap.tools import MultiStatistics, Statistics

from deap_fs._utils.checks import check_int
from deap_fs.evolution.generation import Course, Generation
from deap_fs.tracking.fit_log import FitLog
from deap_fs.tracking.mlflow import shutdown
from deap_fs.tracking.mlflow.delivery import RESCUE_DIR, Delivery
from deap_fs.tracking.mlflow.entries import Model
from deap_fs.tracking.mlflow.formats import as_json
from deap_fs.tracking.mlflow.placement import Placement
from deap_fs.tracking.mlflow.run_record import RunRecord
from deap_fs.tracking.mlflow.runs import Runs
from deap_fs.tracking.mlflow.stats_adapter import Adapters
from deap_fs.tracking.mlflow.user_metrics import MetricFunctions, UserMetrics, with_user_values
from deap_fs.tracking.search_log import SearchLog


class MLflowLogger:
    """Logs each search that it is shown as one MLflow run, with a metric step for each generation.

    It is an observer for `run`, a `stats=` object for DEAP's loops, and can be called with each generation
    of `evolve`. Each island gets a run of its own. As a context manager, it opens the store on entry and
    waits for it only on exit.

    Parameters
    ----------
    experiment : str, optional
        By default that of the user's open run, else the one set in MLflow, else "deap_fs".
    tracking_uri : str or path, optional
        By default that of the user's open run, else the one set in MLflow, else `mlflow.db` in the working
        directory.
    stats : deap.tools.Statistics or deap.tools.MultiStatistics, optional
        Your own statistics of each population. They go to MLflow beside ours, and stay in DEAP's logbook.
    metrics : callable or mapping of callables, optional
        Your own metrics of each `Generation`: a function that returns them by name, or a function for each
        name.
    run_name : str, optional
        By default the algorithm and the seed.
    dataset : str, optional
        The name of the data, for MLflow's "Dataset" column. By default a table is called by its size.
    tags : mapping, optional
        Tags for every run.
    parent_run_id : str, optional
        Make the runs children of this one.
    nested : bool, default=True
        Whether the runs become children of a run that the user has open in the same store.
    plot : bool, default=True
        Whether to log the pictures of the convergence and of the front.
    rescue_dir : str or path, default="mlflow-unsent"
        Where a run is kept if the store fails. `deap-fs upload` sends it from there.

    Attributes
    ----------
    tracking_uri : str
        The store, as an absolute URI.
    run_id : str or None
        The latest search's run.
    run_ids : list of str
        All the runs, in the order of their searches.

    Examples
    --------
    >>> from deap import tools
    >>> sizes = tools.Statistics(sum)
    >>> sizes.register("most_ones", max)
    >>> log = fs.MLflowLogger("ones", stats=sizes)
    >>> log.fields[:2]
    ['most_ones', 'fitness_best_so_far']

    Now pass `observers=[log]` to `run`, or `stats=log` to one of DEAP's loops.
    """

    def __init__(
        self,
        experiment: str | None = None,
        tracking_uri: str | os.PathLike[str] | None = None,
        *,
        stats: Statistics | MultiStatistics | None = None,
        metrics: MetricFunctions | None = None,
        run_name: str | None = None,
        dataset: str | None = None,
        tags: Mapping[str, object] | None = None,
        parent_run_id: str | None = None,
        nested: bool = True,
        plot: bool = True,
        rescue_dir: str | os.PathLike[str] = RESCUE_DIR,
    ) -> None:
        self._placement = Placement.of(
            experiment,
            tracking_uri,
            run_name=run_name,
            tags={str(name): str(value) for name, value in (tags or {}).items()},
            parent_run_id=parent_run_id,
            nested=nested,
            dataset=dataset,
        )
        self._user_metrics = UserMetrics(stats, metrics)
        self._plot = plot
        self._rescue_dir = Path(rescue_dir).resolve()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._delivery = Delivery(self._rescue_dir, self._keep_alive)
        self._runs = Runs(self._placement, self._delivery, self._plot)
        self._adapters = Adapters(self._runs, self._user_metrics)
        shutdown.loggers.add(self)

    def _keep_alive(self, is_unsettled: bool) -> None:
        if is_unsettled:
            shutdown.unsettled.add(self)
        else:
            shutdown.unsettled.discard(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # scikit-learn's clones go on logging here

    def __getstate__(self) -> dict[str, Any]:
        """The settings alone: a logger sent to a worker makes runs of its own."""
        runtime = ("_delivery", "_runs", "_adapters")
        return {name: value for name, value in vars(self).items() if name not in runtime}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_afresh()

    def __enter__(self) -> Self:
        self._delivery.open_blocks += 1
        self._delivery.sender.open_store(self._placement.destination().uri, self._plot)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._delivery.open_blocks -= 1
        if isinstance(error, SystemExit) and not error.code:
            error = None
        if error and not self._end_search(None, error):
            latest = self._runs.thread.latest
            if latest and latest.status == "FINISHED":
                self._runs.end(latest, None, error)
        if not self._delivery.open_blocks:
            self.close()

    def start_search(self, course: Course) -> None:
        """Take note that a search starts. `run` calls this before the first generation.

        Parameters
        ----------
        course : Course
            What all the generations of the search share.
        """
        self._adapters.current.finish()
        self._runs.announce(course)

    def __call__(self, generation: Generation) -> None:
        """Log a generation of `run` or `evolve`."""
        if not self._runs.thread.announced:
            self._adapters.current.finish()
        record = self._runs.record_of(generation.course)
        metrics = with_user_values(generation.statistics, self._user_metrics.of(generation))
        self._runs.add_generation(record, generation, metrics)

    @property
    def fields(self) -> list[str]:
        """The columns that DEAP's loops print. Reading them tells the logger that a loop starts."""
        return self._adapters.current.start_loop()

    def compile(self, population: Sequence[Any], island: Hashable | None = None) -> dict[str, Any]:
        """Log an evaluated population as the next generation, as DEAP's loops do with their `stats`.

        Parameters
        ----------
        population : sequence of individuals
            Ours or your own, each with a valid fitness.
        island : int or str, optional
            The island that this population is. By default islands are told apart by their descent.

        Returns
        -------
        dict
            Our statistics and yours, for a logbook.
        """
        return self._adapters.current.compile(population, island)

    def island(self, name: Hashable) -> "IslandStats":
        """The `stats=` object of one island, which logs to the same run every time that it is used.

        Parameters
        ----------
        name : int or str
            It is logged as the parameter `island`, and ends the run's name.

        Returns
        -------
        IslandStats
            It has the `fields`, `compile` and `log_metrics` of the logger.
        """
        return IslandStats(self, name)

    def finish(self, reason: str | None = None, error: BaseException | None = None) -> None:
        """End the run of the present search, or those of its islands.

        Outside a `with` block, this waits until the store has them.

        Parameters
        ----------
        reason : str, optional
            Why the search has ended, for the tag `deap_fs.stop_reason`.
        error : BaseException, optional
            The error that has ended it, which makes the run FAILED or KILLED.
        """
        record = self._end_search(reason, error)
        if record is None and error is not None:  # the search failed before its first generation
            record = self._runs.begin("search", {})
            self._runs.end(record, reason, error)
        if record:
            self._delivery.settle(record)

    def close(self) -> None:
        """End every open run, and wait until the store has them all."""
        self._adapters.finish_all()
        self._runs.end_open_runs()
        for record in self._delivery.records:
            if record.status is None:
                self._runs.end(record)
        self._delivery.wait()

    def _close_after(self, error: BaseException | None) -> None:
        self._end_search(None, error)
        self.close()

    def _end_search(self, reason: str | None, error: BaseException | None) -> RunRecord | None:
        self._adapters.current.finish()
        return self._runs.end_open_runs(reason, error)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        """Add metrics to the latest search's run.

        Parameters
        ----------
        metrics : mapping of str to float
            The values, by name.
        step : int, optional
            By default the present generation, which after the search is its last.
        """
        if step is not None:
            step = check_int("step", step, least=0)
        if self._adapters.current.hold_metrics(metrics, step):
            return
        record = self._runs.latest()
        if step is None:
            step = self._runs.present_step(record)
        record.add_metrics(metrics, step)
        self._delivery.settle(record)

    def log_metric(self, name: str, value: float, step: int | None = None) -> None:
        """Add one metric to the latest search's run.

        Parameters
        ----------
        name : str
            The metric's name.
        value : float
            Its value.
        step : int, optional
            As in `log_metrics`.
        """
        self.log_metrics({name: value}, step)

    def log_params(self, params: Mapping[str, object]) -> None:
        """Add parameters to the latest search's run.

        Parameters
        ----------
        params : mapping
            The values, by name. A parameter that the run has already cannot be changed.
        """
        record = self._runs.latest()
        record.add_params(params)
        self._delivery.settle(record)

    def log_artifact(self, name: str, content: object) -> None:
        """Add a file to the latest search's run.

        Parameters
        ----------
        name : str
            The file's path inside the run.
        content : bytes, str, Path or any other value
            A `Path` stands for the content of its file. Any other value is written as JSON.
        """
        path = PurePath(name)
        if not path.parts or path.anchor or ".." in path.parts:
            raise ValueError(f"An artifact's name must be a path inside the run, not {name!r}.")
        record = self._runs.latest()
        record.add_file(name, _as_bytes(content))
        self._delivery.settle(record)

    def _store_model(self, model: Model) -> str | None:
        """Add a model to the latest search's run. Its URI is None if the store has failed."""
        return self._delivery.store_model(self._runs.latest(), model)

    @property
    def tracking_uri(self) -> str:
        """The store, as an absolute URI."""
        return self._placement.latest_uri

    @property
    def run_id(self) -> str | None:
        """The latest search's run, once the store has made it. None before a search, or if that failed."""
        if not self._delivery.records:
            return None
        return self.id_of(self._runs.latest())

    @property
    def run_ids(self) -> list[str]:
        """The runs that the store has made, in the order of their searches."""
        return list(filter(None, map(self.id_of, self._delivery.records)))

    @contextmanager
    def parent_run(
        self, name: str, settings: Mapping[str, object], key: str | None = None
    ) -> Iterator[RunRecord]:
        """Make the searches of this block, in this thread, children of one run, which is then the latest.

        Parameters
        ----------
        name : str
            The parent's name. Its children log no picture.
        settings : mapping
            The parent's parameters.
        key : str, optional
            If the store has a run under this key, that run goes on.

        Yields
        ------
        RunRecord
            The parent, for `id_of`.
        """
        with self:
            self._adapters.current.finish()
            with self._runs.parent_run(name, settings, key) as parent:
                try:
                    yield parent
                finally:
                    self._adapters.current.finish()

    def log_fit(self, fit: FitLog, transcript: SearchLog | None) -> None:
        """Log a search that ran elsewhere, such as in a study's worker.

        Parameters
        ----------
        fit : FitLog
            The labels, the scores, the data and the status of the job that ran it.
        transcript : SearchLog or None
            Its parameters, history and best genome. A job that failed before any generation has none.
        """
        self._runs.add_fit(fit, transcript)
        if self._delivery.sender.has_had_trouble:
            self._delivery.backup.keep(self._delivery.records)

    def id_of(self, record: RunRecord) -> str | None:
        """Wait until the store has made a run.

        Parameters
        ----------
        record : RunRecord
            As `parent_run` yields it.

        Returns
        -------
        str or None
            The run's id, or None if the store has failed.
        """
        return self._delivery.sender.wait_for_id(record)


class IslandStats:
    """A logger's `stats=` object for one island."""

    def __init__(self, logger: MLflowLogger, name: Hashable) -> None:
        self._logger = logger
        self._name = name

    @property
    def fields(self) -> list[str]:
        return self._logger.fields

    def compile(self, population: Sequence[Any]) -> dict[str, Any]:
        return self._logger.compile(population, self._name)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self._logger._adapters.current.turn_to_island(self._name)
        self._logger.log_metrics(metrics, step)


def _as_bytes(content: object) -> bytes:
    if isinstance(content, bytes):
        return content
    if isinstance(content, Path):
        return content.read_bytes()
    if isinstance(content, str):
        return content.encode()
    return as_json(content)
