"""`is_outlier` finds faults, and leaves ordinary rows alone, on tables of every kind."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs
from deap_fs.estimators.domain.components import Components
from deap_fs.estimators.domain.limits import Limits
from deap_fs.estimators.domain.region import Domain

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(10, 1, size=(80, 6)), columns=list("abcdef"))
Y = X["a"] + X["c"]


def domain_of(rows, **settings):
    return Domain(rows, np.ones(rows.shape[1], bool), **settings)


def flags(domain, rows):
    return domain.reasons(rows) != ""


def with_gaps(rng, rows):
    table = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 8)) / 50
    table[:, 1:][rng.random((rows, 7)) < 0.2] = np.nan
    return table


TABLES = {
    "normal": lambda rng, rows: rng.normal(size=(rows, 8)),
    "one column": lambda rng, rows: rng.normal(size=(rows, 1)),
    "wide": lambda rng, rows: rng.normal(size=(rows, 1000)),
    "skewed": lambda rng, rows: rng.lognormal(size=(rows, 8)),
    "binary": lambda rng, rows: 1.0 * (rng.random((rows, 30)) < np.linspace(0.5, 0.005, 30)),
    "counts": lambda rng, rows: 1.0 * rng.poisson(np.linspace(2, 0.01, 40), (rows, 40)),
    "constant": lambda rng, rows: np.c_[
        rng.normal(size=(rows, 3)), np.full(rows, 0.1), np.full(rows, np.nan)
    ],
    "gaps": with_gaps,
    "tiny": lambda rng, rows: rng.normal(size=(rows, 4)) * [1, 1e-200, 1e200, 1],
}


@pytest.mark.parametrize("rows", [30, 300, 3000])
@pytest.mark.parametrize("kind", TABLES)
def test_ordinary_rows_pass_and_a_stuck_sensor_does_not(kind, rows):
    rng = np.random.default_rng(1)
    train = TABLES[kind](rng, rows)
    domain = domain_of(train)
    assert flags(domain, train).mean() <= 0.01
    new = TABLES[kind](rng, 500)
    assert flags(domain, new).mean() <= 0.01 + 1.5 / rows  # one small sample can miss a long tail
    new[:, 0] = 9999
    assert set(domain.reasons(new)) == {"column 0 is far outside its training range"}


def test_the_distances_are_those_of_scikit_learns_pca():
    for shape in (40, 25), (40, 90):
        train, new = RNG.normal(size=(2, *shape))
        pca = PCA(10).fit(train)
        t2, residuals = Components.of(train).distances(new)
        scores = pca.transform(new)
        assert t2 == pytest.approx((scores**2 / pca.explained_variance_).sum(axis=1) * 40 / 39)
        assert residuals == pytest.approx(np.abs(new - pca.inverse_transform(scores)))


def test_faults_of_real_spectra():
    spectra, fat, _ = fs.load_tecator()
    model = fs.SpectraRegressor(n_searches=1, budget=20, random_state=0).fit(spectra[:129], fat[:129])
    new = np.asarray(spectra)[129:]
    assert fs.is_outlier(model, new).mean() < 0.03
    for faulty in (0 * new, 100 * new, 10**-new, new + 0.1 * (np.arange(100) == 40), new[:, ::-1]):
        assert fs.is_outlier(model, faulty).all()


def test_an_impossible_combination_of_ordinary_values_also_beside_a_gap():
    domain = domain_of(with_gaps(np.random.default_rng(2), 200))
    rows = np.array([[1.0] * 8, [1.0] * 7 + [-1], [np.nan] + [1.0] * 6 + [-1], [np.nan] * 8])
    assert flags(domain, rows).tolist() == [False, True, True, True]


def test_categories_constants_and_codes_for_missing():
    table = X.assign(kind=["01", "02"] * 40, name=list(map(str, range(80))), volts=5.0)
    domain = domain_of(table, missing=["n.d.", -999.0])
    rows = table[:6].astype(object).assign(name="new")
    rows["kind"] = [1, "03", None, "n.d.", "01", "01"]
    rows["a"] = [10, 10, "n.d.", -999, 10, 10]
    rows["volts"] = [5, 5, 5, 5, 0, np.float32(5)]
    reasons = ["", "'kind' has a new category", "", "", "'volts' differs from its one value in training", ""]
    assert domain.reasons(rows).tolist() == reasons


def test_sparse_and_polars_tables_give_the_flags_of_an_array():
    counts = TABLES["counts"](np.random.default_rng(3), 200)
    new = counts[:20] * np.resize([1, 1000], 20)[:, None]
    expected = flags(domain_of(counts), new)
    assert expected.tolist() == [False, True] * 10
    for kind in (sparse.csr_matrix, sparse.coo_array, pl.DataFrame):
        assert (flags(domain_of(kind(counts)), kind(new)) == expected).all()


def test_replicates_are_held_out_together():
    rng = np.random.default_rng(4)
    groups = np.tile(np.arange(12), 7)
    rows = rng.normal(size=(12, 200))[groups] + rng.normal(size=(84, 200)) / 100
    new = rng.normal(size=(100, 200))
    assert flags(domain_of(rows, groups=groups), new).mean() < 0.05
    assert flags(domain_of(rows), new).mean() > 0.9


MODELS = {
    "selector": fs.EvolutionarySelector(Ridge(), budget=60, max_features=2, random_state=0),
    "committee": fs.SubsetCommitteeRegressor(
        Ridge(), budget=60, n_searches=2, max_features=2, random_state=0
    ),
    "automatic": fs.AutoSubsetRegressor(2, budget=20, random_state=0),
    "network": fs.EvolvedMLPRegressor(2, readout="solve", select_features=True, budget=1500, random_state=0),
}
MODELS["pipeline"] = make_pipeline(StandardScaler(), MODELS["selector"])
MODELS["grid"] = GridSearchCV(MODELS["selector"], {"penalty": [0.01]}, cv=2)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_tests_only_its_own_columns_and_keeps_its_domain(name):
    model = MODELS[name].fit(X, Y)
    new = X[:3].copy()
    new.loc[1, "a"] = new.loc[2, "f"] = 500
    fs.save(model, "saved.model")
    for each in (model, fs.load("saved.model"), pickle.loads(pickle.dumps(model))):
        assert fs.is_outlier(each, new).tolist() == [False, True, False]
        assert fs.is_outlier(each, new.iloc[:, 4::-1]).tolist() == [False, True, False]


def test_a_fit_does_not_calculate_the_limits_and_a_file_has_no_rows(monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(Limits, "of")
        fs.assess(MODELS["selector"], X, Y, cv=2)
        model = MODELS["selector"].fit(X, Y)
    saved = pickle.dumps(model.domain_)
    assert sum(value.tobytes() in saved for value in X["a"].to_numpy()) <= 2
    example = model.domain_.example()
    assert example.iloc[0].to_dict() == pytest.approx(X[["a", "c"]].median().to_dict(), rel=1e-3)


def test_a_model_without_a_domain_says_so():
    with pytest.raises(ValueError, match="no record of its training data"):
        fs.is_outlier(Ridge().fit(X, Y), X)
