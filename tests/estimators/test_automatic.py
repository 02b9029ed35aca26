import numpy as np
import pandas as pd
import pytest
from own_strategies import PBIL
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, MultiTaskLasso, Ridge
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import GroupKFold, TimeSeriesSplit, cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs
from deap_fs.estimators.automatic import members, rankings
from deap_fs.models.kernel_ridge.sampling import Sampling


def xor(rows=160, columns=10, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, columns))
    return X, np.where(X[:, 2] * X[:, 7] > 0, "same", "other")


def classifier(**settings):
    return fs.AutoSubsetClassifier(**{"budget": 60, "cv": 3, "random_state": 0} | settings)


def regressor(**settings):
    return fs.AutoSubsetRegressor(**{"budget": 60, "cv": 3, "random_state": 0} | settings)


X, y = xor()
NEW_X, NEW_Y = xor(500, seed=1)
FRAME = pd.DataFrame(X, columns=list("abcdefghij"))


@parametrize_with_checks(
    [classifier(budget=20, cv=2), regressor(budget=20, cv=2), fs.BlendClassifier(), fs.BlendRegressor()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_finds_features_that_matter_only_together(kind):
    model = classifier(strategy=kind()).fit(FRAME, y)
    assert model.get_feature_names_out().tolist() == ["c", "h"]
    assert model.score(pd.DataFrame(NEW_X, columns=FRAME.columns), NEW_Y) > 0.9
    assert model.history_.groupby("search")["evaluations"].max().tolist() == [60] * 4
    assert set(model.candidates_["method"]) == {*rankings.RANKINGS, "search"}
    assert sum(model.estimator_.weights_.values()) == pytest.approx(1)


def test_the_model_reads_only_its_features():
    model = classifier().fit(X, y)
    spoilt = np.where(model.support_, NEW_X, np.nan)
    np.testing.assert_array_equal(model.predict_proba(spoilt), model.predict_proba(NEW_X))
    np.testing.assert_array_equal(model.estimator_.predict(model.transform(NEW_X)), model.predict(NEW_X))


def test_the_regressor_beats_a_forest_on_friedmans_problem():
    X, y = make_friedman1(600, 20, noise=1, random_state=0)
    model = regressor().fit(X[:200], y[:200])
    forest = RandomForestRegressor(30, random_state=0).fit(X[:200], y[:200])
    assert model.support_[:5].all()
    assert model.support_.sum() <= 7
    assert model.score(X[200:], y[200:]) > forest.score(X[200:], y[200:]) + 0.1


def test_on_noise_the_probabilities_stay_near_the_classes_frequencies():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(460, 800))
    y = rng.random(460) < 0.3
    model = classifier(max_features=10, cv=5).fit(X[:60], y[:60])
    assert log_loss(y[60:], model.predict_proba(X[60:])) < 0.68
    # The same blend is far too sure of itself if it does not know that its columns were selected.
    alone = fs.BlendClassifier().fit(model.transform(X[:60]), y[:60])
    assert log_loss(y[60:], alone.predict_proba(model.transform(X[60:]))) > 0.8


@pytest.mark.parametrize(
    ("settings", "holds"),
    [
        ({"max_features": 1}, lambda names: len(names) == 1),
        ({"min_features": 6}, lambda names: len(names) >= 6 and {"c", "h"} <= names),
        ({"required": ["a"], "max_features": 3}, lambda names: names == {"a", "c", "h"}),
        ({"required": list("abcdefghij")}, lambda names: len(names) == 10),
        ({"excluded": ["c"]}, lambda names: "c" not in names),
        ({"feature_groups": [["c", "d"]]}, lambda names: names == {"c", "d", "h"}),
        ({"band_width": 3, "min_features": 4, "max_features": 4}, lambda names: len(names) == 4),
        ({"costs": {"h": 1000}, "penalty": 3}, lambda names: "h" not in names),
    ],
)
def test_constraints_hold(settings, holds):
    assert holds(set(classifier(**settings).fit(FRAME, y).get_feature_names_out()))


def test_replicates_do_not_pass_for_skill():
    rng = np.random.default_rng(0)
    groups = np.arange(160) // 4
    X = rng.normal(size=(40, 12))[groups] + 0.01 * rng.normal(size=(160, 12))
    y = rng.normal(size=40)[groups]
    assert regressor().fit(X, y).search_score_ > 0.8
    grouped = regressor().fit(X, y, groups=groups)
    assert grouped.search_score_ < 0.3
    assert grouped.history_["fitness_best"].max() < 0.8


def test_groups_are_routed_to_it():
    with config_context(enable_metadata_routing=True):
        params = {"groups": np.arange(160) // 4}
        scores = cross_validate(classifier(cv=GroupKFold(2)), X, y, cv=GroupKFold(2), params=params)
    assert scores["test_score"].min() > 0.6


def test_folds_in_time_order_see_no_skill_in_random_walks():
    walks = np.random.default_rng(0).normal(size=(200, 8)).cumsum(axis=0)
    assert regressor().fit(walks[:, 1:], walks[:, 0]).search_score_ > 0.6
    assert regressor(cv=TimeSeriesSplit(3)).fit(walks[:, 1:], walks[:, 0]).search_score_ < 0.2


def test_a_balanced_score_makes_it_answer_with_the_rare_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2300, 5))
    y = X[:, 0] + rng.normal(size=2300) > 1.9
    scores = {
        scoring: balanced_accuracy_score(
            y[300:], classifier(scoring=scoring).fit(X[:300], y[:300]).predict(X[300:])
        )
        for scoring in (None, "balanced_accuracy")
    }
    assert scores["balanced_accuracy"] > scores[None] + 0.05


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "f1_macro"])
def test_any_score_can_choose(scoring):
    assert classifier(scoring=scoring).fit(X, y).support_[[2, 7]].all()


