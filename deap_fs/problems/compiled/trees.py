"""Sets up the kernel of decision trees, random forests and extra trees."""

from copy import deepcopy
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from deap_fs._utils.arrays import Array
from deap_fs._utils.seeding import as_seed
from deap_fs.kernels.trees import records
from deap_fs.kernels.trees.predict import predict
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, Settings, with_attributes
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessed, is_count, require
from deap_fs.problems.compiled.tree_samples import is_class_weight, sampling_of
from deap_fs.problems.task import Task

_NO_LIMIT = 2**40
#: The kernel reads every cell of a node, and scikit-learn only the stored ones.
_LEAST_DENSITY = 0.02
_MOST_SPARSE_ROWS = 500


#: The settings that only the kernel's `Model` holds.
_GROWTH: Settable = {
    "max_depth": lambda value: value is None or is_count(value),
    "max_leaf_nodes": lambda value: value is None or (is_count(value) and value > 1),
    "min_samples_split": lambda value: _is_share(value) or (is_count(value) and value > 1),
    "min_samples_leaf": lambda value: is_count(value) or (_is_share(value) and value < 1),
    "min_weight_fraction_leaf": lambda value: _is_number(value, 0.5),
    "min_impurity_decrease": lambda value: _is_number(value, np.finfo(float).max),
    "max_features": lambda value: is_count(value) or _is_share(value) or _is_rule(value),
    "n_estimators": is_count,
}


class Predictor(Adjustable):
    takes_weights = True
    takes_scaled_targets = True
    is_random = True
    tolerance = 0.1  # two seeds may agree by chance on a tie that the kernel settles otherwise
    settable = _GROWTH
    per_mask = tuple(_GROWTH)
    _settings: Settings | None = None

    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        _check_parameters(model)
        if task.scoring.method not in ("predict", "predict_proba"):
            raise NotCompiled(f"no kernel reproduces {task.scoring.method}")
        if _is_very_sparse(task.columns.numbers):
            raise NotCompiled("scikit-learn's own trees are quicker on so sparse an X")
        if any(len(np.unique(test)) < len(test) for test in task.folds.tests):
            raise NotCompiled("a fold tests some row more than once")
        self._sampling = sampling_of(model, data, task)
        self._model = _model_of(model, data, task)
        self._table = _table_of(data, task)
        self._given = vars(model)
        self._sizes = data.trains.sum(axis=1)

    def with_settings(self, **values: Any) -> Self:
        return with_attributes(self, {"_settings": values})

    def __call__(self, masks: Array, out: Array) -> None:
        scratch = self._scratch(masks)
        if not self._settings:
            self._grow(masks, self._model, scratch, out)
            return
        for place in range(len(masks)):
            own = {name: values[place] for name, values in self._settings.items()}
            growth = _growth_of(self._given | own, self._sizes, int(masks[place].sum()))
            self._grow(masks[place, None], self._model._replace(**growth), scratch, out[place, None])

    def _grow(self, masks: Array, model: records.Model, scratch: records.Scratch, out: Array) -> None:
        trees = len(masks) * len(self._sampling.trains) * model.trees
        done = 0
        while done < trees:
            done = predict(masks, self._table, self._sampling, model, scratch, done, out)

    def _scratch(self, masks: Array) -> records.Scratch:
        size = int(np.count_nonzero(masks, axis=1).max(initial=0))
        return records.make_scratch(self._table, self._sampling.class_weights.shape[1], size)


def _is_very_sparse(X: Any) -> bool:
    rows, columns = X.shape
    return bool(sparse.issparse(X) and rows > _MOST_SPARSE_ROWS and X.nnz < _LEAST_DENSITY * rows * columns)


def _is_float(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral)


def _is_share(value: Any) -> bool:
    return _is_float(value) and 0 < value <= 1


def _is_number(value: Any, most: float) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= most


