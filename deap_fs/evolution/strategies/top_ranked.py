"""The baselines that need no search: a univariate filter, and no selection at all."""

from dataclasses import dataclass

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.evolution.context import Context
from deap_fs.evolution.strategies import common
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Masks, Space


@dataclass(repr=False, eq=False)
class TopRanked(Strategy):
    """A univariate filter with a tuned size: the k most relevant features, for several k.

    Parameters
    ----------
    population_size : int
        The most sizes to try. They are evenly spaced on a log scale, from the largest that the limits allow.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> problem = fs.FeatureSubset(GaussianNB(), *load_wine(return_X_y=True))
    >>> fs.run(fs.make_toolbox(problem, fs.TopRanked(4))).evaluations
    4
    """

    population_size: int = 12

    def configure(self, space: Space) -> None:
        common.check_population_size(self.population_size, space)
        Masks.required_by(self, space)

    def ask(self, context: Context) -> Array:
        space = Masks.required_by(self, context.space)
        order = np.r_[space.required, space.ranking]
        sizes = space.widths[order].cumsum()
        least = max(int(sizes.searchsorted(space.min_features)) + 1, len(space.required))
        most = max(int(sizes.searchsorted(space.max_features, "right")), 1)
        counts = np.unique(np.geomspace(most, least, self.population_size).round())[::-1]
        masks = np.zeros((len(counts), space.size), dtype=bool)
        masks[:, order] = np.arange(len(order)) < counts[:, None]
        return masks

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        context.stop()
