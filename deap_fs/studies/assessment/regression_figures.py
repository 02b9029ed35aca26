"""RMSE, bias, slope, RPD and pooled R² of one continuous target."""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.studies.assessment.tallies import Figure, Tallies


def regression_figures(tallies: Tallies, target: str, observed: Array, predicted: Array) -> list[Figure]:
    """Only the RMSE and the bias exist if all the observed values are equal."""
    residuals = predicted - observed
    bias = tallies.mean(residuals)
    squared_error = tallies.mean(residuals**2)
    figures = [
        (target, "rmse", *_error(tallies, np.sqrt(squared_error))),
        (target, "bias", *_symmetric(tallies, bias)),
    ]
    if not np.ptp(observed):
        return figures

    # A small fold's own variance is too uncertain to divide by, so every fold takes that of all the rows.
    centred = observed - tallies.mean(observed)[0]
    shift = tallies.for_every_fold(tallies.mean(centred))
    variance = tallies.for_every_fold(tallies.mean(centred**2)) - shift**2
    slope = 1 + (tallies.mean(centred * (residuals - bias[0])) - shift * (bias - bias[0])) / variance
    relative, least, most = _error(tallies, np.sqrt(squared_error / variance))
    count = len(np.unique(tallies.uncertainty.folds.rows))
    correction = np.sqrt(count / (count - 1))  # the RPD has the sample standard deviation
    return [
        *figures,
        (target, "slope", *_symmetric(tallies, slope)),
        (target, "rpd", correction / relative, correction / most, correction / least),
        (target, "r2", 1 - relative**2, 1 - most**2, 1 - least**2),
    ]


def _symmetric(tallies: Tallies, sums: Array) -> tuple[float, float, float]:
    values = tallies.values(sums)
    half = tallies.margin(values)
    return values.whole, values.whole - half, values.whole + half


def _error(tallies: Tallies, sums: Array) -> tuple[float, float, float]:
    values = tallies.values(sums)
    return values.whole, *tallies.uncertainty.of_error([values.whole], values.by_fold, values.without_parts)
