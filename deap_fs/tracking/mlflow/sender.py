"""The thread that sends runs to their store while the search goes on."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from deap_fs.tracking.mlflow import writer
from deap_fs.tracking.mlflow.destination import sqlite_file
from deap_fs.tracking.mlflow.endpoint import Attempt, Endpoint
from deap_fs.tracking.mlflow.entries import File, WholeRun
from deap_fs.tracking.mlflow.errors import RefusedError, StoreError, TryLaterError
from deap_fs.tracking.mlflow.outbox import Outbox

FLUSH_SECONDS = 1.0
#: Between rounds while somebody waits for a run.
POLL_SECONDS = 0.1
#: Entries in one call, so that no call comes near the writer's deadline.
BATCH = 250
#: Entries of the whole runs in one transaction, which keeps other processes out of the store meanwhile.
WHOLE_BATCH = 10_000
_WRITER = ("writer",)
#: These are sent only once the store has opened their run.
_PARTS_OF_RUNS = ("artifacts", "models")


class BackgroundSender:
    """Sends what its runs have gathered about once a second. Its thread lives only while it has work.

    A run that cannot be sent gets a `trouble`. It is tried again all the same, until it has been waited for.
    """

    def __init__(self) -> None:
        self.has_had_trouble = False
        self._changed = threading.Condition()
        self._stores_to_open: list[tuple[str, bool]] = []
        self._queue: dict[Outbox, None] = {}  # an ordered set
        self._awaited: set[Outbox] = set()
        self._endpoints: dict[tuple[str, ...], Endpoint] = {}
        self._context: dict[str, str] | None = None
        self._hurry = False
        self._running = False

    def open_store(self, uri: str, plot: bool) -> None:
        """Have the store created and the writer warmed before there is anything to send."""
        with self._changed:
            self._stores_to_open.append((uri, plot))
            self._wake()

    def send(self, run: Outbox, *, hurry: bool = True) -> None:
        """Send what `run` has, and whatever it gathers until it ends. Without `hurry`, in the next round."""
        with self._changed:
            self._queue[run] = None
            for endpoint in self._endpoints.values():
                endpoint.forget_refusal(run)
            self._wake(hurry)

    def wait_for_id(self, run: Outbox) -> str | None:
        with self._changed:
            self._changed.wait_for(lambda: run.run_id or run.trouble)
        return run.run_id

    def wait_for_model(self, run: Outbox, key: str) -> str | None:
        """The id of the run's model with this key, unless the store has failed."""
        with self._changed:
            self._changed.wait_for(lambda: key in run.model_ids or run.trouble)
        return run.model_ids.get(key)

    def wait(self, runs: Sequence[Outbox]) -> None:
        """Wait until each of these ended runs is stored or given up."""
        with self._changed:
            if queued := self._queue.keys() & runs:
                self._awaited |= queued
                for endpoint in self._endpoints.values():
                    endpoint.allow_last_try()
                self._wake()
            self._changed.wait_for(lambda: not self._stores_to_open and queued.isdisjoint(self._queue))

    def _wake(self, hurry: bool = True) -> None:
        if hurry:
            self._hurry = True
            self._changed.notify_all()
        if not self._running:
            threading.Thread(target=self._work, name="deap_fs-tracking", daemon=True).start()
            self._running = True

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._hurry, POLL_SECONDS if self._awaited else FLUSH_SECONDS)
                self._hurry = False
                stores = list(self._stores_to_open)
                runs = list(self._queue)
                awaited = set(self._awaited)
            for uri, plot in stores:
                self._prepare(uri, plot)
            for position, run in enumerate(runs):
                if _is_whole(run):
                    self._deliver_whole(_batch_of_siblings(runs[position:]))
                self._settle(run, self._deliver(run), run in awaited)
            with self._changed:
                del self._stores_to_open[: len(stores)]
                self._changed.notify_all()
                if not (self._queue or self._stores_to_open):
                    self._running = False
                    return

    def _prepare(self, uri: str, plot: bool) -> None:
        def prepare() -> None:
            with contextlib.suppress(RefusedError, TryLaterError):
                writer.call("prepare", uri, plot)

        # The first run meets any failure again, and reports it. Silence is noted, to spare it a second wait.
        self._endpoint(_WRITER).attempt(uri, prepare)

    def _settle(self, run: Outbox, attempts: set[Attempt], is_awaited: bool) -> None:
        with self._changed:
            is_stored = run.status and not run.has_unsent
            is_given_up = is_awaited and Attempt.FAILED in attempts and Attempt.POSTPONED not in attempts
            if is_stored or is_given_up:
                del self._queue[run]
                self._awaited.discard(run)
            if is_stored:
                run.release()
            self._changed.notify_all()

    def _deliver(self, run: Outbox) -> set[Attempt]:
        store = ("store", run.destination.uri)
        if run.stored is None:
            attempt = self._add_context(run)
            if attempt is Attempt.DONE:
                attempt = self._attempt(store, run, partial(self._open, run))
            if run.stored is None:
                return {attempt}
        attempts = set()
        count = len(run.values)  # counted first, so that a run's end does not overtake its artifacts
        if run.artifacts:
            artifact_store = ("artifacts", run.destination.uri, run.stored.experiment_id)
            attempts.add(self._attempt(artifact_store, run, partial(_send_artifacts, run)))
        if run.models:
            model_store = ("models", run.destination.uri, run.stored.experiment_id)
            attempts.add(self._attempt(model_store, run, partial(_send_models, run)))
        if count:
            attempts.add(self._attempt(store, run, partial(_send_values, run, count)))
        return attempts

    def _deliver_whole(self, siblings: list[Outbox]) -> None:
        """Store them all at once. Those that this leaves go the ordinary way, which reports any failure."""
        if all(self._add_context(run) is Attempt.DONE for run in siblings):
            store = self._endpoint(("store", siblings[0].destination.uri))
            attempt, _ = store.attempt(("children", siblings[0].parent), partial(self._send_whole, siblings))
            if attempt is Attempt.FAILED:
                for run in siblings:
                    run.needs_client = True

    def _send_whole(self, siblings: list[Outbox]) -> None:
        parent = siblings[0].parent
        assert parent
        batch = [_as_whole(run) for run in siblings]
        for run in siblings:
            run.may_exist = True  # even if the answer is lost
        answers = writer.call("write_whole_runs", parent.destination.uri, parent.stored, batch)
        with self._changed:
            for run, sent, answer in zip(siblings, batch, answers, strict=True):
                if answer is None:
                    run.may_exist = sent.may_exist
                    run.needs_client = True
                    continue
                run.stored, has_files = answer
                _drop(run.values, len(sent.values))
                if has_files:
                    _drop(run.artifacts, len(sent.files))
            self._changed.notify_all()

    def _endpoint(self, name: tuple[str, ...]) -> Endpoint:
        with self._changed:
            if name not in self._endpoints:
                self._endpoints[name] = Endpoint(has_answered=name[0] in _PARTS_OF_RUNS)
            return self._endpoints[name]

    def _attempt(self, endpoint: tuple[str, ...], run: Outbox, call: Callable[[], None]) -> Attempt:
        def call_in_turn() -> None:
            try:
                call()
            except StoreError:
                with self._changed:  # to the back of the queue, in case the fault lies with this run
                    self._queue[run] = self._queue.pop(run)
                raise

        attempt, cause = self._endpoint(endpoint).attempt(run, call_in_turn)
        if attempt is Attempt.FAILED:
            if endpoint[0] in _PARTS_OF_RUNS:
                cause = f"its {endpoint[0]} were not stored: {cause}"
            run.trouble = cause
            run.may_exist = True  # its backup may be uploaded meanwhile
            if run.parent:  # a backup needs it, if it is to go to another store
                run.parent.trouble = run.parent.trouble or run.trouble
            self.has_had_trouble = True
        return attempt

    def _add_context(self, run: Outbox) -> Attempt:
        """Tag the run with its user and source now, which a later upload could not know."""

        def ask() -> None:
            script = run.start.context["mlflow.source.name"]
            self._context = writer.call("context_tags", run.destination.uri, script)

        if run.start.saved_at:
            return Attempt.DONE
        attempt = Attempt.DONE
        if self._context is None:
            attempt = self._attempt(_WRITER, run, ask)
        if self._context:
            run.start = replace(run.start, context=self._context)
        return attempt

    def _open(self, run: Outbox) -> None:
        destination = run.destination
        if parent := run.parent:
            if parent.stored is None:
                self._open(parent)
            assert parent.stored
            destination = replace(
                destination, experiment_id=parent.stored.experiment_id, parent_run_id=parent.run_id
            )
        may_exist = run.may_exist
        run.may_exist = True  # even if the answer is lost
        run.open_calls += 1
        stored = writer.call("open_run", destination.uri, destination, run.start, may_exist)
        with self._changed:
            run.stored = replace(stored, may_have_twin=stored.may_have_twin or run.open_calls > 1)
            self._changed.notify_all()


