"""Studies of a user's strategies, loops, models and scorers."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from own_strategies import PBIL, simple_loop
from samples import classes
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.naive_bayes import GaussianNB
from stored import cases, unpacked
from test_study_running import client  # noqa: F401

import deap_fs as fs
from deap_fs._utils.global_generators import global_states

# ruff: noqa: NPY002, F811

pytest_plugins = ["mlflow_fixtures"]
X, y = classes(60, 12)
QUIET = {"random_state": 0, "tracking": False}


def selector(strategy="ga", estimator=None, budget=40, **settings):
    return fs.EvolutionarySelector(estimator or GaussianNB(), strategy, budget, cv=2, **settings)


def timeless(study):
    return study.table.drop(columns=["seconds", "test_seconds", "model_bytes"], errors="ignore")


def logged_horizons(folder):
    """By population size, for the searches in a journal."""
    fits = [json.loads(path.read_text()) for path in Path(folder).glob("*.json")]
    searches = [log["parameters"] for fit in fits for log in fit.get("transcripts", [])]
    return {(each["strategy.population_size"], each.get("strategy.horizon")) for each in searches}


OWN = {"pbil": PBIL(), "loop": fs.Loop(simple_loop)}
SELECTORS = {name: selector(strategy) for name, strategy in OWN.items()}
STUDIES = {
    "assess": lambda **options: fs.assess(SELECTORS["loop"], X, y, cv=2, **options),
    "compare": lambda **options: fs.compare(selector(), OWN, X, y, 2, **options),
    "sweep": lambda **options: fs.sweep(
        SELECTORS["pbil"], {"strategy__rate": [0.1, 0.9]}, X, y, 1, **options
    ),
    "strategies": lambda **options: fs.sweep(selector(), {"strategy": [*OWN.values()]}, X, y, 1, **options),
    "curve": lambda **options: fs.subset_curve(SELECTORS, {"nb": GaussianNB()}, X, y, cv=2, **options),
    "models": lambda **options: fs.compare_models(SELECTORS, X, y, cv=2, **options),
}


@pytest.mark.parametrize("name", STUDIES)
def test_own_algorithms_give_one_table_in_any_process_and_from_a_journal(name):
    serial = STUDIES[name](**QUIET)
    assert set(serial.table["status"]) == {"finished"}
    assert " at 0x" not in serial.to_json()
    spread = STUDIES[name](n_jobs=2, checkpoint="journal", **QUIET)
    assert timeless(spread).equals(timeless(serial))
    assert STUDIES[name](checkpoint="journal", **QUIET).table.equals(spread.table)


def test_own_algorithms_run_on_a_cluster_and_are_logged_by_name(client, store):
    log = fs.MLflowLogger(tracking_uri=store.uri)
    study = STUDIES["strategies"](client=client, random_state=0, tracking=log)
    assert timeless(study).equals(timeless(STUDIES["strategies"](**QUIET)))
    assert study.table["strategy"].tolist() == ["PBIL()", "Loop(function=simple_loop)"]
    assert {run.data.params.get("strategy") for run in store.runs()} >= {"PBIL", "Loop"}


def test_dasks_own_draws_do_not_disturb_a_seeded_loop():
    from dask.sizeof import sizeof

    def disturbed(toolbox):
        assert sizeof(list(range(100)))  # as a worker's heartbeat does, from another thread
        simple_loop(toolbox)

    loops = {"quiet": fs.Loop(simple_loop), "disturbed": fs.Loop(disturbed)}
    table = timeless(fs.compare(selector(), loops, X, y, 2, baselines=False, **QUIET)).set_index("strategy")
    assert table.loc["quiet"].to_numpy().tolist() == table.loc["disturbed"].to_numpy().tolist()


def test_loops_of_one_name_are_told_apart():
    loops = [fs.Loop(lambda toolbox: simple_loop(toolbox)), fs.Loop(lambda toolbox: simple_loop(toolbox))]
    assert fs.sweep(selector(), {"strategy": loops}, X, y, 1, **QUIET).table["strategy"].nunique() == 2


def test_a_journal_refuses_another_strategy_inside_a_loop():
    def run(size):
        model = selector(fs.Loop(simple_loop, fs.GA(size)))
        fs.compare_models({"loop": model}, X, y, cv=2, checkpoint="journal", **QUIET)

    run(10)
    with pytest.raises(ValueError, match="population_size was 10 and is now 12"):
        run(12)


@pytest.mark.parametrize("kind", [fs.GA, PBIL, lambda size: fs.Loop(simple_loop, fs.GA(size))])
def test_compare_ends_each_schedule_with_the_budget(kind):
    horizons = set()

    class Watching(fs.Strategy):
        population_size = 10

        def ask(self, context):
            horizons.add(context.horizon)
            return context.sample(10)

    entries = {"given": kind(4), "by hand": kind(4).set_params(horizon="budget"), "watching": Watching()}
    study = fs.compare(selector(), entries, X, y, 2, baselines=False, **QUIET)
    assert horizons == {3}
    assert study.paired("search_fitness")["given"].equals(study.paired("search_fitness")["by hand"])
    assert entries["given"].horizon is None


def test_a_sweep_sets_horizons_and_assesses_the_model_that_the_user_gets():
    strategies = [fs.GA(4), fs.GA(10), fs.GA(8, horizon=2)]
    study = fs.sweep(selector(), {"strategy": strategies}, X, y, 1, checkpoint="journal", **QUIET)
    winner = study.best_params["strategy"]
    assert logged_horizons("journal") == {
        (4, 9),
        (10, 3),
        (8, 2),
        (winner.population_size, winner.horizon or 60),
    }


def test_a_journal_of_the_release_keeps_its_horizon_for_new_fits():
    folder = unpacked("studies", "sweep")
    cases.studies()["sweep"](folder, repeats=3)
    assert logged_horizons(folder) == {(4, 60), (6, 60)}


def test_assess_leaves_the_horizon_as_the_user_gets_it():
    fs.assess(selector(fs.GA(4)), X, y, cv=2, checkpoint="journal", **QUIET)
    assert logged_horizons("journal") == {(4, 60)}


def test_search_fitness_is_tested_only_within_one_fitness_function():
    entries = {
        "ga": "ga",
        "same": {"strategy": "pso", "penalty": 0.01},
        "dear": {"penalty": 0.9},
        "f1": {"scoring": "f1_macro"},
        "dummy": {"estimator": DummyClassifier()},
        "smooth": {"estimator__var_smoothing": 0.5},
        "first": {"penalty": lambda masks: 0.0 * masks.sum(axis=1)},
        "second": {"penalty": lambda masks: 0.1 * masks.sum(axis=1)},
    }
    study = fs.compare(selector(), entries, X, y, 2, baselines=False, **QUIET)
    tests = study.tests.set_index("measure")
    (pair,) = tests.loc[["search_fitness"], ["first", "second"]].to_numpy()
    assert set(pair) == {"ga", "same"}
    assert len(tests.loc["held_out_score"]) == 28
    assert "The model is GaussianNB or DummyClassifier." in study.summary()


class Jittery(GaussianNB):
    def fit(self, X, y):
        return super().fit(X + np.random.normal(size=X.shape) * random.random(), y)


class OwnSplits:
    def split(self, X, y=None, groups=None):
        rows = np.random.permutation(len(X))
        yield np.sort(rows[:40]), np.sort(rows[40:])

    def get_n_splits(self, X=None, y=None, groups=None):
        return 1


def noisy_accuracy(measured, predicted):
    return accuracy_score(measured, predicted) + random.random() / 10


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (selector(estimator=Jittery(), budget=8), {"repeats": 2}),
        (selector(scoring=make_scorer(noisy_accuracy), budget=8), {"repeats": 2}),
        (selector(budget=8), {"cv": OwnSplits(), "repeats": 2}),
    ],
    ids=["model", "scorer", "splitter"],
)
def test_code_that_draws_from_the_global_generators_repeats_and_leaves_them(model, settings):
    def study(**options):
        random.seed()
        np.random.seed()
        before = global_states()
        found = fs.compare(model, {"ga": fs.GA(4)}, X, y, **settings, **QUIET, **options)
        assert global_states() == before
        assert set(found.table["status"]) == {"finished"}
        return timeless(found)

    assert study().equals(study(n_jobs=2))


def test_a_model_may_run_a_users_searches_in_threads_of_its_own():
    from joblib import parallel_config

    vote = VotingClassifier([(name, clone(model)) for name, model in SELECTORS.items()], n_jobs=2)
    with parallel_config(backend="threading"):
        assert fs.compare_models({"vote": vote}, X, y, cv=2, **QUIET).scores.notna().all()


def test_a_caution_comes_first_in_the_report_and_is_stored():
    study = fs.compare_models({"nb": GaussianNB()}, X, y, cv=2, **QUIET)
    study.facts["caution"] = "The folds leak."
    assert "Caution: The folds leak." in study.report("report.html").read_text()
    assert json.loads(study.to_json())["facts"]["caution"] == "The folds leak."
