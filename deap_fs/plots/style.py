"""The look that all pictures share. It is set on each axes, and never in `rcParams`."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

#: Okabe and Ito's colours without the yellow, then three of Paul Tol's.
COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00",
    "#56B4E9", "#332288", "#999933", "#882255", "#555555",
)  # fmt: skip
MARKERS = "osD^vPX<>h*"  # one more than the colours, so that no pair comes twice
INK = "#22272E"
MUTED = "#636C76"
FAINT = "#E3E6EA"
#: For any text that may hold a user's words.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
SMALL = 9
SIZE_LABEL = "features selected"


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def marker(number: int) -> str:
    return MARKERS[number % len(MARKERS)]


def fitted(name: object, width: int = 32) -> str:
    """A name on one line. A long one loses its middle, since names often differ only at the end."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], str(name))
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[-(width // 2 - 1) :]}"


def dress(ax: Axes, xlabel: str = "", ylabel: str = "", grid: str = "y") -> Axes:
    """Label the axes, and draw grid lines for the axes that `grid` names."""
    ax.set_xlabel(fitted(xlabel, 70), color=INK, **LITERAL)
    ax.set_ylabel(fitted(ylabel, 44), color=INK, **LITERAL)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=SMALL, left=False)
    ax.set_axisbelow(True)
    ax.grid(False)
    for name in grid:
        getattr(ax, f"{name}axis").grid(True, color=FAINT, linewidth=0.8)
    return ax


def entitle(ax: Axes, title: str) -> None:
    ax.set_title(fitted(title, 70), color=INK, fontsize=11, fontweight="bold", **LITERAL)


def count_along(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")


def name_rows(ax: Axes, names: Iterable[object], width: int = 32) -> None:
    """Put the names at y = 0, 1, ..., from the top down."""
    labels = [fitted(name, width) for name in names]
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)


def name_beside(ax: Axes, handles: Sequence[Artist], names: Iterable[object]) -> None:
    """A legend to the right, where it covers nothing."""
    # The names go in afterwards, since matplotlib drops those that start with an underscore.
    legend = ax.legend(
        handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=SMALL
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=fitted(name, 28), color=INK, **LITERAL)
