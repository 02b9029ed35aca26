"""Whether held-out predictions have anything to do with the truth.

The test is on ranks, so that neither an outlier nor a skewed target can hide a plain signal, and it is the
same for every metric. Each independent row or group adds one term.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import stats

from deap_fs._utils.arrays import Array
from deap_fs.studies.core.statistics import ALPHA
from deap_fs.studies.core.uncertainty import reuse_of
from deap_fs.validation.resampling import independent_units
from deap_fs.validation.scoring import Scoring


def are_associated(scoring: Scoring, responses: Sequence[Array]) -> bool:
    """A one-sided test at the 5% level."""
    folds = scoring.folds
    target = scoring.target
    assert folds is not None
    assert target.values is not None
    predicted = np.concatenate(responses, dtype=float)
    actual = target.values[folds.rows]
    # Drift in time moves predictions and truth together from block to block, which is no skill.
    sizes = folds.sizes if folds.ordered else np.array([len(actual)])
    terms = np.zeros(len(actual))
    for one, other in _paired_columns(scoring, predicted, actual):
        terms += _centred_ranks(one, sizes) * _centred_ranks(other, sizes)
    if target.weights is not None:
        terms *= target.weights[folds.rows] / target.weights.max()
    sums = np.bincount(independent_units(folds)[folds.rows], terms)
    deviation = np.sqrt(reuse_of(folds) * (sums**2).sum())
    return bool(sums.sum() > stats.norm.isf(ALPHA) * deviation)


def _paired_columns(scoring: Scoring, predicted: Array, actual: Array) -> Iterator[tuple[Array, Array]]:
    """A score of one class is judged by that class alone."""
    classes = scoring.target.classes
    positive = scoring.scorer.positive
    if classes is None:
        yield from zip(predicted.T, actual.T, strict=True)
    elif scoring.method == "predict":
        for label in np.unique(predicted) if positive is None else [positive]:
            yield predicted[:, 0] == label, actual == label
    else:
        # Of two classes, a single margin is that of the second.
        for label, column in enumerate(predicted.T, start=len(classes) - predicted.shape[1]):
            if positive in (None, label) or len(classes) == 2:
                yield column, actual == label


def _centred_ranks(values: Array, sizes: Array) -> Array:
    """From -1/2 to 1/2 within each segment."""
    segments = np.split(values, np.cumsum(sizes)[:-1])
    return np.concatenate([(stats.rankdata(each) - 0.5) / len(each) - 0.5 for each in segments])
