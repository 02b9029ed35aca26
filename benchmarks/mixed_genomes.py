"""Quality and time on problems with mixed genomes, beside pymoo's MixedVariableGA and Optuna's TPE.

Each cell is the median over the seeds of the best value above the optimum, so lower is better. Every library
has its default settings. TPE's time grows with the square of the budget, so it runs only at the small one.

    python benchmarks/mixed_genomes.py
    python benchmarks/mixed_genomes.py --seeds 10 --budgets 300 3000
"""

import argparse
import statistics
from dataclasses import dataclass
from functools import partial
from time import process_time

import numpy as np
from common import print_table

import deap_fs as fs

MOST_TPE_TRIALS = 300


@dataclass
class Task:
    space: fs.Joint
    #: Takes the matrix of each part by name, and returns a value to minimise for each row. The optimum is 0.
    function: object


def pressure_vessel():
    """Sandgren's design problem. The plates come in sixteenths of an inch, and constraints are penalised."""

    def cost(plates, shape):
        shell, head = 0.0625 * plates.T
        radius, length = shape.T
        price = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
        price += 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
        volume = np.pi * radius**2 * (length + 4 / 3 * radius)
        excess = np.maximum([0.0193 * radius - shell, 0.00954 * radius - head, 1 - volume / 1_296_000], 0)
        return (price + 1e5 * excess.sum(axis=0)) / 6059.714 - 1

    return Task(fs.Joint(plates=fs.Integers(2, 1, 99), shape=fs.Reals(2, 10, 200)), cost)


def rotated_ellipsoid():
    """Five real genes and five integers, which a rotation couples."""
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(10, 10)))[0]
    optimum = np.r_[rng.uniform(-4, 4, 5), rng.integers(-16, 17, 5) / 4]

    def height(x, n):
        return ((np.c_[x, n / 4] - optimum) @ rotation) ** 2 @ np.logspace(0, 2, 10)

    return Task(fs.Joint(x=fs.Reals(5, -5, 5), n=fs.Integers(5, -20, 20)), height)


def shifted_by_choices():
    """Six choices of six options. Each option has a cost, and moves the best value of a real gene."""
    rng = np.random.default_rng(0)
    costs = rng.permuted(np.tile(np.linspace(0, 1, 6), (6, 1)), axis=1)
    centres = rng.uniform(-1, 1, (6, 6))
    genes = np.arange(6)

    def height(x, **choices):
        chosen = np.column_stack(list(choices.values()))
        return (costs[genes, chosen] + 0.25 * (x - centres[genes, chosen]) ** 2).sum(axis=1)

    choices = {f"c{gene}": fs.Choice(range(6)) for gene in genes}
    return Task(fs.Joint(x=fs.Reals(6, -3, 3), **choices), height)


def mask_and_settings():
    """Eight useful features among 60, with a rate, a depth and a kernel. The mask moves the best rate."""
    worth = np.zeros(60)
    worth[3::8] = np.linspace(0.05, 0.3, 8)

    def loss(mask, rate, depth, kernel):
        lost = ~mask @ worth + mask @ np.where(worth, 0, 0.02)
        best_rate = 0.2 + 0.01 * mask.sum(axis=1)
        tuning = (rate[:, 0] - best_rate) ** 2 + 0.01 * abs(depth[:, 0] - 7)
        return lost + tuning + np.array([0.1, 0.2, 0.0, 0.05])[kernel]

    settings = {"rate": fs.Reals(1, 0, 1), "depth": fs.Integers(1, 1, 30), "kernel": fs.Choice(range(4))}
    return Task(fs.Joint(mask=fs.Masks(60), **settings), loss)


TASKS = {
    each.__name__: each
    for each in (pressure_vessel, rotated_ellipsoid, shifted_by_choices, mask_and_settings)
}


class Counted:
    """A task's function of genomes. Evaluations past the budget, which peers make, do not count."""

    def __init__(self, task, budget):
        self.space = task.space
        self.budget = budget
        self.best = np.inf
        self._function = task.function
        self._left = budget

    def __call__(self, genomes):
        values = self._function(**self.space.split(genomes))
        self.best = values[: self._left].min(initial=self.best)
        self._left = max(self._left - len(values), 0)
        return values

    def genes(self):
        """The name, the kind and the bounds of each gene."""
        for name, part in self.space.parts.items():
            for gene in range(part.size):
                if part.has_bits:
                    yield f"{name}{gene}", "bits", 0, 1
                else:
                    yield f"{name}{gene}", part.kinds[0], part.low[gene].item(), part.high[gene].item()


def ours(strategy, function, seed):
    problem = fs.Objective(function, function.space, minimize=True)
    fs.run(fs.make_toolbox(problem, strategy, seed=seed), function.budget)


def pymoo(function, seed):
    from pymoo.core import variable
    from pymoo.core.mixed import MixedVariableGA
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    kinds = {
        "bits": lambda low, high: variable.Binary(),
        "reals": lambda low, high: variable.Real(bounds=(low, high)),
        "integers": lambda low, high: variable.Integer(bounds=(low, high)),
        "choices": lambda low, high: variable.Choice(options=list(range(high + 1))),
    }
    variables = {name: kinds[kind](low, high) for name, kind, low, high in function.genes()}

    class Vectorized(Problem):
        def _evaluate(self, rows, out):
            out["F"] = function(np.array([[row[name] for name in variables] for row in rows], dtype=float))

    minimize(Vectorized(vars=variables), MixedVariableGA(), ("n_eval", function.budget), seed=seed)


def tpe(function, seed):
    import optuna

    def suggest(trial, name, kind, low, high):
        if kind == "reals":
            return trial.suggest_float(name, low, high)
        if kind == "integers":
            return trial.suggest_int(name, low, high)
        return trial.suggest_categorical(name, range(high + 1))

    def objective(trial):
        return function(np.array([[suggest(trial, *gene) for gene in function.genes()]], dtype=float))[0]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective, function.budget)


OPTIMISERS = {
    "GA": partial(ours, "ga"),
    "PSO": partial(ours, "pso"),
    "random": partial(ours, "random"),
    "pymoo": pymoo,
    "Optuna": tpe,
}


def row_of(name, budget, seeds):
    optimise = OPTIMISERS[name]
    row = {"budget": budget, "optimiser": name}
    seconds = 0.0
    for title, make_task in TASKS.items():
        optimise(Counted(make_task(), 101 if name in ("GA", "PSO") else 1), 0)  # imports and compiles
        functions = [Counted(make_task(), budget) for _ in range(seeds)]
        started = process_time()
        for seed, function in enumerate(functions):
            optimise(function, seed)
        seconds += process_time() - started
        row[title] = f"{statistics.median(each.best for each in functions):.2g}"
    return row | {"µs an evaluation": round(1e6 * seconds / (len(TASKS) * seeds * budget))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--budgets", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--only", nargs="+", choices=OPTIMISERS, default=list(OPTIMISERS))
    options = parser.parse_args()
    print_table(
        row_of(name, budget, options.seeds)
        for budget in options.budgets
        for name in options.only
        if name != "Optuna" or budget <= MOST_TPE_TRIALS
    )


if __name__ == "__main__":
    main()
