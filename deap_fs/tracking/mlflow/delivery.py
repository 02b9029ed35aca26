"""Sees each run into its store, or else into the local backup."""

from collections.abc import Callable
from pathlib import Path

from deap_fs.tracking.mlflow.backup import LocalBackup
from deap_fs.tracking.mlflow.entries import Model
from deap_fs.tracking.mlflow.run_record import RunRecord
from deap_fs.tracking.mlflow.sender import BackgroundSender

#: Where runs are kept by default if their store fails.
RESCUE_DIR = "mlflow-unsent"


def model_uri(model_id: str) -> str:
    return f"models:/{model_id}"


class Delivery:
    """Decides when to wait for the store: at the end of a run, or else of the outermost `with` block.

    `set_unsettled` is told whether there are runs that nobody has waited for.
    """

    def __init__(self, rescue_dir: Path, set_unsettled: Callable[[bool], None]) -> None:
        self.records: list[RunRecord] = []
        self.open_blocks = 0
        self.sender = BackgroundSender()
        self.backup = LocalBackup(rescue_dir)
        self._set_unsettled = set_unsettled

    def add(self, record: RunRecord) -> None:
        self.records.append(record)
        self.send(record)

    def send(self, record: RunRecord) -> None:
        self._set_unsettled(True)
        self.sender.send(record, hurry=not record.is_complete)  # a study's children travel together

    def settle(self, record: RunRecord) -> None:
        """Send what was added to a run. If it has ended outside a block, wait until the store has that."""
        if record.status and record.has_unsent:  # an open run is being sent all the time
            self.send(record)
        if record.status and not self.open_blocks:
            self.wait()
        else:
            self.backup.keep(self.records)

    def store_model(self, record: RunRecord, model: Model) -> str | None:
        """Add a model to a run and wait for its URI. Without one, the model is kept like the rest."""
        record.add_model(model)
        self.send(record)
        model_id = self.sender.wait_for_model(record, model.key)
        self.settle(record)
        return model_id and model_uri(model_id)

    def wait(self) -> None:
        """Wait until the store has all the runs that have ended."""
        ended = [record for record in self.records if record.status]
        try:
            self.sender.wait(ended)
        except KeyboardInterrupt:  # the user has lost patience with the store, and must not lose the runs
            for record in ended:
                if record.has_unsent:
                    record.trouble = record.trouble or "the wait for the store was interrupted"
            raise
        finally:
            self._set_unsettled(len(ended) < len(self.records))
            self.backup.keep(ended)
