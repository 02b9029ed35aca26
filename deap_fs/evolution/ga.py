"""The genetic algorithm."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from deap.base import Toolbox

from deap_fs import checks
from deap_fs.evolution.operators.crossover import CROSSOVERS
from deap_fs.evolution.operators.mutation import MUTATIONS
from deap_fs.evolution.operators.selection import SELECTIONS
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Schedule, Strategy, check_schedule, pick
from deap_fs.evolution.variation import Crossover, Mutation, Selection
from deap_fs.spaces import Masks, Space


@dataclass(repr=False, eq=False)
class GA(Strategy):
    """A genetic algorithm. It registers `select`, `mate` and `mutate`.

    Parameters
    ----------
    crossover_rate : schedule
        The chance that a pair of parents is crossed.
    mutation_rate : schedule
        The chance that a child is mutated, as DEAP's `mutpb`.
    mutation_strength : schedule
        How many genes a mutation changes, on average.
    selection, crossover, mutation : str, optional
        The operators, by name.
    tournament_size : int, optional
    elitism : int or "all"
        How many of the best parents compete with the children for a place. 0 is generational
        replacement, and "all" is (mu + lambda).

    See `Strategy` for the settings that all strategies have.
    """

    _: KW_ONLY
    crossover_rate: Schedule = 0.9
    mutation_rate: Schedule = 0.6
    mutation_strength: Schedule | None = None
    selection: str = "tournament"
    tournament_size: int | None = None
    crossover: str | None = None
    mutation: str | None = None
    elitism: int | Literal["all"] = "all"

    @classmethod
    def textbook(cls, **settings: Any) -> Self:
        """Half-full starts, one elite, tournaments of 3, uniform crossover, and one expected flip a child."""
        textbook: dict[str, Any] = {
            "start": "uniform",
            "unique": False,
            "elitism": 1,
            "mutation_rate": 1.0,
            "mutation_strength": 1.0,
            "crossover": "uniform",
            "mutation": "bit_flip",
        }
        return cls(**(textbook | settings))

    def _defaults(self, space: Space) -> dict[str, Any]:
        sparse = isinstance(space, Masks)
        return super()._defaults(space) | {
            "crossover": "uniform",
            "mutation": "balanced" if sparse else "bit_flip",
            "mutation_strength": 2.0 if sparse else 1.0,
            "tournament_size": 3 if self.selection == "tournament" else None,
        }

    def _check(self, space: Space) -> None:
        super()._check(space)
        check_schedule("crossover_rate", self.crossover_rate, high=1)
        check_schedule("mutation_rate", self.mutation_rate, high=1)
        check_schedule("mutation_strength", self.mutation_strength)
        if self.selection == "tournament":
            checks.whole("tournament_size", self.tournament_size)
        else:
            self._refuse("tournament_size", f"with selection={self.selection!r}")
        if (
            self.elitism != "all"
            and checks.whole('elitism, unless "all",', self.elitism, 0) > self.population_size
        ):
            raise ValueError(f"elitism={self.elitism} is above population_size={self.population_size}.")

    def register(self, toolbox: Toolbox, space: Space) -> None:
        select = checks.choice("selection", self.selection, SELECTIONS)
        mate = pick("crossover", self.crossover, CROSSOVERS, space)
        mutate = pick("mutation", self.mutation, MUTATIONS, space)
        tournament = {"size": self.tournament_size} if self.tournament_size else {}
        toolbox.register("select", Selection(select, toolbox, **tournament))
        toolbox.register("mate", Crossover(mate, toolbox))
        toolbox.register("mutate", Mutation(mutate, toolbox, strength=self.mutation_strength))

    def propose(self, search: Search, population: Population) -> Population:
        count, rng = self.population_size, search.rng
        children: Population = Selection.call(search, population, count)

        left = 2 * np.flatnonzero(rng.random(count // 2) < search.now(self.crossover_rate))
        if len(left):
            children[left], children[left + 1] = Crossover.call(search, children[left], children[left + 1])

        mutation_rate = search.now(self.mutation_rate)
        if len(mutants := np.flatnonzero(rng.random(count) < mutation_rate)):
            children[mutants] = Mutation.call(search, children[mutants])

        again = (lambda rows: Mutation.call(search, children[rows])) if mutation_rate else None
        return self.renew(search, children, again)

    def accept(self, search: Search, candidates: Population) -> Population:
        parents = search.state.population
        if parents is None:
            return candidates
        elite = parents if self.elitism == "all" else parents.best(self.elitism)
        # Children come first, so that they replace equally fit parents and the search crosses plateaus.
        return (candidates + elite).best(self.population_size)
