"""Operators for whole numbers, which have an order, and for choices, which have none."""

from typing import Any

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array
from deap_fs.evolution.operators.moves import accelerate
from deap_fs.evolution.operators.spec import OperatorSpec
from deap_fs.evolution.population import Population
from deap_fs.spaces.drawing import scattered
from deap_fs.spaces.integers import WholeNumbers


def _rounded(numbers: Array, rng: Generator) -> Array:
    """Up or down at random, without bias, so that steps below one half are not lost."""
    whole = np.floor(numbers)
    return np.asarray(whole.astype(int) + (rng.random(numbers.shape) < numbers - whole))


def blend(first: Array, second: Array, space: WholeNumbers, rng: Generator, spread: float = 0.5) -> None:
    """Each gene between the parents', or up to `spread` of their gap beyond (Eshelman and Schaffer 1993)."""
    move = _rounded(rng.uniform(-spread, 1 + spread, first.shape) * (second - first), rng)
    first += move
    second -= move


def creep(
    genomes: Array, space: WholeNumbers, rng: Generator, strength: float = 1.0, scale: float = 0.5
) -> None:
    """Shift about `strength` genes of each row by a step from 1 to `scale` of their range (Davis 1991).

    The steps are log-uniform, so some suit any stage of the search. At a bound, a gene steps inwards.
    """
    cells = scattered(genomes.shape, strength, rng)
    genes = cells % space.size
    values = genomes.take(cells)
    low = space.low[genes]
    high = space.high[genes]
    lengths, coins = rng.random((2, len(cells)))
    steps = ((scale * (high - low) + 1) ** lengths).astype(int)
    is_down = (values >= high) | ((coins < 0.5) & (values > low))
    moved = np.where(is_down, values - steps, values + steps)
    genomes.put(cells, np.minimum(np.maximum(moved, low), high))


def resample(genomes: Array, space: WholeNumbers, rng: Generator, strength: float = 1.0) -> None:
    """Give about `strength` genes of each row another value, each of which is equally likely."""
    cells = scattered(genomes.shape, strength, rng)
    genes = cells % space.size
    low = space.low[genes]
    others = space.span[genes]
    shifts = 1 + (rng.random(len(cells)) * others).astype(int)
    genomes.put(cells, low + (genomes.take(cells) - low + shifts) % (others + 1))


def fly(
    swarm: Population,
    bests: Population,
    leaders: Population,
    space: WholeNumbers,
    rng: Generator,
    speed_limit: float | None,
    turbulence: float,
    **pull: Any,
) -> None:
    """x = x + v, rounded (Laskari et al. 2002); then about `turbulence` genes of a particle creep.

    Without a `speed_limit`, it is half of each gene's range. A gene stops at its bounds.
    """
    positions = swarm.genomes
    speeds = swarm.trait("speed")
    limit = space.span / 2 if speed_limit is None else speed_limit
    speeds[:] = accelerate(positions, speeds, bests.genomes, leaders.genomes, rng, speed_limit=limit, **pull)
    moved = positions + _rounded(speeds, rng)
    positions[:] = moved
    space.repair(positions, rng)
    speeds[positions != moved] = 0.0
    creep(positions, space, rng, turbulence)


def imitate(
    swarm: Population,
    bests: Population,
    leaders: Population,
    space: WholeNumbers,
    rng: Generator,
    inertia: float,
    cognitive: float,
    social: float,
    turbulence: float,
) -> None:
    """Each gene stays, or copies the particle's best or its leader, at odds of inertia : cognitive : social.

    This is the geometric swarm of Moraglio et al. (2007), which needs no order among the values. Then about
    `turbulence` genes of a particle take another value.
    """
    positions = swarm.genomes
    draws = rng.random(positions.shape) * (inertia + cognitive + social)
    np.copyto(positions, bests.genomes, where=draws < cognitive + social)
    np.copyto(positions, leaders.genomes, where=draws < social)
    resample(positions, space, rng, turbulence)


INTEGER_CROSSOVERS = [OperatorSpec("blend", blend, "integers", spread=0.5)]
INTEGER_MUTATIONS = [
    OperatorSpec("creep", creep, "integers", strength=1.0, scale=0.5),
    OperatorSpec("step", creep, "integers", strength=1.0, scale=0.01),
    OperatorSpec("resample", resample, "whole_numbers", strength=1.0),
    OperatorSpec("textbook", resample, "whole_numbers", strength=1.0),
    OperatorSpec("step", resample, "choices", strength=1.0),
]
_FLIGHT: dict[str, Any] = {"speed_limit": None, "inertia": 0.5, "cognitive": 1.5, "social": 1.5}
_CLASSIC: dict[str, Any] = {"speed_limit": None, "inertia": (0.9, 0.4), "cognitive": 2.0, "social": 2.0}
_ODDS: dict[str, Any] = {"inertia": 0.4, "cognitive": 1.0, "social": 1.0, "turbulence": 0.1}
INTEGER_MOVES = [
    OperatorSpec("fly", fly, "integers", turbulence=0.1, **_FLIGHT),
    OperatorSpec("textbook", fly, "integers", turbulence=0.0, **_CLASSIC),
    OperatorSpec("imitate", imitate, "whole_numbers", **_ODDS),
    OperatorSpec("textbook", imitate, "choices", **_ODDS),
]
