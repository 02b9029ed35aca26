"""What works in `cross_val_score` on all the columns works in a selector, and survives saving."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter
from wrapped_models import MODELS, OTHER_LIBRARIES

import deap_fs as fs
from deap_fs.validation.model_parts import parts_of
from deap_fs.validation.routing import fit_arguments, fit_model

# The models are cut short to be quick, and their own warnings are no part of the contract.
pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
NUMBERS = RNG.uniform(1, 5, size=(48, 4))
QUANTITY = NUMBERS[:, 0] + NUMBERS[:, 2] + RNG.uniform(size=48)
WEIGHTS = RNG.lognormal(sigma=2, size=48)
NAMES = list("abcd")
TABLES = {
    "numpy": NUMBERS,
    "pandas": pd.DataFrame(NUMBERS, columns=NAMES, index=RNG.permutation(48)),
    "polars": pl.DataFrame(NUMBERS, schema=NAMES),
}
FOLDS = KFold(2)
EVERY_MODEL = MODELS | OTHER_LIBRARIES
#: skops cannot hold Birch's tree, and the other model holds a native routine that checks no bounds.
UNSAVED = {"Birch": "Birch are not supported", "BisectingKMeans": "list them in `trusted`"}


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


@pytest.mark.parametrize("name", EVERY_MODEL)
def test_weights_reach_a_model_that_takes_them(name):
    model = EVERY_MODEL[name]
    y = target_for(model)
    try:
        unweighted = clone(model).fit(NUMBERS, y)
    except (AttributeError, TypeError, ValueError):
        pytest.skip("scikit-learn cannot fit it on a table")
    if name in ("SMOTE", "RandomUnderSampler"):
        with pytest.raises(ValueError, match="changes the rows"):
            fit_arguments(model, WEIGHTS)
        return
    weighted = fit_model(clone(model), NUMBERS, y, fit_arguments(model, WEIGHTS, np.arange(48) // 2))
    if has_fit_parameter(model, "sample_weight"):
        expected = clone(model).fit(NUMBERS, y, sample_weight=WEIGHTS)
        assert answers_of(weighted) == pytest.approx(answers_of(expected), nan_ok=True)
    else:
        has_use = any(has_fit_parameter(part, "sample_weight") for part in parts_of(model))
        has_use = has_use or name == "TransformedTargetRegressor"  # its default model is no parameter
        assert np.array_equal(answers_of(weighted), answers_of(unweighted)) != has_use


def answers_of(model):
    methods = (name for name in ("decision_function", "predict_proba", "predict") if hasattr(model, name))
    return np.asarray(getattr(model, next(methods))(NUMBERS))


def check_search(name, selector, X, y, path):
    model = selector.estimator
    if name in ("SparseCoder", "ColumnTransformer"):  # the references below know only all four columns
        selector.set_params(min_features=4)
    selector.fit(X, y)
    chosen = NUMBERS[:, selector.support_]
    assert selector.search_score_ == pytest.approx(reference_score(model, chosen, y))
    predictions = selector.predict(X)
    assert predictions == pytest.approx(clone(model).fit(chosen, y).predict(chosen), rel=1e-4, abs=1e-6)

    trusted = []
    if name.startswith(("XGB", "LGBM")):
        trusted = [type(model)]
    if name in UNSAVED:
        with pytest.raises(ValueError, match=UNSAVED[name]):
            fs.save(selector, path)
        return
    fs.save(selector, path, trusted=trusted)
    assert fs.load(path, trusted=trusted).predict(X) == pytest.approx(predictions, rel=1e-12)
