"""Steps that any strategy can use: duplicate removal, screening, local search and restarts.

Those for `ask` take the genomes that the strategy is about to return. Local search and restarts need
`track_best` in `tell`, and screening needs `track_recent` there. All keep their state in `context.memory`.
"""

from collections.abc import Callable

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.evolution.context import Context
from deap_fs.evolution.operators.integers import INTEGER_MUTATIONS
from deap_fs.evolution.operators.mutation import MUTATIONS
from deap_fs.evolution.operators.reals import REAL_MUTATIONS
from deap_fs.evolution.operators.spec import find
from deap_fs.evolution.screening import WINDOW, check_screening, predict_rank, share_places
from deap_fs.spaces import Joint, Space

__all__ = ["local_search", "replace_duplicates", "restart_if_stalled", "screen", "track_best", "track_recent"]

#: Given some rows of the candidates, it returns other genomes for them.
Resample = Callable[[Array], Array]
_RETRIES = 8


def replace_duplicates(context: Context, genomes: Array, resample: Resample | None = None) -> Array:
    """Repair the genomes, and try to replace those that the search has evaluated before.

    Parameters
    ----------
    context : Context
        The context that the strategy was given.
    genomes : ndarray of shape (candidates, genes)
        They are changed in place, if they have the space's type: booleans for bits and masks.
    resample : callable, optional
        It takes the positions of the repeated rows, and returns other genomes for them. By default each takes
        a small random step.

    Returns
    -------
    ndarray
        The genomes. Real vectors are never taken for duplicates.

    Examples
    --------
    >>> class Fresh(fs.Strategy):
    ...     def ask(self, context):
    ...         return fs.steps.replace_duplicates(context, context.sample(4))
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(4))
    >>> fs.run(fs.make_toolbox(problem, Fresh(), seed=0), budget=100).stop_reason
    'exhausted'
    """
    space = context.space
    genomes = space.matrix(genomes)
    space.repair(genomes, context.rng)
    if not space.is_discrete:
        return genomes
    keys = space.keys(genomes)
    for attempt in range(_RETRIES):
        rows = context.repeats(keys)
        if not len(rows):
            break
        # In a space small enough to exhaust, what is left may lie far from the population.
        if attempt >= _RETRIES // 2 and context.generation and space.count < np.inf:
            others = space.sample(len(rows), context.rng)
        elif resample is None:
            others = _stepped(context.space, context.rng, genomes[rows])
        else:
            others = resample(rows)
        space.repair(others, context.rng)
        genomes[rows] = others
        for row, key in zip(rows.tolist(), space.keys(others), strict=True):
            keys[row] = key
    return genomes


