"""The errors of a kernel ridge regression on rows that it did not see, from a single fit.

With P the inverse of the kernel matrix and c = P y, a block B of rows has the errors inverse(P[B, B]) c[B]
when it is left out (Rasmussen and Williams 2006, section 5.4.2, for single rows).
"""

from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs

from deap_fs._utils.arrays import Array
from deap_fs.models.kernel_ridge.sampling import Sampling

_SMALL = 80


def inverse_factor(matrix: Array) -> Array:
    """A triangular F with F.T @ F the inverse of a positive definite matrix.

    Only the upper triangle of the matrix is read, and the matrix is overwritten.
    """
    cholesky = get_lapack_funcs("potrf", (matrix,))
    factor, failed = cholesky(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite.")
    _invert(factor, get_lapack_funcs("trtri", (matrix,)))
    return np.asarray(factor)


def _invert(triangle: Array, invert_small: Any) -> None:
    """In place, and by halves, since matrix products are much quicker than LAPACK's own routine."""
    if len(triangle) <= _SMALL:
        triangle[:] = invert_small(triangle, lower=True)[0]
        return
    half = len(triangle) // 2
    first = triangle[:half, :half]
    second = triangle[half:, half:]
    _invert(first, invert_small)
    _invert(second, invert_small)
    triangle[half:, :half] = -(second @ (triangle[half:, :half] @ first))


class LeaveOut:
    """Leaves out each block of rows, or each row if there are no blocks."""

    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._blocks: list[Array] = []
        if sampling.has_blocks:
            self._blocks = [np.flatnonzero(sampling.blocks == label) for label in np.unique(sampling.blocks)]

    def errors(self, factor: Array, Y: Array) -> Array:
        """Each row's target minus its left-out prediction. `factor` comes from `inverse_factor`."""
        return self._divided(factor, factor.T @ (factor @ Y))

    def loss_and_slopes(self, factor: Array, Y: Array) -> tuple[float, Array]:
        """The weighted sum of the squared errors, and its derivative by each cell of the kernel matrix."""
        inverse = factor.T @ factor
        dual = inverse @ Y
        errors = self._divided(factor, dual)
        weighted_errors = self._sampling.weights.astype(errors.dtype)[:, None] * errors
        pulls = self._divided(factor, weighted_errors)
        if self._blocks:
            is_together = np.equal.outer(self._sampling.blocks, self._sampling.blocks)
            weighted = inverse @ (is_together * (pulls @ errors.T))
        else:
            weighted = inverse * np.vecdot(pulls, errors)
        slopes = weighted @ inverse - (inverse @ pulls) @ dual.T
        return float(np.vdot(errors, weighted_errors)), slopes + slopes.T

    def _divided(self, factor: Array, values: Array) -> Array:
        """`values`, divided by the blocks on the diagonal of the inverse."""
        if not self._blocks:
            return np.asarray(values / np.einsum("ij,ij->j", factor, factor)[:, None])
        quotients = np.empty_like(values)
        for rows in self._blocks:
            columns = factor[:, rows]
            quotients[rows] = np.linalg.solve(columns.T @ columns, values[rows])
        return quotients
