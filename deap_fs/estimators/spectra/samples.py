"""Which spectra are replicates of one sample."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from deap_fs._utils.arrays import Array


def sample_numbers(spectra: Array, y: Array, groups: Array | None) -> Array:
    """The sample of each row. Replicates have the same target, and share a group or are nearest neighbours.

    They share one measurement of the target, with its error. A likelihood that took them for independent
    would conclude that there is no error.
    """
    rows = np.arange(len(y))
    partners = [_nearest(spectra)]
    if groups is not None:
        _, firsts, kinds = np.unique(np.c_[groups, y], axis=0, return_index=True, return_inverse=True)
        partners.append(firsts[kinds.ravel()])
    links = [(rows[y == y[other]], other[y == y[other]]) for other in partners]
    starts, ends = np.hstack(links)
    graph = sparse.coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(y), len(y)))
    return np.asarray(connected_components(graph, directed=False)[1])


def _nearest(spectra: Array) -> Array:
    centred = spectra - spectra.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    return np.asarray(NearestNeighbors(n_neighbors=1, algorithm="brute").fit(centred).kneighbors()[1][:, 0])
