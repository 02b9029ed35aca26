"""How the results of many runs are spread."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from deap_fs.plots import style

if TYPE_CHECKING:
    import pandas as pd


def plot_boxes(values: "pd.DataFrame", ax: Axes, xlabel: str = "") -> Axes:
    """Draw a box plot for each column, with whiskers of up to 1.5 times the box's length.

    Parameters
    ----------
    values : DataFrame
        A row for each run and a column for each strategy. Values that are not finite are left out.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    xlabel : str, default=""
        The label of the x axis.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> values = pd.DataFrame({"GA": [0.81, 0.78, 0.85], "PSO": [0.79, 0.80, 0.82]})
    >>> ax = fs.plots.boxes(values, Figure().subplots(), xlabel="fitness")
    """
    for row, column in enumerate(values.to_numpy(dtype=float).T):
        colour = style.colour(row)
        ax.boxplot(
            column[np.isfinite(column)],
            positions=[row],
            widths=0.55,
            orientation="horizontal",
            patch_artist=True,
            manage_ticks=False,
            showcaps=False,
            boxprops={"facecolor": to_rgba(colour, 0.35), "edgecolor": colour},
            whiskerprops={"color": colour},
            medianprops={"color": style.INK, "linewidth": 2, "clip_on": False},
            flierprops={"marker": style.marker(row), "markeredgecolor": colour, "markersize": 4},
        )
    style.name_rows(ax, values, 24, wraps=True)
    return style.dress(ax, xlabel, grid="x")


def plot_ecdf(shares: "pd.DataFrame", ax: Axes, ylabel: str = "fraction of targets reached") -> Axes:
    """Draw the fraction of the targets that each strategy has reached, against evaluations on a log axis.

    Parameters
    ----------
    shares : DataFrame
        A column for each strategy. The index is the number of evaluations.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    ylabel : str, default="fraction of targets reached"
        The label of the y axis.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> shares = pd.DataFrame({"GA": [0.1, 0.6], "PSO": [0.1, 0.4]}, index=[50, 3000])
    >>> ax = fs.plots.ecdf(shares, Figure().subplots())
    """
    lines = [
        style.draw_line(ax, number, shares.index, column, drawstyle="steps-post", clip_on=False)
        for number, column in enumerate(shares.to_numpy(dtype=float).T)
    ]
    style.log_along_x(ax, shares.index.min(), shares.index.max())
    ax.set_ylim(0, 1)
    style.add_legend(ax, lines, shares)
    return style.dress(ax, "evaluations", ylabel)
