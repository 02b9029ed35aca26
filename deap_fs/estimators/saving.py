"""Models in files that hold data and the names of trusted types, and no code. See docs/formats.md."""

import io
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import skops.io
from sklearn.utils.validation import check_is_fitted

import deap_fs
from deap_fs._utils.files import atomic_write
from deap_fs._utils.typing import Estimator, PathLike
from deap_fs.estimators.building_rules import BuildingError
from deap_fs.estimators.inputs import by_name
from deap_fs.estimators.stable_names import (
    with_present_paths,
    with_stable_names,
)
from deap_fs.estimators.stored_values import with_stored_values
from deap_fs.estimators.trusted_types import Trusted, UntrustedError, checked_types

FORMAT = 3
_HEADER = "deap_fs.json"
#: What reading a damaged file may raise. A wrong size or depth in it gives the last three.
_OF_DAMAGE = (
    AttributeError, BadZipFile, EOFError, LookupError, TypeError, ValueError, zlib.error,
    MemoryError, OverflowError, RecursionError,
)  # fmt: skip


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
        A fitted estimator of this package, scikit-learn or imbalanced-learn, or a pipeline of them.
    path : str or path
        The file to write. It replaces any file of that name.
    notes : mapping, optional
        Plain values to keep with the model, as JSON.
    trusted : iterable of classes, functions or their full names, default=()
        Your own classes and functions that the model uses, or the estimator's class of XGBoost or LightGBM.
        The file names them, but does not hold them.

    Examples
    --------
    >>> model = fs.TiedNeighborsClassifier(1).fit([[0], [1]], ["low", "high"])
    >>> fs.save(model, "level.model", notes={"unit": "mg/L"})
    """
    archive = archive_of(model, notes, trusted)
    with atomic_write(Path(path)) as file:
        file.write(archive)


def archive_of(model: Estimator, notes: Mapping[str, Any] | None = None, trusted: Trusted = ()) -> bytes:
    """The content of the file that `save` writes."""
    check_is_fitted(model)
    try:
        dumped = skops.io.dumps(with_stored_values(model))
    except (RecursionError, TypeError) as error:
        raise ValueError(f"The model holds something that cannot be saved as data: {error}") from error
    checked_types(dumped, trusted, "The model")
    archive = io.BytesIO(with_stable_names(dumped))
    header = {"format": FORMAT, "deap_fs": deap_fs.__version__, "notes": dict(notes or {})}
    with ZipFile(archive, "a") as members:
        members.writestr(_HEADER, json.dumps(header))
    return archive.getvalue()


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
        The fitted model. If it has selected among named columns, it takes any frame that has those.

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
            model = skops.io.loads(archive, checked_types(archive, trusted, str(path)))
            return by_name(model), dict(header["notes"])
    except (BuildingError, UntrustedError):
        raise
    except ImportError as error:
        raise ValueError(f"The model {path} needs a module that cannot be imported: {error}") from error
    except _OF_DAMAGE as error:
        raise ValueError(f"{path} is cut short, damaged or no model saved by deap_fs ({error}).") from error
    raise ValueError(f"The model {path} has format {header['format']}, and needs a later deap_fs.")
