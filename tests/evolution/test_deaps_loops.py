"""Our operators are as good in DEAP's loops, and behind a decorator, as in ours."""

import pickle
import random

import numpy as np
import pytest
from deap import algorithms, base, cma, tools
from samples import course, knn_problem, ones, quantities, search

import deap_fs as fs

ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
VALLEY = fs.Objective(
    lambda x: ((x @ ROTATION) ** 2 * np.logspace(0, 3, 6)).sum(axis=1), fs.Reals(6, -5, 5), True
)


def untouched(function):
    return lambda *arguments: function(*arguments)


def typical_loss(strategy, problem=VALLEY):
    return np.exp(np.mean([np.log(abs(search(problem, strategy, 4000, seed).fitness)) for seed in range(4)]))


@pytest.mark.parametrize(
    ("problem", "strategy", "slot"),
    [
        (VALLEY, "pso", "move"),
        (fs.Objective(ones, fs.Reals(5, -1, 1), minimize=True), "pso", "evaluate"),
        (fs.Objective(ones, fs.Bits(50)), "pso", "move"),
        (fs.Objective(ones, fs.Bits(50)), "ga", "mutate"),
        (fs.NetworkWeights(*quantities(30, 3), hidden_layer_sizes=2), "ga", "mate"),
        (fs.NetworkWeights(*quantities(30, 3), hidden_layer_sizes=2), "ga", "evaluate"),
        (knn_problem(), "nsga2", "evaluate"),
    ],
)
def test_a_decorator_that_does_nothing_changes_nothing(problem, strategy, slot):
    toolbox = fs.make_toolbox(problem, strategy, seed=0)
    toolbox.decorate(slot, untouched)
    assert course(fs.run(toolbox, 600)) == course(search(problem, strategy, 600))


def test_a_decorator_that_changes_what_it_passes_on_is_obeyed():
    def at_rest(move):
        def wrapper(particle, leader):
            particle.speed[:] = 0
            particle.best = particle
            return move(particle, particle)

        return wrapper

    toolbox = fs.make_toolbox(VALLEY, fs.PSO(move="fly"), seed=0)
    toolbox.decorate("move", at_rest)
    first, _, third = fs.evolve(toolbox, 150)
    assert np.array_equal(first.population, third.population)

    def halved(evaluate):
        return lambda individual: evaluate(fs.BitIndividual([*individual[:10], *[0] * 10]))

    problem = knn_problem()
    toolbox = fs.make_toolbox(problem, seed=0)
    toolbox.decorate("evaluate", halved)
    start = next(fs.evolve(toolbox))
    assert (
        start.population_fitness.tolist() == problem.fitness(start.population & (np.arange(20) < 10)).tolist()
    )


@pytest.mark.parametrize(("crossover", "mutation"), [(0.6, 0.3), (0.9, 0.1)])
def test_the_real_ga_is_as_good_in_mu_plus_lambda(crossover, mutation):
    def loop(toolbox):
        population = toolbox.population(n=50)
        algorithms.eaMuPlusLambda(population, toolbox, 50, 50, crossover, mutation, 10**6, verbose=False)

    network = fs.NetworkWeights(*quantities(60, 3), hidden_layer_sizes=3, penalty=0.0)
    ours = fs.GA(50, crossover_rate=crossover, mutation_rate=mutation)
    assert typical_loss(fs.Loop(loop), network) < 1.3 * typical_loss(ours, network)


def test_the_swarms_move_is_as_good_one_particle_at_a_time():
    def loop(toolbox):
        swarm = toolbox.population()
        while True:
            for particle, values in zip(swarm, toolbox.map(toolbox.evaluate, swarm), strict=True):
                particle.fitness.values = values
                if not particle.best or particle.best.fitness <= particle.fitness:
                    particle.best = toolbox.clone(particle)
            leader = tools.selBest([particle.best for particle in swarm], 1)[0]
            for particle in swarm:
                toolbox.move(particle, leader)

    assert typical_loss(fs.Loop(loop, "pso")) < 2 * typical_loss(fs.PSO(topology="star"))


