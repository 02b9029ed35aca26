"""What every strategy promises: budget, limits, reproducibility and stopping."""

import copy
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from samples import classes, course, knn_problem, ones, search
from sklearn.neighbors import KNeighborsClassifier

import deap_fs as fs
from deap_fs._utils import seen_genomes as memory

STRATEGIES = {"ga": fs.GA, "pso": fs.PSO, "textbook ga": fs.GA.textbook, "textbook pso": fs.PSO.textbook}


@pytest.fixture(params=STRATEGIES)
def make(request):
    return STRATEGIES[request.param]


@pytest.mark.parametrize("case", range(6))
def test_the_budget_is_exact_and_the_best_ever_wins(make, case):
    rng, handed = np.random.default_rng(case), []
    weights, budget = rng.normal(size=40), int(rng.integers(1, 400))

    def function(genomes):
        handed.extend(values := np.sin((genomes * weights).sum(axis=1)))
        return values

    problem = fs.Objective(function, fs.Masks(40))
    result = search(problem, make(population_size=int(rng.integers(4, 40))), budget)
    assert result.evaluations == len(handed) == budget == sum(result.logbook.select("nevals"))
    assert result.fitness == max(handed) == problem.fitness(result.best)[0]
    assert result.stop_reason == "budget"


def test_the_budget_only_cuts(make):
    assert course(search(knn_problem(), make(), 430))[:-1] == course(search(knn_problem(), make(), 1000))[:8]


@pytest.mark.parametrize(("features", "least", "most"), [(2000, 1, 10), (50, 5, 5), (30, 25, 29)])
def test_every_candidate_keeps_the_limits(make, features, least, most):
    toolbox = fs.make_toolbox(
        knn_problem(features, min_features=least, max_features=most, required=[7], excluded=[0]),
        make(),
        seed=0,
    )
    for generation in fs.evolve(toolbox, 400):
        assert least <= ones(generation.population).min() <= ones(generation.population).max() <= most
        assert generation.population[:, 7].all()
        assert not generation.population[:, 0].any()
        assert generation.failures == 0


def test_start_masks_are_in_generation_zero(make):
    given = np.random.default_rng(0).random((3, 700)) < 0.03
    first = next(fs.evolve(fs.make_toolbox(knn_problem(700, max_features=50), make(initial=given), seed=0)))
    assert (first.population[:3] == given).all()
    with pytest.raises(ValueError, match=r"rows \[0, 1, 2\] break"):
        fs.make_toolbox(knn_problem(700, max_features=5), make(initial=given))


def test_defaults_keep_sparse_masks_sparse_and_find_the_signal(kind):
    result = search(fs.FeatureSubset(KNeighborsClassifier(), *classes(200, 1000)), kind(), 1000)
    assert result.best[:3].all()
    assert result.history["size_mean"].iloc[-1] < 50
    assert result.cache_hits < 50


def test_one_seed_gives_one_result(make):
    problem = knn_problem(n_jobs=2)
    solo = [course(search(knn_problem(n_jobs=1), make(), seed=seed)) for seed in (0, 1)]
    assert solo[0] != solo[1]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda seed: course(search(problem, make(), seed=seed)), (0, 1))) == solo
    pairs = list(
        zip(*(fs.evolve(fs.make_toolbox(problem, make(), seed=seed), 300) for seed in (0, 1)), strict=True)
    )
    for side, expected in enumerate(solo):
        assert [pair[side].statistics | {"elapsed_seconds": 0} for pair in pairs] == [
            row | {"elapsed_seconds": 0} for row in expected
        ]


def test_global_generators_are_untouched(make):
    before = random.getstate(), repr(np.random.get_state())  # noqa: NPY002
    search(knn_problem(random_state=None), make(), seed=None)
    assert (random.getstate(), repr(np.random.get_state())) == before  # noqa: NPY002


def test_a_drawn_seed_is_reported_and_repeats_the_run(kind):
    result = search(knn_problem(), kind(), seed=None)
    assert course(search(knn_problem(), kind(), seed=result.parameters["seed"])) == course(result)


def test_evolve_goes_on_where_a_copy_of_the_toolbox_stood(make):
    toolbox = fs.make_toolbox(knn_problem(), make(), seed=0)
    list(fs.evolve(toolbox, 170))
    *_, resumed = fs.evolve(copy.deepcopy(toolbox), 500)
    *_, whole = fs.evolve(fs.make_toolbox(knn_problem(), make(), seed=0), 500)
    assert resumed.index == whole.index == 9
    assert (resumed.population == whole.population).all()


def test_generations_are_read_only_and_stay_as_they_were(make):
    toolbox = fs.make_toolbox(knn_problem(), make(), seed=0)
    kept = [(generation, generation.population.copy()) for generation in fs.evolve(toolbox, 300)]
    assert all((generation.population == then).all() for generation, then in kept)
    with pytest.raises(ValueError, match="read-only"):
        kept[0][0].population[0, 0] = True


