"""The progress display on standard error. It is light to import, so a command can show it at once."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from time import monotonic
from typing import ClassVar, Self

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from deap_fs._utils.compile_clock import compile_clock
from deap_fs._utils.text import spelled_out

_TICK_SECONDS = 0.25
#: Without a terminal, the pauses between two lines double from the shortest to the longest.
_SHORTEST_PAUSE = 15.0
_LONGEST_PAUSE = 300.0
#: Work that scikit-learn finishes sooner needs no explanation.
SLOW_SECONDS = 20.0


class Bar:
    """Shows what is going on, how much of `total` is done, and the time left.

    Of several bars that are open, the latest one is shown.
    """

    _writes_lines = False
    _seconds_to_first_line = 3.0
    _open: ClassVar[list["Bar"]] = []

    def __init__(self, label: str, total: int | None = None, shown: bool = True) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self._draws = shown and self._console.is_interactive
        #: Whether anyone will see it.
        self.is_shown = self._draws or (shown and self._writes_lines)
        self._progress = Progress(
            *self._columns(),
            console=self._console,
            transient=True,
            redirect_stdout=sys.stdout is not None and sys.stdout.isatty(),
            disable=not self._draws,
        )
        self._task = self._progress.add_task(spelled_out(label), total=total, note="")
        self._note = ""
        self._has_explained = False
        #: Whether a study has already timed its models for this bar.
        self.has_forecast = False
        self._closed: Event | None = None

    def _columns(self) -> list[ProgressColumn]:
        label = TextColumn("{task.description}", markup=False)
        note = TextColumn("{task.fields[note]}", markup=False)
        return [
            SpinnerColumn("line"),
            label,
            BarColumn(20),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            note,
        ]

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def open(self) -> None:
        """Start to show it, if it is not shown yet."""
        if self._closed or not self.is_shown:
            return
        self._closed = Event()
        for other in self._open[-1:]:
            other._hide()
        self._open.append(self)
        self._show()
        self._ticker = Thread(target=self._tick, args=[self._closed], name="deap_fs-progress", daemon=True)
        self._ticker.start()

    def close(self) -> None:
        """Remove it, and bring back the bar that it has covered."""
        if not self._closed:
            return
        self._closed.set()
        self._ticker.join()
        self._closed = None
        self._hide()
        self._open.remove(self)
        for other in self._open[-1:]:
            other._show()

    def _show(self) -> None:
        self._pause = _SHORTEST_PAUSE
        self._next_line = monotonic() + self._seconds_to_first_line
        if self._draws:
            self._progress.start()

    def _hide(self) -> None:
        self._next_line = float("inf")
        if self._draws:
            self._progress.stop()

    def advance(self, steps: int = 1) -> None:
        """Count more of the total as done."""
        self._progress.advance(self._task, steps)

    @property
    def remaining(self) -> float:
        """How much of the total is not done."""
        return self._progress.tasks[0].remaining or 0

    def explain_fallback(self, reason: str | None, seconds: float) -> None:
        """Say once why the work is slow, if it is. The line stays after the bar has gone."""
        if self.is_shown and seconds > SLOW_SECONDS and not self._has_explained:
            self._has_explained = True
            self._print(
                f"scikit-learn must fit each subset, because {reason}. "
                f"This will take about {duration(seconds)}."
            )

    def _print(self, line: str) -> None:
        with suppress(OSError, ValueError):  # standard error is closed
            self._console.print(spelled_out(line), markup=False, highlight=False, emoji=False)

    def _tick(self, closed: Event) -> None:
        while not closed.wait(_TICK_SECONDS):
            self._progress.update(self._task, note=self._present_note())
            if not self._draws and monotonic() > self._next_line:
                self._next_line = monotonic() + self._pause
                self._pause = min(2 * self._pause, _LONGEST_PAUSE)
                self._print(self._line())

    def _present_note(self) -> str:
        if compile_clock().is_running:
            return "compiling (only the first run is slow)"
        return self._note

    def _line(self) -> str:
        task = self._progress.tasks[0]
        parts = [task.fields["note"]]
        if task.total:
            parts.insert(0, f"{task.completed:,.0f} of {task.total:,.0f} done")
        if task.time_remaining:
            parts.append(f"about {duration(task.time_remaining)} left")
        return f"{task.description}... {', '.join(filter(None, parts))}".rstrip()


class Spinner(Bar):
    """Shows a stage whose length is not known."""

    _seconds_to_first_line = 10.0

    def _columns(self) -> list[ProgressColumn]:
        spinner, label, *_, note = super()._columns()
        return [spinner, label, TimeElapsedColumn(), note]

    def rename(self, label: str) -> None:
        """Go on to another stage."""
        self._progress.update(self._task, description=spelled_out(label))
        if self._open[-1:] == [self]:
            self._show()


class SeriesBar(Bar):
    """One bar for several studies of equal length, one after the other."""

    def __init__(self, label: str, studies: int) -> None:
        super().__init__(label)
        self._studies = studies

    def part(self, fits: int) -> Self:
        self._progress.update(self._task, total=fits * self._studies)
        return self


@contextmanager
def writing_lines() -> Iterator[None]:
    """Bars that are made within this block write a few plain lines if there is no terminal."""
    before = Bar._writes_lines
    Bar._writes_lines = True
    try:
        yield
    finally:
        Bar._writes_lines = before


@contextmanager
def hidden() -> Iterator[None]:
    """Within this block no bar is on the screen, so that text can be printed."""
    shown = Bar._open[-1:]
    for bar in shown:
        bar._hide()
    try:
        yield
    finally:
        for bar in shown:
            bar._show()


def duration(seconds: float) -> str:
    """In the largest unit that makes it at least 2."""
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
