"""Tells whether stored work is of today's objective, by evaluating stored genomes again."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.global_generators import global_states_kept
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.evaluation import Evaluator

#: How many genomes of generation 0 are kept for this check. Later ones may be too alike to show a change.
PROBES = 8
_SAMPLES_OF_NOISE = 8


def sample_of(population: Population, count: int) -> Population:
    """Up to `count` distinct members that have been evaluated, without their traits."""
    rows = np.flatnonzero(~np.isnan(population.fitness))
    distinct = list({population.genomes[row].tobytes(): row for row in rows}.values())
    rows = np.array(distinct[:: max(math.ceil(len(distinct) / count), 1)], dtype=np.intp)
    return Population(population.genomes[rows], population.fitness[rows])


def fitness_mismatch(
    search: Search, stored: Population, records: Sequence[dict[str, float]], tolerance: float | None
) -> str | None:
    """How the toolbox's fitness of the genomes differs from the stored one, if it does.

    `records` are the history of the search that stored them.
    """

    def evaluate() -> Array:
        with search.problem.afresh():
            return np.asarray(Evaluator.call(search, Population.of(stored.genomes.copy())).fitness)

    spreads = np.array([record.get("fitness_std", 0.0) for record in records])
    # A search keeps its luckiest values, and the luckiest of n lies about this many deviations too high.
    luck = math.sqrt(2 * math.log(records[-1]["evaluations"]))
    with global_states_kept():
        pair = mismatch(
            stored.fitness,
            evaluate,
            tolerance,
            spread=float(spreads[np.isfinite(spreads)].max(initial=0.0)),
            samples=_SAMPLES_OF_NOISE * math.ceil(4 / len(stored)),
            luck=luck,
            rounding_error=search.problem.rounding_error,
        )
    if pair is None:
        return None
    then, now = search.problem.sign * np.array(pair)
    return f"a stored genome had the fitness {then:.8g} and now has {now:.8g}"


def mismatch(
    stored: Array,
    compute: Callable[[], Array],
    tolerance: float | None,
    *,
    spread: float,
    samples: int,
    luck: float = 0.0,
    rounding_error: float = 0.0,
) -> tuple[float, float] | None:
    """The first stored value that `compute` does not give again, and what it gives instead.

    Without a `tolerance`, values may differ by rounding, and by the noise that `samples` calls show.
    `spread` is the size of the differences that matter.
    """
    if tolerance == math.inf:
        return None
    present = compute()
    allowed = _rounding(stored, spread) + rounding_error if tolerance is None else tolerance
    differing = np.flatnonzero(~np.isclose(present, stored, rtol=0, atol=allowed, equal_nan=True))
    if not len(differing):
        return None
    if tolerance is None:
        results = [present, compute()]
        if len(stored) < PROBES or not np.array_equal(results[0], results[1]):
            results += [compute() for _ in range(samples - 2)]
        if _within_noise(stored, np.array(results), 3 + luck):
            return None
    return float(stored[differing[0]]), float(present[differing[0]])


def _rounding(values: Array, spread: float) -> Array:
    """What another processor may change, in single precision too. A large constant term hides no change."""
    sizes = np.where(np.isfinite(values), np.abs(values), 0.0)
    return np.asarray(np.minimum(1e-5 * sizes, 1e-3 * spread or np.inf) + 1e-9 * (sizes + spread))


def _within_noise(stored: Array, results: Array, deviations: float) -> bool:
    finite = np.isfinite(stored) & np.isfinite(results).all(axis=0)
    if not finite.any():
        return False
    noise = results[:, finite].var(axis=0, ddof=1).mean()
    error = np.square(results[:, finite].mean(axis=0) - stored[finite]).mean()
    is_noisy = (results[:, finite] != results[0, finite]).any()
    return bool(is_noisy and error <= deviations**2 * noise)
