"""What was chosen along a spectrum."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from deap_fs.plots import style

if TYPE_CHECKING:
    import pandas as pd


def plot_spectrum(
    spectrum: "pd.Series", ax: Axes, chosen: "pd.DataFrame", xlabel: str = "", shaded: bool | None = None
) -> Axes:
    """Draw a spectrum, and below it a strip of bars for each selection.

    Parameters
    ----------
    spectrum : Series
        Its index is the spectral axis: numbers, or numbers as text.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    chosen : DataFrame
        A row for each point, and a column for each selection: a mask, or frequencies from 0 to 1.
    xlabel : str, default=""
        The label of the x axis.
    shaded : bool, optional
        Whether the first selection also shades the spectrum. By default it does if it is the only one.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> spectrum = pd.Series([0.2, 0.9, 0.4, 0.3], index=[850, 900, 950, 1000])
    >>> chosen = pd.DataFrame({"GA": [False, True, True, False]})
    >>> ax = fs.plots.spectrum(spectrum, Figure().subplots(), chosen, xlabel="nm")
    """
    axis = np.asarray(spectrum.index, dtype=float)
    values = spectrum.to_numpy(dtype=float)
    shares = chosen.to_numpy(dtype=float).T
    edges = np.r_[axis[0], (axis[1:] + axis[:-1]) / 2, axis[-1]]
    # In strips, so that their height does not depend on the spectrum's unit.
    room = max(4.0, 0.7 * len(shares))
    heights = room * (values - np.nanmin(values)) / ((np.nanmax(values) - np.nanmin(values)) or 1.0)
    ax.plot(axis, heights, color=style.INK, linewidth=1.1, zorder=3)
    floors = -1.2 - np.arange(len(shares))
    for number, (share, floor) in enumerate(zip(shares, floors, strict=True)):
        colour = style.colour(number)
        used = share > 0
        ax.axhspan(floor, floor + 0.85, color=style.FAINT, alpha=0.5, linewidth=0)
        ax.stairs(floor + 0.85 * share, edges, baseline=floor, fill=True, color=colour, linewidth=0)
        # One point of thousands is narrower than a pixel.
        ax.vlines(axis[used], floor, floor + 0.85 * share[used], color=colour, linewidth=0.9)
    if shaded is None:
        shaded = len(shares) == 1
    if shaded:
        ax.pcolormesh(
            edges,
            [0, room],
            shares[:1],
            cmap="Blues",
            vmin=0,
            vmax=2,
            alpha=(shares[:1] > 0) * 1.0,
            antialiased=False,
        )
    names = ["spectrum", *(style.wrapped(name, 18) for name in chosen.columns)]
    ax.set_yticks([room / 2, *(floors + 0.42)], names, **style.LITERAL)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(-len(shares) - 0.4, room * 1.03))
    return style.dress(ax, xlabel, grid="x")
