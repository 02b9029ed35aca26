"""`subset_curve` and `compare_models`."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import classes, quantities
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.feature_selection import SelectFromModel, SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import deap_fs as fs

FOLDS = KFold(3, shuffle=True, random_state=0)
QUIET = {"tracking": False, "random_state": 0}
BAYES = {"nb": GaussianNB()}


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_a_curve_is_the_cross_validation_of_each_pipeline(scoring):
    X, y = classes()
    models = {"knn": KNeighborsClassifier(), "svm": SVC()}
    curve = fs.subset_curve(SelectKBest(k=1), models, X, y, [1, 3, 12], FOLDS, scoring=scoring, **QUIET)
    expected = {
        (name, k): cross_val_score(make_pipeline(SelectKBest(k=k), model), X, y, cv=FOLDS, scoring=scoring)
        for name, model in models.items()
        for k in (1, 3, 12)
    }
    assert curve.table["held_out_score"].tolist() == pytest.approx(np.concatenate(list(expected.values())))
    assert curve.means["held_out_score"].tolist() == pytest.approx(
        [each.mean() for each in expected.values()]
    )
    assert curve.best.set_index("model")["size"].to_dict() == {
        name: max((1, 3, 12), key=lambda k: expected[name, k].mean()) for name in models
    }
    train = next(FOLDS.split(X))[0]
    largest = curve.table.query("model == 'knn' and size == 12").iloc[0]
    size = len(pickle.dumps(KNeighborsClassifier().fit(X[train], y[train])))
    assert largest["model_bytes"] == pytest.approx(size, rel=0.05)


def test_on_noise_only_a_ranking_from_all_rows_looks_good():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 500)), np.arange(60) % 2
    rankings = {"inside": SelectKBest(), "before": np.argsort(-SelectKBest().fit(X, y).scores_)}
    rankings["frozen"] = FrozenEstimator(SelectKBest().fit(X, y))
    curve = fs.subset_curve(rankings, BAYES, X, y, [15], **QUIET)
    inside, before, frozen = curve.means["held_out_score"]
    assert inside < 0.6 < 0.7 < before == frozen
    assert "optimistic if that was on these rows: before; frozen." in curve.summary()


def test_fronts_single_subsets_and_fewer_repeats_share_a_curve():
    X, y = classes(90, 8)
    rankings = {
        "front": fs.EvolutionarySelector(GaussianNB(), fs.NSGA2(), budget=100, band_width=2),
        "single": make_pipeline(
            fs.CorrelationFilter(6), SelectFromModel(DecisionTreeClassifier(), max_features=2, threshold=0)
        ),
    }
    models = BAYES | {"tree": DecisionTreeClassifier()}
    curve = fs.subset_curve(rankings, models, X, y, [2, 5], 2, repeats=2, fewer_repeats={"tree": 1}, **QUIET)
    assert curve.table.groupby("model").size().to_dict() == {"nb": 12, "tree": 6}
    sizes = curve.table.groupby(["ranking", "step"], dropna=False)["size"].max()
    assert sizes.tolist() == [2, 4, 2]
    assert curve.frequencies.loc[("front", 5)].tolist()[:2] == [1, 1]


def test_thresholds_are_those_of_the_filter():
    X, y = classes(90, 6)
    ranking = fs.ImportanceFilter(0.8, n_repeats=2, n_estimators=5, random_state=0)
    curve = fs.subset_curve(ranking, BAYES, X, y, cv=FOLDS, thresholds=[0.8], **QUIET)
    expected = cross_val_score(make_pipeline(ranking, GaussianNB()), X, y, cv=FOLDS)
    assert curve.table["held_out_score"].tolist() == pytest.approx(expected)


def test_a_wrong_label_is_the_hardest_row_and_one_row_folds_are_pooled():
    X = pd.DataFrame({"a": np.r_[0:10, 100:110], "b": 1.0}, index=[f"s{row}" for row in range(20)])
    y = np.array(["low"] * 10 + ["high"] * 9 + ["low"])
    knn = {"knn": KNeighborsClassifier()}
    curve = fs.subset_curve(["a"], knn, X, y, cv=LeaveOneOut(), **QUIET)
    assert curve.hardest_rows.query("error > 0").to_dict("index") == {"s19": {"target": "low", "error": 1}}
    assert curve.means["held_out_score"].tolist() == pytest.approx([0.95])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sizes": [13]}, "more than the 12"),
        ({"sizes": [1], "thresholds": [0.5]}, "not both"),
        ({"sizes": 5}, "must be a list"),
        ({"thresholds": [0.5]}, "need importances"),
        ({"cv": FOLDS, "repeats": 2}, "same folds in every repeat"),
        ({"fewer_repeats": {"mlp": 1}}, "A name in fewer_repeats"),
        ({"ranking": GaussianNB()}, "neither ranks nor selects"),
        ({"models": BAYES | {"ridge": Ridge()}}, "all classifiers or all regressors"),
    ],
)
def test_a_bad_curve_is_refused(settings, cause):
    X, y = classes()
    with pytest.raises(ValueError, match=cause):
        fs.subset_curve(**{"ranking": fs.CorrelationFilter(), "models": BAYES} | settings, X=X, y=y, **QUIET)


def test_a_failing_ranking_leaves_the_others_and_a_checkpoint_gives_the_same_table():
    X, y = classes()
    rankings = {"good": fs.CorrelationFilter(), "bad": fs.CorrelationFilter(99)}
    first, again = (fs.subset_curve(rankings, BAYES, X, y, [2], 2, checkpoint="kept", **QUIET) for _ in "12")
    assert first.table["status"].tolist() == ["finished"] * 2 + ["failed"] * 2
    assert "In the ranking: ValueError: n_features_to_select=99" in first.summary()
    pd.testing.assert_frame_equal(first.table, again.table)


def test_models_give_the_predictions_and_errors_of_cross_val_predict():
    X, y = quantities()
    frame = pd.DataFrame(X, index=[f"s{row}" for row in range(60)]).add_prefix("c")
    models = {"knn": KNeighborsRegressor(), "few": make_pipeline(SelectKBest(f_regression, k=1), Ridge())}
    models["mean"] = VotingRegressor(list(models.items()))
    study = fs.compare_models(models, frame, y, FOLDS, **QUIET)
    errors = pd.DataFrame(
        {name: cross_val_predict(model, X, y, cv=FOLDS) - y for name, model in models.items()}
    )
    assert study.predictions.loc[frame.index].to_numpy() == pytest.approx(errors.to_numpy() + y[:, None])
    assert study.error_correlations.to_numpy() == pytest.approx(np.corrcoef(errors.T))
    assert study.errors()["rmsep"].tolist() == pytest.approx(np.sqrt((errors**2).mean()).tolist())
    worst = errors["knn"].abs().idxmax()
    assert study.errors([f"s{worst}"]).loc["knn", "max_error"] == pytest.approx(
        errors["knn"].abs().drop(worst).max()
    )
    assert study.frequencies.to_dict("list") == {"few": [1] + [0] * 11}
    assert study.scores["knn"] == pytest.approx(cross_val_score(models["knn"], X, y, cv=FOLDS).mean())
    with pytest.raises(ValueError, match="No held-out row is labelled 'pure'"):
        study.errors(["pure"])


def test_classifiers_give_their_labels():
    X, y = classes()
    y = np.array(["no", "yes"])[y]
    study = fs.compare_models(BAYES, X, y, FOLDS, **QUIET)
    expected = cross_val_predict(GaussianNB(), X, y, cv=FOLDS)
    assert study.predictions["nb"].sort_index().tolist() == expected.tolist()
    assert study.errors().loc["nb", "misses"] == pytest.approx(np.mean(expected != y))


class Wary(RegressorMixin, BaseEstimator):
    """Refuses to predict a row that it was trained on."""

    def fit(self, X, y):
        self.seen_, self.mean_ = set(np.ravel(X)), np.mean(y)
        return self

    def predict(self, X):
        if self.seen_ & set(np.ravel(X)):
            raise ValueError("a replicate leaked")
        return np.full(len(X), self.mean_)


def test_replicates_stay_together_inside_ensembles():
    X, y = (np.tile(part.T, 2).T for part in quantities(24, 3))
    pls = fs.TunedPLSRegression(2)
    members = [
        ("wary", make_pipeline(fs.CorrelationFilter(2), fs.EvolutionarySelector(Wary(), budget=2, cv=2))),
        ("pls", fs.EvolutionarySelector(pls, budget=2, cv=2)),
        ("trained", fs.EvolutionarySelector(Ridge(), budget=2, cv=None)),
        ("plain", pls),
    ]
    models = {"vote": VotingRegressor(members), "stack": StackingRegressor(members, LinearRegression(), cv=2)}
    study = fs.compare_models(models, X, y, 2, np.arange(48) % 24, **QUIET)
    assert study.table["error"].tolist() == [""] * 4
    with pytest.raises(ValueError, match="a replicate leaked"):
        fs.compare_models(models, X, y, 2, **QUIET)
    models = {"vote": VotingRegressor([("loo", fs.EvolutionarySelector(Ridge(), cv=LeaveOneOut()))])}
    with pytest.raises(ValueError, match="ignores groups"):
        fs.compare_models(models, X, y, 2, np.arange(48) % 24, **QUIET)


def test_both_are_drawn_logged_and_loaded():
    X, y, groups = fs.load_tecator()
    models = {"$<b>": make_pipeline(FrozenEstimator(fs.PeakFilter().fit(X)), Ridge()), "ridge": Ridge()}
    with fs.MLflowLogger() as log:
        compared = fs.compare_models(models, X, y, 2, groups, tracking=log)
        curve = fs.subset_curve(fs.CorrelationFilter(), {"$<b>": Ridge()}, X, y, [2, 9], 2, tracking=log)
    assert compared.pictures == ["paired", "predicted", "spectrum"]
    assert compared.plot("spectrum").get_xlim() == (850, 1050)
    assert compared.plot("predicted").get_xlabel() == "measured fat"
    assert curve.plot().lines[0].get_ydata().tolist() == curve.means["held_out_score"].tolist()
    for study in (compared, curve):
        loaded = fs.load_study(study.run_id)
        assert loaded.summary() == study.summary()
        pd.testing.assert_frame_equal(loaded.table, study.table)
        assert "$&lt;b&gt;" in Path(study.report("report.html")).read_text()


def test_a_compared_strategy_may_bring_settings_of_the_estimator():
    model, data = fs.EvolutionarySelector(GaussianNB(), budget=60), classes()
    study = fs.compare(
        model, {"free": "ga", "one": {"strategy": "pso", "max_features": 1}}, *data, 2, **QUIET
    )
    assert study.means.loc["one", "size"] == 1 < study.means.loc["free", "size"]
    with pytest.raises(ValueError, match="keeps equal"):
        fs.compare(model, {"rich": {"budget": 999}}, *data, **QUIET)