def _is_whole(run: Outbox) -> bool:
    """Whether it is a child that has ended before a SQLite store, which has its parent, got any of it."""
    if run.stored or run.open_calls or run.needs_client or not run.status or run.destination.run_id:
        return False
    if run.parent is None or run.parent.stored is None:
        return False
    if run.models or not all(isinstance(entry, File) for entry in list(run.artifacts)):
        return False
    return run.parent.destination.uri == run.destination.uri and bool(sqlite_file(run.destination.uri))


def _batch_of_siblings(runs: list[Outbox]) -> list[Outbox]:
    """The first run, and those of its whole siblings that fit in one transaction with it."""
    batch = [runs[0]]
    entries = len(runs[0].values)
    for run in runs[1:]:
        if entries >= WHOLE_BATCH:
            break
        if run.parent is runs[0].parent and _is_whole(run):
            batch.append(run)
            entries += len(run.values)
    return batch


def _as_whole(run: Outbox) -> WholeRun:
    values = list(run.values)
    files = [entry for entry in list(run.artifacts) if isinstance(entry, File)]
    return WholeRun(run.start, run.may_exist, values, files)


# Entries leave their queue only once they are stored, so that a store that comes back still gets them.


def _send_artifacts(run: Outbox) -> None:
    batch = [run.artifacts[position] for position in range(len(run.artifacts))]
    writer.call("write_artifacts", run.destination.uri, run.stored, batch)
    _drop(run.artifacts, len(batch))


def _send_models(run: Outbox) -> None:
    while run.models:
        model = run.models[0]
        run.model_ids[model.key] = writer.call("write_model", run.destination.uri, run.stored, model)
        run.models.popleft()


def _send_values(run: Outbox, count: int) -> None:
    for first in range(0, count, BATCH):
        batch = [run.values[position] for position in range(min(BATCH, count - first))]
        writer.call("write_values", run.destination.uri, run.stored, batch)
        _drop(run.values, len(batch))


def _drop(entries: deque[Any], count: int) -> None:
    for _ in range(count):
        entries.popleft()
