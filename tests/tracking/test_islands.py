"""Each population that a logger is shown gets a series of its own."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from deap import algorithms, base, tools
from mlflow_fixtures import small_toolbox

import deap_fs as fs

pytest_plugins = ["mlflow_fixtures"]


class Fitness(base.Fitness):
    weights = (1.0,)


class Individual(list):
    def __init__(self, genes=()):
        super().__init__(genes)
        self.fitness = Fitness()


def plain_toolbox():
    toolbox = base.Toolbox()
    toolbox.register("population", lambda n: [Individual(random.choices([0, 1], k=40)) for _ in range(n)])
    toolbox.register("evaluate", lambda individual: (sum(individual),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def evaluated(population, toolbox):
    for individual, fitness in zip(population, toolbox.map(toolbox.evaluate, population), strict=True):
        individual.fitness.values = fitness
    return population


def next_generation(population, toolbox):
    parents = toolbox.select(population, len(population))
    return evaluated(algorithms.varAnd(parents, toolbox, 0.6, 0.3), toolbox)


def mean(population):
    return sum(map(sum, population)) / len(population)


def assert_curves(store, log, curves):
    logged = [store.series(run_id, "fitness_mean") for run_id in log.run_ids]
    assert logged == [list(enumerate(curve)) for curve in curves]
    assert {run.info.status for run in store.runs()} == {"FINISHED"}


@pytest.fixture
def log(store):
    random.seed(0)
    return fs.MLflowLogger("islands", store.uri, plot=False)


@pytest.mark.parametrize("make_toolbox", [small_toolbox, plain_toolbox])
@pytest.mark.parametrize("carried", ["in place", "in new lists", "through pickles"])
def test_islands_that_take_turns_are_told_apart_although_half_of_each_migrates(
    store, log, make_toolbox, carried
):
    toolbox = make_toolbox()
    everyone = evaluated(toolbox.population(n=30), toolbox)
    islands = [everyone[:10], everyone[10:20], everyone[20:]]
    curves = [[], [], []]
    with log:
        for _ in range(8):
            for island, curve in zip(islands, curves, strict=True):
                curve.append(mean(island))
                assert log.compile(island)["generation"] == len(curve) - 1
                log.log_metrics({"mean": curve[-1]})
            tools.migRing(islands, 5, lambda island, k: island[:k])
            for number, island in enumerate(islands):
                offspring = next_generation(island, toolbox)
                if carried == "in place":
                    island[:] = offspring
                elif carried == "in new lists":
                    islands[number] = offspring
                else:
                    islands[number] = pickle.loads(pickle.dumps(offspring))

    assert_curves(store, log, curves)
    assert [store.series(run_id, "mean") for run_id in log.run_ids] == [list(enumerate(c)) for c in curves]
    assert [store.run(run_id).data.params["island"] for run_id in log.run_ids] == ["0", "1", "2"]


def test_each_island_counts_its_own_evaluations_and_all_together_get_a_series_too(store, log):
    toolbox = small_toolbox()
    islands = [evaluated(toolbox.population(n=size), toolbox) for size in (6, 10)]
    with log:
        for _ in range(4):
            for island in islands:
                log.compile(island)
            log.compile(islands[0] + islands[1])
            islands = [next_generation(island, toolbox) for island in islands]

    runs = {run.data.params["island"]: run.data.metrics for run in store.runs()}
    assert {name: metrics["generation"] for name, metrics in runs.items()} == {"0": 3, "1": 3, "all": 3}
    assert (runs["0"]["evaluations"], runs["1"]["evaluations"]) == (24, 40)
    assert "evaluations" not in runs["all"]


def test_named_islands_need_no_descent(store, log):
    toolbox = small_toolbox()
    curves = {"north": [], "south": []}
    with log:
        for _ in range(3):
            for name, curve in curves.items():
                population = evaluated(toolbox.population(n=8), toolbox)
                curve.append(log.island(name).compile(population)["fitness_mean"])
        log.island("north").log_metrics({"latitude": 60})

    assert_curves(store, log, curves.values())
    runs = map(store.run, log.run_ids)
    assert [(run.info.run_name, run.data.metrics.get("latitude")) for run in runs] == [
        ("custom seed 0 island north", 60),
        ("custom seed 0 island south", None),
    ]


@pytest.mark.parametrize("kept", [0, 1, 100])
def test_populations_that_are_drawn_anew_are_generations_even_if_the_user_keeps_them(store, log, kept):
    toolbox = small_toolbox()
    earlier = []
    curve = []
    with log:
        for _ in range(5):
            population = evaluated(toolbox.population(n=8), toolbox)
            curve.append(log.compile(population)["fitness_mean"])
            earlier = [population, *earlier][:kept]

    assert_curves(store, log, [curve])
    assert store.run(log.run_id).data.metrics["evaluations"] == 40


def test_a_second_loop_on_a_single_population_is_a_second_run(store, log):
    toolbox = small_toolbox()
    population = toolbox.population(n=8)
    with log:
        logbooks = [
            algorithms.eaSimple(population, toolbox, 0.6, 0.3, 2, log, verbose=False)[1] for _ in "ab"
        ]
    assert_curves(store, log, [logbook.select("fitness_mean") for logbook in logbooks])


def test_a_second_set_of_islands_gets_runs_of_its_own(store, log):
    toolbox = small_toolbox()

    def two_islands():
        islands = [evaluated(toolbox.population(n=8), toolbox) for _ in range(2)]
        curves = [[], []]
        for _ in range(3):
            for island, curve in zip(islands, curves, strict=True):
                island[:] = next_generation(island, toolbox)
                curve.append(log.compile(island)["fitness_mean"])
        return curves

    with log:
        curves = two_islands() + two_islands()
    assert_curves(store, log, curves)


def test_searches_of_our_loop_may_take_turns(store, log):
    searches = [fs.evolve(small_toolbox(seed=seed)) for seed in (0, 1)]
    curves = [[], []]
    with log:
        for _ in range(4):
            for search, curve in zip(searches, curves, strict=True):
                generation = next(search)
                curve.append(generation.statistics["fitness_mean"])
                log(generation)
    assert_curves(store, log, curves)


def test_repeated_loops_find_their_island_in_any_order(store, log):
    toolbox = plain_toolbox()
    islands = [toolbox.population(n=10) for _ in range(3)]
    curves = [[], [], []]
    with log:
        for order in ((0, 1, 2), (2, 0, 1), (1, 0, 2), (2, 1, 0)):
            for number in order:
                start = list(islands[number])
                islands[number], logbook = algorithms.eaSimple(
                    start, toolbox, 0.6, 0.3, 2, log, verbose=False
                )
                curves[number] += logbook.select("fitness_mean")[bool(curves[number]) :]
            tools.migRing(islands, 2, lambda island, k: island[:k])
    assert_curves(store, log, curves)


def test_swarms_of_different_toolboxes_may_take_turns(store, log):
    toolboxes = [small_toolbox("pso", seed) for seed in (0, 1)]
    curves = [[], []]
    with log:
        for _ in range(3):
            for toolbox, curve in zip(toolboxes, curves, strict=True):
                swarm = evaluated(toolbox.generate(), toolbox)
                toolbox.update(swarm)
                curve.append(log.compile(swarm)["fitness_mean"])
    assert_curves(store, log, curves)


def test_named_islands_in_threads_count_their_own_evaluations(store, log):
    toolbox = small_toolbox()
    islands = [toolbox.population(n=10) for _ in range(3)]
    spent = [0, 0, 0]

    def advance(number):
        _, logbook = algorithms.eaSimple(
            islands[number], toolbox, 0.6, 0.3, 3, log.island(number), verbose=False
        )
        spent[number] += sum(logbook.select("nevals"))

    with log, ThreadPoolExecutor(2) as pool:
        for _ in range(3):
            list(pool.map(advance, range(3)))

    runs = sorted(store.runs(), key=lambda run: run.data.params["island"])
    assert [(run.data.metrics["generation"], run.data.metrics["evaluations"]) for run in runs] == [
        (9, count) for count in spent
    ]
