"""Forward selection, as a baseline under the same budget and interface."""

from dataclasses import dataclass

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.evolution.context import Context
from deap_fs.evolution.strategies import common
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Masks, Space


@dataclass(repr=False, eq=False)
class ForwardSelection(Strategy):
    """Try adding each feature, keep the best addition, and repeat (Whitney 1971).

    It goes on past a step that does not help, since the result is the best subset ever evaluated. Where
    `min_features` needs more than one addition, it starts from the most relevant features.

    Parameters
    ----------
    population_size : int, optional
        The additions that one generation tries, the most relevant first; 50 by default.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> problem = fs.FeatureSubset(GaussianNB(), *load_wine(return_X_y=True))
    >>> fs.run(fs.make_toolbox(problem, fs.ForwardSelection())).evaluations  # 13 + 12 + ... + 1
    91
    """

    population_size: int | None = None

    def configure(self, space: Space) -> None:
        common.fill_defaults(self, {"population_size": 50})
        common.check_population_size(self.population_size, space)
        Masks.required_by(self, space)

    def ask(self, context: Context) -> Array:
        memory = context.memory
        if not memory:
            self._begin_step(context, _smallest_base(Masks.required_by(self, context.space)))
        additions = memory["untried"][: self.population_size]
        genomes = np.tile(memory["base"], (max(len(additions), 1), 1))
        genomes[np.arange(len(additions)), additions] = True
        return genomes

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        memory = context.memory
        row = fitness.argmax()
        if "bests" not in memory or fitness[row] > memory["best_fitness"][0]:
            memory.update(bests=genomes[[row]], best_fitness=fitness[[row]])
        memory["untried"] = memory["untried"][len(genomes) :]
        if not len(memory["untried"]):
            self._begin_step(context, memory.pop("bests")[0])
        if not len(memory["untried"]):
            context.stop()

    def _begin_step(self, context: Context, base: Array) -> None:
        space = Masks.required_by(self, context.space)
        options = space.ranking
        room = space.max_features - space.sizes(base)
        context.memory["base"] = base
        context.memory["untried"] = options[~base[options] & (space.widths[options] <= room)]


def _smallest_base(space: Masks) -> Array:
    """The required features, and as many more as any single addition needs to reach the lower limit."""
    base = np.zeros(space.size, dtype=bool)
    base[space.required] = True
    lacking = space.min_features - space.sizes(base) - space.widths.min()
    widths = space.widths[space.ranking]
    base[space.ranking[widths.cumsum() - widths < lacking]] = True
    return base
