"""Mutual information between each column and the target, from histograms."""

import numpy as np
import pandas as pd
from scipy import sparse

from deap_fs.arrays import Array
from deap_fs.problems.columns import Columns
from deap_fs.problems.target import Target

BINS = 10


def information_of_genes(columns: Columns, target: Target, genes: Array) -> Array:
    """In nats, averaged over each gene's columns. Bins have equal widths, and missing cells their own."""
    if target.values is None:
        raise ValueError("Mutual information needs a target of classes or of numbers.")
    labels = target.values
    if target.classes is None:
        labels = pd.qcut(labels[:, 0].argsort().argsort(), min(BINS // 2, len(labels)), labels=False)
    X = columns.numbers.toarray() if sparse.issparse(columns.numbers) else columns.numbers
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    bins = np.nan_to_num(
        np.minimum((X - low) / np.where(high > low, high - low, 1.0) * BINS, BINS - 1), nan=BINS
    )

    shape = columns.count, BINS + 1, labels.max() + 1
    cells = np.ravel_multi_index((np.arange(columns.count), bins.astype(int), labels[:, None]), shape)
    joint = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape) / columns.rows
    independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    information = (joint * np.log(np.divide(joint, independent, out=np.ones(shape), where=joint > 0))).sum(
        axis=(1, 2)
    )
    return np.bincount(genes, information) / np.bincount(genes)
