"""Networks with evolved weights, as scikit-learn estimators."""

import math
import warnings
from collections.abc import Iterable, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.checks import check_int
from deap_fs._utils.files import atomic_write
from deap_fs.estimators.searching import Folder, SearchingEstimator
from deap_fs.evolution.generation import Generation, Observer
from deap_fs.evolution.strategies.names import StrategyChoice, as_strategy
from deap_fs.evolution.strategy import Strategy, configured, population_size_of
from deap_fs.problems.networks.layers import signals
from deap_fs.problems.networks.problem import NetworkWeights
from deap_fs.validation.columns import text_labelled

#: The parameters that go to `NetworkWeights` as they are.
_PROBLEM_SETTINGS = (
    "hidden_layer_sizes", "activation", "readout", "penalty", "validation_fraction",
    "encoding", "bits_per_weight", "weight_limit", "shuffle", "n_jobs",
)  # fmt: skip
_POLISH_ITERATIONS = 500


class _Keeper:
    """Of a search's successive bests, keeps the best on the validation rows: beside its checkpoint too."""

    def __init__(self, checkpoint: Folder) -> None:
        self.best: Array | None = None
        self.loss, self._path = math.inf, None if checkpoint is None else Path(checkpoint, "validated.npz")
        if self._path and self._path.exists():
            with np.load(self._path) as kept:
                self.best, self.loss = kept["best"], float(kept["loss"])

    def __call__(self, generation: Generation) -> None:
        if (loss := generation.measures.get("validation_loss", math.inf)) < self.loss:
            self.best, self.loss = generation.best, loss
            if self._path:
                with atomic_write(self._path) as file:
                    np.savez(file, best=self.best, loss=loss)


