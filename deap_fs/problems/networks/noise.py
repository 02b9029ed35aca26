"""Estimates of how much of a target is noise."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from deap_fs._utils.arrays import Array
from deap_fs.problems.networks.samples import Samples
from deap_fs.validation.ordered_folds import forward_splits

_FEATURES = 96
_MOST_ROWS = 1000
_BLOCKS = 5
_ROWS_A_CURVE = 10
_RIDGES = np.logspace(-7, 1, 17)


def _with_random_units(inputs: Array, rng: np.random.Generator) -> Array:
    columns = inputs.shape[1]
    directions = rng.normal(size=(columns, _FEATURES)) / np.sqrt(columns)
    return np.hstack([inputs, np.tanh(inputs @ directions + rng.normal(size=_FEATURES))])


def noise(samples: Samples) -> float:
    """The fraction of the targets' variance that a quick model leaves unexplained on unseen rows.

    That is ridge regression on the inputs and random tanh units, scored by generalised cross-validation.
    """
    rng = np.random.default_rng(0)
    samples = samples[rng.permutation(np.flatnonzero(samples.weights))[:_MOST_ROWS]]
    rows = len(samples)
    shares = samples.shares
    design, targets = (
        np.sqrt(shares)[:, None] * (matrix - shares @ matrix)
        for matrix in (_with_random_units(samples.inputs, rng), samples.targets)
    )
    variance = np.square(targets).sum()
    if not variance:
        return 1.0
    if rows < design.shape[1]:
        return _unexplained(design @ design.T, targets)
    strengths, basis = np.linalg.eigh(design.T @ design)
    explained = np.square(basis.T @ (design.T @ targets)).sum(axis=1) / strengths.clip(1e-12)
    return _cross_validated(strengths, explained, variance, rows)


def flexible_noise(samples: Samples, most_rows: int) -> float:
    """As `noise`, with the best of several kernels that follow products and sharp turns."""
    samples = samples.distinct()
    samples = samples[np.random.default_rng(0).permutation(len(samples))[:most_rows]]
    if not samples.variance:
        return 1.0
    shares = samples.shares
    centring = np.sqrt(shares)[:, None] * (np.eye(len(samples)) - shares)
    targets = centring @ samples.targets
    return min(_unexplained(centring @ kernel @ centring.T, targets) for kernel in _kernels(samples.inputs))


def _kernels(inputs: Array) -> Iterator[Array]:
    """A quadratic kernel, Gaussian ones of several widths, and one that adds up a curve in each column."""
    columns = inputs.shape[1]
    yield (1 + inputs @ inputs.T / columns) ** 2
    distances = cdist(inputs, inputs, "sqeuclidean") / columns
    for sharpness in (1, 4, 16):
        yield np.exp(-sharpness * distances)
    if _ROWS_A_CURVE * columns <= len(inputs):
        yield sum(np.exp(-4 * np.square(column - column[:, None])) for column in inputs.T) / columns


def _unexplained(kernel: Array, targets: Array) -> float:
    strengths, basis = np.linalg.eigh(kernel)
    explained = np.square(basis.T @ targets).sum(axis=1)
    return _cross_validated(strengths, explained, np.square(targets).sum(), len(kernel))


def _cross_validated(strengths: Array, explained: Array, variance: float, rows: int) -> float:
    """From a ridge problem's eigenvalues, and the variance along each of its eigenvectors."""
    fitted = strengths / (strengths + _RIDGES[:, None])
    residuals = variance - (fitted * (2 - fitted)) @ explained
    # Counting each degree of freedom 1.2 times keeps a model that interpolates from looking perfect.
    freedom = (1 - (1.2 * fitted.sum(axis=1) + 1) / rows).clip(1e-9)
    return float(np.clip((residuals / freedom**2).min() / variance, 1e-4, 1.0))


def noise_ahead(samples: Samples, groups: Array | None) -> float:
    """As `noise`, for rows in the order of time: each block of the later half is predicted from the past."""
    rng = np.random.default_rng(0)
    kept = np.sort(rng.permutation(np.flatnonzero(samples.weights))[:_MOST_ROWS])
    samples = samples[kept]
    design = _with_random_units(samples.inputs, rng)
    blocks = min(_BLOCKS, len(kept) // 2)
    if not blocks:
        return 1.0
    if groups is not None:
        groups = groups[kept]
    splits = forward_splits(len(kept), blocks, len(kept) // (2 * blocks), groups)
    errors = [_errors(design, samples, train, test) for train, test in splits if len(train) and len(test)]
    if not (errors and samples.variance):
        return 1.0
    return float(np.clip(np.mean(errors, axis=0).min() / samples.variance, 1e-4, 1.0))


def _errors(design: Array, samples: Samples, train: Array, test: Array) -> Array:
    """The squared error on the test rows, for each of the ridges."""
    shares = samples[train].shares
    roots = np.sqrt(shares)[:, None]
    design = design - shares @ design[train]
    targets = samples.targets - shares @ samples.targets[train]
    left, values, right = np.linalg.svd(roots * design[train], full_matrices=False)
    gains = values / (values**2 + _RIDGES[:, None])
    predictions = design[test] @ right.T @ (gains[:, :, None] * (left.T @ (roots * targets[train])))
    return np.asarray(np.square(predictions - targets[test]).sum(axis=2) @ samples[test].shares)
