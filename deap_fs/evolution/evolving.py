"""What GAs and swarms share: operators by name, schedules, restarts and local search."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from deap.base import Toolbox

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.operators.mutation import step
from deap_fs.evolution.operators.named import find
from deap_fs.evolution.operators.reals import gaussian
from deap_fs.evolution.population import Population
from deap_fs.evolution.sampling import Again, Sampling
from deap_fs.evolution.screening import WINDOW, promise
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Schedule
from deap_fs.evolution.variation import Operator
from deap_fs.memory import keys_of
from deap_fs.spaces import Bits, Masks, Reals, Space


@dataclass(repr=False, eq=False)
class Evolving(Sampling):
    """
    Parameters
    ----------
    horizon : int, optional
        The generations over which schedules run. They then hold their last value.
    restart_after : int, optional
        Start afresh after this many generations without progress. The best so far stays the result.
    local_search : schedule, optional
        The share of each generation that is spent on neighbours of the best.
    screening : int, optional
        How many candidates are made for each one that is evaluated; a linear model picks among them.
        For masks and bit strings.

    See `Sampling` for the start.
    """

    _: KW_ONLY
    horizon: int | None = None
    restart_after: int | None = None
    local_search: Schedule | None = None
    screening: int | None = None

    #: For each slot, the setting that names its operator, and the settings that go to that by its own names.
    operators: ClassVar[dict[type[Operator], tuple[str, dict[str, str]]]]

    def _defaults(self, space: Space) -> dict[str, Any]:
        return super()._defaults(space) | {
            "horizon": 60,
            "local_search": 0.0,
            "screening": 4 if isinstance(space, Masks) else 1,
        }

    def _complete(self, space: Space) -> None:
        super()._complete(space)
        checks.whole("horizon", self.horizon)
        check_schedule("local_search", self.local_search, high=1)
        if (
            self.screening is not None
            and checks.whole("screening", self.screening) > 1
            and isinstance(space, Reals)
        ):
            raise ValueError("screening is for masks and bit strings, not real vectors.")
        if self.restart_after is not None:
            checks.whole("restart_after", self.restart_after)
        for slot, (naming, settings) in self.operators.items():
            operator = find(naming, getattr(self, naming), slot.catalogue, space)
            for ours, its in settings.items():
                value = getattr(self, ours)
                if value is None:
                    setattr(self, ours, operator.defaults.get(its))
                elif its not in operator.defaults:
                    raise ValueError(f"{ours} has no effect with {naming}={operator.name!r}.")
                elif isinstance(operator.defaults[its], int):
                    checks.whole(ours, value)
                elif not isinstance(operator.defaults[its], str):
                    check_schedule(ours, value)

    def progress(self, generations: float) -> float:
        assert self.horizon
        return min(generations / self.horizon, 1.0)

    def register(self, toolbox: Toolbox) -> None:
        for slot, (naming, settings) in self.operators.items():
            chosen = {
                its: value for ours, its in settings.items() if (value := getattr(self, ours)) is not None
            }
            toolbox.register(slot.alias, slot(getattr(self, naming), toolbox, **chosen))

    def generate(self, search: Search) -> Population:
        state = search.state
        if state.population is None or self._restarts(search):
            return super().generate(search)
        copies = self.screening or 1
        candidates, vary = self.propose(search, state.population, copies)
        places = np.arange(len(candidates) // copies)
        if count := round(search.now(self.local_search) * len(places)):
            rows = np.flatnonzero(np.tile(places >= len(places) - count, copies))
            candidates.genomes[rows] = _neighbours(state.memory["champion"], len(rows), search)
        if copies > 1:
            candidates = candidates[
                places + len(places) * self._most_promising(search, candidates.genomes, copies)
            ]
        return self.renew(search, candidates, vary)

    def _most_promising(self, search: Search, genomes: Array, copies: int) -> Array:
        """For each place in the generation, which of its copies to evaluate."""
        state = search.state
        search.space.repair(genomes, search.rng)
        guesses = promise(genomes, state.memory["latest"], state.memory["latest_fitness"])
        if self.unique:
            guesses[state.tally.seen.repeats(keys_of(genomes))] = -np.inf
        return np.asarray(guesses.reshape(copies, -1).argmax(axis=0))

    def _restarts(self, search: Search) -> bool:
        return self.restart_after is not None and search.state.stale >= self.restart_after

    def accept(self, search: Search, candidates: Population) -> Population:
        state = search.state
        if self._restarts(search):
            state.population, state.bests, state.memory = None, None, {}
        row = candidates.fitness.argmax()
        fitness = candidates.fitness[row]
        state.stale = 0 if state.population is None or fitness > state.record else state.stale + 1
        if not state.stale or fitness == state.record:
            state.record, state.memory["champion"] = float(fitness), candidates.genomes[row].copy()
        if (self.screening or 1) > 1:
            for name, values in (("latest", candidates.genomes), ("latest_fitness", candidates.fitness)):
                kept = state.memory.get(name, values[:0])
                state.memory[name] = np.concatenate(
                    [kept[max(len(kept) + len(values) - WINDOW, 0) :], values]
                )
        return self.survive(search, candidates)

    @abstractmethod
    def propose(self, search: Search, population: Population, copies: int) -> tuple[Population, Again]:
        """`copies` generations that could follow `population`, stacked; and how to vary some again."""

    @abstractmethod
    def survive(self, search: Search, candidates: Population) -> Population:
        """The population that follows from the evaluated `candidates`."""


def _neighbours(genome: Array, count: int, search: Search) -> Array:
    genomes = np.tile(genome, (count, 1))
    if isinstance(search.space, Bits):
        step(genomes, search.space, search.rng)
    elif isinstance(search.space, Reals):
        gaussian(genomes, search.space, search.rng, strength=2.0, scale=0.01)
    return genomes


def check_schedule(name: str, schedule: Any, high: float = np.inf) -> None:
    if callable(schedule):
        values = [schedule(progress) for progress in (0.0, 0.5, 1.0)]
    else:
        values = list(schedule) if isinstance(schedule, tuple | list) and len(schedule) == 2 else [schedule]
    for value in values:
        checks.number(name, value, high=high)
