"""Products and Cholesky factors, a tile at a time. Matrices are padded to whole tiles, with anything."""

import math

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import routine
from deap_fs.kernels.simd.tiles import WIDTH, add_tile, load, set_tile, splat, store, subtract_tile

#: The depth of a product that is done at once, so that its operands stay in the first cache.
CHUNK = 64


@routine
def clear(matrix: Array, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(0, columns, WIDTH):
            store(matrix, i, j, splat(0.0))


@routine
def copy(target: Array, source: Array, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(0, columns, WIDTH):
            store(target, i, j, load(source, i, j))


@routine
def scale_rows(target: Array, source: Array, scales: Array, rows: int) -> None:
    for i in range(rows):
        for j in range(0, source.shape[1], WIDTH):
            store(target, i, j, load(source, i, j) * splat(scales[i]))


@routine
def multiply(C: Array, A: Array, B: Array, rows: int, depth: int) -> None:
    """C = A @ B, over all the columns of B."""
    for i in range(0, rows, WIDTH):
        for j in range(0, B.shape[1], WIDTH):
            set_tile(C, A, B, i, j, 0, depth)


@routine
def add_upper(C: Array, A: Array, B: Array, rows: int, columns: int, depth: int) -> None:
    """C += A.T @ B, on and above the diagonal."""
    for i in range(0, rows, WIDTH):
        for j in range(i, columns, WIDTH):
            add_tile(C, A.T, B, i, j, 0, depth)


@routine
def factor(A: Array, size: int) -> bool:
    """Turn the upper triangle into U, where A = U.T @ U, with 1 / U on the diagonal. False if none exists."""
    for top in range(0, size, WIDTH):
        for j in range(top, size, WIDTH):
            subtract_tile(A, A.T, A, top, j, 0, top)
        end = min(top + WIDTH, size)
        for i in range(top, end):
            row = np.uint64(i)
            if not A[row, row] > 0:
                return False
            inverse = 1 / math.sqrt(A[row, row])
            own = load(A, i, top) * splat(inverse)
            store(A, i, top, own)
            for below in range(i + 1, end):
                store(A, below, top, load(A, below, top) - splat(A[row, np.uint64(below)]) * own)
            A[row, row] = inverse
        for j in range(top + WIDTH, size, WIDTH):
            _substitute(A, A, top, end, j)
    return True


@routine
def _substitute(U: Array, B: Array, top: int, end: int, j: int) -> None:
    for i in range(top, end):
        row = np.uint64(i)
        own = load(B, i, j) * splat(U[row, row])
        store(B, i, j, own)
        for below in range(i + 1, end):
            store(B, below, j, load(B, below, j) - splat(U[row, np.uint64(below)]) * own)


@routine
def solve_lower(U: Array, B: Array, size: int) -> None:
    """Replace B with the solution of U.T @ X = B."""
    for top in range(0, size, WIDTH):
        for j in range(0, B.shape[1], WIDTH):
            subtract_tile(B, U.T, B, top, j, 0, top)
            _substitute(U, B, top, min(top + WIDTH, size), j)


@routine
def solve(U: Array, B: Array, size: int) -> None:
    """Replace B with the solution of U.T @ U @ X = B."""
    solve_lower(U, B, size)
    for top in range((size - 1) & -WIDTH, -1, -WIDTH):
        end = min(top + WIDTH, size)
        for j in range(0, B.shape[1], WIDTH):
            subtract_tile(B, U, B, top, j, end, size)
            for i in range(end - 1, top - 1, -1):
                row = np.uint64(i)
                own = load(B, i, j) * splat(U[row, row])
                store(B, i, j, own)
                for above in range(top, i):
                    store(B, above, j, load(B, above, j) - splat(U[np.uint64(above), row]) * own)


@routine
def exceeds(A: Array, floors: Array, size: int, spare: Array) -> bool:
    """Whether A less the diagonal `floors` is positive definite: a proof that A is far from singular."""
    copy(spare, A, size, size)
    for i in range(size):
        spare[i, i] -= floors[i]
    return factor(spare, size)


@routine
def count_above(A: Array, size: int, floor: float) -> int:
    """The number of eigenvalues above `floor`, by Sylvester's law of inertia. A is destroyed."""
    count = 0
    for i in range(size):
        pivot = A[i, i] - floor
        count += pivot > 0
        eliminate(A, size, i, pivot)
    return count


@routine
def eliminate(A: Array, size: int, i: int, pivot: float) -> None:
    """One step of Gaussian elimination, on the upper triangle of a symmetric matrix."""
    for below in range(i + 1, size):
        ratio = splat(A[i, below] / pivot)
        for j in range(below & -WIDTH, size, WIDTH):
            store(A, below, j, load(A, below, j) - ratio * load(A, i, j))
