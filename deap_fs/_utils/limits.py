"""The sizes past which work is refused at once, instead of running out of memory or of floating point."""

import numpy as np

from deap_fs._utils.arrays import Array

CELLS = 250_000_000
GENES = 10_000_000
POPULATION_GENES = 100_000_000
FOLD_ROWS = 500_000_000
WEIGHTS = 500_000
COVARIANCE_GENES = 1000
#: CMA-ES makes a matrix of genes × genes for each member.
COVARIANCE_CELLS = 50_000_000
#: A dense table that is made from smaller data may have this many cells, or be so many times as large.
EXPANDED_CELLS = 15_000_000
EXPANSION = 20
#: From this many classes on, the table of rows × classes that most models make is such an expansion.
MANY_CLASSES = 1000
#: Sums of the squares of larger numbers overflow, and the squares of numbers below its inverse vanish.
MAGNITUDE = 1e150


def _check(count: int, limit: int, what: str, bytes_each: int, remedy: str) -> None:
    if count > limit:
        raise ValueError(
            f"{what} is {count:,}, past the limit of {limit:,}: "
            f"it would take about {count * bytes_each / 1e9:,.1f} GB. {remedy}"
        )


def check_table(rows: int, features: int) -> None:
    _check(rows * features, CELLS, f"{rows:,} rows × {features:,} features", 40, "Use fewer of either.")


def check_genes(genes: int) -> None:
    _check(genes, GENES, "The number of genes", 2000, "Filter the features first, or group them.")


def check_population(members: int, genes: int) -> None:
    if members * genes > POPULATION_GENES:  # every generation comes here, and the text takes time
        what = f"A population of {members:,} × {genes:,} genes"
        _check(members * genes, POPULATION_GENES, what, 100, "Use a smaller population_size.")


def check_covariance(members: int, genes: int) -> None:
    if genes > COVARIANCE_GENES:
        raise ValueError(
            f"CMAES takes at most {COVARIANCE_GENES:,} genes, since its time grows with their cube; this "
            f'problem has {genes:,}. Use the strategy "de", "ga" or "pso".'
        )
    what = f"For CMAES, a population of {members:,} × {genes:,} genes × {genes:,} genes"
    _check(members * genes**2, COVARIANCE_CELLS, what, 16, "Use a smaller population_size.")


def most_samples(genes: int) -> int:
    """The population beyond which the restarts of CMA-ES do not grow."""
    return min(COVARIANCE_CELLS // genes**2, 100_000)


def check_folds(folds: int, rows: int) -> None:
    _check(folds * rows, FOLD_ROWS, f"{folds:,} folds × {rows:,} rows", 4, "Use fewer folds.")


def check_network(weights: int) -> None:
    _check(weights, WEIGHTS, "The number of weights", 20_000, "Use smaller layers, or backpropagation.")


def most_expanded(given_cells: int) -> int:
    """The most cells of a dense table that is made from sparse data, text or outputs of this size."""
    return min(max(EXPANDED_CELLS, EXPANSION * given_cells), CELLS)


def check_sparse_table(rows: int, features: int, values: int) -> None:
    """A file that stores only so many `values`, and leaves out the zeros."""
    what = f"With all its zeros, the table of {rows:,} rows × {features:,} features"
    remedy = "The commands need a dense table, so leave out the rare features first."
    _check(rows * features, most_expanded(values), what, 40, remedy)


def check_one_hot(rows: int, widths: Array) -> None:
    """`widths` is how many columns each column of the data becomes."""
    columns = int(widths.sum())
    what = f"With a column for each category, the table of {rows:,} rows × {columns:,} columns"
    remedy = "Merge rare categories, or leave out the text columns that have the most (--drop)."
    _check(rows * columns, most_expanded(rows * len(widths)), what, 40, remedy)


def check_classes(rows: int, classes: int) -> None:
    if classes > MANY_CLASSES:
        remedy = "Merge rare classes. If the target is a quantity, use a regressor (--task regression)."
        _check(rows * classes, EXPANDED_CELLS, f"{rows:,} rows × {classes:,} classes", 40, remedy)


def check_magnitudes(name: str, table: Array, limit: float = MAGNITUDE) -> None:
    """Refuse a column that is too large, or too small, for a sum of its squares."""
    peaks = np.fmax.reduce(np.abs(table), axis=0)
    extreme = (peaks > limit) | ((peaks > 0) & (peaks < 1 / limit))
    if extreme.any():
        raise ValueError(
            f"{name} has a column whose largest magnitude is {peaks[extreme][0]:.3g}. It must be between "
            f"{1 / limit:.0e} and {limit:.0e}: change the column's unit, or correct the cell."
        )
