"""A paper's tables and its critical-difference diagram, as parts of a page."""

from functools import partial

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import in_words
from deap_fs.plots.comparisons import plot_critical_difference
from deap_fs.plots.page import Table
from deap_fs.plots.picture import Picture
from deap_fs.studies.core.rank_tests import Friedman
from deap_fs.studies.core.statistics import ALPHA
from deap_fs.studies.publication.formats import PaperTable
from deap_fs.studies.publication.results import Results
from deap_fs.studies.publication.tables import Tables

WILCOXON_METHOD = (
    "Runs with the same seed form a pair. Wilcoxon's signed-rank test leaves out the pairs that tie, and a "
    "failed run loses its pair. Where a test shows no difference, the strategies need not be equal."
)
FRIEDMAN_METHOD = (
    "Friedman's test, or for two strategies the sign test, asks whether the ranks differ at all. If it "
    f"finds so at p < {ALPHA}, two strategies differ where their mean ranks are further apart than "
    "Nemenyi's critical difference (Demsar 2006). With few rankings, these tests can show very little."
)


def paper_tables(results: Results, unfolded: int) -> list[Table]:
    """All the tables, of which the first `unfolded` are open."""
    return [
        page_table(table, folded=number >= unfolded)
        for number, table in enumerate(Tables(results).named("all"))
    ]


def page_table(table: PaperTable, folded: bool = False) -> Table:
    return Table(table.title, table.grid(), " ".join(table.notes), folded, table.algorithms)


def rank_answer(friedman: Friedman | None) -> list[str]:
    """The sentence that names the strategy with the best mean rank."""
    if friedman is None:
        return []
    ranks = friedman.mean_ranks
    leaders = ranks.index[ranks == ranks.iloc[0]]
    if len(leaders) > 1:
        return [f"{in_words(leaders)} share the best mean rank."]
    close = ranks.index[ranks - ranks.iloc[0] <= friedman.reach][1:]
    if len(close):
        return [f"{leaders[0]} has the best mean rank, but the ranks cannot tell it from {in_words(close)}."]
    return [f"{leaders[0]} ranks clearly above every other strategy."]


def rank_pictures(friedman: Friedman | None) -> dict[str, Picture]:
    if friedman is None:
        return {}
    ranks = friedman.ranks.mean()  # in the study's order, which gives a strategy one colour everywhere
    alike = _alike(friedman.mean_ranks.to_numpy(), friedman.reach)
    diagram = Picture(
        "Critical-difference diagram",
        partial(
            plot_critical_difference, ranks, critical_difference=friedman.critical_difference, alike=alike
        ),
        f"The ranks are over {len(friedman.ranks)} {friedman.blocks}. "
        "A black bar joins strategies that the data cannot tell apart.",
        rows=len(ranks) + len(alike) + 5,
    )
    return {"critical_difference": diagram}


def _alike(ranks: Array, reach: float) -> list[tuple[float, float]]:
    """The widest spans of mean ranks within which no two strategies are further apart than `reach`."""
    firsts: dict[int, int] = {}
    for first, rank in enumerate(ranks):
        firsts.setdefault(int((ranks - rank <= reach).sum()) - 1, first)
    return [(ranks[first], ranks[last]) for last, first in firsts.items() if last > first]
