"""The page of a ranking over data sets."""

from functools import partial

import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.plots.comparisons import plot_critical_difference
from deap_fs.plots.page import Page, Table
from deap_fs.plots.picture import Picture
from deap_fs.studies.core.statistics import ALPHA


def page_of(
    summary: str, table: pd.DataFrame, ranks: pd.Series, p_value: float, critical_difference: float
) -> Page:
    reach = critical_difference if p_value < ALPHA else len(ranks)
    alike = _alike(ranks.to_numpy(), reach)
    diagram = Picture(
        "Critical-difference diagram",
        partial(plot_critical_difference, ranks, critical_difference=critical_difference, alike=alike),
        "A black bar joins strategies that the data cannot tell apart.",
        rows=len(ranks) + len(alike) + 4,
    )
    scores = table[ranks.index].rename_axis("data set").reset_index(allow_duplicates=True)
    method = [
        f"On each of {len(scores)} data sets the strategies were ranked by their mean held-out score. "
        "Friedman's test, or for two strategies the sign test, asks whether the ranks differ at all. If it "
        f"finds so at p < {ALPHA}, two strategies differ where their mean ranks are further apart than "
        "Nemenyi's critical difference (Demsar 2006). With few data sets, these tests can show very little."
    ]
    return Page(
        "Ranking over data sets",
        summary.splitlines(),
        [Table("Mean held-out scores", scores, "Higher is better.")],
        {"critical_difference": diagram},
        method,
    )


def _alike(ranks: Array, reach: float) -> list[tuple[float, float]]:
    """The widest spans of mean ranks within which no two strategies are further apart than `reach`."""
    firsts: dict[int, int] = {}
    for first, rank in enumerate(ranks):
        firsts.setdefault(int((ranks - rank <= reach).sum()) - 1, first)
    return [(ranks[first], ranks[last]) for last, first in firsts.items() if last > first]
