"""Operators and strategies on real vectors."""

import random

import numpy as np
import pytest
from deap import algorithms, cma, tools
from samples import course, search
from scipy import stats

import deap_fs as fs
from deap_fs.evolution.operators import crossover, reals, topologies
from deap_fs.evolution.population import Population

SPACE = fs.Reals(6, -5, 5, units=[0, 0, 1, 1, 2, 2])


def sphere(genomes):
    return -((genomes - 1) ** 2).sum(axis=1)


STRATEGIES = [
    fs.GA(),
    fs.PSO(),
    fs.GA.textbook(),
    fs.PSO.textbook(),
    fs.PSO.constricted(),
    *(fs.GA(crossover=name) for name in ("blend", "simulated_binary", "difference", "neuron", "two_point")),
    *(fs.GA(mutation=name) for name in ("gaussian", "polynomial", "self_adaptive")),
    *(fs.PSO(boundary=name) for name in reals.BOUNDARIES),
    *(fs.PSO(topology=name) for name in topologies.TOPOLOGIES),
]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("strategy", STRATEGIES, ids=repr)
def test_each_strategy_finds_the_optimum_within_bounds_and_resumes_exactly(strategy):
    extremes = []
    problem = fs.Objective(lambda genomes: extremes.append(np.abs(genomes).max()) or sphere(genomes), SPACE)
    result = search(problem, strategy, 6000)
    assert result.fitness > -0.05
    assert max(extremes) <= 5
    search(problem, strategy, 270, checkpoint="search.npz")
    assert course(search(problem, strategy, 500, checkpoint="search.npz")) == course(result)[:10]


def test_blend_and_simulated_binary_follow_their_distributions(rng):
    for operator, spread_of_children in [
        (reals.blend, stats.uniform(0, 2).cdf),
        (reals.simulated_binary, lambda beta: np.where(beta <= 1, beta**3 / 2, 1 - 0.5 / beta**3)),
    ]:
        first, second = np.zeros((1000, 6)), np.ones((1000, 6))
        operator(first, second, SPACE, rng)
        assert first + second == pytest.approx(1)
        assert stats.kstest(np.abs(first - second).ravel(), spread_of_children).pvalue > 0.01


def test_gaussian_and_polynomial_follow_their_distributions(rng):
    for operator, size_of_step in [
        (reals.gaussian, stats.halfnorm(scale=0.1)),
        (reals.polynomial, stats.beta(1, 21)),
    ]:
        genomes = np.zeros((3000, 6))
        operator(genomes, SPACE, rng, strength=2)
        assert np.count_nonzero(genomes) / 3000 == pytest.approx(2, abs=0.1)
        assert stats.kstest(np.abs(genomes[genomes != 0]) / 10, size_of_step.cdf).pvalue > 0.01


def test_multiscale_steps_are_cubic_shares_of_the_reach(rng):
    genomes = np.zeros((1000, 200))
    reals.multiscale(genomes, fs.Reals(200, -30, 30, reach=np.full(200, 2.0)), rng, strength=2)
    steps = genomes[genomes != 0]
    assert (len(steps) / 1000, np.mean(steps > 0)) == pytest.approx((2, 0.5), rel=0.07)
    assert stats.kstest(np.abs(steps) / 2, stats.powerlaw(1 / 3, scale=0.1).cdf).pvalue > 0.01


def test_difference_follows_its_equation(rng):
    first, second = rng.normal(size=(2, 5, 6))
    move = 0.5 * (second - first) + 0.8 * np.roll(first - second, 1, axis=0)
    expected = np.array([first + move, second - move])
    reals.difference(first, second, SPACE, rng)
    assert np.array([first, second]) == pytest.approx(expected)


@pytest.mark.parametrize("move", ["fly", "differential"])
def test_speeds_are_limited_in_both_directions(move):
    toolbox = fs.make_toolbox(fs.Objective(sphere, SPACE), fs.PSO(move=move, inertia=1.0, speed_limit=1.0))
    particle = fs.RealIndividual([0.0] * 6)
    particle.speed = np.array([-5, -0.2, 5] * 2)
    toolbox.move(particle, particle)
    assert particle.speed.tolist() == [-1, -0.2, 1] * 2


