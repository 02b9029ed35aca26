import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

import deap_fs as fs


@pytest.mark.parametrize(("rows", "count"), [(6, 5), (20, 3), (101, 5)])
def test_without_groups_they_are_scikit_learns(rows, count):
    X = np.zeros((rows, 1))
    for ours, theirs in zip(fs.OrderedFolds(count).split(X), TimeSeriesSplit(count).split(X), strict=True):
        assert [part.tolist() for part in ours] == [part.tolist() for part in theirs]


def test_blocks_start_between_groups_and_lose_no_row():
    groups = np.repeat(np.arange(20), 7)
    splits = list(fs.OrderedFolds(5).split(groups, groups=groups))
    assert all(test[0] % 7 == 0 and train.tolist() == list(range(test[0])) for train, test in splits)
    assert np.concatenate([test for _, test in splits]).tolist() == list(range(splits[0][1][0], 140))


@pytest.mark.parametrize("subjects", [2, 3, 10])
def test_subjects_that_last_throughout_are_tested_later_and_unseen(subjects):
    groups = np.tile(np.arange(subjects), 30)
    splits = list(fs.OrderedFolds(5).split(groups, groups=groups))
    for train, test in splits:
        assert train.max() < test.min()
        assert not set(groups[train]) & set(groups[test])
    assert set(groups[np.concatenate([test for _, test in splits])]) == set(range(subjects))


def test_too_few_rows_are_refused():
    with pytest.raises(ValueError, match="5 ordered folds need more than the 5 sample"):
        list(fs.OrderedFolds(5).split(np.zeros((5, 1))))
