import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from samples import classes, python, quantities
from sklearn import model_selection as ms
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs

X, y = classes()
FRAME = pd.DataFrame(X, columns=list("abcdefghijkl"))
GROUPS = np.arange(80) % 8


def selector(estimator=None, **settings):
    return fs.EvolutionarySelector(
        estimator or KNeighborsClassifier(), **{"budget": 200, "random_state": 0} | settings
    )


@parametrize_with_checks(
    [
        selector(KNeighborsClassifier(3), cv=2),
        selector(KNeighborsRegressor(3), strategy="pso", cv=2),
        selector(LogisticRegression(), cv=2, budget=6),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_selects_by_name_and_predicts_with_the_subset(kind):
    fitted = selector(strategy=kind()).set_output(transform="pandas").fit(FRAME, y)
    reduced = fitted.transform(FRAME)
    assert {"a", "b", "c"} <= set(reduced.columns) == set(fitted.get_feature_names_out())
    assert (fitted.predict(FRAME) == KNeighborsClassifier().fit(reduced, y).predict(reduced)).all()
    cv = ms.StratifiedKFold(5, shuffle=True, random_state=0)
    assert fitted.search_score_ == pytest.approx(
        ms.cross_val_score(KNeighborsClassifier(), reduced, y, cv=cv).mean()
    )
    assert fitted.history_["evaluations"].iloc[-1] == 200
    for method in (fitted.transform, fitted.predict):
        with pytest.raises(ValueError, match="same order"):
            method(FRAME.iloc[:, ::-1])


def test_it_works_in_a_pipeline_and_under_auc():
    assert ms.cross_val_score(selector(), X, y, scoring="roc_auc").mean() > 0.8
    holed = np.where(np.eye(80, 12), np.nan, X)
    pipeline = make_pipeline(
        selector(make_pipeline(SimpleImputer(), KNeighborsClassifier())), SimpleImputer(), GaussianNB()
    )
    assert ms.cross_val_score(pipeline, holed, y, error_score="raise").mean() > 0.7


@pytest.mark.parametrize("strategy", ["ga", fs.GA()])
def test_a_strategys_settings_reach_the_run(strategy):
    def sizes(fitted):
        return fitted.history_["size_mean"].tolist()

    grid = ms.GridSearchCV(selector(strategy=strategy), {"strategy__mutation_rate": [0.05]}, cv=2).fit(X, y)
    direct = selector(strategy=strategy).set_params(strategy__mutation_rate=0.05).fit(X, y)
    assert sizes(grid.best_estimator_) == sizes(direct) != sizes(selector(strategy=strategy).fit(X, y))


def test_metadata_is_routed_through_a_pipeline():
    weights, cv = np.random.default_rng(0).uniform(0, 2, 80) ** 3, ms.GroupKFold(4)
    plain = selector(GaussianNB(), cv=cv, budget=30).fit(X, y, groups=GROUPS, sample_weight=weights)
    assert (
        plain.search_score_ != selector(GaussianNB(), cv=cv, budget=30).fit(X, y, groups=GROUPS).search_score_
    )
    with sklearn.config_context(enable_metadata_routing=True):
        routed = make_pipeline(selector(GaussianNB().set_fit_request(sample_weight=True), cv=cv, budget=30))
        assert routed.fit(X, y, groups=GROUPS, sample_weight=weights)[0].search_score_ == plain.search_score_
        with pytest.raises(UnsetMetadataPassedError):
            selector(GaussianNB().set_fit_request(sample_weight=None)).fit(X, y, sample_weight=weights)
        grouped = make_pipeline(selector(), GaussianNB()).fit(X, y, groups=GROUPS)[0]
    assert grouped.search_score_ == selector().fit(X, y, groups=GROUPS).search_score_


def test_a_pickle_holds_no_training_data_and_predicts_in_a_new_process(kind):
    data, labels = classes(3000, 40)
    fitted = selector(GaussianNB(), strategy=kind(), budget=10).fit(data, labels)
    # What describes the training rows for the test of outliers grows with the columns alone.
    domain_size = len(pickle.dumps(fitted.domain_))
    assert domain_size < 8000
    assert Path("model").write_bytes(pickle.dumps(fitted)) - domain_size < 8000
    np.save("rows", data[:30])
    loaded = python(
        "import pickle, numpy; print(pickle.load(open('model', 'rb')).predict(numpy.load('rows.npy')))"
    )
    assert loaded.strip() == str(fitted.predict(data[:30]))


def test_several_searches_keep_what_they_agree_on_within_the_limits():
    fitted = selector(n_searches=6, max_features=4).fit(*classes(150, 40))
    assert fitted.history_["search"].nunique() == 6
    assert fitted.support_[:3].all()
    assert fitted.support_.sum() <= 4
    assert fitted.frequencies_[fitted.support_].min() >= fitted.frequencies_[~fitted.support_].max() > 0


@pytest.mark.parametrize("model", [selector(), make_pipeline(selector(), KNeighborsClassifier())])
def test_assess_is_nested_cross_validation(model):
    cv = ms.KFold(3)
    found = fs.assess(model, X, y, cv=cv)
    assert found.table["held_out_score"].tolist() == pytest.approx(ms.cross_val_score(model, X, y, cv=cv))
    assert found.held_out_score == pytest.approx(found.table["held_out_score"].mean())
    assert found.all_features_score == pytest.approx(
        ms.cross_val_score(KNeighborsClassifier(), X, y, cv=cv).mean()
    )
    assert f"{found.held_out_score:.4g}" in found.summary()


def test_noise_scores_near_chance_on_held_out_rows(kind):
    rng = np.random.default_rng(0)
    found = fs.assess(
        selector(strategy=kind(), budget=1000), rng.normal(size=(60, 500)), np.arange(60) % 2, random_state=0
    )
    assert found.search_score > 0.85
    assert abs(found.held_out_score - 0.5) < 0.17


def test_assess_keeps_replicates_together_inside_and_out():
    rng, groups = np.random.default_rng(0), np.arange(120) // 6
    data, target = (
        rng.normal(size=(20, 10))[groups] + rng.normal(size=(120, 10)) / 100,
        rng.normal(size=20)[groups],
    )
    model = selector(KNeighborsRegressor(1), budget=50)
    assert fs.assess(model, data, target, random_state=0).held_out_score > 0.9
    grouped = fs.assess(model, data, target, groups=groups, random_state=0)
    assert grouped.held_out_score < 0.3
    assert grouped.search_score < 0.9


def test_assess_pools_under_leave_one_out():
    data, target = quantities(15, 4)
    model = selector(KNeighborsRegressor(2), cv=2, scoring="neg_root_mean_squared_error")
    errors = ms.cross_val_predict(model, data, target, cv=ms.LeaveOneOut()) - target
    assert fs.assess(model, data, target, cv=ms.LeaveOneOut()).held_out_score == pytest.approx(
        -np.sqrt(np.mean(errors**2))
    )
