"""All that a strategy sees of its search."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.evolution.population import Population
from deap_fs.evolution.schedules import Schedule, value_at
from deap_fs.evolution.state import State
from deap_fs.spaces import Space


class Context:
    """What the loop hands to a strategy's `ask` and `tell`. You do not make one yourself.

    Attributes
    ----------
    space : Space
        What a genome is. Its `size` is the number of genes.
    rng : numpy.random.Generator
        The only source of randomness that a strategy should use.
    generation : int
        The number of the generation that is being asked for or told, from 0.
    horizon : int
        The generations over which schedules run.
    traits : dict of ndarray
        Arrays with a row for each genome, such as speeds. Those that `ask` sets come back in `tell`.

    Examples
    --------
    >>> class Restarts(fs.Strategy):
    ...     def ask(self, context):
    ...         return context.sample(10)
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20))
    >>> fs.run(fs.make_toolbox(problem, Restarts(), seed=0), budget=35).history["evaluations"].tolist()
    [10, 20, 30, 35]
    """

    #: Whether the strategy and the operators are ours, and so can work on the space's `compact` genomes.
    _may_compact = False

    def __init__(
        self,
        space: Space,
        rng: np.random.Generator,
        state: State,
        horizon: int,
        slots: Callable[..., Any],
        has_own_population: bool,
        is_shielded: bool,
    ) -> None:
        self.space = space
        self.rng = rng
        self.generation = state.generation
        self.horizon = horizon
        #: Whether this is generation 0 of the user's own `population`, which should stay as it is given.
        self.has_own_population = has_own_population
        self.traits: dict[str, Array] = {}
        self._state = state
        self._slots = slots
        self._has_started = state.generation > 0
        #: Whether the strategy might change the population in place, which observers hold too.
        self._needs_copy = is_shielded

    @property
    def memory(self) -> dict[str, Any]:
        """Arrays and numbers that the strategy keeps between generations. A checkpoint holds them."""
        return self._state.memory

    @memory.setter
    def memory(self, memory: dict[str, Any]) -> None:
        self._state.memory = memory

    @property
    def progress(self) -> float:
        """The generation as a fraction of the horizon, at most 1."""
        return min(self.generation / self.horizon, 1.0)

    @property
    def population(self) -> Population | None:
        """The population that observers see. Until the strategy sets it, the last evaluated genomes."""
        if self._needs_copy and self._state.population:
            self._state.population = self._state.population.copy()
            self._needs_copy = False
        return self._state.population

    @population.setter
    def population(self, population: Population | None) -> None:
        self._state.population = population
        self._state.is_population_set = population is not None
        self._needs_copy = False

    def value(self, schedule: Schedule | None) -> float:
        """The present value of a schedule. Generation 1, the first to be varied, has its first value."""
        if type(schedule) is float:
            return schedule
        progress = min(max(self.generation - 1, 0) / self.horizon, 1.0)
        return float(value_at(schedule or 0.0, progress))

    def sample(self, n: int) -> Array:
        """`n` random genomes within the limits, from the toolbox's `population` or `individual`."""
        return self.sample_population(n).genomes

    def sample_population(self, n: int) -> Population:
        """The same with the traits that they start with. The first call has the `initial` genomes."""
        alias = "individual" if self._has_started else "population"
        self._has_started = True
        return self._called(alias, n)

    def repeats(self, keys: list[bytes]) -> Array:
        """Of genomes with these `space.keys`, those that were evaluated before or that stand twice."""
        return np.array(self._state.stats.seen.repeats(keys), dtype=np.intp)

    def stop(self) -> None:
        """End the search after this generation, since there is nothing left to try."""
        self._state.finished = True

    def select(self, population: Population, k: int) -> Population:
        """`k` members, chosen by the toolbox's `select`."""
        return self._called("select", population, k)

    def mate(self, first: Population, second: Population) -> tuple[Population, Population]:
        """The children of each pair of rows, by the toolbox's `mate`. It may change the parents."""
        children: tuple[Population, Population] = self._slots("mate", first, second)
        return children

    def mutate(self, population: Population) -> Population:
        """The members after the toolbox's `mutate`. It may change them in place."""
        return self._called("mutate", population)

    def move(self, swarm: Population, bests: Population, leaders: Population) -> Population:
        """The particles after the toolbox's `move`. It may change them in place."""
        return self._called("move", swarm, bests, leaders)

    def _called(self, alias: str, *arguments: Any) -> Population:
        population: Population = self._slots(alias, *arguments)
        return population
