"""Strategies side by side."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from deap_fs.plots import style

if TYPE_CHECKING:
    import pandas as pd


def plot_paired(scores: "pd.DataFrame", ax: Axes, means: "pd.Series | None" = None, xlabel: str = "") -> Axes:
    """Draw each score as a dot, and join those of one split.

    Parameters
    ----------
    scores : DataFrame
        A row for each split and a column for each strategy, as from `Comparison.paired`. Missing values
        are NaN.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    means : Series, optional
        A value for each column, to mark and to print.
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
    >>> scores = pd.DataFrame({"GA": [0.81, 0.78, 0.85], "PSO": [0.79, 0.80, 0.82]})
    >>> ax = fs.plots.paired(scores, Figure().subplots(), means=scores.mean(), xlabel="accuracy")
    """
    values = scores.to_numpy(dtype=float)
    # Each split keeps its own height within the rows, so that equal scores do not hide each other.
    offsets = np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
    heights = offsets[:, None] + np.arange(values.shape[1])
    joins = list(np.dstack([values, heights]))
    ax.add_collection(LineCollection(joins, colors=style.MUTED, alpha=0.2, linewidths=0.6, zorder=1))
    for row, name in enumerate(scores):
        ax.scatter(values[:, row], heights[:, row], 24, style.colour(row), marker=style.marker(row), lw=0)
        if means is not None and np.isfinite(means[name]):
            ax.vlines(means[name], row - 0.3, row + 0.3, color=style.INK, linewidth=2.2)
            _note(ax, row, f"{means[name]:#.4g}")
    style.name_rows(ax, scores, 22, wraps=True)
    ax.locator_params(axis="x", nbins=5)
    return style.dress(ax, xlabel, grid="x")


def plot_differences(
    tests: "pd.DataFrame", ax: Axes, xlabel: str = "difference", alpha: float = 0.05
) -> Axes:
    """Draw each pair's difference within its confidence interval.

    Parameters
    ----------
    tests : DataFrame
        With the columns `first`, `second`, `difference`, `low`, `high` and `p_holm`, as are the rows of
        `Comparison.tests` for one measure.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    xlabel : str, default="difference"
        The label of the x axis.
    alpha : float, default=0.05
        A difference is filled and in colour if its `p_holm` is below this.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> pair = dict(first="GA", second="PSO", difference=0.02, low=0.01, high=0.03, p_holm=0.004)
    >>> ax = fs.plots.differences(pd.DataFrame([pair]), Figure().subplots())
    """
    rows = np.arange(len(tests))
    clear = tests["p_holm"] < alpha
    colours = np.where(clear, style.colour(0), style.MUTED).tolist()
    ax.axvline(0, color=style.INK, linewidth=1)
    ax.hlines(rows, tests["low"], tests["high"], colors=colours, linewidth=2)
    ax.scatter(tests["difference"], rows, 48, np.where(clear, colours, "white"), edgecolors=colours, zorder=3)
    for row, p_value in enumerate(tests["p_holm"]):
        _note(ax, row, f"p = {p_value:.2g}")
    pairs = zip(tests["first"], tests["second"], strict=True)
    style.label_rows(ax, [_difference_label(*pair) for pair in pairs])
    ax.locator_params(axis="x", nbins=4)
    return style.dress(ax, xlabel, grid="x")


def plot_critical_difference(
    ranks: "pd.Series", ax: Axes, critical_difference: float, alike: Iterable[tuple[float, float]] = ()
) -> Axes:
    """Draw the critical difference diagram of Demsar (2006).

    Parameters
    ----------
    ranks : Series
        The mean rank of each strategy. Their order decides the colours.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    critical_difference : float
        The smallest difference of mean ranks that is significant.
    alike : iterable of (low, high), default=()
        Spans of ranks to join by a bar, since the data cannot tell their strategies apart.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> ranks = pd.Series({"GA": 1.4, "PSO": 1.8, "random": 2.8})
    >>> ax = fs.plots.critical_difference(ranks, Figure().subplots(), 0.9, alike=[(1.4, 1.8)])
    """
    colours = {name: style.colour(number) for number, name in enumerate(ranks.index)}
    ranks = ranks.sort_values(kind="stable")
    alike = list(alike)
    count = len(ranks)
    left = (count + 1) // 2
    first_row = 1 + 0.4 * len(alike)
    overhang = 0.04 * (count - 1)
    for number, (name, rank) in enumerate(ranks.items()):
        if number < left:
            depth = first_row + number
            end = 1 - overhang
            offset = -5
            alignment = "right"
        else:
            depth = first_row + count - 1 - number
            end = count + overhang
            offset = 5
            alignment = "left"
        ax.plot([rank, rank, end], [0, depth, depth], "o-", markevery=[0], color=colours[name])
        ax.annotate(
            f"{style.wrapped(name, 14)} ({rank:.2f})",
            (end, depth),
            (offset, 0),
            textcoords="offset points",
            ha=alignment,
            va="center",
            color=style.INK,
            fontsize=style.SMALL,
            annotation_clip=False,
            **style.LITERAL,
        )
    for number, span in enumerate(alike):
        ends = np.add(span, [-overhang / 4, overhang / 4])
        ax.plot(ends, [0.5 + 0.4 * number] * 2, color=style.INK, linewidth=4, solid_capstyle="round")

    ruler = first_row + left + 0.5
    note = f"critical difference {critical_difference:.2f}"
    marked_ends = [0, 1]
    if critical_difference > count - 1:  # this happens with few data sets
        note += ", longer than the scale"
        marked_ends = [0]
    ends = np.array([1, min(1 + critical_difference, count)])
    ax.plot(ends, [ruler] * 2, "|-", markevery=marked_ends, color=style.MUTED, markersize=8)
    ax.text(1, ruler - 0.25, note, color=style.MUTED, fontsize=style.SMALL)

    style.dress(ax, "mean rank (1 is the best)", grid="")
    ax.set(
        xlim=(1 - overhang, count + overhang), ylim=(ruler + 0.4, 0), xticks=range(1, count + 1), yticks=[]
    )
    ax.spines["bottom"].set_visible(False)
    ax.spines["top"].set(visible=True, color=style.MUTED, bounds=(1, count))
    ax.xaxis.set(ticks_position="top", label_position="top")
    for line in ax.lines:
        line.set_clip_on(False)
    return ax


def _difference_label(first: str, second: str) -> str:
    label = f"{style.fitted(first, 24)} − {style.fitted(second, 22)}"
    if len(label) > 24:
        return label.replace(" − ", "\n− ", 1)
    return label


def _note(ax: Axes, row: int, text: str) -> None:
    """A figure to the right of a row."""
    place = ax.get_yaxis_transform()
    ax.text(1.02, row, text, transform=place, va="center", color=style.INK, fontsize=style.SMALL)
