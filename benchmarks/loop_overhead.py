"""What a decorator, or a strategy of the user's own, adds to the processor time of a whole search."""

import statistics
import time
from functools import partial

from common import arguments, load, print_table
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

import deap_fs as fs

ROUNDS = 9


class UsersGA(fs.GA):
    """The same work as ours, through all the guards that the loop has for a user's strategy."""


def problems(folder):
    """The name, a function that makes the problem, and the budget."""
    for name in ("sonar", "colon"):
        yield f"5-NN, {name}", partial(fs.FeatureSubset, KNeighborsClassifier(), *load(folder, name)), 3000
    for name, hidden in (("yacht", 10), ("concrete", 20)):
        network = partial(fs.NetworkWeights, *load(folder, name), hidden_layer_sizes=(hidden,))
        yield f"network, {name}", network, 10_000
    yield "OneMax, 200 bits", partial(fs.Objective, lambda bits: bits.sum(axis=1), fs.Bits(200)), 5000
    sphere = partial(fs.Objective, lambda x: (x**2).sum(axis=1), fs.Reals(30, -5, 5), minimize=True)
    yield "sphere, 30 genes", sphere, 10_000


def passing_on(function):
    return lambda *arguments: function(*arguments)


def seconds(make_problem, budget, strategy, decorated=None):
    toolbox = fs.make_toolbox(make_problem(), strategy, seed=0)
    if decorated:
        toolbox.decorate(decorated, passing_on)
    started = time.process_time()
    fs.run(toolbox, budget)
    return time.process_time() - started


def rows(folder):
    # For each column: what is timed, and what it is divided by.
    columns = {
        "decorated `evaluate`": (("ga", "evaluate"), ("ga",)),
        "decorated `move`": (("pso", "move"), ("pso",)),
        "a user's subclass of `GA`": ((UsersGA(),), ("ga",)),
    }
    for name, make_problem, budget in problems(folder):
        timed = partial(seconds, make_problem, budget)
        row = {"problem": name}
        for column, (changed, plain) in columns.items():
            ratios = [timed(*changed) / timed(*plain) for _ in range(ROUNDS)]
            row[column] = f"{statistics.median(ratios):.2f}×"
        yield row


if __name__ == "__main__":
    with threadpool_limits(1):
        print_table(rows(arguments(__doc__).parse_args().data))
