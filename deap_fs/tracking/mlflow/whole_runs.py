"""Writes many finished children to a SQLite store in one transaction. It runs in the writer process.

MLflow's client takes a dozen transactions for a run and makes an object for each value, which would take
most of a benchmark's time. This fills MLflow's tables itself, but only in a schema on which the tests have
compared its rows with the client's. Whatever is unusual is left to the client.
"""

import math
import uuid
from collections import defaultdict
from operator import itemgetter
from pathlib import Path
from typing import Any

from mlflow.entities import DatasetInput, SourceType
from mlflow.store.tracking.dbmodels import models
from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.uri import append_to_uri_path, is_local_uri
from sqlalchemy import Connection, insert, select

from deap_fs.tracking.mlflow import conversion, opening, sql_stores
from deap_fs.tracking.mlflow.entries import FIT_STATUS, End, File, Stored, WholeRun

#: The revisions of MLflow's schema on which tests/studies/test_child_runs.py has passed: 3.12 and 3.19.
TESTED_SCHEMAS = frozenset({"7d34483879f0", "a8f7c2d654e9"})
#: Plain tuples, since SQLAlchemy would take longer over the values than SQLite does.
_METRIC_COLUMNS = "(key, value, timestamp, step, is_nan, run_uuid) VALUES (?, ?, ?, ?, ?, ?)"


def write(uri: str, parent: Stored, runs: list[WholeRun]) -> list[tuple[Stored, bool] | None]:
    """For each run: where it is, and whether its files are written too. None leaves it to the client."""
    sql_stores.prepare_for_writing(uri)
    with sql_stores.transaction(uri) as connection:
        if sql_stores.revision_of(connection) not in TESTED_SCHEMAS:
            return [None] * len(runs)
        location = _local_artifact_location(connection, parent.experiment_id)
        if location is None:
            return [None] * len(runs)
        existing = _existing(connection, parent.experiment_id, runs)
        rows = _Rows(connection, parent, location)
        run_ids = [existing[run.start.key] if run.start.key in existing else rows.add(run) for run in runs]
        rows.insert()
    return [
        (Stored(run_id, parent.experiment_id), _write_files(_artifact_uri(location, run_id), run.files))
        if run_id
        else None
        for run, run_id in zip(runs, run_ids, strict=True)
    ]


def _local_artifact_location(connection: Connection, experiment_id: str) -> str | None:
    experiments = models.SqlExperiment.__table__.c
    query = select(experiments.artifact_location).where(
        experiments.experiment_id == int(experiment_id), experiments.lifecycle_stage == "active"
    )
    location = connection.scalar(query)
    if location and is_local_uri(location, is_tracking_or_registry_uri=False):  # type: ignore[no-untyped-call]
        return str(location)
    return None


def _existing(connection: Connection, experiment_id: str, runs: list[WholeRun]) -> dict[str, str | None]:
    """By key, the runs that the store has. A study's finished fit has its id, since it can lack nothing."""
    keys = [run.start.key for run in runs if run.may_exist]
    if not keys:
        return {}
    columns = models.SqlRun.__table__.c
    tags = models.SqlTag.__table__.c
    fit_status = models.SqlTag.__table__.alias().c
    is_finished_fit = (
        select(fit_status.key)
        .where(fit_status.run_uuid == columns.run_uuid)
        .where(fit_status.key == FIT_STATUS, fit_status.value == "finished", columns.status == "FINISHED")
        .exists()
    )
    query = (
        select(tags.value, columns.run_uuid, is_finished_fit)
        .where(tags.key == opening.KEY, tags.value.in_(keys), tags.run_uuid == columns.run_uuid)
        .where(columns.experiment_id == int(experiment_id), columns.lifecycle_stage == "active")
    )
    of_backups = {run.start.key for run in runs if run.start.saved_at}  # their files may be the older ones
    existing: dict[str, str | None] = {}
    for key, run_id, is_finished in connection.execute(query):
        existing[key] = run_id if is_finished and key not in of_backups else None
    return existing


