"""Genetic algorithms, for one objective and for two."""

from dataclasses import KW_ONLY, dataclass
from functools import reduce
from operator import add
from typing import Any, ClassVar, Literal, Self

import numpy as np

from deap_fs import checks
from deap_fs.evolution.evolving import Evolving, check_schedule
from deap_fs.evolution.front import PICKS
from deap_fs.evolution.operators.selection import tournament
from deap_fs.evolution.population import Population
from deap_fs.evolution.real_defaults import GA_DEFAULTS, for_reals
from deap_fs.evolution.sampling import Again
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Schedule
from deap_fs.evolution.variation import Crossover, Mutation, Operator, Selection
from deap_fs.spaces import Bits, Masks, Reals, Space


def breed(
    search: Search, parents: Population, crossover_rate: float, mutation_rate: float
) -> tuple[Population, Again]:
    """Cross `parents` in pairs and mutate them, in place, with the toolbox's operators."""
    half = len(parents) // 2
    if len(pairs := np.flatnonzero(search.rng.random(half) < crossover_rate)):
        # Real vectors are large enough for copies to count: where all take part, operators get views.
        by_halves = len(pairs) == half and isinstance(search.space, Reals)
        left, right = (np.s_[:half], np.s_[half : 2 * half]) if by_halves else (2 * pairs, 2 * pairs + 1)
        parents[left], parents[right] = Crossover.call(search, parents[left], parents[right])
    if len(mutants := np.flatnonzero(search.rng.random(len(parents)) < mutation_rate)):
        rows = np.s_[:] if len(mutants) == len(parents) else mutants
        parents[rows] = Mutation.call(search, parents[rows])
    return parents, (lambda children, _: Mutation.call(search, children)) if mutation_rate else None


@dataclass(repr=False, eq=False)
class Breeding(Evolving):
    """
    Parameters
    ----------
    crossover_rate : schedule, optional
        The chance that a pair of parents is crossed.
    mutation_rate : schedule, optional
        The chance that a child is mutated, as DEAP's `mutpb`.
    mutation_strength : schedule, optional
        How many genes a mutation changes, on average.
    mutation_scale : schedule, optional
        The size of a real gene's step, as a share of its range.
    selection, crossover, mutation : str, optional
        The operators, by name.
    tournament_size : int, optional

    See `Evolving` for schedules, restarts and local search.
    """

    _: KW_ONLY
    crossover_rate: Schedule | None = None
    mutation_rate: Schedule | None = None
    mutation_strength: Schedule | None = None
    mutation_scale: Schedule | None = None
    selection: str | None = None
    tournament_size: int | None = None
    crossover: str | None = None
    mutation: str | None = None

    operators: ClassVar[dict[type[Operator], tuple[str, dict[str, str]]]] = {
        Selection: ("selection", {"tournament_size": "size"}),
        Crossover: ("crossover", {}),
        Mutation: ("mutation", {"mutation_strength": "strength", "mutation_scale": "scale"}),
    }

    def _defaults(self, space: Space) -> dict[str, Any]:
        if isinstance(space, Reals):
            return for_reals(GA_DEFAULTS, space)
        return super()._defaults(space) | {
            "selection": "tournament",
            "crossover": "uniform",
            "mutation": "balanced" if isinstance(space, Masks) else "bit_flip",
            "crossover_rate": 0.9,
            "mutation_rate": 0.6,
            "elitism": "all",
        }

    def _complete(self, space: Space) -> None:
        super()._complete(space)
        check_schedule("crossover_rate", self.crossover_rate, high=1)
        check_schedule("mutation_rate", self.mutation_rate, high=1)

    def propose(self, search: Search, population: Population, copies: int) -> tuple[Population, Again]:
        rates = search.now(self.crossover_rate), search.now(self.mutation_rate)
        return breed(search, self._parents(search, population, copies), *rates)

    def _parents(self, search: Search, population: Population, copies: int) -> Population:
        # One call for each copy: a selection may draw without replacement.
        return reduce(add, (Selection.call(search, population, self.population_size) for _ in range(copies)))  # type: ignore[no-any-return]


@dataclass(repr=False, eq=False)
class GA(Breeding):
    """A genetic algorithm. It registers `select`, `mate` and `mutate`.

    Parameters
    ----------
    elitism : int or "all", optional
        How many of the best parents compete with the children for a place. 0 is generational
        replacement, and "all" is (mu + lambda).

    See `Breeding` for the rates and the operators.
    """

    _: KW_ONLY
    elitism: int | Literal["all"] | None = None

    @classmethod
    def textbook(cls, **settings: Any) -> Self:
        """Uniform starts, one elite, tournaments of 3, uniform crossover, and one expected change a child."""
        operators = {"selection": "tournament", "crossover": "uniform", "mutation": "textbook"}
        rates = {"crossover_rate": 0.9, "mutation_rate": 1.0, "local_search": 0.0, "screening": 1}
        return cls(start="uniform", unique=False, elitism=1).set_params(**operators | rates | settings)

    def _complete(self, space: Space) -> None:
        super()._complete(space)
        if (
            self.elitism != "all"
            and checks.whole('elitism, unless "all",', self.elitism, 0) > self.population_size
        ):
            raise ValueError(f"elitism={self.elitism} is above population_size={self.population_size}.")

    def survive(self, search: Search, candidates: Population) -> Population:
        parents = search.state.population
        if parents is None:
            return candidates
        elite = parents if self.elitism in ("all", None) else parents.best(int(self.elitism))
        # Children come first, so that they replace equally fit parents and the search crosses plateaus.
        return (candidates + elite).best(self.population_size)


@dataclass(repr=False, eq=False)
class NSGA2(Breeding):
    """The whole trade-off between score and size, by NSGA-II (Deb et al. 2002).

    Fitness is the pair (score, size). As in DEAP, `select` chooses the survivors; parents come from
    crowded tournaments of two. The result has a `front`.

    Parameters
    ----------
    pick : {"fitness", "best", "knee", "one_se"}
        Which subset of the front is the result: see `Front.pick`.

    See `Breeding` for the rates and the operators.
    """

    _: KW_ONLY
    pick: str = "fitness"
    trades_off: ClassVar[bool] = True

    def _defaults(self, space: Space) -> dict[str, Any]:
        return super()._defaults(space) | {"selection": "best", "screening": 1}

    def _complete(self, space: Space) -> None:
        if not isinstance(space, Bits):
            raise ValueError("NSGA2 trades score against size, so it needs masks or bit strings.")
        super()._complete(space)
        checks.choice("pick", self.pick, PICKS)

    def _parents(self, search: Search, population: Population, copies: int) -> Population:
        return population[tournament(population.merit, copies * self.population_size, search.rng, size=2)]

    def survive(self, search: Search, candidates: Population) -> Population:
        parents = search.state.population
        return (
            candidates
            if parents is None
            else Selection.call(search, candidates + parents, self.population_size)
        )
