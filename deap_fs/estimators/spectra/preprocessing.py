"""Corrections of whole spectra. Each keeps the columns and their names."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.polynomial import legendre
from scipy.signal import savgol_filter
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs._utils.frames import as_pandas
from deap_fs._utils.spectral_axis import gaps_in, positions_of
from deap_fs._utils.typing import TableLike, TargetLike
from deap_fs.validation.columns import text_labelled

#: The baseline's polynomial is fitted so many times. It sinks under the peaks within the first few dozen.
_BASELINE_ROUNDS = 100


class SpectrumTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Checks the table, and reads the axis from the names of its columns."""

    def fit(self, X: TableLike, y: TargetLike | None = None) -> Self:
        """Check the settings, and learn what the correction needs. `y` is ignored."""
        spectra = self._checked(X, reset=True)
        self._axis = positions_of(getattr(self, "feature_names_in_", None), self.n_features_in_)
        self._learn(spectra)
        return self

    def transform(self, X: TableLike) -> Array:
        """The corrected spectra, a row for each."""
        check_is_fitted(self)
        return self._correct(self._checked(X, reset=False))

    def _checked(self, X: TableLike, reset: bool) -> Array:
        X = as_pandas(X)
        if not isinstance(X, pd.DataFrame):
            return np.asarray(validate_data(self, X, dtype=np.float64, reset=reset))
        # scikit-learn would look at the type of each of thousands of columns.
        validate_data(self, text_labelled(X), skip_check_array=True, reset=reset)
        return np.asarray(check_array(X.to_numpy(dtype=float), estimator=self, input_name="X"))

    def _learn(self, spectra: Array) -> None:
        """Most corrections treat each spectrum by itself."""

    def _correct(self, spectra: Array) -> Array:
        raise NotImplementedError


class StandardNormalVariate(SpectrumTransformer):
    """SNV: gives each spectrum a mean of 0 and a standard deviation of 1. A flat spectrum becomes 0.

    It removes the offset and the gain that the scatter of light or the power of a laser adds.

    Examples
    --------
    >>> fs.StandardNormalVariate().fit_transform([[1, 3, 1, 3], [20, 60, 20, 60]])
    array([[-1.,  1., -1.,  1.],
           [-1.,  1., -1.,  1.]])
    """

    def _correct(self, spectra: Array) -> Array:
        shapes = _shapes(spectra)
        spreads = shapes.std(axis=1, keepdims=True)
        return np.asarray(shapes / np.where(spreads > 0, spreads, 1.0))


class MultiplicativeScatterCorrection(SpectrumTransformer):
    """MSC: removes the offset and the gain by which each spectrum differs from the mean training spectrum.

    A spectrum that has no gain, such as a flat one, only loses its offset.

    Attributes
    ----------
    reference_ : ndarray of shape (features,)
        The mean of the spectra that `fit` saw.

    Examples
    --------
    >>> fs.MultiplicativeScatterCorrection().fit([[1, 3, 2]]).transform([[12, 16, 14]])
    array([[1., 3., 2.]])
    """

    def _learn(self, spectra: Array) -> None:
        self.reference_ = spectra.mean(axis=0)

    def _correct(self, spectra: Array) -> Array:
        shape = _shapes(self.reference_[None])[0]
        centred = _centred(spectra)
        overlaps = centred @ shape
        gains = np.ones(len(spectra))
        np.divide(overlaps, _centred(self.reference_[None]) @ shape, out=gains, where=overlaps != 0)
        return np.asarray(centred / gains[:, None] + self.reference_.mean())


class SavitzkyGolay(SpectrumTransformer):
    """Smooths or differentiates each spectrum with SciPy's Savitzky-Golay filter.

    A derivative is the change from one column to the next. If the names of the columns are an axis with
    gaps, each part is filtered by itself.

    Parameters
    ----------
    window : int, optional
        The odd number of columns in each local fit. The default is about 4% of the spectrum, and at least 7.
        A shorter spectrum gets the longest window that it can hold.
    degree : int, default=2
        The degree of the local polynomial.
    derivative : int, default=0
        0 smooths, 1 gives the slope, and 2 gives the curvature.

    Examples
    --------
    >>> fs.SavitzkyGolay(window=3, derivative=1).fit_transform([[1, 4, 9, 16, 25]]).round(6)
    array([[ 2.,  4.,  6.,  8., 10.]])
    """

    def __init__(self, window: int | None = None, degree: int = 2, derivative: int = 0) -> None:
        self.window = window
        self.degree = degree
        self.derivative = derivative

    def _learn(self, spectra: Array) -> None:
        degree = check_int("degree", self.degree, least=check_int("derivative", self.derivative, least=0))
        self._window = max(7, spectra.shape[1] // 25, degree + 1) | 1
        if self.window is not None:
            self._window = check_int("window", self.window, least=degree + 1)
        if self._window % 2 == 0:
            raise ValueError(f"window must be odd, so that it has a middle column; got {self.window}.")

    def _correct(self, spectra: Array) -> Array:
        return np.hstack([self._filtered(part) for part in np.hsplit(spectra, gaps_in(self._axis))])

    def _filtered(self, part: Array) -> Array:
        window = min(self._window, (part.shape[1] - 1) // 2 * 2 + 1)
        if self.derivative:
            part = part - part[:, :1]  # so that a flat spectrum gives exactly 0
        return np.asarray(savgol_filter(part, window, min(self.degree, window - 1), self.derivative, axis=1))


class BaselineCorrection(SpectrumTransformer):
    """Subtracts a polynomial that runs under the peaks of each spectrum, such as Raman's fluorescence.

    This is the method of Lieber and Mahadevan-Jansen (2003): it fits a polynomial, cuts off what lies above
    it, and repeats. If the names of the columns are an axis, the polynomial is one of that axis.

    Parameters
    ----------
    degree : int, default=4
        The degree of the polynomial.

    Examples
    --------
    >>> spectrum = np.arange(7.0) + [0, 0, 0, 5, 0, 0, 0]
    >>> abs(fs.BaselineCorrection(degree=1).fit_transform([spectrum]).round(6))
    array([[0., 0., 0., 5., 0., 0., 0.]])
    """

    def __init__(self, degree: int = 4) -> None:
        self.degree = degree

    def _learn(self, spectra: Array) -> None:
        degree = check_int("degree", self.degree, least=0)
        self._basis = np.linalg.qr(legendre.legvander(_shapes(self._axis[None])[0], degree))[0]

    def _correct(self, spectra: Array) -> Array:
        spectra = _centred(spectra)
        cut = spectra.copy()
        for _ in range(_BASELINE_ROUNDS):
            baselines = (cut @ self._basis) @ self._basis.T
            np.minimum(cut, baselines, out=cut)
        return np.asarray(spectra - baselines)


def _centred(spectra: Array) -> Array:
    shifted = spectra - spectra[:, :1]  # so that a flat spectrum is exactly 0
    return np.asarray(shifted - shifted.mean(axis=1, keepdims=True))


def _shapes(spectra: Array) -> Array:
    """The centred rows, scaled to lie within ±1, so that their squares neither overflow nor vanish."""
    centred = _centred(spectra)
    peaks = np.abs(centred).max(axis=1, keepdims=True)
    return np.asarray(centred / np.where(peaks > 0, peaks, 1.0))