class _Rows:
    """The rows of new runs, table by table."""

    def __init__(self, connection: Connection, parent: Stored, artifact_location: str) -> None:
        self._connection = connection
        self._parent = parent
        self._artifact_location = artifact_location
        self._rows: dict[Any, list[dict[str, Any]]] = defaultdict(list)
        self._metrics: list[tuple[Any, ...]] = []
        self._latest_metrics: list[tuple[Any, ...]] = []
        self._dataset_ids: dict[tuple[str, str], str] = {}

    def add(self, run: WholeRun) -> str:
        """Returns the id that the run gets."""
        run_id = uuid.uuid4().hex
        ends = [entry for entry in run.values if isinstance(entry, End)]
        name = conversion.new_name_in(run.values) or conversion.run_name(run.start.name)
        tags = opening.tags_of_new_run(run.start, self._parent.run_id) | conversion.tags_of(ends)
        tags["mlflow.runName"] = name
        self._rows[models.SqlRun].append(
            {
                "run_uuid": run_id,
                "name": name,
                "experiment_id": int(self._parent.experiment_id),
                "artifact_uri": _artifact_uri(self._artifact_location, run_id),
                "user_id": tags.get("mlflow.user", "unknown"),
                "status": ends[-1].status,
                "start_time": run.start.time,
                "end_time": ends[-1].time,
                "lifecycle_stage": "active",
                "source_type": SourceType.to_string(SourceType.UNKNOWN),
            }
            | dict.fromkeys(["source_name", "source_version", "entry_point_name"], "")
        )
        for table, pairs in ((models.SqlTag, tags), (models.SqlParam, conversion.params_in(run.values))):
            self._rows[table] += [{"run_uuid": run_id, "key": key, "value": pairs[key]} for key in pairs]
        self._add_metrics(run_id, run)
        for dataset_input in conversion.inputs_in(run.values):
            self._add_input(run_id, dataset_input)
        return run_id

    def insert(self) -> None:
        for table, rows in self._rows.items():
            if rows:
                self._connection.execute(insert(table.__table__), rows)
        for table, values in (("metrics", self._metrics), ("latest_metrics", self._latest_metrics)):
            if values:
                self._connection.exec_driver_sql(f"INSERT OR IGNORE INTO {table} {_METRIC_COLUMNS}", values)

    def _add_metrics(self, run_id: str, run: WholeRun) -> None:
        rows = [
            (key, 0.0, time, step, True, run_id)
            if math.isnan(value)
            else (key, value, time, step, False, run_id)
            for key, value, time, step in conversion.metric_rows(run.values)
        ]
        # In this order MLflow's latest value of a metric comes last, and the indexes grow at one place.
        rows.sort(key=itemgetter(0, 3, 2, 1))
        self._metrics += rows
        self._latest_metrics += {row[0]: row for row in rows}.values()

    def _add_input(self, run_id: str, dataset_input: DatasetInput) -> None:
        input_id = uuid.uuid4().hex
        self._rows[models.SqlInput].append(
            {
                "input_uuid": input_id,
                "source_type": "DATASET",
                "source_id": self._dataset_id(dataset_input.dataset),
                "destination_type": "RUN",
                "destination_id": run_id,
            }
        )
        for tag in dataset_input.tags:
            self._rows[models.SqlInputTag].append(
                {"input_uuid": input_id, "name": tag.key, "value": tag.value}
            )

    def _dataset_id(self, dataset: Any) -> str:
        """An experiment has each data set once."""
        identity = (dataset.name, dataset.digest)
        if identity not in self._dataset_ids:
            table = models.SqlDataset.__table__
            row = {
                "experiment_id": int(self._parent.experiment_id),
                "name": dataset.name,
                "digest": dataset.digest,
            }
            dataset_id = self._connection.scalar(select(table.c.dataset_uuid).filter_by(**row))
            if dataset_id is None:
                dataset_id = uuid.uuid4().hex
                source = {"dataset_source_type": dataset.source_type, "dataset_source": dataset.source}
                row |= source | {"dataset_uuid": dataset_id, "dataset_profile": dataset.profile}
                self._rows[models.SqlDataset].append(row)
            self._dataset_ids[identity] = dataset_id
        return self._dataset_ids[identity]


def _artifact_uri(location: str, run_id: str) -> str:
    return str(append_to_uri_path(location, run_id, "artifacts"))  # type: ignore[no-untyped-call]


def _write_files(artifact_uri: str, files: list[File]) -> bool:
    """Whether it worked. If not, the client tries the files and reports the cause."""
    folder = Path(local_file_uri_to_path(artifact_uri))  # type: ignore[no-untyped-call]
    try:
        for name, content in {file.name: file.content for file in files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError:
        return False
    return True
