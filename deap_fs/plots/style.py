"""The look that all pictures share. It is set on each axes, and never in `rcParams`."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator, ScalarFormatter
from matplotlib.transforms import ScaledTranslation

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import spelled_out

#: Okabe and Ito's colours without the yellow, then three of Paul Tol's.
COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00",
    "#56B4E9", "#332288", "#999933", "#882255", "#555555",
)  # fmt: skip
MARKERS = "osD^vPX<>h*"  # one more than the colours, so that no pair comes twice
_DASHES = ("-", "--", ":", "-.")
INK = "#22272E"
MUTED = "#636C76"
FAINT = "#E3E6EA"
#: For any text that may hold a user's words.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
#: For a line that only guides the eye, such as that of chance.
REFERENCE: dict[str, Any] = {"color": MUTED, "linewidth": 1, "linestyle": "--", "zorder": 1.5}
SMALL = 9
#: In characters: the longest name that a legend shows beside the axes, and the room below them.
_ROOM_BESIDE = 12
_ROOM_BELOW = 62
SIZE_LABEL = "features selected"


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def marker(number: int) -> str:
    return MARKERS[number % len(MARKERS)]


def dashes(number: int) -> str:
    return _DASHES[number % len(_DASHES)]


def fitted(name: object, width: int = 32) -> str:
    """A name on one line. A long one loses its middle, since names often differ only at the end."""
    text = spelled_out(name)
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[-(width // 2 - 1) :]}"


def wrapped(name: object, width: int) -> str:
    """A name on one line, or on two of about this width."""
    text = fitted(name, 2 * width - 2)
    if len(text) <= width:
        return text
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    if len(lines) > 2:
        lines = [text[:width], text[width:]]
    return "\n".join(lines)


def dress(ax: Axes, xlabel: str = "", ylabel: str = "", grid: str = "y") -> Axes:
    """Label the axes, and draw grid lines for the axes that `grid` names."""
    ax.set_xlabel(wrapped(xlabel, 48), color=INK, **LITERAL)
    ax.set_ylabel(wrapped(ylabel, 36), color=INK, **LITERAL)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=SMALL, left=False)
    ax.set_axisbelow(True)
    ax.grid(False)
    for name in grid:
        getattr(ax, f"{name}axis").grid(True, color=FAINT, linewidth=0.8)
    return ax


def entitle(ax: Axes, title: str) -> None:
    ax.set_title(wrapped(title, 42), color=INK, fontsize=10.5, fontweight="bold", **LITERAL)


def count_along(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")


def log_along_x(ax: Axes, low: float, high: float) -> None:
    """A logarithmic x axis with plain numbers, for times and counts from `low` to `high`."""
    ax.set_xscale("log")
    is_wide = high > 300 * low
    ax.xaxis.set_major_locator(LogLocator(subs=[1] if is_wide else [1, 2, 5]))
    if high < 5 * low:  # matplotlib would fall back on more ticks than fit
        ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter("{x:g}")


def log_scale(ax: Axes, name: str, values: Array) -> None:
    """Make the axis "x" or "y" logarithmic. If `values` hold a 0, it is linear below the smallest other."""
    positive = values[values > 0]
    if not len(positive):
        return
    # matplotlib's margins overflow on spans of hundreds of decades.
    smallest = max(positive.min(), positive.max() * 1e-100)
    lowest = int(np.floor(np.log10(smallest)))
    highest = int(np.ceil(np.log10(positive.max())))
    ticks = {"x": 5, "y": 8}[name]  # numbers side by side need more room
    step = (highest - lowest) // ticks + 1
    set_scale = getattr(ax, f"set_{name}scale")
    axis = getattr(ax, f"{name}axis")
    if (values < smallest).any():
        set_scale("symlog", linthresh=10.0**lowest, linscale=step)
        axis.set_major_locator(FixedLocator([0.0, *10.0 ** np.arange(lowest, highest + 1, step)]))
    else:
        set_scale("log")
        axis.set_major_locator(LogLocator(subs=[1] if highest - lowest > 2 else [1, 3], numticks=ticks + 1))
    axis.set_major_formatter("{x:g}")  # the usual powers of ten are mathtext, which is slow to draw
    axis.set_minor_locator(NullLocator())
    if positive.max() < 10 * np.nanmin(values):  # there may be no power of ten to mark
        axis.set_major_locator(MaxNLocator(6))
        axis.set_major_formatter(ScalarFormatter())


def draw_line(ax: Axes, number: int, x: Any, y: Any, **settings: Any) -> Line2D:
    """The line of the strategy with this number, in its colour and with a few of its markers."""
    step = max(len(x) // 5, 1)
    (line,) = ax.plot(
        x,
        y,
        color=colour(number),
        linewidth=2,
        marker=marker(number),
        markevery=slice((len(x) - 1) % step, None, step),  # the last point always has one
        markeredgecolor="white",
        markersize=7,
        **settings,
    )
    return line


def name_rows(ax: Axes, names: Iterable[object], width: int = 28, wraps: bool = False) -> None:
    """Put the names at y = 0, 1, ..., from the top down. Rows with room for two lines can wrap them."""
    shorten = wrapped if wraps else fitted
    label_rows(ax, [shorten(name, width) for name in names])


def label_rows(ax: Axes, labels: Sequence[str]) -> None:
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)


def add_legend(ax: Axes, handles: Sequence[Artist], names: Iterable[object], width: int = 44) -> None:
    """A legend that covers nothing: to the right if its names are short, and else below the axes."""
    labels = [fitted(name, width) for name in names]
    longest = max(map(len, labels), default=0)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    if longest > _ROOM_BESIDE or len(labels) > 12:
        below_label = ScaledTranslation(0, -0.42, ax.figure.dpi_scale_trans)
        place = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, 0),
            "bbox_transform": ax.transAxes + below_label,
            "ncols": max(_ROOM_BELOW // (longest + 7), 1),
            "columnspacing": 1.2,
        }
    # The names go in afterwards, since matplotlib drops those that start with an underscore.
    legend = ax.legend(handles, ["-"] * len(handles), frameon=False, fontsize=SMALL, **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, color=INK, **LITERAL)


def add_colour_bar(ax: Axes, cells: ScalarMappable, label: str) -> Colorbar:
    bar = ax.figure.colorbar(cells, ax=ax, pad=0.02)
    bar.set_label(wrapped(label, 36), color=INK, **LITERAL)
    bar.ax.spines[:].set_visible(False)
    bar.ax.tick_params(length=0, labelsize=SMALL, labelcolor=INK)
    return bar
