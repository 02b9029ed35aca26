"""What is drawn at random for each member of a committee for spectra, so that the members differ."""

import math

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array

_FEWEST_BANDS = 10
_MOST_BANDS = 50
#: The searches see different samples, so they overfit in different ways.
_SEARCH_FRACTION = 0.75
#: An evaluation costs the cube of its rows.
_MOST_SEARCH_ROWS = 120


def member_seeds(seed: int, count: int, kinds: int) -> list[int]:
    """A seed's remainder names its member's kind, so that `rerun` can make a problem from its seed alone."""
    multiples = np.random.SeedSequence(seed).generate_state(count).astype(int) // (2 * kinds) * kinds
    remainders = (seed % kinds + np.arange(count)) % kinds
    return [seed, *(multiples + remainders)[1:].tolist()]


def random_bands(columns: int, rng: Generator) -> Array:
    """The band of each column. All members' edges lie on one grid, so their votes leave no slivers."""
    count = np.exp(rng.uniform(np.log(_FEWEST_BANDS), np.log(_MOST_BANDS)))
    cells = np.arange(columns) * _MOST_BANDS // columns
    bands = (cells * count / _MOST_BANDS + rng.random()).astype(int)
    return np.asarray(np.unique(bands, return_inverse=True)[1])


def rows_for_search(samples: Array, rng: Generator) -> Array:
    """A random row of each of some random samples."""
    order = rng.permutation(len(samples))
    firsts = np.unique(samples[order], return_index=True)[1]
    count = min(math.ceil(_SEARCH_FRACTION * len(firsts)), _MOST_SEARCH_ROWS)
    return np.sort(order[rng.choice(firsts, count, replace=False)])
