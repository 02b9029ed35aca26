"""Two objectives, against DEAP's own sorting and against enumeration."""

import random

import numpy as np
import pytest
from deap import algorithms, tools
from samples import classes, knn_problem, quantities, search
from sklearn import model_selection as ms
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier

import deap_fs as fs
from deap_fs.evolution import pareto
from deap_fs.evolution.population import Population
from deap_fs.evolution.slots.conversion import to_individuals


@pytest.mark.parametrize("seed", range(10))
def test_fronts_and_survivors_are_deaps(seed):
    rng = np.random.default_rng(seed)
    for objectives, distinct in (
        (rng.integers(6, size=(60, 2)).astype(float), False),
        (rng.random((60, 2)), True),
    ):
        individuals = to_individuals(
            Population(np.eye(60, dtype=bool), objectives[:, 0], {"objectives": objectives}), None
        )
        numbers = pareto.front_numbers(objectives)
        for number, front in enumerate(tools.sortNondominated(individuals, 60)):
            assert {individual.index(1) for individual in front} == set(np.flatnonzero(numbers == number))
        if distinct:
            keep = np.cumsum(np.bincount(numbers))[1] + 3
            survivors = {individual.index(1) for individual in tools.selNSGA2(individuals, keep)}
            assert survivors == set(np.argsort(-pareto.merit(objectives))[:keep])


def test_the_front_is_the_true_one_and_its_hypervolume_is_logged():
    problem, result = knn_problem(8), search(knn_problem(8), fs.NSGA2(), 3000)
    masks = (np.arange(1, 256)[:, None] >> np.arange(8)) % 2
    best_within = [problem.score(masks[masks.sum(axis=1) <= size]).max() for size in range(1, 9)]
    assert (
        result.front.scores.tolist() == sorted(set(best_within)) == problem.score(result.front.masks).tolist()
    )
    assert result.front.table["size"].tolist() == [
        best_within.index(score) + 1 for score in result.front.scores
    ]
    assert result.history["hypervolume"].iloc[-1] == pytest.approx(np.mean(best_within))
    assert result.history["hypervolume"].is_monotonic_increasing


def test_each_way_to_pick():
    scores, sizes = np.array([0.5, 0.8, 0.86, 0.89, 0.9]), np.array([1, 2, 5, 9, 20])
    front = fs.Front(np.eye(5), sizes, scores, scores - 0.01 * sizes, standard_error=0.02)
    assert [front.pick(rule).argmax() for rule in ("best", "one_se", "fitness", "knee")] == [4, 3, 2, 1]


def test_the_selector_takes_the_pick_with_the_folds_standard_error():
    X, y = classes(150, 20)
    cv = ms.KFold(5)
    fitted = fs.EvolutionarySelector(
        KNeighborsClassifier(), fs.NSGA2(pick="one_se"), 600, cv=cv, random_state=0
    ).fit(X, y)
    scores = ms.cross_val_score(KNeighborsClassifier(), X[:, fitted.front_.masks[-1]], y, cv=cv)
    assert fitted.front_.standard_error == pytest.approx(scores.std(ddof=1) / np.sqrt(5))
    assert (fitted.support_ == fitted.front_.pick("one_se")).all()


def test_a_pooled_score_has_a_standard_error_too():
    X, y = quantities(10, 4)
    problem = fs.FeatureSubset(Ridge(), X, y, cv=ms.LeaveOneOut(), scoring="neg_mean_squared_error")
    squares = (ms.cross_val_predict(Ridge(), X, y, cv=ms.LeaveOneOut()) - y) ** 2
    assert problem.standard_error(np.ones(4, bool)) == pytest.approx(squares.std(ddof=1) / np.sqrt(10))


@pytest.mark.parametrize("stock", [False, True])
def test_deaps_selection_and_pareto_front_work_in_both_loops(stock):
    problem, archive = knn_problem(12), tools.ParetoFront()
    toolbox = fs.make_toolbox(problem, fs.NSGA2(20), seed=0)
    if stock:
        toolbox.register("select", tools.selNSGA2)
    random.seed(0)
    algorithms.eaMuPlusLambda(
        toolbox.population(n=20), toolbox, 20, 40, 0.5, 0.5, 20, halloffame=archive, verbose=False
    )
    assert all(member.fitness.values == (problem.score(member)[0], sum(member)) for member in archive)

    *_, last = fs.evolve(fs.make_toolbox(problem, fs.NSGA2(20), seed=0), 100)
    assert last.individuals()[0].fitness.weights == (1, -1)
    front = fs.run(toolbox, 800).front
    assert {(score, size) for score, size in zip(front.scores, front.sizes, strict=True)} >= {
        min((member.fitness.values for member in archive), key=lambda values: values[1])
    }
