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
    """Draw a line for each model and ranking. The colour shows the model, and the marker the ranking.

    Parameters
    ----------
    points : DataFrame
        With the columns `model`, `ranking`, `x` and `y`.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    xlabel : str, default="features"
        The label of the x axis.
    ylabel : str, default="score"
        The label of the y axis.
    log : bool, default=False
        Whether the y axis is logarithmic, as suits times and sizes.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> points = pd.DataFrame(dict(model="kNN", ranking="GA", x=[1, 2, 4], y=[0.6, 0.8, 0.85]))
    >>> ax = fs.plots.subset_curve(points, Figure().subplots())
    """
    models = list(points["model"].unique())
    rankings = list(points["ranking"].unique())
    keys = {}
    for (model, ranking), line in points.sort_values("x").groupby(["model", "ranking"], sort=False):
        number = rankings.index(ranking)
        is_single = len(line) == 1
        look = {
            "marker": style.marker(number),
            "markersize": 4.5,
            "markeredgecolor": "white",
            "markeredgewidth": 0.6,
            "linestyle": _DASHES[number % len(_DASHES)],
        }
        if is_single:
            look |= {"markersize": 7.5, "markeredgecolor": style.INK, "linestyle": "none"}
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
    """Draw predictions against measured values, and the line on which they would be equal.

    Parameters
    ----------
    predictions : DataFrame
        A row for each sample, and a column for each model.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    measured : Series
        The true value of each sample.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> predictions = pd.DataFrame({"PLS": [1.1, 1.9, 3.2]})
    >>> ax = fs.plots.predicted(predictions, Figure().subplots(), pd.Series([1, 2, 3]))
    """
    clouds = [
        ax.scatter(measured, values, 24, style.colour(number), marker=style.marker(number), alpha=0.75, lw=0)
        for number, (_, values) in enumerate(predictions.items())
    ]
    ends = np.array([measured.min(), measured.max()])
    ax.plot(ends, ends, color=style.MUTED, linewidth=1, zorder=0.9)
    style.name_beside(ax, clouds, predictions.columns)
    return style.dress(ax, "measured", "predicted", grid="xy")
