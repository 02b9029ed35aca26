"""The problem of choosing the bands, and the settings, under which a process makes the target most likely."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.team import out_of_turn
from deap_fs._utils.threads import Threaded
from deap_fs.models.band_process import BandProcess, covariances
from deap_fs.spaces import Joint, Masks, Problem, Reals

#: The range of the logarithm of the noise, the amplitude and gamma.
_LOWEST = np.array([-16.0, -5.0, -6.0])
_HIGHEST = np.array([1.0, 6.0, 0.0])
#: A band that varies by less than this fraction of the spectra's height holds only rounding errors.
_ROUNDING = 1e-12
#: No band is magnified more than this, lest a spike in a quiet band throw a prediction far off.
_MOST_GAIN = 1e3
_HUGE = 1e100
#: So many cells of kernels stay in the processor's cache.
_CELLS_AT_ONCE = 60_000


class BandEvidence(Problem):
    """A genome is a mask of the bands, and the logarithms of the settings of a `BandProcess`.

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
    n_jobs : int or None
        The threads that share a population.
    """

    space: Joint
    rounding_error = 1e-4

    def __init__(
        self, spectra: Array, y: Array, bands: Array, family: str, labels: dict[str, Any], n_jobs: int | None
    ) -> None:
        deviations = y - y.mean()
        self._y = deviations / (np.abs(deviations).max() or 1.0)
        self._bands = bands
        self._threaded = Threaded(n_jobs, _CELLS_AT_ONCE // len(y) ** 2)
        self._family = family
        self._labels = labels
        tuned = 1 if family == "ridge" else 3
        self.space = Joint(
            bands=Masks(int(bands[-1]) + 1), settings=Reals(tuned, _LOWEST[:tuned], _HIGHEST[:tuned])
        )

        # Each band gets the same variance, so that a weak one can count as much as a strong one.
        height = np.abs(spectra).max() or 1.0
        centred = (spectra - spectra.mean(axis=0)) / height
        spreads = np.sqrt(np.bincount(bands, centred.var(axis=0)))
        self._varies = spreads > _ROUNDING
        scales = (self._varies / spreads.clip(min=max(spreads.max() / _MOST_GAIN, _ROUNDING)))[bands]
        self._scales = scales / height
        parts = np.hsplit(centred * scales, np.flatnonzero(np.diff(bands)) + 1)
        self._products = np.array([(part @ part.T).ravel() for part in parts])

    def _decoded(self, genomes: Array) -> tuple[Array, Array]:
        """The share of each band in the kernel; and the noise, the amplitude and gamma."""
        masks = self.space.read(genomes, "bands") & self._varies
        shares = masks / masks.sum(axis=1, keepdims=True).clip(min=1)
        logarithms = self.space.read(genomes, "settings")
        settings = np.zeros((len(genomes), len(_LOWEST)))
        settings[:, : logarithms.shape[1]] = np.exp(logarithms)
        return shares, settings

    def fitness(self, genomes: ArrayLike) -> Array:
        """The evidence for each genome."""
        shares, settings = self._decoded(self.space.matrix(genomes))
        rows = len(self._y)
        # One product for all, since its rounding could depend on how the threads share the genomes.
        products = (shares @ self._products).reshape(-1, rows, rows)

        def evidence(some: Array) -> Array:
            return self._evidence(products[some], *settings[some].T[:, :, None, None])

        return out_of_turn(self._threaded, evidence, np.arange(len(products)))

    def _evidence(self, products: Array, noise: Array, amplitude: Array, gamma: Array) -> Array:
        """The kernel's overall variance has its most likely value, which has a closed form."""
        count, rows, _ = products.shape
        squares = products.diagonal(axis1=1, axis2=2)
        # With the target as a further row, the Cholesky factor's last row is the whitened target.
        bordered = np.empty((count, rows + 1, rows + 1))
        bordered[:, :-1, :-1] = covariances(products, squares, squares, amplitude, gamma)
        bordered[:, range(rows), range(rows)] += noise[:, 0]
        bordered[:, -1] = bordered[:, :, -1] = np.append(self._y, _HUGE)
        factors = np.linalg.cholesky(bordered)
        variances = np.square(factors[:, -1, :-1]).mean(axis=1).clip(min=1 / _HUGE)
        pivots = factors.diagonal(axis1=1, axis2=2)[:, :-1]
        return np.asarray(-np.log(variances) / 2 - np.log(pivots).mean(axis=1))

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
