"""Published swarms for feature selection that are more than a move."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from deap.base import Toolbox

from deap_fs.arrays import Array
from deap_fs.evolution.evolving import Evolving
from deap_fs.evolution.ga import breed
from deap_fs.evolution.population import Population
from deap_fs.evolution.pso import PLAIN, PSO
from deap_fs.evolution.sampling import Again
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Schedule
from deap_fs.evolution.variation import Crossover, Move, Mutation, Operator, Selection
from deap_fs.spaces import Space


@dataclass(repr=False, eq=False)
class ISBPSO(PSO):
    """Improved sticky binary PSO (Li, Xue and Zhang, Applied Soft Computing 106:107302, 2021).

    It starts from mutual information. After each quarter of the horizon it drops for good the features that
    are in no personal best. After 5% of the horizon without a new best, it breeds the personal bests for one
    generation, with `select`, `mate` and `mutate`.
    """

    population_size: int = 30

    def _defaults(self, space: Space) -> dict[str, Any]:
        return PLAIN | {"start": "mutual_information", "move": "sticky", "horizon": 100}

    def register(self, toolbox: Toolbox) -> None:
        super().register(toolbox)
        toolbox.register("select", Selection("tournament", toolbox, size=2))
        toolbox.register("mate", Crossover("one_point", toolbox))
        toolbox.register("mutate", Mutation("bit_flip", toolbox))

    def propose(self, search: Search, population: Population, copies: int) -> tuple[Population, Again]:
        state, horizon = search.state, self.horizon or 1
        breeds = state.stale > 0 and not state.stale % max(round(horizon / 20), 1)
        state.memory["breeds"] = np.array(breeds)
        if breeds:
            candidates, again = breed(
                search, Selection.call(search, state.bests, copies * len(population)), 0.9, 1.0
            )
        else:
            candidates, again = super().propose(search, population, copies)
        candidates.genomes &= state.memory.get("allowed", True)
        return candidates, again

    def survive(self, search: Search, candidates: Population) -> Population:
        state, horizon = search.state, self.horizon or 1
        if state.memory.pop("breeds", False) and state.population and state.bests:
            state.bests, swarm = (state.bests + candidates).best(len(state.bests)), state.population
        else:
            swarm = super().survive(search, candidates)
        if state.bests and state.updates + 1 in {horizon * quarter // 4 for quarter in (1, 2, 3)}:
            state.memory["allowed"] = np.asarray(state.bests.genomes.any(axis=0))
        return swarm


@dataclass(repr=False, eq=False)
class CompetitiveSwarm(Evolving):
    """Particles meet in pairs; each loser learns from its winner and from the centre (Cheng and Jin 2015).

    Only the losers move and are evaluated. It registers `move(loser, winner)`.

    Parameters
    ----------
    social : schedule, optional
        The pull of the swarm's centre.
    """

    _: KW_ONLY
    social: Schedule | None = None
    move: ClassVar[str] = "competitive"
    operators: ClassVar[dict[type[Operator], tuple[str, dict[str, str]]]] = {
        Move: ("move", {"social": "social"})
    }

    def _defaults(self, space: Space) -> dict[str, Any]:
        return super()._defaults(space) | PLAIN

    def propose(self, search: Search, population: Population, copies: int) -> tuple[Population, Again]:
        pairs = search.rng.permutation(len(population))[: len(population) // 2 * 2].reshape(-1, 2)
        losers, winners = np.take_along_axis(
            pairs, population.fitness[pairs].argsort(axis=1, kind="stable"), axis=1
        ).T
        mean = np.tile(population.traits["position"].mean(axis=0), (len(losers), 1))
        centre = Population(mean > 0.5, np.full(len(losers), np.nan), {"position": mean})
        search.state.memory["losers"] = losers

        def move(particles: Population, places: Array) -> Population:
            moved: Population = Move.call(search, particles, centre[places], population[winners[places]])
            return moved

        places = np.tile(np.arange(len(losers)), copies)
        return move(population[losers[places]], places), move

    def survive(self, search: Search, candidates: Population) -> Population:
        if search.state.population is None:  # anywhere on the side of 1/2 that the bit tells
            candidates.traits = {
                "position": (candidates.genomes + search.rng.random(candidates.genomes.shape)) / 2
            }
            return candidates
        swarm = search.state.population.copy()
        swarm[search.state.memory["losers"]] = candidates
        return swarm
