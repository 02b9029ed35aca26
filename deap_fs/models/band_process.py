"""A Gaussian process on bands of a spectrum, which is a kernel ridge regression with a likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from deap_fs._utils.arrays import Array

FAMILIES = ("kernel", "ridge")
#: The prior variance of the intercept. That of the linear part is 1.
_INTERCEPT_VARIANCE = 10.0
#: It keeps the kernel positive definite in spite of rounding, even with a wild spectrum.
_JITTER = 1e-11


def covariances(
    products: Array, squares: Array, known_squares: Array, amplitude: float, gamma: float
) -> Array:
    """A linear kernel plus an RBF kernel, from the rows' inner products and their squared lengths."""
    kernel = products + _INTERCEPT_VARIANCE
    if amplitude:
        exponents = 2 * products
        exponents -= squares[:, None]
        exponents -= known_squares
        exponents *= gamma
        kernel += amplitude * np.exp(exponents, out=exponents)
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
