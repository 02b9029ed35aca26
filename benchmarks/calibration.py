"""How often `assess` covers the score on new subjects, and how often it calls noise a finding."""

import argparse

import numpy as np
import pandas as pd
from sklearn import model_selection as ms
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

import deap_fs as fs


def subjects(rng, count, replicates, features, noise, is_classes):
    """Replicates are near twins with one target, which follows from two features."""
    centres = rng.normal(size=(count, features))
    targets = centres[:, 0] + 0.7 * centres[:, 1] + noise * rng.normal(size=count)
    if is_classes:
        targets = targets > np.median(targets)
    groups = np.repeat(np.arange(count), replicates)
    X = centres[groups] + 0.1 * rng.normal(size=(len(groups), features))
    return X, targets[groups], groups if replicates > 1 else None


def coverage(model, cv, count, replicates, features, noise, runs):
    is_classes = not isinstance(model, Ridge)
    covered = []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        X, y, groups = subjects(rng, count, replicates, features, noise, is_classes)
        selector = fs.EvolutionarySelector(model, budget=100, cv=3, random_state=seed, n_jobs=1)
        low, high = fs.assess(selector, X, y, cv, groups, seed).interval
        new_X, new_y, _ = subjects(rng, 2000, 1, features, noise, is_classes)
        covered.append(low <= selector.fit(X, y, groups=groups).score(new_X, new_y) <= high)
    return np.mean(covered)


def rejections(model, draw, cv, runs):
    selector = fs.EvolutionarySelector(model, budget=10, cv=cv, n_jobs=1)
    p_values = []
    for seed in range(runs):
        X, y, groups = draw(np.random.default_rng(seed))
        p_values.append(fs.assess(selector, X, y, 3, groups, seed, permutations=19).p_value)
    return np.mean(np.array(p_values) <= 0.05)


def noise(rng):
    return subjects(rng, 100, 1, 5, 1e6, True)


def noise_in_subjects(rng):
    return subjects(rng, 20, 4, 5, 1e6, True)


def random_walks(rng):
    walks = rng.normal(size=(120, 5)).cumsum(axis=0)
    return walks[:, 1:], walks[:, 0], None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    knn = KNeighborsClassifier()
    repeated = ms.RepeatedStratifiedKFold(n_splits=5, n_repeats=3)
    covered = {
        "R², 60 rows, 5 folds": (Ridge(), 5, 60, 1, 20, 1.0),
        "R², 8 subjects × 10, 5 folds": (Ridge(), 5, 8, 10, 5, 0.5),
        "R², 8 subjects × 10, leave one subject out": (Ridge(), ms.LeaveOneGroupOut(), 8, 10, 5, 0.5),
        "accuracy, 60 rows, 3 × 5 folds": (knn, repeated, 60, 1, 20, 1.0),
        "accuracy, 30 rows of noise, leave-one-out": (knn, ms.LeaveOneOut(), 30, 1, 20, 1e6),
    }
    print(pd.Series({name: coverage(*case, runs) for name, case in covered.items()}, name="coverage"))
    rejected = {
        "noise, ridge with alpha 1e6": (RidgeClassifier(1e6), noise, 2),
        "noise, 20 subjects × 4, kNN": (knn, noise_in_subjects, 2),
        "random walks, ordered folds, ridge": (Ridge(), random_walks, fs.OrderedFolds(2)),
    }
    print(pd.Series({name: rejections(*case, runs) for name, case in rejected.items()}, name="p ≤ 0.05"))


if __name__ == "__main__":
    main()
