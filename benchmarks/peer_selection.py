"""Feature selection by the peers. Runs in their environment."""

import time

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn_genetic import GAFeatureSelectionCV


def genetic_opt_rate(X, y, folds, scoring, budget):
    """Distinct subsets scored per second, over a warm run of `budget` evaluations."""
    X, y, folds = np.array(X), np.array(y), [tuple(map(np.array, fold)) for fold in folds]
    model = KNeighborsClassifier() if scoring == "accuracy" else KNeighborsRegressor()

    def search(population_size, generations):
        settings = {"population_size": population_size, "generations": generations}
        return GAFeatureSelectionCV(
            model, folds, scoring, verbose=False, n_jobs=1, random_state=0, **settings
        ).fit(X, y)

    search(4, 1)
    started = time.perf_counter()
    searched = search(50, budget // 100)  # it breeds twice its population in each generation
    return searched.fit_stats_["cross_validate_calls"] / (time.perf_counter() - started)
