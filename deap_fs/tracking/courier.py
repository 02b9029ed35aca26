"""The thread that carries a logger's runs to their store while the search goes on."""

import contextlib
import threading
from dataclasses import replace

from deap_fs.tracking import writer
from deap_fs.tracking.record import RunRecord

FLUSH_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 30.0
#: Entries in one call, so that no call comes near the writer's deadline.
BATCH = 250


class Courier:
    """Sends what its runs have gathered about once a second. Its thread lives only while it has work."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._stores_to_open: list[tuple[str, bool]] = []
        self._records: list[RunRecord] = []
        self._hurry = self._running = False

    def open_store(self, uri: str, plot: bool) -> None:
        """Have the store created and the writer warmed before there is anything to send."""
        with self._changed:
            self._stores_to_open.append((uri, plot))
            self._wake()

    def carry(self, record: RunRecord) -> None:
        """Send what `record` has now, and whatever it gathers until it ends."""
        with self._changed:
            if record not in self._records:
                self._records.append(record)
            self._wake()

    def wait_for_id(self, record: RunRecord) -> str | None:
        with self._changed:
            self._changed.wait_for(lambda: record.run_id or record.trouble)
        return record.run_id

    def wait(self, records: list[RunRecord]) -> None:
        """Wait until each of these ended runs is stored or given up."""
        with self._changed:
            self._changed.wait_for(
                lambda: not self._stores_to_open and set(records).isdisjoint(self._records)
            )

    def _wake(self) -> None:
        self._hurry = True
        self._changed.notify_all()
        if not self._running:
            threading.Thread(target=self._work, name="deap_fs-tracking", daemon=True).start()
            self._running = True

    def _work(self) -> None:
        pause = FLUSH_SECONDS
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._hurry, pause)
                self._hurry = False
                stores, records = list(self._stores_to_open), list(self._records)
            for uri, plot in stores:
                with contextlib.suppress(writer.StoreError):  # the first run meets it again, and reports it
                    writer.call("prepare", uri, plot)
            delivered = [self._deliver(record) for record in records if record in self._records]
            pause = FLUSH_SECONDS if all(delivered) else min(2 * pause, LONGEST_PAUSE_SECONDS)
            with self._changed:
                del self._stores_to_open[: len(stores)]
                self._changed.notify_all()
                if not (self._records or self._stores_to_open):
                    self._running = False
                    return

    def _deliver(self, record: RunRecord) -> bool:
        try:
            self._send(record)
        except writer.StoreError as error:
            self._give_up_ended_runs(record, str(error))
            return False
        with self._changed:
            if record.status and not record.unsent:
                self._records.remove(record)
                self._changed.notify_all()
        return True

    def _send(self, record: RunRecord) -> None:
        uri = record.destination.uri
        if record.stored is None:
            destination = record.destination
            if record.parent:
                if record.parent.run_id is None:
                    raise writer.StoreError(record.parent.trouble or "its parent run could not be made")
                destination = replace(destination, parent_run_id=record.parent.run_id)
            stored = writer.call("open_run", uri, destination, record.start)
            with self._changed:
                record.stored = stored
                self._changed.notify_all()
        while count := min(len(record.unsent), BATCH):
            batch = [record.unsent[position] for position in range(count)]
            record.trouble = writer.call("write", uri, record.stored, batch) or record.trouble
            for _ in batch:  # only now, so that a store that comes back still gets them
                record.unsent.popleft()
            if count < BATCH:
                break

    def _give_up_ended_runs(self, failed: RunRecord, cause: str) -> None:
        """One failure stands for all runs bound for that place, or each would wait out its own timeout."""
        with self._changed:
            for record in [record for record in self._records if record.destination == failed.destination]:
                record.trouble = cause
                if record.status:
                    self._records.remove(record)
            self._changed.notify_all()
