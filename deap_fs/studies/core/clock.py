"""The time of a job, without the time that numba takes to compile its kernels or to load them."""

from time import perf_counter

from deap_fs._utils.compile_clock import compile_clock
from deap_fs.evolution.adoption import Preparer
from deap_fs.evolution.generation import Generation
from deap_fs.evolution.search import Search
from deap_fs.tracking.search_log import SearchLogger


def working_time() -> float:
    """A clock in seconds that stands still while numba compiles."""
    return perf_counter() - compile_clock().seconds()


class TimedSearchLogger(SearchLogger, Preparer):
    """Keeps a log of each search, and takes the compiling out of its `elapsed_seconds`."""

    def __init__(self) -> None:
        super().__init__()
        self._start_again()

    def prepare(self, search: Search) -> None:
        if search.estimator is None:  # a bare problem may load its first kernel at any time
            compile_clock().listen()
        self._start_again()

    def _start_again(self) -> None:
        self._compiled_before = compile_clock().seconds()
        self._elapsed_before = 0.0
        self._taken_out = 0.0

    def __call__(self, generation: Generation) -> None:
        compiled = compile_clock().seconds() - self._compiled_before
        super().__call__(generation)
        records = self.transcripts[-1].records
        elapsed = records[-1]["elapsed_seconds"]
        if compiled < elapsed - self._elapsed_before:  # otherwise the search's own clock did not count it
            self._taken_out += compiled
        records[-1] = records[-1] | {"elapsed_seconds": elapsed - self._taken_out}
        self._elapsed_before = elapsed
        self._compiled_before = compile_clock().seconds()
