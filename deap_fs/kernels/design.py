"""The data and the folds as the double-precision kernels read them."""

from typing import NamedTuple

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import routine
from deap_fs.kernels.simd.tiles import WIDTH, known_or, load, padded, splat, store


class Design(NamedTuple):
    """Rows stand in the order of the folds, so a fold's test rows share few vectors. Padding is zero."""

    rows: int
    columns: Array  # (features, padded rows): less a typical value, NaN where missing
    fills: Array  # (folds, features), or empty if nothing is missing
    scales: Array  # (folds, features): 0 for a column that is constant on the fold's training rows
    trains: Array  # (folds, padded rows) of bool
    tests: Array  # the row of each place in the output
    starts: Array  # (folds + 1,): where each fold begins in `tests`
    blocks: Array  # the first row of each vector that holds a test row, fold after fold
    block_starts: Array  # (folds + 1,): where each fold begins in `blocks`


@routine
def select(masks: Array, member: int, chosen: Array) -> int:
    """List a mask's features at the front of `chosen`, and return how many they are."""
    size = 0
    for feature in range(masks.shape[1]):
        chosen[size] = feature
        size += masks[member, feature]
    return size


@routine
def pack(design: Design, selected: Array, fold: int, panel: Array) -> None:
    """Copy the selected columns, as `fold` imputes them, to the rows of `panel`; pad with rows of zeros."""
    columns = design.columns
    fills = design.fills
    for j in range(len(selected)):
        feature = selected[j]
        fill = splat(fills[fold, feature] if len(fills) else 0.0)
        for i in range(0, design.rows, WIDTH):
            store(panel, j, i, known_or(load(columns, feature, i), fill))
    for j in range(len(selected), padded(len(selected))):
        for i in range(0, design.rows, WIDTH):
            store(panel, j, i, splat(0.0))
