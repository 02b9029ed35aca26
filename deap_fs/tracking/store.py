"""The calls to MLflow. They run in the writer process, whose working directory is theirs to change."""

import math
import os
import tempfile
from functools import partial
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from deap_fs.tracking.destination import Destination, sqlite_file, sqlite_uri
from deap_fs.tracking.entries import End, Entry, File, Metrics, Params, Plot, Start, Stored
from deap_fs.tracking.formats import as_columns, legal_key, short_text, write_files

PLOT, FRONT, KEY = "convergence.png", "front.png", "deap_fs.key"


def prepare(uri: str, plot: bool) -> None:
    """Do all that is slow the first time."""
    _client(uri)
    if plot:
        import matplotlib.figure  # noqa: F401


def open_run(uri: str, destination: Destination, start: Start) -> Stored:
    client = _client(uri)
    tags = {legal_key(name): short_text(value) for name, value in start.tags.items()}
    if destination.parent_run_id:
        tags["mlflow.parentRunId"] = destination.parent_run_id
    experiment_id = destination.experiment_id or _experiment_id(client, destination.experiment)
    if start.key:
        tags[KEY] = start.key
        for run in client.search_runs(
            [experiment_id], f"tags.`{KEY}` = '{legal_key(start.key)}'", max_results=1
        ):
            client.update_run(run.info.run_id, "RUNNING")
            metrics = run.data.metrics
            return Stored(
                run.info.run_id,
                frozenset(run.data.params),
                frozenset(metrics),
                int(metrics.get("generation", -1)),
            )
    return Stored(
        client.create_run(experiment_id, start.time, tags, short_text(start.name)[:250]).info.run_id
    )


def read(uri: str, run_id: str, name: str) -> bytes:
    os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] = "false"
    with tempfile.TemporaryDirectory() as folder:
        return Path(_client(uri).download_artifacts(run_id, name, folder)).read_bytes()


def write(uri: str, run: Stored, entries: list[Entry]) -> str | None:
    """Write `entries`. Artifacts have a store of their own: if only that fails, return the cause."""
    run_id = run.run_id
    client = _client(uri)
    ends = [entry for entry in entries if isinstance(entry, End)]
    metrics = [
        # MLflow turns infinity into 1.8e308, which would flatten the rest of a chart.
        Metric(legal_key(name), value if math.isfinite(value) else math.nan, entry.time, entry.step)
        for entry in entries
        if isinstance(entry, Metrics)
        for name, value in entry.values.items()
        if entry.step > run.last_step or legal_key(name) not in run.metrics
    ]
    params = [
        Param(legal_key(name), value)
        for entry in entries
        if isinstance(entry, Params)
        for name, value in entry.values.items()
        if legal_key(name) not in run.params
    ]
    tags = [RunTag(name, short_text(value)) for end in ends for name, value in end.tags.items()]
    client.log_batch(run_id, metrics, params, tags, synchronous=True)

    trouble = None
    try:
        _upload(client, run_id, entries)
    except Exception as error:
        trouble = f"the artifacts were refused: {cause_of(error)}"
    if ends:
        client.set_terminated(run_id, ends[-1].status, ends[-1].time)
    return trouble


def cause_of(error: BaseException) -> str:
    """The first error of a chain, which says "Connection refused" where the last says much more."""
    while earlier := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = earlier
    return f"{type(error).__name__}: {error}"


def _client(uri: str) -> MlflowClient:
    if file := sqlite_file(uri):
        file.parent.mkdir(parents=True, exist_ok=True)
        os.chdir(file.parent)  # MLflow puts artifacts under the working directory
        if not _has_content(file):
            _create_sqlite_store(file)
    return MlflowClient(uri)


def _has_content(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


def _create_sqlite_store(file: Path) -> None:
    """Build the store under another name, so that nobody ever opens half of one."""
    draft = Path(f"{file}.draft")
    with FileLock(f"{file}.lock"):
        if _has_content(file):
            return
        for leftover in (draft, Path(f"{draft}-journal")):
            leftover.unlink(missing_ok=True)
        _build(draft)
        if _has_content(
            file
        ):  # MLflow itself takes no lock, and the user may have opened the store meanwhile
            draft.unlink()
        else:
            draft.replace(file)


def _build(draft: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    # Not through a client, which remembers a store by its URI and would not build the same draft again.
    SqlAlchemyStore(sqlite_uri(draft), "mlruns")  # type: ignore[no-untyped-call]


def _experiment_id(client: MlflowClient, name: str) -> str:
    if experiment := client.get_experiment_by_name(name):
        return str(experiment.experiment_id)
    try:
        return client.create_experiment(name)
    except MlflowException:
        if experiment := client.get_experiment_by_name(name):  # another process was quicker
            return str(experiment.experiment_id)
        raise


def _upload(client: MlflowClient, run_id: str, entries: list[Entry]) -> None:
    files = {entry.name: entry.content for entry in entries if isinstance(entry, File)}
    if plots := [entry for entry in entries if isinstance(entry, Plot)]:
        files |= _draw(plots[-1])
    if not files:
        return
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        client.log_artifacts(run_id, folder)


def _draw(plot: Plot) -> dict[str, bytes]:
    from deap_fs.report.convergence import plot_convergence
    from deap_fs.report.picture import Picture
    from deap_fs.report.subsets import plot_front

    drawings = {PLOT: partial(plot_convergence, as_columns(plot.history))}
    if plot.front:
        drawings[FRONT] = partial(plot_front, plot.front)
    return {name: Picture(plot.title, draw).png() for name, draw in drawings.items()}
