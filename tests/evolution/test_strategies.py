"""One contract for every strategy and named operator on masks, and what is particular to each."""

import numpy as np
import pytest
from deap import algorithms, tools
from samples import classes, course, knn_problem, ones, search
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

import deap_fs as fs
from deap_fs.evolution.operators.crossover import CROSSOVERS
from deap_fs.evolution.operators.moves import TRANSFERS
from deap_fs.evolution.operators.mutation import MUTATIONS

STRATEGIES = [
    fs.NSGA2(),
    fs.RandomSearch(),
    fs.ForwardSelection(7),
    fs.ISBPSO(horizon=12),
    fs.CompetitiveSwarm(),
    fs.PSO.sticky(),
    fs.GA(restart_after=2, local_search=0.2),
    fs.PSO(restart_after=2, local_search=0.2),
    *(fs.GA(crossover=named.name) for named in CROSSOVERS if named.name != "neuron"),
    *(fs.GA(mutation=named.name) for named in MUTATIONS),
    *(fs.GA(selection=name, elitism=elitism) for name, elitism in [("rank", 0), ("roulette", 3)]),
    *(fs.PSO(move=name) for name in TRANSFERS),
]


@pytest.mark.parametrize("strategy", STRATEGIES, ids=repr)
def test_the_contract_of_a_strategy(strategy):
    def problem():
        return knn_problem(60, min_features=3, max_features=20, required=[5], excluded=[6])

    result = search(problem(), strategy, 450)
    assert (result.evaluations, result.failures) == (450, 0)
    assert result.fitness == problem().fitness(result.best)[0] == result.history["fitness_best_so_far"].max()
    assert result.score == problem().score(result.best)[0] > 0.75

    for budget in (33, 260, 450):
        resumed = search(problem(), strategy, budget, checkpoint="search.npz")
    assert course(resumed) == course(result)

    fame = tools.HallOfFame(1)
    algorithms.eaGenerateUpdate(fs.make_toolbox(problem(), strategy, seed=0), 4, fame, verbose=False)
    assert problem().score(fame[0])[0] >= result.history["search_score"][3]


def test_an_operator_can_be_registered_by_name_or_as_a_matrix_function():
    toolbox, batches = fs.make_toolbox(knn_problem(), seed=0), []
    toolbox.register("mate", fs.Crossover("two_point", toolbox))
    assert course(fs.run(toolbox, 200)) == course(search(knn_problem(), fs.GA(crossover="two_point"), 200))
    toolbox.register(
        "mutate",
        fs.Mutation(
            lambda genomes, space, rng, rate: batches.append((len(genomes), rate)), toolbox, rate=(1, 0)
        ),
    )
    fs.run(toolbox, 100)
    assert batches[0][0] > 20
    assert batches[0][1] == 1
    with pytest.raises(ValueError, match="A setting of 'swap' must be one of 'strength'"):
        fs.Mutation("swap", toolbox, rate=1)


def test_schedules_run_in_deaps_loops_and_then_hold():
    toolbox, rates = fs.make_toolbox(knn_problem(), fs.GA(10, horizon=4), seed=0), []
    toolbox.register(
        "mutate", fs.Mutation(lambda genomes, space, rng, rate: rates.append(rate), toolbox, rate=(1, 0))
    )
    algorithms.eaSimple(toolbox.population(n=10), toolbox, 0, 1, 7, verbose=False)
    assert rates[::10] == [1, 0.75, 0.5, 0.25, 0, 0, 0]


def test_a_restart_draws_a_new_population_and_keeps_the_result(kind):
    history = search(fs.Objective(ones, fs.Bits(20)), kind(restart_after=3), 2000).history
    assert history["fitness_mean"].diff().min() < -5
    assert history["fitness_best_so_far"].iloc[-1] == 20


def test_local_search_spends_its_share_beside_the_best(kind):
    batches = []
    problem = fs.Objective(
        lambda genomes: batches.append(genomes) or genomes @ np.sqrt(np.arange(200)), fs.Bits(200)
    )
    search(problem, kind(local_search=0.2, unique=False), 100)
    best = batches[0][problem.fitness(batches[0]).argmax()]
    assert (batches[1][-10:] != best).sum(axis=1).max() <= 2


def test_screening_finds_more_with_the_same_evaluations(kind):
    problem = fs.Objective(lambda genomes: (genomes * np.cos(np.arange(120))).sum(axis=1), fs.Masks(120))
    plain, screened = (
        np.mean([search(problem, kind(screening=count), 400, seed).fitness for seed in range(5)])
        for count in (1, 6)
    )
    assert screened > plain + 2


def test_forward_selection_takes_scikit_learns_steps():
    X, y = classes(features=7)
    problem = fs.FeatureSubset(
        GaussianNB(), X, y, cv=KFold(3), scoring="neg_log_loss", penalty=0, max_features=3
    )
    result = search(problem, fs.ForwardSelection(4), 1000)
    reference = SequentialFeatureSelector(
        GaussianNB(), n_features_to_select=3, cv=KFold(3), scoring="neg_log_loss"
    )
    assert (result.best == reference.fit(X, y).support_).all()
    assert (result.evaluations, result.stop_reason) == (7 + 6 + 5, "exhausted")


def test_isbpso_starts_from_mutual_information_and_drops_features_for_good():
    X, y = classes(200, 40)
    problem = fs.FeatureSubset(GaussianNB(), X, y)
    bins = [np.digitize(column, np.histogram_bin_edges(column, 10)[1:-1]) for column in X.T]
    assert problem.space.information() == pytest.approx([mutual_info_score(column, y) for column in bins])

    toolbox = fs.make_toolbox(problem, fs.ISBPSO(10, horizon=8), seed=0)
    generations = list(fs.evolve(toolbox, 20))
    dropped = ~toolbox.search.state.memory["bests"].any(axis=0)
    generations += fs.evolve(toolbox, 120)
    assert generations[0].population[:, :3].mean() > 5 * generations[0].population[:, 3:].mean()
    assert dropped.any()
    assert not any(generation.population[:, dropped].any() for generation in generations[2:])


def test_a_competitive_swarm_moves_only_its_losers():
    first, second = fs.evolve(
        fs.make_toolbox(fs.Objective(ones, fs.Bits(80)), fs.CompetitiveSwarm(20), seed=0), 30
    )
    moved = (first.population != second.population).any(axis=1)
    assert moved.sum() == 10
    assert not moved[first.population_fitness.argmax()]
