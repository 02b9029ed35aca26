"""Random search."""

from dataclasses import KW_ONLY, dataclass

from deap.base import Toolbox
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs.evolution.context import Context
from deap_fs.evolution.slots.lifecycle import register_start
from deap_fs.evolution.strategies import common, joint
from deap_fs.evolution.strategies.common import Start
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Space

#: By the kind of space. A baseline should not lean on the features' relevance.
_STARTS = {
    "bit_weights": "small_weights",
    "masks": "sparse",
    "bits": "uniform",
    "whole_numbers": "uniform",
    "reals": "uniform",
}


@dataclass(repr=False, eq=False)
class RandomSearch(Strategy):
    """The baseline that any search must beat: each generation is drawn anew.

    Parameters
    ----------
    population_size : int, optional
        The genomes of a generation; 50 by default.
    start : {"informed", "sparse", "uniform", "mutual_information"} or callable, optional
        How random genomes are drawn: by default "sparse" for masks, and else "uniform". A function takes
        `(space, count, rng)`.
    initial : array-like of shape (n, genes), optional
        Genomes to put in generation 0.
    unique : bool, optional
        Whether to vary a candidate again if the search has evaluated it before. This is the default for masks
        and bit strings.

    Examples
    --------
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(30))
    >>> fs.run(fs.make_toolbox(problem, fs.RandomSearch(), seed=0), budget=1000).fitness < 30
    True
    """

    population_size: int | None = None
    _: KW_ONLY
    start: Start | None = None
    initial: ArrayLike | None = None
    unique: bool | None = None

    def configure(self, space: Space) -> None:
        if space.parts:
            joint.configure_parts(self, space, {})
        defaults = {"population_size": 50, "start": space.choose(_STARTS), "unique": space.is_discrete}
        common.fill_defaults(self, defaults)
        common.check_start(self, space)

    def register(self, toolbox: Toolbox) -> None:
        register_start(toolbox, self.start, self.initial)

    def ask(self, context: Context) -> Array:
        return common.random_generation(self, context)
