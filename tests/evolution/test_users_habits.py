"""Ways in which users write strategies and DEAP programs, that ours do not."""

import random
from array import array
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pytest
from deap import algorithms, base, tools
from samples import course, ones, search

import deap_fs as fs


def sphere(genomes):
    return (genomes**2).sum(axis=1)


ONES = fs.Objective(ones, fs.Bits(30))
SPHERE = fs.Objective(sphere, fs.Reals(4, -5, 5), minimize=True)


def individual_with(weights, genes):
    individual = fs.RealIndividual(genes)
    individual.fitness = type("Fitness", (base.Fitness,), {"weights": weights})()
    return individual


class Greedy(fs.Strategy):
    """It sets its population once, and changes it in place from then on."""

    def ask(self, context):
        if context.generation == 0:
            return context.sample(10)
        return context.population.genomes + context.rng.normal(0, 0.2, (10, context.space.size))

    def tell(self, context, genomes, fitness):
        if context.generation == 0:
            context.population = fs.Population(genomes, fitness)
        improved = np.flatnonzero(fitness > context.population.fitness)
        context.population[improved] = fs.Population(genomes, fitness)[improved]


def test_a_population_that_is_changed_in_place_stays_the_strategys():
    generations = []
    search(SPHERE, Greedy(), 500, observers=[generations.append])
    losses = np.array([generation.population_fitness for generation in generations])
    assert (np.diff(losses, axis=0) <= 0).all()
    assert (losses[-1] < losses[0]).all()
    fs.testing.check_strategy(Greedy(), [fs.Reals(4, -5, 5)])


def test_a_strategy_cannot_change_what_observers_hold():
    class Walk(fs.Strategy):
        def ask(self, context):
            if context.generation == 0:
                return context.sample(10)
            context.population.genomes[:] *= 0.9
            return context.population.genomes

    archive = fs.Archive()
    search(SPHERE, Walk(), 100, observers=[archive])
    assert np.allclose(sphere(archive.genomes), archive.fitness)


def test_memory_can_be_replaced_whole():
    seen = []

    class Counting(fs.Strategy):
        def ask(self, context):
            context.memory = {"count": context.memory.get("count", 0) + 1}
            seen.append(context.memory["count"])
            return fs.steps.replace_duplicates(context, context.rng.random((5, 30)).round())

    search(ONES, Counting(), 15)
    assert seen == [1, 2, 3]


@pytest.mark.parametrize("options", [{"slots": True}, {"frozen": True}])
def test_a_dataclass_takes_new_settings(options):
    @dataclass(**options)
    class Sampler(fs.Strategy):
        population_size: int = 5

        def ask(self, context):
            return context.sample(self.population_size)

    strategy = Sampler().set_params(population_size=9, horizon="budget")
    assert search(ONES, strategy, 18).history["evaluations"].tolist() == [9, 18]


def test_what_init_derives_follows_keywords_that_it_passes_on():
    class Share(fs.GA):
        def __init__(self, share=0.1, **settings):
            super().__init__(**settings)
            self.share = share
            self.elitism = round(share * (self.population_size or 50))

    assert Share(0.1, population_size=200).set_params(share=0.2).elitism == 40
    assert Share(0.1).set_params(population_size=200).elitism == 20


def test_a_checkpoint_notices_an_argument_that_is_stored_under_another_name():
    class Private(fs.Strategy):
        def __init__(self, size):
            self._size = size

        def ask(self, context):
            return context.sample(self._size)

    search(ONES, Private(5), 20, checkpoint="search.npz")
    with pytest.raises(ValueError, match="_size was 5 and is now 10"):
        search(ONES, Private(10), 40, checkpoint="search.npz")


@pytest.mark.parametrize("asks", [1, 20])
def test_progress_ends_with_the_budget_however_many_are_asked_for(asks):
    progress = []

    class Uneven(fs.Strategy):
        horizon = "budget"
        population_size = 10

        def ask(self, context):
            progress.append(context.progress)
            return context.sample(asks if context.generation else 10)

    search(ONES, Uneven(), 200)
    assert progress[-1] == 1 > progress[-2]


def test_traits_stay_matrices_through_a_decorated_update_and_need_a_free_name():
    class Marked(fs.Strategy):
        def __init__(self, name):
            self.name = name

        def ask(self, context):
            context.traits[self.name] = np.ones(6)
            return context.sample(6)

        def tell(self, context, genomes, fitness):
            assert context.traits[self.name].dtype == float

    toolbox = fs.make_toolbox(SPHERE, Marked("sigma"))
    toolbox.decorate("update", lambda update: lambda individuals: update(individuals))
    assert fs.run(toolbox, 30).evaluations == 30
    with pytest.raises(ValueError, match="cannot have the name 'best'"):
        search(SPHERE, Marked("best"))


def test_a_strategy_that_holds_one_of_ours_is_told_to_configure_it():
    class Holder(fs.Strategy):
        def ask(self, context):
            return fs.GA().ask(context)

    with pytest.raises(ValueError, match="pass on `configure`"):
        search(ONES, Holder())