def _is_seed(value: Any) -> bool:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    return isinstance(value, np.random.RandomState) or (is_whole and 0 <= value < 2**32)


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _check_parameters(model: Any) -> None:
    """Whatever scikit-learn would refuse is left to it, so that it fails in the same way."""
    draws_rows = getattr(model, "bootstrap", False) is True
    require(
        model,
        criterion=("entropy", "log_loss") * is_classifier(model),
        splitter=("best", "random"),
        class_weight=lambda value: is_class_weight(model, value),
        ccp_alpha=(0,),
        random_state=_is_seed,
        bootstrap=lambda value: isinstance(value, bool),
        max_samples=lambda value: draws_rows and (is_count(value) or (_is_float(value) and 0 < value < 1e6)),
        oob_score=lambda value: draws_rows and _is_flag(value),
        warm_start=_is_flag,
        n_jobs=lambda value: isinstance(value, Integral) and value != 0,
        verbose=lambda value: _is_flag(value) or (isinstance(value, Integral) and int(value) >= 0),
        **_GROWTH,
    )


def _is_rule(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value in ("sqrt", "log2"))


def _model_of(model: Any, data: Preprocessed, task: Task) -> records.Model:
    is_extra = isinstance(model, ExtraTreesClassifier | ExtraTreesRegressor)
    criterion, targets = _criterion_and_targets(model, data, task)
    return records.Model(
        criterion=criterion,
        has_random_thresholds=is_extra or getattr(model, "splitter", None) == "random",
        seed=np.uint64(as_seed(deepcopy(model.random_state))),
        targets=np.array(targets, dtype=float, order="C"),
        **_growth_of(vars(model), data.trains.sum(axis=1), data.X.shape[1]),
    )


def _growth_of(settings: dict[str, Any], sizes: Array, features: int) -> dict[str, Any]:
    """The fields of the kernel's `Model` for the settings in `_GROWTH`. The folds train on `sizes` rows."""
    min_leaf = _rows_of(settings["min_samples_leaf"], sizes)
    return {
        "trees": int(settings.get("n_estimators", 1)),
        "max_depth": int(min(settings["max_depth"] or _NO_LIMIT, _NO_LIMIT)),
        "max_leaves": int(min(settings["max_leaf_nodes"] or 0, _NO_LIMIT)),
        "min_weight_fraction": float(settings["min_weight_fraction_leaf"]),
        "min_decrease": float(settings["min_impurity_decrease"]),
        "min_split": np.maximum(_rows_of(settings["min_samples_split"], sizes), 2 * min_leaf),
        "min_leaf": min_leaf,
        "max_features": _max_features(settings["max_features"], features),
    }


def _rows_of(limit: float, sizes: Array) -> Array:
    """A number of rows, or a fraction of each fold's training rows."""
    if isinstance(limit, Integral):
        return np.full(len(sizes), min(limit, _NO_LIMIT), np.intp)
    return np.asarray(np.ceil(limit * sizes), np.intp)


def _max_features(rule: Any, features: int) -> Array:
    """The number of columns that a node draws, for each size of a subset."""
    sizes = np.arange(features + 1)
    sizes[0] = 1
    if rule is None:
        counts = sizes
    elif rule == "sqrt":
        counts = np.sqrt(sizes)
    elif rule == "log2":
        counts = np.log2(sizes)
    elif isinstance(rule, Integral):
        counts = np.minimum(sizes, min(int(rule), features))
    else:
        counts = rule * sizes
    return np.asarray(np.maximum(counts.astype(np.intp), 1))


def _criterion_and_targets(model: Any, data: Preprocessed, task: Task) -> tuple[int, Array]:
    y = task.target.values
    assert y is not None
    if task.target.classes is None:
        if y.shape[1] > 1:
            raise NotCompiled("no kernel reproduces a tree with several outputs")
        if data.targets is None:
            return records.SQUARES, y.T
        return records.SQUARES, data.targets[:, :, 0]
    if model.criterion != "gini":
        return records.ENTROPY, y[None]
    if len(task.target.classes) == 2:
        return records.SIGNS, 2.0 * y[None] - 1
    return records.GINI, y[None]


def _table_of(data: Preprocessed, task: Task) -> records.Table:
    return records.Table(
        columns=data.table.transposed,
        levels=data.table.levels,
        fills=data.fills,
        shifts=data.shifts,
        scales=data.scales,
        tests=task.folds.rows.astype(np.uint32),
        starts=np.concatenate([[0], task.folds.sizes.cumsum()]),
    )
