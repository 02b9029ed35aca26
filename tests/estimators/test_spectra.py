import pkgutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs
from deap_fs._utils.spectral_axis import ranges_of
from deap_fs.estimators.spectra import members
from deap_fs.models import band_process
from deap_fs.problems.band_evidence import BandEvidence

AXIS = np.arange(1000, 1400, 4)


def small(**settings):
    return fs.SpectraRegressor(**{"n_searches": 4, "budget": 150, "cv": 3, "random_state": 0} | settings)


def mixtures(rows=60, seed=0):
    """Spectra with a peak for each of three compounds, and their concentrations."""
    rng = np.random.default_rng(seed)
    amounts = rng.random((rows, 3))
    peaks = np.exp(-(((AXIS - np.array([[1060], [1200], [1330]])) / 12) ** 2))
    spectra = amounts @ peaks + rng.normal(0, 0.01, (rows, len(AXIS))) + rng.random((rows, 1))
    return spectra, amounts


X, AMOUNTS = mixtures()
Y = AMOUNTS[:, 1]
NEW, NEW_AMOUNTS = mixtures(seed=1)


def error(model, new=NEW):
    return root_mean_squared_error(NEW_AMOUNTS[:, 1], model.predict(new))


@parametrize_with_checks([small(n_searches=2, budget=50, cv=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_fitness_and_the_predictions_are_those_of_a_gaussian_process(monkeypatch):
    monkeypatch.setattr(band_process, "_OUTLYING", 1e9)
    problem = BandEvidence(X, Y, np.arange(100) // 20, "kernel", {}, 1)
    genomes = problem.space.join(
        bands=[[1, 0, 1, 0, 0], [0, 1, 1, 1, 0]], settings=[[-5, 1, -2], [-2, -1, -1]]
    )
    y = Y - Y.mean()
    likelihoods = []
    for genome in genomes:
        process = problem.process(genome)
        known, new = (np.array([X, NEW]) - X.mean(axis=0)) * process.scales
        kernel = DotProduct(10**0.5) + process.amplitude * RBF((2 * process.gamma) ** -0.5)
        reference = GaussianProcessRegressor(kernel, alpha=process.noise, optimizer=None).fit(known, y)
        found = process.predict(NEW, X, process.solve(X, y, np.ones(len(y))))
        np.testing.assert_allclose(found, reference.predict(new), atol=1e-6)
        covariance = kernel(known) + process.noise * np.eye(len(y))
        variance = y @ reference.alpha_ / len(y)
        likelihoods.append(multivariate_normal(cov=variance * covariance).logpdf(y) / len(y))
    np.testing.assert_allclose(np.diff(problem.fitness(genomes)), np.diff(likelihoods))


@pytest.mark.parametrize("strategy", ["ga", "pso"])
def test_it_halves_the_error_of_pls_on_tecator(strategy):
    spectra, fat, _ = fs.load_tecator()
    model = small(strategy=strategy, n_searches=6).fit(spectra[:129], fat[:129])
    pls = fs.TunedPLSRegression(scale=False).fit(spectra[:129], fat[:129])
    ours, plain = (root_mean_squared_error(fat[129:], each.predict(spectra[129:])) for each in (model, pls))
    assert ours < plain / 2


@pytest.mark.parametrize("order", [1, -1])
def test_each_analyte_gets_the_band_of_its_own_peak(order):
    table = pd.DataFrame(X, columns=AXIS).iloc[:, ::order]
    model = small().fit(table, AMOUNTS[:, :2])
    for committee, peak in zip(model.committees_, [1060, 1200], strict=True):
        assert any(low <= peak <= high for low, high in committee.bands_)
        assert committee.members_["weight"].sum() == pytest.approx(1)
    assert model.members_["analyte"].tolist() == [0] * 4 + [1] * 4
    alone = model.predict(table)[:, 1]
    np.testing.assert_array_equal(model.fit(table, Y).predict(table), alone)
    assert not hasattr(model, "committees_")


def test_a_range_ends_at_a_gap_of_the_axis():
    axis = np.array([90.0, 89, 88, 87, 40, 39, 38])
    assert ranges_of(np.array([1, 0, 1, 1, 1, 1, 0], bool), axis) == [(39, 40), (87, 88), (90, 90)]


def test_the_usual_derivatives_do_not_cross_a_gap():
    axis = np.r_[AXIS[:50], AXIS[50:] + 500]
    model = small(n_searches=1, budget=50).fit(pd.DataFrame(X, columns=axis), Y)
    steps = np.repeat([[0.0, 1.0]], 50, axis=1)
    for number in (1, 2, 4, 5):
        assert not model._members.preprocessed(number, steps).any()


@pytest.mark.parametrize("name", ["scatter.MultiplicativeScatterCorrection", "derivative.SavitzkyGolay"])
def test_the_transformers_of_chemotools_work(name, tmp_path):
    pytest.importorskip("chemotools")
    kind = pkgutil.resolve_name(f"chemotools.{name}")
    model = small(preprocessings=[kind(), None]).fit(pd.DataFrame(X, columns=AXIS), Y)
    fs.save(model, tmp_path / "spectra.model", trusted=[kind])
    loaded = fs.load(tmp_path / "spectra.model", trusted=[kind])
    assert error(loaded, pd.DataFrame(NEW, columns=AXIS)) < 0.02


def test_the_members_cover_every_preprocessing_and_family():
    table = small(n_searches=12, budget=50, random_state=2**32 - 1).fit(X, Y).members_
    assert table.groupby(["preprocessing", "family"]).size().tolist() == [1] * 12


def test_one_seed_gives_one_model_whatever_the_threads():
    spectra, amounts = mixtures(150)
    one, several = (small(n_jobs=jobs).fit(spectra, amounts[:, 0]).predict(NEW) for jobs in (1, 3))
    np.testing.assert_array_equal(one, several)


@pytest.mark.parametrize("target", [Y, AMOUNTS], ids=["one", "several"])
def test_it_is_saved_with_one_copy_of_the_spectra(target, tmp_path):
    table = pd.DataFrame(X, columns=[f"{each} nm" for each in AXIS])
    model = small(preprocessings=[fs.MultiplicativeScatterCorrection(), None]).fit(table, target)
    fs.save(model, tmp_path / "spectra.model")
    loaded = fs.load(tmp_path / "spectra.model")
    np.testing.assert_array_equal(loaded.predict(table), model.predict(table))
    pd.testing.assert_frame_equal(loaded.members_, model.members_)
    assert (tmp_path / "spectra.model").stat().st_size < 2.5 * X.nbytes


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-100, 1e100), (1e140, 1e-100)])
def test_units_and_offsets_do_not_matter(x_unit, y_unit):
    found = small().fit((X + 100) * x_unit, (Y + 1000) * y_unit).predict((NEW + 100) * x_unit)
    np.testing.assert_allclose(found / y_unit - 1000, small().fit(X, Y).predict(NEW), atol=1e-4)


@pytest.mark.parametrize("columns", [[50], [5, 50], [5, 50, 51]], ids=str)
def test_short_spectra(columns):
    model = small(n_searches=12, budget=50).fit(X[:, columns], Y)
    line = fs.TunedPLSRegression().fit(X[:, columns], Y)
    assert error(model, NEW[:, columns]) < 1.2 * error(line, NEW[:, columns])


def test_flat_spectra_give_the_mean():
    model = small(n_searches=12, budget=50).fit(np.full_like(X, 0.1), Y)
    np.testing.assert_allclose(model.predict(NEW), Y.mean(), atol=0.02)
    assert model.bands_ == []


def test_a_dead_scan_and_a_wrong_reference_value_do_little_harm():
    spectra = X.copy()
    spectra[0] = 0
    y = Y.copy()
    y[1] += 3
    assert error(small().fit(spectra, y)) < error(fs.TunedPLSRegression(scale=False).fit(spectra, y)) / 2


def test_replicates_without_groups_do_not_pass_for_a_target_without_noise():
    rng = np.random.default_rng(0)
    noisy = Y + rng.normal(0, 0.1, len(Y))
    scans = X.repeat(3, axis=0) + rng.normal(0, 1e-5, (3 * len(X), len(AXIS)))
    replicated = small().fit(scans, noisy.repeat(3))
    single = small().fit(X, noisy)
    assert error(replicated) < 1.5 * error(single)
    assert replicated.search_score_ < single.search_score_ + 0.05


def test_a_preprocessing_is_fitted_inside_folds_that_keep_groups_whole():
    seen = []

    class Spy(FunctionTransformer):
        def fit(self, X, y=None):
            seen.append(np.isin(Y, y))
            return super().fit(X, y)

    groups = np.arange(len(Y)) % 6
    small(preprocessings=[Spy()]).fit(X, Y, groups=groups)
    assert sorted(rows.sum() for rows in seen) == [40, 40, 40, 60]
    assert not any(np.isin(groups[rows], groups[~rows]).any() for rows in seen)


def test_an_assessment_passes_the_groups_to_the_inner_folds():
    groups = np.arange(len(Y)) % 6
    study = fs.assess(small(), X, Y, cv=2, groups=groups, random_state=0)
    assert study.held_out_score > 0.99
    assert np.argmax(study.facts["frequencies"]) in range(40, 60)
    with pytest.raises(ValueError, match="both sides"):
        fs.assess(small(cv=KFold(3)), X, Y, cv=2, groups=groups, random_state=0)


def test_the_scoring_gives_the_scores_and_the_weights():
    table = small(scoring="neg_mean_absolute_error").fit(X, Y).members_
    expected = (-table["score"]) ** -3
    np.testing.assert_allclose(table["weight"], expected / expected.sum())


def test_in_a_long_table_each_member_takes_its_own_rows(monkeypatch):
    monkeypatch.setattr(members, "_MOST_ROWS", 50)
    monkeypatch.setattr(members, "_WEIGHING_ROWS", 60)
    spectra, amounts = mixtures(200, seed=2)
    assert error(small().fit(spectra, amounts[:, 1])) < 0.02


def test_an_interrupted_fit_goes_on(tmp_path):
    calls = []

    def interrupt(generation):
        calls.append(generation)
        if len(calls) == 17:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        small().fit(X, AMOUNTS, observers=[interrupt], checkpoint=tmp_path)
    resumed = small().fit(X, AMOUNTS, checkpoint=tmp_path)
    np.testing.assert_array_equal(resumed.predict(NEW), small().fit(X, AMOUNTS).predict(NEW))
    with pytest.raises(ValueError, match="other data"):
        small().fit(NEW, AMOUNTS, checkpoint=tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preprocessings": []}, "must be a list"),
        ({"preprocessings": fs.SavitzkyGolay()}, "must be a list"),
        ({"preprocessings": ["snv"]}, "transformer"),
        ({"preprocessings": [PCA(3)]}, "keep every row and column"),
        ({"preprocessings": [FunctionTransformer(lambda X: X * np.nan)]}, "NaN"),
        ({"n_searches": 0}, "n_searches"),
        ({"scoring": "best"}, "unknown"),
        ({"scoring": "accuracy"}, "for classes"),
        ({"cv": KFold(3)}, "both sides"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_settings_are_refused_before_any_search(settings, message):
    generations = []
    with pytest.raises(ValueError, match=message):
        small(**settings).fit(X, Y, groups=np.arange(len(Y)) % 6, observers=[generations.append])
    assert not generations
