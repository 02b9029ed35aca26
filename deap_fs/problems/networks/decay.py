"""The weight decay that suits a data set."""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.problems.networks.noise import flexible_noise, noise, noise_ahead
from deap_fs.problems.networks.samples import Samples
from deap_fs.problems.networks.truth_tables import is_truth_table, pure_error

#: Up to this many distinct rows, no model predicts one from the others, even if they are exact.
_TOO_FEW_TO_TELL = 8
#: The noise that is assumed of exact data where it cannot be measured.
_LITTLE_NOISE = 0.01
#: On so few rows in few columns the estimate is much too high, and would leave a constant network.
_FEW_ROWS = 24
_MOST_FOR_FEW_ROWS = 0.15
#: A flexible kernel fits more closely than a small network can, so its estimate counts as at least this.
_LEAST_FLEXIBLE = 0.05
#: The rows of a first and of a second look by those kernels. The second takes as long as a whole search.
_FIRST_LOOK = 100
_SECOND_LOOK = 400


def suitable_penalty(
    samples: Samples, is_log_loss: bool, groups: Array | None, ordered: bool, most_noise: float = 1.0
) -> float:
    """Noise over rows, as a normal prior on the weights gives, and much more once noise passes a third.

    `most_noise` is what another flexible model leaves unexplained, on shuffled rows.
    The constants were chosen by measurement. Two digits leave no trace of how BLAS rounds.
    """
    rows = float(np.count_nonzero(samples.weights))
    distinct = samples.distinct()
    if len(distinct) <= _TOO_FEW_TO_TELL or is_truth_table(distinct):
        share = max(pure_error(distinct), _LITTLE_NOISE)
        rows = max(rows, distinct.weights.sum())  # here equal rows are separate observations
    elif ordered:
        share = noise_ahead(samples, groups)
    elif is_log_loss and len(distinct) > _FIRST_LOOK:
        share = noise(samples)  # even if it is far too high, this penalty is small
    else:
        share = _least_noise(samples, groups)
    if groups is None and not ordered:
        share = min(share, most_noise + _LEAST_FLEXIBLE)
    if is_log_loss:
        strength = 1.5 * share
    else:
        strength = (share + 10 * min(2 * share, 1.0) ** 4) / samples.targets.shape[1]
    if len(distinct) <= _FEW_ROWS and 2 ** np.count_nonzero(samples.inputs.any(axis=0)) <= len(distinct):
        strength = min(strength, _MOST_FOR_FEW_ROWS)
    return float(f"{strength / rows:.1e}")


def _least_noise(samples: Samples, groups: Array | None) -> float:
    """The smooth model's estimate, unless a flexible one shows that most of that is structure."""
    share = noise(samples)
    if share < 2 * _LEAST_FLEXIBLE:
        return share
    if groups is not None:  # a flexible model would predict a row from its replicates
        samples = samples[np.unique(groups, return_index=True)[1]]
    flexible = flexible_noise(samples, _FIRST_LOOK)
    if _LEAST_FLEXIBLE < flexible < 0.8 * share and len(samples) > _FIRST_LOOK:
        flexible = flexible_noise(samples, _SECOND_LOOK)
    if flexible < share / 2:
        return max(flexible, _LEAST_FLEXIBLE)
    return share
