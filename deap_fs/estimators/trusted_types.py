"""Which types and functions a saved model may name. `building_rules` says how it may use them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pkgutil import resolve_name
from typing import Any, TypeAlias

import sklearn
import skops.io
from sklearn import feature_selection, metrics, model_selection
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector
from sklearn.utils import all_estimators

from deap_fs.estimators.building_rules import BuildingError, check_building
from deap_fs.estimators.stable_names import stable_name_of, storable_classes

#: Classes and functions, or their full names.
Trusted: TypeAlias = Iterable[str | Callable[..., object]]

_DISTANCES = (
    "BrayCurtis",
    "Canberra",
    "Chebyshev",
    "Euclidean",
    "Hamming",
    "Jaccard",
    "Manhattan",
    "Minkowski",
)
_KERNELS = (
    "CompoundKernel", "ConstantKernel", "DotProduct", "ExpSineSquared", "Exponentiation", "Matern",
    "PairwiseKernel", "Product", "RBF", "RationalQuadratic", "Sum", "WhiteKernel",
)  # fmt: skip
#: Beyond skops' own list, which has scikit-learn's estimators: the parts that ordinary ones are made of.
_PARTS = (
    "builtins.frozenset",
    "builtins.object",
    "builtins.range",
    "chemotools.utils._whittaker_solvers.BandedSolver",
    "chemotools.utils._whittaker_solvers.SparseSolver",
    "collections.OrderedDict",
    "functools.partial",
    "numpy.dtype",
    "sklearn._loss.loss.HalfTweedieLoss",
    "sklearn._loss.loss.HalfTweedieLossIdentity",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer._RemainderColsList",  # of scikit-learn 1.6
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.model_selection._split._CVIterableWrapper",
    "sklearn.multiclass._ConstantPredictor",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils.validation.check_array",
    *(f"numpy.{name}" for name in ("max", "mean", "median", "min", "std", "sum")),
    *(f"scipy.sparse._{form}.{form}_{kind}" for form in ("csc", "csr") for kind in ("array", "matrix")),
    *(f"sklearn.metrics._scorer._{kind}Scorer" for kind in ("", "Curve", "Multimetric", "Passthrough")),
    *(f"sklearn.metrics._dist_metrics.{name}Distance{bits}" for name in _DISTANCES for bits in (32, 64)),
    *(f"sklearn.gaussian_process.kernels.{name}" for name in _KERNELS),
)
#: The estimators in these modules of each package are trusted.
_PUBLIC_MODULES = {
    "sklearn": sklearn.__all__,
    "imblearn": ["combine", "ensemble", "over_sampling", "pipeline", "under_sampling"],
    "chemotools": ["baseline", "derivative", "projection", "scale", "scatter", "smooth"],
}
#: Native code reads a booster's bytes, so the user must trust it, or the library's estimator.
_BOOSTERS = {"lightgbm.sklearn": "lightgbm.basic.Booster", "xgboost.sklearn": "xgboost.core.Booster"}


def _full_name(item: Any) -> str:
    if isinstance(item, str):
        return item
    return f"{item.__module__}.{item.__name__}"


def _splitters_and_scores() -> list[Any]:
    def public(module: Any, *endings: str) -> list[Any]:
        return [getattr(module, name) for name in module.__all__ if name.endswith(endings)]

    splitters = public(model_selection, "Fold", "Split", "Out")
    scores = public(metrics, "_score", "_error", "_loss", "_corrcoef")
    filters = public(feature_selection, "_classif", "_regression", "chi2")
    return [*splitters, *scores, *filters]


@cache
def _trusted() -> frozenset[str]:
    return frozenset(map(_full_name, (*_PARTS, *_splitters_and_scores())))


@cache
def trusted_by_name() -> dict[str, Any]:
    """The classes and functions that an unfitted model may be built from, by their own names."""
    parts = [*_splitters_and_scores(), make_column_selector, type(metrics.get_scorer("r2"))]
    return dict(all_estimators()) | {part.__name__: part for part in parts} | storable_classes()


def _is_known_class(full_name: str) -> bool:
    """Whether it is a storable class of ours, or a public estimator of a package that we trust."""
    module, _, name = full_name.rpartition(".")
    package, _, inside = module.partition(".")
    if package == "deap_fs":
        return stable_name_of(full_name) is not None
    public = inside.partition(".")[0]
    if public not in _PUBLIC_MODULES.get(package, ()) or name.startswith("_"):
        return False
    try:
        found = getattr(import_module(f"{package}.{public}"), name, None)
    except ImportError:  # it is a function or an experimental class, or the package is not installed
        return False
    return isinstance(found, type) and issubclass(found, BaseEstimator) and _full_name(found) == full_name


def _named_by(trusted: Trusted) -> set[str]:
    """The full names of what the user trusts. A public name, such as xgboost.XGBClassifier, serves too."""
    if isinstance(trusted, str):
        trusted = [trusted]
    names = set(map(_full_name, trusted))
    for name in list(names):
        with suppress(AttributeError, ImportError, ValueError):
            names.add(_full_name(resolve_name(name)))
    modules = {name.rpartition(".")[0] for name in names}
    return names | {booster for module, booster in _BOOSTERS.items() if module in modules}


def checked_types(archive: bytes, trusted: Trusted, subject: str) -> list[str]:
    """The types in `archive` that skops does not trust by itself, if we or the user do.

    Loading an archive that passes calls none of them but to build an object.
    """
    needed: list[str] = skops.io.get_untrusted_types(data=archive)
    of_user = _named_by(trusted)
    allowed = _trusted() | of_user
    untrusted = sorted(name for name in set(needed) - allowed if not _is_known_class(name))
    if untrusted:
        raise UntrustedError(
            f"{subject} holds types or functions that could run any code: {', '.join(untrusted)}.", untrusted
        )
    try:
        check_building(archive, needed, of_user)
    except BuildingError as error:
        raise BuildingError(
            f"{subject} is refused, because loading it could do more than build its objects: {error}."
        ) from None
    return needed


class UntrustedError(ValueError):
    """A model names a type or a function that neither we nor the user trust."""

    def __init__(self, finding: str, names: list[str]) -> None:
        super().__init__(finding, names)
        self.finding = finding
        self.names = names

    def __str__(self) -> str:
        return (
            f"{self.finding} If you trust them, list them in `trusted` of both deap_fs.save and deap_fs.load."
        )
