"""Searches of joint genomes in MLflow, in reruns and in studies."""

import pickle

import numpy as np
import pytest
from deap import algorithms
from sklearn.svm import SVC

import deap_fs as fs

pytest_plugins = ["mlflow_fixtures"]

SPACE = fs.Joint(
    mask=fs.Masks(30),
    rate=fs.Reals(1, 0, 1),
    n=fs.Integers(2, 0, 9),
    model=fs.Choice([None, SVC(C=2), (1, 2)]),
)


def score(genomes):
    parts = SPACE.split(genomes)
    is_svc = [isinstance(model, SVC) for model in parts["model"]]
    return (
        parts["mask"] @ np.sin(np.arange(30))
        + parts["rate"][:, 0]
        + parts["n"].sum(axis=1)
        + 9 * np.array(is_svc)
    )


PROBLEM = fs.Objective(score, SPACE)


def nudge(genomes, space, rng):
    genomes += rng.integers(-1, 2, genomes.shape)


@pytest.fixture
def log(store):
    return fs.MLflowLogger("mixed", store.uri, plot=False)


def test_a_run_has_each_parts_statistics_operators_and_best_value(store, log):
    result = fs.run(
        fs.make_toolbox(PROBLEM, fs.GA(20, mutation={"mask": "swap"}), seed=0), 200, observers=[log]
    )
    run = store.run(log.run_id)
    assert run.data.metrics["n.diversity"] == result.records[-1]["n.diversity"]
    assert run.data.metrics["mask.size_best"] == SPACE.split(result.best)["mask"].sum()
    assert all(
        name in run.data.params["strategy.mutation"] for name in ("swap", "gaussian", "creep", "resample")
    )
    parts = store.json(log.run_id, "best.json")["parts"]
    assert parts["model"] == "SVC(C=2)"
    assert parts["n"] == SPACE.split(result.best)["n"].tolist()


def test_deaps_loop_logs_the_parts_too(store, log):
    toolbox = fs.make_toolbox(PROBLEM, seed=0)
    with log:
        algorithms.eaSimple(toolbox.population(n=20), toolbox, 0.7, 0.4, 5, stats=log, verbose=False)
    (run,) = store.runs("mixed")
    assert len(store.series(run.info.run_id, "model.diversity")) == 6
    assert "n: creep(strength=1.0, scale=0.5)" in str(run.data.params)
    assert "strategy.mutation_rate" in run.data.params


@pytest.mark.parametrize(
    "strategy",
    [
        fs.GA(20, mutation_rate={"n": (0.9, 0.1)}, mutation_strength={"mask": (4, 1)}),
        fs.PSO(20, inertia={"n": 0.1}),
    ],
    ids=["GA", "PSO"],
)
def test_a_run_is_run_again(log, strategy):
    first = fs.run(fs.make_toolbox(PROBLEM, strategy, seed=0), 200, observers=[log])
    again = fs.rerun(log.run_id, PROBLEM, tracking_uri=log.tracking_uri)
    assert np.array_equal(again.best, first.best)
    assert again.records[-1]["fitness_mean"] == first.records[-1]["fitness_mean"]


def test_a_rerun_asks_for_the_users_function_of_a_part(log):
    toolbox = fs.make_toolbox(PROBLEM, fs.GA(20, mutation={"n": nudge}), seed=0)
    toolbox.register("mate", fs.Crossover({"n": "uniform"}, toolbox, spread={"rate": 1.1}))
    first = fs.run(toolbox, 200, observers=[log])
    with pytest.raises(ValueError, match="'strategy__mutation__2__1': nudge"):
        fs.rerun(log.run_id, PROBLEM, tracking_uri=log.tracking_uri)
    again = fs.rerun(
        log.run_id, PROBLEM, tracking_uri=log.tracking_uri, code={"strategy__mutation__2__1": nudge}
    )
    assert again.records[-1]["fitness_mean"] == first.records[-1]["fitness_mean"]


@pytest.mark.parametrize("strategy", ["ga", "pso"])
def test_a_pickled_toolbox_goes_on_as_the_original(strategy):
    toolbox = fs.make_toolbox(fs.Objective(row_sums, SPACE), strategy, seed=0)
    list(fs.evolve(toolbox, 100))
    twin = pickle.loads(pickle.dumps(toolbox))
    last, twins_last = (list(fs.evolve(each, 300))[-1] for each in (toolbox, twin))
    assert np.array_equal(last.population, twins_last.population)


def row_sums(genomes):
    return genomes.sum(axis=1)


def test_studies_take_joint_problems(tmp_path):
    strategies = {"GA": fs.GA(20, mutation={"n": nudge}), "PSO": fs.PSO(20), "random": fs.RandomSearch(20)}
    settings = {
        "seeds": 3,
        "budget": 400,
        "random_state": 0,
        "checkpoint": tmp_path / "study",
        "tracking": False,
    }
    table = fs.benchmark({"mixed": PROBLEM}, strategies, **settings).table
    means = table.groupby("strategy")["fitness"].mean()
    assert min(means["GA"], means["PSO"]) > means["random"]
    assert fs.benchmark({"mixed": PROBLEM}, strategies, **settings).table.equals(table)

    frozen = dict.fromkeys(SPACE.parts, 0.0)
    grid = {"mutation_rate": [frozen, {"mask": 0.9}], "crossover_rate": [0.0]}
    assert fs.sweep(PROBLEM, grid, budget=400, repeats=2, random_state=0, tracking=False).best_params[
        "mutation_rate"
    ] == {"mask": 0.9}
