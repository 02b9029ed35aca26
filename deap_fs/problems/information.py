"""Mutual information between each column and the target, from histograms."""

import numpy as np
import pandas as pd
from scipy import sparse

from deap_fs._utils.arrays import Array, Data
from deap_fs.validation.columns import Columns, in_unit_range
from deap_fs.validation.target import Target

BINS = 10


class GeneInformation:
    """Calculates `information_of_genes` at the first call, since few searches need it."""

    def __init__(self, columns: Columns, target: Target, genes: Array) -> None:
        self._arguments = (columns, target, genes)
        self._information: Array | None = None

    def __call__(self) -> Array:
        if self._information is None:
            self._information = information_of_genes(*self._arguments)
        return self._information.copy()


def information_of_genes(columns: Columns, target: Target, genes: Array) -> Array:
    """The information in nats, averaged over each gene's columns, and over the target's labels or outputs."""
    labellings = target.class_columns()
    if not labellings:
        if target.values is None:
            raise ValueError("Mutual information needs a target of classes or of numbers.")
        labellings = [_quantiles(output) for output in target.values.T]
    most_classes = max(labels.max() + 1 for labels in labellings)
    information = np.empty(columns.count)
    for block in columns.blocks((BINS + 1) * most_classes):
        bins = _bins(columns.numbers[:, block])
        information[block] = sum(_information(bins, labels) for labels in labellings) / len(labellings)
    return np.bincount(genes, information) / np.bincount(genes)


def _quantiles(output: Array) -> Array:
    ranks = output.argsort().argsort()
    return np.asarray(pd.qcut(ranks, min(BINS // 2, len(output)), labels=False))


def _bins(X: Data) -> Array:
    """The bin of each cell. Bins have equal widths, and missing cells have their own."""
    if sparse.issparse(X):
        X = X.toarray()
    X = in_unit_range(X)
    low = np.fmin.reduce(X)
    high = np.fmax.reduce(X)
    positions = (X - low) / np.where(high > low, high - low, 1.0) * BINS
    return np.asarray(np.nan_to_num(np.minimum(positions, BINS - 1), nan=BINS), dtype=int)


def _information(bins: Array, labels: Array) -> Array:
    rows, count = bins.shape
    shape = count, BINS + 1, labels.max() + 1
    cells = np.ravel_multi_index((np.arange(count), bins, labels[:, None]), shape)
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape) / rows
    independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    ratios = np.divide(joint, independent, out=np.ones(shape), where=joint > 0)
    return np.asarray((joint * np.log(ratios)).sum(axis=(1, 2)))
