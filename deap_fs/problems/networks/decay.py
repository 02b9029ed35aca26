"""The weight decay that suits a data set."""

import numpy as np

from deap_fs.problems.networks.samples import Samples

_FEATURES, _MOST_ROWS = 96, 1000
_RIDGES = np.logspace(-7, 1, 17)


def noise(samples: Samples) -> float:
    """The share of the targets' variance that a quick model leaves unexplained on rows that it has not seen.

    That is ridge regression on the inputs and random tanh units, scored by generalised cross-validation.
    """
    rng = np.random.default_rng(0)
    samples = samples[rng.permutation(np.flatnonzero(samples.weights))[:_MOST_ROWS]]
    (rows, columns), shares = samples.inputs.shape, samples.shares
    directions = rng.normal(size=(columns, _FEATURES)) / np.sqrt(columns)
    units = np.tanh(samples.inputs @ directions + rng.normal(size=_FEATURES))
    design, targets = (
        np.sqrt(shares)[:, None] * (matrix - shares @ matrix)
        for matrix in (np.hstack([samples.inputs, units]), samples.targets)
    )
    if not (variance := np.square(targets).sum()):
        return 1.0
    if rows < design.shape[1]:
        strengths, basis = np.linalg.eigh(design @ design.T)
        explained = np.square(basis.T @ targets).sum(axis=1)
    else:
        strengths, basis = np.linalg.eigh(design.T @ design)
        explained = np.square(basis.T @ (design.T @ targets)).sum(axis=1) / strengths.clip(1e-12)
    fitted = strengths / (strengths + _RIDGES[:, None])
    residuals = variance - (fitted * (2 - fitted)) @ explained
    # Counting each degree of freedom 1.2 times keeps a model that interpolates from looking perfect.
    freedom = (1 - (1.2 * fitted.sum(axis=1) + 1) / rows).clip(1e-9)
    return float(np.clip((residuals / freedom**2).min() / variance, 1e-4, 1.0))


def suitable_penalty(samples: Samples, is_log_loss: bool) -> float:
    """Noise over rows, as a normal prior on the weights gives, and much more once noise passes a third.

    The constants were chosen by measurement. Two digits leave no trace of how BLAS rounds.
    """
    share = noise(samples)
    if is_log_loss:
        strength = 1.5 * share
    else:
        strength = (share + 10 * min(2 * share, 1.0) ** 4) / samples.targets.shape[1]
    return float(f"{strength / np.count_nonzero(samples.weights):.1e}")
