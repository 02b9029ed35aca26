"""A kernel that falls with the distance of two rows, plus a linear one."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from deap_fs._utils.arrays import Array

#: "manhattan" follows steps and kinks, much as a forest does. "matern" is smooth, with a Euclidean distance.
Shape = Literal["manhattan", "matern"]


def similarities(shape: Shape, distances: Array) -> tuple[Array, Array]:
    """The kernel's values, and how fast they fall with the distances, which for "matern" are squared."""
    if shape == "manhattan":
        values = np.exp(-distances)
        return values, values
    radii = np.sqrt(3 * np.maximum(distances, 0))
    decay = np.exp(-radii)
    return (1 + radii) * decay, 1.5 * decay


def squared_distances(A: Array, B: Array) -> Array:
    """Between the rows of two centred tables."""
    return np.asarray(np.vecdot(A, A)[:, None] + np.vecdot(B, B) - 2 * (A @ B.T))


def add_to_diagonal(matrix: Array, amount: float | Array) -> None:
    matrix.flat[:: len(matrix) + 1] += amount


@dataclass(frozen=True)
class Kernel:
    """The settings of a kernel ridge regression on standardised columns.

    Attributes
    ----------
    scales : ndarray of shape (columns,)
        The weight of each column in the distance.
    linear : float
        The weight of the linear part, which is the mean product of two rows' cells.
    alpha : float
        The ridge penalty.
    """

    shape: Shape
    scales: Array
    linear: float
    alpha: float

    def between(self, A: Array, B: Array) -> Array:
        """The kernel's value for each row of A and each row of B."""
        if self.shape == "matern":
            roots = np.sqrt(self.scales)
            distances = squared_distances(A * roots, B * roots)
        elif A is B:
            distances = squareform(pdist(A * self.scales, "cityblock"))
        else:
            distances = cdist(A * self.scales, B * self.scales, "cityblock")
        values = similarities(self.shape, distances)[0]
        values += A @ (self.linear / A.shape[1] * B.T)
        return values

    def with_ridge(self, X: Array, weights: Array) -> Array:
        """The matrix that a fit on these rows inverts."""
        matrix = self.between(X, X)
        add_to_diagonal(matrix, self.alpha / weights)
        return matrix

    def on(self, columns: Array, total: float) -> Self:
        """The kernel of these columns alone, with scales that sum to `total`."""
        scales = self.scales[columns]
        return type(self)(self.shape, scales * (total / scales.sum()), self.linear, self.alpha)
