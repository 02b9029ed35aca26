"""CMA-ES with restarts, on the `cmaes` library."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from deap.base import Toolbox
from numpy.typing import ArrayLike

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_float, check_int
from deap_fs.evolution.context import Context
from deap_fs.evolution.operators.reals import mirrored
from deap_fs.evolution.slots.lifecycle import register_start
from deap_fs.evolution.strategies import common
from deap_fs.evolution.strategies.common import Start
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Reals, Space

#: The library subtracts losses, so a failure must be finite.
_WORST_LOSS = 1e300
#: A run has converged when its recent losses differ by less than this fraction of their size.
_LOSS_TOLERANCE = 1e-12
#: It is given up when they differ by less than this fraction of what it lacks to match an earlier run.
_GAP_TOLERANCE = 0.05


@dataclass(repr=False, eq=False)
class CMAES(Strategy):
    """The covariance matrix adaptation evolution strategy, with restarts. It is for real vectors.

    A run starts at the best of a generation of random genomes. Its candidates come from a normal distribution
    that learns the shape of the landscape (Hansen 2016, with the active update). When it has converged, or is
    settling far behind an earlier run, another starts with a larger population (IPOP, Auger and Hansen 2005).
    The `cmaes` library does the adaptation. A candidate outside the bounds is mirrored back. The time of a
    generation grows with the cube of the number of genes, so more than 1,000 genes raise `ValueError`.

    Parameters
    ----------
    population_size : int, optional
        That of the first run, at least 4. The default is twice the usual 4 + 3 ln(genes), which is less often
        caught in a local optimum.
    sigma : float
        The first step size of each run, as a fraction of each gene's initial range.
    population_growth : float
        Each restart multiplies the population's size by this.
    restarts : int, optional
        The search ends when the run after this many restarts has converged. By default there is no limit.
    start : "uniform" or callable, optional
        How random genomes are drawn. A function takes `(space, count, rng)`.
    initial : array-like of shape (n, genes), optional
        Genomes to put in generation 0.

    Examples
    --------
    >>> from deap import benchmarks
    >>> problem = fs.Objective(benchmarks.rosenbrock, fs.Reals(4, -5, 5), minimize=True, vectorized=False)
    >>> fs.run(fs.make_toolbox(problem, fs.CMAES(), seed=0), budget=10_000, target=1e-8).stop_reason
    'target'
    """

    population_size: int | None = None
    _: KW_ONLY
    sigma: float = 0.2
    population_growth: float = 2.0
    restarts: int | None = None
    start: Start | None = None
    initial: ArrayLike | None = None

    def configure(self, space: Space) -> None:
        common.require_reals(self, space)
        usual_size = 4 + int(3 * math.log(space.size))
        common.fill_defaults(self, {"population_size": 2 * usual_size, "start": "uniform"})
        limits.check_covariance(check_int("population_size", self.population_size, least=4), space.size)
        common.check_start(self, space)
        if not check_float("sigma", self.sigma, high=1):
            raise ValueError("sigma must be above 0.")
        check_float("population_growth", self.population_growth, low=1)
        if self.restarts is not None:
            check_int("restarts", self.restarts, least=0)

    def register(self, toolbox: Toolbox) -> None:
        register_start(toolbox, self.start, self.initial)

    def ask(self, context: Context) -> Array:
        if "_mean" not in context.memory:
            return common.random_generation(self, context)
        space = context.space.as_reals
        optimizer = _optimizer_in(context.memory)
        # The library's `ask` draws one candidate at a time, and from a generator of its own.
        axes, lengths = optimizer._eigen_decomposition()
        draws = context.rng.standard_normal((optimizer.population_size, space.size))
        samples = optimizer.mean + (draws * (optimizer._sigma * lengths)) @ axes.T
        context.traits["sample"] = samples
        genomes: Array = space.low + samples * space.reach
        if space.holds(genomes):
            return genomes
        return mirrored(genomes, space.low, space.high)

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        memory = context.memory
        if "_mean" not in memory:
            self._start_run(memory, genomes[fitness.argmax()], context.space.as_reals)
            return
        optimizer = _optimizer_in(memory)
        if "sample" not in context.traits or len(genomes) != optimizer.population_size:
            raise ValueError("The `update` of CMAES needs all the individuals that its `generate` has made.")
        losses = np.clip(-fitness, -_WORST_LOSS, _WORST_LOSS)
        optimizer.tell(list(zip(context.traits["sample"], losses.tolist(), strict=True)))
        # The library's tolerance is absolute, and would take an objective in small units for flat.
        loss = float(losses.min())
        record = memory.get("record", _WORST_LOSS)
        optimizer._tolfun = max(_LOSS_TOLERANCE * abs(loss), _GAP_TOLERANCE * (loss - record), math.ulp(0))
        if not optimizer.should_stop():
            return
        memory["record"] = min(loss, record)
        del memory["_mean"]
        if self.restarts is not None and memory["runs"] > self.restarts:
            context.stop()

    def _start_run(self, memory: dict[str, Any], centre: Array, space: Reals) -> None:
        from cmaes import CMA

        assert self.population_size is not None
        size: float = memory.get("next_size", self.population_size)
        optimizer = CMA((centre - space.low) / space.reach, self.sigma, seed=0, population_size=int(size))
        memory.update(vars(optimizer))
        del memory["_rng"]
        memory["runs"] = memory.get("runs", 0) + 1
        largest = max(size, limits.most_samples(space.size))
        memory["next_size"] = min(size * self.population_growth, largest)


def _optimizer_in(memory: dict[str, Any]) -> Any:
    """The library's optimiser with `memory` as its attributes, which are all arrays and numbers."""
    from cmaes import CMA

    optimizer = object.__new__(CMA)
    optimizer.__dict__ = memory
    return optimizer
