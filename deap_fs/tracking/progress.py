"""A progress bar on standard error. It draws only on a terminal."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from deap_fs.evolution.generation import Generation


class Bar:
    """Shows how much of `total` is done, and the time left."""

    def __init__(self, label: str, total: int | None, shown: bool = True) -> None:
        console = Console(stderr=True)
        label_column = TextColumn("{task.description}", markup=False)
        note_column = TextColumn("{task.fields[note]}", markup=False)
        columns = label_column, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), note_column
        self._progress = Progress(
            *columns, console=console, transient=True, disable=not (shown and console.is_terminal)
        )
        self._task = self._progress.add_task(label, total=total, note="")

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._progress.stop()

    def advance(self, steps: int = 1) -> None:
        """Count more of the total as done."""
        self._progress.advance(self._task, steps)


class SeriesBar(Bar):
    """One bar for several studies of equal length, one after the other."""

    def __init__(self, label: str, studies: int) -> None:
        super().__init__(label, None)
        self._studies = studies

    def part(self, fits: int) -> Self:
        self._progress.update(self._task, total=fits * self._studies)
        return self


class ProgressBar(Bar):
    """An observer that shows the evaluations, the best fitness and the time left, on a terminal.

    Parameters
    ----------
    budget : int, optional
        The evaluations of one search. Without it, the bar shows no time left.
    searches : int, default=1
        How many searches will be shown to it, one after the other.

    Examples
    --------
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20))
    >>> fs.run(fs.make_toolbox(problem, seed=0), budget=500, observers=[fs.ProgressBar(500)]).evaluations
    500
    """

    def __init__(self, budget: int | None = None, searches: int = 1) -> None:
        super().__init__("Searching", budget and budget * searches)
        self._budget = budget
        self._left = searches
        self._done = 0

    def __call__(self, generation: Generation) -> None:
        """Show how far the search has come."""
        self._progress.start()
        completed = self._done + generation.evaluations
        self._progress.update(self._task, completed=completed, note=f"fitness {generation.fitness:.4g}")

    def finish(self, reason: str | None, error: BaseException | None) -> None:
        """Count a search as done, and remove the bar after the last one. `run` calls this."""
        self._left -= 1
        self._done += self._budget or 0
        if error or self._left <= 0:
            self._progress.stop()
