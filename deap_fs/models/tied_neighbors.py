"""Nearest neighbours whose answer does not depend on the order of the training rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.checks import check_int
from deap_fs._utils.class_factors import ClassWeight, class_factors
from deap_fs._utils.typing import TableLike

#: Squared distances within this factor are equal, so that rounding in a column's unit breaks no tie.
TIE_FACTOR = 1 + 1e-9
_CELLS_AT_ONCE = 2**22
#: Beyond both of these, scikit-learn's tree of neighbours is many times slower than comparing all pairs.
MOST_ROWS_OF_TREE = 5000
_MOST_FEATURES_OF_TREE = 7


class _TiedNeighbors(BaseEstimator):
    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def _remember(self, X: Array, targets: Array) -> Self:
        """Keep each distinct row once, as a point."""
        if check_int("n_neighbors", self.n_neighbors) > len(X):
            raise ValueError(f"n_neighbors={self.n_neighbors}, but there are only {len(X)} sample(s).")
        self.points_, self._point_of_row = _distinct(X)
        self.counts_ = np.bincount(self._point_of_row)
        self._targets = targets
        return self

    def _averages(self, X: Data, values: Any) -> Array:
        """For each row of X, the average of its neighbours' rows in the sparse matrix `values`."""
        sums = _one_hot(self._point_of_row).T.tocsr() @ values
        queries, places = _distinct(validate_data(self, X, dtype=np.float64, reset=False))
        centre = self.points_.mean(axis=0)
        algorithm = "auto"
        if len(self.points_) > MOST_ROWS_OF_TREE and len(centre) > _MOST_FEATURES_OF_TREE:
            algorithm = "brute"
        index = NearestNeighbors(algorithm=algorithm).fit(self.points_ - centre)
        averages = np.empty((len(queries), sums.shape[1]))
        waiting = np.arange(len(queries))
        length = self.n_neighbors
        # Lengthen the list of a query's nearest points until it ends beyond all the tied ones.
        while len(waiting):
            length = min(2 * length, len(self.points_))
            unfinished = []
            batch_size = max(_CELLS_AT_ONCE // (length * len(centre)), 1)
            for batch in gen_batches(len(waiting), batch_size):
                rows = waiting[batch]
                centred = queries[rows] - centre
                nearest = index.kneighbors(centred, length, return_distance=False)
                distances = np.square(self.points_[nearest] - queries[rows, None]).sum(axis=2)
                averages[rows], radii = self._vote(nearest, distances, sums)
                rounding = 1e-12 * np.square(centred).sum(axis=1)  # of the index's own distances
                unfinished.append(rows[distances.max(axis=1) <= radii * TIE_FACTOR**2 + rounding])
            if length == len(self.points_):
                break
            waiting = np.concatenate(unfinished)
        return np.asarray(averages[places])

    def _vote(self, nearest: Array, distances: Array, sums: Any) -> tuple[Array, Array]:
        """Each query's average over the listed points, and its squared distance to the k-th row."""
        counts = self.counts_[nearest]
        order = distances.argsort(axis=1)
        rows_so_far = np.take_along_axis(counts, order, axis=1).cumsum(axis=1)
        last = (rows_so_far >= self.n_neighbors).argmax(axis=1)
        queries = np.arange(len(nearest))
        radii = distances[queries, order[queries, last]]
        is_nearer = distances * TIE_FACTOR < radii[:, None]
        is_tied = ~is_nearer & (distances <= radii[:, None] * TIE_FACTOR)
        votes_left = self.n_neighbors - (counts * is_nearer).sum(axis=1, keepdims=True)
        tied = (counts * is_tied).sum(axis=1, keepdims=True)
        # Whole numbers add up alike in any order, so a tied vote stays tied.
        weights = is_nearer * tied + is_tied * votes_left
        cells = queries.repeat(nearest.shape[1]), nearest.ravel()
        votes = sparse.csr_matrix((weights.ravel(), cells), shape=(len(nearest), len(self.points_)))
        return (votes @ sums).toarray() / (tied * self.n_neighbors), radii


def weighted_votes(shares: Array, factors: Array) -> Array:
    """The fractions of the votes once each class has its factor. Rounding keeps a tied vote tied."""
    votes = shares * factors
    return np.asarray((votes / votes.sum(axis=-1, keepdims=True)).round(12))


def _one_hot(numbers: Array) -> Any:
    return sparse.csr_matrix((np.ones(len(numbers)), (np.arange(len(numbers)), numbers)))


def _distinct(X: Array) -> tuple[Array, Array]:
    """The distinct rows, and the place of each row of X among them."""
    keys = np.ascontiguousarray(X).view(f"V{X[0].nbytes}").ravel()
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return X[firsts], places


class TiedNeighborsClassifier(ClassifierMixin, _TiedNeighbors):
    """k nearest neighbours, in which all the rows at the k-th distance share the votes that are left.

    Its probabilities are the mean of those of `KNeighborsClassifier` over every order of the training rows.
    Without ties the two are equal. Distances are Euclidean, and a tied vote goes to the first class.

    Parameters
    ----------
    n_neighbors : int, default=5
        The number of neighbours, k.
    class_weight : "balanced" or dict, optional
        The weight of a vote for each class. "balanced" divides the votes by the class's frequency in the
        training rows, as if all classes were equally common. By default all votes count the same.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The class labels, in the order of the columns of `predict_proba`.
    points_ : ndarray of shape (points, features)
        The distinct training rows.
    counts_ : ndarray of shape (points,)
        How often each of them occurs.

    Examples
    --------
    >>> model = fs.TiedNeighborsClassifier(1).fit([[0], [0], [0], [0], [1]], ["a", "b", "b", "b", "a"])
    >>> model.predict_proba([[0]]).tolist()
    [[0.25, 0.75]]
    """

    class_weight: ClassWeight = None  # a model that an earlier release saved lacks it

    def __init__(self, n_neighbors: int = 5, *, class_weight: ClassWeight = None) -> None:
        super().__init__(n_neighbors)
        self.class_weight = class_weight

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Remember the training rows and their classes."""
        rows, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if self.class_weight is not None:
            self._factors = class_factors(self.class_weight, self.classes_, np.bincount(labels))
        return self._remember(rows, labels)

    def predict_proba(self, X: TableLike) -> Array:
        """Return each class's fraction of the votes, for each row."""
        check_is_fitted(self)
        shares = self._averages(X, _one_hot(self._targets))
        if self.class_weight is None:
            return shares
        return weighted_votes(shares, self._factors)

    def predict(self, X: TableLike) -> Array:
        """Predict the class with the most votes, for each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])


class TiedNeighborsRegressor(MultiOutputMixin, RegressorMixin, _TiedNeighbors):
    """The mean target of the k nearest rows. All the rows at the k-th distance share the weight that is left.

    Its predictions are the mean of those of `KNeighborsRegressor` over every order of the training rows.

    Parameters
    ----------
    n_neighbors : int, default=5
        The number of neighbours, k.

    Attributes
    ----------
    points_ : ndarray of shape (points, features)
        The distinct training rows.
    counts_ : ndarray of shape (points,)
        How often each of them occurs.

    Examples
    --------
    >>> model = fs.TiedNeighborsRegressor(1).fit([[0], [2], [9]], [10, 20, 90])
    >>> model.predict([[1]]).tolist()
    [15.0]
    """

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Remember the training rows and their targets. y has one column or several."""
        rows, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        self._is_flat = np.ndim(y) == 1
        return self._remember(rows, np.asarray(y, dtype=float).reshape(len(rows), -1))

    def predict(self, X: TableLike) -> Array:
        """Predict the mean target of the neighbours of each row."""
        check_is_fitted(self)
        averages = self._averages(X, sparse.csr_matrix(self._targets))
        return averages[:, 0] if self._is_flat else averages
