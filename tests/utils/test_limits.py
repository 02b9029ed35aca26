"""Past a limit the refusal comes before the memory is asked for."""

import sys

import pytest
from samples import python

ATTEMPTS = """
import resource
import numpy as np
import psutil
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsRegressor as Model
import deap_fs as fs

X = np.random.default_rng(0).normal(size=(40_000, 3))
fs.NetworkWeights(X[:50], X[:50, 0]), fs.FeatureSubset, fs.EvolutionarySelector, fs.make_toolbox
cap = psutil.Process().memory_info().vms + 500_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
huge = np.broadcast_to(1.0, (40_000, 100_000))
for attempt in [
    lambda: fs.FeatureSubset(Model(), huge, X[:, 0]),
    lambda: fs.EvolutionarySelector(Model()).fit(huge, X[:, 0]),
    lambda: fs.EvolvedMLPRegressor().fit(huge, X[:, 0]),
    lambda: fs.FeatureSubset(Model(), X, X[:, 0], cv=LeaveOneOut()),
    lambda: fs.Masks(10**10),
    lambda: fs.make_toolbox(fs.Objective(np.sum, fs.Bits(10**6)), fs.PSO(10**5)),
    lambda: fs.make_toolbox(fs.Objective(np.sum, fs.Bits(10**6))).population(n=10**5),
    lambda: fs.NetworkWeights(X, X[:, 0], hidden_layer_sizes=(50_000, 50_000)),
]:
    try:
        attempt()
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_each_limit_is_refused_with_an_estimate_under_a_memory_cap():
    refusals = python(ATTEMPTS).splitlines()
    assert len(refusals) == 8
    assert all("past the limit of" in line and " GB. " in line for line in refusals)
    assert refusals[0].startswith("40,000 rows × 100,000 features is 4,000,000,000")
