"""How `benchmark` runs its searches. Its statistics have tests of their own."""

import random

import numpy as np
import pandas as pd
import pytest
from deap import algorithms
from distributed import Client, LocalCluster
from own_strategies import PBIL, simple_loop
from samples import classes
from sklearn.naive_bayes import GaussianNB

import deap_fs as fs

pytest_plugins = ["mlflow_fixtures"]
QUIET = {"tracking": False, "random_state": 0}


def ones():
    return fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(60))


def sphere(centre=0.0):
    return fs.Objective(lambda x: ((x - centre) ** 2).sum(axis=1), fs.Reals(4, -5, 5), minimize=True)


def subsets():
    return fs.FeatureSubset(GaussianNB(), *classes(60, 12))


def counted(calls):
    def function(bits):
        calls.append(len(bits))
        return bits.sum(axis=1)

    return fs.Objective(function, fs.Bits(60))


def without_times(study):
    return study.table.drop(columns="seconds")


def test_each_row_is_the_search_that_its_seed_gives():
    problems = {"ones": ones(), "sphere": sphere(), "subsets": subsets()}
    strategies = {"GA": fs.GA(horizon="budget"), "PSO": fs.PSO(10, horizon=7)}
    budgets = {"ones": 130, "sphere": 270, "subsets": 90}
    study = fs.benchmark(problems, strategies, seeds=3, budget=budgets, **QUIET)
    assert list(study.table)[:6] == ["problem", "strategy", "seed", "fitness", "evaluations", "seconds"]
    assert study.table.groupby("seed").size().tolist() == [6, 6, 6]
    for row in study.table.itertuples():
        toolbox = fs.make_toolbox(problems[row.problem], strategies[row.strategy], row.seed)
        result = fs.run(toolbox, budgets[row.problem])
        assert (row.fitness, row.evaluations) == (result.fitness, budgets[row.problem])
        curve = study.curves[study.curves["fit"] == row.Index]
        steps = result.history.drop_duplicates("fitness_best_so_far")
        assert set(curve["evaluations"]) == {*steps["evaluations"], row.evaluations}


def test_users_strategies_and_loops_get_the_same_budget_and_repeat():
    calls = []
    strategies = {"PBIL": PBIL(rate=0.3), "loop": fs.Loop(simple_loop)}
    state = random.getstate()
    first = fs.benchmark(counted(calls), strategies, seeds=[4, 9], budget=110, **QUIET)
    assert sum(calls) == 4 * 110
    assert random.getstate() == state
    assert first.table["seed"].tolist() == [4, 4, 9, 9]
    second = fs.benchmark(counted(calls), strategies, seeds=[4, 9], budget=110, **QUIET)
    pd.testing.assert_frame_equal(without_times(first), without_times(second))
    algorithms = {name: each["problem"] for name, each in first.facts["algorithms"].items()}
    assert algorithms["PBIL"] == "PBIL(population_size=20, rate=0.3)"
    assert "mate=cxTwoPoint" in algorithms["loop"]


def test_no_search_gains_from_the_scores_of_another():
    problem = subsets()
    scored = []
    compute = problem._scores._compute
    problem._scores._compute = lambda masks, codes: scored.append(len(masks)) or compute(masks, codes)
    fs.benchmark(problem, {"one": fs.GA()}, seeds=[0], budget=100, **QUIET)
    alone = sum(scored)
    fs.benchmark(problem, {"one": fs.GA(), "same": fs.GA()}, seeds=[0], budget=100, **QUIET)
    assert sum(scored) == 3 * alone > 0


def test_workers_and_a_cluster_give_the_same_table():
    X, y = classes(60, 5)
    problems = {"ones": ones(), "subsets": subsets(), "network": fs.NetworkWeights(X, y, "classification")}
    loop = fs.Loop(lambda box: algorithms.eaSimple(box.population(n=20), box, 0.6, 0.4, 99, verbose=False))
    arguments = (problems, {"GA": "ga", "loop": loop})
    expected = without_times(fs.benchmark(*arguments, 2, 150, **QUIET))
    assert set(expected["status"]) == {"finished"}
    pd.testing.assert_frame_equal(
        without_times(fs.benchmark(*arguments, 2, 150, n_jobs=2, **QUIET)), expected
    )
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster, Client(cluster) as client:
        spread = fs.benchmark(*arguments, 2, 150, client=client, **QUIET)
    pd.testing.assert_frame_equal(without_times(spread), expected)


