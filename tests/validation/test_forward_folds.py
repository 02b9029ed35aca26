"""Folds are ordered if their rows are, whatever made them."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, PredefinedSplit, TimeSeriesSplit

import deap_fs as fs

X = np.random.default_rng(0).normal(size=(30, 3))


@pytest.mark.parametrize(
    ("cv", "ordered"),
    [
        (fs.OrderedFolds(3), True),
        (TimeSeriesSplit(3, gap=1), True),
        (list(TimeSeriesSplit(3).split(X)), True),
        (PredefinedSplit([-1] * 20 + [0] * 10), True),
        (PredefinedSplit([0] * 10 + [-1] * 20), False),
        (KFold(3), False),
        (3, False),
        (None, False),
    ],
)
def test_any_forward_splits_are_ordered(cv, ordered):
    folds = fs.FeatureSubset(Ridge(), X, X[:, 0], cv).task.folds
    assert folds.ordered is ordered
    assert folds.unpacked(folds.packed()).ordered is ordered
