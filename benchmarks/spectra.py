"""Held-out RMSE of `SpectraRegressor` and of plain rivals, over that of full-spectrum PLS."""

import time
from itertools import product
from unittest.mock import patch

import numpy as np
from common import arguments, groups_of, load, print_table
from sklearn.metrics import root_mean_squared_error
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GroupKFold, GroupShuffleSplit

import deap_fs as fs
from deap_fs.estimators.spectra.regressor import usual_preprocessings

SETS = ["gasoline", "tecator", "raman_emulsions", "cookie", "raman_fishoil"]
GAMMAS = np.logspace(-4, 0, 5)
ALPHAS = np.logspace(-9, 0, 10)


def preprocessed(X, new):
    """The training and the new spectra after each of the committee's preprocessings."""
    yield X, new
    for step in usual_preprocessings()[1:]:
        yield step.fit_transform(X), step.transform(new)


def pls(X, y, groups, new, seed):
    return fs.TunedPLSRegression(scale=False).fit(X, y, groups).predict(new)


def preprocessed_pls(X, y, groups, new, seed):
    fits = [(fs.TunedPLSRegression(scale=False).fit(A, y, groups), B) for A, B in preprocessed(X, new)]
    model, B = min(fits, key=lambda fit: fit[0].mse_path_.min())
    return model.predict(B)


def ridge_path(kernel, new_kernel, y):
    """The predictions of kernel ridge, a column for each of `ALPHAS`."""
    values, vectors = np.linalg.eigh(kernel)
    duals = vectors @ ((y - y.mean()) @ vectors / (values + ALPHAS[:, None])).T
    return new_kernel @ duals + y.mean()


def kernel_ridge(X, y, groups, new, seed):
    """An RBF kernel ridge whose preprocessing, gamma and alpha are chosen by cross-validation."""
    if groups is None:
        groups = np.arange(len(y))
    folds = list(GroupKFold(5, shuffle=True, random_state=0).split(X, y, groups))
    candidates = []
    for (A, B), gamma in product(preprocessed(X, new), GAMMAS):
        distances = euclidean_distances(np.vstack([A, B]), A, squared=True) / A.var(axis=0).sum()
        kernel, new_kernel = np.split(np.exp(-gamma * distances), [len(y)])
        errors = np.zeros(len(ALPHAS))
        for train, test in folds:
            path = ridge_path(kernel[np.ix_(train, train)], kernel[np.ix_(test, train)], y[train])
            errors += np.square(path - y[test, None]).sum(axis=0)
        candidates.append((errors.min(), ridge_path(kernel, new_kernel, y)[:, errors.argmin()]))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def committee(X, y, groups, new, seed, strategy="ga"):
    return fs.SpectraRegressor(strategy, seed, n_jobs=1).fit(X, y, groups=groups).predict(new)


def swarm_committee(*split):
    return committee(*split, strategy="pso")


def without_bands(*split):
    """The whole spectrum is one band, so the searches tune only the settings."""
    with patch("deap_fs.estimators.spectra.regressor.random_bands", lambda count, _: np.zeros(count, int)):
        return committee(*split)


MODELS = {
    model.__name__: model
    for model in (preprocessed_pls, kernel_ridge, without_bands, swarm_committee, committee)
}


def error_and_seconds(model, X, y, groups, count):
    """The mean RMSE over the splits, and the mean processor time."""
    units = np.arange(len(y)) if groups is None else groups
    splits = GroupShuffleSplit(count, test_size=0.3, random_state=0).split(X, y, units)
    errors = []
    started = time.process_time()
    for seed, (train, test) in enumerate(splits):
        own_groups = None if groups is None else groups[train]
        errors.append(root_mean_squared_error(y[test], model(X[train], y[train], own_groups, X[test], seed)))
    return np.mean(errors), (time.process_time() - started) / count


def simulated(count):
    """Mixtures of six compounds, with a saturating detector, scatter and a sloping baseline."""
    rng = np.random.default_rng(0)
    axis = np.linspace(0, 1, 500)
    amounts = rng.random((count, 6))
    pure = sum(
        np.exp(-(((axis - rng.random((6, 1))) / rng.uniform(0.02, 0.1, (6, 1))) ** 2)) for _ in range(3)
    )
    absorbed = amounts @ pure
    X = absorbed / (1 + 0.1 * absorbed) * rng.normal(1, 0.1, (count, 1))
    X += rng.normal(0, 0.1, (count, 1)) * axis + rng.normal(0, 0.005, X.shape)
    return X, amounts[:, 0] + rng.normal(0, 0.005, count)


def long_table_rows(count):
    X, y = simulated(count + 500)
    for model in (pls, committee):
        started = time.process_time()
        error = root_mean_squared_error(y[count:], model(X[:count], y[:count], None, X[count:], 0))
        yield {
            "model": model.__name__,
            "RMSE": f"{error:.4f}",
            "seconds": f"{time.process_time() - started:.1f}",
        }


def rows(options):
    data = {name: load(options.data, name) for name in options.sets}
    data = {name: (X, y, groups_of(options.data, name, X), options.splits) for name, (X, y) in data.items()}
    plain = np.array([error_and_seconds(pls, *each)[0] for each in data.values()])

    def row(label, values, mean="", seconds=""):
        cells = {name: f"{value:.3f}" for name, value in zip(data, values, strict=True)}
        return {"model": label} | cells | {"geometric mean": mean, "seconds": seconds}

    yield row("RMSE of PLS", plain)
    for name in options.models:
        errors, seconds = np.transpose([error_and_seconds(MODELS[name], *each) for each in data.values()])
        mean = np.exp(np.log(errors / plain).mean())
        yield row(name, errors / plain, f"{mean:.3f}", f"{seconds.min():.1f} to {seconds.max():.1f}")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument(
        "--models", nargs="+", choices=MODELS, default=["preprocessed_pls", "kernel_ridge", "committee"]
    )
    parser.add_argument("--splits", type=int, default=6)
    parser.add_argument("--simulated", type=int, metavar="ROWS", help="fit so many made-up spectra instead")
    options = parser.parse_args()
    print_table(long_table_rows(options.simulated) if options.simulated else rows(options))
