"""Which classes are taken for which."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter

from deap_fs._utils.arrays import Array
from deap_fs.plots import style
from deap_fs.plots.held_out import answers_of, classes_of

if TYPE_CHECKING:
    import pandas as pd

#: The characters that fit side by side in all the columns.
_ROOM = 40
_MOST_NAMED = 30
_FEW = 4


def plot_confusion(predictions: "pd.DataFrame", ax: Axes, target: str | None = None) -> Axes:
    """Draw the confusion matrix. A cell's colour is its fraction of the observed class.

    The cells also show their counts, if there is room. Every row counts equally.

    Parameters
    ----------
    predictions : DataFrame
        As `Assessment.predictions`: with the columns `observed` and `predicted`.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    target : str, optional
        Which of several labels to draw, from `observed_<target>` and `predicted_<target>`. The default is the
        first.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame(dict(observed=["ill", "ill", "well"], predicted=["ill", "well", "well"]))
    >>> ax = fs.plots.confusion(rows, fs.plots.new_axes())
    >>> [text.get_text() for text in ax.texts]
    ['1', '1', '0', '1']
    """
    from sklearn.metrics import confusion_matrix

    answers = answers_of(predictions, target)
    classes = classes_of(answers)
    numbers = {name: number for number, name in enumerate(classes)}
    observed = answers["observed"].astype(str).map(numbers)
    predicted = answers["predicted"].astype(str).map(numbers)
    counts = confusion_matrix(observed, predicted, labels=range(max(len(classes), 2)))
    counts = counts[: len(classes), : len(classes)]
    fractions = counts / counts.sum(axis=1, keepdims=True).clip(min=1)

    edges = np.arange(len(classes) + 1) - 0.5
    # Among many classes, the square root makes rare confusions visible.
    power = 1.0 if len(classes) <= _FEW else 0.5
    cells = ax.pcolormesh(edges, edges, fractions, cmap="Blues", norm=PowerNorm(power, 0, 1))
    bar = style.add_colour_bar(ax, cells, "fraction of the observed class")
    bar.set_ticks([0, 0.1, 0.25, 0.5, 0.75, 1])
    bar.ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if len(classes) * (len(str(counts.max())) + 1) <= _ROOM:
        _write_counts(ax, counts, fractions**power)
    _name_classes(ax, classes)
    style.dress(ax, "predicted class", "observed class", grid="")
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(bottom=False)
    return ax


def _write_counts(ax: Axes, counts: Array, darkness: Array) -> None:
    is_roomy = len(counts) <= _FEW
    size = 12 if is_roomy and counts.max() < 10_000 else style.SMALL
    for (row, column), count in np.ndenumerate(counts):
        if count or is_roomy:
            colour = "white" if darkness[row, column] > 0.6 else style.INK
            ax.text(column, row, str(count), ha="center", va="center", color=colour, fontsize=size)


def _name_classes(ax: Axes, classes: list[str]) -> None:
    """Names that are too long for the columns get numbers, which the rows explain."""
    places = range(0, len(classes), -(-len(classes) // _MOST_NAMED))
    shorten = style.wrapped if len(classes) <= 2 * _FEW else style.fitted
    rows = [shorten(classes[place], 20) for place in places]
    longest = max(map(len, rows))
    room = _ROOM - min(longest, 24) / 2
    if (longest + 1) * len(rows) <= room:
        ax.set_xticks(places, rows, **style.LITERAL)
    elif longest <= 3:
        ax.set_xticks(places, rows, rotation=90, **style.LITERAL)
    else:
        numbered = places[:: int(np.ceil(4 * len(rows) / room))]
        ax.set_xticks(numbered, [f"({place + 1})" for place in numbered])
        rows = [f"{name} ({place + 1})" for name, place in zip(rows, places, strict=True)]
    ax.set_yticks(places, rows, **style.LITERAL)
    ax.set_ylim(len(classes) - 0.5, -0.5)
