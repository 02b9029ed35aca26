"""The courses of many searches, as medians within quartiles."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from deap_fs.plots.courses import plot_bands
from deap_fs.plots.picture import Picture
from deap_fs.studies.core.study import Study

_POINTS = 101
_TIME = "elapsed_seconds"
_FITNESS = "fitness_best_so_far", "best search fitness (optimistic)"
#: The title, the column along x, the column along y, and its label.
COURSES = {
    "convergence": ("Convergence", "evaluations", *_FITNESS),
    "convergence_time": ("Convergence against time", _TIME, *_FITNESS),
    "diversity": ("Diversity of the population", "evaluations", "diversity", "diversity"),
}
_CAPTIONS = {
    "convergence": "The best result so far, against the number of candidates that were evaluated.",
    "convergence_time": "The best result so far, against the time that the searches took.",
    "diversity": "How much the members of the population differ. Near 0, a search has little left to try.",
}


def course_pictures(
    study: Study, names: pd.Series, courses: dict[str, tuple[str, str, str, str]] = COURSES
) -> dict[str, Picture]:
    """The pictures that there is data for. `names` names each fit to show, in the legend's order."""
    curves = study.curves
    pictures = {}
    for key, (title, along, measure, label) in courses.items():
        known = curves[curves["fit"].isin(names.index) & np.isfinite(curves[measure].astype(float))]
        if len(known):
            caption = f"{_CAPTIONS[key]} A line is the median search, and its band holds the middle half."
            if measure != "diversity" and (fitness := study.facts.get("fitness")):
                label = f"{fitness} (optimistic)"
                caption += f" The searches go by the {fitness}, and not by the study's score."
            draw = partial(_draw, known, names, along, measure, label)
            pictures[key] = Picture(title, draw, caption, is_diagnostic=True)
    return pictures


def _draw(curves: pd.DataFrame, names: pd.Series, along: str, measure: str, label: str, ax: Axes) -> Axes:
    xlabel = "search time (s)" if along == _TIME else along
    return plot_bands(bands(curves, names, along, measure), ax, xlabel, label, log=along == _TIME)


def bands(curves: pd.DataFrame, names: pd.Series, along: str, measure: str) -> pd.DataFrame:
    """For each name the quartiles of `measure` over its searches, each of which holds its last value."""
    searches: dict[str, list[np.ndarray]] = {name: [] for name in names}
    points = curves[[along, measure]].to_numpy(dtype=float)
    for (fit, _), rows in curves.groupby(["fit", "search"]).indices.items():
        searches[names[fit]].append(points[rows].T)
    return pd.concat(
        [_band(courses, along == _TIME).assign(name=name) for name, courses in searches.items() if courses],
        ignore_index=True,
    )


def _band(courses: list[np.ndarray], in_time: bool) -> pd.DataFrame:
    starts, ends = np.array([steps[[0, -1]] for steps, _ in courses]).T
    if in_time:
        # The axis does not reach to the slowest search, which the machine's load may have held up.
        # But it reaches the first time at which enough searches have begun to have a median.
        last = max(np.quantile(ends, 0.75), np.quantile(starts, 0.5, method="higher"))
        grid = np.unique(np.geomspace(np.median(starts), last, _POINTS))
    else:
        grid = np.unique(np.linspace(np.median(starts), ends.max(), _POINTS))
    # A search that has not begun ranks last, and a quartile that falls among those is not drawn.
    held = [np.r_[-np.inf, values][np.searchsorted(steps, grid, "right")] for steps, values in courses]
    with np.errstate(invalid="ignore"):
        quartiles = np.quantile(held, [0.25, 0.5, 0.75], axis=0)
    low, middle, high = np.where(np.isfinite(quartiles), quartiles, np.nan)
    return pd.DataFrame({"x": grid, "low": low, "middle": middle, "high": high})
