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
        The spectrum whose peaks count, such as that of the pure analyte. The default is the mean of the
        training rows.
    share : float, optional
        The fraction of the spectrum to keep, instead of the maxima alone. The maxima and minima come first,
        in the order of their prominence. Each further point is the middle of the widest gap that is left.
    prominence : float, default=0.0
        A maximum or minimum is ignored if it stands out by less than this fraction of the reference's range.
    max_peaks : int, optional
        Only this many of the most prominent maxima count, and as many minima. By default all count.

    Attributes
    ----------
    reference_ : ndarray of shape (features,)
        The reference spectrum that was used.
    maxima_, minima_ : ndarray
        Their positions, the most prominent first. If the reference has no maximum between its ends, its
        highest point counts as one.
    order_ : ndarray of shape (features,)
        The positions of all the columns, the most wanted first.
    n_features_ : int
        The number of columns that are kept.

    Examples
    --------
    >>> spectra = [[0, 2, 1, 5, 0], [0, 4, 1, 7, 0]]
    >>> fs.PeakFilter().fit(spectra).transform(spectra).tolist()
    [[2, 5], [4, 7]]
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
        reference = self._reference(X)
        self.reference_ = reference
        least = check_float("prominence", self.prominence, high=1) * np.ptp(reference)
        most = None
        if self.max_peaks is not None:
            most = check_int("max_peaks", self.max_peaks)
        maxima, heights = _peaks(reference, least, most)
        minima, depths = _peaks(-reference, least, most)
        if not len(maxima):
            maxima = np.array([reference.argmax()])
            heights = np.array([np.inf])
        self.maxima_ = maxima
        self.minima_ = minima
        extrema = np.r_[maxima, minima]
        count = len(maxima)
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
        missing = np.flatnonzero(~np.isfinite(reference))
        if len(missing):
            raise ValueError(f"The reference spectrum has no finite value at position {missing[0]}.")
        return reference


def _peaks(values: Array, least: float, most: int | None) -> tuple[Array, Array]:
    """The positions of the maxima and their prominences, the largest first."""
    positions, found = find_peaks(values, prominence=least)
    order = np.argsort(-found["prominences"], kind="stable")[:most]
    return positions[order], found["prominences"][order]


def _between(points: Array, count: int) -> Array:
    """All the other positions, each the middle of the widest gap that is left."""
    # A heap of (minus the width, the lower end, the upper end), which has the widest gap first.
    gaps = sorted((low - high, low, high) for low, high in pairwise([-1, *sorted(points.tolist()), count]))
    middles = []
    while gaps[0][0] < -1:
        _, low, high = gaps[0]
        middle = (low + high) // 2
        middles.append(middle)
        heapq.heapreplace(gaps, (low - middle, low, middle))
        heapq.heappush(gaps, (middle - high, middle, high))
    return np.array(middles, dtype=np.intp)
