"""When to try a failing store again, and when to stop waiting for it."""

import time
from collections.abc import Callable, Hashable
from enum import Enum, auto

from deap_fs.tracking.mlflow.errors import RefusedError, StoreError, TryLaterError

#: How long runs wait for a store that says "try later".
BUSY_PATIENCE_SECONDS = 60.0
#: How long they wait for a store that has answered before, and may be restarting.
SILENT_PATIENCE_SECONDS = 15.0
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 8.0
#: A try that hangs for this long is not repeated while somebody waits.
HANG_SECONDS = 14.0


class Attempt(Enum):
    DONE = auto()
    #: It is worth waiting for the next try.
    POSTPONED = auto()
    FAILED = auto()


class Endpoint:
    """A store, or its place for artifacts. An outage holds for all its runs, and a refusal for one."""

    def __init__(self, has_answered: bool) -> None:
        self._has_answered = has_answered
        self._refusals: dict[Hashable, str] = {}
        #: One run may keep failing while the others get through.
        self._run_failing_since: dict[Hashable, float] = {}
        self._end_outage()

    def _end_outage(self) -> None:
        self._failures = 0
        self._failing_since = 0.0
        self._retry_at = 0.0
        self._earliest_retry = 0.0
        self._is_down = False
        self._cause = ""

    def attempt(self, run: Hashable, call: Callable[[], None]) -> tuple[Attempt, str]:
        """Make the call unless it is known to be in vain. The text is the cause of a failure."""
        if refusal := self._refusals.get(run):
            return Attempt.FAILED, refusal
        started = time.monotonic()
        if started < self._retry_at:
            if self._is_down:
                return Attempt.FAILED, self._cause
            return Attempt.POSTPONED, self._cause
        try:
            call()
        except RefusedError as error:
            self._refusals[run] = str(error)
            return Attempt.FAILED, str(error)
        except StoreError as error:
            return self._note_failure(run, error, started), str(error)
        self._has_answered = True
        self._run_failing_since.pop(run, None)
        self._end_outage()
        return Attempt.DONE, ""

    def forget_refusal(self, run: Hashable) -> None:
        self._refusals.pop(run, None)

    def allow_last_try(self) -> None:
        """End our own pause, but not one that the server asked for."""
        self._retry_at = min(self._retry_at, self._earliest_retry)

    def _note_failure(self, run: Hashable, error: StoreError, started: float) -> Attempt:
        now = time.monotonic()
        if not self._failures:
            self._failing_since = started
        self._failures += 1
        self._cause = str(error)

        has_hung = now - started > HANG_SECONDS and not isinstance(error, TryLaterError)
        if has_hung:
            self._earliest_retry = now + HANG_SECONDS
        else:
            self._earliest_retry = now + error.retry_after
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(self._failures - 1, 10), LONGEST_PAUSE_SECONDS)
        self._retry_at = max(now + pause, self._earliest_retry)

        patience = self._patience(error)
        is_overdue = self._earliest_retry - self._failing_since > patience
        self._is_down = has_hung or (is_overdue and (self._failures > 1 or error.retry_after > 0))
        run_is_overdue = now - self._run_failing_since.setdefault(run, now) > BUSY_PATIENCE_SECONDS
        if self._is_down or run_is_overdue:
            return Attempt.FAILED
        return Attempt.POSTPONED

    def _patience(self, error: StoreError) -> float:
        if isinstance(error, TryLaterError):
            return BUSY_PATIENCE_SECONDS
        if self._has_answered:
            return SILENT_PATIENCE_SECONDS
        return 0.0
