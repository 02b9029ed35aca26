"""The trade-off that a search with several objectives found, and ways to choose from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice
from deap_fs._utils.notebook import card
from deap_fs._utils.text import counted
from deap_fs.evolution.population import OBJECTIVES, Population
from deap_fs.spaces import Problem

if TYPE_CHECKING:
    import pandas as pd

Pick: TypeAlias = Literal["fitness", "best", "knee", "one_se"]


@dataclass(frozen=True, eq=False, repr=False)
class Front:
    """The subsets that no other evaluated subset beats in both score and size, smallest first.

    Parameters
    ----------
    masks : ndarray of shape (n, genes)
        The subsets, one in each row. Over a `Joint`, these are whole genomes.
    sizes : ndarray of shape (n,)
        The number of features in each.
    scores : ndarray of shape (n,)
        Their search scores, which are optimistic.
    fitness : ndarray of shape (n,)
        The scores with the penalty.
    standard_error : float
        That of the best score, over the folds.
    sign : float
        -1 if lower scores are better.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> problem = fs.FeatureSubset(GaussianNB(), *load_wine(return_X_y=True))
    >>> front = fs.run(fs.make_toolbox(problem, fs.NSGA2(), seed=0), budget=500).front
    >>> bool(front.pick("knee").sum() <= front.pick("best").sum())
    True
    """

    masks: Array
    sizes: Array
    scores: Array
    fitness: Array
    standard_error: float
    sign: float = 1.0

    def __len__(self) -> int:
        return len(self.masks)

    @property
    def genomes(self) -> Array:
        """The same as `masks`."""
        return self.masks

    @property
    def objectives(self) -> Array:
        """The score and the size of each subset, of shape (n, 2)."""
        return np.column_stack([self.scores, self.sizes])

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each subset, with its size, search score and fitness."""
        import pandas as pd

        return pd.DataFrame({"size": self.sizes, "search_score": self.scores, "fitness": self.fitness})

    def position(self, rule: Pick) -> int:
        """The row that `pick` takes."""
        return int(check_choice("pick", rule, PICKS)(self))

    def pick(self, rule: Pick) -> Array:
        """The mask with the top "fitness", the "best" score, the "knee", or the smallest within "one_se"."""
        return np.asarray(self.masks[self.position(rule)])

    def __repr__(self) -> str:
        return f"<Front: {self._extent()}>"

    def _repr_html_(self) -> str:
        return card(f"A front of {self._extent()}", ["The search scores are optimistic."], self.table)

    def _extent(self) -> str:
        return f"{counted(len(self), 'subset')} with {self.sizes.min():g} to {self.sizes.max():g} features"


def _knee(front: Front) -> int:
    """The point furthest above the line between the ends; the best, if none is above it."""
    gain = np.abs(front.scores - front.scores[0]) / (np.ptp(front.scores) or 1.0)
    growth = (front.sizes - front.sizes[0]) / (np.ptp(front.sizes) or 1.0)
    return len(front) - 1 - int((gain - growth)[::-1].argmax())


PICKS: dict[str, Callable[[Front], int | np.integer]] = {
    "fitness": lambda front: (front.sign * front.fitness).argmax(),
    "best": lambda front: len(front) - 1,
    "knee": _knee,
    "one_se": lambda front: (np.abs(front.scores - front.scores[-1]) <= front.standard_error).argmax(),
}


@dataclass(frozen=True, eq=False, repr=False)
class ObjectiveFront:
    """The evaluated genomes that no other beats in every objective. The best in the first comes last.

    Parameters
    ----------
    genomes : ndarray of shape (n, genes)
        The genomes on the front, one in each row.
    objectives : ndarray of shape (n, objectives)
        As the function returned them.
    signs : tuple of float
        For each objective, 1 if it is maximised and -1 if it is minimised.

    Examples
    --------
    >>> problem = fs.Objective(lambda x: np.c_[x**2, (x - 2) ** 2], fs.Reals(1, -5, 5), minimize=True)
    >>> front = fs.run(fs.make_toolbox(problem, fs.NSGA2(), seed=0), budget=2000).front
    >>> front.pick("knee").round(1).tolist()
    [1.0]
    """

    genomes: Array
    objectives: Array
    signs: tuple[float, ...]

    def __len__(self) -> int:
        return len(self.genomes)

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each genome, and a column for each objective."""
        import pandas as pd

        names = [f"objective_{number + 1}" for number in range(len(self.signs))]
        return pd.DataFrame(self.objectives, columns=names)

    def position(self, rule: Pick) -> int:
        """The row that `pick` takes."""
        if not check_choice("pick", rule, {"fitness": False, "best": False, "knee": True}):
            return len(self) - 1
        weighted = self.objectives * self.signs
        spans = np.ptp(weighted, axis=0)
        return int((weighted / np.where(spans > 0, spans, 1.0)).sum(axis=1).argmax())

    def pick(self, rule: Pick) -> Array:
        """The genome that is "best" in the first objective, as is "fitness"; or the "knee" of them all."""
        return np.asarray(self.genomes[self.position(rule)])

    def __repr__(self) -> str:
        return f"<ObjectiveFront: {self._extent()}>"

    def _repr_html_(self) -> str:
        return card(f"A front of {self._extent()}", [], self.table)

    def _extent(self) -> str:
        return f"{counted(len(self), 'genome')} in {len(self.signs)} objectives"


def front_of(archive: Population, problem: Problem) -> Front | ObjectiveFront:
    signs = problem.objective_signs()
    objectives = archive.traits[OBJECTIVES] * signs
    if not problem.trades_size:
        return ObjectiveFront(archive.genomes, objectives, signs)
    scores, sizes = objectives.T
    error = problem.standard_error(archive.genomes[-1])
    return Front(archive.genomes, sizes, scores, problem.sign * archive.fitness, error, problem.sign)
