"""The one loop."""

import math
from collections.abc import Iterator
from time import perf_counter

import numpy as np
from deap.base import Toolbox

from deap_fs import checks
from deap_fs.evolution.breeding import Generate, Update
from deap_fs.evolution.evaluation import Evaluator
from deap_fs.evolution.generation import Generation
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import HOPELESS, Search, all_failed
from deap_fs.evolution.state import Snapshot


def evolve(toolbox: Toolbox, budget: int | None = None) -> Iterator[Generation]:
    """Generate, evaluate and update, and yield each generation.

    The loop goes on from wherever the toolbox's search stands. It ends when every genome has been tried,
    or when the search has had `budget` evaluations in all.
    """
    search = Search.of(toolbox)
    if search.toolbox is not toolbox:
        raise ValueError("This toolbox shares its search with another. Use copy.deepcopy, or register anew.")
    limit = math.inf if budget is None else checks.whole("budget", budget)
    while search.state.tally.evaluations < limit and not search.exhausted:
        state, updates, started = search.state, search.state.updates, perf_counter()

        candidates = state.pending or Generate.call(search)
        candidates = _evaluate(search, candidates, limit - state.tally.evaluations)
        if np.isnan(candidates.fitness[-1]):
            state.pending = candidates
        else:
            Update.call(search, candidates)
            state.pending, state.generations = None, state.generations + 1
            if state.updates == updates:  # the user's own `update` keeps its population to itself
                state.population = Population(candidates.genomes, candidates.fitness, candidates.traits)
                state.tally.seen.trim()
        state.seconds += perf_counter() - started
        yield latest(search)


def latest(search: Search) -> Generation:
    """The generation at which a search stands. A cut one shows the population from before it."""
    state = search.state
    population = state.population
    if population is None:
        assert state.pending
        population = state.pending[np.flatnonzero(~np.isnan(state.pending.fitness))]
    index, snapshot = state.generations - (state.pending is None), Snapshot.of(state, search.rng)
    return Generation.of(
        index,
        state.tally,
        population,
        seconds=state.seconds,
        space=search.space,
        origin=search.origin,
        snapshot=snapshot,
    )


def _evaluate(search: Search, candidates: Population, allowance: float) -> Population:
    """`candidates` with the fitness of up to `allowance` more of them."""
    if search.state.pending is None and len(candidates) <= allowance:
        batch = candidates = Evaluator.call(search, candidates)
    else:
        rows = np.flatnonzero(np.isnan(candidates.fitness))[: int(min(allowance, len(candidates)))]
        candidates = candidates.copy()
        candidates[rows] = batch = Evaluator.call(search, candidates[rows])

    tally = search.state.tally
    tally.count(batch, search.problem)
    tally.keep_best(batch, search.problem)
    if tally.failures == tally.evaluations >= HOPELESS:
        raise all_failed(search.problem, batch.genomes[0], tally.failures)
    return candidates
