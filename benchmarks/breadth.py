"""Each interface on small and large inputs: its time, its peak memory, and how both grow. Needs Linux."""

import multiprocessing
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import arguments, cpu_seconds, load, print_table, timed  # isort: skip

import numpy as np
import pandas as pd
from deap import algorithms
from sklearn.datasets import make_classification
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import deap_fs as fs

BUDGET = 500
MODEL = make_pipeline(StandardScaler(), KNeighborsClassifier())
SEARCH = {"budget": BUDGET, "random_state": 0, "n_jobs": 1}


def inputs(folder):
    def generated(rows, features):
        return make_classification(rows, features, n_informative=8, random_state=0)

    return {
        "ionosphere, 351 × 34": load(folder, "ionosphere"),
        "isolet, 1,560 × 617": load(folder, "isolet"),
        "300 × 40": generated(300, 40),
        "3,000 × 40": generated(3000, 40),
        "300 × 400": generated(300, 400),
    }


def toolbox(X, y, strategy):
    random.seed(0)
    return fs.make_toolbox(fs.FeatureSubset(MODEL, X, y, n_jobs=1), strategy, seed=0)


def ea_simple(X, y):
    box = toolbox(X, y, fs.GA())  # 72% of the children are new
    algorithms.eaSimple(box.population(n=50), box, 0.6, 0.3, round((BUDGET - 50) / 36), verbose=False)


def ea_generate_update(X, y):
    algorithms.eaGenerateUpdate(toolbox(X, y, fs.PSO(population_size=50)), BUDGET // 50, verbose=False)


def weights(X, y):
    problem = fs.NetworkWeights(X, y, task="classification", n_jobs=1)
    fs.run(fs.make_toolbox(problem, fs.PSO(), seed=0), BUDGET)


INTERFACES = {
    "`eaSimple`, GA": ea_simple,
    "`eaGenerateUpdate`, PSO": ea_generate_update,
    "`run`, GA": lambda X, y: fs.run(toolbox(X, y, fs.GA()), BUDGET),
    "`run`, PSO": lambda X, y: fs.run(toolbox(X, y, fs.PSO()), BUDGET),
    "`run`, `NetworkWeights`": weights,
    "`EvolutionarySelector`": lambda X, y: fs.EvolutionarySelector(MODEL, **SEARCH).fit(X, y),
    "`SubsetCommitteeClassifier`, 3 searches": lambda X, y: fs.SubsetCommitteeClassifier(
        MODEL, n_searches=3, **SEARCH
    ).fit(X, y),
    "`EvolvedMLPClassifier`": lambda X, y: fs.EvolvedMLPClassifier(**SEARCH).fit(X, y),
    "`FixedEpochMLPClassifier`, one fit": lambda X, y: fs.FixedEpochMLPClassifier().fit(X, y),
    "`assess`, 5 searches": lambda X, y: fs.assess(
        fs.EvolutionarySelector(MODEL, **SEARCH), X, y, random_state=0
    ),
}

STATUS = "/proc/self/status"
COMMAND = f"""
import atexit, deap_fs.cli
atexit.register(lambda: print(open({STATUS!r}).read()))
deap_fs.cli.main()
"""


def cell(seconds, status):
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    return f"{seconds:.{2 if seconds > 0.1 else 3}f} s, {peak:.0f} MB"


def measured(name, X, y):
    INTERFACES[name](X[::8, :8], np.arange(len(X[::8])) % 2)  # a forked process first touches its memory
    return cell(timed(lambda: INTERFACES[name](X, y))[0], Path(STATUS).read_text())


def from_the_shell(X, y, *options):
    """In a new folder, so that tracking has to make its database."""
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X).add_prefix("x").assign(target=y).to_csv(Path(folder, "data.csv"), index=False)
        command = [sys.executable, "-c", COMMAND, "select", "data.csv", "--task", "classification"]
        command += ["--model", "knn", "--budget", str(BUDGET), "--jobs", "1", *options]
        seconds, done = timed(
            lambda: subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
        )
    return cell(seconds, done.stdout)


def cells(name, data):
    with threadpool_limits(1):
        INTERFACES[name](*data["300 × 40"])  # imports and compiles
        with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
            return {label: pool.apply(measured, (name, *Xy)) for label, Xy in data.items()}


def interfaces(data):
    """A new process for each interface, and a fork of it for each input, so that no peak hides another."""
    for name in INTERFACES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            yield {"interface": name} | process.submit(cells, name, data).result()
    for options in ([], ["--no-tracking"]):
        name = " ".join(["deap-fs select --model knn", *options])
        yield {"interface": f"`{name}`, 6 searches"} | {
            label: from_the_shell(*Xy, *options) for label, Xy in data.items()
        }


class NumpyNeighbours:
    """The strongest kNN that we could write in NumPy: one single-precision product serves all the folds."""

    def __init__(self, X, y, folds, k=5):
        self.columns = np.ascontiguousarray((X - X.mean(axis=0)).T, dtype=np.float32)
        self.labels = np.unique(y, return_inverse=True)[1]
        self.k = k
        self.votes = np.eye(self.labels.max() + 1, dtype=np.int8)[self.labels]
        self.weights = np.empty(len(X))
        self.barred = np.zeros((len(X), len(X)), np.float32)
        for _, test in folds:
            self.barred[np.ix_(test, test)] = np.inf
            self.weights[test] = 1 / len(test) / len(folds)

    def score(self, masks):
        return np.array([self._score(self.columns[mask]) for mask in masks])

    def _score(self, columns):
        distances = columns.T @ (-2 * columns)
        distances += np.einsum("ij,ij->j", columns, columns)
        distances += self.barred
        rows = np.arange(len(distances))
        tally = 0
        for _ in range(self.k):  # for a small k, this beats argpartition
            nearest = distances.argmin(axis=1)
            distances[rows, nearest] = np.inf
            tally = tally + self.votes[nearest]
        return self.weights @ (tally.argmax(axis=1) == self.labels)


def many_rows():
    X, y = make_classification(20_000, 50, random_state=0)
    problem = fs.FeatureSubset(MODEL, X, y, n_jobs=2)
    masks = np.tri(50)[[2, 9, 24, 49]]
    problem.score(masks[::3, ::-1])
    return cell(timed(lambda: problem.score(masks))[0], Path(STATUS).read_text())


def against_numpy(data):
    for label, (X, y) in data.items():
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
        problem = fs.FeatureSubset(KNeighborsClassifier(), X, y, cv=folds, n_jobs=1, cache_size=0)
        plain = NumpyNeighbours(X, y, folds)
        row = {"kNN against NumPy": label}
        for name, share in {"half full": 0.5, "5% full": 0.05}.items():
            order = np.random.default_rng(0).random((50 if len(X) < 1000 else 8, X.shape[1])).argsort(axis=1)
            masks = order < round(share * X.shape[1])
            assert abs(problem.score(masks) - plain.score(masks)).mean() < 0.01  # they differ in ties alone
            ours, theirs = (cpu_seconds(lambda p=p, masks=masks: p.score(masks))[0] for p in (problem, plain))
            row[name] = f"{theirs / ours:.1f}× ({ours / len(masks) * 1e6:,.0f} µs)"
        yield row


if __name__ == "__main__":
    data = inputs(arguments(__doc__).parse_args().data)
    with threadpool_limits(1):
        print_table(interfaces(data))
        print_table(against_numpy(data))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        print("Four subsets of 20,000 × 50 on two threads:", process.submit(many_rows).result())
