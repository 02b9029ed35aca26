"""From a population of matrices to DEAP's individuals, and back."""

import math
from array import array
from collections.abc import Collection, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array, rows_as_bytes
from deap_fs.evolution.population import OBJECTIVES, Population, as_matrix
from deap_fs.evolution.search import Origin, Search
from deap_fs.evolution.slots.individuals import MAXIMISE, Fitness, kind_of, read_genes
from deap_fs.spaces import Problem, Space

#: The traits of our own operators, which are vectors of numbers.
_MATRICES = frozenset({"speed", "position", "log_step"})
#: The attribute by which a logger knows the population that an individual descends from.
LOGGED_AS = "_logged_as"
#: The attributes of an individual that are no traits.
_OWN = frozenset({"fitness", "_origin", "best", LOGGED_AS})


def weights_of(search: Search) -> tuple[float, ...]:
    """The weights of the DEAP fitness of the search's individuals."""
    if search.strategy.multi_objective:
        return search.problem.objective_signs()
    return MAXIMISE if search.problem.sign > 0 else (-1.0,)


def check_direction(individual: Any, search: Search) -> None:
    """Refuse an individual whose fitness would have DEAP look for the worst genome."""
    check_weights(individual.fitness.weights, search.problem, search.strategy.multi_objective)


def check_weights(weights: Sequence[float], problem: Problem, multi_objective: bool) -> None:
    if multi_objective and len(weights) > 1:
        signs = problem.objective_signs()
        if tuple(np.sign(weights)) != signs:
            raise ValueError(
                f"These individuals have the weights {tuple(weights)}, but the problem's objectives need "
                f"{signs}. Give them those; or, for a function of your own, use Objective(..., minimize=...)."
            )
    if weights[0] * problem.sign > 0:
        return
    if problem.sign < 0:
        raise ValueError(
            "These individuals maximise, but the objective has minimize=True. Give them weight -1."
        )
    raise ValueError(
        "These individuals minimise, but this problem's fitness is better when it is higher. Give them "
        "weight 1; or, for a function of your own, use Objective(..., minimize=True)."
    )


def to_individuals(population: Population, origin: Origin | None) -> list[Any]:
    """New individuals, or else the population's own `members`, with its fitness."""
    objectives = population.traits.get(OBJECTIVES)
    individuals = population.members
    if individuals is None:
        individuals = _new_individuals(population.genomes, origin, objectives)
        for name, values in population.traits.items():
            if name != OBJECTIVES:
                write_trait(individuals, name, values)
    is_missing = np.isnan(population.fitness)
    if population.members is not None or not is_missing.all():
        weighted = zip(population.fitness.tolist()) if objectives is None else map(tuple, objectives.tolist())
        for individual, row_values in zip(individuals, weighted, strict=True):
            individual.fitness.wvalues = row_values
        for row in np.flatnonzero(is_missing).tolist():
            individuals[row].fitness.wvalues = ()
    return list(individuals)


def _new_individuals(genomes: Array, origin: Origin | None, objectives: Array | None) -> list[Any]:
    if origin is not None:
        weights = weights_of(origin.search)
    else:
        weights = MAXIMISE if objectives is None else (1.0,) * objectives.shape[1]
    kind = kind_of(genomes)
    # These run for every candidate of a decorated slot, so the constructors' checks are left out.
    new_genes = array.__new__
    new_fitness = object.__new__
    individuals = [new_genes(kind, kind.code, genes) for genes in rows_as_bytes(genomes)]
    for individual in individuals:
        individual.fitness = new_fitness(Fitness)
        individual._origin = origin
    if weights is not MAXIMISE:
        for individual in individuals:
            individual.fitness.weights = weights
    return individuals


def write_trait(individuals: Sequence[Any], name: str, values: Array) -> None:
    """Give each individual its row as an attribute, which it shares with nothing."""
    if values.dtype == object:
        rows = [deepcopy(value) for value in values]
    else:
        rows = values.tolist() if values.ndim == 1 else list(values.copy())
    for individual, row in zip(individuals, rows, strict=True):
        if row is not None:
            setattr(individual, name, row)


def traits_of(individuals: Sequence[Any], like: Population | None = None) -> dict[str, Array]:
    """Their attributes. Those that are matrices in the population that they were made from stay matrices."""
    attributes = [getattr(individual, "__dict__", {}) for individual in individuals]
    known = {} if like is None else like.traits
    traits = {}
    for name in sorted(set().union(*attributes) - _OWN):
        values = [each.get(name) for each in attributes]
        before = known.get(name)
        if before is not None and before.dtype != object:
            traits[name] = _stacked(values, before)
        elif name in _MATRICES and all(value is None or np.ndim(value) for value in values):
            traits[name] = as_matrix(values, len(individuals[0]))
        else:
            traits[name] = np.fromiter(values, dtype=object, count=len(values))
    return traits


def _stacked(values: list[Any], before: Array) -> Array:
    blank = np.zeros(before.shape[1:], before.dtype)
    stacked = np.array([blank if value is None else value for value in values])
    return stacked.astype(np.result_type(stacked, before), copy=False)


def genes_and_traits(individuals: Sequence[Any], space: Space, like: Population | None = None) -> Population:
    """The individuals as a population that has not been evaluated."""
    population = Population.of(read_genes(individuals, space))
    population.traits = traits_of(individuals, like)
    return population


def fitness_of(individuals: Collection[Any]) -> Population:
    """The weighted fitness of any DEAP individuals, so that higher is better, without their genes."""
    rows = [individual.fitness.wvalues for individual in individuals]
    population = Population(np.empty((len(rows), 0)), np.array(list(map(_first, rows))))
    if (count := max(map(len, rows), default=0)) > 1:
        objectives = np.array([row or (0.0,) * count for row in rows], dtype=float)
        population.traits[OBJECTIVES] = np.where(np.isfinite(objectives), objectives, -np.inf)
    return population


def _first(values: tuple[float, ...]) -> float:
    if not values:
        return math.nan
    return values[0] if math.isfinite(values[0]) else -math.inf


def read_evaluated(individuals: Sequence[Any], search: Search, like: Population | None = None) -> Population:
    """Evaluated individuals as a population. Of several objectives, the fitness is the penalised first."""
    population = genes_and_traits(individuals, search.space, like)
    scored = fitness_of(individuals)
    population.fitness = scored.fitness
    if search.strategy.multi_objective:
        population.fitness -= search.problem.price(population.genomes)
        population.traits |= scored.traits
    return population


def with_values(individual: Any, values: Any, search: Search) -> Population:
    """One individual as a population, with the fitness values that `evaluate` has returned for it."""
    weights = weights_of(search)
    if np.size(values) != len(weights):
        raise ValueError(f"`evaluate` must return {len(weights)} value(s), but it returned {values!r}.")
    weighted = np.ravel(values) * weights
    if not np.isfinite(weighted).all():
        weighted[:] = -np.inf
    population = Population(read_genes([individual], search.space), weighted[:1].copy())
    if search.strategy.multi_objective:
        population.fitness -= search.problem.price(population.genomes)
        population.traits[OBJECTIVES] = weighted[None]
    return population
