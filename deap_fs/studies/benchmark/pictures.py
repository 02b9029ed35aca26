"""The pictures of a benchmark."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice
from deap_fs.plots import style
from deap_fs.plots.courses import plot_bands
from deap_fs.plots.distributions import plot_boxes, plot_ecdf
from deap_fs.plots.picture import Picture
from deap_fs.studies.pages.publication import rank_pictures
from deap_fs.studies.publication.courses import Courses
from deap_fs.studies.publication.results import Results
from deap_fs.studies.publication.runs import Runs

_POINTS = 201
_BANDS = "A line is the median of the runs so far, and its band holds the middle half of them."
_BOXES = "A box holds the middle half of the final results, and its bar is the median."
_ECDF = (
    "The fraction of all runs and targets in which the target has been reached. Each problem has 51 targets: "
    "from 100 to 1e-8 from the optimum, or where that is unknown, ever closer to the best result of any run."
)


def pictures_of(results: Results) -> dict[str, Picture]:
    """The pictures that `plot` takes."""
    return {
        "convergence": Picture("Convergence", partial(_convergence, results), _BANDS),
        "ecdf": Picture("Targets reached", partial(_ecdf, results), _ECDF),
        "box": Picture("Results", partial(_boxes, results), _BOXES, rows=2 * len(results.strategies) + 1),
    } | rank_pictures(results.friedman)


def pictures_of_problem(results: Results, row: Runs) -> dict[str, Picture]:
    """The pictures of one problem for the report, on the axis that suits its values."""
    courses = _courses_of(row)
    values = courses.sign * courses.merits
    is_wide = row.minimize and len(values) > 0 and values.max() > 100 * values.min() >= 0
    settings = {"problem": row.name, "log": bool(is_wide or courses.optimum is not None)}
    general = pictures_of(results)
    return {
        name: Picture(
            f"{general[name].title} on {row.name}",
            partial(general[name].draw, **settings),
            f"{general[name].title} on {row.name}. {general[name].caption}",
            general[name].rows,
        )
        for name in ("convergence", "box")
    }


def _convergence(results: Results, ax: Axes, problem: str | None = None, log: bool = False) -> Axes:
    row = _row_of(results, problem)
    courses = _courses_of(row)
    evaluations = np.unique(np.linspace(*courses.span, _POINTS).round())
    quartiles = np.array([courses.fitness_quartiles(name, evaluations) for name in results.strategies])
    shown, label = _on_axis(row, quartiles, log)
    bands = [
        pd.DataFrame({"name": name, "x": evaluations, "low": low, "middle": middle, "high": high})
        for name, (low, middle, high) in zip(results.strategies, shown, strict=True)
    ]
    if log:
        style.log_scale(ax, "y", shown)
    plot_bands(pd.concat(bands), ax, ylabel=label)
    style.entitle(ax, f"Convergence on {row.name}")
    return ax


def _boxes(results: Results, ax: Axes, problem: str | None = None, log: bool = False) -> Axes:
    row = _row_of(results, problem)
    shown, label = _on_axis(row, row.values.to_numpy(), log)
    names = [
        f"{style.fitted(name, 26)} ({missing} not shown)" if missing else name
        for name, missing in zip(row.values, np.isnan(shown).sum(axis=0), strict=True)
    ]
    if log:
        style.log_scale(ax, "x", shown)
    plot_boxes(pd.DataFrame(shown, columns=names), ax, label)
    style.entitle(ax, f"Results on {row.name}")
    return ax


def _ecdf(results: Results, ax: Axes, problem: str | None = None) -> Axes:
    rows = results.rows
    if problem is not None:
        rows = [_row_of(results, problem)]
        style.entitle(ax, f"Targets reached on {problem}")
    ladders = {courses: courses.ladder() for courses in map(_courses_of, rows)}
    spans = np.array([courses.span for courses in ladders])
    evaluations = np.unique(np.geomspace(spans.min(), spans.max(), _POINTS).round())
    shares = {}
    for name in results.strategies:
        times = np.concatenate([courses.hitting_times(name, targets) for courses, targets in ladders.items()])
        shares[name] = np.searchsorted(np.sort(times, axis=None), evaluations, "right") / times.size
    return plot_ecdf(pd.DataFrame(shares, evaluations), ax)


def _on_axis(row: Runs, fitness: Array, log: bool) -> tuple[Array, str]:
    """What to draw for this fitness, with NaN for what cannot be drawn, and the label of its axis."""
    fitness = np.where(np.isfinite(fitness), fitness, np.nan)
    courses = _courses_of(row)
    label = "best fitness"
    if log and courses.optimum is not None:
        fitness = np.maximum(row.sign * (courses.optimum - fitness), 0)
        label = "distance to the optimum"
    elif log and (fitness < 0).any():
        fitness = np.maximum(courses.merits.max() - row.sign * fitness, 0)
        label = "distance to the best run"
    if row.is_search_score:
        label += " (optimistic)"
    return fitness, label


def _row_of(results: Results, problem: str | None) -> Runs:
    if problem is None:
        return results.rows[0]
    return check_choice("problem", problem, {row.name: row for row in results.rows})


def _courses_of(row: Runs) -> Courses:
    assert row.courses is not None
    return row.courses
