"""Networks that choose 5 informative inputs among 50, beside what a user would do instead."""

import argparse
import time
import warnings
from collections import defaultdict
from itertools import product

import numpy as np
from common import print_table
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LassoCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import deap_fs as fs

TEST_ROWS = 2000
#: Functions of five inputs that are uniform from 0 to 1.
TARGETS = {
    "friedman": lambda a, b, c, d, e: 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e,
    "linear": lambda a, b, c, d, e: 3 * a - 2 * b + 1.5 * c + d - e,
    "products": lambda a, b, c, d, e: (a - 0.5) * (b - 0.5) + (c - 0.5) * (d - 0.5) + 0.2 * e,
    "waves": lambda a, b, c, d, e: np.sin(4 * (a + b)) + np.exp(c - d) + np.cos(5 * e),
}


def sample(target, is_classes, rows, noise, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((rows + TEST_ROWS, 50))
    y = TARGETS[target](*X[:, :5].T)
    y += noise * y.std() * rng.standard_normal(len(y))
    if is_classes:
        y = (y > np.median(y)).astype(int)
    return X, y


def models(is_classes, seed):
    if is_classes:
        network = fs.EvolvedMLPClassifier
        forest = RandomForestClassifier(random_state=seed)
        mlp = MLPClassifier((10,), "tanh", solver="lbfgs", alpha=1.0, max_iter=500, random_state=seed)
    else:
        network = fs.EvolvedMLPRegressor
        forest = RandomForestRegressor(max_features=0.33, random_state=seed)
        mlp = MLPRegressor(
            hidden_layer_sizes=(10,),
            activation="tanh",
            solver="lbfgs",
            alpha=0.3,
            max_iter=500,
            random_state=seed,
        )
        mlp = TransformedTargetRegressor(mlp, transformer=StandardScaler())
    settings = {"random_state": seed, "n_jobs": 1}
    return {
        "GA": network(select_features=True, **settings),
        "PSO": network(strategy="pso", select_features=True, **settings),
        "all inputs": network(**settings),
        "lasso, MLP": make_pipeline(StandardScaler(), SelectFromModel(LassoCV(), threshold=1e-9), mlp),
        "forest, MLP": make_pipeline(StandardScaler(), SelectFromModel(forest), mlp),
    }


def measured(model, X, y, rows):
    """The test score, whether the choice of inputs is right, how many others it has, and the CPU seconds."""
    started = time.process_time()
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(X[:rows], y[:rows])
    except ValueError:
        if not hasattr(model, "steps") or model[1].get_support().any():
            raise
        # The lasso kept nothing, so its prediction is a constant.
        constant = DummyClassifier() if is_classifier(model) else DummyRegressor()
        return (
            constant.fit(X[:rows], y[:rows]).score(X[rows:], y[rows:]),
            False,
            0,
            time.process_time() - started,
        )
    seconds = time.process_time() - started
    support = getattr(model, "support_", np.ones(X.shape[1], dtype=bool))
    if hasattr(model, "steps"):
        support = model[1].get_support()
    others = support[5:].sum()
    return model.score(X[rows:], y[rows:]), support[:5].all() and others <= 5, others, seconds


def by_problem(options, everything):
    """The mean test score, and how many fits had the right inputs. `everything` gets each fit's figures."""
    for is_classes, target, rows in product((False, True), options.targets, options.rows):
        results = defaultdict(list)
        for seed, (noise, _) in enumerate(product(options.noise, range(options.seeds))):
            X, y = sample(target, is_classes, rows, noise, seed)
            for name, model in models(is_classes, seed).items():
                results[name].append(measured(model, X, y, rows))
        row = {"target": f"{target}, {'accuracy' if is_classes else 'R²'}", "rows": rows}
        for name, runs in results.items():
            everything[name] += runs
            scores, right, _, _ = np.transpose(runs)
            row[name] = f"{scores.mean():.2f} ({right.sum():.0f})"
        yield row


def by_model(everything):
    plain = np.transpose(everything["all inputs"])[0]
    for name, runs in everything.items():
        scores, right, others, seconds = np.transpose(runs)
        yield {
            f"of {len(runs)} fits": name,
            "all five, and at most five others": int(right.sum()),
            "better than all inputs": (scores > plain).sum(),
            "mean number of others": f"{others.mean():.1f}",
            "median CPU seconds": f"{np.median(seconds):.1f}",
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=["friedman", "linear", "waves"], choices=TARGETS)
    parser.add_argument("--rows", nargs="+", type=int, default=[500])
    parser.add_argument("--noise", nargs="+", type=float, default=[0.3], help="as a fraction of the signal")
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()

    everything = defaultdict(list)
    print_table(by_problem(options, everything))
    print_table(by_model(everything))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
