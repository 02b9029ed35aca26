"""The loop with a budget, stopping rules and observers."""

import math
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any

from deap.base import Toolbox

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.generation import Generation, Observer
from deap_fs.evolution.loop import evolve
from deap_fs.evolution.search import Search, all_failed
from deap_fs.tracking.automatic import with_automatic_logger

if TYPE_CHECKING:
    import pandas as pd
    from deap.tools import Logbook

DEFAULT_BUDGET = 3000


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome of a search.

    Attributes
    ----------
    best : ndarray of shape (genes,)
        The best genome ever evaluated.
    fitness : float
        Its fitness. The search chose it for this value, which is therefore optimistic.
    evaluations, cache_hits, failures : int
    stop_reason : {"budget", "generations", "target", "stagnation", "time", "exhausted"}
    parameters : dict
        All settings and the seed. `parameters["pooled"]` says whether folds were pooled.
    """

    best: Array = field(repr=False)
    fitness: float
    evaluations: int
    cache_hits: int
    failures: int
    stop_reason: str
    parameters: dict[str, Any] = field(repr=False)
    records: list[dict[str, float]] = field(repr=False)

    @cached_property
    def history(self) -> "pd.DataFrame":
        """A row of statistics for each generation."""
        import pandas as pd

        return pd.DataFrame(self.records)

    @cached_property
    def logbook(self) -> "Logbook":
        """The history as DEAP keeps it, with DEAP's `gen` and `nevals` besides."""
        from deap.tools import Logbook

        logbook, spent = Logbook(), 0.0
        logbook.header = ["gen", "nevals", "fitness_best", "fitness_mean", "fitness_std"]
        for record in self.records:
            logbook.record(gen=record["generation"], nevals=record["evaluations"] - spent, **record)
            spent = record["evaluations"]
        return logbook


class _StoppingRules:
    def __init__(
        self, generations: int | None, target: float | None, patience: int | None, seconds: float | None
    ) -> None:
        self.generations = math.inf if generations is None else checks.whole("generations", generations)
        self.target = math.inf if target is None else checks.number("target", target, low=-math.inf)
        self.patience = None if patience is None else checks.whole("patience", patience)
        self.deadline = (
            math.inf if seconds is None else perf_counter() + checks.number("max_seconds", seconds)
        )

    def met(self, records: list[dict[str, float]]) -> str | None:
        best = records[-1]["fitness_best_so_far"]
        if best >= self.target:
            return "target"
        if len(records) >= self.generations:
            return "generations"
        if (
            self.patience
            and len(records) > self.patience
            and best <= records[-1 - self.patience]["fitness_best_so_far"]
        ):
            return "stagnation"
        return "time" if perf_counter() >= self.deadline else None


def run(
    toolbox: Toolbox,
    budget: int | None = None,
    *,
    generations: int | None = None,
    target: float | None = None,
    patience: int | None = None,
    max_seconds: float | None = None,
    observers: Iterable[Observer] = (),
) -> Result:
    """Run the toolbox's search from its seed until the first stopping rule is met.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        Filled by `make_toolbox` or `register`.
    budget : int, optional
        The exact number of candidates to evaluate, cached or not. It is 3000 unless `generations` or
        `max_seconds` is given.
    generations : int, optional
        Stop after this many, the start included.
    target : float, optional
        Stop at this fitness.
    patience : int, optional
        Stop after this many generations without a new best.
    max_seconds : float, optional
        Stop after the generation in which this time runs out.
    observers : iterable of callable
        Each is called with every `Generation`.
    """
    search = Search.of(toolbox)
    rules = _StoppingRules(generations, target, patience, max_seconds)
    if budget is None and generations is None and max_seconds is None:
        budget = DEFAULT_BUDGET
    observers = with_automatic_logger(list(observers))
    search.restart()
    records: list[dict[str, float]] = []
    reason = None

    with ExitStack() as finishers:
        for observer in observers:
            if finish := getattr(observer, "finish", None):
                finishers.push(lambda _, error, __, finish=finish: finish(reason, error) and None)
        for generation in evolve(toolbox, budget):
            records.append(generation.statistics)
            for observer in observers:
                observer(generation)
            if reason := rules.met(records):
                break
        reason = reason or ("budget" if generation.evaluations == budget else "exhausted")
        return _result(search, generation, reason, records)


def _result(search: Search, last: Generation, reason: str, records: list[dict[str, float]]) -> Result:
    if last.failures == last.evaluations:
        raise all_failed(search.problem, last.best, last.failures)
    counts = last.evaluations, last.cache_hits, last.failures
    return Result(last.best.copy(), last.fitness, *counts, reason, search.parameters, records)
