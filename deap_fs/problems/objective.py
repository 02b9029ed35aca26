"""A researcher's own fitness as a problem."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.naming import name_of
from deap_fs.spaces import Problem, Space

#: So many genomes are tried, until one does not fail, to learn the number of objectives.
_PROBES = 30


class Objective(Problem):
    """A function of your own to maximise or minimise over a space. Nothing is cached.

    Parameters
    ----------
    function : callable
        Takes a matrix with a genome in each row, and returns a value for each row. The matrix is boolean for
        bits and masks, and the `split` of a `Joint` takes it apart. A value that is not finite ranks last.
        For `NSGA2` it may return several objectives, as a column each.
    space : Bits, Masks, Reals, Integers, Choice or Joint
        What a genome is.
    minimize : bool, or a bool for each objective
        Whether lower values are better. Results, logs and plots show the function's own values either way.
    vectorized : bool
        If False, the function takes one genome, as an array of numbers, and returns a number or a tuple. The
        functions of `deap.benchmarks` are of that kind.
    reference : array-like of shape (objectives,), optional
        With several objectives, the point up to which their hypervolume is measured. By default it lies a
        tenth of each objective's range beyond the worst value in generation 0, and so differs between runs.

    Examples
    --------
    >>> from deap import benchmarks
    >>> problem = fs.Objective(benchmarks.sphere, fs.Reals(3, -5, 5), minimize=True, vectorized=False)
    >>> problem.fitness([[1, 2, 0]]).tolist()
    [5.0]
    >>> fs.run(fs.make_toolbox(problem, "pso", seed=0), target=1e-3).stop_reason
    'target'
    """

    def __init__(
        self,
        function: Callable[[Array], ArrayLike],
        space: Space,
        minimize: bool | Sequence[bool] = False,
        vectorized: bool = True,
        *,
        reference: ArrayLike | None = None,
    ) -> None:
        if not callable(function) or not isinstance(space, Space):
            raise TypeError("Objective takes a function and a space, such as Objective(function, Bits(64)).")
        directions = np.asarray(minimize)
        if directions.dtype != bool or directions.ndim > 1 or not directions.size:
            raise ValueError(
                f"minimize must be True, False, or one of those for each objective; got {minimize!r}."
            )
        self.function = function
        self.space = space
        self.minimize = minimize
        self.vectorized = vectorized
        self.reference = None if reference is None else np.asarray(reference, dtype=float)
        self._signs = np.where(directions, -1.0, 1.0).ravel()
        self.sign = float(self._signs[0])
        self.has_direction = bool(directions.any() or directions.ndim)
        #: The number of objectives. Unless `minimize` says, the first evaluation does.
        self._count: int | None = directions.size if directions.ndim else None

    def fitness(self, genomes: ArrayLike) -> Array:
        """The function's value for each row. One that fails, or is past the limits, is infinitely bad."""
        values = self._weighted(self.space.matrix(genomes))
        if values.shape[1] > 1:
            raise ValueError(
                f"The objective must return one value for each of the {len(values)} rows that it is given; "
                f"it returned shape {values.shape}. For several objectives, use the strategy NSGA2."
            )
        return np.asarray(self.sign * values[:, 0])

    def fitness_by_row(self, genomes: Array) -> Callable[[int], float]:
        if self._count != 1:
            return super().fitness_by_row(genomes)
        # The function's results have passed the checks before.
        inputs = genomes[:, None] if self.vectorized else self._as_numbers(genomes)
        worst = -self.sign * math.inf

        def fitness(row: int) -> float:
            value = float(np.asarray(self.function(inputs[row].copy()), dtype=float).item())
            return value if math.isfinite(value) else worst

        return fitness

    @staticmethod
    def _as_numbers(genomes: Array) -> Array:
        return genomes.astype(np.int64) if genomes.dtype == bool else genomes

    def _weighted(self, matrix: Array) -> Array:
        """Of shape (rows, objectives), with signs that make higher better."""
        is_feasible = self.space.feasible(matrix)
        if len(matrix) and is_feasible.all():
            return self._checked(matrix.copy())
        values = self._checked(matrix[is_feasible]) if is_feasible.any() else np.empty((0, self._count or 1))
        weighted = np.full((len(matrix), values.shape[1]), -np.inf)
        weighted[is_feasible] = values
        return weighted

    def _checked(self, genomes: Array) -> Array:
        if self.vectorized:
            values = np.array(self.function(genomes), dtype=float)
        else:
            values = _as_rows(list(map(self.function, self._as_numbers(genomes))), self._count)
        if values.ndim not in (1, 2) or len(values) != len(genomes) or not values.size:
            advice = " If it takes one genome at a time, pass vectorized=False." * self.vectorized
            raise ValueError(
                f"The objective must return one value for each of the {len(genomes)} rows that it is given; "
                f"it returned shape {values.shape}.{advice}"
            )
        values = values.reshape(len(genomes), -1)
        if self._count not in (None, values.shape[1]):
            raise ValueError(f"The function returned {values.shape[1]} objective(s), and not {self._count}.")
        if self._count is None and (values.shape[1] > 1 or np.isfinite(values).any()):
            self._count = values.shape[1]  # a lone NaN may stand for several objectives
        values *= self._signs
        if not np.isfinite(values).all():
            values[~np.isfinite(values).all(axis=1)] = -np.inf
        return values

    @property
    def trades_size(self) -> bool:
        """Whether the function has one value, so that the second objective of `NSGA2` is the size."""
        if self._count is None:
            rng = np.random.default_rng(0)
            for _ in range(_PROBES):
                genome = self.space.sample(1, rng)
                self.space.repair(genome, rng)
                self._checked(genome)
                if self._count:
                    break
            self._count = self._count or 1
        return self._count == 1

    def objective_signs(self) -> tuple[float, ...]:
        if self.trades_size:
            return super().objective_signs()
        return tuple(np.resize(self._signs, self._count or 1).tolist())

    def trade_off(self, genomes: Array) -> tuple[Array, Array]:
        weighted = self._weighted(genomes)
        if self.trades_size:
            return self._against_size(genomes, weighted[:, 0])
        weighted = np.broadcast_to(weighted, (len(genomes), self._count or 1)).copy()
        return weighted[:, 0].copy(), weighted

    def reference_point(self) -> Array | None:
        signs = self.objective_signs()
        if self.reference is None:
            return super().reference_point() if self.trades_size and self.sign > 0 else None
        if self.reference.shape != (len(signs),):
            raise ValueError(f"reference must have a value for each of the {len(signs)} objectives.")
        return np.asarray(self.reference * signs)

    def failure(self, genome: Array) -> Exception:
        if self.space.feasible(genome[None])[0]:
            return ValueError("the objective returned NaN or infinity")
        return ValueError("it is past the limits of the space")

    def parameters(self) -> dict[str, Any]:
        settings = {"function": name_of(self.function), "minimize": np.asarray(self.minimize).tolist()}
        if self.reference is not None:
            settings["reference"] = self.reference.tolist()
        return super().parameters() | settings


def _as_rows(results: list[Any], count: int | None) -> Array:
    """A function with several objectives may report a failure as one NaN."""
    try:
        values = np.array(results, dtype=float)
        if values.ndim > 1 or count in (None, 1) or np.isfinite(values).any():
            return values
    except ValueError:
        count = max(map(np.size, results))
    return np.array([each if np.isfinite(each).any() else [np.nan] * (count or 1) for each in results], float)
