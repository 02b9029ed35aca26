import numpy as np
import pandas as pd
import pytest
from samples import classes, quantities
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs
from deap_fs.estimators.subset_search import stability

SMALL = {"budget": 60, "n_searches": 3, "cv": 2, "random_state": 0}


@parametrize_with_checks(
    [
        fs.SubsetCommitteeClassifier(KNeighborsClassifier(3), **SMALL),
        fs.SubsetCommitteeRegressor(KNeighborsRegressor(3), **SMALL),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_committee_averages_one_model_for_each_search(kind):
    X, y = quantities(features=30)
    committee = fs.SubsetCommitteeRegressor(Ridge(), kind(), **SMALL).fit(X, y)
    assert len(np.unique(committee.supports_, axis=0)) == 3
    assert committee.predict(X) == pytest.approx(
        np.mean([Ridge().fit(X[:, mask], y).predict(X[:, mask]) for mask in committee.supports_], axis=0)
    )
    assert (committee.frequencies_ == committee.supports_.mean(axis=0)).all()


@pytest.mark.parametrize("model", [KNeighborsClassifier(), RidgeClassifier()])
def test_a_classifier_returns_the_users_labels_and_obeys_constraints_by_name(model):
    X, y = classes(features=6)
    frame, labels = pd.DataFrame(X, columns=list("abcdef")), np.array(["no", "yes"])[y]
    committee = fs.SubsetCommitteeClassifier(
        model, required="f", excluded=["a"], costs={"e": 1000}, penalty=1, **SMALL
    ).fit(frame, labels)
    assert committee.frequencies_[[0, 4, 5]].tolist() == [0, 0, 1]
    assert committee.predict_proba(frame).sum(axis=1) == pytest.approx(1)
    assert (committee.predict(frame) == labels).mean() > 0.7


def test_a_committee_of_the_wrong_kind_is_refused():
    with pytest.raises(ValueError, match="cannot be made of Ridge"):
        fs.SubsetCommitteeClassifier(Ridge()).fit(*classes())


def test_stability_equals_kunchevas_index_for_subsets_of_one_size():
    masks = np.random.default_rng(0).normal(np.arange(30) / 10, size=(8, 30)).argsort().argsort() >= 24
    common = (masks[:, None] & masks).sum(axis=2)[np.triu_indices(8, 1)]
    assert stability(masks) == pytest.approx(np.mean((common * 30 - 36) / (6 * 24)))


def test_members_are_small_and_chosen_by_log_loss_unless_told_otherwise():
    X, y = classes(60, 400)
    settings = SMALL | {"strategy": fs.GA.textbook()}
    default = fs.SubsetCommitteeClassifier(KNeighborsClassifier(), **settings)
    assert default.fit(X, y).supports_.sum(axis=1).max() <= 50
    assert default.search_score_ < 0
    free = fs.SubsetCommitteeClassifier(
        KNeighborsClassifier(), max_features=None, scoring="accuracy", **settings
    )
    assert free.fit(X, y).supports_.sum(axis=1).min() > 100
    assert free.search_score_ > 0.5

    found = fs.assess(default, X, y, cv=2, random_state=0)
    assert np.isnan(found.gap)
    assert "in neg_log_loss" in found.summary()
    assert min(found.baselines.values()) > 0.4
