"""Stores a model in the form of MLflow. It runs in the writer process, and never opens the model's file."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow import MlflowClient, models
from mlflow.entities import LoggedModel, LoggedModelOutput
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema, TensorSpec
from mlflow.types.schema import AnyType

from deap_fs.tracking.mlflow.entries import ColumnSpec, Model, Stored
from deap_fs.tracking.mlflow.opening import KEY

#: Stored models name this module, so its name never changes.
_LOADER = "deap_fs.pyfunc"


def write(client: MlflowClient, run: Stored, model: Model) -> str:
    """The model's id. If an earlier call has stored a part of the model, this one stores the rest."""
    logged = _find_or_create(client, run, model)
    if logged.status != "READY":
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "model")
            _save(folder, model, logged)
            client.log_model_artifacts(logged.model_id, str(folder))
        outputs = client.get_run(run.run_id).outputs
        if not outputs or all(each.model_id != logged.model_id for each in outputs.model_outputs):
            client.log_outputs(run.run_id, [LoggedModelOutput(logged.model_id, step=0)])
        client.finalize_logged_model(logged.model_id, "READY")
    return logged.model_id


def _find_or_create(client: MlflowClient, run: Stored, model: Model) -> LoggedModel:
    for found in client.search_logged_models([run.experiment_id], f"tags.`{KEY}` = '{model.key}'"):
        return found
    params = client.get_run(run.run_id).data.params  # as MLflow's own flavors copy them
    return client.create_logged_model(run.experiment_id, model.name, run.run_id, {KEY: model.key}, params)


def _save(folder: Path, model: Model, logged: LoggedModel) -> None:
    from mlflow import pyfunc

    description = models.Model(
        artifact_path=logged.artifact_location,
        run_id=logged.source_run_id,
        model_uuid=logged.model_id,
        model_id=logged.model_id,
    )
    # The lock file of a project that happens to be here would replace our requirements.
    os.environ["MLFLOW_UV_AUTO_DETECT"] = "false"
    pyfunc.save_model(
        folder,
        _LOADER,
        mlflow_model=description,
        signature=_signature(model),
        input_example=_example(model),
        pip_requirements=model.requirements,  # to infer them, MLflow would load the model in a new process
    )
    for name, content in model.files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def _signature(model: Model) -> models.ModelSignature:
    if "columns" in model.output:
        output = _columns(model.output["columns"])
    else:
        output = Schema([TensorSpec(np.dtype(model.output["dtype"]), model.output["shape"])])
    params: Any = None
    if model.switches:
        params = ParamSchema([ParamSpec(name, "boolean", False) for name in model.switches])
    return models.ModelSignature(_columns(model.inputs), output, params)


def _columns(columns: list[ColumnSpec]) -> Schema:
    """Of two labels for one column, neither can be required."""
    is_required = not any(isinstance(label, int | float) for label, _ in columns)
    any_type = AnyType()  # type: ignore[no-untyped-call]
    specs: list[Any] = [(any_type if kind == "any" else kind, label) for label, kind in columns]
    return Schema([ColSpec(kind, label, is_required) for kind, label in specs])


def _example(model: Model) -> Any:
    names = [label for label, _ in model.inputs if isinstance(label, str)]
    if not names:
        return pd.DataFrame(model.example).to_numpy()
    return pd.DataFrame(model.example, columns=names)
