"""Finds or creates the run to log to, and its experiment. It runs in the writer process."""

import itertools
from dataclasses import replace

from mlflow import MlflowClient
from mlflow.entities import Experiment, Run, RunTag
from mlflow.exceptions import MlflowException
from mlflow.tracking.context.default_context import DefaultRunContext

from deap_fs.tracking.mlflow import http_retries
from deap_fs.tracking.mlflow.conversion import run_name
from deap_fs.tracking.mlflow.destination import Destination, default_experiment, has_file_store, sqlite_file
from deap_fs.tracking.mlflow.entries import Start, Stored, new_key
from deap_fs.tracking.mlflow.errors import RefusedError
from deap_fs.tracking.mlflow.formats import legal_key, short_text

KEY = "deap_fs.key"
_TAGS_OF_AN_END = "deap_fs.error", "deap_fs.stop_reason"


def find_or_create(client: MlflowClient, destination: Destination, start: Start, may_exist: bool) -> Stored:
    if destination.is_redirected:
        destination = _without_unknown_runs(client, destination)
    if destination.run_id:
        run = client.get_run(destination.run_id)
        if run.info.lifecycle_stage != "active":
            raise RefusedError(
                f"the run was deleted: `mlflow runs restore --run-id {destination.run_id}` brings it back"
            )
        if destination.is_borrowed:
            return Stored(destination.run_id, run.info.experiment_id, is_borrowed=True)
        if run.data.tags.get(KEY, start.key) == start.key:
            return _resume(client, run, start)
        # Another process has logged its search to this run, and two searches cannot share one.
        destination = replace(
            destination, experiment_id=run.info.experiment_id, parent_run_id=destination.run_id
        )

    experiment_id = destination.experiment_id or _experiment_id(client, destination)
    if may_exist and (runs := _runs_with_key(client, experiment_id, start.key)):
        return _resume(client, runs[0], start)

    tags = tags_of_new_run(start, destination.parent_run_id)
    repeats = http_retries.repeated_creations
    run = client.create_run(experiment_id, start.time, tags, run_name(start.name))
    return Stored(run.info.run_id, experiment_id, may_have_twin=http_retries.repeated_creations > repeats)


def tags_of_new_run(start: Start, parent_run_id: str | None) -> dict[str, str]:
    tags: dict[str, str] = DefaultRunContext().tags() | start.context | _own_tags(start)  # type: ignore[no-untyped-call]
    if parent_run_id:
        tags["mlflow.parentRunId"] = parent_run_id
    return tags


def delete_empty_twins(client: MlflowClient, stored: Stored) -> None:
    """Delete what a request to create this run has left, if it arrived after we had given up on it."""
    run = client.get_run(stored.run_id)
    for other in _runs_with_key(client, stored.experiment_id, run.data.tags[KEY]):
        is_twin = other.info.run_id != stored.run_id and other.info.start_time == run.info.start_time
        if is_twin and not other.data.params:
            client.delete_run(other.info.run_id)


def _without_unknown_runs(client: MlflowClient, destination: Destination) -> Destination:
    def if_known(run_id: str | None) -> str | None:
        try:
            return run_id and client.get_run(run_id).info.run_id
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise

    return replace(
        destination, run_id=if_known(destination.run_id), parent_run_id=if_known(destination.parent_run_id)
    )


def _own_tags(start: Start) -> dict[str, str]:
    return {legal_key(name): short_text(value) for name, value in start.tags.items()} | {KEY: start.key}


def _runs_with_key(client: MlflowClient, experiment_id: str, key: str) -> list[Run]:
    """The newest first, but an empty one last."""
    runs = client.search_runs([experiment_id], f"tags.`{KEY}` = '{legal_key(key)}'")
    return sorted(runs, key=lambda run: not run.data.params)


def _resume(client: MlflowClient, run: Run, start: Start) -> Stored:
    run_id = run.info.run_id
    ended_at = run.info.end_time or 0
    tags = [RunTag(*tag) for tag in _own_tags(start).items() if tag not in run.data.tags.items()]
    if tags:
        client.log_batch(run_id, tags=tags, synchronous=True)
    if run.info.status != "RUNNING" and ended_at < start.time:
        for name in run.data.tags.keys() & _TAGS_OF_AN_END:
            client.delete_tag(run_id, name)
        client.update_run(run_id, "RUNNING")
    # Only the protocol's form of a run has the steps of its metrics.
    metrics = {metric.key: (metric.step, metric.value) for metric in run.data.to_proto().metrics}
    is_newer = start.saved_at is not None and ended_at > start.saved_at
    return Stored(run_id, run.info.experiment_id, frozenset(run.data.params), metrics, is_newer)


def _experiment_id(client: MlflowClient, destination: Destination) -> str:
    """A deleted experiment keeps its name. Restoring it would bring back the runs that the user deleted."""
    name = destination.experiment
    numbers = itertools.count(2)
    while (experiment := _experiment(client, destination.uri, name)).lifecycle_stage != "active":
        if destination.experiment != default_experiment(destination.uri):
            raise RefusedError(
                f"the experiment {name!r} was deleted: name another one, or restore it with "
                f"`mlflow experiments restore --experiment-id {experiment.experiment_id}`"
            )
        name = f"{destination.experiment}-{next(numbers)}"
    return str(experiment.experiment_id)


def _experiment(client: MlflowClient, uri: str, name: str) -> Experiment:
    if experiment := client.get_experiment_by_name(name):
        return experiment
    try:
        return client.get_experiment(client.create_experiment(name, _artifact_location(uri)))
    except MlflowException:
        if experiment := client.get_experiment_by_name(name):  # another process was quicker
            return experiment
        raise


def _artifact_location(uri: str) -> str | None:
    """MLflow's default, `mlruns`, unless that is an old store, which would take our folders for damage."""
    file = sqlite_file(uri)
    if file and has_file_store(file.parent):
        return (file.parent / "mlartifacts" / new_key()).as_uri()
    return None
