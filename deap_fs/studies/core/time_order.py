"""Whether a study's rows are in the order of time, as the folds of its models tell."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from itertools import islice
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from deap_fs._utils.arrays import Array, Data
from deap_fs.estimators.searching import SearchingEstimator
from deap_fs.studies.core.kinds import NETWORK, kind_of
from deap_fs.validation.ordered_folds import OrderedFolds, are_forward

_FOLDS_SEEN = 20


def time_gap(models: Iterable[Any], X: Data, y: Array) -> int | None:
    """The most rows that a model's ordered folds skip before a test; None if no model has such folds."""
    gaps = [gap for model in models for part in _parts(model) if (gap := _gap_of(part, X, y)) is not None]
    return max(gaps, default=None)


def _parts(model: Any) -> Iterator[Any]:
    yield model
    if hasattr(model, "get_params"):
        yield from model.get_params().values()


def _gap_of(part: Any, X: Data, y: Array) -> int | None:
    if isinstance(part, SearchingEstimator) and kind_of(part) is NETWORK:
        return None if part.get_params()["shuffle"] else 0
    if isinstance(part, OrderedFolds | TimeSeriesSplit):
        return int(part.gap)
    if not hasattr(part, "get_n_splits") or shuffles(part):
        return None
    # Another library's splitter, or the user's own, is known by its folds.
    with suppress(TypeError, ValueError):
        splits = list(islice(deepcopy(part).split(X, y), _FOLDS_SEEN))
        if are_forward(splits):
            return int(min(np.min(test) - np.max(train) for train, test in splits) - 1)
    return None


def shuffles(cv: Any) -> bool:
    """Whether a splitter draws its folds at random."""
    return hasattr(cv, "random_state") and bool(getattr(cv, "shuffle", True))


def mixes_neighbours(splits: Iterable[tuple[Array, Array]]) -> bool:
    """Whether many test rows are followed directly by a training row, unlike those of a block."""
    return bool(np.mean([np.isin(test + 1, train).mean() for train, test in splits]) > 0.25)
