"""The calls to MLflow. They run in the writer process, whose working directory is theirs to change."""

import math
import sys
import tempfile
from functools import partial
from pathlib import Path, PurePath

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.tracking.context.registry import resolve_tags

from deap_fs.tracking.mlflow import conversion, logged_models, opening, sql_stores, whole_runs
from deap_fs.tracking.mlflow.destination import Destination
from deap_fs.tracking.mlflow.diagnosis import diagnose
from deap_fs.tracking.mlflow.entries import Artifact, End, File, Model, Plot, Start, Stored, Value, WholeRun
from deap_fs.tracking.mlflow.errors import RefusedError
from deap_fs.tracking.mlflow.formats import as_columns, short_text

PLOT = "convergence.png"
FRONT = "front.png"


def context_tags(uri: str, script: str) -> dict[str, str]:
    """The tags that `mlflow.start_run` would set in `script`: its user, source and Git commit."""
    sys.argv = [script]
    return {name: short_text(value) for name, value in resolve_tags().items()}


def prepare(uri: str, plot: bool) -> None:
    """Do all that is slow the first time."""
    _client(uri)
    if plot:
        import matplotlib.figure  # noqa: F401


def open_run(uri: str, destination: Destination, start: Start, may_exist: bool) -> Stored:
    return opening.find_or_create(_client(uri), destination, start, may_exist)


def write_whole_runs(uri: str, parent: Stored, runs: list[WholeRun]) -> list[tuple[Stored, bool] | None]:
    return whole_runs.write(uri, parent, runs)


def read(uri: str, run_id: str, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        if sql_stores.is_database(uri):
            artifacts = get_artifact_repository(sql_stores.artifact_uri(uri, run_id))
            file = artifacts.download_artifacts(name, folder)  # type: ignore[no-untyped-call]
        else:
            file = _client(uri).download_artifacts(run_id, name, folder)
        return Path(file).read_bytes()


def write_values(uri: str, run: Stored, entries: list[Value]) -> None:
    if run.is_borrowed:
        return
    client = _client(uri)
    metrics = [Metric(*row) for row in conversion.metric_rows(entries)]
    lacking = [metric for metric in metrics if _lacks(run, metric)]
    params = [Param(*pair) for pair in conversion.params_in(entries).items() if pair[0] not in run.params]
    ends = [entry for entry in entries if isinstance(entry, End) and not run.is_newer]
    tags = [RunTag(*pair) for pair in conversion.tags_of(ends).items()]
    client.log_batch(run.run_id, lacking, params, tags, synchronous=True)
    if inputs := conversion.inputs_in(entries):
        client.log_inputs(run.run_id, inputs)
    if name := conversion.new_name_in(entries):
        client.update_run(run.run_id, name=name)
    if ends:
        client.set_terminated(run.run_id, ends[-1].status, ends[-1].time)
        if run.may_have_twin:
            opening.delete_empty_twins(client, run)


def write_artifacts(uri: str, run: Stored, entries: list[Artifact]) -> None:
    """A file that is refused, perhaps for its size, does not keep the others back."""
    if run.is_borrowed:
        return
    client = _client(uri)
    files = {entry.name: entry.content for entry in entries if isinstance(entry, File)}
    if plots := [entry for entry in entries if isinstance(entry, Plot)]:
        files |= _draw(plots[-1])
    refusal = None
    for name, content in files.items():
        try:
            _write_file(client, run, PurePath(name), content)
        except Exception as error:
            refusal = diagnose(error)
            if not isinstance(refusal, RefusedError):
                raise
    if refusal:
        raise refusal


def write_model(uri: str, run: Stored, model: Model) -> str:
    return logged_models.write(_client(uri), run, model)


def _client(uri: str) -> MlflowClient:
    if sql_stores.is_database(uri):
        sql_stores.prepare_for_writing(uri)
    return MlflowClient(uri)


def _lacks(run: Stored, metric: Metric) -> bool:
    """A new value for the last step counts too: the budget may have interrupted that generation."""
    step, value = run.metrics.get(metric.key, (-1, math.nan))
    if metric.step != step:
        return bool(metric.step > step)
    is_same = value == metric.value or (math.isnan(value) and math.isnan(metric.value))
    return not is_same and not run.is_newer


def _write_file(client: MlflowClient, run: Stored, name: PurePath, content: bytes) -> None:
    subfolder = "/".join(name.parts[:-1]) or None
    if run.is_newer:
        present = [file.path for file in client.list_artifacts(run.run_id, subfolder)]
        if name.as_posix() in present:
            return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name.name)
        file.write_bytes(content)
        client.log_artifact(run.run_id, str(file), subfolder)


def _draw(plot: Plot) -> dict[str, bytes]:
    from deap_fs.plots.courses import plot_convergence
    from deap_fs.plots.fronts import plot_front
    from deap_fs.plots.picture import Picture

    drawings = {PLOT: partial(plot_convergence, as_columns(plot.history))}
    if plot.front:
        drawings[FRONT] = partial(plot_front, plot.front)
    return {name: Picture(plot.title, draw).png() for name, draw in drawings.items()}
