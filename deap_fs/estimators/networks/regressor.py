"""An evolved network for continuous targets."""

from sklearn.base import MultiOutputMixin, RegressorMixin

from deap_fs._utils.arrays import Array
from deap_fs._utils.typing import TableLike
from deap_fs.estimators.networks.base import EvolvedMLP


class EvolvedMLPRegressor(MultiOutputMixin, RegressorMixin, EvolvedMLP):
    """A feed-forward network for one output or several, whose weights a GA or a swarm finds.

    The search minimises the mean squared error. X and y need no scaling.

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

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        The weights and biases of each layer, as in scikit-learn's MLP. They apply to unscaled data.
    support_ : ndarray of bool, shape (features,)
        With `select_features`, the inputs that the network uses. Predictions ignore the other columns.
    selected_features_ : list of str
        With `select_features`, the names of those inputs.
    search_score_ : float
        The R² of the evolved network on the rows that it was searched on. It is optimistic.
    domain_ : object
        The region that the training rows fill, for `is_outlier`.
    polished_ : bool
        Whether the weights were refined by L-BFGS.
    polished_score_ : float or None
        The R² on the training rows after that refinement.
    validation_loss_ : float or None
        The loss of the evolved network on the validation rows, if any were held out.
    penalty_ : float
        The weight decay that was used.
    n_evaluations_ : int
        The number of networks that were evaluated.

    Examples
    --------
    >>> X = np.linspace(-2, 2, 60).reshape(-1, 1)
    >>> y = np.sin(2 * X[:, 0])
    >>> model = fs.EvolvedMLPRegressor((4,), readout="solve", budget=2000, random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.95
    True
    """

    def predict(self, X: TableLike) -> Array:
        """Predict the target of each row, with a column for each output if there are several."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs
