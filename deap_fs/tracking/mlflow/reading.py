"""Reads back what was logged."""

import os

from deap_fs.tracking.mlflow import writer
from deap_fs.tracking.mlflow.destination import absolute_uri, configured_uri, sqlite_file, without_password
from deap_fs.tracking.mlflow.errors import StoreError


def read_artifact(run_id: str, name: str, tracking_uri: str | os.PathLike[str] | None = None) -> bytes:
    uri = absolute_uri(tracking_uri) if tracking_uri else configured_uri()
    file = sqlite_file(uri)
    if file and not file.exists():
        raise ValueError(f"There is no MLflow store at {file}.")
    try:
        return bytes(writer.call("read", uri, run_id, name))
    except StoreError as error:
        raise ValueError(
            without_password(f"Could not read {name} of run {run_id} from {uri}: {error}")
        ) from error
