import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from deap_fs.models.kernel_ridge import regressor, tuning
from deap_fs.models.kernel_ridge.kernel import Kernel
from deap_fs.models.kernel_ridge.leave_out import LeaveOut, inverse_factor
from deap_fs.models.kernel_ridge.sampling import Sampling
from deap_fs.problems.kernel_subset import KernelSubset, Pool
from deap_fs.spaces import Masks

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 4))
Y = np.column_stack([np.sin(X[:, 0]), X[:, 1] * X[:, 2]]) + 0.1 * rng.normal(size=(90, 2))
Y -= Y.mean(axis=0)
SCALES = np.array([0.5, 0.2, 0.3, 0.1])
PLAIN = Sampling.of(90)
BLOCKS = {
    "rows": PLAIN,
    "blocks": Sampling.of(90, blocks=rng.integers(5, size=90)),
    "weighted rows": Sampling.of(90, rng.uniform(0.2, 3, 90)),
    "weighted blocks": Sampling.of(90, rng.uniform(0.2, 3, 90), rng.integers(5, size=90)),
}


def refitted_errors(matrix, Y, sampling):
    groups = sampling.blocks if sampling.has_blocks else np.arange(len(Y))
    model = KernelRidge(alpha=0.1, kernel="precomputed")
    return Y - cross_val_predict(
        model, matrix, Y, cv=LeaveOneGroupOut(), groups=groups, params={"sample_weight": sampling.weights}
    )


def test_the_kernels_are_scikit_learns():
    linear = 0.4 * X @ X.T / 4
    rough = Kernel("manhattan", SCALES, 0.4, 0.1)
    smooth = Kernel("matern", SCALES, 0.4, 0.1)
    np.testing.assert_allclose(rough.between(X, X), laplacian_kernel(X * SCALES, gamma=1) + linear)
    np.testing.assert_allclose(rough.between(X[:5], X), rough.between(X, X)[:5])
    np.testing.assert_allclose(smooth.between(X, X), Matern(SCALES**-0.5, nu=1.5)(X) + linear, atol=1e-9)


@pytest.mark.parametrize("blocks", BLOCKS)
def test_left_out_errors_are_those_of_refitting(blocks):
    kernel = Kernel("manhattan", SCALES, 0.4, 0.1)
    errors = LeaveOut(BLOCKS[blocks]).errors(inverse_factor(kernel.with_ridge(X, BLOCKS[blocks].weights)), Y)
    np.testing.assert_allclose(errors, refitted_errors(kernel.between(X, X), Y, BLOCKS[blocks]), atol=1e-9)


@pytest.mark.parametrize("blocks", BLOCKS)
def test_the_fitness_of_a_subset_is_the_r2_of_refitting(blocks):
    pool = Pool(Masks(3), np.array([0, 1, 1, 2]), [["a"], ["b"], ["c"]], np.array([0.01, 0.02, 0.04]), 0.0)
    problem = KernelSubset(X, Y, BLOCKS[blocks], pool, Kernel("manhattan", SCALES, 0.4, 0.1), 2.0)
    used = X[:, :3]
    matrix = laplacian_kernel(used * SCALES[:3], gamma=2) + 0.4 * used @ used.T / 3
    weights = BLOCKS[blocks].weights
    centred = Y - np.average(Y, axis=0, weights=weights)
    predicted = centred - refitted_errors(matrix, centred, BLOCKS[blocks])
    r2 = r2_score(centred, predicted, sample_weight=weights, multioutput="variance_weighted")
    assert problem.fitness([[1, 1, 0], [0, 0, 0]]) == pytest.approx([r2 - 0.03, -np.inf], abs=1e-4)


@pytest.mark.parametrize("shape", ["manhattan", "matern"])
@pytest.mark.parametrize("blocks", BLOCKS)
def test_the_gradient_of_the_tuning_is_that_of_finite_differences(shape, blocks, monkeypatch):
    monkeypatch.setitem(tuning._TYPES, shape, np.float64)
    objective = tuning._Objective(shape, X, Y, BLOCKS[blocks], spread=0.7)
    point = np.array([0.2, -2, -1, 0.5, -0.3, 1, 0])
    expected = approx_fprime(point, lambda point: objective(point)[0], 1e-6)
    np.testing.assert_allclose(objective(point)[1], expected, atol=1e-5)


def test_tuning_gives_a_useless_column_a_small_scale():
    scales = regressor.TunedKernelRidge("matern", 1.5, 25).fit(X, Y, PLAIN).scales_
    assert scales[3] < 0.5 * scales[:3].min()


def test_a_fit_on_centres_is_the_exact_fit_if_every_row_is_a_centre(monkeypatch):
    exact = regressor.TunedKernelRidge("manhattan", 0.3, 8).fit(X, Y, BLOCKS["weighted rows"])
    monkeypatch.setattr(regressor, "MOST_EXACT_ROWS", 10)
    monkeypatch.setattr(regressor, "_BATCH_ROWS", 40)
    on_centres = regressor.TunedKernelRidge("manhattan", 0.3, 8).fit(X, Y, BLOCKS["weighted rows"])
    assert not hasattr(on_centres, "left_out_")
    np.testing.assert_allclose(on_centres.predict(X + 0.1), exact.predict(X + 0.1), atol=1e-3)
