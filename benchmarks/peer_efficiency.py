"""The fitness that the peers reach on our own objective. Runs in their environment."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from pyswarms.discrete import BinaryPSO
from search_efficiency import BUDGET, problems
from sklearn.dummy import DummyClassifier
from sklearn_genetic import GAFeatureSelectionCV


class Spent(BaseException):
    """Passes through the peers' own handling of errors."""


class Meter:
    def __init__(self, problem):
        self.problem, self.values = problem, []

    def __call__(self, masks):
        # Our search never chooses a constant column; a peer that does is not punished for it.
        masks = np.array(masks, dtype=bool)
        masks[:, self.problem.space.excluded] = False
        fitness = np.maximum(self.problem.fitness(masks), 0.0)
        self.values.extend(fitness.tolist())
        if len(self.values) >= BUDGET:
            raise Spent
        return fitness


def genetic_opt(meter, size, seed):
    """With its defaults. Its cache answers repeats, which therefore cost it none of the budget."""
    columns = np.tile(np.arange(size), (4, 1))  # so that the scorer can tell which columns it was given

    def scorer(model, X, y):
        return meter([np.isin(columns[0], X[0])])[0]

    fold = [(np.arange(2), np.arange(2, 4))]
    search = GAFeatureSelectionCV(
        DummyClassifier(),
        fold,
        scorer,
        generations=300,
        verbose=False,
        n_jobs=1,
        random_state=seed,
        refit=False,
    )
    search.fit(columns, [0, 1, 0, 1])


def pyswarms(inertia):
    def search(meter, size, seed):
        np.random.seed(seed)  # noqa: NPY002 - pyswarms draws from it
        options = {"c1": 2, "c2": 2, "w": inertia, "k": 30, "p": 1}
        BinaryPSO(30, size, options, velocity_clamp=(-6, 6)).optimize(
            lambda masks: -meter(masks), BUDGET, verbose=False
        )

    return search


def reached(folder, name, count):
    """Each peer's best fitness on each split; for pyswarms, with the inertia that serves it best."""

    def best(search, problem, seed):
        meter = Meter(problem)
        with suppress(Spent):
            search(meter, problem.space.size, seed)
        return max(meter.values[:BUDGET])

    tasks = list(problems(Path(folder), name, count))
    ga, *swarms = (
        [best(search, problem, seed) for seed, problem in tasks]
        for search in (genetic_opt, pyswarms(0.9), pyswarms(1.0))
    )
    return {"sklearn-genetic-opt": ga, "pyswarms": max(swarms, key=np.median)}
