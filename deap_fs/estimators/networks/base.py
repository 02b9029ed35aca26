"""The fit and the outputs of an evolved network."""

import warnings
from collections.abc import Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.checks import check_int
from deap_fs._utils.frames import as_pandas, take_columns
from deap_fs._utils.naming import parameter_names
from deap_fs._utils.typing import CVLike, Estimator, RandomStateLike, TableLike, TargetLike
from deap_fs.estimators.inherited_settings import InheritedSettings
from deap_fs.estimators.networks.resuming import ValidatedBest, adopt_stored_encoding
from deap_fs.estimators.searching import Folder, SearchingEstimator
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.strategies.names import StrategyChoice, as_strategy
from deap_fs.evolution.strategy import Strategy, configured, population_size_of
from deap_fs.problems.networks.layers import signals
from deap_fs.validation.class_weights import row_weights
from deap_fs.validation.columns import text_labelled
from deap_fs.validation.target import dense, has_several_labels

if TYPE_CHECKING:
    from deap_fs.problems.networks.problem import NetworkWeights

#: The parameters that go to `NetworkWeights` as they are.
_PROBLEM_SETTINGS = (
    "hidden_layer_sizes", "activation", "readout", "penalty", "validation_fraction",
    "encoding", "bits_per_weight", "weight_limit", "shuffle", "select_features", "n_jobs",
)  # fmt: skip
_POLISH_ITERATIONS = 500


def task_of(estimator: Estimator) -> Literal["classification", "regression"]:
    """The `task` of `NetworkWeights` that suits an estimator."""
    return "classification" if is_classifier(estimator) else "regression"