def test_statistics_agree_with_numpy(make):
    problem = knn_problem()
    *_, last = fs.evolve(fs.make_toolbox(problem, make(), seed=0), 150)
    fitness, population = problem.fitness(last.population), last.population
    expected = {
        "fitness_best": fitness.max(),
        "fitness_mean": fitness.mean(),
        "fitness_median": np.median(fitness),
        "fitness_worst": fitness.min(),
        "fitness_std": fitness.std(),
        "search_score": problem.score(last.best)[0],
        "size_best": last.best.sum(),
        "size_mean": ones(population).mean(),
        "diversity": (population[:, None] != population).mean(axis=2)[np.triu_indices(50, 1)].mean(),
    }
    assert {name: last.statistics[name] for name in expected} == pytest.approx(expected)
    assert [individual.fitness.values[0] for individual in last.individuals()] == fitness.tolist()


def test_each_stopping_rule_stops_and_says_so(kind):
    def stop(**rule):
        return search(fs.Objective(ones, fs.Bits(30)), kind(), None, **rule)

    assert (len((result := stop(generations=70)).history), result.stop_reason) == (70, "generations")
    assert (len((result := stop(max_seconds=0)).history), result.stop_reason) == (1, "time")
    best = (result := stop(target=27)).history["fitness_best_so_far"].tolist()
    assert result.stop_reason == "target"
    assert best[-2] < 27 <= best[-1]
    best = (result := stop(patience=4)).history["fitness_best_so_far"].tolist()
    assert result.stop_reason == "stagnation"
    assert best[-6] < best[-5] == best[-1]


@pytest.mark.parametrize(
    "space",
    [fs.Bits(5), fs.Masks(7), fs.Masks(9, 2, 3, required=[1]), fs.Masks(5, 3, 4, widths=[1, 2, 3, 1, 2])],
)
def test_a_search_stops_when_it_has_tried_everything(kind, space):
    handed = set()
    result = search(
        fs.Objective(lambda genomes: handed.update(map(bytes, genomes)) or ones(genomes), space),
        kind(),
        50_000,
    )
    everything = (np.arange(2**space.size)[:, None] >> np.arange(space.size)) % 2 == 1
    assert result.stop_reason == "exhausted"
    assert handed == set(map(bytes, everything[space.feasible(everything)]))


def test_memory_stays_flat_on_wide_data(kind, monkeypatch):
    monkeypatch.setattr(memory, "CAPACITY", 200)
    problem = fs.FeatureSubset(
        KNeighborsClassifier(3), *classes(12, 100_000), cv=2, max_features=20, cache_size=200
    )
    used = {}
    tracemalloc.start()
    for generation in fs.evolve(fs.make_toolbox(problem, kind(population_size=10), seed=0), 2000):
        used[generation.index] = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used[199] - used[49] < 100_000
    assert len(generation.search.state.stats.seen) <= 200


@pytest.mark.parametrize(
    ("strategy", "setting"),
    [
        *((fs.GA, {name: value}) for name, value in {
            "population_size": 20, "crossover_rate": 0.2, "mutation_rate": (1.0, 0.1),
            "mutation_strength": 6, "selection": "rank", "tournament_size": 7, "mutation": "bit_flip",
            "elitism": 2, "start": "sparse", "unique": False, "screening": 1, "restart_after": 1,
            "local_search": 0.2, "crossover": "one_point",
        }.items()),
        *((fs.PSO, {name: value}) for name, value in {
            "inertia": 0.95, "cognitive": 0.3, "social": lambda progress: 0.3,
            "speed_limit": 0.3, "move": "s2", "topology": "star", "turbulence": 3.0,
            "screening": 2, "restart_after": 1, "local_search": (0.0, 0.9),
        }.items()),
        (partial(fs.PSO, move="v2"), {"horizon": 3}),
        (fs.PSO.sticky, {"stickiness": 5}),
        (fs.CompetitiveSwarm, {"social": 0.9}),
    ],
)  # fmt: skip
def test_every_setting_changes_the_run(strategy, setting):
    assert course(search(knn_problem(), strategy().set_params(**setting), 500)) != course(
        search(knn_problem(), strategy(), 500)
    )


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (fs.GA(population_size=1), "population_size must be a whole number of at least 2"),
        (fs.GA(mutation_rate=1.5), "mutation_rate must be a finite number from 0 to 1"),
        (fs.GA(elitism=51), "above population_size"),
        (fs.GA(selection="rank", tournament_size=4), "tournament_size has no effect"),
        (fs.PSO(inertia=float("nan")), "inertia must be a finite number"),
        ("annealing", "strategy must be one of"),
    ],
)
def test_a_bad_setting_is_refused(strategy, message):
    with pytest.raises(ValueError, match=message):
        fs.make_toolbox(knn_problem(), strategy)


def test_an_unknown_setting_is_refused():
    with pytest.raises(ValueError, match="not 'inertia'"):
        fs.GA().set_params(inertia=0.5)


def test_an_objective_of_the_wrong_shape_or_of_nan_is_named(kind):
    with pytest.raises(ValueError, match="one value for each of the 50 rows"):
        search(fs.Objective(np.sum, fs.Bits(9)), kind())
    with pytest.raises(ValueError, match="objective returned NaN"):
        search(fs.Objective(lambda genomes: ones(genomes) * np.nan, fs.Bits(9)), kind(), budget=5)
