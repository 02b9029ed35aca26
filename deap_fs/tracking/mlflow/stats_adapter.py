"""Lets a logger stand in for DEAP's `Statistics`.

DEAP's loops show only populations. They do not say when a search starts, nor which island a population is.
All guessing about that is done here.
"""

import sys
import threading
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.recorder import Evaluations, search_of
from deap_fs.tracking.descent import Mark, marks_of
from deap_fs.tracking.mlflow.runs import Runs
from deap_fs.tracking.mlflow.series import ALL_ISLANDS, Addition, Series, Step
from deap_fs.tracking.mlflow.user_metrics import UserMetrics

#: The columns that DEAP's loops print. Their logbook gets every statistic.
FIELDS = ("fitness_best_so_far", "fitness_best", "fitness_mean", "fitness_std", "diversity")
#: More unrelated populations in a row than this are generations, and not islands.
_MOST_ISLANDS = 100


class StatsAdapter:
    """Finds the series of each population that one thread shows, and logs it there."""

    def __init__(self, runs: Runs, user_metrics: UserMetrics, named: dict[Hashable, Series]) -> None:
        self._runs = runs
        self._user_metrics = user_metrics
        self._named = named
        #: The series that may yet go on. The one that was shown last comes last.
        self._series: list[Series] = []
        #: Populations that descend from no other. They are the first of islands, or else the generations of
        #: an algorithm such as CMA-ES. They wait until that shows, since MLflow cannot take a metric back.
        self._undecided: list[tuple[Series, Step]] = []
        #: Metrics of a generation that has been evaluated, and has not been shown yet.
        self._early: list[Addition] = []
        self._evaluations: WeakValueDictionary[Search, Evaluations] = WeakValueDictionary()
        self._has_loop_started = False
        self._is_order_fixed = True

    def start_loop(self) -> list[str]:
        """The logbook's columns. DEAP's loops read them once, before their first generation."""
        self._log_early_metrics()
        self._has_loop_started = True
        return list(dict.fromkeys([*self._user_metrics.fields, *FIELDS]))

    def compile(self, individuals: Sequence[Any], island: Hashable | None) -> dict[str, Any]:
        if not len(individuals):
            raise ValueError("An empty population has no statistics.")
        marks = marks_of(individuals)
        if island is not None:
            series = self._named_series(island, individuals)
        elif marks:
            series = self._related_series(individuals, marks)
        else:
            series = self._unrelated_series(individuals)

        batches = self._evaluations_of(series, individuals)
        reading = series.recorder.read(individuals, batches)
        # A loop that is called again starts by showing the population that it ended with.
        is_repeat = self._has_loop_started and series.recorder.count > 0 and bool(marks) and not batches
        self._has_loop_started = False
        generation = series.recorder.record(reading, is_repeat)
        step = Step(reading, self._user_metrics.of(generation, individuals), self._early)
        self._early = []

        if series not in self._series:
            self._undecided.append((series, step))
        elif is_repeat and series.record:
            self._runs.turn_to(series.record)
        elif not self._is_observed(series):
            series.log(generation, step)
        series.members = individuals
        if series.island != ALL_ISLANDS:
            series.mark = Mark(individuals)
        return series.statistics_of(generation) | step.user_values

    def hold_metrics(self, metrics: Mapping[str, float], step: int | None) -> bool:
        """Keep metrics whose generation has not been logged yet. Returns whether they are such."""
        addition = ({name: float(value) for name, value in metrics.items()}, step)
        if step is None and self._is_generation_under_way():
            self._early.append(addition)
            return True
        if self._undecided:
            self._undecided[-1][1].additions.append(addition)
            return True
        return False

    def _is_generation_under_way(self) -> bool:
        if not self._series or self._runs.thread.announced:
            return False
        latest = self._series[-1]
        if latest.evaluations is None or not latest.evaluations.are_waiting:
            return False
        # Among islands, the evaluations that are waiting may be those of an island that comes later.
        return latest.island is None and not self._undecided

    def _log_early_metrics(self) -> None:
        """No generation has followed them, so they belong to the last one."""
        for metrics, _ in self._early:
            self._runs.latest().add_metrics(metrics)
        self._early = []

    def turn_to_island(self, name: Hashable) -> None:
        series = self._named.get(name)
        if series is None or series.record is None:
            raise RuntimeError(f"The island {name!r} has had no generation yet, so it has no run to add to.")
        self._runs.thread.latest = series.record

    def finish(self) -> None:
        """Log what is waiting. No series goes on after this."""
        self._decide_on_generations()
        self._log_early_metrics()
        self._series = []
        self._evaluations.clear()
        self._is_order_fixed = True

    def _named_series(self, island: Hashable, individuals: Sequence[Any]) -> Series:
        self._decide_on_generations()
        series = self._named.get(island)
        if series is None or series.has_ended:
            series = self._new_series(individuals)
            series.island = island
            self._named[island] = series
        series.evaluations = self._evaluations_in(series.search)  # it may come from another thread
        return self._shown(series)

    def _related_series(self, individuals: Sequence[Any], marks: Counter[str]) -> Series:
        """The series of individuals that descend from some that were logged before."""
        self._decide_on_islands()
        has_only_migrants = 2 * marks.total() < len(individuals)
        if not self._series or (self._has_loop_started and has_only_migrants):
            return self._started(individuals)
        latest = self._series[-1]
        sources = [series for series in self._series if series.mark.text in marks]
        if len(sources) > 1 and len(individuals) >= sum(series.mark.size for series in sources):
            return self._joint_series(individuals, sources)

        series = self._likeliest(individuals, sources, marks)
        if len(sources) > 1:  # there has been a migration
            self._make_islands(self._series[self._series.index(sources[0]) :])
        if series is None or (series is latest and series.island is None):
            if self._has_loop_started or not self._shares_toolbox(latest, individuals):
                return self._started(individuals)
            series = latest
        else:
            self._note_turn(latest, series)
        series.inherits = True
        return self._shown(series)

    def _likeliest(
        self, individuals: Sequence[Any], sources: list[Series], marks: Counter[str]
    ) -> Series | None:
        """Migrants may have taken an island over, so its list and its turn count for more than a majority."""
        for series in reversed(self._series):
            if series.members is individuals:
                return series
        follower = self._series[-1].follower
        if not sources:  # all its members descend from migrants, whose islands have been logged since
            if follower in self._series:
                return follower
            return None
        largest = max(sources, key=lambda series: marks[series.mark.text])
        if self._has_loop_started and 2 * marks[largest.mark.text] > len(individuals):
            return largest  # no selection has multiplied the migrants yet
        expected = follower or sources[0]
        if self._is_order_fixed and expected in sources:
            return expected
        return largest

    def _note_turn(self, latest: Series, series: Series) -> None:
        if series is latest:
            return
        if latest.follower not in (None, series):
            self._is_order_fixed = False
        latest.follower = series
        self._make_islands(self._series[self._series.index(series) :])

    def _joint_series(self, individuals: Sequence[Any], sources: list[Series]) -> Series:
        if self._has_loop_started:  # a new search starts from several populations
            return self._started(individuals)
        self._make_islands(sources)
        return self._named_series(ALL_ISLANDS, individuals)

    def _unrelated_series(self, individuals: Sequence[Any]) -> Series:
        """The series of individuals of which none descends from a logged one."""
        if not self._series or self._has_loop_started:
            return self._started(individuals)
        latest = self._series[-1]
        if not self._shares_toolbox(latest, individuals):
            search = search_of(individuals[0])
            earlier = [series for series in self._series if series.search is search and not series.inherits]
            if not earlier:
                return self._started(individuals)
            self._decide_on_generations()
            self._note_turn(latest, earlier[-1])
            return self._shown(earlier[-1])

        is_same_list = latest.members is individuals
        latest.members = None  # our own reference must not keep that population alive
        if not is_same_list:
            if latest.inherits and (latest.mark.is_alive or latest.island is not None):
                return self._started(individuals)
            if latest.inherits is None and latest.mark.is_alive and len(self._undecided) < _MOST_ISLANDS:
                return self._new_series(individuals)
        self._decide_on_generations()
        latest.inherits = bool(latest.inherits)
        return latest

    def _decide_on_islands(self) -> None:
        """Each population that is waiting is the first of a series."""
        for series, step in self._undecided:
            self._shown(series).log(series.recorder.record(step.reading, is_repeat=True), step)
        self._undecided = []

    def _decide_on_generations(self) -> None:
        """The populations that are waiting are the next generations of the latest series."""
        for _, step in self._undecided:
            latest = self._series[-1]
            latest.log(latest.recorder.record(step.reading), step)
        self._undecided = []

    def _make_islands(self, group: list[Series]) -> None:
        for series in group:
            if series.island is None:
                taken = {other.island for other in self._series}
                series.become_island(min(set(range(len(taken) + 1)) - taken))

    def _started(self, individuals: Sequence[Any]) -> Series:
        self._decide_on_generations()
        self._log_early_metrics()
        series = self._new_series(individuals)
        self._forget_the_extinct()
        return self._shown(series)

    def _forget_the_extinct(self) -> None:
        """Nothing can descend from a population that is gone, and its series holds the problem's data."""
        for series in self._series:
            series.members = None
        for series in list(self._series):
            # One that draws each population anew can come back too, if it takes turns with other toolboxes.
            may_take_turns = not series.inherits and (series.recorder.count == 1 or series.island is not None)
            if series.mark.is_alive or may_take_turns or series in self._named.values():
                continue
            self._series.remove(series)
            if series.record and series.record.status is None:
                self._runs.end(series.record)

    def _new_series(self, individuals: Sequence[Any]) -> Series:
        return Series(self._runs, individuals, self._evaluations_in(search_of(individuals[0])), _caller())

    def _evaluations_in(self, search: Search | None) -> Evaluations | None:
        """The series of one toolbox share these, so that each evaluation is counted once."""
        if search is None:
            return None
        evaluations = self._evaluations.get(search) or Evaluations(search)
        self._evaluations[search] = evaluations
        return evaluations

    def _shown(self, series: Series) -> Series:
        self._series = [*(each for each in self._series if each is not series), series]
        return series

    def _evaluations_of(self, series: Series, individuals: Sequence[Any]) -> list[Population]:
        """Those since the last population was shown, except those of islands that have yet to be shown."""
        if series.evaluations is None or series.island == ALL_ISLANDS:
            return []
        others = {each.mark.text for each in self._series if each is not series}
        return series.evaluations.take(partial(_is_own, set(map(id, individuals)), others))

    def _is_observed(self, series: Series) -> bool:
        """Whether this is a `Loop` whose generations `run` shows to the logger already."""
        announced = self._runs.thread.announced
        return announced is not None and announced.search is series.search

    @staticmethod
    def _shares_toolbox(series: Series, individuals: Sequence[Any]) -> bool:
        return search_of(individuals[0]) in (None, series.search)


class Adapters:
    """An adapter for each thread. An island with a name may move between threads."""

    def __init__(self, runs: Runs, user_metrics: UserMetrics) -> None:
        self._new_adapter = partial(StatsAdapter, runs, user_metrics, {})
        self._by_thread: dict[threading.Thread, StatsAdapter] = {}

    @property
    def current(self) -> StatsAdapter:
        thread = threading.current_thread()
        if thread not in self._by_thread:
            self._by_thread[thread] = self._new_adapter()
        return self._by_thread[thread]

    def finish_all(self) -> None:
        for adapter in list(self._by_thread.values()):
            adapter.finish()


def _is_own(members: set[int], other_marks: set[str], evaluated: Sequence[Any]) -> bool:
    if not other_marks or not members.isdisjoint(map(id, evaluated)):
        return True
    return not any(mark in other_marks for mark, _ in marks_of(evaluated).most_common(1))


def _caller() -> tuple[str, str]:
    """The module and the name of the function that has called the logger."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("deap_fs.tracking."):
        frame = frame.f_back
    return frame.f_globals.get("__name__", ""), frame.f_code.co_name