class EvolvedMLP(SearchingEstimator, InheritedSettings):
    """What the regressor and the classifier share. Their docstrings explain the parameters."""

    polished_score_: float | None
    __metadata_request__fit = {"observers": UNUSED, "checkpoint": UNUSED}  # noqa: RUF012

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int = (10,),
        activation: Literal["tanh", "logistic", "relu", "identity"] = "tanh",
        strategy: StrategyChoice = "ga",
        readout: Literal["evolve", "solve"] = "evolve",
        budget: int | None = None,
        random_state: RandomStateLike = None,
        *,
        penalty: float | Literal["auto"] = "auto",
        readout_cv: CVLike | None = None,
        validation_fraction: float | Literal["auto"] | None = "auto",
        select_features: bool = False,
        shuffle: bool = True,
        encoding: Literal["real", "binary", "gray"] = "real",
        bits_per_weight: int | None = None,
        weight_limit: float | None = None,
        initial_weights: tuple[Sequence[ArrayLike], Sequence[ArrayLike]] | None = None,
        polish: bool | int = False,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.strategy = strategy
        self.readout = readout
        self.budget = budget
        self.random_state = random_state
        self.penalty = penalty
        self.readout_cv = readout_cv
        self.validation_fraction = validation_fraction
        self.select_features = select_features
        self.shuffle = shuffle
        self.encoding = encoding
        self.bits_per_weight = bits_per_weight
        self.weight_limit = weight_limit
        self.initial_weights = initial_weights
        self.polish = polish
        self.n_jobs = n_jobs
        self._inherit_keywords()

    @classmethod
    def _base_settings(cls) -> list[str]:
        return parameter_names(EvolvedMLP)

    def fit(
        self,
        X: TableLike,
        y: TargetLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        observers: Iterable[Observer] = (),
        checkpoint: Folder = None,
    ) -> Self:
        """Search for the weights.

        Parameters
        ----------
        X : array-like or DataFrame of shape (rows, features)
            The training rows.
        y : array-like of shape (rows,)
            The target. A regressor also takes the shape (rows, outputs), and a classifier the shape
            (rows, labels) of zeros and ones.
        sample_weight : array-like of shape (rows,), optional
            The weight of each row in the loss.
        groups : array-like of shape (rows,), optional
            Rows of one group stay on one side of every split.
        observers : iterable of callables, optional
            Each is called with every `Generation`.
        checkpoint : str or path, optional
            A folder in which the search is kept, and from which an interrupted fit goes on.

        Returns
        -------
        self
        """
        seed = self._seed(checkpoint)
        iterations = self._polish_iterations()
        problem = self._problem(X, y, sample_weight, groups, seed)
        observers = list(observers)
        adopt_stored_encoding(problem, checkpoint, observers)
        budget = problem.suitable_budget if self.budget is None else None
        validated = ValidatedBest(checkpoint)
        strategy = self._starting_strategy(problem, seed)
        result = self._run(
            problem, seed, [validated, *observers], checkpoint, strategy=strategy, budget=budget
        )
        best = result.best if validated.best is None else validated.best

        self.polished_ = bool(iterations)
        if self.polished_:
            weights, self.polished_score_ = problem.polish(best, iterations)
        else:
            weights = problem.decode(best)
            self.polished_score_ = None
        self.coefs_, self.intercepts_ = weights
        self._keep_support(problem, best)
        self.search_score_ = float(problem.score(best)[0])
        self.validation_loss_ = validated.loss if problem.validation_rows else None
        self.penalty_ = problem.penalty
        self.n_evaluations_ = result.evaluations
        self._activation = self.activation
        self._history = {name: np.array(column) for name, column in result.history.items()}
        self._finish(problem, X)
        self._record_domain(X, groups)
        return self

    def _finish(self, problem: "NetworkWeights", X: Data) -> None:
        """What only a classifier or a regressor does at the end of a fit."""

    def _task_and_target(self, y: Array) -> tuple[Literal["classification", "regression"], Array]:
        """What the search is to fit."""
        return task_of(self), y

    @property
    def _uses_groups(self) -> bool:
        """A fit that divides no rows refuses them."""
        return bool(self.validation_fraction) or self.readout_cv is not None

    def _keep_support(self, problem: "NetworkWeights", best: Array) -> None:
        for name in ("support_", "selected_features_"):  # they may be of an earlier fit
            self.__dict__.pop(name, None)
        if self.select_features:
            self.support_ = problem.support(best)
            self.selected_features_ = problem.describe(best)["selected"]

    @available_if(lambda self: self.select_features)  # type: ignore[untyped-decorator]
    def get_support(self, indices: bool = False) -> Array:
        """Return a mask of the inputs that the network uses, or with `indices` their positions."""
        check_is_fitted(self, "support_")
        if indices:
            return np.flatnonzero(self.support_)
        return self.support_.copy()

    def _polish_iterations(self) -> int:
        if isinstance(self.polish, bool | np.bool_):
            return _POLISH_ITERATIONS * int(self.polish)
        return check_int("polish", self.polish, 0)

    def _problem(self, X: Data, y: Any, sample_weight: Any, groups: Any, seed: int) -> "NetworkWeights":
        multi_output = not is_classifier(self) or has_several_labels(y)
        X = as_pandas(X)
        checked, y = validate_data(
            self, text_labelled(X), y, dtype=None, ensure_all_finite=False, multi_output=multi_output
        )
        task, y = self._task_and_target(dense(y))
        sample_weight = row_weights(self, getattr(self, "class_weight", None), y, sample_weight)
        # The problem names the column of a bad value, so it gets a frame as it is.
        if not isinstance(X, pd.DataFrame):
            X = checked
        # A saved network must predict without the wait for numba.
        from deap_fs.problems.networks.problem import NetworkWeights

        return NetworkWeights(
            X,
            y,
            task,
            cv=self.readout_cv,
            random_state=seed,
            sample_weight=sample_weight,
            groups=groups,
            **{name: getattr(self, name) for name in _PROBLEM_SETTINGS},
        )

    def _starting_strategy(self, problem: "NetworkWeights", seed: int) -> Strategy:
        """The strategy, with `initial_weights` and networks around them in generation 0."""
        strategy = as_strategy(self.strategy)
        if self.initial_weights is None:
            return strategy
        settings = strategy.get_params()
        if settings.get("initial", True) is not None:
            raise ValueError("initial_weights need a strategy with no `initial` genomes of its own.")
        if not isinstance(self.initial_weights, tuple | list) or len(self.initial_weights) != 2:
            raise ValueError("initial_weights must be a pair, such as (mlp.coefs_, mlp.intercepts_).")
        count = population_size_of(configured(strategy, problem.space))
        genome = problem.encode(*self.initial_weights)
        initial = problem.around(genome, count, np.random.default_rng(seed))
        return copy(strategy).set_params(initial=initial)

    @property
    def history_(self) -> pd.DataFrame:
        """The statistics of the search, with a row for each generation."""
        check_is_fitted(self)
        return pd.DataFrame(self._history)

    def _outputs(self, X: Data) -> Array:
        check_is_fitted(self, "coefs_")
        X = self._full_width(as_pandas(X))
        coefs = self.coefs_
        if hasattr(self, "support_"):
            X = self._chosen_columns(text_labelled(X))
            coefs = [coefs[0][self.support_], *coefs[1:]]
        else:
            X = validate_data(self, text_labelled(X), reset=False, dtype=float)
        return signals(X, coefs, self.intercepts_, self._activation)[-1]

    def _chosen_columns(self, X: Data) -> Array:
        """Only these must be finite numbers."""
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=getattr(X, "dtype", object), ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=False, skip_check_array=True)
        chosen = take_columns(X, self.support_)
        return np.asarray(check_array(chosen, dtype=float, order="C", input_name="X", estimator=self))

    def _token_target(self, outputs: int) -> Array:
        """The least target that gives scikit-learn's MLP these outputs."""
        return np.zeros((2, outputs)).squeeze()

    def to_sklearn(self) -> MLPRegressor | MLPClassifier:
        """Return scikit-learn's own MLP with these weights, which makes the same predictions."""
        check_is_fitted(self, "coefs_")
        *hidden, outputs = map(len, self.intercepts_)
        kind = MLPClassifier if is_classifier(self) else MLPRegressor
        y = self._token_target(outputs)
        mlp = kind(hidden_layer_sizes=tuple(hidden), activation=self._activation, solver="lbfgs")
        settings = mlp.get_params()
        # A token fit sets its private attributes, whatever they are in this release.
        mlp.set_params(max_iter=1, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), without_sklearn_autolog():
            mlp.fit(np.zeros((len(y), self.n_features_in_)), y)
        mlp.set_params(**settings)
        mlp.coefs_ = [part.copy() for part in self.coefs_]
        mlp.intercepts_ = [part.copy() for part in self.intercepts_]
        if hasattr(self, "feature_names_in_"):
            mlp.feature_names_in_ = self.feature_names_in_.copy()
        return mlp
