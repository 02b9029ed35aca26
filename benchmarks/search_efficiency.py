"""The evaluations that the default GA and PSO need to reach what other searches have after 3,000."""

import numpy as np
from common import arguments, print_table
from peer_process import call_peer
from protocol import half_of, knn, splits

import deap_fs as fs

BUDGET, SPLITS = 3000, 10
GOALS = {"colon": 300, "prostate_ge": 300, "warpar10p": 300, "sonar": 1500, "ionosphere": 1500, "musk1": 1500}


def problems(folder, name, count):
    for seed, (X, y, groups), _ in splits(folder, name, count):
        yield seed, fs.FeatureSubset(knn(X), X, y, groups=groups, random_state=seed)


def history(problem, strategy, seed):
    return fs.run(fs.make_toolbox(problem, strategy, seed=seed), BUDGET).history


def evaluations_to(level, history):
    """To the end of the generation in which the level is reached."""
    reached = history["evaluations"][history["fitness_best_so_far"] >= level - 1e-12]
    return reached.min() if len(reached) else np.inf


def rows(options):
    strategies = {
        "GA": fs.GA(),
        "PSO": fs.PSO(),
        "random": fs.RandomSearch(),
        "textbook GA": fs.GA.textbook(),
    }
    for name, goal in GOALS.items():
        tasks = list(problems(options.data, name, SPLITS))
        runs = {
            label: [history(problem, strategy, seed) for seed, problem in tasks]
            for label, strategy in strategies.items()
        }
        finals = {
            label: [run["fitness_best_so_far"].iloc[-1] for run in each] for label, each in runs.items()
        }
        if options.peer_python:
            finals |= call_peer(
                options.peer_python,
                "peer_efficiency",
                "reached",
                folder=str(options.data.resolve()),
                name=name,
                count=SPLITS,
            )
        row = {"data": name, "half": half_of(name), "goal": goal}
        for label in ("GA", "PSO"):
            needs = [
                np.median(list(map(evaluations_to, finals[rival], runs[label]))) for rival in list(finals)[3:]
            ]
            row[f"{label} needs"] = " / ".join(
                f"{need:,.0f}" if need <= BUDGET else "never" for need in needs
            )
        yield row | {label: f"{np.median(values):.3f}" for label, values in finals.items()}


if __name__ == "__main__":
    print_table(rows(arguments(__doc__, peers=True).parse_args()))
