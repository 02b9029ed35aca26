"""The picture of what was chosen along a spectrum."""

from functools import partial
from typing import Any

import pandas as pd

from deap_fs.plots.picture import Picture
from deap_fs.plots.spectra import plot_spectrum


def spectrum_pictures(spectrum: dict[str, Any] | None, frequencies: pd.DataFrame) -> dict[str, Picture]:
    """The picture, if the header is an axis and `frequencies` has a row for each point of it."""
    if not spectrum or frequencies.empty or len(frequencies) != len(spectrum["axis"]):
        return {}
    mean = pd.Series(spectrum["mean"], spectrum["axis"])
    draw = partial(
        plot_spectrum, mean, chosen=frequencies, xlabel=spectrum["unit"] or "position in the header"
    )
    caption = "The mean spectrum, and below it the share of the subsets that hold each point."
    return {"spectrum": Picture("What was chosen", draw, caption, rows=11 + 2 * frequencies.shape[1])}
