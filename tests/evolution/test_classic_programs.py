"""The classic programs, in DEAP's style on our toolbox. Each solves its problem and is logged truthfully."""

import io
import random

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, base, benchmarks, cma, tools
from deap.benchmarks.tools import hypervolume
from mlflow_fixtures import count_ones

import deap_fs as fs

pytest_plugins = ["mlflow_fixtures"]


class FitnessMax(base.Fitness):
    weights = (1.0,)


class FitnessMin(base.Fitness):
    weights = (-1.0,)


class BitString(list):
    def __init__(self, genes):
        super().__init__(genes)
        self.fitness = FitnessMax()


class Vector(list):
    """What `creator.create("Vector", list, fitness=FitnessMin, speed=None, best=None)` makes."""

    speed = None
    best = None

    def __init__(self, genes):
        super().__init__(genes)
        self.fitness = FitnessMin()


@pytest.fixture(autouse=True)
def seeded_globally():
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 - deap.cma draws from it


@pytest.fixture
def log(store):
    return fs.MLflowLogger("classics", store.uri, plot=False)


def ones_toolbox(bits):
    return fs.make_toolbox(fs.Objective(count_ones, fs.Bits(bits)), seed=0)


def sphere_toolbox():
    problem = fs.Objective(benchmarks.sphere, fs.Reals(4, -50, 50), minimize=True, vectorized=False)
    return fs.make_toolbox(problem, seed=0)


def values(store, run_id, name):
    return [value for _, value in store.series(run_id, name)]


def assert_is_logged_as(store, name, function, best):
    """The one run has that algorithm's name, none of a GA's settings, and the genome that scored `best`."""
    (run,) = store.runs()
    assert (run.info.run_name, run.info.status) == (f"{name} seed 0", "FINISHED")
    assert run.data.params["strategy"] == name
    assert not [key for key in run.data.params if key.startswith("strategy.")]
    assert run.data.metrics["fitness_best_so_far"] == best
    assert function(store.json(run.info.run_id, "best.json")["genome"]) == pytest.approx(
        best, rel=1e-9, abs=0
    )
    return run


def sphere(genome):
    return benchmarks.sphere(genome)[0]


def test_onemax(store):
    toolbox = ones_toolbox(40)
    toolbox.register("mate", tools.cxTwoPoint)
    stats = tools.Statistics(lambda individual: individual.fitness.values)
    stats.register("avg", np.mean)
    stats.register("max", np.max)
    hall = tools.HallOfFame(1)
    with fs.MLflowLogger("classics", store.uri, stats=stats) as log:
        population = toolbox.population(n=80)
        _, logbook = algorithms.eaSimple(population, toolbox, 0.6, 0.3, 30, log, hall, verbose=False)

    assert sum(hall[0]) == 40
    assert logbook.header[:4] == ["gen", "nevals", "avg", "max"]
    assert values(store, log.run_id, "avg") == logbook.select("avg")
    assert values(store, log.run_id, "fitness_best") == logbook.select("max")
    assert values(store, log.run_id, "evaluations") == np.cumsum(logbook.select("nevals")).tolist()
    run = store.run(log.run_id)
    settings = {key: value for key, value in run.data.params.items() if key.startswith("strategy")}
    assert run.info.run_name == "GA seed 0"
    assert settings.items() >= {"strategy": "GA", "strategy.mutation": "bit_flip"}.items()
    assert not settings.keys() & {"strategy.population_size", "strategy.crossover", "strategy.elitism"}
    assert store.json(log.run_id, "parameters.json")["operators"] == {
        "select": "tournament(size=3)",
        "mate": "cxTwoPoint",
        "mutate": "bit_flip(strength=1.0)",
    }


def test_islands(store, log):
    toolbox = ones_toolbox(40)
    islands = [toolbox.population(n=30) for _ in range(3)]
    means = [[], [], []]
    with log:
        for epoch in range(6):
            for island, own_means in zip(islands, means, strict=True):
                _, logbook = algorithms.eaSimple(island, toolbox, 0.6, 0.3, 5, stats=log, verbose=False)
                own_means += logbook.select("fitness_mean")[bool(epoch) :]
            tools.migRing(islands, 5, tools.selBest, replacement=tools.selWorst)

    runs = list(map(store.run, log.run_ids))
    assert [run.info.run_name for run in runs] == [f"GA seed 0 island {number}" for number in range(3)]
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert max(run.data.metrics["fitness_best_so_far"] for run in runs) == 40
    assert [store.series(run_id, "fitness_mean") for run_id in log.run_ids] == [
        list(enumerate(own_means)) for own_means in means
    ]


