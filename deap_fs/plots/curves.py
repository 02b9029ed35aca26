"""Models side by side: along the number of features, and against what was measured."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from deap_fs.plots import style

if TYPE_CHECKING:
    import pandas as pd

_DASHES = ("-", "--", ":", "-.")


def plot_subset_curve(
    points: "pd.DataFrame", ax: Axes, xlabel: str = "features", ylabel: str = "score", log: bool = False
) -> Axes:
    """Draw a line for each model and ranking: the colour tells the model, and the marker the ranking.

    Parameters
    ----------
    points : DataFrame
        With the columns `model`, `ranking`, `x` and `y`.
    log : bool
        A logarithmic y axis, for times and sizes.
    """
    models, rankings = (list(points[name].unique()) for name in ("model", "ranking"))
    keys = {}
    for (model, ranking), line in points.sort_values("x").groupby(["model", "ranking"], sort=False):
        number, is_single = rankings.index(ranking), len(line) == 1
        look = {
            "marker": style.marker(number),
            "markersize": 7.5 if is_single else 4.5,
            "markeredgecolor": style.INK if is_single else "white",
            "markeredgewidth": 0.6,
            "linestyle": "none" if is_single else _DASHES[number % len(_DASHES)],
        }
        ax.plot(line["x"], line["y"], color=style.colour(models.index(model)), zorder=2 + is_single, **look)  # type: ignore[arg-type]
        keys[ranking] = Line2D([], [], color=style.MUTED, **look)  # type: ignore[arg-type]
    shown = rankings if len(rankings) > 1 else []
    handles = [Line2D([], [], color=style.colour(number), linewidth=3) for number in range(len(models))]
    style.name_beside(ax, handles + [keys[name] for name in shown], models + shown)
    if log:
        ax.set_yscale("log")
    if points["x"].max() > 1:
        style.count_along(ax.xaxis)
    return style.dress(ax, xlabel, ylabel)


def plot_predicted(predictions: "pd.DataFrame", ax: Axes, measured: "pd.Series") -> Axes:
    """Draw each column of `predictions` against `measured`, and the line on which they would be equal."""
    clouds = [
        ax.scatter(measured, values, 24, style.colour(number), marker=style.marker(number), alpha=0.75, lw=0)
        for number, (_, values) in enumerate(predictions.items())
    ]
    ends = np.array([measured.min(), measured.max()])
    ax.plot(ends, ends, color=style.MUTED, linewidth=1, zorder=0.9)
    style.name_beside(ax, clouds, predictions.columns)
    return style.dress(ax, "measured", "predicted", grid="xy")
