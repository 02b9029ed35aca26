"""The page of a sweep."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from deap_fs._utils.checks import check_choice
from deap_fs.plots.comparisons import plot_paired
from deap_fs.plots.page import Page, Table
from deap_fs.plots.parameters import plot_effects, plot_heat_map
from deap_fs.plots.picture import Picture
from deap_fs.studies.core.study import Study
from deap_fs.studies.pages.courses import course_pictures
from deap_fs.studies.pages.shared import appendix, appraisal_method, worded

_LEADERS = 5
_MOST_CANDIDATES = 200
#: Fitness is not comparable across penalties.
_COURSES = {
    "convergence": ("Convergence of the leaders", "evaluations", "search_score", "search score (optimistic)"),
    "diversity": ("Diversity of the leaders", "evaluations", "diversity", "diversity"),
}


def page_of(study: Study, ranking: pd.DataFrame, levels: pd.DataFrame, effects: pd.DataFrame) -> Page:
    short = _short_names(list(levels))
    heat_map = partial(_heat_map, ranking, levels, effects, f"validation {study.scoring}")
    effects = effects.assign(parameter=effects["parameter"].map(short))
    note = "Those whose every repeat finished, best first. The deviation is over the repeats."
    if len(ranking) > _MOST_CANDIDATES:
        note += f" The first {_MOST_CANDIDATES} of {len(ranking):,}."
    tables = [
        Table(
            "Candidates",
            worded(ranking.head(_MOST_CANDIDATES).reset_index()).rename(columns=short),
            note,
        ),
        Table("Effects", worded(effects), folded=True),
    ]
    method = [
        f"{study.facts['held_out_rows']} rows were set aside first. Each candidate was fitted on the same "
        f"{study.table['repeat'].nunique()} splits of the others, and ranked by its mean "
        f"{study.scoring} on their validation rows. Fitness plays no part, since it is not comparable across "
        "penalties.",
        "The winner's validation score is optimistic, because it was chosen for it. So the winner was fitted "
        "again, and scored once on the rows set aside. That is the score to report.",
        "A value's effect is the mean validation score of the candidates that have it, less the mean of all. "
        "Outside a full grid, it also carries the effects of the values that it happened to be drawn with.",
        *appraisal_method(study),
    ]
    findings = study.summary().splitlines()
    for name in sorted(short, key=len, reverse=True):
        findings = [finding.replace(name, short[name]) for finding in findings]
    pictures = _pictures(study, ranking, effects, heat_map)
    return Page("Sweep of settings", findings, tables + appendix(study), pictures, method)


def _short_names(parameters: list[str]) -> dict[str, str]:
    """Without the path to each, where that leaves them distinct."""
    lasts = [name.rpartition("__")[2] for name in parameters]
    names = {name: name for name in parameters}
    return names | {
        name: last for name, last in zip(parameters, lasts, strict=True) if lasts.count(last) == 1
    }


def _pictures(
    study: Study, ranking: pd.DataFrame, effects: pd.DataFrame, heat_map: Callable[..., Axes]
) -> dict[str, Picture]:
    pictures = {}
    score = f"validation {study.scoring}"
    parameters = study.facts["parameters"]
    if len(parameters) > 1:
        pictures["heat_map"] = Picture(
            "Validation scores",
            heat_map,
            "The two parameters with the largest effects, averaged over any others. Grey has no candidate.",
            rows=max(12, effects["parameter"].value_counts().max() + 4),
        )
    pictures["effects"] = Picture(
        "The effect of each parameter",
        partial(plot_effects, effects, xlabel=f"{score}, less the mean of all"),
        "How far the candidates with each value lie from the mean of all candidates.",
        rows=len(effects) + len(parameters),
    )
    leaders = ranking.head(_LEADERS)
    names = pd.Series({number: f"candidate {number}" for number in leaders.index})
    fits = pd.concat([study.table[study.table["candidate"] == number] for number in leaders.index])
    scores = fits.pivot(index="repeat", columns="candidate", values="validation_score")[leaders.index]
    pictures["paired"] = Picture(
        "The leading candidates",
        partial(
            plot_paired,
            scores.rename(columns=names),
            means=leaders["validation_score"].rename(names),
            xlabel=score,
        ),
        "A dot for each split, joined across the candidates. The bar is the mean.",
        rows=2 * len(leaders),
    )
    return pictures | course_pictures(study.curves, fits["candidate"].map(names), _COURSES)


def _heat_map(
    ranking: pd.DataFrame,
    levels: pd.DataFrame,
    effects: pd.DataFrame,
    label: str,
    ax: Axes,
    rows: str | None = None,
    columns: str | None = None,
) -> Axes:
    short = _short_names(list(levels))
    known = {name: name for name in short} | {last: name for name, last in short.items()}
    spans = effects.groupby("parameter", sort=False)["effect"].agg(np.ptp)
    given = [name and check_choice("A parameter of the heat map", name, known) for name in (rows, columns)]
    if given[0] and given[0] == given[1]:
        raise ValueError("A heat map needs two different parameters.")
    strongest = (
        name for name in spans.sort_values(ascending=False, kind="stable").index if name not in given
    )
    keys = [levels[name or next(strongest)] for name in given]
    grid = ranking["validation_score"].groupby(keys, observed=True).mean().unstack()
    grid = grid.sort_index().sort_index(axis=1).rename_axis(index=short, columns=short)
    return plot_heat_map(grid, ax, label)
