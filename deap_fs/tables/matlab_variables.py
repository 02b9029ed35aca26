"""The matrices and vectors of a MATLAB file, through SciPy; and through pymatreader from version 7.3 on."""

import shutil
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import import_extra
from deap_fs.tables.compression import open_bytes

_HDF5_VERSION = 2


@dataclass
class Variables:
    """By name. The field `data` of a structure `set` is `set.data`."""

    #: Of numbers.
    matrices: dict[str, Array] = field(default_factory=dict)
    #: Of numbers or of text.
    vectors: dict[str, Array] = field(default_factory=dict)
    #: Whether it has others, such as tables, strings, or arrays of three dimensions.
    has_unreadable: bool = False


def read_variables(path: Path) -> Variables:
    found = Variables()
    for name, value in _flattened(_loaded(path)):
        array = _array_of(value)
        if array is None or array.ndim > 2:
            found.has_unreadable = True
        elif array.ndim == 2:
            found.matrices[name] = array
        elif array.size > 1:
            found.vectors[name] = array
    return found


def _loaded(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    with open_bytes(path) as file, warnings.catch_warnings(action="ignore"):
        if _called(matlab.matfile_version, file)[0] != _HDF5_VERSION:
            _check_sizes(_called(matlab.whosmat, file))
            return dict(_called(matlab.loadmat, file, simplify_cells=True))
        reader = import_extra("pymatreader", "matlab")
        with TemporaryDirectory() as folder:  # it takes only the name of an uncompressed file
            copy = Path(folder, "copy.mat")
            file.seek(0)
            with copy.open("wb") as target:
                shutil.copyfileobj(file, target)
            _check_sizes(_called(reader.whosmat, copy))
            return dict(sorted(_called(reader.read_mat, copy).items()))


def _called(read: Any, *arguments: Any, **settings: Any) -> Any:
    try:
        return read(*arguments, **settings)
    except Exception as error:  # these readers fail on a damaged file with errors of any type
        raise ValueError(f"it is cut short, damaged, or no MATLAB file ({error})") from error


def _check_sizes(listing: list[tuple[str, tuple[int, ...], str]]) -> None:
    for _, shape, _ in listing:
        if len(shape) == 2:
            limits.check_table(*map(int, shape))


def _flattened(structure: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in structure.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not name.startswith(("__", "#")):
            yield prefix + name, value


def _array_of(value: Any) -> Array | None:
    """Real numbers, or a vector of text."""
    if hasattr(value, "toarray"):
        limits.check_sparse_table(value.shape[0], value.shape[1], value.nnz)
        value = value.tocsc()
        value.check_format()  # a damaged index would be followed outside the array
        value = value.toarray().squeeze()
    if isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
        return _cells(value)
    array = np.asarray(value)
    if array.dtype.kind == "b":
        return array.astype(np.uint8)
    if array.dtype.kind in "iuf" or (array.dtype.kind == "U" and array.ndim < 2):
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    return None


def _cells(cells: Any) -> Array | None:
    """A cell array that has a text, a number or nothing in each cell."""
    values = []
    for cell in cells if np.iterable(cells) else ():
        if isinstance(cell, str | int | float | np.integer | np.floating):
            values.append(cell)
        elif isinstance(cell, np.ndarray) and not cell.size:
            values.append(np.nan)
        else:
            return None
    if any(isinstance(value, str) for value in values):
        return np.array([str(value) if value == value else "" for value in values])
    return np.array(values, dtype=float)
