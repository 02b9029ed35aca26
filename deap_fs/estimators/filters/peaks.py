"""Keeps the points that give a spectrum its shape."""

import heapq
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.signal import find_peaks

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_float, check_int
from deap_fs.estimators.filters.base import Filter, count_of, known_means


class PeakFilter(Filter):
    """Keeps the local maxima of a reference spectrum. The columns must be in the order of the spectral axis.

    Parameters
    ----------
    reference : array-like of shape (features,), optional
        Such as the spectrum of the pure analyte; by default the mean of the training rows.
    share : float, optional
        Keep this share of the spectrum instead: the maxima and minima, the most prominent first, and then
        the middle of the widest gap between the points so far, again and again.
    prominence : float
        Maxima and minima that stand out by less than this share of the reference's range are noise.
    max_peaks : int, optional
        Take only this many maxima, the most prominent, and as many minima.

    Attributes
    ----------
    reference_ : ndarray of shape (features,)
    maxima_, minima_ : ndarray
        Their positions, the most prominent first. A reference without a maximum inside has its highest point.
    order_, ranking_, n_features_
    """

    def __init__(
        self,
        reference: ArrayLike | None = None,
        share: float | None = None,
        *,
        prominence: float = 0.0,
        max_peaks: int | None = None,
    ) -> None:
        self.reference = reference
        self.share = share
        self.prominence = prominence
        self.max_peaks = max_peaks

    def _order(self, X: Array, y: Any) -> tuple[Array, int]:
        self.reference_ = reference = self._reference(X)
        least = check_float("prominence", self.prominence, high=1) * np.ptp(reference)
        most = None if self.max_peaks is None else check_int("max_peaks", self.max_peaks)
        (maxima, heights), (minima, depths) = (_peaks(sign * reference, least, most) for sign in (1, -1))
        if not len(maxima):
            maxima, heights = np.array([reference.argmax()]), np.array([np.inf])
        self.maxima_, self.minima_ = maxima, minima
        extrema, count = np.r_[maxima, minima], len(maxima)
        if self.share is not None:
            extrema = extrema[np.argsort(-np.r_[heights, depths], kind="stable")]
            count = count_of("share", check_float("share", self.share, high=1), len(reference))
        return np.r_[extrema, _between(extrema, len(reference))], count

    def _reference(self, X: Array) -> Array:
        given = self.reference
        if isinstance(given, pd.Series) and set(given.index) == set(getattr(self, "feature_names_in_", ())):
            given = given[self.feature_names_in_]
        reference = known_means(X) if given is None else np.array(given, dtype=float)
        if reference.shape != X.shape[1:]:
            raise ValueError(f"reference has the shape {reference.shape}, but X has {X.shape[1]} feature(s).")
        if len(gaps := np.flatnonzero(~np.isfinite(reference))):
            raise ValueError(f"The reference spectrum has no finite value at position {gaps[0]}.")
        return reference


def _peaks(values: Array, least: float, most: int | None) -> tuple[Array, Array]:
    """The positions of the maxima and their prominences, the largest first."""
    positions, found = find_peaks(values, prominence=least)
    order = np.argsort(-found["prominences"], kind="stable")[:most]
    return positions[order], found["prominences"][order]


def _between(points: Array, count: int) -> Array:
    """All the other positions, each the middle of the widest gap that is left."""
    gaps = sorted((low - high, low, high) for low, high in pairwise([-1, *sorted(points.tolist()), count]))
    middles = []
    while gaps[0][0] < -1:
        _, low, high = gaps[0]
        middles.append(middle := (low + high) // 2)
        heapq.heapreplace(gaps, (low - middle, low, middle))
        heapq.heappush(gaps, (middle - high, middle, high))
    return np.array(middles, dtype=np.intp)
