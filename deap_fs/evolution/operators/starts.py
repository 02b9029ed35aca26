"""Ways to draw generation 0: `start(space, count, rng)` returns `count` genomes."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array
from deap_fs.evolution.operators.network_inputs import promising
from deap_fs.evolution.operators.spec import OperatorSpec
from deap_fs.spaces import Masks, Space

if TYPE_CHECKING:  # it needs numba, which other searches over bits do not
    from deap_fs.spaces.bit_weights import BitWeights


def uniform(space: Space, count: int, rng: Generator) -> Array:
    """Each bit set with probability 1/2; each real number anywhere within the space's reach."""
    return space.sample(count, rng)


def small_weights(space: "BitWeights", count: int, rng: Generator) -> Array:
    """The bit strings of weights that start as real ones do, so that no unit is saturated."""
    return space.encode(space.decoded.sample(count, rng))


def sparse(space: Masks, count: int, rng: Generator) -> Array:
    """Subsets whose sizes are log-uniform from 2 to the space's `largest_start`."""
    return _subsets(space, np.zeros(count), rng)


def informed(space: Masks, count: int, rng: Generator) -> Array:
    """As `sparse`, but each subset leans on the features' relevance: some a little, some almost wholly."""
    return _subsets(space, rng.uniform(0, 4, count), rng)


def _subsets(space: Masks, leanings: Array, rng: Generator) -> Array:
    least, most = np.array([space.min_features, space.largest_start]) / space.widths.mean()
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


def mutual_information(space: Masks, count: int, rng: Generator) -> Array:
    """Each bit set with a chance of up to 1/2 that rises with its information (Li, Xue and Zhang 2021)."""
    if space.information is None:
        raise ValueError('start="mutual_information" needs a problem with data, such as FeatureSubset.')
    information = space.information()
    scaled = (information - information.min()) / (np.ptp(information) or 1.0)
    return np.asarray(rng.random((count, space.size)) < 0.5 / (1 + np.exp(10 - 20 * scaled)))


STARTS = [
    OperatorSpec("uniform", uniform),
    OperatorSpec("small_weights", small_weights, "bit_weights"),
    OperatorSpec("promising", promising, "input_masks"),
    OperatorSpec("sparse", sparse, "masks"),
    OperatorSpec("informed", informed, "masks"),
    OperatorSpec("mutual_information", mutual_information, "masks"),
]