def screen(context: Context, genomes: Array, copies: int, unique: bool = True) -> Array:
    """Choose among several candidates for each place, by a linear model of the latest evaluations.

    Parameters
    ----------
    context : Context
        The context that the strategy was given.
    genomes : ndarray of bool, shape (copies × places, genes)
        Whole generations, one below the other. They are repaired in place.
    copies : int
        How many candidates there are for each place.
    unique : bool
        Whether genomes that were evaluated before rank last.

    Returns
    -------
    ndarray of shape (places,)
        The rows that are worth an evaluation. Before any `track_recent`, these are the first ones.

    Examples
    --------
    >>> class Screened(fs.Strategy):
    ...     def ask(self, context):
    ...         genomes = context.sample(200)
    ...         return genomes[fs.steps.screen(context, genomes, copies=10)]
    ...
    ...     def tell(self, context, genomes, fitness):
    ...         fs.steps.track_recent(context, genomes, fitness)
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(40))
    >>> means = fs.run(fs.make_toolbox(problem, Screened(), seed=0), generations=8).history["fitness_mean"]
    >>> bool(means.iloc[-1] > means.iloc[0] + 3)
    True
    """
    check_screening(context.space)
    if len(genomes) % copies:
        raise ValueError(f"screen needs {copies} candidates for each place, but has {len(genomes)} in all.")
    places = np.arange(len(genomes) // copies)
    genomes = context.space.matrix(genomes)
    context.space.repair(genomes, context.rng)
    if "latest" not in context.memory:
        return places
    bits = context.space.bits(genomes)
    guesses = predict_rank(bits, context.memory["latest"], context.memory["latest_fitness"])
    if unique and context.space.parts:
        share_places(guesses, bits, context.memory["latest"], len(places))
    if unique:
        guesses[context.repeats(context.space.keys(genomes))] = -np.inf
    return np.asarray(places + len(places) * guesses.reshape(copies, -1).argmax(axis=0))


def track_recent(context: Context, genomes: Array, fitness: Array) -> None:
    """Remember the latest evaluations, for `screen`. Call it in `tell`.

    Parameters
    ----------
    context : Context
        The context that the strategy was given.
    genomes, fitness : ndarray
        As `tell` got them.

    Examples
    --------
    >>> class Remembering(fs.RandomSearch):
    ...     def tell(self, context, genomes, fitness):
    ...         fs.steps.track_recent(context, genomes, fitness)
    >>> fs.testing.check_strategy(Remembering(10), spaces=[fs.Bits(12)])
    """
    for name, values in (("latest", context.space.bits(genomes)), ("latest_fitness", fitness)):
        kept = context.memory.get(name, values[:0])
        first = max(len(kept) + len(values) - WINDOW, 0)
        context.memory[name] = np.concatenate([kept[first:], values])


def track_best(context: Context, genomes: Array, fitness: Array) -> None:
    """Remember the best genome since the last restart, and how long ago it improved. Call it in `tell`.

    They stand in `context.memory` as "champion", "champion_fitness" and "stalled".

    Parameters
    ----------
    context : Context
        The context that the strategy was given.
    genomes, fitness : ndarray
        As `tell` got them.

    Examples
    --------
    >>> class Patient(fs.RandomSearch):
    ...     def tell(self, context, genomes, fitness):
    ...         fs.steps.track_best(context, genomes, fitness)
    ...         if context.memory["stalled"] == 3:
    ...             context.stop()
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(40))
    >>> fs.run(fs.make_toolbox(problem, Patient(), seed=0)).stop_reason
    'exhausted'
    """
    memory = context.memory
    row = int(fitness.argmax())
    best = float(fitness[row])
    has_improved = "champion" not in memory or best > memory["champion_fitness"]
    memory["stalled"] = 0 if has_improved else memory["stalled"] + 1
    # An equal genome takes over too, so that local search crosses plateaus.
    if has_improved or best == memory["champion_fitness"]:
        memory["champion"] = genomes[row].copy()
        memory["champion_fitness"] = best


def local_search(context: Context, n: int) -> Array:
    """Genomes that lie one small step from the best of `track_best`.

    Parameters
    ----------
    context : Context
        The context that the strategy was given.
    n : int
        How many.

    Returns
    -------
    ndarray of shape (n, genes)
        Before there is a best, these are random genomes.

    Examples
    --------
    >>> class HillClimber(fs.Strategy):
    ...     def ask(self, context):
    ...         return fs.steps.local_search(context, 10)
    ...
    ...     def tell(self, context, genomes, fitness):
    ...         fs.steps.track_best(context, genomes, fitness)
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20))
    >>> fs.run(fs.make_toolbox(problem, HillClimber(), seed=0), budget=600).fitness
    20.0
    """
    if "champion" not in context.memory:
        return context.sample(n)
    return _stepped(context.space, context.rng, np.tile(context.memory["champion"], (n, 1)))


def restart_if_stalled(context: Context, after: int | None) -> bool:
    """Clear the memory and the population if `track_best` has seen no progress. Call it first in `ask`.

    The best genome so far stays the result of the search.

    Parameters
    ----------
    context : Context
        The context that the strategy was given.
    after : int or None
        The number of generations without progress. None never restarts.

    Returns
    -------
    bool
        Whether it has restarted.

    Examples
    --------
    >>> class Restarting(fs.Strategy):
    ...     def ask(self, context):
    ...         fs.steps.restart_if_stalled(context, after=5)
    ...         return fs.steps.local_search(context, 10)
    ...
    ...     def tell(self, context, genomes, fitness):
    ...         fs.steps.track_best(context, genomes, fitness)
    >>> fs.testing.check_strategy(Restarting(), spaces=[fs.Bits(12)])
    """
    if after is None or context.memory.get("stalled", 0) < after:
        return False
    context.memory.clear()
    context.population = None
    return True


def _stepped(space: Space, rng: np.random.Generator, genomes: Array) -> Array:
    if space.parts:
        return _stepped_in_one_part(Joint.required_by(local_search, space), rng, genomes)
    step = find("mutation", "step", MUTATIONS + REAL_MUTATIONS + INTEGER_MUTATIONS, space)
    step.function(genomes, space, rng, **step.defaults)
    return genomes


def _stepped_in_one_part(space: Joint, rng: np.random.Generator, genomes: Array) -> Array:
    chosen = rng.integers(len(space.parts), size=len(genomes))
    for position, (name, part) in enumerate(space.parts.items()):
        rows = np.flatnonzero(chosen == position)
        space.write(genomes, name, _stepped(part, rng, space.read(genomes[rows], name)), rows)
    return genomes
