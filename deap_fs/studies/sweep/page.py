"""The page of a sweep."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from deap_fs._utils.checks import check_choice
from deap_fs.plots.comparisons import plot_paired
from deap_fs.plots.page import Page, Table
from deap_fs.plots.parameters import plot_effects, plot_heat_map
from deap_fs.plots.picture import Picture
from deap_fs.studies.core.study import Study
from deap_fs.studies.pages.courses import COURSES, course_pictures
from deap_fs.studies.pages.shared import appendix, appraisal_method, worded
from deap_fs.studies.pages.words import score_name

_LEADERS = 5
_MOST_CANDIDATES = 200
#: Fitness is not comparable across penalties.
_COURSES = {
    "convergence": ("Convergence of the leaders", "evaluations", "search_score", "search score (optimistic)"),
    "diversity": ("Diversity of the leaders", "evaluations", "diversity", "diversity"),
}
_EFFECTS = (
    "A value's effect is the mean {0} of the candidates that have it, less the mean of all that have the "
    "parameter. Outside a full grid, it also carries the effects of the values that it was drawn with."
)


@dataclass(frozen=True)
class Overview:
    """The tables of a sweep, as its result has them."""

    ranking: pd.DataFrame
    levels: pd.DataFrame
    effects: pd.DataFrame
    #: A row for each repeat, and a column for each candidate of `ranking`.
    paired: pd.DataFrame


def page_of_model(study: Study, overview: Overview) -> Page:
    method = [
        f"{study.facts['held_out_rows']} rows were set aside first. Each candidate was fitted on the same "
        f"{len(overview.paired)} splits of the others, and ranked by its mean "
        f"{study.scoring} on their validation rows. Fitness plays no part, since it is not comparable across "
        "penalties.",
        "The winner's validation score is optimistic, because it was chosen for it. So the winner was fitted "
        "again, and scored once on the rows set aside. That is the score to report.",
        _EFFECTS.format("validation score"),
        *appraisal_method(study),
    ]
    pictures = _pictures(study, overview, f"validation {score_name(study.scoring)}")
    return _page(study, overview, pictures | _courses(study, overview, _COURSES), [], method)


def page_of_problem(study: Study, overview: Overview, final: Page) -> Page:
    """`final` is the page of the finalists' searches from new seeds."""
    direction = "lowest" if study.facts["minimize"] else "highest"
    method = [
        f"Each candidate searched the problem from the same {len(overview.paired)} seeds, with a budget of "
        f"{study.facts['budget']:,} evaluations. The one with the {direction} mean fitness won.",
        "That mean is optimistic, because the winner was chosen for it. So the best candidate of each "
        "algorithm ran again from new seeds. Those are the results to report.",
        _EFFECTS.format("fitness"),
        *final.method,
    ]
    courses = {"convergence": COURSES["convergence"], "diversity": _COURSES["diversity"]}
    pictures = _pictures(study, overview, "fitness") | _courses(study, overview, courses)
    tables = [
        replace(table, title=f"From new seeds: {table.title}") for table in final.tables if not table.folded
    ]
    return _page(study, overview, pictures, tables, method)


def _page(
    study: Study, overview: Overview, pictures: dict[str, Picture], first: list[Table], method: list[str]
) -> Page:
    short = _short_names(list(overview.levels))
    ranking = overview.ranking
    note = "Those whose every repeat finished, best first. The deviation is over the repeats."
    if len(ranking) > _MOST_CANDIDATES:
        note += f" The first {_MOST_CANDIDATES} of {len(ranking):,}."
    tables = [
        *first,
        Table("Candidates", worded(ranking.head(_MOST_CANDIDATES).reset_index()).rename(columns=short), note),
        Table("Effects", worded(_short_effects(overview)), folded=True),
    ]
    findings = study.summary().splitlines()
    for name in sorted(short, key=len, reverse=True):
        findings = [finding.replace(name, short[name]) for finding in findings]
    return Page("Sweep of settings", findings, tables + appendix(study), pictures, method)


def _short_effects(overview: Overview) -> pd.DataFrame:
    short = _short_names(list(overview.levels))
    return overview.effects.assign(parameter=overview.effects["parameter"].map(short))


def _short_names(parameters: list[str]) -> dict[str, str]:
    """Without the path to each, where that leaves them distinct."""
    lasts = [name.rpartition("__")[2] for name in parameters]
    names = {name: name for name in parameters}
    return names | {
        name: last for name, last in zip(parameters, lasts, strict=True) if lasts.count(last) == 1
    }


def _pictures(study: Study, overview: Overview, score: str) -> dict[str, Picture]:
    pictures = {}
    effects = _short_effects(overview)
    if _pairs_by_effect(overview):
        pictures["heat_map"] = Picture(
            "Scores of the candidates",
            partial(_heat_map, overview, score, bool(study.facts.get("minimize"))),
            "The two parameters with the largest effects, averaged over any others. Grey has no candidate.",
            rows=max(12, effects["parameter"].value_counts().max() + 4),
        )
    pictures["effects"] = Picture(
        "The effect of each parameter",
        partial(plot_effects, effects, xlabel=f"{score}, minus the mean of all"),
        "How far the candidates with each value lie from the mean of all that have the parameter.",
        rows=len(effects) + len(study.facts["parameters"]),
    )
    scores = overview.paired.iloc[:, :_LEADERS].rename(columns=_name_of)
    pictures["paired"] = Picture(
        "The leading candidates",
        partial(plot_paired, scores, means=scores.mean(), xlabel=score),
        "A dot for each repeat, joined across the candidates. The bar is the mean.",
        rows=2 * scores.shape[1],
    )
    return pictures


def _courses(
    study: Study, overview: Overview, courses: dict[str, tuple[str, str, str, str]]
) -> dict[str, Picture]:
    numbers = study.table["candidate"]
    leaders = pd.concat([numbers[numbers == number] for number in overview.ranking.index[:_LEADERS]])
    return course_pictures(study, leaders.map(_name_of), courses)


def _name_of(number: int) -> str:
    return f"candidate {number}"


def _pairs_by_effect(overview: Overview) -> list[tuple[str, str]]:
    """The pairs of parameters that share a grid. Those that vary there, with large effects, are first."""
    spans = overview.effects.groupby("parameter", sort=False)["effect"].agg(np.ptp)
    names = spans.sort_values(ascending=False, kind="stable").index
    fewest_values = {
        pair: overview.levels[list(pair)].dropna().nunique().min() for pair in combinations(names, 2)
    }
    pairs = [pair for pair, count in fewest_values.items() if count]
    return sorted(pairs, key=lambda pair: fewest_values[pair] < 2)


def _heat_map(
    overview: Overview,
    label: str,
    minimize: bool,
    ax: Axes,
    rows: str | None = None,
    columns: str | None = None,
) -> Axes:
    short = _short_names(list(overview.levels))
    known = {name: name for name in short} | {last: name for name, last in short.items()}
    given = [name and check_choice("A parameter of the heat map", name, known) for name in (rows, columns)]
    if given[0] and given[0] == given[1]:
        raise ValueError("A heat map needs two different parameters.")
    pairs = [pair for pair in _pairs_by_effect(overview) if set(filter(None, given)) <= set(pair)]
    if not pairs:
        raise ValueError("A heat map needs two parameters that share a grid.")
    others = (name for name in pairs[0] if name not in given)
    keys = [overview.levels[name or next(others)] for name in given]
    grid = overview.paired.mean().groupby(keys, observed=True).mean().unstack()
    grid = grid.sort_index().sort_index(axis=1).rename_axis(index=short, columns=short)
    return plot_heat_map(grid, ax, label, minimize)
