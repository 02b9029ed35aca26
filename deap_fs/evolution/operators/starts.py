"""Ways to draw generation 0: `start(space, count, rng)` returns `count` genomes."""

import numpy as np
from numpy.random import Generator

from deap_fs.arrays import Array
from deap_fs.spaces import Masks, Reals, Space


def coin_flips(shape: tuple[int, ...], rng: Generator) -> Array:
    """Fair booleans, 64 from each number drawn."""
    count = shape[0] * shape[1]
    words = rng.bit_generator.random_raw((count + 63) // 64)
    return np.unpackbits(words.view(np.uint8), count=count).view(bool).reshape(shape)


def uniform(space: Space, count: int, rng: Generator) -> Array:
    """Each bit set with probability 1/2; each real number anywhere within its bounds."""
    if isinstance(space, Reals):
        return rng.uniform(space.low, space.high, (count, space.size))
    return coin_flips((count, space.size), rng)


def sparse(space: Masks, count: int, rng: Generator) -> Array:
    """Subsets whose sizes are log-uniform from 2 to half of the features, within the limits."""
    return _subsets(space, count, np.ones(len(space.free)), rng)


def informed(space: Masks, count: int, rng: Generator) -> Array:
    """As `sparse`, with features of high relevance drawn more often."""
    return _subsets(space, count, space.weights[space.free], rng)


def _subsets(space: Masks, count: int, weights: Array, rng: Generator) -> Array:
    width = space.widths.mean()
    high = np.clip(len(space.free) / 2, space.min_features / width, space.max_features / width)
    low = np.clip(2, space.min_features / width, high)
    sizes = np.exp(rng.uniform(np.log(low), np.log(high + 1), count)).astype(int)
    genomes = np.zeros((count, space.size), dtype=bool)
    for genome, size in zip(genomes, sizes.clip(1, len(space.free)), strict=True):
        if size:
            # The first arrivals of exponential clocks are a weighted sample without replacement.
            arrivals = rng.standard_exponential(len(weights)) / weights
            genome[space.free[np.argpartition(arrivals, size - 1)[:size]]] = True
    return genomes


STARTS = {"informed": (informed, Masks), "sparse": (sparse, Masks), "uniform": (uniform, Space)}
