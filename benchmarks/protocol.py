"""The splits, models and halves that the benchmarks of subset quality share."""

import numpy as np
from common import groups_of, load
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

#: The sets on which defaults may be chosen. All others are only reported.
TUNING = {"sonar", "colon", "lsvt", "warpar10p", "musk1", "arrhythmia", "gasoline", "tecator"}


def half_of(name):
    return "tuning" if name in TUNING else "held back"


def knn(X, scaler=StandardScaler):
    steps = [scaler(), KNeighborsClassifier()]
    if np.isnan(X).any():
        steps.insert(0, SimpleImputer())
    return make_pipeline(*steps)


def splits(folder, name, count, classes=True, grouped=True):
    """For each seed, a 70/30 split: the seed, (X, y, groups) to train on, and (X, y) to test on."""
    X, y = load(folder, name)
    groups = groups_of(folder, name, X) if grouped else None
    if groups is not None:
        splitter = GroupShuffleSplit
    elif classes:
        splitter = StratifiedShuffleSplit
    else:
        splitter = ShuffleSplit
    for seed in range(count):
        train, test = next(splitter(1, test_size=0.3, random_state=seed).split(X, y, groups))
        yield seed, (X[train], y[train], None if groups is None else groups[train]), (X[test], y[test])
