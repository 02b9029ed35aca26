"""Crossover and mutation at given rates, for the GA and all that borrow its step."""

import math
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.evolution.context import Context
from deap_fs.evolution.population import Population
from deap_fs.evolution.schedules import PartSchedule
from deap_fs.evolution.slots.variation import Crossover, Mutation, Selection
from deap_fs.evolution.strategies.common import OperatorSettings, VaryAgain

SelectionChoice: TypeAlias = Literal["tournament", "rank", "roulette", "best"] | Callable[..., Array]
CrossoverChoice: TypeAlias = (
    Literal[
        "uniform", "one_point", "two_point", "half_uniform", "size_preserving", "neuron",
        "rex_uniform", "uniform_rex", "difference", "blend", "simulated_binary", "genewise_sbx",
    ]
    | Callable[..., None]
    | dict[str, Any]
)  # fmt: skip
MutationChoice: TypeAlias = (
    Literal[
        "balanced", "bit_flip", "swap", "shift", "step", "textbook",
        "multiscale", "gaussian", "polynomial", "self_adaptive", "creep", "resample",
    ]
    | Callable[..., None]
    | dict[str, Any]
)  # fmt: skip

OPERATORS: OperatorSettings = {
    Selection: ("selection", {"tournament_size": "size"}),
    Crossover: ("crossover", {}),
    Mutation: ("mutation", {"mutation_strength": "strength", "mutation_scale": "scale"}),
}
SCHEDULES = frozenset(
    {"local_search", "crossover_rate", "mutation_rate", "mutation_strength", "mutation_scale"}
)
#: By the kind of space.
RATES = {
    "bits": {"crossover_rate": 0.9, "mutation_rate": 0.6},
    "reals": {"crossover_rate": 1.0, "mutation_rate": 1.0},
    "integers": {"crossover_rate": 0.9, "mutation_rate": 0.3},
    "choices": {"crossover_rate": 0.9, "mutation_rate": 0.2},
}
#: For each operator's setting, the setting of its rate.
RATE_SETTINGS = {"crossover": "crossover_rate", "mutation": "mutation_rate"}


def rate_of(context: Context, rate: PartSchedule | None) -> float:
    """How often an operator is called now. Where the parts have rates, it is the chance that any varies."""
    if isinstance(rate, dict):
        return 1 - math.prod(1 - context.value(each) for each in rate.values())
    return context.value(rate)


def breed(context: Context, parents: Population, crossover_rate: float, mutation_rate: float) -> Population:
    """Cross `parents` in pairs and mutate them, in place, with the toolbox's operators."""
    count = len(parents)
    half = count // 2
    pairs = _chosen(half, crossover_rate, context)
    has_coded_weights = context.space.decoded is not context.space
    is_large = context.space.dtype is not bool or (has_coded_weights and crossover_rate >= 1)
    if len(pairs) == half > 0 and is_large:
        # These genomes are large enough for copies to count, and halves are views.
        _mate(context, parents, slice(half), slice(half, 2 * half))
    elif len(pairs):
        _mate(context, parents, 2 * pairs, 2 * pairs + 1)
    mutants = _chosen(count, mutation_rate, context)
    if len(mutants) == count:
        mutated = context.mutate(parents)
        if mutated is not parents:
            parents[:] = mutated
    elif len(mutants):
        parents[mutants] = context.mutate(parents[mutants])
    return parents


def _chosen(count: int, rate: float, context: Context) -> Array:
    draws = context.rng.random(count)
    if rate >= 1:
        return np.arange(count)
    return (draws < rate).nonzero()[0]


def _mate(context: Context, parents: Population, left: Array | slice, right: Array | slice) -> None:
    parents[left], parents[right] = context.mate(parents[left], parents[right])


def mutating(context: Context, mutation_rate: float) -> VaryAgain | None:
    """How to vary a child again if the search has evaluated it before."""
    if not mutation_rate:
        return None
    return lambda children, places: context.mutate(children)
