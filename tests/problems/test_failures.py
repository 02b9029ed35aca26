"""A search raises if failing candidates decide its result, and otherwise counts them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import deap_fs as fs

rng = np.random.default_rng(0)


def table(width):
    X = pd.DataFrame(rng.normal(size=(40, width))).add_prefix("f")
    return X, X["f0"] + X["f1"]


def selector(works, fits=None, **settings):
    def score(model, X, y):
        if fits is not None:
            fits.append(1)
        if not works(list(X.columns)):
            raise KeyError("no luck")
        return model.score(X, y)

    return fs.EvolutionarySelector(Ridge(), scoring=score, cv=[(range(30), range(30, 40))], **settings)


DECISIVE = {
    "most fail": (12, lambda names: sum(int(name[1:]) for name in names) % 5 == 0, "candidates failed"),
    "only the full set": (4, lambda names: len(names) == 4, "failed"),
    "only single columns": (4, lambda names: len(names) == 1, "candidates failed"),
    "one column is needed": (12, lambda names: "f7" in names, "without column 'f7'"),
    "only small seeds": (600, lambda names: len(names) < 4, "candidates failed"),
}


@pytest.mark.parametrize("strategy", ["ga", "pso"])
@pytest.mark.parametrize(("width", "works", "finding"), DECISIVE.values(), ids=DECISIVE)
def test_deciding_failures_raise_early_with_the_cause(width, works, finding, strategy):
    fits = []
    with pytest.raises(ValueError, match=f"{finding}.*no luck"):
        selector(works, fits, strategy=strategy, random_state=0).fit(*table(width))
    assert len(fits) < 200


HARMLESS = {
    "one bad column": lambda names: "f7" not in names,
    "too few columns": lambda names: len(names) > 2,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("works", HARMLESS.values(), ids=HARMLESS)
def test_other_failures_are_counted(works, seed):
    fitted = selector(works, budget=200, random_state=seed).fit(*table(10))
    assert 0 < fitted.failures_ == fitted.history_["failures"].iloc[-1]
    assert fitted.support_[:2].all()


def test_a_needed_column_can_be_required():
    fitted = selector(lambda names: "f7" in names, budget=60, required="f7", random_state=0).fit(*table(10))
    assert fitted.failures_ == 0


def test_a_penalty_may_rule_out_most_subsets():
    def penalty(masks):
        return np.where(masks[:, 5] & masks[:, 6], 0, np.inf)

    fitted = fs.EvolutionarySelector(Ridge(), penalty=penalty, budget=200, random_state=0).fit(*table(10))
    assert fitted.support_[[5, 6]].all()


def test_a_study_gives_the_number():
    model = selector(HARMLESS["too few columns"], budget=60, random_state=0).set_params(cv=2)
    study = fs.assess(model, *table(8), cv=2, random_state=0)
    count = study.table["failures"].sum()
    assert count > 0
    assert f"{count} of 120 candidates failed" in study.summary()


def test_a_benchmark_gives_the_number():
    problem = fs.Objective(lambda bits: np.where(bits[:, 0], np.nan, bits.sum(axis=1)), fs.Bits(20))
    study = fs.benchmark({"holes": problem}, {"GA": fs.GA()}, seeds=2, budget=100, random_state=0)
    count = study.table["failures"].sum()
    assert count > 0
    assert f"{count} of 200 candidates failed" in study.summary()