def test_a_users_scorer_sees_the_selected_columns():
    def fewest(model, X, y):
        return model.score(X, y) - X.shape[1]

    assert classifier(scoring=fewest).fit(X, y).support_.sum() == 1


def test_text_and_missing_cells_are_taken_and_saved():
    rng = np.random.default_rng(0)
    frame = FRAME.assign(colour=rng.choice(["red", "green", "blue", None], 160))
    target = frame["colour"].map({"red": 3, "green": 0, "blue": -2}).fillna(1) + frame["a"]
    frame.loc[::20, "a"] = np.nan
    model = regressor().fit(frame, target)
    assert model.get_feature_names_out().tolist() == ["a", "colour"]
    assert model.score(frame, target) > 0.95
    fs.save(model, "auto.model")
    new = frame.assign(colour="violet")
    np.testing.assert_array_equal(fs.load("auto.model").predict(new), model.predict(new))
    with pytest.raises(ValueError, match="text in column 'a'"):
        model.predict(frame.assign(a="high"))


def test_sparse_input_gives_the_features_of_dense_input():
    model = classifier().fit(sparse.csr_array(X), y)
    assert model.get_support(indices=True).tolist() == [2, 7]
    assert model.score(sparse.csr_array(NEW_X), NEW_Y) > 0.9


def test_units_do_not_matter():
    target = X[:, 0] + X[:, 1] ** 2
    units = 10.0 ** np.arange(-25, 25, 5)
    plain = regressor().fit(X, target).predict(NEW_X)
    np.testing.assert_allclose(
        regressor().fit(X * units, target * 1e-9).predict(NEW_X * units), plain * 1e-9, atol=1e-11
    )


def test_weights_decide_which_rows_are_followed():
    is_first = np.arange(160) < 80
    target = np.where(is_first, X[:, 0], X[:, 1])
    for column, weights in enumerate([is_first, ~is_first + 0.001]):
        model = regressor().fit(X, target, sample_weight=weights)
        assert model.support_[column]
        assert model.score(NEW_X, NEW_X[:, column]) > 0.95
    with pytest.raises(TypeError, match="does not take 'weights'"):
        regressor().fit(X, target, weights=is_first)


def test_weights_shift_the_probabilities_as_in_logistic_regression():
    labels = X[:, 0] + X[:, 1] > 0
    weights = np.where(labels, 5, 1)
    expected = LogisticRegression().fit(X[:, :1], labels, weights).predict_proba(NEW_X[:, :1])
    model = classifier(excluded=[1]).fit(X, labels, sample_weight=weights)
    assert model.predict_proba(NEW_X)[:, 1].mean() == pytest.approx(expected[:, 1].mean(), abs=0.06)


def test_a_category_of_numbers_reads_the_same_with_and_without_a_missing_cell():
    levels = np.arange(160) % 3
    frame = pd.DataFrame({"x": X[:, 0], "k": pd.Categorical(levels)})
    frame.loc[0, "k"] = np.nan
    target = X[:, 0] + 2 * (levels == 1)
    with config_context(transform_output="pandas"):
        model = regressor().fit(frame, target)
    assert model.score(frame[1:], target[1:]) > 0.99
    assert np.isfinite(model.predict(pd.DataFrame({"x": [1.0], "k": [np.nan]}))).all()


def test_a_wild_cell_does_not_hide_its_column():
    X = np.random.default_rng(0).normal(size=(400, 100))
    target = X[:, :3].sum(axis=1)
    X[5, 0] = 9999
    assert regressor().fit(X[:200], target[:200]).score(X[200:], target[200:]) > 0.9


def test_a_missing_cell_can_be_the_signal():
    is_flagged = X[:, 1] > 0
    table = np.column_stack([X[:, 0], np.where(is_flagged, 1, np.nan), X[:, 2:]])
    target = X[:, 0] + 3 * is_flagged
    assert regressor().fit(table, target).score(table, target) > 0.99


def test_a_model_of_dense_rows_takes_sparse_ones():
    model = regressor().fit(X + 5, X[:, 0])
    np.testing.assert_allclose(model.predict(sparse.csr_array(X + 5)), model.predict(X + 5), atol=1e-6)