def as_in_a_pool(function, individuals):
    return [pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(each))) for each in individuals]


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("loop", ["eaSimple", "eaMuPlusLambda"])
def test_schedules_follow_the_generations_of_each_run(loop, pooled):
    strengths = []

    def mutate(genomes, space, rng, strength=1):
        strengths.append(strength)

    strategy = fs.GA(mutation=mutate, mutation_strength=(10, 1), horizon=9)
    toolbox = fs.make_toolbox(fs.Objective(ones, fs.Bits(30)), strategy, seed=0)
    if pooled:
        toolbox.register("map", as_in_a_pool)
    fs.run(toolbox, 600)
    sizes = (20, 20) if loop == "eaMuPlusLambda" else ()
    for population in [toolbox.population(n=20), toolbox.population(n=20)]:
        random.seed(0)
        strengths.clear()
        getattr(algorithms, loop)(population, toolbox, *sizes, 0.5, 0.5, 12, verbose=False)
        assert list(dict.fromkeys(strengths)) == pytest.approx(range(10, 0, -1))


def test_an_attribute_that_mutate_sets_is_kept_also_in_a_checkpoint():
    def aging(mutate):
        def wrapper(individual):
            individual.age = getattr(individual, "age", 100) + 1
            return mutate(individual)

        return wrapper

    def ages(budget, **rest):
        toolbox = fs.make_toolbox(fs.Objective(ones, fs.Bits(80)), fs.GA(10, unique=False), seed=0)
        toolbox.decorate("mutate", aging)
        seen = []
        fs.run(toolbox, budget, observers=[seen.append], **rest)
        return [getattr(individual, "age", None) for individual in seen[-1].individuals()]

    assert set(ages(20)) == {None, 101}
    assert min(ages(300)) > 105
    ages(125, checkpoint="search.npz")
    assert ages(300, checkpoint="search.npz") == ages(300)


def test_a_users_trait_goes_through_ea_generate_update():
    def counting(swarm, bests, leaders, space, rng):
        swarm.trait("moves", 1)[:] += 1

    toolbox = fs.make_toolbox(VALLEY, fs.PSO(move=counting), seed=0)
    swarm, _ = algorithms.eaGenerateUpdate(toolbox, 6, verbose=False)
    assert {particle.moves.item() for particle in swarm} == {5}


class Cost(base.Fitness):
    weights = (-1.0,)


class Minimiser(list):
    def __init__(self, genes):
        super().__init__(genes)
        self.fitness = Cost()


def test_individuals_of_the_wrong_direction_are_refused():
    with pytest.raises(ValueError, match="These individuals minimise"):
        fs.make_toolbox(knn_problem()).evaluate(Minimiser([1] * 20))
    with pytest.raises(ValueError, match="These individuals maximise"):
        fs.make_toolbox(VALLEY).evaluate(fs.RealIndividual([0] * 6))
    undeclared = fs.make_toolbox(fs.Objective(ones, fs.Reals(2, 0, 1)))
    assert undeclared.evaluate(Minimiser([0.25, 0.5])) == (0.75,)
    assert undeclared.evaluate(Minimiser([5, 5])) == (np.inf,)


def test_cma_with_narrow_bounds_works_in_our_loop_and_stops_in_deaps():
    def narrow():
        np.random.seed(0)  # noqa: NPY002 - DEAP's CMA-ES draws from it
        problem = fs.Objective(lambda x: ((x - 0.004) ** 2).sum(axis=1), fs.Reals(8, 0, 0.01), minimize=True)
        toolbox = fs.make_toolbox(problem, seed=0)
        strategy = cma.Strategy(centroid=[0.005] * 8, sigma=0.5, lambda_=20)
        toolbox.register("generate", strategy.generate, Minimiser)
        toolbox.register("update", strategy.update)
        return toolbox

    result = fs.run(narrow(), 4000)
    assert (result.failures, result.fitness) == (0, pytest.approx(0, abs=1e-9))
    with pytest.raises(ValueError, match="outside the limits of the space"):
        algorithms.eaGenerateUpdate(narrow(), 400, verbose=False)


def test_the_textbook_swarm_solves_onemax():
    assert search(fs.Objective(ones, fs.Bits(100)), fs.PSO.textbook(), 30_000, target=100).fitness == 100
