"""The trade-off between several objectives."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs.plots import style


def plot_front(front: Mapping[str, ArrayLike], ax: Axes, chosen: int | None = None) -> Axes:
    """Draw a front: the best search score for each number of features, or the values of your objectives.

    Two objectives are drawn as points. More are drawn as parallel coordinates, with a line for each genome.

    Parameters
    ----------
    front : DataFrame or mapping of columns
        As `Result.front.table`: with `size` and `search_score`, smallest first, or else with a column for
        each objective.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    chosen : int, optional
        The row to mark, such as `front.position("knee")`.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> front = {"cost": [1, 2, 4], "error": [0.9, 0.4, 0.3]}
    >>> fs.plots.front(front, Figure().subplots(), chosen=1).get_xlabel()
    'cost'
    """
    columns = {name: np.asarray(front[name]) for name in front}
    if "size" in columns and "search_score" in columns:
        _draw_points(columns["size"], columns["search_score"], ax, chosen, drawstyle="steps-post")
        style.count_along(ax.xaxis)
        return style.dress(ax, style.SIZE_LABEL, "search score (optimistic)")
    if len(columns) > 2:
        return _draw_parallel_coordinates(columns, ax, chosen)
    first, second = columns
    _draw_points(columns[first], columns[second], ax, chosen, linestyle="none")
    return style.dress(ax, first, second, grid="xy")


def _draw_points(
    x: Array, y: Array, ax: Axes, chosen: int | None, drawstyle: str = "default", linestyle: str = "-"
) -> None:
    ax.plot(
        x,
        y,
        marker="o",
        color=style.colour(0),
        drawstyle=drawstyle,
        linestyle=linestyle,
        # In a dense front, white edges would cover the points.
        markeredgecolor="white" if len(x) < 100 else "none",
    )
    if chosen is not None:
        ring = ax.scatter(x[chosen], y[chosen], 170, "none", edgecolors=style.colour(1), linewidths=2)
        style.add_legend(ax, [ring], ["chosen"])


def _draw_parallel_coordinates(columns: dict[str, Array], ax: Axes, chosen: int | None) -> Axes:
    values = np.array(list(columns.values()), dtype=float)
    lows = values.min(axis=1, keepdims=True)
    spans = np.ptp(values, axis=1, keepdims=True)
    heights = (values - lows) / np.where(spans > 0, spans, 1.0)
    ax.plot(heights, color=style.colour(0), linewidth=0.8, alpha=0.3)
    if chosen is not None:
        lines = ax.plot(heights[:, chosen], color=style.colour(1), linewidth=2.5)
        style.add_legend(ax, lines, ["chosen"])
    labels = [
        f"{style.fitted(name, 16)}\n{column.min():.3g} to {column.max():.3g}"
        for name, column in columns.items()
    ]
    ax.set_xticks(range(len(labels)), labels, **style.LITERAL)
    return style.dress(ax, ylabel="fraction of the objective's range", grid="x")
