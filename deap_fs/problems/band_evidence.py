"""The problem of choosing the bands, and the settings, under which a process makes the target most likely."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from deap_fs._utils.arrays import Array
from deap_fs.models.band_process import BandProcess, covariances
from deap_fs.spaces import Bits, Problem

#: The range of the logarithm of the noise, the amplitude and gamma.
_LOWEST = np.array([-16.0, -5.0, -6.0])
_HIGHEST = np.array([1.0, 6.0, 0.0])
_BITS = 4
#: A band that varies by less than this fraction of the spectra's height holds only rounding errors.
_ROUNDING = 1e-12


class BandEvidence(Problem):
    """A genome is a mask of the bands, and the settings of a `BandProcess` in Gray code.

    The fitness is the log marginal likelihood of a row, up to a constant. It prices a model's freedom by
    itself, and a search overfits it much less than a cross-validated error.

    Parameters
    ----------
    spectra : ndarray of shape (rows, features)
        The preprocessed spectra, one for each sample.
    y : ndarray of shape (rows,)
        The target.
    bands : ndarray of int
        The band of each column.
    family : {"kernel", "ridge"}
        Whether the process has an RBF part.
    labels : dict
        What the log should say besides.
    """

    def __init__(
        self, spectra: Array, y: Array, bands: Array, family: str, labels: dict[str, Any], n_jobs: int | None
    ) -> None:
        deviations = y - y.mean()
        self._y = deviations / (np.abs(deviations).max() or 1.0)
        self._bands = bands
        self._count = bands.max() + 1
        self._family = family
        self._labels = labels
        self.space = Bits(self._count + 3 * _BITS)

        # Each band gets the same variance, so that a weak one can count as much as a strong one.
        height = np.abs(spectra).max() or 1.0
        centred = (spectra - spectra.mean(axis=0)) / height
        spreads = np.sqrt(np.bincount(bands, centred.var(axis=0)))
        self._varies = spreads > _ROUNDING
        scales = (self._varies / spreads.clip(min=_ROUNDING))[bands]
        self._scales = scales / height
        parts = np.hsplit(centred * scales, np.flatnonzero(np.diff(bands)) + 1)
        self._products = np.array([(part @ part.T).ravel() for part in parts])

    def _decoded(self, genomes: Array) -> tuple[Array, Array]:
        """The share of each band in the kernel; and the noise, the amplitude and gamma."""
        masks = genomes[:, : self._count] & self._varies
        shares = masks / masks.sum(axis=1, keepdims=True).clip(min=1)
        codes = np.logical_xor.accumulate(genomes[:, self._count :].reshape(-1, 3, _BITS), axis=2)
        fractions = codes @ 2 ** np.arange(_BITS)[::-1] / (2**_BITS - 1)
        settings = np.exp(_LOWEST + fractions * (_HIGHEST - _LOWEST))
        if self._family == "ridge":
            settings[:, 1] = 0.0
        return shares, settings

    def fitness(self, genomes: ArrayLike) -> Array:
        """The evidence for each genome."""
        shares, settings = self._decoded(self.space.matrix(genomes))
        rows = len(self._y)
        products = (shares @ self._products).reshape(-1, rows, rows)
        return np.array([self._evidence(each, *own) for each, own in zip(products, settings, strict=True)])

    def _evidence(self, products: Array, noise: float, amplitude: float, gamma: float) -> float:
        """The kernel's overall variance has its most likely value, which has a closed form."""
        squares = products.diagonal()
        kernel = covariances(products, squares, squares, amplitude, gamma)
        kernel.flat[:: len(kernel) + 1] += noise
        factor, has_failed = lapack.dpotrf(kernel.T, lower=True, clean=False, overwrite_a=True)
        if has_failed:
            return -np.inf
        whitened = lapack.dtrtrs(factor, self._y, lower=True)[0]
        variance = max(whitened @ whitened / len(whitened), np.finfo(float).tiny)
        return float(-np.log(variance) / 2 - np.log(factor.diagonal()).mean())

    def process(self, genome: Array) -> BandProcess:
        """The model that a genome stands for."""
        shares, settings = self._decoded(genome[None])
        return BandProcess(self._scales * np.sqrt(shares[0, self._bands]), *settings[0].tolist())

    def parameters(self) -> dict[str, Any]:
        """The settings, and a fingerprint of the data."""
        return (
            super().parameters()
            | self._labels
            | {"family": self._family, "rows": len(self._y), "features": len(self._bands)}
        )