class EvolvedMLP(SearchingEstimator):
    """A feed-forward network whose weights a GA or a swarm finds. X and y need no scaling.

    Parameters
    ----------
    strategy : "ga", "pso" or Strategy
    budget : int, optional
        The networks to evaluate; by default from 10,000 to 700,000, by the size of the network and the data.
    random_state : int, optional
    readout_cv : int or splitter, optional
        The `cv` of `NetworkWeights`. Under that name, scikit-learn's checks would set it for any readout.
    validation_fraction : float, "auto" or None
        The share of the rows that is held out to choose among the search's successive bests.
        "auto" is a tenth from 1,000 rows on.
    shuffle : bool
        False says that the rows stand in the order of time, which every split inside the fit then follows.
    initial_weights : (coefs, intercepts), optional
        The search starts at and around this network, which is laid out as `coefs_` and `intercepts_` are.
    polish : bool or int
        Finish with up to this many iterations of L-BFGS on the gradient; True is 500.
    hidden_layer_sizes, activation, readout, and the other keyword-only parameters
        As for `NetworkWeights`.

    Attributes
    ----------
    coefs_, intercepts_ : lists of ndarray
        As in scikit-learn's MLP, for unscaled X and y.
    search_score_ : float
        R² or accuracy of the evolved network on the rows that it was searched on, which is optimistic.
    polished_ : bool
        Whether gradient descent had the last word on the weights.
    polished_score_ : float or None
        The score on the training rows after that.
    validation_loss_ : float or None
        Of the evolved network that was kept; None if no rows were held out.
    penalty_ : float
    n_evaluations_ : int
    history_ : DataFrame
    """

    polished_score_: float | None
    __metadata_request__fit = {"observers": UNUSED, "checkpoint": UNUSED}  # noqa: RUF012

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int = (10,),
        activation: str = "tanh",
        strategy: StrategyChoice = "ga",
        readout: str = "evolve",
        budget: int | None = None,
        random_state: Any = None,
        *,
        penalty: float | str = "auto",
        readout_cv: Any = None,
        validation_fraction: float | str | None = "auto",
        shuffle: bool = True,
        encoding: str = "real",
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
        self.shuffle = shuffle
        self.encoding = encoding
        self.bits_per_weight = bits_per_weight
        self.weight_limit = weight_limit
        self.initial_weights = initial_weights
        self.polish = polish
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Data,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        observers: Iterable[Observer] = (),
        checkpoint: Folder = None,
    ) -> Self:
        """Search for the weights. Rows of one of the `groups` stay on one side of every split.

        `checkpoint` is a folder in which to keep the search, and from which to go on.
        """
        seed, classify = self._seed(checkpoint), is_classifier(self)
        is_switch = isinstance(self.polish, bool | np.bool_)
        iterations = (
            _POLISH_ITERATIONS * int(self.polish) if is_switch else check_int("polish", self.polish, 0)
        )
        # The problem names the column of a bad value, so it gets a frame as it is.
        checked, y = validate_data(
            self, text_labelled(X), y, dtype=None, ensure_all_finite=False, multi_output=not classify
        )
        problem = NetworkWeights(
            X if isinstance(X, pd.DataFrame) else checked,
            y,
            "classification" if classify else "regression",
            cv=self.readout_cv,
            random_state=seed,
            sample_weight=sample_weight,
            groups=groups,
            **{name: getattr(self, name) for name in _PROBLEM_SETTINGS},
        )
        budget, keeper = problem.suitable_budget if self.budget is None else None, _Keeper(checkpoint)
        strategy = self._started(problem, seed)
        result = self._run(problem, seed, [keeper, *observers], checkpoint, strategy=strategy, budget=budget)
        best = result.best if keeper.best is None else keeper.best

        weights, self.polished_score_ = (
            problem.polish(best, iterations) if iterations else (problem.decode(best), None)
        )
        self.coefs_, self.intercepts_ = weights
        self.polished_, self.search_score_ = bool(iterations), float(problem.score(best)[0])
        self.validation_loss_ = keeper.loss if problem.validation_rows else None
        self.penalty_, self.n_evaluations_ = problem.penalty, result.evaluations
        self._activation = self.activation
        self._history = {name: np.array(column) for name, column in result.history.items()}
        if problem.classes is not None:
            self.classes_ = problem.classes
        return self

    def _started(self, problem: NetworkWeights, seed: int) -> Strategy:
        strategy = as_strategy(self.strategy)
        if self.initial_weights is None:
            return strategy
        settings = strategy.get_params()
        if settings.get("initial", True) is not None:
            raise ValueError("initial_weights need a strategy with no `initial` genomes of its own.")
        if not isinstance(self.initial_weights, tuple | list) or len(self.initial_weights) != 2:
            raise ValueError("initial_weights must be a pair, such as (mlp.coefs_, mlp.intercepts_).")
        count = population_size_of(configured(strategy, problem.space))
        initial = problem.around(problem.encode(*self.initial_weights), count, np.random.default_rng(seed))
        return copy(strategy).set_params(initial=initial)

    @property
    def history_(self) -> pd.DataFrame:
        """A row for each generation."""
        check_is_fitted(self)
        return pd.DataFrame(self._history)

    def _outputs(self, X: Data) -> Array:
        check_is_fitted(self, "coefs_")
        X = validate_data(self, text_labelled(X), reset=False, dtype=float)
        return signals(X, self.coefs_, self.intercepts_, self._activation)[-1]

    def to_sklearn(self) -> MLPRegressor | MLPClassifier:
        """scikit-learn's own MLP with these weights, which makes the same predictions."""
        check_is_fitted(self, "coefs_")
        *hidden, outputs = map(len, self.intercepts_)
        kind = MLPClassifier if is_classifier(self) else MLPRegressor
        mlp = kind(hidden_layer_sizes=tuple(hidden), activation=self._activation, solver="lbfgs")
        # A token fit sets its private attributes, whatever they are in this release.
        y = self.classes_ if is_classifier(self) else np.zeros((2, outputs)).squeeze()
        X, settings = np.zeros((len(y), self.n_features_in_)), mlp.get_params()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), without_sklearn_autolog():
            mlp.set_params(max_iter=1, random_state=0).fit(X, y).set_params(**settings)
        mlp.coefs_ = [part.copy() for part in self.coefs_]
        mlp.intercepts_ = [part.copy() for part in self.intercepts_]
        if hasattr(self, "feature_names_in_"):
            mlp.feature_names_in_ = self.feature_names_in_.copy()
        return mlp


class EvolvedMLPRegressor(MultiOutputMixin, RegressorMixin, EvolvedMLP):
    """A network with evolved weights, for one output or several. See `EvolvedMLP`."""

    def predict(self, X: Data) -> Array:
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


class EvolvedMLPClassifier(ClassifierMixin, EvolvedMLP):
    """A network with evolved weights, for two classes or many. See `EvolvedMLP`."""

    def predict_log_proba(self, X: Data) -> Array:
        logits = self._outputs(X)
        if logits.shape[1] == 1:
            logits = np.hstack([np.zeros_like(logits), logits])
        return np.asarray(log_softmax(logits, axis=1))

    def predict_proba(self, X: Data) -> Array:
        return np.asarray(np.exp(self.predict_log_proba(X)))

    def predict(self, X: Data) -> Array:
        winners = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])
