"""The filters, alone and as the start of a search."""

import numpy as np
import pandas as pd
import pytest
from samples import classes, quantities
from scipy.signal import argrelmax, argrelmin
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs
from deap_fs.estimators.filters import correlation

FILTERS = [
    fs.PeakFilter(),
    fs.PeakFilter(share=0.5),
    fs.CorrelationFilter(),
    fs.ImportanceFilter(n_repeats=2, n_estimators=3, random_state=0),
]


def spectra(rows=30, points=120, seed=0):
    """Peaks at 20, 60 and 95, from the highest to the lowest. The target is the height of the last."""
    rng, axis = np.random.default_rng(seed), np.arange(points)
    heights = rng.uniform(0.8, 1.2, (rows, 3)) * [3, 2, 1]
    X = heights @ np.exp(-(((axis - np.array([[20], [60], [95]])) / 9) ** 2))
    return pd.DataFrame(X, columns=[f"{400 + 2 * point} nm" for point in axis]), heights[:, 2]


@parametrize_with_checks(FILTERS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_peaks_are_the_maxima_of_the_mean_or_of_the_reference():
    X = np.random.default_rng(0).normal(size=(5, 200))
    assert fs.PeakFilter().fit(X).get_support(True).tolist() == argrelmax(X.mean(axis=0))[0].tolist()
    assert fs.PeakFilter(X[0]).fit(X).get_support(True).tolist() == argrelmax(X[0])[0].tolist()

    X, _ = spectra()
    noisy = X.mean() + 0.002 * (-1) ** np.arange(120)
    assert fs.PeakFilter(noisy).fit(X).n_features_ > 3
    assert fs.PeakFilter(noisy[::-1], prominence=0.02).fit(X).n_features_ == 3  # a Series goes by its names
    assert list(fs.PeakFilter(max_peaks=2).fit(X).transform(X)) == ["440 nm", "520 nm"]


def test_a_share_holds_maxima_minima_and_points_between():
    X, _ = spectra()
    kept, mean = fs.PeakFilter(share=0.1).fit(X).get_support(True), X.mean().to_numpy()
    assert len(kept) == 12
    assert {*argrelmax(mean)[0], *argrelmin(mean)[0]} < set(kept)
    assert np.diff(np.r_[-1, kept, 120]).max() <= 12


def removals_by_definition(X):
    left, removed = list(range(X.shape[1])), []
    while len(left) > 1:
        sums = np.abs(np.corrcoef(X[:, left].T)).sum(axis=1).round(9)
        removed.append(left.pop(len(left) - 1 - sums[::-1].argmax()))
    return removed + left


@pytest.mark.parametrize("most_kept", [1000, 0])
def test_correlations_remove_by_the_definition(most_kept, monkeypatch):
    monkeypatch.setattr(correlation, "_MOST_KEPT", most_kept)
    monkeypatch.setattr(correlation, "_BLOCK", 16)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 5)) @ rng.normal(size=(5, 40)) + rng.normal(size=(50, 40))
    X[:, 30] = -3 * X[:, 2]
    removals = removals_by_definition(X)
    fitted = fs.CorrelationFilter(7).fit(np.c_[X * 10.0 ** rng.integers(-170, 170, 40), np.full(50, 0.1)])
    assert fitted.order_[::-1].tolist() == [40, *removals]
    assert set(fitted.get_support(True)) == set(removals[-7:])
    assert [set(np.flatnonzero(mask)) for mask in fitted.masks([30, 20])] == [
        set(removals[-size:]) for size in (30, 20)
    ]


def test_importances_are_those_of_extra_trees():
    X, y = classes(200, 8)
    fitted = fs.ImportanceFilter(0.5, random_state=0).fit(X, y)
    reference = ExtraTreesClassifier(300, bootstrap=True, random_state=1).fit(X, y).feature_importances_
    assert fitted.feature_importances_ == pytest.approx(reference, abs=0.025)
    assert fitted.get_support(True).tolist() == [0, 1, 2]
    assert 0 < fitted.importances_std_.min() < fitted.importances_std_.max() < 0.06


