"""Predictions of a continuous target, against what was measured."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from numpy.typing import ArrayLike

from deap_fs.plots import style
from deap_fs.plots.held_out import answers_of, suffixes

if TYPE_CHECKING:
    import pandas as pd


def plot_predicted(
    predictions: "pd.DataFrame", ax: Axes, measured: "pd.Series | None" = None, target: str | None = None
) -> Axes:
    """Draw predictions against measured values, and the line on which they would be equal.

    Parameters
    ----------
    predictions : DataFrame
        As `Assessment.predictions`: with the columns `observed` and `predicted`, or for several targets with
        `observed_<target>` and `predicted_<target>`. With `measured`, it has a column for each model instead.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    measured : Series, optional
        The true value of each row, to compare several models.
    target : str, optional
        The name of the target, for the axes. Of several targets it chooses one, by default the first.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"observed": [1, 2, 3], "predicted": [1.1, 1.9, 3.2]})
    >>> fs.plots.predicted(rows, fs.plots.new_axes(), target="fat (%)").get_xlabel()
    'measured fat (%)'
    >>> models = pd.DataFrame({"PLS": [1.1, 1.9, 3.2], "ridge": [1.3, 2.0, 2.8]})
    >>> ax = fs.plots.predicted(models, fs.plots.new_axes(), rows["observed"])
    """
    if measured is None:
        answers = answers_of(predictions, target)
        target = _name_of_target(predictions, target)
        measured = answers["observed"]
        _draw_cloud(ax, measured, answers["predicted"])
    else:
        columns = enumerate(predictions.to_numpy(dtype=float).T)
        clouds = [_draw_cloud(ax, measured, values, number) for number, values in columns]
        style.add_legend(ax, clouds, predictions.columns)
    ends = np.array([measured.min(), measured.max()])
    ax.plot(ends, ends, **style.REFERENCE)
    return style.dress(ax, _label("measured", target), _label("predicted", target), grid="xy")


def plot_residuals(predictions: "pd.DataFrame", ax: Axes, target: str | None = None) -> Axes:
    """Draw each residual, which is the predicted minus the measured value, against the predicted value.

    Parameters
    ----------
    predictions : DataFrame
        As `Assessment.predictions`: with the columns `observed` and `predicted`, or for several targets with
        `observed_<target>` and `predicted_<target>`.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    target : str, optional
        The name of the target, for the axes. Of several targets it chooses one, by default the first.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"observed": [1, 2, 3], "predicted": [1.1, 1.9, 3.2]})
    >>> ax = fs.plots.residuals(rows, fs.plots.new_axes(), target="fat (%)")
    """
    answers = answers_of(predictions, target)
    predicted = answers["predicted"].to_numpy(dtype=float)
    _draw_cloud(ax, predicted, predicted - answers["observed"].to_numpy(dtype=float))
    ax.axhline(0, **style.REFERENCE)
    target = _name_of_target(predictions, target)
    return style.dress(ax, _label("predicted", target), _label("predicted − measured", target), grid="xy")


def _name_of_target(predictions: "pd.DataFrame", target: str | None) -> str | None:
    if target is not None:
        return target
    return next(iter(suffixes(predictions, "observed_")), None)


def _label(quantity: str, target: str | None) -> str:
    if target is None:
        return f"{quantity} value"
    return f"{quantity} {target}"


def _draw_cloud(ax: Axes, x: ArrayLike, y: ArrayLike, number: int = 0) -> PathCollection:
    """Many points are small and faint, so that their density shows."""
    crowding = np.sqrt(max(np.size(x) / 200, 1))
    return ax.scatter(
        x,
        y,
        max(22 / crowding, 3),
        style.colour(number),
        marker=style.marker(number),
        alpha=max(0.75 / np.sqrt(crowding), 0.2),
        linewidths=0,
        rasterized=np.size(x) > 5000,  # a PDF of so many points would be slow to open
    )
