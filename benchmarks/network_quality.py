"""Evolved networks with their defaults, on held-out rows, beside scikit-learn's MLP and linear models."""

import statistics
import time
import warnings

import numpy as np
import pandas as pd
from common import arguments, groups_of, load, print_table
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import accuracy_score, r2_score, root_mean_squared_error
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedKFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import deap_fs as fs

TARGETED = ("yacht", "concrete", "energy")
UNTUNED = ("slump", "turning_h13_force", "turning_12l14")


def models(classify, seed):
    """scikit-learn's get standardised inputs and targets, as ours make for themselves."""
    shape = {"hidden_layer_sizes": (12 if classify else 10,), "activation": "tanh", "random_state": seed}
    ours = fs.EvolvedMLPClassifier if classify else fs.EvolvedMLPRegressor
    theirs = MLPClassifier if classify else MLPRegressor
    for readout in ("evolve", "solve"):
        for strategy in ("ga", "pso"):
            yield (
                f"{strategy.upper()}, {readout}",
                ours(strategy=strategy, readout=readout, n_jobs=1, **shape),
            )
    plain = {
        "Adam": theirs(max_iter=2000, **shape),
        "L-BFGS": theirs(solver="lbfgs", max_iter=2000, **shape),
        "linear": LogisticRegression() if classify else RidgeCV(np.logspace(-3, 3, 13)),
    }
    for name, model in plain.items():
        scaled = model if classify else TransformedTargetRegressor(model, transformer=StandardScaler())
        yield name, make_pipeline(StandardScaler(), scaled)


def measured(X, y, splits, metric, groups=None):
    """Each model's mean metric, and the CPU seconds of the slowest warm fit of ours."""
    values = {}
    slowest = 0.0
    for seed, (train, test) in enumerate(splits):
        for name, model in models(metric is accuracy_score, seed):
            ours = hasattr(model, "readout")
            grouping = {"groups": groups[train]} if ours and groups is not None else {}
            started = time.process_time()
            model.fit(X[train], y[train], **grouping)
            slowest = max(slowest, ours * (time.process_time() - started))
            values.setdefault(name, []).append(metric(y[test], model.predict(X[test])))
    return {name: statistics.mean(found) for name, found in values.items()}, slowest


def case(folder, name, count):
    """The arguments of `measured`."""
    splitter = ShuffleSplit(count, test_size=0.25, random_state=0)
    if name == "diabetes":
        X, y = load_diabetes(return_X_y=True)
        return X, y, splitter.split(X), r2_score
    if name == "sonar":
        X, y = load(folder, name)
        return X, y, StratifiedKFold(13, shuffle=True, random_state=0).split(X, y), accuracy_score
    table = pd.read_csv(folder / f"{name}.csv.gz")
    X = pd.get_dummies(table.iloc[:, :-1]).to_numpy(dtype=float)
    y = table.iloc[:, -1].to_numpy(dtype=float)
    groups = groups_of(folder, name, X) if name in UNTUNED else None
    if groups is not None:
        splitter = GroupShuffleSplit(count, test_size=0.25, random_state=0)
    return X, y, splitter.split(X, y, groups), root_mean_squared_error, groups


def rows(options):
    for readout in ("evolve", "solve"):  # compile
        fs.EvolvedMLPRegressor(readout=readout, budget=500).fit(*load_diabetes(return_X_y=True))
    results = {}
    for name in options.sets:
        results[name], seconds = measured(*case(options.data, name, options.splits))
        label = {"diabetes": "R²", "sonar": "accuracy"}.get(name, "RMSE")
        values = {model: f"{value:#.3g}" for model, value in results[name].items()}
        yield {"data": f"{name}, {label}"} | values | {"our slowest fit": f"{seconds:.1f} s"}
        if name == TARGETED[-1] and results.keys() >= set(TARGETED):
            ratios = {
                model: statistics.geometric_mean(results[s][model] / results[s]["L-BFGS"] for s in TARGETED)
                for model in values
            }
            cells = {model: f"{ratio:.2f}×" for model, ratio in ratios.items()}
            yield {"data": "those three / L-BFGS"} | cells | {"our slowest fit": ""}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=[*TARGETED, "diabetes", "sonar", *UNTUNED])
    parser.add_argument("--splits", type=int, default=10)
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        print_table(rows(parser.parse_args()))