def test_whole_quantities_are_no_classes():
    X, y = quantities(100, 6)
    y, quick = (50 * y).round(), fs.ImportanceFilter(0.6, n_repeats=2, random_state=0)
    assert quick.fit(X, y).get_support(True).tolist() == [0]


def test_balanced_weights_let_a_rare_class_count():
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = np.where(X[:, 1] > 1.8, "rare", np.where(X[:, 0] > 0, "one", "other"))
    plain, weighed = (
        fs.ImportanceFilter(n_repeats=3, class_weight=weight, random_state=0).fit(X, y).feature_importances_
        for weight in (None, "balanced")
    )
    assert weighed[1] > 2 * plain[1]


@pytest.mark.parametrize(
    ("unfitted", "cause"),
    [
        (fs.PeakFilter([1, 2]), "reference has the shape"),
        (fs.PeakFilter(share=10), "share must be"),
        (fs.PeakFilter(share=0), "more than 0"),
        (fs.CorrelationFilter(13), "more than X has"),
        (fs.ImportanceFilter(2), "threshold must be"),
        (fs.ImportanceFilter(class_weight="balanced"), "no effect on a regression"),
    ],
)
def test_bad_settings_are_refused(unfitted, cause):
    with pytest.raises(ValueError, match=cause):
        unfitted.fit(*quantities())


@pytest.mark.parametrize("unfitted", FILTERS)
def test_gaps_pass_text_is_named_and_a_filter_can_be_saved(unfitted):
    X, y = spectra()
    X.iloc[3, 20] = np.nan
    fitted = clone(unfitted).fit(X, y)
    fs.save(fitted, "filter.model")
    pd.testing.assert_frame_equal(fs.load("filter.model").transform(X), X.loc[:, fitted.get_support()])
    with pytest.raises(ValueError, match="text in column 'site'"):
        fitted.fit(X.assign(site="a"), y)


@pytest.mark.parametrize("as_frame", [True, False])
def test_a_filter_narrows_a_search_and_the_columns_stay_those_of_the_table(as_frame):
    X, y = spectra()
    ridge, folds = Ridge(1e-6), KFold(3)
    model = make_pipeline(fs.PeakFilter(), StandardScaler(), fs.EvolutionarySelector(ridge, budget=20))
    study = fs.assess(model, X if as_frame else X.to_numpy(), y, cv=folds, random_state=0)
    assert len(study.frequencies) == 120
    assert study.frequencies[study.frequencies > 0].to_dict() == {"590 nm" if as_frame else "x95": 1}
    assert ("spectrum" in study.pictures) == as_frame
    unfiltered = cross_val_score(make_pipeline(StandardScaler(), ridge), X, y, cv=folds).mean()
    assert study.all_features_score == pytest.approx(unfiltered, abs=1e-12)


def test_folds_whose_filters_differ_are_counted_by_name():
    X, y = classes(60, 30)
    model = make_pipeline(
        fs.CorrelationFilter(4), fs.EvolutionarySelector(KNeighborsClassifier(), min_features=4)
    )
    expected = [fs.CorrelationFilter(4).fit(X[train]).get_support() for train, _ in KFold(3).split(X)]
    assert fs.assess(model, X, y, cv=KFold(3)).frequencies.tolist() == np.mean(expected, axis=0).tolist()


def test_a_ranking_seeds_a_search(kind):
    X, y = classes(200, 60)
    search = fs.EvolutionarySelector(
        KNeighborsClassifier(), kind(start="uniform"), budget=1, start_from=SelectKBest(k=3), random_state=0
    )
    assert search.fit(X, y).get_support(True).tolist() == [0, 1, 2]
    search.set_params(band_width=2, required=[59], excluded=[0], max_features=4)
    assert search.fit(X, y).get_support(True).tolist() == [2, 3, 58, 59]
    assert search.strategy.initial is None


def test_a_seed_that_could_have_no_effect_is_refused():
    search = fs.EvolutionarySelector(Ridge(), fs.ForwardSelection(), start_from=fs.CorrelationFilter())
    with pytest.raises(ValueError, match="takes `initial`"):
        search.fit(*quantities())
    with pytest.raises(ValueError, match="filter or another ranking"):
        search.set_params(strategy="ga", start_from=VarianceThreshold()).fit(*quantities())
