"""A researcher's own fitness as a problem."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_fs.arrays import Array
from deap_fs.naming import name_of
from deap_fs.spaces import Problem, Space


class Objective(Problem):
    """A function to maximise over a space.

    Parameters
    ----------
    function : callable
        Takes a matrix with a genome in each row (boolean for bits and masks, else float) and returns a
        value for each row. A value that is not finite ranks last. Nothing is cached.
    space : Bits, Masks or Reals
    """

    def __init__(self, function: Callable[[Array], ArrayLike], space: Space) -> None:
        if not callable(function) or not isinstance(space, Space):
            raise TypeError("Objective takes a function and a space, such as Objective(function, Bits(64)).")
        self.function, self.space = function, space

    def fitness(self, genomes: ArrayLike) -> Array:
        matrix = self.space.matrix(genomes)
        feasible = np.flatnonzero(self.space.feasible(matrix))
        fitness = np.full(len(matrix), -np.inf)
        if len(feasible):
            values = np.asarray(self.function(matrix[feasible]), dtype=float)
            if values.shape not in {(len(feasible),), (len(feasible), 1)}:
                raise ValueError(
                    f"The objective must return one value for each of the {len(feasible)} rows that it is "
                    f"given; it returned shape {values.shape}."
                )
            fitness[feasible] = np.where(np.isfinite(values), values, -np.inf).ravel()
        return fitness

    def failure(self, genome: Array) -> Exception:
        feasible = self.space.feasible(genome[None])[0]
        return ValueError(
            "the objective returned NaN or infinity" if feasible else "it is past the limits of the space"
        )

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"function": name_of(self.function)}
