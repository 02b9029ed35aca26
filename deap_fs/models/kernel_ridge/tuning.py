"""Finds the settings of a kernel with the least left-out error, by gradient descent from a weak prior."""

import numpy as np
from scipy.optimize import minimize

from deap_fs._utils.arrays import Array
from deap_fs.models.kernel_ridge.kernel import Kernel, Shape, add_to_diagonal, similarities
from deap_fs.models.kernel_ridge.leave_out import LeaveOut, inverse_factor
from deap_fs.models.kernel_ridge.sampling import Sampling

#: The prior means of the logarithms of the sum of the scales, of the linear part's weight, and of alpha.
_PRIOR_MEANS = np.array([-0.3, -2.5, -2.0])
_PRIOR_DEVIATION = 1.5
#: Single precision is twice as quick, and serves a rough kernel. A smooth one can fit almost without noise.
_TYPES = {"manhattan": np.float32, "matern": np.float64}
_BOUNDS = {"manhattan": [(-6, 3), (-9, 2), (-6, 4)], "matern": [(-9, 4), (-9, 3), (-16, 4)]}
_MOST_DEVIATIONS = 7
_TINY = 1e-30
#: If the differences in all the columns have more cells than this, the columns share one scale.
_MOST_CELLS = 16_000_000


def tuned_kernel(shape: Shape, X: Array, Y: Array, sampling: Sampling, spread: float, steps: int) -> Kernel:
    """`spread` is the prior standard deviation of the logarithms of the columns' scales. Y is centred."""
    if X.size * len(X) > _MOST_CELLS:
        spread = 0.0
    objective = _Objective(shape, X, Y, sampling, spread)
    count = len(objective.differences)
    bounds = _BOUNDS[shape] + [(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)] * count
    start = np.r_[_PRIOR_MEANS, np.zeros(count)]
    options = {"maxfun": steps, "maxiter": steps, "ftol": 1e-4}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    scales, linear, alpha = objective.settings(found.x)
    return Kernel(shape, np.full(X.shape[1], scales), linear, alpha)


class _Objective:
    """The negative log posterior of a point: the three logarithms, and each column's standard score."""

    def __init__(self, shape: Shape, X: Array, Y: Array, sampling: Sampling, spread: float) -> None:
        self.shape = shape
        self.spread = spread
        self.type = _TYPES[shape]
        self.count = X.shape[1]
        self.Y = Y.astype(self.type)
        self.leave_out = LeaveOut(sampling)
        self.weights = sampling.weights
        X = X.astype(self.type)
        self.products = X @ X.T / self.count
        if spread:
            self.differences = self._differences(X)
        else:
            self.differences = sum(self._differences(column[:, None]) for column in X.T)  # type: ignore[assignment]

    def _differences(self, X: Array) -> Array:
        """For each column, its part in the distance of each pair of rows."""
        columns = np.ascontiguousarray(X.T)
        stack = (columns[:, :, None] - columns[:, None, :]).reshape(len(columns), -1)
        if self.shape == "matern":
            return np.asarray(np.square(stack, out=stack))
        return np.asarray(np.abs(stack, out=stack))

    def settings(self, point: Array) -> tuple[Array, float, float]:
        scales = np.exp(point[0] + self.spread * point[3:]) / self.count
        return scales, float(np.exp(point[1])), float(np.exp(point[2]))

    def __call__(self, point: Array) -> tuple[float, Array]:
        rows = len(self.Y)
        scales, linear, alpha = self.settings(point)
        distances = (scales.astype(self.type) @ self.differences).reshape(rows, rows)
        values, falls = similarities(self.shape, distances)
        matrix = values + linear * self.products
        add_to_diagonal(matrix, alpha / self.weights)
        try:
            loss, slopes = self.leave_out.loss_and_slopes(inverse_factor(matrix), self.Y)
        except np.linalg.LinAlgError:  # rounding outweighs so small an alpha, and the line search steps back
            return 1e10, np.zeros_like(point)
        loss += _TINY
        by_scale = -scales * (self.differences @ (slopes * falls).ravel())
        by_alpha = alpha * (slopes.diagonal() / self.weights).sum()
        by_shared = [by_scale.sum(), linear * np.vdot(slopes, self.products), by_alpha]
        gradient = rows / 2 / loss * np.r_[by_shared, self.spread * by_scale]

        offsets = (point[:3] - _PRIOR_MEANS) / _PRIOR_DEVIATION
        prior = (offsets @ offsets + point[3:] @ point[3:]) / 2
        gradient += np.r_[offsets / _PRIOR_DEVIATION, point[3:]]
        # Dividing by the rows makes the first step of the descent a moderate one.
        return float(np.log(loss) / 2 + prior / rows), gradient / rows
