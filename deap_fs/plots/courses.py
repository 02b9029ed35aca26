"""The course of searches."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from deap_fs.plots import style

if TYPE_CHECKING:
    import pandas as pd


def plot_convergence(history: Mapping[str, ArrayLike], ax: Axes, title: str = "") -> Axes:
    """Draw the best fitness so far, and the population's median and range.

    Parameters
    ----------
    history : DataFrame or mapping of columns
        A row for each generation, as in `Result.history`. Without `evaluations`, the axis is `generation`.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    title : str, default=""
        It is shown as it is, and never read as mathematics.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20))
    >>> result = fs.run(fs.make_toolbox(problem, seed=0), budget=300)
    >>> fs.plots.convergence(result.history, Figure().subplots()).get_xlabel()
    'evaluations'
    """
    along = "evaluations" if "evaluations" in history else "generation"
    steps = history[along]
    low = history["fitness_worst"]
    high = history["fitness_best"]
    crowd, best = style.COLOURS[:2]
    ax.fill_between(steps, low, high, color=crowd, alpha=0.15, linewidth=0, label="population, worst to best")
    ax.plot(steps, history["fitness_median"], color=crowd, linewidth=1.2, label="population median")
    ax.plot(
        steps,
        history["fitness_best_so_far"],
        color=best,
        linewidth=2,
        drawstyle="steps-post",
        marker="o",
        markevery=[-1],  # a search of one generation has no line
        label="best so far",
    )
    style.entitle(ax, title)
    style.count_along(ax.xaxis)
    # The legend goes to the side that the curves move away from.
    is_minimised = np.greater(history["fitness_worst"], history["fitness_best_so_far"]).any()
    ax.legend(
        loc="upper right" if is_minimised else "lower right",
        reverse=True,
        fontsize=style.SMALL,
        edgecolor="none",
    )
    return style.dress(ax, along, "search fitness")


def plot_bands(
    bands: "pd.DataFrame", ax: Axes, xlabel: str = "evaluations", ylabel: str = "", log: bool = False
) -> Axes:
    """Draw a line within a band for each name: convergence or diversity, against evaluations or time.

    Parameters
    ----------
    bands : DataFrame
        With the columns `name`, `x`, `low`, `middle` and `high`.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    xlabel : str, default="evaluations"
        The label of the x axis.
    ylabel : str, default=""
        The label of the y axis.
    log : bool, default=False
        Whether the x axis is logarithmic, as suits times. Otherwise x is a count.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> bands = pd.DataFrame(dict(name="GA", x=[50, 100], low=[1, 3], middle=[2, 4], high=[3, 5]))
    >>> ax = fs.plots.bands(bands, Figure().subplots(), ylabel="fitness")
    """
    groups = dict(list(bands.groupby("name", sort=False)))
    lines = []
    for number, band in enumerate(groups.values()):
        colour = style.colour(number)
        opacity = 0.18 if len(groups) < 5 else 0.08
        ax.fill_between(band["x"], band["low"], band["high"], color=colour, alpha=opacity, linewidth=0)
        lines.append(style.draw_line(ax, number, band["x"], band["middle"]))
    if log:
        style.log_along_x(ax, bands["x"].min(), bands["x"].max())
    else:
        style.count_along(ax.xaxis)
    if any(groups):
        style.add_legend(ax, lines, groups)
    return style.dress(ax, xlabel, ylabel)
