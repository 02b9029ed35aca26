"""Models in files that hold data and the names of trusted types, and no code. See docs/formats.md."""

import io
import json
import os
import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import skops.io
from sklearn import feature_selection, metrics, model_selection
from sklearn.utils.validation import check_is_fitted

import deap_fs
from deap_fs._utils.files import atomic_write
from deap_fs.estimators.stable_names import storable_classes, with_present_paths, with_stable_names

FORMAT = 2
_HEADER = "deap_fs.json"
#: Beyond skops' own list, which has scikit-learn's estimators: the parts that ordinary ones are made of.
_PARTS = (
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


def _name(item: Any) -> str:
    return item if isinstance(item, str) else f"{item.__module__}.{item.__name__}"


@cache
def _trusted() -> frozenset[str]:
    """The parts, and scikit-learn's splitters and scores."""

    def public(module: Any, *endings: str) -> list[Any]:
        return [getattr(module, name) for name in module.__all__ if name.endswith(endings)]

    splitters = public(model_selection, "Fold", "Split", "Out")
    scores = public(metrics, "_score", "_error", "_loss", "_corrcoef")
    filters = public(feature_selection, "_classif", "_regression", "chi2")
    return frozenset(map(_name, (*_PARTS, *splitters, *scores, *filters)))


def _vetted(archive: bytes, trusted: Iterable[Any], subject: str) -> list[str]:
    """The types in `archive` that skops does not trust by itself, if we or the user do."""
    needed: list[str] = skops.io.get_untrusted_types(data=archive)
    allowed = _trusted().union(map(_name, (*storable_classes().values(), *trusted)))
    if strangers := sorted(set(needed) - allowed):
        raise _Untrusted(
            f"{subject} holds types or functions that could run any code: {', '.join(strangers)}. "
            "If they are yours, list them in `trusted` of both deap_fs.save and deap_fs.load."
        )
    return needed


class _Untrusted(ValueError):
    pass


def save(
    model: Any,
    path: str | os.PathLike[str],
    *,
    notes: Mapping[str, Any] | None = None,
    trusted: Iterable[Any] = (),
) -> None:
    """Write a fitted model to `path`, in place of any file there. What `load` would refuse is refused now.

    Parameters
    ----------
    model : estimator
        One of ours or of scikit-learn's, or a pipeline of them.
    notes : mapping, optional
        Plain values to keep with it, as JSON.
    trusted : types and functions, or their full names
        Your own, which the file names but does not hold.
    """
    check_is_fitted(model)
    try:
        dumped = skops.io.dumps(model)
    except TypeError as error:
        raise ValueError(f"The model holds something that cannot be saved as data: {error}") from error
    _vetted(dumped, trusted, "The model")
    archive = io.BytesIO(with_stable_names(dumped))
    header = {"format": FORMAT, "deap_fs": deap_fs.__version__, "notes": dict(notes or {})}
    with ZipFile(archive, "a") as members:
        members.writestr(_HEADER, json.dumps(header))
    with atomic_write(Path(path)) as file:
        file.write(archive.getvalue())


def load(path: str | os.PathLike[str], *, trusted: Iterable[Any] = ()) -> Any:
    """The model that `save` wrote. No code from the file runs. `trusted` is as for `save`."""
    return load_with_notes(path, trusted)[0]


def load_with_notes(path: str | os.PathLike[str], trusted: Iterable[Any] = ()) -> tuple[Any, dict[str, Any]]:
    archive = Path(path).read_bytes()
    try:
        with ZipFile(io.BytesIO(archive)) as members:
            header = json.loads(members.read(_HEADER))
        if header["format"] <= FORMAT:
            archive = with_present_paths(archive)
            return skops.io.loads(archive, _vetted(archive, trusted, str(path))), dict(header["notes"])
    except _Untrusted:
        raise
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise ValueError(f"{path} is cut short, damaged or no model saved by deap_fs ({error}).") from error
    raise ValueError(f"The model {path} has format {header['format']}, and needs a later deap_fs.")
