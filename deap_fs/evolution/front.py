"""The trade-off between score and size, and ways to choose from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.population import Population
from deap_fs.spaces import Problem

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Front:
    """The subsets that no other evaluated subset beats in both score and size, smallest first.

    Attributes
    ----------
    masks : ndarray of shape (n, genes)
    sizes, scores, fitness : ndarray of shape (n,)
        The scores are search scores, and so optimistic.
    standard_error : float
        Of the best score, over the folds.
    """

    masks: Array
    sizes: Array
    scores: Array
    fitness: Array
    standard_error: float

    @classmethod
    def of(cls, archive: Population, problem: Problem) -> "Front":
        scores, sizes = archive.traits["objectives"].T * [[1], [-1]]
        return cls(
            archive.genomes, sizes, scores, archive.fitness, problem.standard_error(archive.genomes[-1])
        )

    def __len__(self) -> int:
        return len(self.masks)

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({"size": self.sizes, "search_score": self.scores, "fitness": self.fitness})

    def position(self, rule: str) -> int:
        return int(checks.choice("pick", rule, PICKS)(self))

    def pick(self, rule: str) -> Array:
        """The mask of top "fitness", the "best" score, the "knee", or the least within "one_se" of it."""
        return np.asarray(self.masks[self.position(rule)])


def _knee(front: Front) -> int:
    """The point furthest above the line between the ends; the best, if none is above it."""
    score, size = ((values - values[0]) / (np.ptp(values) or 1.0) for values in (front.scores, front.sizes))
    return len(front) - 1 - int((score - size)[::-1].argmax())


PICKS: dict[str, Callable[[Front], int | np.integer]] = {
    "fitness": lambda front: front.fitness.argmax(),
    "best": lambda front: len(front) - 1,
    "knee": _knee,
    "one_se": lambda front: (front.scores >= front.scores[-1] - front.standard_error).argmax(),
}


def hypervolume(objectives: Array, problem: Problem, total: int) -> float:
    """The area that a front dominates above `problem.floor`, with size as a share of all the features."""
    widths = np.diff(-objectives[:, 1], append=total + 1).clip(0) / total
    return float((widths * (objectives[:, 0] - problem.floor).clip(0)).sum())
