"""The observer that shows how far searches have come."""

from time import monotonic

from deap_fs.evolution.generation import Course, Generation
from deap_fs.spaces import Problem
from deap_fs.tracking.bar import Bar

#: The first fits are slower than the rest, so a pace is taken over at least this time.
_SECONDS_TO_JUDGE = 2.0


class ProgressBar(Bar):
    """An observer that shows the evaluations, the best fitness and the time left, on a terminal.

    If scikit-learn has to fit the subsets and that is slow, it also says why, and how long it will take.

    Parameters
    ----------
    budget : int, optional
        The evaluations of one search. By default it is the budget of the first search that it is shown.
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
        self._uncompiled: Problem | None = None
        self._started = 0.0
        self._fitted_before = 0

    def start_search(self, course: Course) -> None:
        """Show the bar before the first generation, which may have to compile. `run` calls this."""
        self._note = ""
        problem = getattr(course.search, "problem", None)
        if getattr(problem, "backend", None) == "sklearn":
            self._started = monotonic()
            self._fitted_before = getattr(problem, "subsets_fitted", 0)
            self._uncompiled = problem
        if self._budget is None and course.rules and "budget" in course.rules:
            self._budget = int(course.rules["budget"])
            self._progress.update(self._task, total=self._budget * self._left)
        self.open()

    def __call__(self, generation: Generation) -> None:
        """Show how far the search has come."""
        self.open()
        self._note = f"fitness {generation.fitness:.4g}"
        self._progress.update(self._task, completed=self._done + generation.evaluations)

    def finish(self, reason: str | None, error: BaseException | None) -> None:
        """Count a search as done, and remove the bar after the last one. `run` calls this."""
        self._uncompiled = None
        self._left -= 1
        self._done += self._budget or 0
        if error or self._left <= 0:
            self.close()

    def _present_note(self) -> str:
        problem = self._uncompiled
        if problem is None:
            return super()._present_note()
        reason = getattr(problem, "backend_reason", None)
        seconds = monotonic() - self._started
        fitted = getattr(problem, "subsets_fitted", 0) - self._fitted_before
        if fitted and seconds > _SECONDS_TO_JUDGE:
            self.explain_fallback(reason, seconds / fitted * self._expected_fits(problem))
        if self._has_explained or self._note:
            return f"{self._note} (scikit-learn)".lstrip()
        return f"with scikit-learn: {reason}"

    def _expected_fits(self, problem: Problem) -> float:
        """The cache answers for a subset that a search meets again, which a small space makes likely."""
        return min(self.remaining, problem.space.count * max(self._left, 1))
