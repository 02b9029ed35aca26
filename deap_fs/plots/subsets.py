"""Which features are chosen, and what their number buys."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from deap_fs.plots import style

if TYPE_CHECKING:
    import pandas as pd

#: The most features that get a named bar.
NAMED = 25
_SHARE = "fraction of the subsets"


def plot_score_size(fits: "pd.DataFrame", ax: Axes, ylabel: str = "score") -> Axes:
    """Draw each fit's score against its number of features.

    Parameters
    ----------
    fits : DataFrame
        With the columns `name`, `size` and `score`. Each name has a colour of its own.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    ylabel : str, default="score"
        The label of the y axis.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> fits = pd.DataFrame(dict(name=["GA", "GA", "PSO"], size=[5, 8, 12], score=[0.8, 0.83, 0.82]))
    >>> ax = fs.plots.score_size(fits, Figure().subplots())
    """
    groups = dict(list(fits.groupby("name", sort=False)))
    clouds = [
        ax.scatter(
            group["size"],
            group["score"],
            36,
            style.colour(number),
            marker=style.marker(number),
            alpha=0.7,
            lw=0,
        )
        for number, group in enumerate(groups.values())
    ]
    style.count_along(ax.xaxis)
    style.add_legend(ax, clouds, groups)
    return style.dress(ax, style.SIZE_LABEL, ylabel)


def plot_frequencies(frequencies: "pd.Series", ax: Axes, top: int = NAMED) -> Axes:
    """Draw a named bar for each of the most often chosen features.

    Parameters
    ----------
    frequencies : Series
        For each feature by name, the fraction of the subsets that hold it.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    top : int, default=25
        How many features to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> frequencies = pd.Series({"age": 0.9, "height": 0.2, "weight": 0.6})
    >>> ax = fs.plots.frequencies(frequencies, Figure().subplots(), top=2)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['age', 'weight']
    """
    shown = frequencies.sort_values(ascending=False, kind="stable").head(top)
    ax.barh(range(len(shown)), shown, height=0.7, color=style.colour(0))
    style.name_rows(ax, shown.index)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    label = _SHARE
    if len(frequencies) > top:
        label += f" (top {len(shown)} of {len(frequencies):,})"
    return style.dress(ax, label, grid="x")


def plot_frequency_profile(frequencies: "pd.Series", ax: Axes) -> Axes:
    """Draw every feature's frequency in the order of the columns, which shows the bands of a spectrum.

    Parameters
    ----------
    frequencies : Series
        For each feature by name, the fraction of the subsets that hold it.
    ax : matplotlib.axes.Axes
        The axes to draw on.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> frequencies = pd.Series([0, 0.2, 0.9, 0.8, 0], index=[850, 900, 950, 1000, 1050])
    >>> ax = fs.plots.frequency_profile(frequencies, Figure().subplots())
    """
    count = len(frequencies)
    chosen = np.flatnonzero(frequencies)
    width = float(np.clip(220 / count, 1.0, 8))
    ax.vlines(chosen, 0, frequencies.iloc[chosen], color=style.colour(0), linewidth=width)
    ticks = np.unique(np.linspace(0, count - 1, 5).round().astype(int))
    ax.set_xticks(ticks, [style.fitted(name, 11) for name in frequencies.index[ticks]], **style.LITERAL)
    ax.set(xlim=(-0.5 - count / 100, count * 1.01 - 0.5), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return style.dress(ax, f"the {count:,} features, in the order of the columns", _SHARE)