@pytest.mark.parametrize("scoring", ["neg_mean_poisson_deviance", "neg_mean_squared_log_error"])
def test_a_score_for_counts_gets_positive_predictions(scoring):
    counts = np.random.default_rng(0).poisson(np.exp(X[:, 0] + 1))
    model = regressor(scoring=scoring).fit(X, counts)
    assert model.support_[0]
    assert model.predict(3 * NEW_X).min() > 0


def test_rows_without_weight_may_hold_placeholders():
    is_known = np.arange(160) % 2 == 0
    target = np.where(is_known, X[:, 0] + X[:, 1], 1e6)
    assert regressor().fit(X, target, sample_weight=is_known).score(NEW_X, NEW_X[:, :2].sum(axis=1)) > 0.99


def test_a_long_table_drops_useless_features():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 40))
    y = X[:, 0] + 0.5 * X[:, 31] * X[:, 32] + 0.6 * (abs(X[:, 33]) > 1) + rng.normal(size=4000)
    support = regressor(cv=5).fit(X, y).support_
    assert support[[0, 31, 32, 33]].all()
    assert support.sum() <= 10


def test_several_outputs_share_one_list():
    Y = np.column_stack([X[:, 0], 1000 * np.abs(X[:, 4])])
    model = regressor().fit(X, Y)
    assert model.get_support(indices=True).tolist() == [0, 4]
    assert model.predict(NEW_X).shape == (500, 2)


def test_threads_and_checkpoints_do_not_change_the_result():
    class Stop(Exception):
        pass

    seen = []

    def interrupt(generation):
        seen.append(generation)
        if len(seen) == 5:
            raise Stop

    expected = classifier(n_jobs=1).fit(X, y)
    with pytest.raises(Stop):
        classifier().fit(X, y, observers=[interrupt], checkpoint="kept")
    for model in (classifier(n_jobs=2).fit(X, y), classifier().fit(X, y, checkpoint="kept")):
        np.testing.assert_array_equal(model.predict_proba(NEW_X), expected.predict_proba(NEW_X))
        assert model.candidates_.equals(expected.candidates_)


@pytest.mark.parametrize(
    "strategy", [PBIL(), "nsga2", "random", "forward", fs.GA(population_size=4)], ids=str
)
def test_other_strategies_drive_it(strategy):
    assert classifier(strategy=strategy).fit(X, y).support_[[2, 7]].all()


def test_a_long_table_keeps_weak_features():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 14))
    y = 3 * X[:, 0] * X[:, 1] + 0.15 * X[:, 2:6].sum(axis=1) + 0.5 * rng.normal(size=len(X))
    assert regressor(budget=20).fit(X, y).support_[:6].all()


def test_a_long_table_adds_boosting(monkeypatch):
    monkeypatch.setattr(members, "MOST_EXACT_ROWS", 200)
    steps = np.floor(3 * NEW_X[:, 0]) % 2 + (NEW_X[:, 1] > 0)
    blend = fs.BlendRegressor().fit(NEW_X[:, :2], steps)
    assert "boosting" in blend.weights_
    fs.save(blend, "blend.model")
    assert fs.load("blend.model").score(X[:, :2], np.floor(3 * X[:, 0]) % 2 + (X[:, 1] > 0)) > 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cv": None}, "cv cannot be None"),
        ({"scoring": "acuracy"}, "unknown"),
        ({"required": ["z"]}, "unknown column 'z'"),
        ({"strategy": fs.GA(initial=[[1] * 10])}, "`initial` has no effect"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        classifier(**settings).fit(FRAME, y)


def centred_problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 30)) + 0.5 * rng.normal(size=(80, 1))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    Y = X[:, :5] @ (rng.normal(size=(5, 2)) * [[8], [4], [3], [2], [1]]) + rng.normal(size=(80, 2))
    return X, Y - Y.mean(axis=0)


def test_forward_selection_is_that_of_refitting_a_ridge():
    X, Y = centred_problem()

    def penalised_error(columns):
        ridge = Ridge(rankings._FORWARD_RIDGE).fit(X[:, columns], Y)
        return np.square(Y - ridge.predict(X[:, columns])).sum() + ridge.alpha * np.square(ridge.coef_).sum()

    chosen = []
    for _ in range(6):
        chosen.append(
            min(set(range(30)) - set(chosen), key=lambda column: penalised_error([*chosen, column]))
        )
    order = rankings.forward_order(X, Y, Sampling.of(80), 6)
    assert order[:6].tolist() == chosen
    assert sorted(order) == list(range(30))


@pytest.mark.parametrize("alpha", [0.5, 2, 4])
def test_the_lassos_order_begins_with_its_support(alpha):
    X, Y = centred_problem()
    support = np.flatnonzero(MultiTaskLasso(alpha).fit(X, Y).coef_.any(axis=0))
    assert set(rankings.lasso_order(X, Y, Sampling.of(80), 10)[: len(support)]) == set(support)
