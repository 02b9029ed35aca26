"""The outcome of a search."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from deap_fs._utils.arrays import Array
from deap_fs._utils.notebook import card
from deap_fs._utils.text import cell_text, in_words
from deap_fs.evolution.evaluation_stats import EvaluationStats
from deap_fs.evolution.front import Front, ObjectiveFront, front_of
from deap_fs.evolution.generation import Records
from deap_fs.evolution.search import Search, all_failed
from deap_fs.evolution.what_ran import parameters_that_ran

if TYPE_CHECKING:
    import pandas as pd
    from deap.tools import Logbook

StopReason: TypeAlias = Literal["budget", "generations", "target", "stagnation", "time", "exhausted"]


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome of a search, as `run` returns it.

    Parameters
    ----------
    best : ndarray of shape (genes,)
        The best genome ever evaluated.
    fitness : float
        Its fitness, with the problem's own sign. The search chose it for this value, so it is optimistic.
    score : float
        The same without the penalty: the search score.
    evaluations : int
        The number of candidates that were evaluated.
    cache_hits : int
        Those that the search had evaluated before.
    failures : int
        Those that had no finite fitness.
    stop_reason : {"budget", "generations", "target", "stagnation", "time", "exhausted"}
        The rule that ended the search.
    parameters : dict
        All the settings and the seed. An algorithm or operator that was registered over the strategy's own
        stands in its place. `parameters["pooled"]` says whether folds were pooled.
    records : list of dict
        The statistics of each generation.
    front : Front, ObjectiveFront or None
        With `NSGA2`, the whole trade-off; `best` is then the genome that its `pick` names.

    Examples
    --------
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20))
    >>> result = fs.run(fs.make_toolbox(problem, seed=0), target=20)
    >>> result.fitness, result.stop_reason
    (20.0, 'target')
    """

    best: Array = field(repr=False)
    fitness: float
    score: float
    evaluations: int
    cache_hits: int
    failures: int
    stop_reason: StopReason
    parameters: dict[str, Any] = field(repr=False)
    records: Records = field(repr=False)
    front: Front | ObjectiveFront | None = field(default=None, repr=False)

    @cached_property
    def history(self) -> "pd.DataFrame":
        """A row of statistics for each generation."""
        import pandas as pd

        return pd.DataFrame(self.records)

    @cached_property
    def logbook(self) -> "Logbook":
        """The history as DEAP keeps it, with DEAP's `gen` and `nevals` besides."""
        from deap.tools import Logbook

        logbook = Logbook()
        logbook.header = ["gen", "nevals", "fitness_best", "fitness_mean", "fitness_std"]
        spent = 0.0
        for record in self.records:
            logbook.record(gen=record["generation"], nevals=record["evaluations"] - spent, **record)
            spent = record["evaluations"]
        return logbook

    def _repr_html_(self) -> str:
        lines = [
            f"Best fitness (optimistic, since the search chose it): {self.fitness:.6g}",
            _genome_line(self.best),
            f"The search made {self.evaluations:,} evaluations, of which {self.failures:,} failed. "
            f"It stopped by the rule {self.stop_reason!r}.",
        ]
        table = None
        if self.front is not None:
            lines.append(f"The front has {len(self.front):,} genomes.")
            table = self.front.table
        title = f"Result of {self.parameters.get('strategy', 'a search')}"
        return card(title, lines, table, ".best is the whole genome, and .history has every generation.")


def _genome_line(genome: Array) -> str:
    if genome.dtype == bool:
        positions = genome.nonzero()[0]
        return f"The best genome has {len(positions):,} of {len(genome):,} bits set: {in_words(positions)}"
    return f"The best genome: {in_words(map(cell_text, genome.tolist()), most=12)}"


def result_of(search: Search, stats: EvaluationStats, reason: StopReason, records: Records) -> Result:
    assert stats.best is not None
    if stats.failures == stats.evaluations:
        raise all_failed(search.problem, stats.best, stats.failures)
    best = stats.best
    fitness = search.problem.sign * stats.fitness
    score = stats.measures.get("search_score", fitness)
    front = None
    if stats.front:
        front = front_of(stats.front, search.problem)
        position = front.position(getattr(search.strategy, "pick", "fitness"))
        best = front.genomes[position]
        fitness = search.problem.sign * stats.front.fitness[position]
        score = front.objectives[position, 0]
    counts = stats.evaluations, stats.cache_hits, stats.failures
    return Result(
        best.copy(),
        float(fitness),
        float(score),
        *counts,
        reason,
        parameters_that_ran(search),
        records,
        front,
    )