def test_nsga2_on_zdt1(store):
    space = fs.Reals(5, 0, 1)
    problem = fs.Objective(benchmarks.zdt1, space, minimize=True, vectorized=False, reference=[11, 11])
    toolbox = fs.make_toolbox(problem, fs.NSGA2(), seed=0)
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, low=0, up=1, eta=20)
    toolbox.register("mutate", tools.mutPolynomialBounded, low=0, up=1, eta=20, indpb=0.2)
    toolbox.register("select", tools.selNSGA2)
    archive = tools.ParetoFront()

    def evaluated(individuals):
        for individual, fitness in zip(individuals, toolbox.map(toolbox.evaluate, individuals), strict=True):
            individual.fitness.values = fitness
        return individuals

    with fs.MLflowLogger("classics", store.uri) as log:
        population = []
        offspring = toolbox.population(n=24)
        for _ in range(60):
            population = toolbox.select(population + evaluated(offspring), 24)
            log.compile(population)
            archive.update(population)
            offspring = algorithms.varAnd(tools.selTournamentDCD(population, 24), toolbox, 0.9, 1.0)

    (run,) = store.runs()
    front = pd.read_csv(io.BytesIO(store.artifact(log.run_id, "front.csv")))
    assert np.median(front["objective_2"] - (1 - np.sqrt(front["objective_1"]))) < 0.02  # the true front
    assert run.data.metrics["hypervolume"] == pytest.approx(hypervolume(archive, [11, 11]))
    assert run.data.metrics["front_size"] == len(front) == len({each.fitness.values for each in archive})
    assert run.data.metrics["evaluations"] == 60 * 24
    assert "selNSGA2" in run.data.params["operators"]
    assert store.artifact(log.run_id, "front.png").startswith(b"\x89PNG")


@pytest.mark.parametrize("evaluate", ["ours", "plain"])
def test_a_swarm_that_moves_before_it_logs(store, log, evaluate):
    toolbox = sphere_toolbox()
    toolbox.register("individual", lambda: Vector(np.random.uniform(-5, 5, 4)))  # noqa: NPY002
    if evaluate == "plain":
        toolbox.register("evaluate", benchmarks.sphere)

    def move(particle, leader):
        own, social = np.random.uniform(0, 1.5, (2, 4))  # noqa: NPY002
        pull = own * np.subtract(particle.best, particle) + social * np.subtract(leader, particle)
        particle.speed = pull + (0 if particle.speed is None else 0.6 * particle.speed)
        particle[:] = particle + particle.speed

    toolbox.register("update", move)
    swarm = toolbox.population(n=15)
    with log:
        for _ in range(50):
            for particle in swarm:
                particle.fitness.values = toolbox.evaluate(particle)
                if not particle.best or particle.best.fitness < particle.fitness:
                    particle.best = Vector(particle)
                    particle.best.fitness.values = particle.fitness.values
            leader = max((particle.best for particle in swarm), key=lambda best: best.fitness)
            for particle in swarm:
                toolbox.update(particle, leader)
            log.compile(swarm)

    assert sphere(leader) < 1e-3
    run = assert_is_logged_as(store, "custom", sphere, leader.fitness.values[0])
    assert run.data.metrics.get("evaluations") == {"ours": 750, "plain": None}[evaluate]


def test_differential_evolution(store, log):
    toolbox = sphere_toolbox()
    toolbox.register("select", tools.selRandom, k=3)

    def differential_evolution(agents):
        for agent in agents:
            agent.fitness.values = toolbox.evaluate(agent)
        for _ in range(70):
            successes = 0
            for position, agent in enumerate(agents):
                a, b, c = toolbox.select(agents)
                trial = toolbox.clone(agent)
                forced = random.randrange(4)
                for gene in range(4):
                    if gene == forced or random.random() < 0.5:
                        trial[gene] = a[gene] + 0.6 * (b[gene] - c[gene])
                trial.fitness.values = toolbox.evaluate(trial)
                if trial.fitness > agent.fitness:
                    agents[position] = trial
                    successes += 1
            log.compile(agents)
            log.log_metrics({"successes": successes})
            yield successes

    agents = toolbox.population(n=20)
    with log:
        successes = list(differential_evolution(agents))

    best = min(agent.fitness.values[0] for agent in agents)
    assert best < 1e-2
    run = assert_is_logged_as(store, "custom", sphere, best)
    assert run.data.params["loop_function"] == "differential_evolution"
    assert store.series(log.run_id, "successes") == list(enumerate(successes))


@pytest.mark.parametrize("loop", ["deap", "run"])
def test_cma_es(store, log, loop):
    toolbox = sphere_toolbox()
    strategy = cma.Strategy(centroid=[3.0] * 4, sigma=2.0, lambda_=12)
    toolbox.register("generate", strategy.generate, Vector)
    toolbox.register("update", strategy.update)
    if loop == "run":
        best = fs.run(toolbox, generations=50, observers=[log]).fitness
    else:
        hall = tools.HallOfFame(1)
        with log:
            algorithms.eaGenerateUpdate(toolbox, 50, hall, stats=log, verbose=False)
        (best,) = hall[0].fitness.values

    assert 0 < best < 1e-4
    run = assert_is_logged_as(store, "CMA-ES", sphere, best)
    assert run.data.metrics["evaluations"] == 600


class PBIL:
    def __init__(self, bits):
        self.chances = np.full(bits, 0.5)

    def generate(self, kind):
        return [kind(int(random.random() < chance) for chance in self.chances) for _ in range(20)]

    def update(self, population):
        self.chances += 0.1 * (np.array(tools.selBest(population, 1)[0]) - self.chances)


def test_pbil(store, log):
    toolbox = ones_toolbox(25)
    strategy = PBIL(25)
    toolbox.register("generate", strategy.generate, BitString)
    toolbox.register("update", strategy.update)
    with log:
        _, logbook = algorithms.eaGenerateUpdate(toolbox, 50, stats=log, verbose=False)

    assert_is_logged_as(store, "PBIL", sum, 25)
    assert store.series(log.run_id, "fitness_mean") == list(enumerate(logbook.select("fitness_mean")))
