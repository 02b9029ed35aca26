"""Three quick orders of the columns, the most useful first. X is standardised, and X and Y are centred."""

import numpy as np
from sklearn.linear_model import lasso_path

from deap_fs._utils.arrays import Array
from deap_fs.models.kernel_ridge.kernel import add_to_diagonal, similarities, squared_distances
from deap_fs.models.kernel_ridge.leave_out import inverse_factor
from deap_fs.models.kernel_ridge.regressor import MOST_EXACT_ROWS
from deap_fs.models.kernel_ridge.sampling import Sampling, spaced_rows

#: The linear rankings look at so many of the columns that correlate most with the target.
_SCREENED = 1500
#: Their correlations need no more rows than this, nor a table of more cells.
_MOST_LINEAR_CELLS = 5_000_000
#: The lasso's penalty falls by this factor, for at most so many steps.
_LASSO_DECAY = 0.8
_LASSO_STEPS = 20
#: The path is slow from here on, so further columns are ranked by their gradients.
_MOST_ON_PATH = 25
#: The ridge of forward selection, which weighs as much as so many rows. With few rows the result is near
#: the columns' own correlations, which vary least by luck, and with many it avoids redundant columns.
_FORWARD_RIDGE = 250.0
#: The kernel ranks on so many rows. A long table has only one search, and so can afford more.
_KERNEL_ROWS = 700
_KERNEL_ROWS_OF_LONG = 1400
_KERNEL_RIDGE = 0.03
_SUM_OF_WEIGHTS = 0.3
#: A weight keeps this power of its earlier value.
_MEMORY = 0.8
#: A round of elimination keeps the first fraction of many columns, and the second of few.
_KEPT = (0.6, 0.75)
_MANY = 100


def _by_size(values: Array) -> Array:
    """The positions of the rows of `values`, the longest first."""
    return np.argsort(-np.vecdot(values, values), kind="stable")


def _screened(X: Array, Y: Array, sampling: Sampling) -> tuple[Array, Array, Array, Array]:
    """The weighted X and Y that a linear ranking looks at; its columns, and the others, by correlation."""
    Y = sampling.rooted(Y)
    order = _by_size(X.T @ sampling.rooted(Y))
    count = min(_SCREENED, max(_MOST_LINEAR_CELLS // len(X), _MANY))
    return sampling.rooted(X[:, order[:count]]), Y, order[:count], order[count:]


def lasso_order(X: Array, Y: Array, sampling: Sampling, wanted: int) -> Array:
    """The order in which the columns enter the path of the multi-task lasso, as far as `wanted` of them."""
    X, Y, screened, others = _screened(X, Y, sampling)
    coefficients = np.zeros((X.shape[1], Y.shape[1]), dtype=X.dtype)
    gradients = X.T @ Y / len(X)
    penalty = float(np.linalg.norm(gradients, axis=1).max())
    entered: dict[int, None] = {}
    for _ in range(_LASSO_STEPS):
        if len(entered) >= min(wanted, _MOST_ON_PATH, 0.7 * X.shape[1]) or not penalty:
            break
        penalty *= _LASSO_DECAY
        # Only a column whose gradient is above the new penalty is likely to enter.
        active = np.flatnonzero((np.linalg.norm(gradients, axis=1) > penalty) | coefficients.any(axis=1))
        coefficients[active] = _lasso(X[:, active], Y, penalty, coefficients[active])
        gradients = X.T @ (Y - X[:, active] @ coefficients[active]) / len(X)
        in_use = np.count_nonzero(coefficients.any(axis=1))
        entered |= dict.fromkeys(_by_size(coefficients)[:in_use].tolist())
    order = entered | dict.fromkeys(_by_size(gradients).tolist())
    return np.concatenate([screened[list(order)], others])


def _lasso(X: Array, Y: Array, penalty: float, start: Array) -> Array:
    """The tolerance is wide, since an order needs no exact optimum."""
    if not X.size:
        return start
    path = lasso_path(
        np.asfortranarray(X), np.asfortranarray(Y), alphas=np.array([penalty]), precompute=False,
        coef_init=np.asfortranarray(start.T), check_input=False, copy_X=False, tol=5e-3, max_iter=100_000,
    )  # fmt: skip
    return np.asarray(path[1][..., 0].T)


def forward_order(X: Array, Y: Array, sampling: Sampling, wanted: int) -> Array:
    """Forward selection for ridge regression, as far as `wanted` columns, by a growing Cholesky factor."""
    X, Y, screened, others = _screened(X, Y, sampling)
    count = min(wanted, X.shape[1])
    covariances = X.T @ Y
    variances = np.einsum("ij,ij->j", X, X) + _FORWARD_RIDGE
    factor = np.zeros((count, X.shape[1]), dtype=X.dtype)
    chosen: list[int] = []
    for step in range(count):
        gains = np.vecdot(covariances, covariances) / variances
        gains[chosen] = -1
        column = int(gains.argmax())
        root = np.sqrt(variances[column])
        factor[step] = (X[:, column] @ X - factor[:step, column] @ factor[:step]) / root
        covariances -= np.outer(factor[step], covariances[column] / root)
        variances -= np.square(factor[step])
        chosen.append(column)
    order = dict.fromkeys([*chosen, *_by_size(covariances).tolist()])
    return np.concatenate([screened[list(order)], others])


def kernel_order(X: Array, Y: Array, sampling: Sampling, wanted: int) -> Array:
    """Recursive elimination under a smooth kernel, which also finds columns that matter only together.

    Each round reweighs a column by how much it helps to fit the targets, over how much it would help to fit
    noise. That is MacKay's fixed-point rule for automatic relevance determination, with damping.
    """
    rows = spaced_rows(len(X), _KERNEL_ROWS_OF_LONG if len(X) > MOST_EXACT_ROWS else _KERNEL_ROWS)
    X = X[rows]
    Y = Y[rows] - Y[rows].mean(axis=0)
    ridges = _KERNEL_RIDGE / sampling.weights[rows]
    left = np.arange(X.shape[1])
    weights = np.ones(len(left), dtype=X.dtype)
    dropped: list[Array] = []
    while len(left) > 1 and Y.any():
        weights = weights**_MEMORY * _gains(X, Y, _SUM_OF_WEIGHTS * weights / weights.sum(), ridges)
        order = np.argsort(-weights, kind="stable")
        kept, rest = np.split(order, [int(len(left) * _KEPT[len(left) <= _MANY])])
        dropped.insert(0, left[rest])
        left = left[kept]
        weights = weights[kept] / weights[kept].mean()
        X = X[:, kept]
    return np.concatenate([left, *dropped])


def _gains(X: Array, Y: Array, weights: Array, ridges: Array) -> Array:
    scaled = X * np.sqrt(weights)
    matrix, falls = similarities("matern", squared_distances(scaled, scaled))
    add_to_diagonal(matrix, ridges)
    factor = inverse_factor(matrix)
    inverse = factor.T @ factor
    dual = inverse @ Y

    def by_column(pairs: Array) -> Array:
        """Half the sum over pairs of rows, each with this weight, of minus their squared difference."""
        pairs *= falls
        pairs.flat[:: len(pairs) + 1] -= pairs.sum(axis=1)
        return np.asarray(np.einsum("ij,ij->j", pairs @ X, X))

    explained = by_column(dual @ dual.T) * (len(X) / np.vdot(dual, Y))
    return np.asarray(np.maximum(explained / np.maximum(by_column(inverse), 1e-6), 0.05))


#: The steadiest first.
RANKINGS = {"forward selection": forward_order, "lasso": lasso_order, "kernel elimination": kernel_order}
