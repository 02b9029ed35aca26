"""What works in `cross_val_score` on all the columns works in a selector, and survives saving."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils import get_tags
from wrapped_models import MODELS, OTHER_LIBRARIES

import deap_fs as fs

# The models are cut short to be quick, and their own warnings are no part of the contract.
pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
NUMBERS = RNG.uniform(1, 5, size=(48, 4))
QUANTITY = NUMBERS[:, 0] + NUMBERS[:, 2] + RNG.uniform(size=48)
NAMES = list("abcd")
TABLES = {
    "numpy": NUMBERS,
    "pandas": pd.DataFrame(NUMBERS, columns=NAMES, index=RNG.permutation(48)),
    "polars": pl.DataFrame(NUMBERS, schema=NAMES),
}
FOLDS = KFold(2)
EVERY_MODEL = MODELS | OTHER_LIBRARIES


def target_for(model):
    y = QUANTITY
    if not get_tags(model).target_tags.single_output:
        y = np.column_stack([y, NUMBERS[:, 1]])
    if is_classifier(model):
        return (y > np.quantile(y, 0.6, axis=0)).astype(int)
    return y


def reference_score(model, X, y):
    """None if scikit-learn itself cannot score the model on this table."""
    try:
        score = cross_val_score(model, X, y, cv=FOLDS, error_score="raise").mean()
    except (AttributeError, IndexError, TypeError, ValueError):
        return None
    return score if np.isfinite(score) else None


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_a_model_keeps_the_contract(name, tmp_path):
    model = EVERY_MODEL[name]
    y = target_for(model)
    settings = {"cv": FOLDS, "random_state": 0, "backend": "sklearn"}
    # scikit-learn's models take turns with the table of the search. All are scored on each.
    searched = list(TABLES)[sum(name.encode()) % len(TABLES)]
    for kind, X in TABLES.items():
        expected = reference_score(model, X, y)
        if expected is None:
            with pytest.raises((TypeError, ValueError)):
                fs.EvolutionarySelector(model, budget=2, min_features=4, **settings).fit(X, y)
            continue
        problem = fs.FeatureSubset(model, X, y, **settings)
        assert problem.score(np.ones(4, bool))[0] == pytest.approx(expected), kind
        if kind == searched or name in OTHER_LIBRARIES:
            selector = fs.EvolutionarySelector(model, budget=2, min_features=3, **settings)
            check_search(name, selector, X, y, tmp_path / "saved.model")


def check_search(name, selector, X, y, path):
    model = selector.estimator
    if name in ("SparseCoder", "ColumnTransformer"):  # their settings are for all four columns
        selector.set_params(min_features=4)
    selector.fit(X, y)
    chosen = NUMBERS[:, selector.support_]
    assert selector.search_score_ == pytest.approx(reference_score(model, chosen, y))
    predictions = selector.predict(X)
    assert predictions == pytest.approx(clone(model).fit(chosen, y).predict(chosen), rel=1e-4, abs=1e-6)

    trusted = []
    if name.startswith(("XGB", "LGBM")):
        trusted = [type(model)]
    try:
        fs.save(selector, path, trusted=trusted)
    except ValueError as refusal:
        # skops cannot hold Birch's tree, and the other model holds a routine that runs native code unchecked.
        cause = {"Birch": "Birch are not supported", "BisectingKMeans": "list them in `trusted`"}[name]
        assert cause in str(refusal)
        return
    assert np.array_equal(fs.load(path, trusted=trusted).predict(X), predictions)
