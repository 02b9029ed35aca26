"""Concentration from spectra: kNN, a network and PLS on chosen points, and their ensembles."""

import pandas as pd
from shared import Session, arguments
from sklearn.base import clone
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import deap_fs as fs

parser = arguments(__doc__)
parser.add_argument("--budget", type=int, default=1000, help="evaluations a search")
parser.add_argument("--folds", type=int, default=5)
parser.add_argument("--settings", type=int, default=16, help="how many of the GA's 16 settings to try")
parser.add_argument("--without", nargs="+", help="rows for the second table; else those of the top target")
given = parser.parse_args()
run = Session(given)
X, y, groups, RMSE = run.X, run.y, run.groups, "neg_root_mean_squared_error"
points = X.shape[1]  # a penalty is the price of them all, as a share of the target's deviation
leave_one_out = LeaveOneOut() if groups is None else LeaveOneGroupOut()


def ga(model, **settings):
    return fs.EvolutionarySelector(model, budget=given.budget, scoring=RMSE, **settings)


knn = KNeighborsRegressor(3)
network = fs.FixedEpochMLPRegressor()
pls = fs.TunedPLSRegression(scale=False)
maxima = fs.PeakFilter(max_peaks=17)
reduced = fs.PeakFilter(share=0.1, prominence=0.01)
training_error = {"cv": None, "penalty": 0}  # the least RMSE is the least sum of squares
nested = {
    "kNN, GA": make_pipeline(ga(knn, cv=leave_one_out, penalty=0.01 * points)),
    "network, GA": make_pipeline(reduced, ga(network, **training_error)),
    "PLS, GA": make_pipeline(ga(pls, band_width=max(points // 40, 1))),
    "network, GA by CV": make_pipeline(reduced, ga(network, cv=leave_one_out, penalty=0)),
}
# The original protocol selects once, on all rows, and cross-validates only the model.
chosen = {
    name: clone(model).set_params(evolutionaryselector__random_state=given.seed)
    for name, model in nested.items()
}
chosen = {name: model.fit(X, y, evolutionaryselector__groups=groups) for name, model in chosen.items()}
original = {
    name: make_pipeline(FrozenEstimator(model), model[-1].estimator) for name, model in chosen.items()
}

space = {"strategy__population_size": [20, 100], "strategy__crossover_rate": [0.6, 0.9]}
space |= {"strategy__mutation_rate": [0.2, 0.8], "penalty": [points / 10_000, points / 100]}
sweep = fs.sweep(nested["kNN, GA"][0], space, X, y, 3, samples=given.settings, **run.options)
print(sweep.summary())
run.table("sweep", sweep.ranking)

studies = {}
for protocol, selected, peaks in [
    ("original", original, FrozenEstimator(clone(maxima).fit(X))),
    ("nested", nested, maxima),
]:
    models = {}
    for name, model in {"kNN": knn, "network": network, "PLS": pls}.items():
        models |= {f"{name}, all points": model, f"{name}, maxima": make_pipeline(peaks, model)}
    members = list(selected.items())[:3]
    weights = LinearRegression(positive=True, fit_intercept=False)
    models |= selected | {"ensemble, mean": VotingRegressor(members)}
    models["ensemble, weighted"] = StackingRegressor(members, weights, cv=3)
    if protocol == "nested":
        models["SpectraRegressor"] = fs.SpectraRegressor()
    studies[protocol] = fs.compare_models(models, X, y, given.folds, scoring=RMSE, **run.options)

study, names = studies["nested"], [name for name, _ in members]
errors = {protocol: each.means[["size", "rmsep", "max_error"]] for protocol, each in studies.items()}
run.table("errors", pd.concat(errors, axis=1))
print("\nLeft out of the next table:", *(without := given.without or list(y.index[y == y.max()])))
run.table("errors_without", pd.concat({name: each.errors(without) for name, each in studies.items()}, axis=1))
run.table("error_correlations", study.error_correlations.loc[names, names])
run.figure("spectrum_original", studies["original"].plot("spectrum"))
run.figure("spectrum", study.plot("spectrum"))
run.figure("predicted", study.plot("predicted", models=[*names, "ensemble, mean"]))
study.report(run.folder / "report.html")
