"""The picture of what was chosen along a spectrum."""

from functools import partial
from typing import Any

import pandas as pd

from deap_fs.plots.picture import Picture
from deap_fs.plots.spectra import plot_spectrum
from deap_fs.studies.pages.words import axis_name


def spectrum_pictures(
    spectrum: dict[str, Any] | None, frequencies: pd.DataFrame, shaded: bool | None = None
) -> dict[str, Picture]:
    """The picture, if the header is an axis and `frequencies` has a row for each point of it."""
    if not spectrum or frequencies.empty or len(frequencies) != len(spectrum["axis"]):
        return {}
    mean = pd.Series(spectrum["mean"], spectrum["axis"])
    draw = partial(plot_spectrum, mean, chosen=frequencies, xlabel=axis_name(spectrum["unit"]), shaded=shaded)
    caption = (
        "The mean spectrum, scaled to fit. In each strip below it, the height of a bar is the fraction of "
        "the subsets that hold that point."
    )
    return {
        "spectrum": Picture("Chosen parts of the spectrum", draw, caption, rows=11 + 2 * frequencies.shape[1])
    }
