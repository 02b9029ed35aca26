"""Forward selection, as a baseline under the same budget and interface."""

from dataclasses import dataclass

import numpy as np

from deap_fs.arrays import Array
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Masks, Space


@dataclass(repr=False, eq=False)
class ForwardSelection(Strategy):
    """Try adding each feature, keep the best addition, and repeat (Whitney 1971).

    A generation tries `population_size` additions, the most relevant first. It goes on past a step that
    does not help, since the result is the best subset ever met. Where `min_features` needs more than one
    addition, it starts from the most relevant features.
    """

    def _complete(self, space: Space) -> None:
        super()._complete(space)
        if not isinstance(space, Masks):
            raise ValueError("ForwardSelection needs a space of masks.")

    def generate(self, search: Search) -> Population:
        memory = search.state.memory
        if not memory:
            self._begin_step(search, _smallest_base(_masks(search)))
        additions = memory["untried"][: self.population_size]
        genomes = np.tile(memory["base"], (max(len(additions), 1), 1))
        genomes[np.arange(len(additions)), additions] = True
        return Population.of(genomes)

    def accept(self, search: Search, candidates: Population) -> Population:
        state = search.state
        state.bests = (candidates if state.bests is None else state.bests + candidates).best(1)
        state.memory["untried"] = state.memory["untried"][len(candidates) :]
        if not len(state.memory["untried"]):
            self._begin_step(search, state.bests.genomes[0])
            state.finished = not len(state.memory["untried"])
        return candidates

    def _begin_step(self, search: Search, base: Array) -> None:
        space = _masks(search)
        options = space.ranking
        fits = ~base[options] & (space.widths[options] <= space.max_features - space.sizes(base))
        search.state.memory.update(base=base, untried=options[fits])
        search.state.bests = None


def _masks(search: Search) -> Masks:
    assert isinstance(search.space, Masks)
    return search.space


def _smallest_base(space: Masks) -> Array:
    """The required features, and as many more as any single addition needs to reach the lower limit."""
    base, options = np.zeros(space.size, dtype=bool), space.ranking
    base[space.required] = True
    lacking = space.min_features - space.sizes(base) - space.widths.min()
    base[options[space.widths[options].cumsum() - space.widths[options] < lacking]] = True
    return base
