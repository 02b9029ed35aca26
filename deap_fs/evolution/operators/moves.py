"""Moves: `move(positions, speeds, bests, leaders, space, rng)` changes the first two matrices in place."""

from typing import Any

import numpy as np
from numpy.random import Generator

from deap_fs.arrays import Array
from deap_fs.evolution.operators.mutation import balanced, bit_flip
from deap_fs.spaces import Bits, Masks


def accelerate(
    positions: Array,
    speeds: Array,
    bests: Array,
    leaders: Array,
    rng: Generator,
    *,
    inertia: float,
    cognitive: float,
    social: float,
    speed_limit: float,
) -> Array:
    """v = w v + c1 r1 (best - x) + c2 r2 (leader - x), within the limit (Shi and Eberhart 1998)."""
    r1, r2 = rng.random((2, *positions.shape))
    pull = cognitive * r1 * np.subtract(bests, positions, dtype=float)
    pull += social * r2 * np.subtract(leaders, positions, dtype=float)
    limited: Array = np.clip(inertia * speeds + pull, -speed_limit, speed_limit)
    return limited


def sigmoid(
    positions: Array,
    speeds: Array,
    bests: Array,
    leaders: Array,
    space: Bits,
    rng: Generator,
    **settings: Any,
) -> None:
    """Set each bit with probability sigmoid(v) (Kennedy and Eberhart 1997). At rest that is 1/2."""
    speeds[:] = accelerate(positions, speeds, bests, leaders, rng, **settings)
    positions[:] = rng.random(positions.shape) < 0.5 + 0.5 * np.tanh(speeds / 2)


def directed(
    positions: Array,
    speeds: Array,
    bests: Array,
    leaders: Array,
    space: Bits,
    rng: Generator,
    **settings: Any,
) -> None:
    """Flip a bit the way its speed points, with probability tanh |v|; then mutate a little.

    A bit on which the particle, its best and its leader agree is at rest, so sparse masks stay sparse and
    only the disputed bits cost time. A flip spends the speed.
    """
    disputed = np.flatnonzero((positions ^ bests) | (positions ^ leaders))
    bits = positions.take(disputed)
    speed = accelerate(
        bits, speeds.take(disputed), bests.take(disputed), leaders.take(disputed), rng, **settings
    )
    flips = rng.random(len(bits)) < np.tanh(np.where(bits, -speed, speed))
    speeds.fill(0.0)
    speeds.put(disputed, np.where(flips, 0.0, speed))
    positions.put(disputed, bits ^ flips)
    (balanced if isinstance(space, Masks) else bit_flip)(positions, space, rng, strength=1.0)


MOVES = {"directed": (directed, Bits), "s2": (sigmoid, Bits)}
