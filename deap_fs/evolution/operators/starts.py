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
    """Subsets whose sizes are log-uniform from 2 to all that the limits allow."""
    return _subsets(space, np.zeros(count), rng)


def informed(space: Masks, count: int, rng: Generator) -> Array:
    """As `sparse`, but each subset leans on the features' relevance: some a little, some almost wholly."""
    return _subsets(space, rng.uniform(0, 4, count), rng)


def _subsets(space: Masks, leanings: Array, rng: Generator) -> Array:
    least, most = np.array([space.min_features, space.max_features]) / space.widths.mean()
    low = max(min(2, most / 2), least)
    sizes = np.exp(rng.uniform(np.log(low), np.log(most + 1), len(leanings))).astype(int)
    genomes = np.zeros((len(leanings), space.size), dtype=bool)
    preference = np.log(space.weights[space.free])
    for genome, size, leaning in zip(genomes, sizes.clip(1, len(space.free)), leanings, strict=True):
        if size:
            # The first arrivals of exponential clocks are a weighted sample without replacement.
            arrivals = np.log(rng.standard_exponential(len(preference))) - leaning * preference
            genome[space.free[np.argpartition(arrivals, size - 1)[:size]]] = True
    return genomes


STARTS = {"informed": (informed, Masks), "sparse": (sparse, Masks), "uniform": (uniform, Space)}
