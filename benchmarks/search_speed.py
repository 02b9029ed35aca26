"""Distinct subsets scored per second over a whole warm 5-NN search, beside sklearn-genetic-opt."""

import random
import statistics

from common import arguments, load, print_table, timed
from deap import algorithms
from peer_process import call_peer
from sklearn.model_selection import LeaveOneOut, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from threadpoolctl import threadpool_limits

import deap_fs as fs

BUDGET = 3000


def cases(folder):
    for name in ("sonar", "colon", "musk1"):
        yield (
            f"{name}, 5-fold",
            *load(folder, name),
            StratifiedKFold(5, shuffle=True, random_state=0),
            "accuracy",
        )
    X, y = load(folder, "raman_emulsions")
    yield "36 × 510 Raman, leave-one-out", X[:36, :1020:2], y[:36], LeaveOneOut(), "neg_mean_squared_error"


def by_run(problem, strategy, seed):
    fs.run(fs.make_toolbox(problem, strategy, seed=seed), BUDGET)


def by_ea_simple(problem, strategy, seed):
    random.seed(seed)
    toolbox = fs.make_toolbox(problem, strategy, seed=seed)
    # At these rates 72% of the children are new, so that 82 generations make about 3,000 evaluations.
    algorithms.eaSimple(toolbox.population(n=50), toolbox, 0.6, 0.3, 82, verbose=False)


def rates(searches, X, y, cv, scoring):
    """Each search's median rate over interleaved seeds. Making the problem is part of the time."""
    model = KNeighborsClassifier() if scoring == "accuracy" else KNeighborsRegressor()

    def rate(loop, strategy, seed):
        making, problem = timed(lambda: fs.FeatureSubset(model, X, y, cv=cv, scoring=scoring, n_jobs=1))
        seconds = making + timed(lambda: loop(problem, strategy, seed))[0]
        return problem.subsets_scored / seconds, seconds

    rounds = [{name: rate(*search, seed) for name, search in searches.items()} for seed in range(8)][1:]
    return {
        name: [statistics.median(found[name][part] for found in rounds) for part in (0, 1)]
        for name in searches
    }


def rows(options):
    searches = {
        "GA": (by_run, fs.GA()),
        "PSO": (by_run, fs.PSO()),
        "textbook GA": (by_run, fs.GA.textbook()),
        "eaSimple": (by_ea_simple, fs.GA()),
    }
    for name, X, y, cv, scoring in cases(options.data):
        ours = rates(searches, X, y, cv, scoring)
        row = {"data": name, "peer": "not run"}
        if options.peer_python:
            folds = [(train.tolist(), test.tolist()) for train, test in cv.split(X, y)]
            peer = call_peer(
                options.peer_python,
                "peer_selection",
                "genetic_opt_rate",
                X=X,
                y=y,
                folds=folds,
                scoring=scoring,
                budget=BUDGET,
            )
            row["peer"] = f"{peer:.0f}/s"
            row |= {search: f"{rate / peer:,.0f}×" for search, (rate, _) in ours.items()}
        else:
            row |= {search: f"{rate:,.0f}/s" for search, (rate, _) in ours.items()}
        yield row | {"eaSimple's time / run's": f"{ours['eaSimple'][1] / ours['GA'][1]:.2f}"}


if __name__ == "__main__":
    with threadpool_limits(1):
        print_table(rows(arguments(__doc__, peers=True).parse_args()))
