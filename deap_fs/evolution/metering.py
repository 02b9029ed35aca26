"""Counts what a user's loop evaluates, ends it with the budget, and makes generations of it."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add
from time import perf_counter
from typing import Any

from deap.base import Toolbox

from deap_fs._utils.naming import name_of
from deap_fs.evolution.evaluation_stats import EvaluationStats
from deap_fs.evolution.generation import Course, Generation
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.conversion import check_direction, with_values
from deap_fs.evolution.slots.evaluation import Evaluator, refuse_copy


class _Stop(BaseException):
    """Ends the user's loop. It is no `Exception`, so that their own handlers let it pass."""


class _StopFromThread(Exception):
    """The same from a pool's thread, which hands only an `Exception` back to the loop."""


STOPS = (_Stop, _StopFromThread)


class _Call(threading.local):
    """The decorated `evaluate` that this thread is in."""

    depth = 0
    #: Whether it has reached the `evaluate` that the loop was given. Decorators within that cost nothing.
    is_in_objective = False
    #: The evaluations that it has been charged for.
    cost = 0


class Meter:
    """A listener to `evaluate`. The fitness that it records is the one that the loop gets back."""

    def __init__(
        self, search: Search, course: Course, budget: int | None, observe: Callable[[Generation], bool]
    ) -> None:
        self.stats = EvaluationStats()
        self.spent = 0
        self._left = math.inf if budget is None else budget
        self._search = search
        self._course = course
        self._observe = observe
        self._lock = threading.RLock()
        self._thread = threading.current_thread()
        self._call = _Call()
        self._unshown: list[Population] = []
        self._index = 0
        self._seconds = 0.0
        self._since = perf_counter()

    def install(self, toolbox: Toolbox) -> None:
        """Watch the toolbox's `evaluate`, and any that the loop registers or decorates later."""
        plain_register = toolbox.register

        def watch(is_objective: bool) -> None:
            slot = toolbox.evaluate
            if not Evaluator.own(slot):
                plain_register("evaluate", _Watched(slot, self, is_objective))

        def register(alias: str, function: Callable[..., Any], *args: Any, **keywords: Any) -> None:
            plain_register(alias, function, *args, **keywords)
            if alias == "evaluate":
                watch(is_objective=False)

        watch(is_objective=True)
        toolbox.register = register

    @property
    def allowance(self) -> float:
        if self._call.is_in_objective:
            return math.inf
        self._require(1)
        return self._left

    def _require(self, count: int) -> None:
        if self._left < count:
            raise _Stop if threading.current_thread() is self._thread else _StopFromThread

    def evaluated(self, batch: Population, individuals: Sequence[Any]) -> None:
        if self._call.is_in_objective:
            return
        self._charge(len(batch))
        if not self._call.depth:
            self._record(batch)

    def call(self, evaluate: Callable[[], Any], individual: Any, is_objective: bool) -> Any:
        """Run a decorated `evaluate`. It costs an evaluation for each call of the objective, at least one."""
        call = self._call
        if call.is_in_objective:
            return evaluate()
        if not call.depth:
            call.cost = 0
        self._require(1)
        call.depth += 1
        call.is_in_objective = is_objective
        try:
            values = evaluate()
            if is_objective or not call.cost:
                self._charge(1)
        finally:
            call.depth -= 1
            call.is_in_objective = False
        if not call.depth:
            if hasattr(individual, "fitness"):
                check_direction(individual, self._search)
            self._record(with_values(individual, values, self._search))
        return values

    def _charge(self, count: int) -> None:
        with self._lock:  # the loop may evaluate in threads
            self._require(count)
            self._left -= count
            self._call.cost += count
            self.spent += count

    def _record(self, batch: Population) -> None:
        with self._lock:
            self.stats.count(batch, self._search.problem)
            self.stats.evaluations = self.spent
            self.stats.keep_best(batch, self._search.problem)
            self._unshown.append(batch)
            # A loop that evaluates one or two at a time has a generation for each population's worth.
            count = sum(map(len, self._unshown))
            if (len(batch) > 2 or count >= self._search.population_size) and self.show():
                self._left = 0
            self._require(1)

    def show(self) -> bool:
        """Show the observers what has been evaluated since they last saw any. Returns whether to stop."""
        self.stats.evaluations = self.spent
        if not self._unshown:
            return False
        batch = reduce(add, self._unshown)
        self._unshown = []
        self._seconds += perf_counter() - self._since
        self.stats.seen.trim()
        generation = Generation(self._course, self._index, self.stats, batch, batch, self._seconds)
        self._index += 1
        stops = self._observe(generation)
        self._since = perf_counter()
        return stops


class _Watched:
    """A user's `evaluate` under its own name, called through a meter."""

    def __init__(self, function: Callable[..., Any], meter: Meter, is_objective: bool) -> None:
        self.__qualname__ = name_of(function)
        self._function = function
        self._meter = meter
        self._is_objective = is_objective

    def __call__(self, individual: Any, *args: Any, **keywords: Any) -> Any:
        evaluate = partial(self._function, individual, *args, **keywords)
        return self._meter.call(evaluate, individual, self._is_objective)

    def __reduce__(self) -> Any:
        refuse_copy()
