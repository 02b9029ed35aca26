import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs

STEPS = [
    fs.StandardNormalVariate(),
    fs.MultiplicativeScatterCorrection(),
    fs.SavitzkyGolay(derivative=1),
    fs.BaselineCorrection(),
]
every_step = pytest.mark.parametrize("step", STEPS, ids=repr)
SPECTRA = fs.load_tecator()[0][:30]
X = SPECTRA.to_numpy()


@parametrize_with_checks(STEPS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_snv_and_the_filter_agree_with_scipy():
    np.testing.assert_allclose(fs.StandardNormalVariate().fit_transform(X), zscore(X, axis=1), atol=1e-10)
    for derivative in range(3):
        found = fs.SavitzkyGolay(11, 3, derivative).fit_transform(X)
        np.testing.assert_allclose(found, savgol_filter(X, 11, 3, derivative), atol=1e-10)


def test_msc_regresses_new_spectra_on_the_mean_of_the_training_spectra():
    found = fs.MultiplicativeScatterCorrection().fit(X[:20]).transform(X[20:])
    gains, offsets = np.polyfit(X[:20].mean(axis=0), X[20:].T, 1)
    np.testing.assert_allclose(found, (X[20:] - offsets[:, None]) / gains[:, None])


def test_the_baseline_follows_an_uneven_descending_axis_and_spares_the_peaks():
    axis = np.geomspace(1800, 400, 300).round(2)
    peaks = np.exp(-(((axis - 700) / 8) ** 2)) + 2 * np.exp(-(((axis - 1450) / 15) ** 2))
    table = pd.DataFrame([peaks + 30 * (axis / 1000 - 1) ** 3 + 5], columns=axis)
    np.testing.assert_allclose(fs.BaselineCorrection(3).fit_transform(table)[0], peaks, atol=0.01)


def test_a_derivative_does_not_cross_a_gap_of_the_axis():
    axis = np.r_[100:120, 200:220]
    slopes = fs.SavitzkyGolay(derivative=1).fit_transform(pd.DataFrame([3.0 * axis], columns=axis))
    np.testing.assert_allclose(slopes, 3)


@every_step
def test_a_step_keeps_the_names_and_is_saved(step, tmp_path):
    model = make_pipeline(clone(step).set_output(transform="pandas")).fit(SPECTRA)
    fs.save(model, tmp_path / "step.model")
    found = fs.load(tmp_path / "step.model").transform(SPECTRA)
    assert list(found) == list(SPECTRA)
    pd.testing.assert_frame_equal(found, model.transform(SPECTRA))


@every_step
@pytest.mark.parametrize("columns", [1, 2, 3, 4, 40])
def test_flat_and_short_spectra_stay_flat(step, columns):
    found = clone(step).fit_transform(np.vstack([X[:, :columns], np.full(columns, 0.1), np.zeros(columns)]))
    assert np.isfinite(found).all()
    assert not np.ptp(found[-2:], axis=1).any()


@every_step
@pytest.mark.parametrize("unit", [1e-200, 1e140])
def test_the_unit_does_not_matter(step, unit):
    found = clone(step).fit_transform(X * unit)
    if not isinstance(step, fs.StandardNormalVariate):
        found /= unit
    np.testing.assert_allclose(found, clone(step).fit_transform(X), atol=1e-9)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"window": 8}, "odd"), ({"window": 1}, "window"), ({"derivative": 3}, "degree must be .* at least 3")],
)
def test_a_filter_that_cannot_be_made_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        fs.SavitzkyGolay(**settings).fit(X)
