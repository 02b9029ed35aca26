"""Plain functions: of one genome or many, to minimise, and with several objectives."""

import numpy as np
import pytest
from deap import benchmarks, tools
from deap.benchmarks import binary
from deap.benchmarks.tools import hypervolume
from samples import course, ones, search

import deap_fs as fs

SPACE = fs.Reals(4, -5, 5)


def sphere(x):
    return (x**2).sum(axis=1)


def test_minimising_is_maximising_the_negative_but_shows_the_users_own_values(kind):
    lower = search(fs.Objective(sphere, SPACE, minimize=True), kind(), 1000)
    higher = search(fs.Objective(lambda x: -sphere(x), SPACE), kind(), 1000)
    assert lower.best.tolist() == higher.best.tolist()
    assert lower.fitness == lower.score == sphere(lower.best[None])[0] > 0
    for name in ("best_so_far", "best", "mean", "median", "worst"):
        assert lower.history[f"fitness_{name}"].tolist() == (-higher.history[f"fitness_{name}"]).tolist()


def test_rules_observers_and_checkpoints_go_by_the_users_sign():
    problem = fs.Objective(sphere, SPACE, minimize=True)
    seen = []
    result = search(problem, "ga", 5000, target=0.01, observers=[seen.append])
    assert result.stop_reason == "target"
    assert result.fitness <= 0.01 < result.history["fitness_best_so_far"].iloc[-2]
    last = seen[-1]
    assert last.population_fitness.tolist() == sphere(last.population).tolist()
    assert tools.selBest(last.individuals(), 1)[0].fitness.values == (result.fitness,)
    assert search(problem, "ga", 1000, patience=8).stop_reason == "budget"
    search(problem, "ga", 130, checkpoint="search.npz")
    assert course(search(problem, "ga", checkpoint="search.npz")) == course(search(problem, "ga"))


def test_deaps_benchmarks_are_taken_as_they_are():
    x = np.random.default_rng(0).uniform(-5, 5, (3, 4))
    problem = fs.Objective(benchmarks.rastrigin, SPACE, minimize=True, vectorized=False)
    assert problem.fitness(x).tolist() == pytest.approx([benchmarks.rastrigin(row)[0] for row in x.tolist()])
    assert problem.fitness([[9, 0, 0, 0]]).tolist() == [np.inf]
    road = fs.Objective(lambda bits: binary.royal_road1(bits, 2), fs.Bits(6), vectorized=False)
    assert road.fitness([[1, 1, 0, 1, 1, 1]]).tolist() == [4]
    with pytest.raises(ValueError, match="vectorized=False"):
        search(fs.Objective(benchmarks.sphere, SPACE), "ga")


@pytest.mark.parametrize("decorated", [False, True])
def test_nsga2_finds_the_front_of_zdt1(decorated):
    problem = fs.Objective(benchmarks.zdt1, fs.Reals(10, 0, 1), True, vectorized=False, reference=[11, 11])
    toolbox = fs.make_toolbox(problem, fs.NSGA2(), seed=0)
    if decorated:
        toolbox.decorate("evaluate", lambda evaluate: lambda individual: evaluate(individual))
    seen = []
    result = fs.run(toolbox, 10_000, observers=[seen.append])
    first, second = result.front.objectives.T
    assert np.median(np.abs(second - (1 - np.sqrt(first)))) < 0.01
    assert np.ptp(first) > 0.98
    assert benchmarks.zdt1(result.front.genomes[7]) == tuple(result.front.objectives[7])
    volumes = result.history["hypervolume"]
    assert volumes.is_monotonic_increasing
    assert volumes.iloc[-1] == pytest.approx(120 + 2 / 3, abs=0.02)  # the known optimum
    assert volumes.iloc[0] == pytest.approx(hypervolume(seen[0].individuals(), [11, 11]))


def test_three_objectives_with_mixed_directions_over_bits():
    def objectives(bits):
        return np.c_[ones(bits[:, :4]), ones(bits), ones(bits[:, 2:6])]

    problem = fs.Objective(objectives, fs.Bits(8), minimize=[False, True, False])
    search(problem, fs.NSGA2(20), 50, checkpoint="search.npz")
    result = search(problem, fs.NSGA2(20), 3000, checkpoint="search.npz")
    assert course(result) == course(search(problem, fs.NSGA2(20), 3000))
    every = np.unique(objectives((np.arange(256)[:, None] >> np.arange(8)) & 1), axis=0) * [1, -1, 1]
    is_beaten = ((every[:, None] <= every).all(axis=2) & (every[:, None] < every).any(axis=2)).any(axis=1)
    assert sorted(result.front.objectives.tolist()) == sorted((every[~is_beaten] * [1, -1, 1]).tolist())
    assert result.fitness == 4


def test_a_minimised_score_trades_against_size():
    problem = fs.Objective(lambda bits: 10 - ones(bits[:, :3]), fs.Bits(6), minimize=True)
    result = search(problem, fs.NSGA2(10, pick="fitness"), 500)
    assert result.front.objectives.tolist() == [[10, 0], [9, 1], [8, 2], [7, 3]]
    assert result.fitness == 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: search(fs.Objective(lambda x: x[:, :2], SPACE), "ga"), "use the strategy NSGA2"),
        (lambda: search(fs.Objective(lambda x: x[:, :2], SPACE, [True] * 3), "nsga2"), "2 objective.*not 3"),
        (lambda: search(fs.Objective(lambda x: x[:, :2], SPACE, reference=[1]), "nsga2"), "reference must"),
        (lambda: fs.Objective(sphere, SPACE, minimize="yes"), "minimize must be"),
    ],
)
def test_objectives_that_do_not_add_up_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
