"""Models side by side, along the number of features."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from deap_fs.plots import style

if TYPE_CHECKING:
    import pandas as pd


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
            "linestyle": style.dashes(number),
        }
        if is_single:
            look |= {"markersize": 7.5, "markeredgecolor": style.INK, "linestyle": "none"}
        ax.plot(line["x"], line["y"], color=style.colour(models.index(model)), zorder=2 + is_single, **look)  # type: ignore[arg-type]
        keys[ranking] = Line2D([], [], color=style.MUTED, **look)  # type: ignore[arg-type]
    shown = rankings if len(rankings) > 1 else []
    handles = [Line2D([], [], color=style.colour(number), linewidth=3) for number in range(len(models))]
    style.add_legend(ax, handles + [keys[name] for name in shown], models + shown)
    if log:
        style.log_scale(ax, "y", points["y"].to_numpy(dtype=float))
    if points["x"].max() > 1:
        style.count_along(ax.xaxis)
    return style.dress(ax, xlabel, ylabel)
