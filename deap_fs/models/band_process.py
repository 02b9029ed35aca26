"""A Gaussian process on bands of a spectrum, which is a kernel ridge regression with a likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from deap_fs._utils.arrays import Array

FAMILIES = ("kernel", "ridge")
#: The prior variance of the intercept. That of the linear part is 1.
_INTERCEPT_VARIANCE = 10.0
#: It keeps the kernel positive definite in spite of rounding, even with a wild spectrum.
_JITTER = 1e-11
#: A row counts for less if its squared leave-one-out error is above this many times the usual variance.
_OUTLYING = 5.0
#: The median of the square of a standard normal number.
_MEDIAN_SQUARE = 0.455


def covariances(
    products: Array, squares: Array, known_squares: Array, amplitude: Array | float, gamma: Array | float
) -> Array:
    """A linear kernel plus an RBF kernel, from the rows' inner products and their squared lengths."""
    kernel = products + _INTERCEPT_VARIANCE
    if np.any(amplitude):
        exponents = 2 * products
        exponents -= squares[..., :, None]
        exponents -= known_squares[..., None, :]
        exponents *= gamma
        np.exp(exponents, out=exponents)
        exponents *= amplitude
        kernel += exponents
    return kernel


@dataclass
class BandProcess:
    """The settings of a process. It holds no spectra, so that a committee keeps those only once.

    Attributes
    ----------
    scales : ndarray of shape (features,)
        What each column is multiplied by, which is 0 outside the bands.
    noise : float
        The variance of the target's noise.
    amplitude : float
        The variance of the RBF part. With 0 the model is a ridge regression.
    gamma : float
        How fast the RBF kernel falls with the squared distance.
    """

    scales: Array
    noise: float
    amplitude: float
    gamma: float

    @property
    def family(self) -> str:
        """One of `FAMILIES`."""
        return "kernel" if self.amplitude else "ridge"

    def solve(self, spectra: Array, y: Array, replicates: Array) -> Array:
        """The weight of each training row. `replicates` says of how many rows its sample consists."""
        kernel = self._kernel(spectra, spectra)
        np.fill_diagonal(kernel, kernel.diagonal() * (1 + _JITTER) + self.noise * replicates)
        np.fill_diagonal(kernel, kernel.diagonal() + _noise_of_outliers(kernel, y))
        return np.asarray(cho_solve(cho_factor(kernel, overwrite_a=True), y))

    def predict(self, new: Array, spectra: Array, dual: Array) -> Array:
        """The posterior mean for the `new` spectra, given the training `spectra` and their weights."""
        return np.asarray(self._kernel(new, spectra) @ dual)

    def _kernel(self, new: Array, spectra: Array) -> Array:
        used = self.scales > 0
        known = spectra.compress(used, axis=1)
        centre = known.mean(axis=0)
        known = (known - centre) * self.scales[used]
        rows = known
        if new is not spectra:
            rows = (new.compress(used, axis=1) - centre) * self.scales[used]
        squares = np.vecdot(rows, rows)
        return covariances(rows @ known.T, squares, np.vecdot(known, known), self.amplitude, self.gamma)


def _noise_of_outliers(kernel: Array, y: Array) -> Array:
    """The further variance that explains each row's leave-one-out error, as for a wrong reference value."""
    inverse_factor = lapack.dtrtri(np.linalg.cholesky(kernel), lower=True)[0]
    precisions = np.square(inverse_factor).sum(axis=0)
    squared_errors = np.square(inverse_factor @ (y / (np.abs(y).max() or 1.0)) @ inverse_factor) / precisions
    limit = _OUTLYING * np.median(squared_errors) / _MEDIAN_SQUARE
    if not limit:
        return np.zeros(len(y))
    return np.asarray((squared_errors / limit - 1).clip(min=0) / precisions)
