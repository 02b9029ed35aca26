"""`assess`, `compare` and `sweep`, run in this process."""

import numpy as np
import pandas as pd
import pytest
from samples import classes, quantities
from scipy import stats
from sklearn import model_selection as ms
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import RidgeCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs
from deap_fs.studies.core import statistics

X, y = classes(120, 20)
BOTH = {"ga": fs.GA(), "pso": fs.PSO()}


def selector(budget=100, **settings):
    return fs.EvolutionarySelector(KNeighborsClassifier(), budget=budget, **settings)


def timeless(study):
    return study.table.drop(columns="seconds")


def test_assess_gives_an_interval_a_gap_baselines_and_frequencies():
    cv = ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    found = fs.assess(selector(random_state=0), pd.DataFrame(X).add_prefix("f"), y, cv=cv)
    scores = found.table["held_out_score"]
    half = stats.t.ppf(0.975, 5) * np.sqrt((1 / 6 + 1 / 2) * scores.var())
    assert found.interval == pytest.approx((scores.mean() - half, scores.mean() + half))
    assert found.gap == pytest.approx(found.table["search_score"].mean() - scores.mean())
    assert set(found.frequencies.nlargest(3).index) == {"f0", "f1", "f2"}
    assert 0 < found.stability < 1

    sizes = {"selectkbest__k": np.unique(np.geomspace(1, 20, 12).round()).astype(int)[::-1]}
    by_hand = []
    for train, test in cv.split(X, y):
        order = np.argsort(-SelectKBest(k=1).fit(X[train], y[train]).scores_)
        inner = ms.StratifiedKFold(5, shuffle=True, random_state=0)
        best = max(
            sizes["selectkbest__k"],
            key=lambda k: (
                ms.cross_val_score(KNeighborsClassifier(), X[train][:, order[:k]], y[train], cv=inner)
                .mean()
                .round(12)
            ),
        )
        by_hand.append(
            KNeighborsClassifier()
            .fit(X[train][:, order[:best]], y[train])
            .score(X[test][:, order[:best]], y[test])
        )
    assert found.table["filter_score"].tolist() == pytest.approx(by_hand)


