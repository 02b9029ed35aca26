"""A progress bar on standard error."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from deap_fs.evolution.generation import Generation


class ProgressBar:
    """An observer that shows evaluations and the time left. It draws only on a terminal.

    Parameters
    ----------
    budget : int, optional
        The evaluations of one search.
    searches : int
        How many searches will be shown to it, one after the other.
    """

    def __init__(self, budget: int | None = None, searches: int = 1, label: str = "Searching") -> None:
        self._budget, self._left, self._done = budget, searches, 0
        console = Console(stderr=True)
        columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.fields[best]}")
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            *columns,
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task(label, total=budget and budget * searches, best="")

    def __call__(self, generation: Generation) -> None:
        self._bar.start()
        completed = self._done + generation.evaluations
        self._bar.update(self._task, completed=completed, best=f"fitness {generation.fitness:.4g}")

    def finish(self, reason: str | None, error: BaseException | None) -> None:
        self._left -= 1
        self._done += self._budget or 0
        if error or self._left <= 0:
            self._bar.stop()
