"""Models in files that hold data and the names of trusted types, and no code. See docs/formats.md."""

import io
import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile, ZipFile

import sklearn
import skops.io
from sklearn import feature_selection, metrics, model_selection
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector
from sklearn.utils import all_estimators
from sklearn.utils.validation import check_is_fitted

import deap_fs
from deap_fs._utils.files import atomic_write
from deap_fs._utils.typing import Estimator, PathLike
from deap_fs.estimators.stable_names import (
    stable_name_of,
    storable_classes,
    with_present_paths,
    with_stable_names,
)

#: Classes and functions, or their full names.
Trusted: TypeAlias = Iterable[str | Callable[..., object]]

FORMAT = 2
_HEADER = "deap_fs.json"
#: Beyond skops' own list, which has scikit-learn's estimators: the parts that ordinary ones are made of.
_PARTS = (
    "chemotools.utils._whittaker_solvers.BandedSolver",
    "chemotools.utils._whittaker_solvers.SparseSolver",
    "numpy.dtype",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
)
#: The estimators in these modules of each package are trusted.
_PUBLIC_MODULES = {
    "sklearn": sklearn.__all__,
    "chemotools": ["baseline", "derivative", "projection", "scale", "scatter", "smooth"],
}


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
    """Whether it is a storable class of ours, a public estimator of scikit-learn, or a chemotools step."""
    module, _, name = full_name.rpartition(".")
    package, _, inside = module.partition(".")
    if package == "deap_fs":
        return stable_name_of(full_name) is not None
    public = inside.partition(".")[0]
    if public not in _PUBLIC_MODULES.get(package, ()) or name.startswith("_"):
        return False
    try:
        found = getattr(import_module(f"{package}.{public}"), name, None)
    except ImportError:  # it is a function or an experimental class, or chemotools is not installed
        return False
    return isinstance(found, type) and issubclass(found, BaseEstimator) and _full_name(found) == full_name


def _checked_types(archive: bytes, trusted: Trusted, subject: str) -> list[str]:
    """The types in `archive` that skops does not trust by itself, if we or the user do."""
    needed: list[str] = skops.io.get_untrusted_types(data=archive)
    allowed = _trusted().union(map(_full_name, trusted))
    untrusted = sorted(name for name in set(needed) - allowed if not _is_known_class(name))
    if untrusted:
        raise _Untrusted(
            f"{subject} holds types or functions that could run any code: {', '.join(untrusted)}. "
            "If they are yours, list them in `trusted` of both deap_fs.save and deap_fs.load."
        )
    return needed


class _Untrusted(ValueError):
    """A model names a type or a function that neither we nor the user trust."""


def save(
    model: Estimator,
    path: PathLike,
    *,
    notes: Mapping[str, Any] | None = None,
    trusted: Trusted = (),
) -> None:
    """Write a fitted model to a file that holds data and no code.

    A model that `load` would not accept raises `ValueError` now.

    Parameters
    ----------
    model : estimator
        A fitted estimator of this package or of scikit-learn, or a pipeline of them.
    path : str or path
        The file to write. It replaces any file of that name.
    notes : mapping, optional
        Plain values to keep with the model, as JSON.
    trusted : iterable of classes, functions or their full names, default=()
        Your own classes and functions that the model uses. The file names them, but does not hold them.

    Examples
    --------
    >>> model = fs.TiedNeighborsClassifier(1).fit([[0], [1]], ["low", "high"])
    >>> fs.save(model, "level.model", notes={"unit": "mg/L"})
    """
    check_is_fitted(model)
    try:
        dumped = skops.io.dumps(model)
    except TypeError as error:
        raise ValueError(f"The model holds something that cannot be saved as data: {error}") from error
    _checked_types(dumped, trusted, "The model")
    archive = io.BytesIO(with_stable_names(dumped))
    header = {"format": FORMAT, "deap_fs": deap_fs.__version__, "notes": dict(notes or {})}
    with ZipFile(archive, "a") as members:
        members.writestr(_HEADER, json.dumps(header))
    with atomic_write(Path(path)) as file:
        file.write(archive.getvalue())


def load(path: PathLike, *, trusted: Trusted = ()) -> Any:
    """Read a model that `save` or the command line wrote. No code from the file runs.

    Parameters
    ----------
    path : str or path
        The file to read.
    trusted : iterable of classes, functions or their full names, default=()
        Your own classes and functions that the model uses, as they were given to `save`.

    Returns
    -------
    estimator
        The fitted model.

    Raises
    ------
    ValueError
        If the file is damaged, needs a later release, or names a type or a function that is not trusted.

    Examples
    --------
    >>> fs.save(fs.TiedNeighborsClassifier(1).fit([[0], [1]], ["low", "high"]), "level.model")
    >>> fs.load("level.model").predict([[0.9]]).tolist()
    ['high']
    """
    return load_with_notes(path, trusted)[0]


def load_with_notes(path: PathLike, trusted: Trusted = ()) -> tuple[Any, dict[str, Any]]:
    """Read a model as `load` does, and the notes that were saved with it."""
    archive = Path(path).read_bytes()
    try:
        with ZipFile(io.BytesIO(archive)) as members:
            header = json.loads(members.read(_HEADER))
        if header["format"] <= FORMAT:
            archive = with_present_paths(archive)
            model = skops.io.loads(archive, _checked_types(archive, trusted, str(path)))
            return model, dict(header["notes"])
    except _Untrusted:
        raise
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise ValueError(f"{path} is cut short, damaged or no model saved by deap_fs ({error}).") from error
    raise ValueError(f"The model {path} has format {header['format']}, and needs a later deap_fs.")
