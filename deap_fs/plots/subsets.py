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
_SHARE = "share of the subsets"


def plot_score_size(fits: "pd.DataFrame", ax: Axes, ylabel: str = "score") -> Axes:
    """Draw a point for each row of `fits`, which has the columns `name`, `size` and `score`."""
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
    style.name_beside(ax, clouds, groups)
    return style.dress(ax, style.SIZE_LABEL, ylabel)


def plot_frequencies(frequencies: "pd.Series", ax: Axes, top: int = NAMED) -> Axes:
    """Draw a named bar for each of the `top` most chosen features. `frequencies` run from 0 to 1."""
    shown = frequencies.sort_values(ascending=False, kind="stable").head(top)
    ax.barh(range(len(shown)), shown, height=0.7, color=style.colour(0))
    style.name_rows(ax, shown.index)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    cut = f" (the first {len(shown)} of {len(frequencies):,} features)" if len(frequencies) > top else ""
    return style.dress(ax, _SHARE + cut, grid="x")


def plot_frequency_profile(frequencies: "pd.Series", ax: Axes) -> Axes:
    """Draw every feature's frequency in the order of the columns, which shows the bands of a spectrum."""
    count, chosen = len(frequencies), np.flatnonzero(frequencies)
    width = float(np.clip(300 / count, 1.0, 8))
    ax.vlines(chosen, 0, frequencies.iloc[chosen], color=style.colour(0), linewidth=width)
    ticks = np.unique(np.linspace(0, count - 1, 6).round().astype(int))
    ax.set_xticks(ticks, [style.fitted(name, 14) for name in frequencies.index[ticks]], **style.LITERAL)
    ax.set(xlim=(-0.5 - count / 100, count * 1.01 - 0.5), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return style.dress(ax, f"the {count:,} features, in the order of the columns", _SHARE)
