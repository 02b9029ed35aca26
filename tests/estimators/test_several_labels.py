"""Several labels a row, in committees and networks."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import deap_fs as fs

X = np.random.default_rng(0).normal(size=(60, 4))
Y = (X[:, :3] > 0).astype(int)
SMALL = {"budget": 4, "n_searches": 2, "cv": 2, "random_state": 0, "backend": "sklearn"}


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (KNeighborsClassifier(3), Y),
        (OneVsRestClassifier(GaussianNB()), Y),
        (OneVsRestClassifier(GaussianNB()), sparse.csr_array(Y)),
        (MultiOutputClassifier(RidgeClassifier()), 3 * Y + (X[:, :3] > 1)),
        (RidgeClassifier(), Y),
    ],
    ids=["lists", "matrix", "sparse", "votes for classes", "votes"],
)
def test_a_committee_of_equal_members_answers_as_one(model, y):
    committee = fs.SubsetCommitteeClassifier(model, min_features=4, **SMALL).fit(X, y)
    alone = clone(model).fit(X, sparse.csr_array(y).toarray())
    assert np.array_equal(committee.predict(X), alone.predict(X))
    if hasattr(alone, "predict_proba"):
        assert np.allclose(committee.predict_proba(X), alone.predict_proba(X))


def test_a_committee_of_stacks_with_the_default_final_estimator_goes_by_probabilities():
    stack = StackingClassifier([("bayes", GaussianNB())], cv=2)
    assert fs.SubsetCommitteeClassifier(stack, **SMALL).fit(X, Y[:, 0]).search_score_ < 0


@pytest.mark.parametrize("readout", ["evolve", "solve"])
def test_a_network_gives_each_label_a_probability(readout, tmp_path):
    network = fs.EvolvedMLPClassifier(4, budget=5000, readout=readout, random_state=0).fit(X, Y)
    assert (network.predict(X) == Y).mean() > 0.9
    assert network.predict_proba(X).mean(axis=0) == pytest.approx(Y.mean(axis=0), abs=0.02)
    assert network.to_sklearn().predict_proba(X) == pytest.approx(network.predict_proba(X))
    fs.save(network, tmp_path / "labels.model")
    assert np.array_equal(fs.load(tmp_path / "labels.model").predict(X), network.predict(X))


def test_a_network_refuses_labels_with_more_classes():
    with pytest.raises(ValueError, match="MultiOutputClassifier"):
        fs.EvolvedMLPClassifier().fit(X, 2 * Y)
