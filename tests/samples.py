"""Small data, problems and helpers that the tests share."""

import subprocess
import sys

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import deap_fs as fs


def classes(rows=80, features=12, count=2, seed=0):
    """The class follows from the first three features."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    signal = X[:, :3].sum(axis=1) + 0.3 * rng.normal(size=rows)
    return X, np.digitize(signal, np.quantile(signal, np.arange(1, count) / count))


def quantities(rows=60, features=12, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, 2 * X[:, 0] - X[:, 1] + X[:, 2] + 0.2 * rng.normal(size=rows)


def some_masks(features, count=6, seed=0, least=1):
    rng = np.random.default_rng(seed)
    return rng.random((count, features)).argsort(axis=1) < rng.integers(least, features + 1, (count, 1))


def knn_problem(features=20, **settings):
    return fs.FeatureSubset(KNeighborsClassifier(), *classes(features=features), **settings)


def ones(genomes):
    return genomes.sum(axis=1)


def search(problem, strategy, budget=300, seed=0, **settings):
    return fs.run(fs.make_toolbox(problem, strategy, seed=seed), budget, **settings)


def course(result):
    """The history without its times."""
    return result.history.drop(columns="elapsed_seconds").to_dict("records")


def python(code, **settings):
    """The output of `code` in a new process."""
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=300, **settings
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def spectra_table(rows=60):
    """Spectra along an axis in nm, and the amounts of the two substances whose peaks they show."""
    rng = np.random.default_rng(0)
    axis = np.arange(900, 980, 2)
    amounts = rng.random((rows, 3))
    peaks = np.exp(-np.square((axis - np.array([[915], [945], [965]])) / 7))
    X = amounts @ peaks + rng.normal(size=(rows, len(axis))) / 100
    return pd.DataFrame(X, columns=list(map(str, axis))), pd.DataFrame(
        amounts[:, :2], columns=["fat", "water"]
    )
