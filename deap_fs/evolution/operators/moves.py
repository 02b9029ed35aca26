"""Moves of binary swarms: `move(swarm, bests, leaders, space, rng)` changes `swarm` in place."""

from collections.abc import Callable
from functools import partial
from math import pi, sqrt
from typing import Any

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array
from deap_fs.evolution.operators.mutation import MUTATIONS
from deap_fs.evolution.operators.spec import OperatorSpec, find
from deap_fs.evolution.population import Population
from deap_fs.spaces import Bits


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
    speed_limit: float | Array,
) -> Array:
    """v = w v + c1 r1 (best - x) + c2 r2 (leader - x), within the limit (Shi and Eberhart 1998)."""
    r1, r2 = rng.random((2, *positions.shape))
    pull = cognitive * r1 * np.subtract(bests, positions, dtype=float)
    pull += social * r2 * np.subtract(leaders, positions, dtype=float)
    limited: Array = np.clip(inertia * speeds + pull, -speed_limit, speed_limit)
    return limited


def _sigmoid(speeds: Array, slope: float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(slope / 2 * speeds))


def _erf(values: Array) -> Array:
    from scipy.special import erf

    return np.asarray(erf(values))


#: From speed to a chance (Mirjalili and Lewis 2013). S functions set a bit with it; V functions flip one.
TRANSFERS: dict[str, Callable[[Array], Array]] = {
    **{f"s{number}": partial(_sigmoid, slope=slope) for number, slope in enumerate((2, 1, 1 / 2, 1 / 3), 1)},
    "v1": lambda v: np.abs(_erf(sqrt(pi) / 2 * v)),
    "v2": lambda v: np.abs(np.tanh(v)),
    "v3": lambda v: np.abs(v / np.sqrt(1 + v**2)),
    "v4": lambda v: np.abs(2 / pi * np.arctan(pi / 2 * v)),
}


def transferred(
    name: str,
    swarm: Population,
    bests: Population,
    leaders: Population,
    space: Bits,
    rng: Generator,
    **pull: Any,
) -> None:
    """The binary swarm of Kennedy and Eberhart (1997). With an S function, a bit at rest is a coin flip."""
    bits, speeds = swarm.genomes, swarm.trait("speed")
    speeds[:] = accelerate(bits, speeds, bests.genomes, leaders.genomes, rng, **pull)
    drawn = rng.random(bits.shape) < TRANSFERS[name](speeds)
    bits[:] = drawn if name.startswith("s") else bits ^ drawn


def directed(
    swarm: Population,
    bests: Population,
    leaders: Population,
    space: Bits,
    rng: Generator,
    turbulence: float,
    **pull: Any,
) -> None:
    """Flip a bit the way its speed points, with probability tanh |v|; then change `turbulence` bits more.

    A bit on which the particle, its best and its leader agree is at rest, so sparse masks stay sparse and
    only the disputed bits cost time. A flip spends the speed.
    """
    positions, speeds = swarm.genomes, swarm.trait("speed")
    disputed = np.flatnonzero((positions ^ bests.genomes) | (positions ^ leaders.genomes))
    bits, best_bits, leading_bits = (each.genomes.take(disputed) for each in (swarm, bests, leaders))
    # The speeds of one part of a genome are a view, which `ravel` would copy.
    cells = speeds.ravel() if speeds.flags.c_contiguous else speeds.flat
    speed = accelerate(bits, cells[disputed], best_bits, leading_bits, rng, **pull)
    flips = rng.random(len(bits)) < np.tanh(np.where(bits, -speed, speed))
    speeds.fill(0.0)
    cells[disputed] = np.where(flips, 0.0, speed)
    positions.put(disputed, bits ^ flips)
    mutation = find("mutation", space.default_operators["mutation"], MUTATIONS, space)
    mutation.function(positions, space, rng, strength=turbulence)


def sticky(
    swarm: Population,
    bests: Population,
    leaders: Population,
    space: Bits,
    rng: Generator,
    inertia: float,
    cognitive: float,
    social: float,
    stickiness: float,
) -> None:
    """Sticky BPSO (Nguyen, Xue and Andreae 2017): a bit that has just flipped tends to stay.

    The speed is 1 - s of the paper: 0 after a flip, and 1 after `stickiness` generations without one.
    """
    bits, looseness = swarm.genomes, swarm.trait("speed")
    chance = inertia * looseness + cognitive * (bits ^ bests.genomes) + social * (bits ^ leaders.genomes)
    flips = rng.random(bits.shape) < chance
    bits ^= flips
    looseness[:] = np.where(flips, 0.0, np.minimum(looseness + 1 / max(stickiness, 1), 1.0))


def competitive(
    losers: Population, centre: Population, winners: Population, space: Bits, rng: Generator, social: float
) -> None:
    """v = r1 v + r2 (winner - x) + phi r3 (centre - x), for x in [0, 1] (Cheng and Jin 2015).

    A bit is set where x is above 1/2. `social` is phi, and the centre stands in for the personal best.
    """
    x, towards, middle = (
        group.traits.get("position", 0.25 + 0.5 * group.genomes) for group in (losers, winners, centre)
    )
    speeds, (r1, r2, r3) = losers.trait("speed"), rng.random((3, *x.shape))
    speeds[:] = r1 * speeds + r2 * (towards - x) + social * r3 * (middle - x)
    losers.traits["position"] = np.clip(x + speeds, 0.0, 1.0)
    losers.genomes[:] = losers.traits["position"] > 0.5


_CLASSIC: dict[str, Any] = {"inertia": (0.9, 0.4), "cognitive": 2.0, "social": 2.0, "speed_limit": 6.0}
#: An inertia below 1 would pull a settled bit back to a coin flip.
_ORIGINAL: dict[str, Any] = _CLASSIC | {"inertia": 1.0}
_DIRECTED: dict[str, Any] = {"inertia": 0.4, "cognitive": 1.0, "social": 1.0, "speed_limit": 4.0}
MOVES = [
    OperatorSpec("directed", directed, "bits", **_DIRECTED, turbulence=1.0),
    OperatorSpec("directed", directed, "input_masks", **_DIRECTED, turbulence=0.1),
    *(OperatorSpec(name, partial(transferred, name), "bits", **_CLASSIC) for name in TRANSFERS),
    OperatorSpec("textbook", partial(transferred, "s2"), "bits", **_ORIGINAL),
    OperatorSpec("sticky", sticky, "bits", inertia=0.25, cognitive=0.25, social=0.5, stickiness=50.0),
    OperatorSpec("competitive", competitive, "bits", social=0.1),
]
