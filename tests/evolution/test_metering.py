"""A `Loop` is held to its budget, and its result is what it saw, however it evaluates."""

from copy import deepcopy
from multiprocessing.pool import ThreadPool

import pytest
from deap import algorithms, base
from samples import ones, search

import deap_fs as fs

ONES = fs.Objective(ones, fs.Bits(30))


def simple(toolbox):
    algorithms.eaSimple(toolbox.population(n=20), toolbox, 0.6, 0.3, 10**6, verbose=False)


def at_most_ten(evaluate):
    return lambda individual: (evaluate(individual)[0] - 3 * max(sum(individual) - 10, 0),)


def twice(evaluate):
    return lambda individual: evaluate(individual) and evaluate(individual)


def decorating(*decorators):
    def loop(toolbox):
        for decorator in decorators:
            toolbox.decorate("evaluate", decorator)
        simple(toolbox)

    return fs.Loop(loop)


def test_the_result_has_the_penalty_of_a_decorator_from_before_or_within_the_loop():
    toolbox = fs.make_toolbox(ONES, fs.Loop(simple), seed=0)
    toolbox.decorate("evaluate", at_most_ten)
    for result in (fs.run(toolbox, 600), search(ONES, decorating(at_most_ten), 600)):
        assert (result.fitness, result.best.sum(), result.evaluations) == (10, 10, 600)
        assert "at_most_ten" in result.parameters["replaced_slots"]["evaluate"]


@pytest.mark.parametrize("budget", [100, 101])
def test_a_loops_own_decorator_pays_for_each_call(budget):
    handed = []
    problem = fs.Objective(lambda bits: handed.extend(bits) or ones(bits), fs.Bits(30))
    result = search(problem, decorating(twice, at_most_ten), budget)
    assert (len(handed), result.evaluations, result.stop_reason) == (budget, budget, "budget")


def test_a_decorator_that_the_loop_was_given_costs_one_evaluation_as_in_our_loop():
    for strategy in ("ga", decorating(at_most_ten)):
        handed = []
        problem = fs.Objective(lambda bits, handed=handed: handed.extend(bits) or ones(bits), fs.Bits(30))
        toolbox = fs.make_toolbox(problem, strategy, seed=0)
        toolbox.decorate("evaluate", twice)
        assert (fs.run(toolbox, 100).evaluations, len(handed)) == (100, 200)


def test_the_budget_ends_a_loop_that_answers_from_its_own_cache():
    known = {}

    def cached(evaluate):
        return lambda genes: known.get(tuple(genes)) or known.setdefault(tuple(genes), evaluate(genes))

    assert search(fs.Objective(ones, fs.Bits(4)), decorating(cached), 200).evaluations == 200


def test_the_budget_ends_a_loop_that_evaluates_in_a_pool_of_threads():
    def threaded(toolbox):
        with ThreadPool(2) as pool:
            toolbox.register("map", pool.map)
            simple(toolbox)

    assert search(ONES, fs.Loop(threaded), 200).evaluations == 200


def test_individuals_of_the_other_direction_and_copied_toolboxes_are_refused():
    class Lowest(base.Fitness):
        weights = (-1.0,)

    def minimising(toolbox):
        individual = toolbox.individual()
        individual.fitness = Lowest()
        toolbox.evaluate(individual)

    with pytest.raises(ValueError, match="minimize=True"):
        search(ONES, fs.Loop(minimising))
    with pytest.raises(ValueError, match="copy of the toolbox"):
        search(ONES, fs.Loop(lambda toolbox: simple(deepcopy(toolbox))))


def test_schedules_follow_the_budget_whatever_the_loops_population():
    strengths = []

    def flip(genomes, space, rng, strength=1.0):
        strengths.append(strength)
        genomes[:, 0] ^= True

    loop = fs.Loop(simple, fs.GA(mutation=flip))
    search(ONES, loop.set_params(horizon="budget", strategy__mutation_strength=(10, 0)), 2000)
    assert strengths[0] > 9.5
    assert 0 < strengths[-1] < 0.5