def test_the_permutation_test_tells_signal_from_noise():
    def p_value(target, **settings):
        return fs.assess(selector(30), X, target, cv=3, permutations=19, random_state=0, **settings).p_value

    assert p_value(y) == 0.05
    assert p_value(y, groups=np.arange(120) // 4) == 0.05
    assert p_value(np.arange(120) // 4 % 2, groups=np.arange(120) // 4) > 0.05


def test_compare_pairs_splits_and_seeds_at_equal_budgets():
    study = fs.compare(selector(), BOTH | {"twin": "ga"}, X, y, repeats=4, random_state=0, tracking=False)
    assert study.table["strategy"].tolist() == ["ga", "pso", "twin", "random"] * 4
    assert set(study.table["evaluations"]) == {100}
    assert study.paired()["ga"].equals(study.paired()["twin"])
    assert study.table["seed"].nunique() == 4
    assert (
        study.curves.groupby("fit")["fitness_best_so_far"].max().tolist()
        == study.table["search_fitness"].tolist()
    )
    assert study.winner is None
    assert "cannot tell" in study.summary()
    longer = fs.compare(selector(), BOTH | {"twin": "ga"}, X, y, repeats=5, random_state=0, tracking=False)
    assert timeless(longer)[:16].equals(timeless(study))


def test_a_strategy_against_itself_is_rarely_called_different():
    def called_different(seed):
        strategies = {"a": fs.GA(10), "b": fs.GA(10)}
        settings = {"baselines": False, "paired_seeds": False, "tracking": False}
        tests = fs.compare(
            selector(20, cv=2), strategies, *classes(60, 15, seed=seed), 6, seed, **settings
        ).tests
        (test,) = tests[tests["measure"] == "held_out_score"].itertuples()
        return test.p_holm < 0.05, test.difference != 0

    different, unequal = np.mean([called_different(seed) for seed in range(60)], axis=0)
    assert different <= 0.05
    assert unequal > 0.8


def test_a_planted_difference_is_found():
    strategies = {"informed": fs.GA(), "textbook": fs.GA.textbook()}
    study = fs.compare(
        selector(200, penalty=0.5), strategies, *classes(200, 300), 12, 0, baselines=False, tracking=False
    )
    assert study.winner == "informed"
    assert "informed wins on held-out rows" in study.summary()


def test_the_tests_reduce_to_scipys_when_splits_are_independent():
    scores = pd.DataFrame(np.random.default_rng(0).normal([0, 0.5, 1], size=(15, 3)), columns=list("abc"))
    plain = statistics.paired_tests(scores, overlap=0).sort_values("p_value")
    for test in plain.itertuples():
        reference = stats.ttest_rel(scores[test.first], scores[test.second])
        assert (test.p_value, test.low, test.high) == pytest.approx(
            (reference.pvalue, *reference.confidence_interval())
        )
    assert plain["p_holm"].tolist() == pytest.approx(
        np.maximum.accumulate(plain["p_value"] * [3, 2, 1]).clip(0, 1).tolist()
    )
    corrected = statistics.paired_tests(scores, overlap=3 / 7).loc[plain.index]
    assert (corrected["high"] - corrected["low"]).tolist() == pytest.approx(
        (plain["high"] - plain["low"]) * np.sqrt(1 + 15 * 3 / 7)
    )


def test_ranking_over_data_sets():
    assert statistics.critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)  # Demsar's own example
    strategies = {"ga": fs.GA(), "textbook": fs.GA.textbook()}
    studies = {
        str(seed): fs.compare(selector(), strategies, *classes(120, 100, seed=seed), 3, 0, tracking=False)
        for seed in range(6)
    }
    ranking = fs.rank(studies)
    assert ranking.p_value == pytest.approx(stats.friedmanchisquare(*ranking.table.to_numpy().T).pvalue)
    assert "ga ranks above textbook" in ranking.summary()
    with pytest.raises(ValueError, match="two or more data sets"):
        fs.rank({"0": studies["0"]})


def test_a_fit_that_fails_is_recorded_and_the_rest_go_on():
    study = fs.compare(selector(), {"ga": "ga", "bad": fs.GA(elitism=99)}, X, y, 2, 0, tracking=False)
    assert study.table["status"].tolist() == ["finished", "failed", "finished"] * 2
    assert "2 of 6 fits failed. The first: ValueError: elitism=99" in study.summary()
    with pytest.raises(ValueError, match=r"All 4 fits failed.*min_features=99"):
        fs.compare(selector(min_features=99), {"ga": "ga"}, X, y, 2, tracking=False)


def test_a_sweep_ranks_by_validation_and_never_shows_its_fits_the_winners_test_rows():
    seen = []

    class Spy(GaussianNB):
        def fit(self, X, y):
            seen.append(set(X[:, 0]))
            return super().fit(X, y)

        def predict(self, X):
            seen.append(set(X[:, 0]))
            return super().predict(X)

    model = fs.EvolutionarySelector(Spy(), fs.GA(4), budget=8, cv=2, required=[0])
    space = {
        "strategy__mutation_rate": [0.1, 0.9],
        "max_features": [1, 20],
        "estimator__var_smoothing": [1e-9],
    }
    study = fs.sweep(model, space, X, y, repeats=3, random_state=0, tracking=False)
    assert len(study.table) == 12
    assert study.table["max_features"].dtype == np.int64
    assert study.best_params["max_features"] == 20
    assert (
        study.ranking["validation_score"].iloc[0]
        == study.table.groupby("candidate")["validation_score"].mean().max()
    )
    assert len(seen[-1]) == study.facts["held_out_rows"] == 30
    # Only the winner and its baseline, the required column alone, answer for those rows.
    assert [rows for rows in seen if rows & seen[-1]] == [seen[-1]] * 2
    effects = study.effects.set_index(["parameter", "value"])["effect"]
    assert effects["max_features", "20"] == pytest.approx(-effects["max_features", "1"])
    assert effects["max_features", "20"] > 0


def test_a_sweep_samples_distributions_and_objects_in_a_pipeline():
    pipeline = make_pipeline(selector(50), KNeighborsClassifier())
    space = {
        "evolutionaryselector__penalty": stats.loguniform(0.001, 1),
        "evolutionaryselector__strategy": [fs.GA(), fs.PSO(10)],
    }
    study = fs.sweep(pipeline, space, X, y, 2, 0, samples=10, tracking=False)
    assert study.table["evolutionaryselector__penalty"].nunique() == 10
    assert set(study.table["evolutionaryselector__strategy"]) == {"GA()", "PSO(population_size=10)"}
    assert len(study.effects) == 4 + 2
    assert pipeline.set_params(**study.best_params).fit(X, y).score(X, y) > 0.7


def test_an_adaptive_sweep_prunes_and_resumes():
    def sweep(samples, **options):
        space = {"penalty": stats.loguniform(0.01, 30), "strategy__population_size": [10, 50]}
        return fs.sweep(
            selector(600), space, X, y, 2, 0, samples=samples, adaptive=True, tracking=False, **options
        )

    study = sweep(16)
    pruned = study.table[study.table["status"] == "pruned"]
    assert 0 < len(pruned) < 12
    assert (pruned["evaluations"] < 600).any()
    assert study.best_params["penalty"] < 3
    sweep(9, checkpoint="journal")
    assert timeless(sweep(16, checkpoint="journal")).equals(timeless(study))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fs.sweep(selector(), {"strategy__speed": [1]}, X, y), "not 'speed'"),
        (lambda: fs.sweep(selector(), {"penalty": 0.1}, X, y), "must be a list"),
        (lambda: fs.sweep(selector(), {"penalty": stats.uniform()}, X, y), "number of samples"),
        (lambda: fs.compare(GaussianNB(), BOTH, X, y), "one of our estimators"),
        (lambda: fs.compare(selector(), BOTH, X, y[:9]), "but y has 9"),
        (lambda: fs.compare(selector(), BOTH, X, y, jobs=2), "argument 'jobs'"),
        (lambda: fs.assess(selector(), X, y, cv=None), "holds no rows out"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(call, message, tmp_path):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
    assert not list(tmp_path.iterdir())


def test_networks_are_studied_like_subsets():
    network, (data, target) = fs.EvolvedMLPRegressor(3, budget=2000), quantities(80, 4)
    cv = ms.KFold(3)
    found = fs.assess(network, data, target, cv=cv, random_state=0)
    assert min(found.held_out_score, *found.baselines.values()) > 0.8
    linear = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13)))
    residuals = ms.cross_val_predict(linear, data, target, cv=cv) - target
    assert found.errors["linear"] == pytest.approx(np.sqrt(np.mean(residuals**2)))

    study = fs.compare(network, BOTH, data, target, repeats=3, random_state=0, tracking=False)
    assert study.table["evaluations"].tolist() == [2000, 2000, 2000, 0] * 3
    assert set(study.means.index) == {"ga", "pso", "random", "backpropagation"}
    assert study.means.index[-1] == "random"
    swept = fs.sweep(
        network,
        {"hidden_layer_sizes": [(2,), (3, 2)], "penalty": [1e-4, 50]},
        data,
        target,
        1,
        0,
        tracking=False,
    )
    assert swept.best_params["penalty"] == 1e-4
    assert isinstance(swept.best_params["hidden_layer_sizes"], tuple)
