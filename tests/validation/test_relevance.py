"""What is said of each column alone does not depend on the order of the columns, or on their form."""

import numpy as np
import pytest
from samples import classes
from scipy import sparse
from sklearn.feature_selection import f_classif
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import deap_fs as fs
from deap_fs.validation import columns


def space_of(X, y, model=KNeighborsClassifier):
    return fs.FeatureSubset(model(), X, y).space


def two_labels():
    X, _ = classes(120)
    return X, np.column_stack([X[:, 7] > 0, X[:, 10] > 0]).astype(int)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("unit", [1.0, 1e-300, 1e300])
def test_relevance_is_the_share_that_the_f_test_explains(form, unit, monkeypatch):
    monkeypatch.setattr(columns, "_BLOCK_CELLS", 400)
    X, y = classes(count=4)
    ratios = f_classif(X + 1, y)[0] * 3 / (len(X) - 4)
    assert space_of(form((X + 1) * unit), y).relevance == pytest.approx(ratios / (1 + ratios), abs=1e-8)


def test_several_labels_count_alike():
    X, Y = two_labels()
    both, each = space_of(X, Y), [space_of(X, y) for y in Y.T]
    assert both.relevance == pytest.approx(np.mean([space.relevance for space in each], axis=0), abs=1e-8)
    bins = np.minimum((X - X.min(axis=0)) / np.ptp(X, axis=0) * 10, 9).astype(int)
    expected = [np.mean([mutual_info_score(column, y) for y in Y.T]) for column in bins.T]
    assert both.information() == pytest.approx(expected)


@pytest.mark.parametrize("model", [KNeighborsClassifier, KNeighborsRegressor])
def test_the_columns_of_two_targets_come_first_in_any_order(model):
    X, Y = two_labels()
    if model is KNeighborsRegressor:
        Y = X[:, [7, 10]]
    order = np.random.default_rng(0).permutation(X.shape[1])
    plain, shuffled = space_of(X, Y, model), space_of(X[:, order], Y[:, ::-1], model)
    assert shuffled.relevance == pytest.approx(plain.relevance[order], abs=1e-8)
    assert shuffled.information() == pytest.approx(plain.information()[order])
    assert set(plain.relevance.argsort()[-2:]) == set(plain.information().argsort()[-2:]) == {7, 10}
