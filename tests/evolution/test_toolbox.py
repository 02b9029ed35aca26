"""The toolbox under DEAP's own loops and operators."""

import copy
import multiprocessing
import pickle
import random
from array import array
from pathlib import Path

import numpy as np
import pytest
from deap import algorithms, base, creator, tools
from samples import course, knn_problem, ones, python

import deap_fs as fs

LOOPS = {
    "eaSimple": lambda tb, **kw: algorithms.eaSimple(tb.population(n=20), tb, 0.6, 0.3, 8, **kw),
    "eaMuPlusLambda": lambda tb, **kw: algorithms.eaMuPlusLambda(
        tb.population(n=20), tb, 20, 30, 0.6, 0.3, 8, **kw
    ),
    "eaMuCommaLambda": lambda tb, **kw: algorithms.eaMuCommaLambda(
        tb.population(n=20), tb, 20, 30, 0.6, 0.3, 8, **kw
    ),
    "eaGenerateUpdate": lambda tb, **kw: algorithms.eaGenerateUpdate(tb, 8, **kw),
}


def run_loop(name, toolbox, **settings):
    random.seed(0)
    return fs.run(toolbox, 200) if name == "run" else LOOPS[name](toolbox, verbose=False, **settings)


def counted(calls):
    def decorate(function):
        def wrapper(*arguments, **keywords):
            calls.append(arguments)
            return function(*arguments, **keywords)

        return wrapper

    return decorate


def test_a_strategy_registers_only_its_own_slots():
    toolbox = fs.make_toolbox(knn_problem(), fs.GA(), seed=0)
    toolbox.register("mine", print)
    assert type(toolbox) is base.Toolbox
    assert not hasattr(toolbox, "move")
    fs.register(toolbox, knn_problem(), fs.PSO(), seed=0)
    assert [hasattr(toolbox, name) for name in ("move", "mine", "mate", "mutate", "select")] == [
        True,
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize("loop", LOOPS)
def test_deaps_loops_improve_and_call_the_problem_once_a_generation(loop):
    batches, fame = [], tools.HallOfFame(3)
    problem = fs.Objective(lambda genomes: batches.append(len(genomes)) or ones(genomes), fs.Bits(40))
    statistics = tools.Statistics(lambda individual: individual.fitness.values[0])
    statistics.register("mean", np.mean)
    _, logbook = run_loop(loop, fs.make_toolbox(problem, seed=0), stats=statistics, halloffame=fame)
    assert batches == logbook.select("nevals")
    assert logbook[-1]["mean"] > logbook[0]["mean"] + 3
    assert all(individual.fitness.values == (sum(individual),) for individual in fame)


def test_ea_generate_update_takes_the_same_course_as_run(kind):
    ours = fs.run(fs.make_toolbox(knn_problem(), kind(), seed=3), generations=8)
    fame = tools.HallOfFame(1)
    run_loop("eaGenerateUpdate", fs.make_toolbox(knn_problem(), kind(), seed=3), halloffame=fame)
    assert (list(fame[0]), fame[0].fitness.values) == (ours.best.tolist(), (ours.fitness,))


@pytest.mark.parametrize(
    "slot", ["individual", "population", "evaluate", "map", "generate", "update", "operators"]
)
def test_a_decorated_slot_runs_and_the_search_still_works(kind, slot):
    toolbox = fs.make_toolbox(fs.Objective(ones, fs.Bits(30)), kind(), seed=0)
    names = [slot] if slot != "operators" else ["move"] if kind is fs.PSO else ["mate", "mutate", "select"]
    calls = {name: [] for name in names}
    for name in names:
        toolbox.decorate(name, counted(calls[name]))
    result = fs.run(toolbox, 1020)
    assert all(calls.values())
    assert (result.evaluations, result.fitness) == (1020, 30)


@pytest.mark.parametrize("loop", [*LOOPS, "run"])
def test_delta_penalty_is_honoured(loop):
    handed = []
    toolbox = fs.make_toolbox(
        fs.Objective(lambda genomes: handed.extend(genomes) or ones(genomes), fs.Bits(20)), seed=0
    )
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda individual: not individual[0], -1.0))
    run_loop(loop, toolbox)
    assert handed
    assert not np.array(handed)[:, 0].any()


@pytest.mark.parametrize("loop", [*LOOPS, "run"])
def test_a_replaced_mutate_is_what_runs(loop):
    def fill(individual):
        individual[:] = array("b", [1] * 60)
        return (individual,)

    best = []
    toolbox = fs.make_toolbox(
        fs.Objective(lambda genomes: best.append(ones(genomes).max()) or ones(genomes), fs.Bits(60)), seed=0
    )
    toolbox.register("mutate", fill)
    run_loop(loop, toolbox)
    assert best[0] < best[1] == 60