def test_a_checkpoint_takes_more_seeds_problems_and_strategies():
    calls = []
    fs.benchmark({"ones": counted(calls)}, {"GA": "ga"}, 3, 500, checkpoint="journal", **QUIET)
    calls.clear()
    arguments = {"ones": counted(calls), "sphere": sphere()}, {"GA": "ga", "PSO": "pso"}, 4, 500
    resumed = fs.benchmark(*arguments, checkpoint="journal", tracking=False)
    assert 5 * 500 <= sum(calls) < 5 * 500 + 20
    pd.testing.assert_frame_equal(without_times(resumed), without_times(fs.benchmark(*arguments, **QUIET)))


def test_a_checkpoint_refuses_another_objective_budget_or_setting():
    fs.benchmark(sphere(), {"GA": "ga"}, 2, 200, checkpoint="journal", **QUIET)
    fs.benchmark(sphere(), {"GA": "ga"}, 2, 200, checkpoint="journal", **QUIET)
    for problem, strategy, budget, cause in [
        (sphere(0.5), "ga", 200, "had the fitness"),
        (sphere(), "ga", 300, "budget.problem was 200"),
        (sphere(), fs.GA(20), 200, "population_size"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fs.benchmark(problem, {"GA": strategy}, 2, budget, checkpoint="journal", **QUIET)


def test_a_checkpoint_refuses_an_algorithm_that_was_edited(monkeypatch):
    for _ in range(2):
        fs.benchmark(ones(), {"mine": PBIL()}, 2, 200, checkpoint="journal", **QUIET)
    monkeypatch.setattr(PBIL, "tell", lambda *_: None)
    with pytest.raises(ValueError, match="takes another course"):
        fs.benchmark(ones(), {"mine": PBIL()}, 2, 200, checkpoint="journal", **QUIET)


def test_a_search_that_fails_is_recorded_and_the_others_go_on():
    study = fs.benchmark(ones(), {"GA": "ga", "broken": PBIL(rate=None)}, 2, 100, **QUIET)
    failed = study.table[study.table["strategy"] == "broken"]
    assert set(failed["status"]) == {"failed"}
    assert failed["fitness"].isna().all()
    assert "TypeError" in study.summary()


def test_a_study_comes_back_from_mlflow(store):
    study = fs.benchmark({"sphere": sphere()}, {"GA": "ga", "PSO": "pso"}, 2, 120, optimum=0, target=0.1)
    loaded = fs.load_study(study.run_id)
    assert isinstance(loaded, fs.Benchmark)
    pd.testing.assert_frame_equal(loaded.table, study.table)
    assert loaded.summary() == study.summary()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"problems": {}}, "must map names to problems"),
        ({"problems": {"f": np.sum}}, "must be a Problem"),
        ({"strategies": ["ga"]}, "must map names to strategies"),
        ({"strategies": {1: "ga", "1": "pso"}}, "read the same"),
        ({"strategies": {"cma": "cmaes"}}, "'cma' cannot search 'ones'"),
        ({"seeds": 0}, "seeds"),
        ({"seeds": [1, 1]}, "different seeds"),
        ({"budget": {"other": 10}}, "'other', which is not one of the problems"),
        ({"budget": {}}, "The budget of 'ones'"),
        ({"target": np.nan}, "The target of 'ones'"),
    ],
)
def test_bad_arguments_are_refused_before_any_evaluation(change, cause):
    calls = []
    arguments = {"problems": {"ones": counted(calls)}, "strategies": {"GA": "ga"}} | change
    with pytest.raises((ValueError, TypeError), match=cause):
        fs.benchmark(**arguments, **QUIET)
    assert not calls


def test_several_objectives_are_refused():
    problem = fs.Objective(lambda x: x, fs.Reals(2, 0, 1), minimize=[True, True])
    with pytest.raises(ValueError, match="several objectives"):
        fs.benchmark(problem, {"NSGA2": "nsga2"}, **QUIET)


def test_the_tables_say_if_a_strategy_has_left_some_of_its_budget():
    def short(toolbox):
        toolbox.map(toolbox.evaluate, toolbox.population(n=25))

    study = fs.benchmark({"ones": ones()}, {"GA": "ga", "short": fs.Loop(short)}, 2, 100, **QUIET)
    for text in (study.summary(), study.to_markdown(), study.to_markdown("tests")):
        assert "short ended 2 runs early, after 25% of the budget on average." in text
        assert "GA ended" not in text
