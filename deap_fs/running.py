"""The loop with a budget, stopping rules and observers."""

import math
import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any

from deap.base import Toolbox

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.adoption import Preparer
from deap_fs.evolution.front import Front
from deap_fs.evolution.ga import NSGA2
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.loop import evolve, latest
from deap_fs.evolution.search import Search, all_failed
from deap_fs.tracking.automatic import with_automatic_logger
from deap_fs.tracking.checkpoint import Checkpoint, Records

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
    score : float
        The same without the penalty: the search score.
    evaluations, cache_hits, failures : int
    stop_reason : {"budget", "generations", "target", "stagnation", "time", "exhausted"}
    parameters : dict
        All settings and the seed. `parameters["pooled"]` says whether folds were pooled.
    front : Front or None
        With `NSGA2`, the whole trade-off; `best` is then the subset that its `pick` names.
    """

    best: Array = field(repr=False)
    fitness: float
    score: float
    evaluations: int
    cache_hits: int
    failures: int
    stop_reason: str
    parameters: dict[str, Any] = field(repr=False)
    records: Records = field(repr=False)
    front: Front | None = field(default=None, repr=False)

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

    def met(self, records: Records) -> str | None:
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
    checkpoint: str | os.PathLike[str] | None = None,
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
    checkpoint : path, optional
        A file in which to keep the search. If it exists, the search goes on from it, exactly as if it had
        never stopped; the budget and the generations count from the very start. A file of other settings
        or of another objective is refused: see `CheckpointPath`.
    """
    search = Search.of(toolbox)
    rules = _StoppingRules(generations, target, patience, max_seconds)
    if budget is None and generations is None and max_seconds is None:
        budget = DEFAULT_BUDGET
    observers, records = with_automatic_logger(list(observers)), Records()
    search.restart()
    for observer in observers:
        if isinstance(observer, Preparer):
            observer.prepare(search)
    if checkpoint is not None:
        keeper = Checkpoint(checkpoint, search, records)
        keeper.resume()
        observers.insert(0, keeper)
    reason = _resumed_reason(search, records, rules, budget)
    if reason:  # observers are shown the last generation again, so that they learn of the search
        records.pop()
    search.earlier = list(records)

    with ExitStack() as finishers:
        for observer in reversed(observers):
            if finish := getattr(observer, "finish", None):
                finishers.push(lambda _, error, __, finish=finish: finish(reason, error) and None)
        for generation in [latest(search)] if reason else evolve(toolbox, budget):
            records.append(generation.statistics)
            for observer in observers:
                observer(generation)
            if reason := rules.met(records):
                break
        reason = reason or ("budget" if search.state.tally.evaluations == budget else "exhausted")
        return _result(search, reason, records)


def _resumed_reason(
    search: Search, records: Records, rules: _StoppingRules, budget: int | None
) -> str | None:
    """Why a search that was resumed needs no more generations, if it does not."""
    spent = search.state.tally.evaluations
    if not spent:
        return None
    if budget is not None and checks.whole("budget", budget) < spent:
        raise ValueError(
            f"The checkpoint has had {spent} evaluations already, which is above budget={budget}."
        )
    if spent == budget or search.exhausted:
        return rules.met(records) or ("budget" if spent == budget else "exhausted")
    if search.state.pending:
        records.pop()  # the cut generation will be recorded whole
        return None
    return rules.met(records)


def _result(search: Search, reason: str, records: Records) -> Result:
    tally = search.state.tally
    assert tally.best is not None
    if tally.failures == tally.evaluations:
        raise all_failed(search.problem, tally.best, tally.failures)
    counts = tally.evaluations, tally.cache_hits, tally.failures
    best, fitness, front = tally.best, tally.fitness, None
    score = tally.measures.get("search_score", fitness)
    if tally.front and isinstance(search.strategy, NSGA2):
        front = Front.of(tally.front, search.problem)
        position = front.position(search.strategy.pick)
        best, fitness, score = front.masks[position], front.fitness[position], front.scores[position]
    return Result(
        best.copy(), float(fitness), float(score), *counts, reason, search.parameters, records, front
    )
