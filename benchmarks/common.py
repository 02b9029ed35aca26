"""What the benchmarks share: arguments, data, timing and tables."""

import argparse
import os
import statistics
import time
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# Baselines get the best BLAS kernel for the processor, whatever the shell has pinned.
for _pin in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_pin, None)

import numpy as np
import pandas as pd


def arguments(description, peers=False):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder of NAME.csv.gz files, with the target last")
    if peers:
        parser.add_argument("--peer-python", help="the Python of an environment with benchmarks/peers.txt")
    return parser


def load(folder, name):
    table = pd.read_csv(folder / f"{name}.csv.gz")
    return table.iloc[:, :-1].to_numpy(dtype=float), np.array(table.iloc[:, -1].tolist())


def groups_of(folder, name, X):
    """The replicates listed for a set, or else the rows with identical inputs; None if there are neither."""
    if (path := folder / "groups" / f"{name}.csv").exists():
        return pd.read_csv(path).iloc[:, -1].to_numpy()
    groups = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    return groups if groups.max() + 1 < len(X) else None


def timed(function):
    """The seconds that `function` takes, and its result."""
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def median_seconds(function, repeats=5):
    """After one call to warm up."""
    function()
    return statistics.median(timed(function)[0] for _ in range(repeats))


def cpu_seconds(function, for_seconds=0.3):
    """The median processor time of as many calls as fit in the time, and the result."""
    times = []
    while sum(times) < for_seconds:
        started = time.process_time()
        result = function()
        times.append(time.process_time() - started)
    return statistics.median(times), result


def print_table(rows):
    """Print dictionaries as a Markdown table, each as soon as it is made."""
    for number, row in enumerate(rows):
        if not number:
            print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)
    print()
