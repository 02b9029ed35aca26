"""Test accuracy and size under the protocol of Li, Xue and Zhang (2021), beside their ISBPSO."""

import numpy as np
from common import arguments, print_table
from protocol import half_of, knn, splits
from sklearn.preprocessing import MinMaxScaler

import deap_fs as fs

#: ISBPSO's test accuracy and features in the paper, on its one split; and our number of splits.
SETS = {
    "sonar": ("80.3 / 11", 20),
    "musk1": ("85.9 / 37", 20),
    "arrhythmia": ("71.1 / 15", 20),
    "lsvt": ("87.8 / 17", 20),
    "madelon": ("86.6 / 7", 3),
    "isolet": ("88.4 / 131", 3),
}


def outcome(folder, name, strategy):
    """Mean test accuracy in percent, and mean size."""
    found = []
    for seed, (X, y, _), test in splits(folder, name, SETS[name][1], grouped=False):
        selector = fs.EvolutionarySelector(
            knn(X, MinMaxScaler), strategy, penalty=1 / 9, random_state=seed
        ).fit(X, y)
        found.append((100 * selector.score(*test), selector.support_.sum()))
    return np.mean(found, axis=0)


def rows(folder):
    strategies = {"ISBPSO": fs.ISBPSO(), "GA": fs.GA(), "PSO": fs.PSO()}
    found = {}

    def row(name, half, published, outcomes):
        cells = {
            label: f"{accuracy:.1f} / {size:.0f}"
            for label, (accuracy, size) in zip(strategies, outcomes, strict=True)
        }
        return {"data": name, "half": half, "ISBPSO, published": published} | cells

    for name, (published, _) in SETS.items():
        found[name] = [outcome(folder, name, strategy) for strategy in strategies.values()]
        yield row(name, half_of(name), published, found[name])
    for half in ("tuning", "held back", "both"):
        yield row(
            "mean",
            half,
            "",
            np.mean([found[name] for name in SETS if half in ("both", half_of(name))], axis=0),
        )


if __name__ == "__main__":
    print_table(rows(arguments(__doc__).parse_args().data))