@pytest.mark.parametrize("start", ["individual", "lists", "copied toolbox"])
def test_schedules_start_again_in_a_second_run_on_one_toolbox(start):
    strengths = []

    def note(genomes, space, rng, strength=1.0):
        strengths.append(strength)

    toolbox = fs.make_toolbox(SPHERE, fs.GA(10, horizon=10), seed=0)
    toolbox.register("mutate", fs.Mutation(note, toolbox, strength=(10, 1)))
    toolbox.register("map", map)
    if start == "copied toolbox":
        toolbox = deepcopy(toolbox)
    for _ in range(2):
        population = [toolbox.individual() for _ in range(10)]
        if start == "lists":
            population = [individual_with((-1.0,), genes) for genes in population]
        strengths.clear()
        algorithms.eaSimple(population, toolbox, 0.5, 1.0, 8, verbose=False)
        assert strengths[0] == 10
        assert strengths[-1] < 5


def test_an_immigrant_does_not_start_the_schedules_again():
    strengths = []
    toolbox = fs.make_toolbox(SPHERE, fs.GA(10, horizon=10), seed=0)
    note = fs.Mutation(lambda genomes, space, rng, k=None: strengths.append(k), toolbox, k=(10, 1))
    toolbox.register("mutate", note)
    population = [toolbox.individual() for _ in range(10)]
    for _ in range(4):
        algorithms.eaSimple(population, toolbox, 0.5, 1.0, 2, verbose=False)
        population[0] = toolbox.individual()
    assert strengths == sorted(strengths, reverse=True)
    assert strengths[-1] < 5


@pytest.mark.parametrize("name", ["origin", "position", "speed"])
def test_individuals_may_have_attributes_of_any_name(name):
    def mutate(individual):
        setattr(individual, name, 3)
        return tools.mutFlipBit(individual, 0.05)

    toolbox = fs.make_toolbox(ONES, fs.GA(10), seed=0)
    toolbox.register("mutate", mutate)
    generations = []
    fs.run(toolbox, 100, observers=[generations.append])
    assert 3 in generations[-1].traits[name].tolist()
    population, _ = algorithms.eaSimple(toolbox.population(n=10), toolbox, 0.0, 1.0, 2, verbose=False)
    assert getattr(population[0], name) == 3


def test_a_checkpoint_keeps_the_attributes_that_it_can_and_warns_of_the_others():
    def evaluate(individual):
        individual.chosen = set(np.flatnonzero(individual))
        individual.steps = array("d", individual[:2].tolist())
        return (float(sum(individual)),)

    toolbox = fs.make_toolbox(ONES, fs.GA(10), seed=0)
    toolbox.register("evaluate", evaluate)
    generations = []
    with pytest.warns(UserWarning, match="lack the attribute 'chosen'"):
        fs.run(toolbox, 30, checkpoint="search.npz", observers=[generations.append])
    fs.run(toolbox, 30, checkpoint="search.npz", observers=[generations.append])
    assert generations[-1].traits["steps"].tolist() == generations[-2].traits["steps"].tolist()


def test_a_function_that_draws_from_the_global_generator_resumes_exactly():
    problem = fs.Objective(lambda x: sphere(x) + random.gauss(0, 0.1), SPHERE.space, True)
    random.seed(0)
    whole = search(problem, fs.GA(20), 400)
    for budget in (200, 400):
        random.seed(0)
        resumed = search(problem, fs.GA(20), budget, checkpoint="search.npz")
    assert course(resumed) == course(whole)


def test_a_function_may_change_its_argument_behind_a_decorator():
    def shifted(genome):
        genome -= 1
        return (genome**2).sum()

    toolbox = fs.make_toolbox(fs.Objective(shifted, SPHERE.space, True, vectorized=False), fs.GA(20), seed=0)
    toolbox.decorate("evaluate", lambda evaluate: lambda genes: evaluate(genes) and evaluate(genes))
    archive = fs.Archive()
    fs.run(toolbox, 200, observers=[archive])
    assert np.allclose(sphere(archive.genomes - 1), archive.fitness)


def test_nan_from_a_subclass_of_problem_is_a_failure():
    class Patchy(fs.Problem):
        space = fs.Bits(20)

        def fitness(self, genomes):
            return np.where(genomes[:, 0], np.nan, ones(genomes))

    result = search(Patchy(), "ga", 300)
    assert result.failures > 0
    assert result.fitness == result.best.sum() > 15


def test_several_objectives_fail_as_one_nan_and_rank_last_under_any_weights():
    def two(genome):
        return np.nan if genome[0] > 0.5 else (genome[0], genome[1])

    space = fs.Reals(2, 0, 1)
    problem = fs.Objective(two, space, vectorized=False)
    toolbox = fs.make_toolbox(problem, "nsga2", seed=0)
    assert toolbox.evaluate(individual_with((1.0, -1.0), [0.2, 0.3])) == (0.2, 0.3)
    assert toolbox.evaluate(individual_with((1.0, -1.0), [0.9, 0.3])) == (-np.inf, np.inf)
    assert fs.run(toolbox, 300).front.genomes[:, 0].max() <= 0.5

    declared = fs.make_toolbox(fs.Objective(two, space, [False, False], vectorized=False), "nsga2")
    with pytest.raises(ValueError, match=r"need \(1.0, 1.0\)"):
        declared.evaluate(individual_with((1.0, -1.0), [0.2, 0.3]))