def test_defaults_follow_a_narrow_valley_that_lies_across_the_axes(kind, rng):
    axes = stats.ortho_group.rvs(20, random_state=rng) * np.logspace(0, 2, 20)
    problem = fs.Objective(lambda genomes: -(((genomes - 1) @ axes) ** 2).sum(axis=1), fs.Reals(20, -5, 5))
    along_axes = fs.GA(crossover="blend") if kind is fs.GA else fs.PSO(move="fly")
    assert search(problem, kind(), 40_000).fitness > search(problem, along_axes, 40_000).fitness / 2


def test_a_search_starts_within_the_reach():
    problem = fs.Objective(sphere, fs.Reals(2, 0, 100, reach=[2, 500]))
    genomes = np.array(fs.make_toolbox(problem, seed=0).population(n=500))
    assert [*genomes.min(axis=0), *genomes.max(axis=0)] == pytest.approx([49, 0, 51, 100], abs=0.9)


def test_self_adaptive_steps_shrink_near_the_optimum_in_deaps_loop_too():
    toolbox = fs.make_toolbox(fs.Objective(sphere, SPACE), fs.GA(mutation="self_adaptive"), seed=0)
    random.seed(0)
    population, _ = algorithms.eaMuCommaLambda(
        toolbox.population(n=20), toolbox, 10, 60, 0, 1, 120, verbose=False
    )
    assert np.mean([individual.log_step for individual in population]) < -1


def test_neurons_cross_whole(rng):
    first, second = np.zeros((50, 6)), np.ones((50, 6))
    crossover.neuron(first, second, SPACE, rng)
    assert (first[:, ::2] == first[:, 1::2]).all()
    assert (first + second == 1).all()
    assert 0.3 < first.mean() < 0.7


@pytest.mark.parametrize(("boundary", "position", "speed"), [("clip", 5, 0), ("reflect", 3, -3)])
def test_a_particle_at_the_boundary(boundary, position, speed, rng):
    swarm = Population.of(np.full((1, 6), 4.0))
    swarm.trait("speed")[:] = 3
    reals.fly(swarm, swarm.copy(), swarm.copy(), SPACE, rng, boundary, 9, inertia=1, cognitive=1, social=1)
    assert (swarm.genomes[0, 0], swarm.traits["speed"][0, 0]) == (position, speed)


def test_leaders_come_from_the_neighbourhood(rng):
    fitness = np.array([9.0, 1, 2, 3, 4, 5, 8, 7, 6])
    assert topologies.star(fitness, rng).tolist() == [0] * 9
    assert topologies.ring(fitness, rng).tolist() == [0, 0, 3, 4, 5, 6, 6, 6, 0]
    assert topologies.von_neumann(fitness, rng).tolist() == [0, 0, 8, 0, 7, 6, 0, 6, 0]
    assert (fitness[topologies.random(fitness, rng)] >= fitness).all()


def test_constriction_gives_the_published_coefficients():
    swarm = fs.PSO.constricted()
    assert (swarm.inertia, swarm.cognitive) == pytest.approx((0.7298, 1.49618), abs=1e-4)


def test_deaps_real_operators_and_cma_work_on_our_individuals():
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 - deap.cma draws from it
    toolbox = fs.make_toolbox(fs.Objective(sphere, SPACE), seed=0)
    toolbox.register("mate", tools.cxBlend, alpha=0.5)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.1, indpb=0.2)
    assert fs.run(toolbox, 2000).fitness > -0.05

    strategy = cma.Strategy(toolbox.individual(), sigma=1.0)
    toolbox.register("generate", strategy.generate, fs.RealIndividual)
    toolbox.register("update", strategy.update)
    result = fs.run(toolbox, 1000)
    assert result.evaluations == 1000
    assert result.fitness > -1e-4


@pytest.mark.parametrize(
    ("strategy", "space", "message"),
    [
        (fs.GA(mutation="bit_flip"), SPACE, "For Reals, mutation must be one of"),
        (fs.GA(mutation_scale=0.1), fs.Bits(6), "mutation_scale has no effect"),
        (fs.PSO(boundary="clip"), fs.Bits(6), "boundary has no effect"),
        (fs.PSO(boundary="wrap"), SPACE, "boundary must be one of"),
        (fs.NSGA2(), SPACE, "needs masks"),
        (fs.ForwardSelection(), SPACE, "needs a space of masks"),
    ],
)
def test_settings_that_do_not_suit_the_space_are_refused(strategy, space, message):
    with pytest.raises(ValueError, match=message):
        search(fs.Objective(sphere, space), strategy)
