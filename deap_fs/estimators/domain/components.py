"""The principal components of standardised rows, which may have missing cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deap_fs._utils.arrays import Array

_ROWS_PER_COMPONENT = 4
_MOST_COMPONENTS = 100
_MOST_LOADINGS = 300_000
#: A smaller variance of standardised columns is rounding, and not a direction of the data.
_LEAST_VARIANCE = 1e-6


@dataclass
class Components:
    means: Array
    loadings: Array
    variances: Array
    #: The variance of a cell that the components leave.
    remainder: float

    @classmethod
    def of(cls, rows: Array) -> Self:
        is_missing = np.isnan(rows)
        components = cls._of_complete(np.where(is_missing, 0.0, rows))  # 0 is the median
        if is_missing.any():
            return cls._of_complete(components._completed(rows) + components.means)
        return components

    @classmethod
    def _of_complete(cls, rows: Array) -> Self:
        means = rows.mean(axis=0)
        centred = (rows - means) / np.sqrt(len(rows))
        is_wide = rows.shape[1] > len(rows)
        variances, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
        most = min(len(rows) // _ROWS_PER_COMPONENT, _MOST_COMPONENTS, _MOST_LOADINGS // rows.shape[1])
        kept = np.flatnonzero(variances > _LEAST_VARIANCE)[::-1][: max(most, 1)]
        loadings = vectors[:, kept]
        if is_wide:
            loadings = centred.T @ loadings / np.sqrt(variances[kept])
        remainder = (variances.sum() - variances[kept].sum()) / max(rows.shape[1] - len(kept), 1)
        return cls(means, loadings, variances[kept], max(float(remainder), _LEAST_VARIANCE))

    def distances(self, rows: Array) -> tuple[Array, Array]:
        """Hotelling's T² of each row, and the size of each cell's residual. A missing cell has none."""
        centred = self._completed(rows)
        scores = centred @ self.loadings
        residuals = np.where(np.isnan(rows), 0.0, np.abs(centred - scores @ self.loadings.T))
        return (scores**2 / self.variances).sum(axis=1), residuals

    def _completed(self, rows: Array) -> Array:
        """The centred rows, with each missing cell as the others predict it (probabilistic PCA)."""
        centred = rows - self.means
        is_missing = np.isnan(centred)
        centred[is_missing] = 0.0
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(is_missing.any(axis=1)).tolist():
            alike.setdefault(is_missing[row].tobytes(), []).append(row)
        precision = np.diag(1 + self.remainder / self.variances)
        for members in alike.values():
            gaps = np.flatnonzero(is_missing[members[0]])
            unknown = self.loadings[gaps]
            scores = np.linalg.solve(precision - unknown.T @ unknown, (centred[members] @ self.loadings).T)
            centred[np.ix_(np.array(members), gaps)] = (unknown @ scores).T
        return np.asarray(centred)
