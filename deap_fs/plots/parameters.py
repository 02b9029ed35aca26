"""What a sweep's parameters do."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh

from deap_fs.plots import style

if TYPE_CHECKING:
    import pandas as pd

#: With more columns than this, a cell has no room for its figure.
_WRITTEN_COLUMNS = 7


def plot_heat_map(grid: "pd.DataFrame", ax: Axes, label: str = "score", minimize: bool = False) -> Axes:
    """Draw a table as coloured cells, with the best value in bold.

    Parameters
    ----------
    grid : DataFrame
        The values. NaN is left grey. The names of the index and of the columns label the axes.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    label : str, default="score"
        The label of the colour bar.
    minimize : bool, default=False
        Whether the lowest value is the best. The best is the brightest.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> grid = pd.DataFrame([[0.7, 0.8], [0.9, 0.6]], index=[20, 50], columns=[0.1, 0.5])
    >>> ax = fs.plots.heat_map(grid.rename_axis(index="size", columns="rate"), Figure().subplots())
    """
    values = np.ma.masked_invalid(grid.to_numpy(dtype=float))
    rows, columns = values.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    cells = ax.pcolormesh(
        *edges, values, cmap="viridis_r" if minimize else "viridis", edgecolors="white", linewidth=1
    )
    ax.set_facecolor(style.FAINT)
    style.add_colour_bar(ax, cells, label)
    if columns <= _WRITTEN_COLUMNS:
        _write_values(values, cells, ax, minimize)
    names = [style.fitted(name, 24) for name in grid.columns]
    is_crowded = max(map(len, names)) * columns > 40
    look = dict(style.LITERAL)
    if is_crowded:
        look |= {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(columns), names, minor=False, **look)
    style.name_rows(ax, grid.index, 20)
    style.dress(ax, grid.columns.name or "", grid.index.name or "", grid="")
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(bottom=False)
    return ax


def _write_values(values: np.ma.MaskedArray, cells: QuadMesh, ax: Axes, minimize: bool) -> None:
    best = values.min() if minimize else values.max()
    for row, column in np.argwhere(~np.ma.getmaskarray(values)):
        value = values[row, column]
        ax.text(
            column,
            row,
            f"{value:#.3g}",
            ha="center",
            va="center",
            color="black" if np.greater(cells.norm(value), 0.5) != minimize else "white",
            fontsize=style.SMALL,
            fontweight="bold" if value == best else "normal",
        )


def plot_effects(effects: "pd.DataFrame", ax: Axes, xlabel: str = "effect") -> Axes:
    """Draw a bar for the effect of each value of each parameter.

    Parameters
    ----------
    effects : DataFrame
        With the columns `parameter`, `value` and `effect`, as in `Sweep.effects`.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    xlabel : str, default="effect"
        The label of the x axis.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> effects = pd.DataFrame(dict(parameter="population_size", value=[20, 50], effect=[-0.01, 0.01]))
    >>> ax = fs.plots.effects(effects, Figure().subplots())
    """
    labels: list[str] = []
    headings = []
    for number, (parameter, group) in enumerate(effects.groupby("parameter", sort=False)):
        headings.append(len(labels))
        rows = len(labels) + 1 + np.arange(len(group))
        ax.barh(rows, group["effect"], height=0.7, color=style.colour(number))
        labels += [parameter, *group["value"]]
    ax.axvline(0, color=style.INK, linewidth=1)
    style.name_rows(ax, labels)
    for row in headings:
        ax.get_yticklabels()[row].set_fontweight("bold")
    ax.locator_params(axis="x", nbins=4)
    return style.dress(ax, xlabel, grid="x")
