"""Stores a model that comes without a search: in a run of the user's, or in a new one."""

import os
from dataclasses import replace
from pathlib import Path

from deap_fs.tracking.mlflow.delivery import RESCUE_DIR, Delivery, model_uri
from deap_fs.tracking.mlflow.destination import Destination, in_assigned_run, without_password
from deap_fs.tracking.mlflow.entries import Model
from deap_fs.tracking.mlflow.placement import Placement
from deap_fs.tracking.mlflow.run_record import RunRecord


def store_model(
    model: Model, run_id: str | None, experiment: str | None, tracking_uri: str | os.PathLike[str] | None
) -> str:
    """The model's URI. If the store fails, the model is kept in the local backup."""
    placement = Placement.of(experiment, tracking_uri, nested=experiment is None)
    destination = _destination(placement, run_id)
    start = placement.start(model.name, None)
    record = RunRecord(destination, start, {}, None, plot=False, resumable=False)
    record.add_model(model)
    record.end(None, None)
    delivery = Delivery(Path(RESCUE_DIR).resolve(), lambda is_unsettled: None)
    delivery.add(record)
    delivery.wait()
    if model.key not in record.model_ids:
        cause = f"MLflow at {destination.uri} has not taken the model ({record.trouble})."
        raise ConnectionError(without_password(f"{cause} The warning above says how to send it later."))
    return model_uri(record.model_ids[model.key])


def _destination(placement: Placement, run_id: str | None) -> Destination:
    place = placement.destination()
    if borrowed := run_id or place.parent_run_id:
        return replace(place, parent_run_id=None, run_id=borrowed, is_borrowed=True)
    return in_assigned_run(place)
