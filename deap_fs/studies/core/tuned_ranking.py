"""The baselines' strategy for a search that also evolves parameters, so that they are tuned too."""

from copy import copy
from dataclasses import dataclass

from deap_fs._utils.arrays import Array
from deap_fs.evolution.context import Context
from deap_fs.evolution.strategies.top_ranked import TopRanked
from deap_fs.problems.subset_genomes import MASK
from deap_fs.spaces import Joint, Space

#: One of so many random settings is among the best twentieth with a probability of 95%.
SETTINGS_EACH = 60


@dataclass(repr=False, eq=False)
class TunedRanking(TopRanked):
    """Each subset of `TopRanked`, with a random search of the other genes."""

    def configure(self, space: Space) -> None:
        super().configure(space.parts[MASK])

    def ask(self, context: Context) -> Array:
        space = Joint.required_by(self, context.space)
        of_masks = copy(context)
        of_masks.space = space.parts[MASK]
        masks = super().ask(of_masks)
        genomes = space.sample(SETTINGS_EACH * len(masks), context.rng)
        space.write(genomes, MASK, masks.repeat(SETTINGS_EACH, axis=0))
        return genomes
