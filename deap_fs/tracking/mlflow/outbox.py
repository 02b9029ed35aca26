"""What a run has yet to send."""

from collections import deque

from deap_fs.tracking.mlflow.destination import Destination
from deap_fs.tracking.mlflow.entries import Artifact, Model, Start, Stored, Value


class Outbox:
    """One run on its way to a store. Its owner's thread appends, and the sender's thread takes."""

    def __init__(
        self, destination: Destination, start: Start, parent: "Outbox | None", *, may_exist: bool
    ) -> None:
        self.destination = destination
        self.start = start
        self.parent = parent
        #: Whether the store must be searched for the run's key before the run is created.
        self.may_exist = may_exist
        self.open_calls = 0
        #: Whether it could not be stored together with its siblings.
        self.needs_client = False
        self.values: deque[Value] = deque()
        self.artifacts: deque[Artifact] = deque()
        self.models: deque[Model] = deque()
        #: The ids that the store has given to the models, by their keys.
        self.model_ids: dict[str, str] = {}
        self.stored: Stored | None = None
        #: Why the store missed something, if it ever did.
        self.trouble: str | None = None
        #: None while the search goes on.
        self.status: str | None = None

    @property
    def run_id(self) -> str | None:
        if self.stored:
            return self.stored.run_id
        return None

    @property
    def has_unsent(self) -> bool:
        return bool(self.values or self.artifacts or self.models)

    def release(self) -> None:
        """The store has all of the run."""

    def put(self, entry: Value | Artifact | Model) -> None:
        if isinstance(entry, Model):
            self.models.append(entry)
        elif isinstance(entry, Artifact):
            self.artifacts.append(entry)
        else:
            self.values.append(entry)
