"""Held-out error of the automatic estimators, beside the lasso and other selectors on the same splits."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from common import arguments, load, print_table, timed
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import LassoCV, LogisticRegression, lasso_path
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import deap_fs as fs

NINE = [
    "sonar", "ionosphere", "colon", "prostate_ge", "arcene", "warpar10p", "yale", "lung_small",
    "gas_drift_batch1",
]  # fmt: skip
SIZE = 10
NOISE_COLUMNS = 40


def standardised_splits(X, y, splitter):
    for train, test in splitter.split(X, y):
        scaler = StandardScaler().fit(X[train])
        yield scaler.transform(X[train]), y[train], scaler.transform(X[test]), y[test]


def class_splits(folder, name, count):
    X, y = load(folder, name)
    if name == "madelon":
        X, y, count = X[:1000], y[:1000], min(count, 4)
    return standardised_splits(X, y, StratifiedShuffleSplit(count, test_size=0.3, random_state=1))


def by_lasso(X, y):
    """The first features on the path of the multi-task lasso of the one-hot classes."""
    Y = pd.get_dummies(y).to_numpy(float)
    Y = Y - Y.mean(axis=0)
    alpha = np.linalg.norm(X.T @ Y, axis=1).max() / len(y)
    X = np.asfortranarray(X)
    coefficients = None
    entered = {}
    while len(entered) < SIZE:
        alpha *= 0.93
        coefficients = lasso_path(X, Y, alphas=[alpha], coef_init=coefficients, tol=1e-3)[1][..., 0]
        lengths = np.linalg.norm(coefficients, axis=0)
        entered |= dict.fromkeys(np.argsort(-lengths)[: np.count_nonzero(lengths)])
    return list(entered)[:SIZE]


def by_mrmr(X, y):
    """The F statistic over the mean correlation with the features chosen so far."""
    relevance = np.nan_to_num(f_classif(X, y)[0])
    chosen = [relevance.argmax()]
    while len(chosen) < SIZE:
        scores = relevance / np.maximum(np.abs(X.T @ X[:, chosen]).mean(axis=1) / len(X), 1e-3)
        scores[chosen] = -1
        chosen.append(scores.argmax())
    return chosen


def by_elimination(X, y):
    left = np.arange(X.shape[1])
    while len(left) > SIZE:
        kept = max(int(0.7 * len(left)), SIZE)
        step = len(left) - kept if kept > 20 else 1
        left = left[RFE(logistic(), n_features_to_select=kept, step=step).fit(X[:, left], y).support_]
    return left


def by_trees(X, y):
    return np.argsort(-forest().fit(X, y).feature_importances_)[:SIZE]


def by_abess(X, y):
    import abess

    classes, y = np.unique(y, return_inverse=True)
    kind = abess.LogisticRegression if len(classes) == 2 else abess.MultinomialRegression
    varies = np.flatnonzero(X.std(axis=0))
    coefficients = kind(support_size=SIZE, alpha=0.01).fit(X[:, varies], y).coef_
    return varies[coefficients.reshape(len(varies), -1).any(axis=1)]


logistic = partial(LogisticRegression, max_iter=1000)
forest = partial(RandomForestClassifier, random_state=0)
#: Each selector, and the model that usually follows it.
RIVALS = {
    "lasso": (by_lasso, logistic),
    "mRMR": (by_mrmr, logistic),
    "elimination": (by_elimination, logistic),
    "trees": (by_trees, forest),
    "abess": (by_abess, logistic),
}


def automatic(strategies, limit, seed, X, y, X_test, y_test):
    found = {}
    for strategy in strategies:
        model = fs.AutoSubsetClassifier(limit, strategy, random_state=seed, n_jobs=1)
        found["seconds"] = timed(partial(model.fit, X, y))[0]
        found["features"] = model.support_.sum()
        found[f"auto, {strategy.upper()}"] = 1 - model.score(X_test, y_test)
    return found


def ten_features(strategies, seed, X, y, X_test, y_test):
    found = automatic(strategies, SIZE, seed, X, y, X_test, y_test)
    for name, (select, usual_model) in RIVALS.items():
        columns = select(X, y)
        for label, model in ((name, usual_model()), (f"{name} + blend", fs.BlendClassifier())):
            found[label] = 1 - model.fit(X[:, columns], y).score(X_test[:, columns], y_test)
    return found


def no_limit(strategies, seed, X, y, X_test, y_test):
    found = automatic(strategies, None, seed, X, y, X_test, y_test)
    found["logistic, all features"] = 1 - logistic().fit(X, y).score(X_test, y_test)
    return found


def class_table(options, measure, averaged):
    """A column for each set. Errors are means over the splits, and sizes and times are medians."""
    columns = {}
    for name in options.sets:
        splits = enumerate(class_splits(options.data, name, options.splits))
        found = pd.DataFrame(measure(options.strategies, seed, *split) for seed, split in splits)
        columns[name] = found.mean()
        columns[name].update(found[["seconds", "features"]].median())
    table = pd.DataFrame(columns)
    table["mean"] = table[averaged].mean(axis=1)
    return [{"": label} | row.map("{:.3f}".format).to_dict() for label, row in table.iterrows()]


def regression_sets(folder):
    yield "concrete", load(folder, "concrete")
    yield "diabetes", datasets.load_diabetes(return_X_y=True)
    yield "Friedman 1", datasets.make_friedman1(500, 5, noise=1, random_state=100)
    yield "Friedman 2", datasets.make_friedman2(500, noise=125, random_state=100)
    yield "Friedman 3", datasets.make_friedman3(500, noise=0.1, random_state=100)


def regression_table(options):
    for name, (X, y) in regression_sets(options.data):
        real = X.shape[1]
        X = np.hstack([X, np.random.default_rng(100).normal(size=(len(X), NOISE_COLUMNS))])
        splits = standardised_splits(X, y, ShuffleSplit(options.splits, test_size=0.3, random_state=1))
        rows = []
        for seed, (X_train, y_train, X_test, y_test) in enumerate(splits):
            auto = fs.AutoSubsetRegressor(random_state=seed, n_jobs=1)
            row = {"seconds": timed(partial(auto.fit, X_train, y_train))[0]}
            row |= {"real features": auto.support_[:real].sum(), "noise": auto.support_[real:].sum()}
            models = {
                "auto": auto,
                "LassoCV": LassoCV().fit(X_train, y_train),
                "forest": RandomForestRegressor(random_state=0).fit(X_train, y_train),
            }
            errors = {
                label: root_mean_squared_error(y_test, each.predict(X_test)) for label, each in models.items()
            }
            rows.append(errors | row)
        means = pd.DataFrame(rows).mean()
        means["over the better"] = means["auto"] / min(means["LassoCV"], means["forest"])
        yield {"data": name} | means.map("{:.3g}".format).to_dict()


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", default=["ten", "free", "regression"])
    parser.add_argument("--sets", nargs="+", default=[*NINE, "madelon"])
    parser.add_argument("--strategies", nargs="+", default=["pso", "ga"])
    parser.add_argument("--splits", type=int, default=10)
    options = parser.parse_args()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # the rivals' constant columns
        if "ten" in options.parts:
            print_table(
                class_table(options, ten_features, [name for name in options.sets if name != "madelon"])
            )
        if "free" in options.parts:
            print_table(class_table(options, no_limit, options.sets))
        if "regression" in options.parts:
            print_table(regression_table(options))