def test_keywords_added_to_our_operator_take_effect():
    def history(strategy, **keywords):
        toolbox = fs.make_toolbox(knn_problem(), strategy, seed=0)
        toolbox.register("mutate", toolbox.mutate, **keywords)
        return course(fs.run(toolbox, 300))

    assert history(fs.GA(), strength=5) == history(fs.GA(mutation_strength=5)) != history(fs.GA())


def test_stock_operators_keep_the_limits_in_our_loop():
    toolbox = fs.make_toolbox(knn_problem(min_features=3, max_features=5), seed=0)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.2)
    toolbox.register("select", tools.selTournament, tournsize=3)
    sizes = np.concatenate([ones(generation.population) for generation in fs.evolve(toolbox, 400)])
    assert set(sizes) == {3, 4, 5}


@pytest.mark.parametrize("crossover", [tools.cxOnePoint, tools.cxTwoPoint, None])
def test_crossover_loses_no_gene(crossover):
    toolbox = fs.make_toolbox(fs.Objective(ones, fs.Bits(50)), seed=0)
    random.seed(1)
    first, second = toolbox.population(n=2)
    before = np.array([first, second])
    after = np.array((crossover or toolbox.mate)(first, second))
    assert (after.sum(axis=0) == before.sum(axis=0)).all()
    assert (after != before).any()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, copy.copy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_is_whole_and_independent(duplicate):
    original = fs.BitIndividual([1, 0, 1])
    original.fitness.values = (2.0,)
    twin = duplicate(original)
    assert (type(twin), list(twin), twin.fitness.values) == (fs.BitIndividual, [1, 0, 1], (2.0,))
    twin[0] = 0
    del twin.fitness.values
    assert (list(original), original.fitness.values) == ([1, 0, 1], (2.0,))


@pytest.mark.parametrize("archive", [lambda: tools.HallOfFame(3), tools.ParetoFront])
def test_a_hall_of_fame_loads_in_a_new_process_without_the_data(archive):
    fame = archive()
    run_loop("eaSimple", fs.make_toolbox(knn_problem(), seed=0), halloffame=fame)
    assert Path("fame").write_bytes(pickle.dumps(fame)) < 2000
    loaded = python(
        "import pickle; b = pickle.load(open('fame', 'rb'))[0]; print(type(b).__name__, list(b), b.fitness)"
    )
    assert loaded.strip() == f"BitIndividual {list(fame[0])} {fame[0].fitness}"


@pytest.mark.parametrize("container", [list, np.ndarray, array])
def test_the_users_creator_classes_work_and_stay_untouched(container, monkeypatch):
    for name in ("FitnessMax", "Individual"):
        monkeypatch.setattr(creator, name, None, raising=False)
        delattr(creator, name)
    creator.create("FitnessMax", base.Fitness, weights=(1.0,))
    creator.create("Individual", container, fitness=creator.FitnessMax, typecode="b")
    before = dict(vars(creator))
    problem = knn_problem()
    toolbox = fs.make_toolbox(problem, seed=0)
    toolbox.register("individual", tools.initRepeat, creator.Individual, lambda: random.randint(0, 1), 20)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    population, _ = run_loop("eaSimple", toolbox)
    assert all(type(individual) is creator.Individual for individual in population)
    assert [individual.fitness.values[0] for individual in population] == problem.fitness(population).tolist()
    assert fs.run(toolbox, 120).evaluations == 120
    assert vars(creator) == before


def test_a_spawn_pool_as_map_changes_nothing(kind):
    toolbox = fs.make_toolbox(knn_problem(), kind(), seed=0)
    alone = course(fs.run(toolbox, 160))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        toolbox.register("map", pool.map)
        assert course(fs.run(toolbox, 160)) == alone


def test_map_takes_other_functions_and_no_individuals():
    toolbox = fs.make_toolbox(knn_problem(), seed=0)
    assert toolbox.map(pow, [2, 3], [2, 2]) == [4, 9]
    assert toolbox.map(toolbox.evaluate, []) == []


def test_a_swarm_in_the_users_own_loop_improves():
    toolbox = fs.make_toolbox(fs.Objective(ones, fs.Bits(40)), fs.PSO(), seed=0)
    swarm = toolbox.population(n=20)
    for _ in range(30):
        for particle, values in zip(swarm, toolbox.map(toolbox.evaluate, swarm), strict=True):
            particle.fitness.values = values
            if not particle.best or particle.best.fitness < particle.fitness:
                particle.best = toolbox.clone(particle)
        leader = tools.selBest([particle.best for particle in swarm], 1)[0]
        for particle in swarm:
            toolbox.move(particle, leader)
    assert sum(leader) >= 38
    assert swarm[0].speed.shape == (40,)


def test_a_refused_setting_leaves_the_toolbox_as_it_was():
    toolbox = fs.make_toolbox(knn_problem(), seed=0)
    before = dict(vars(toolbox))
    with pytest.raises(ValueError, match="crossover must be one of"):
        fs.register(toolbox, knn_problem(), fs.GA(crossover="shuffle"))
    assert vars(toolbox) == before
