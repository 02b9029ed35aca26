"""An evolved network for classes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, log_softmax
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.class_factors import ClassWeight
from deap_fs._utils.naming import parameter_names
from deap_fs._utils.typing import CVLike, RandomStateLike, TableLike
from deap_fs.estimators.networks.base import EvolvedMLP
from deap_fs.evolution.strategies.names import StrategyChoice
from deap_fs.validation.target import has_several_labels

if TYPE_CHECKING:
    from deap_fs.problems.networks.problem import NetworkWeights

_NEXT_TO_NO_PENALTY = 1e4


class EvolvedMLPClassifier(ClassifierMixin, EvolvedMLP):
    """A feed-forward network for two classes or many, whose weights a GA or a swarm finds.

    The search minimises the log loss, or with a solved readout the squared error. X needs no scaling.
    With several labels a row it minimises the squared error, its scores are R², and each output is then
    calibrated to a probability.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(10,)
        The number of units in each hidden layer.
    activation : {"tanh", "logistic", "relu", "identity"}, default="tanh"
        The activation function of the hidden units.
    strategy : {"ga", "pso", "de", "cmaes", "random"} or Strategy, default="ga"
        The algorithm that searches for the weights, by name or as an object such as `PSO(topology="ring")`.
    readout : {"evolve", "solve"}, default="evolve"
        "evolve" searches for all the weights. "solve" searches only for those of the hidden layers, and
        solves the output layer by ridge regression for each candidate.
    budget : int, optional
        The number of networks to evaluate. The default is from 10,000 to 700,000, and depends on the size of
        the network and of the data.
    random_state : int, Generator or RandomState, optional
        The seed of the search and of its splits. By default each fit draws a new seed.
    penalty : float or "auto", default="auto"
        The weight decay: this factor times the sum of the squared weights is added to the loss. "auto" is
        stronger for noisier data and for fewer rows.
    readout_cv : int, splitter or iterable of splits, optional
        With `readout="solve"`, the output layer is solved on each training fold, and the loss is measured on
        the held-out fold. By default there are no folds.
    validation_fraction : float, "auto" or None, default="auto"
        The fraction of the rows that is held out to choose among the successive best networks of the search.
        "auto" is a tenth from 1,000 distinct rows on, and no rows below that or with `readout_cv`.
    select_features : bool, default=False
        Whether the choice of inputs evolves with the weights. It needs `encoding="real"`.
    shuffle : bool, default=True
        False says that the rows are in the order of time. Every split inside the fit then follows that order.
    encoding : {"real", "binary", "gray"}, default="real"
        Whether a weight is one real gene, or a string of bits in binary or Gray code.
    bits_per_weight : int, optional
        The length of that string of bits; 16 by default.
    weight_limit : float, optional
        The largest magnitude of a weight, for standardised data. The default is 30, or 8 with 16 bits. It
        is 2 with up to 10 bits, and doubles with every three more, up to 30.
    initial_weights : pair of lists of arrays, optional
        A network `(coefs, intercepts)`, laid out as `coefs_` and `intercepts_` are. The search starts at and
        around it. By default the search starts from random networks.
    polish : bool or int, default=False
        The most iterations of L-BFGS with which to refine the evolved network. True means 500.
    n_jobs : int, optional
        The number of threads. By default all cores are used.
    class_weight : "balanced" or dict, optional
        The weight of each class in the loss. "balanced" gives all classes the same total weight. By default
        all rows count the same.

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        The weights and biases of each layer, as in scikit-learn's MLP. They apply to unscaled data.
    classes_ : ndarray of shape (classes,)
        The class labels, in the order of the columns of `predict_proba`.
    support_ : ndarray of bool, shape (features,)
        With `select_features`, the inputs that the network uses. Predictions ignore the other columns.
    selected_features_ : list of str
        With `select_features`, the names of those inputs.
    search_score_ : float
        The accuracy of the evolved network on the rows that it was searched on. It is optimistic.
    domain_ : object
        The region that the training rows fill, for `is_outlier`.
    polished_ : bool
        Whether the weights were refined by L-BFGS.
    polished_score_ : float or None
        The accuracy on the training rows after that refinement.
    validation_loss_ : float or None
        The loss of the evolved network on the validation rows, if any were held out.
    penalty_ : float
        The weight decay that was used.
    n_evaluations_ : int
        The number of networks that were evaluated.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> y = ["same", "different", "different", "same"]
    >>> model = fs.EvolvedMLPClassifier((4,), budget=2000, random_state=0).fit(X, y)
    >>> model.predict([[0, 1], [1, 1]]).tolist()
    ['different', 'same']
    """

    _has_several_labels = False
    class_weight: ClassWeight = None  # a model that an earlier release saved lacks it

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
        class_weight: ClassWeight = None,
    ) -> None:
        # scikit-learn reads the parameters from this signature.
        self.class_weight = class_weight
        super().__init__(
            hidden_layer_sizes=hidden_layer_sizes,
            activation=activation,
            strategy=strategy,
            readout=readout,
            budget=budget,
            random_state=random_state,
            penalty=penalty,
            readout_cv=readout_cv,
            validation_fraction=validation_fraction,
            select_features=select_features,
            shuffle=shuffle,
            encoding=encoding,
            bits_per_weight=bits_per_weight,
            weight_limit=weight_limit,
            initial_weights=initial_weights,
            polish=polish,
            n_jobs=n_jobs,
        )

    @classmethod
    def _base_settings(cls) -> list[str]:
        return parameter_names(EvolvedMLPClassifier)

    def _task_and_target(self, y: Array) -> tuple[Literal["classification", "regression"], Array]:
        self._has_several_labels = has_several_labels(y)
        if not self._has_several_labels:
            return "classification", y
        if not np.isin(y, (0, 1)).all():
            raise ValueError(
                "With several labels a row, y must hold only 0 and 1. For labels with other classes, "
                "put the network in a MultiOutputClassifier."
            )
        return "regression", y.astype(float)

    def _finish(self, problem: "NetworkWeights", X: Data) -> None:
        if not self._has_several_labels:
            self.classes_ = np.asarray(problem.classes)
            return
        target = problem._target
        self.classes_ = np.arange(target.y.shape[1])
        for label, outputs in enumerate(self._outputs(X).T):
            slope, shift = _logit_line(outputs, target.y[:, label], target.weights)
            self.coefs_[-1][:, label] *= slope
            self.intercepts_[-1][label] = slope * self.intercepts_[-1][label] + shift

    def _token_target(self, outputs: int) -> Array:
        if self._has_several_labels:
            return np.eye(outputs, dtype=int)
        return np.asarray(self.classes_)

    def predict_log_proba(self, X: TableLike) -> Array:
        """Return the logarithm of `predict_proba`."""
        logits = self._outputs(X)
        if self._has_several_labels:
            return np.asarray(log_expit(logits))
        if logits.shape[1] == 1:
            logits = np.hstack([np.zeros_like(logits), logits])
        return np.asarray(log_softmax(logits, axis=1))

    def predict_proba(self, X: TableLike) -> Array:
        """Return the probability of each class for each row, or of each label if a row may have several."""
        return np.asarray(np.exp(self.predict_log_proba(X)))

    def predict(self, X: TableLike) -> Array:
        """Predict the most probable class of each row, or 0 or 1 for each of several labels."""
        if self._has_several_labels:
            return (self._outputs(X) > 0).astype(int)
        winners = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _logit_line(outputs: Array, labels: Array, weights: Array | None) -> tuple[float, float]:
    """The slope and the shift that turn an output into the log odds of its label, by Platt's method."""
    if weights is None:
        weights = np.ones(len(labels))
    positives = weights @ labels
    negatives = weights.sum() - positives
    # These targets keep the line finite where the output separates the classes, or one class is absent.
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    with without_sklearn_autolog():
        line = LogisticRegression(C=_NEXT_TO_NO_PENALTY).fit(
            np.tile(outputs, 2)[:, None],
            np.repeat([1, 0], len(labels)),
            sample_weight=np.concatenate([weights * targets, weights * (1 - targets)]),
        )
    return line.coef_.item(), line.intercept_.item()
