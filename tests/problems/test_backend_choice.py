"""When a kernel is used: not if the user forbids it, and not if scikit-learn has come to differ from it."""

import numpy as np
import pytest
import sklearn
from samples import classes, quantities
from sklearn.base import clone, is_classifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_compiled import MODELS

import deap_fs as fs
from deap_fs._utils.versions import series_of
from deap_fs.problems.compiled import fidelity


@pytest.fixture
def untested(monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "9.9.0")


def test_the_plain_path_can_be_forced():
    X, y = classes(40, 4)
    plain = fs.FeatureSubset(GaussianNB(), X, y, backend="sklearn")
    assert (plain.backend, plain.backend_reason) == ("sklearn", 'backend="sklearn" was given')
    assert plain.score([1, 0, 1, 1]) == pytest.approx(
        fs.FeatureSubset(GaussianNB(), X, y).score([1, 0, 1, 1])
    )
    for kind in (fs.EvolutionarySelector, fs.SubsetCommitteeClassifier):
        assert kind(GaussianNB(), budget=3, n_searches=2, backend="sklearn").fit(X, y).backend_ == "sklearn"
    with pytest.raises(ValueError, match="backend"):
        fs.FeatureSubset(GaussianNB(), X, y, backend="compiled")


@pytest.mark.parametrize("model", MODELS, ids=lambda model: "".join(repr(model).split()))
def test_a_kernel_stays_on_an_untested_version_that_agrees(model, untested):
    X, y = classes(60, 5, 3) if is_classifier(model) else quantities(60, 5)
    problem = fs.FeatureSubset(make_pipeline(StandardScaler(), clone(model)), X.round(), y)
    assert problem.backend == "compiled", problem.backend_reason


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (Ridge(), {"alpha": 1.1}),
        (KNeighborsClassifier(), {"n_neighbors": 7}),
        (GaussianNB(), {"var_smoothing": 1}),
    ],
)
def test_a_changed_model_ends_its_kernel_on_an_untested_version(model, change, monkeypatch, request):
    fit = type(model).fit
    monkeypatch.setattr(type(model), "fit", lambda self, X, y: fit(self.set_params(**change), X, y))
    X, y = classes(120, 5) if is_classifier(model) else quantities(60, 5)
    monkeypatch.setattr(fidelity, "TESTED_SERIES", (series_of(sklearn),))
    assert fs.FeatureSubset(model, X, y).backend == "compiled"
    request.getfixturevalue("untested")
    problem = fs.FeatureSubset(model, X, y)
    assert problem.backend == "sklearn"
    assert "scikit-learn 9.9.0" in problem.backend_reason
    assert np.isfinite(problem.score([1, 1, 0, 0, 1]))
