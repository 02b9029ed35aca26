"""The penalised loss of a network as a function of its weights."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice, check_float, check_int
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.seeding import as_seed
from deap_fs._utils.team import out_of_turn
from deap_fs._utils.threads import Threaded, checked_jobs
from deap_fs._utils.typing import CVLike, RandomStateLike, TableLike, TargetLike
from deap_fs.kernels.network.activations import ACTIVATIONS
from deap_fs.kernels.network.forward import LOG_LOSS, MISSES, SQUARED_ERROR
from deap_fs.problems.networks.arguments import check_combination, check_switches
from deap_fs.problems.networks.decay import suitable_penalty
from deap_fs.problems.networks.encodings import MaskedEncoding, encoding_of, left_open
from deap_fs.problems.networks.gradients import Descent
from deap_fs.problems.networks.input_choice import InputChoice
from deap_fs.problems.networks.judges import Judge, SolvingJudge
from deap_fs.problems.networks.layers import WeightLayout, Weights, hidden_sizes
from deap_fs.problems.networks.samples import Samples, Scaling, held_out, read
from deap_fs.spaces import Bits, Joint, Problem
from deap_fs.validation.folds import Folds, group_numbers
from deap_fs.validation.ordered_folds import OrderedFolds, is_ordered

_MOST_AT_ONCE = 4096
#: In multiplications of the kernel: what a default search may spend, and what breeding one gene costs.
_WORK = 1.6e11
_BREEDING_COST = 900


class NetworkWeights(Problem):
    """The problem of finding the weights of a feed-forward network.

    The fitness is `-(loss + penalty * sum of squared weights)`, on standardised inputs and targets. The loss
    is the mean squared error, or for classes the log loss. A solved readout has the squared error of classes
    coded +1 and -1. Biases are not penalised.

    Parameters
    ----------
    X : array or DataFrame of shape (rows, features)
        The inputs. They must be numbers, with none missing.
    y : array-like of shape (rows,), or (rows, outputs) for regression
        The target.
    task : {"regression", "classification"}, default="regression"
        Whether the target is continuous or has classes.
    hidden_layer_sizes : int or sequence of int, default=(10,)
        The number of units in each hidden layer.
    activation : {"tanh", "logistic", "relu", "identity"}, default="tanh"
        The function of the hidden units.
    encoding : {"real", "binary", "gray"}, default="real"
        Whether a weight is one real gene, or several bits in binary or Gray code.
    readout : {"evolve", "solve"}, default="evolve"
        Whether the output layer is in the genome, or is solved by ridge regression for each genome.
    cv : int, splitter or iterable of splits, optional
        A solved readout is solved on each training fold, and the loss is taken on the held-out one. By
        default the loss is that of the training rows.
    penalty : float or "auto", default="auto"
        The weight decay, which is the ridge too. "auto" is stronger for noisier and for fewer rows.
    random_state : int, generator or None, default=0
        The seed of the folds and of the validation split.
    bits_per_weight : int, optional
        The bits of each weight under "binary" and "gray". The default is 16.
    weight_limit : float, optional
        Genes stand for weights within plus and minus this. The default is 30 if real, and 8 with 16 bits.
        It is 2 with up to 10 bits, and doubles with every three more, up to 30.
    validation_fraction : float or "auto", optional
        The fraction of the rows that the fitness does not see, on which `validation_loss` is measured.
        "auto" is a tenth from 1,000 rows on, and none with `cv`. By default no rows are held out.
    select_features : bool, default=False
        Whether a genome also chooses the inputs. The space is then a `Joint` of a "mask" and the "weights",
        and the fitness includes a price for each input. It needs `encoding="real"`.
    shuffle : bool, default=True
        False says that the rows stand in the order of time, and so does an ordered splitter as `cv`. The
        validation rows are then the last ones. An integer `cv` and the automatic penalty test on later rows
        than they train on.
    sample_weight : array-like of shape (rows,), optional
        Weights of the rows in the loss.
    groups : array-like of shape (rows,), optional
        Rows of one group stay on one side of every fold, and of the validation split.
    n_jobs : int, optional
        The number of threads. The default is all cores.

    Attributes
    ----------
    space : Reals, Bits or Joint
        The genomes of this encoding.
    layer_sizes : tuple of int
        The units from the inputs to the outputs. Two classes have one output.
    classes : ndarray or None
        The sorted classes, or None for a regression.
    penalty : float
        The weight decay in use.
    validation_rows : int
        The number of rows that are held out.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 40)[:, None]
    >>> problem = fs.NetworkWeights(X, X[:, 0] ** 2, hidden_layer_sizes=3)
    >>> result = fs.run(fs.make_toolbox(problem, "ga", seed=0), budget=5000)
    >>> bool(problem.score(result.best)[0] > 0.9)
    True
    >>> coefs, intercepts = problem.decode(result.best)
    >>> [layer.shape for layer in coefs]
    [(1, 3), (3, 1)]
    """

    rounding_error = 1e-5  # the kernels work in single precision

    is_cheap = True

    def __init__(
        self,
        X: TableLike,
        y: TargetLike,
        task: Literal["regression", "classification"] = "regression",
        hidden_layer_sizes: Sequence[int] | int = (10,),
        activation: Literal["tanh", "logistic", "relu", "identity"] = "tanh",
        encoding: Literal["real", "binary", "gray"] = "real",
        readout: Literal["evolve", "solve"] = "evolve",
        cv: CVLike | None = None,
        penalty: float | Literal["auto"] = "auto",
        random_state: RandomStateLike = 0,
        *,
        bits_per_weight: int | None = None,
        weight_limit: float | None = None,
        validation_fraction: float | Literal["auto"] | None = None,
        select_features: bool = False,
        shuffle: bool = True,
        sample_weight: ArrayLike | None = None,
        groups: TargetLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        hidden = hidden_sizes(hidden_layer_sizes)
        seed = as_seed(random_state)
        check_choice("activation", activation, ACTIVATIONS)
        solves = check_choice("readout", readout, {"evolve": False, "solve": True})
        check_combination(hidden, solves, cv, validation_fraction, groups)
        check_switches(encoding, shuffle=shuffle, select_features=select_features)
        self._threaded = Threaded(checked_jobs(n_jobs), _MOST_AT_ONCE)

        self._columns, self._target, samples = read(X, y, task, sample_weight)
        self.classes = self._target.classes
        classify = task == "classification"
        ordered = not shuffle or is_ordered(cv)
        if ordered and isinstance(cv, Integral):
            cv = OrderedFolds(check_int("cv", cv, least=2))
        self._folds = None
        if cv is not None:
            self._folds = Folds(cv, samples.inputs, self._target, groups, seed)
            validation_fraction = None
        groups = group_numbers(groups, len(samples))
        if cv is None and groups is None and not ordered:
            samples = samples.distinct()
        self._split = held_out(samples, validation_fraction, classify, groups, seed, ordered)
        self._scaling = Scaling(samples[self._split[0]], classify)
        training, validation = (self._scaling(samples[rows]) for rows in self._split)
        self.validation_rows = len(validation)

        self.layer_sizes = (self._columns.count, *hidden, samples.targets.shape[1])
        self._layout = layout = WeightLayout(self.layer_sizes)
        limits.check_network(layout.count)
        self._genes = layout.count
        if solves:
            self._genes = WeightLayout(self.layer_sizes[:-1]).count
        self._loss = LOG_LOSS if classify and not solves else SQUARED_ERROR
        self._miss = MISSES if classify else SQUARED_ERROR
        self._choice = None
        expected = training
        most_noise = 1.0
        if select_features:
            self._choice = InputChoice(training, self._loss == LOG_LOSS)
            expected = training.with_inputs(self._choice.expected)
            most_noise = self._choice.noise
        self._expected_inputs = expected.inputs.shape[1]
        self._set_encoding(encoding, bits_per_weight, weight_limit)
        self.decisions = left_open(encoding, bits_per_weight, weight_limit)

        is_automatic = isinstance(penalty, str) and penalty == "auto"
        if is_automatic:
            self.decisions |= {"penalty"}
            trained_groups = None if groups is None else groups[self._split[0]]
            penalty = suitable_penalty(expected, self._loss == LOG_LOSS, trained_groups, ordered, most_noise)
        self._solves = solves
        self._prepare(activation, training, check_float('penalty, unless "auto",', penalty))
        self._validator = None
        if len(validation):
            self._validator = Judge(layout, activation, validation)
        self._settings = {
            "task": task,
            "layer_sizes": list(self.layer_sizes),
            "activation": activation,
            "encoding": encoding,
            "readout": readout,
            "automatic_penalty": is_automatic,
            "random_state": seed,
        }
        if ordered:  # a checkpoint without this setting is of shuffled rows
            self._settings["shuffle"] = False
        if self._choice:
            self._settings |= self._choice.parameters()

    def _set_encoding(self, name: str, bits: int | None, limit: float | None) -> None:
        genes = slice(self._genes)
        reach = self._layout.reach(self._expected_inputs)
        self._encoding = encoding_of(name, self._layout.neurons[genes], reach[genes], bits, limit)
        if self._choice:
            self._encoding = MaskedEncoding(
                self._choice.masks, self._encoding, self.layer_sizes[1], 1 - self._unused / self._genes
            )
        self.space = self._encoding.space

    def _prepare(self, activation: str, training: Samples, penalty: float) -> None:
        layout = self._layout
        self.penalty = penalty
        self._descent = Descent(layout, activation, training, self._loss == LOG_LOSS, penalty)
        self._solver = None
        if self._solves:
            self._solver = SolvingJudge(layout, activation, training, penalty, self._folds)
        self._judge = self._solver or Judge(layout, activation, training)

    def adopt(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """A search keeps the penalty and the bits that it started with, whatever the defaults are now."""
        if "penalty" in settings:
            self._prepare(self._descent.activation, self._descent.samples, settings["penalty"])
            vars(self).pop("_parameters", None)
        self.adopt_encoding(settings)

    def adopt_encoding(self, settings: Mapping[str, Any]) -> None:
        """Go back to plain bit strings, if a search with these parameters began with those."""
        stored = {name: settings[name] for name in self.decisions & settings.keys()}
        if stored.get("space") != Bits.__name__:
            return
        bits = stored.get("bits_per_weight", self._encoding.bits)
        limit = stored.get("weight_limit", self._encoding.limit)
        self._set_encoding(self.parameters()["encoding"], bits, limit)
        self.space = Bits(self.space.size, units=self.space.units)
        vars(self).pop("_parameters")

    @property
    def _unused(self) -> int:
        """The number of weights of the inputs that a good network is likely to leave out."""
        return int(self.layer_sizes[0] - self._expected_inputs) * self.layer_sizes[1]

    @property
    def suitable_budget(self) -> int:
        """Evaluations enough to converge, or those that take a few seconds, but at least 100,000."""
        passes = 1.0
        if self._folds is not None:
            passes = 5.0
        elif self._solver is not None:
            passes = 2.5
        breeding = _BREEDING_COST * self.space.decoded.size
        multiplications = passes * len(self._split[0]) * (self._layout.count - self._unused) + breeding
        budget = min(max(_WORK / multiplications, 100_000), 10_000 * (self._genes - self._unused), 700_000)
        return int(round(budget, -4))

    def _weights(self, genomes: ArrayLike) -> Array:
        weights = self._encoding.decode(self.space.matrix(genomes))
        if not weights.flags.writeable:
            return weights.copy()  # or numba would compile a second time
        return weights

    def _measure(self, genomes: ArrayLike, measure: int, penalty: float = 0.0) -> Array:
        judge: Callable[..., Array] = self._judge
        if self._choice:
            judge = self._judge.on_chosen
            networks = np.require(self.space.matrix(genomes), requirements="W")
        else:
            networks = self._weights(genomes)
        return self._threaded(lambda share: out_of_turn(judge, share, measure, penalty), networks)

    def support(self, genomes: ArrayLike) -> Array:
        """Which inputs a genome uses, or each genome of a matrix. Without `select_features` it is all."""
        if isinstance(self.space, Joint):
            masks = self.space.read(self.space.matrix(genomes), "mask")
        else:
            masks = np.ones((len(self.space.matrix(genomes)), self.layer_sizes[0]), dtype=bool)
        if np.ndim(genomes) == 1 and len(masks):
            return np.asarray(masks[0])
        return masks

    def fitness(self, genomes: ArrayLike) -> Array:
        """The negative of the penalised loss of each genome; minus infinity if it overflows."""
        losses = self._measure(genomes, self._loss, self.penalty)
        if self._choice:
            return -self._choice.cost(losses, self.support(self.space.matrix(genomes)))
        return -losses

    def loss(self, genomes: ArrayLike) -> Array:
        """The loss of each genome without the penalty, cross-validated if there is a `cv`."""
        return self._measure(genomes, self._loss)

    def score(self, genomes: ArrayLike) -> Array:
        """The accuracy, or one less the loss, which is R², on the same rows as `loss`."""
        return 1 - self._measure(genomes, self._miss)

    def _networks(self, genomes: ArrayLike) -> Array:
        weights = self._weights(genomes)
        if self._solver:
            return np.hstack([weights, self._solver.readouts(weights)])
        return weights

    def _network(self, genome: ArrayLike) -> Array:
        networks = self._networks(genome)
        if len(networks) != 1:
            raise ValueError(f"Expected one genome; got {len(networks)}.")
        return np.asarray(networks[0])

    def outputs(self, genomes: ArrayLike, X: TableLike) -> Array:
        """The kernel's standardised targets or logits for X, of shape (genomes, rows, outputs)."""
        inputs = check_array(X, dtype=float, input_name="X")
        if inputs.shape[1] != self.layer_sizes[0]:
            raise ValueError(f"X has {inputs.shape[1]} features, but the network has {self.layer_sizes[0]}.")
        samples = Samples(inputs, np.zeros((len(inputs), self.layer_sizes[-1])), np.ones(len(inputs)))
        judge = Judge(self._layout, self._descent.activation, self._scaling(samples))
        return judge.outputs(self._networks(genomes)).astype(float)

    def decode(self, genome: ArrayLike) -> Weights:
        """One genome as the `coefs` and `intercepts` of scikit-learn's MLP, for unscaled X and y."""
        return self._exported(self._network(genome))

    def _exported(self, network: Array) -> Weights:
        if self.classes is not None and self._loss == SQUARED_ERROR:
            network = self._descent.as_logits(network)
        return self._scaling.to_raw(*self._layout.split(network))

    def encode(self, coefs: Sequence[ArrayLike], intercepts: Sequence[ArrayLike]) -> Array:
        """The genome nearest to a network as `decode` gives it. A solved readout drops the output layer."""
        raw = self._layout.split(self._layout.join(coefs, intercepts))
        weights = self._layout.join(*self._scaling.to_standard(*raw))[: self._genes]
        largest = np.abs(weights).max()
        if not np.isfinite(largest):
            raise ValueError("The given weights contain NaN or infinity.")
        limit = self._encoding.limit
        if largest > limit * (1 + 1e-9):
            raise ValueError(
                f"On standardised data the given weights reach {largest:.3g}, beyond weight_limit={limit:g}. "
                "They must be for unscaled X and y; if they are, raise weight_limit."
            )
        return np.asarray(self._encoding.encode(weights.clip(-limit, limit)[None])[0])

    def around(self, genome: ArrayLike, count: int, rng: np.random.Generator) -> Array:
        """`genome` and `count - 1` others, from very near it to far, as a strategy's `initial` genomes."""
        distances = np.r_[0.0, np.geomspace(1e-3, 0.3, count - 1)][:, None]
        weights = self._weights(genome) + distances * rng.standard_normal((count, self._genes))
        return self._encoding.encode(weights.clip(-self._encoding.limit, self._encoding.limit))

    def polish(self, genome: ArrayLike, iterations: int) -> tuple[Weights, float]:
        """The network after L-BFGS on the penalised loss from `genome`, and its score on the training rows.

        With a validation split, it is the best on those rows of the networks along the way.
        """
        path = self._descent.path(
            self._network(genome), check_int("iterations", iterations), self.support(genome).ravel()
        )
        validator = self._validator
        if validator:
            network = min(path, key=lambda step: float(validator(step[None], self._loss)[0]))
        else:
            network = path[-1]
        judge = Judge(self._layout, self._descent.activation, self._descent.samples)
        return self._exported(network), 1 - float(judge(network[None], self._miss)[0])

    def measures(self, best: Array) -> dict[str, float]:
        """The best genome's `search_score`, and its `validation_loss` if rows are held out."""
        measures = {"search_score": 1 - float(self._judge(self._weights(best), self._miss)[0])}
        if self._validator:
            measures["validation_loss"] = float(self._validator(self._networks(best), self._loss)[0])
        return measures

    def failure(self, genome: Array) -> Exception:
        """The error for which a genome ranks last."""
        return ValueError("the network's weights or outputs are NaN, or too large for single precision")

    def describe(self, genome: Array) -> dict[str, Any]:
        """The "genome", the names of the "features", and the "coefs" and "intercepts" of `decode`.

        With `select_features`, it also has the "mask" and the names of the "selected" features.
        """
        coefs, intercepts = ([part.tolist() for part in parts] for parts in self.decode(genome))
        names = self._columns.names
        description = {
            "genome": self.space.to_list(genome),
            "features": names,
            "coefs": coefs,
            "intercepts": intercepts,
        }
        if self._choice:
            mask = self.support(genome)
            description["selected"] = [names[column] for column in np.flatnonzero(mask)]
            description["mask"] = mask.astype(int).tolist()
        return description

    def parameters(self) -> dict[str, Any]:
        """Every setting that decides the fitness, with fingerprints of the data and the folds."""
        return super().parameters() | self._parameters

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        folds = self._folds
        return self._settings | {
            "penalty": self.penalty,
            "bits_per_weight": self._encoding.bits,
            "weight_limit": self._encoding.limit,
            "cv": folds and len(folds),
            "rows": self._columns.rows,
            "validation_rows": self.validation_rows,
            "features": self._columns.count,
            "data_fingerprint": self._columns.fingerprint(self._target.y, self._target.weights),
            "folds_fingerprint": folds.fingerprint if folds else fingerprint(*self._split),
        }
