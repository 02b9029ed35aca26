"""Keeps on disk the runs that their store has missed, and says so."""

import shlex
import tempfile
import threading
import time
import warnings
from collections.abc import Iterable
from pathlib import Path

from deap_fs.tracking.mlflow.backup_format import write_backup
from deap_fs.tracking.mlflow.destination import without_password
from deap_fs.tracking.mlflow.outbox import Outbox
from deap_fs.tracking.mlflow.run_record import RunRecord

REFRESH_SECONDS = 30


class TrackingWarning(UserWarning):
    """MLflow did not get all of a run. The search is not affected.

    The message names the cause, the folder in which the run is kept, and the command that sends it later.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", fs.TrackingWarning)  # a failing store now raises in this block
    """


class LocalBackup:
    """Saves runs in folders under `root`. It works in the caller's thread, where warnings belong."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._folders: dict[RunRecord, Path] = {}
        self._saved_states: dict[RunRecord, tuple[int, bool]] = {}
        self._saved_at: dict[RunRecord, float] = {}
        self._warned: set[tuple[Outbox, bool]] = set()

    def keep(self, records: Iterable[RunRecord]) -> None:
        """Save the runs that are in trouble. A parent run and its children share one warning."""
        messages = []
        with self._lock:
            for record in filter(self._is_due, records):
                failure = self._save(record)
                topic = (record.parent or record, failure is None)
                if topic not in self._warned:
                    self._warned.add(topic)
                    messages.append(self._message(record, failure))
        for message in messages:  # only now, since the user may have turned warnings into errors
            warnings.warn(without_password(message), TrackingWarning, stacklevel=3)

    def _is_due(self, record: RunRecord) -> bool:
        if record.trouble is None or self._saved_states.get(record) == _state(record):
            return False
        if record.status or record not in self._saved_at:
            return True
        return time.monotonic() - self._saved_at[record] > REFRESH_SECONDS

    def _save(self, record: RunRecord) -> OSError | None:
        self._saved_at[record] = time.monotonic()
        state = _state(record)
        try:
            if record not in self._folders:
                self._folders[record] = self._new_folder()
            write_backup(self._folders[record], record)
        except OSError as error:  # a full disk must not end the search
            return error
        self._saved_states[record] = state
        return None

    def _new_folder(self) -> Path:
        prefix = time.strftime("%Y%m%d-%H%M%S-")
        try:
            self._root.mkdir(parents=True, exist_ok=True)
            return Path(tempfile.mkdtemp(prefix=prefix, dir=self._root))
        except OSError:  # a folder that cannot be written may be the very reason that the store failed
            self._root = Path(tempfile.mkdtemp(prefix="deap_fs-unsent-"))
            return Path(tempfile.mkdtemp(prefix=prefix, dir=self._root))

    def _message(self, record: RunRecord, failure: OSError | None) -> str:
        problem = f"Could not log to MLflow at {record.destination.uri} ({record.trouble})."
        if failure:
            return f"{problem} The search is not affected, but its run could not be kept either: {failure}"
        return (
            f"{problem} The search is not affected, and `deap-fs upload {shlex.quote(str(self._root))}` "
            f"sends what the store has missed. The run's files are kept in {self._folders[record]}"
        )


def _state(record: RunRecord) -> tuple[int, bool]:
    return record.length, bool(record.status) and not record.has_unsent
