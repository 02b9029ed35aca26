"""A decision tree on the features that extra-trees find important, and on every subset there is."""

from itertools import product

import numpy as np
import pandas as pd
from shared import Session, arguments, new_axes
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit
from sklearn.tree import DecisionTreeClassifier

import deap_fs as fs

TENTHS = [tenth / 10 for tenth in range(1, 10)]
parser = arguments(__doc__)
parser.add_argument("--shares", type=float, nargs="+", default=TENTHS, help="test shares")
parser.add_argument("--folds", type=int, default=10, help="also the stratified splits at each share")
parser.add_argument("--trees", type=int, default=20, help="in each of the filter's ten forests")
parser.add_argument("--seeds", type=int, default=30, help="searches by each strategy")
parser.add_argument("--balanced", action="store_true", help="give the classes equal weight in the filter")
given = parser.parse_args()
run = Session(given)
X, y, tree = run.X, run.y, DecisionTreeClassifier(min_samples_leaf=5)
ranking = fs.ImportanceFilter(n_estimators=given.trees, class_weight="balanced" if given.balanced else None)


def curve(cv, **changes):
    options = run.options | changes
    return fs.subset_curve(ranking, {"tree": tree}, X, y, cv=cv, thresholds=TENTHS, **options)


folded, columns = curve(given.folds), ["size", "held_out_score", "seconds"]
run.table("thresholds", folded.means.set_index("step")[[*columns, "margin"]].rename_axis("threshold"))
run.table("features_used", folded.frequencies.droplevel("ranking").rename_axis("threshold"))
run.figure("thresholds", folded.plot("threshold"))
fitted = fs.ImportanceFilter(**ranking.get_params() | {"random_state": given.seed}).fit(X, y)
importances = {"importance": fitted.feature_importances_, "deviation": fitted.importances_std_}
run.table("importances", pd.DataFrame(importances, X.columns).iloc[fitted.order_])

for name, kind, splits in [("holdout", ShuffleSplit, 1), ("stratified", StratifiedShuffleSplit, given.folds)]:
    means = {share: curve(kind(splits, test_size=share)).means.set_index("step") for share in given.shares}
    grid = pd.concat(means, names=["test share", "threshold"])[columns]
    run.table(name, grid.unstack().stack(0, future_stack=True).swaplevel().sort_index())
    run.figure(name, fs.plots.heat_map(grid["held_out_score"].unstack(), new_axes(), "held-out accuracy"))

# Few features allow the whole truth. Its scores chose the subsets, so they are search scores.
if X.shape[1] > 12:
    raise SystemExit(f"{X.shape[1]} features have too many subsets to enumerate.")
problem = fs.FeatureSubset(tree, X, y, groups=run.groups, random_state=given.seed)
masks = np.array(list(product([False, True], repeat=X.shape[1]))[1:])
subsets = pd.DataFrame({"search_score": problem.score(masks), "fitness": problem.fitness(masks)})
subsets.index = [" ".join(X.columns[mask]) for mask in masks]
run.table("best_subsets", subsets.nlargest(5, "fitness"))

found = []
for kind, seed in product([fs.GA, fs.PSO, fs.RandomSearch], range(given.seeds)):
    history = fs.run(fs.make_toolbox(problem, kind(population_size=10), seed), len(masks)).history
    at_best = history["evaluations"][history["fitness_best_so_far"] == subsets["fitness"].max()]
    found.append({"strategy": kind.__name__, "evaluations": at_best.min()})
counts = pd.DataFrame(found).groupby("strategy")["evaluations"]
run.table("searches", counts.agg(searches="size", found_the_best="count", median="median", most="max"))
