"""Where a logger puts a new run, and what it calls it."""

import os
import sys
from dataclasses import dataclass, field, replace
from typing import Any, Self

from deap_fs.tracking.fit_log import DataReference
from deap_fs.tracking.mlflow.destination import (
    Destination,
    absolute_uri,
    configured_experiment,
    configured_uri,
    under_active_run,
)
from deap_fs.tracking.mlflow.entries import Dataset, Start, new_key


@dataclass
class Placement:
    experiment: str | None
    uri: str
    #: If it is not, a run that the user has open decides the store.
    is_uri_given: bool
    #: The store that was chosen last.
    latest_uri: str
    run_name: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    parent_run_id: str | None = None
    nested: bool = True
    #: What the user calls the data.
    dataset: str | None = None

    @classmethod
    def of(cls, experiment: str | None, tracking_uri: str | os.PathLike[str] | None, **others: Any) -> Self:
        if experiment is not None and not (isinstance(experiment, str) and experiment.strip()):
            raise ValueError(f"experiment must be a name, not {experiment!r}.")
        uri = absolute_uri(tracking_uri) if tracking_uri else configured_uri()
        return cls(experiment, uri, bool(tracking_uri), uri, **others)

    def destination(self) -> Destination:
        place = None
        if self.nested and not self.parent_run_id:
            place = under_active_run()
        if place is None or (self.is_uri_given and place.uri != self.uri):
            place = replace(configured_experiment(self.uri), parent_run_id=self.parent_run_id)
        if self.experiment:
            place = replace(place, experiment=self.experiment, experiment_id=None)
        self.latest_uri = place.uri
        return place

    def input_for(self, data: DataReference) -> Dataset:
        """A table that has no name is called by its size."""
        if data.rows is None or data.features is None:
            return Dataset(data.name or self.dataset or "data", data.digest, {})
        name = data.name or self.dataset or f"table {data.rows}x{data.features}"
        return Dataset(name, data.digest, {"num_rows": data.rows, "num_features": data.features})

    def start(self, name: str, key: str | None) -> Start:
        source = {"mlflow.source.name": "".join(sys.argv[:1]) or "<console>"}
        return Start(name, self.tags, key or new_key(), source)
