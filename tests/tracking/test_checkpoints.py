import random
from pathlib import Path

import numpy as np
import pytest
from deap import tools
from samples import classes, course, knn_problem, search
from sklearn.neighbors import KNeighborsClassifier

import deap_fs as fs


@pytest.mark.parametrize("features", [12, 300])
@pytest.mark.parametrize("stops", [[200], [170], [20, 30, 499], [500]])
def test_resuming_equals_never_stopping(kind, stops, features):
    for budget in [*stops, 500]:
        resumed = search(knn_problem(features), kind(), budget, checkpoint="search.npz")
    whole = search(knn_problem(features), kind(), 500)
    assert course(resumed) == course(whole)
    assert (resumed.best == whole.best).all()


def test_four_generations_and_six_equal_ten_without_a_seed_and_with_a_stock_operator():
    def run(generations, seed=None, **settings):
        toolbox = fs.make_toolbox(knn_problem(), seed=seed)
        toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
        return fs.run(toolbox, generations=generations, **settings)

    random.seed(0)
    seed = run(4, checkpoint="search.npz").parameters["seed"]
    random.seed(99)
    resumed = run(10, checkpoint="search.npz")
    random.seed(0)
    assert course(resumed) == course(run(10, seed))


def test_an_interrupt_saves_the_last_generation_and_goes_on_up(kind):
    def interrupt(generation):
        if generation.index == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(knn_problem(), kind(), 500, checkpoint="search.npz", observers=[interrupt])
    later = []
    resumed = search(knn_problem(), kind(), 500, checkpoint="search.npz", observers=[later.append])
    assert later[0].index == 4
    assert course(resumed) == course(search(knn_problem(), kind(), 500))


def test_a_checkpoint_of_another_search_is_refused_and_kept(kind):
    search(knn_problem(), kind(), 100, checkpoint="search.npz")
    stored = Path("search.npz").read_bytes()
    X, y = classes(features=20)
    for problem, strategy, seed, message in [
        (fs.FeatureSubset(KNeighborsClassifier(), X, np.roll(y, 1)), kind(), 0, "data_fingerprint was"),
        (knn_problem(penalty=0.5), kind(), 0, "penalty was 0.01 and is now 0.5"),
        (knn_problem(), kind(population_size=8), 0, "population_size was 50 and is now 8"),
        (knn_problem(), kind(), 1, "seed was 0 and is now 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            search(problem, strategy, seed=seed, checkpoint="search.npz")
    with pytest.raises(ValueError, match="100 evaluations already"):
        search(knn_problem(), kind(), 50, checkpoint="search.npz")
    assert Path("search.npz").read_bytes() == stored


@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_truncated_checkpoint_is_refused(share):
    path = Path("search.npz")
    search(knn_problem(), "ga", 100, checkpoint=path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match="cut short"):
        search(knn_problem(), "ga", checkpoint=path)
