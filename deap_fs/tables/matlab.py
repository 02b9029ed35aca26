"""The table that the variables of a MATLAB file make together. Their shapes say what each one is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from deap_fs._utils.arrays import Array
from deap_fs.tables.grid import Grid
from deap_fs.tables.matlab_variables import Variables, read_variables
from deap_fs.tables.settings import Form
from deap_fs.tables.stored import StoredCells, numbered_names
from deap_fs.tables.wording import listed, quoted

_HEADER_BYTES = 128
_UNREADABLE = (
    "Tables, strings, categorical and complex arrays, and arrays of three dimensions cannot be read: "
    "save them with table2array, cellstr or reshape"
)


def is_matlab(head: bytes, extension: str) -> bool:
    """`save -ascii` writes ordinary text under the same extension, without any zero byte."""
    return (extension == ".mat" or head.startswith(b"MATLAB ")) and b"\0" in head[:_HEADER_BYTES]


def read_matlab(path: Path, form: Form, wanted: Sequence[str]) -> Grid:
    variables = read_variables(path)
    if not variables.matrices and not form.model_columns and variables.vectors and form.sheet is None:
        return _of_vectors(variables.vectors, form)
    if form.sheet is not None and (own := _named(variables.vectors, [form.sheet])):
        return _of_vectors({own[0]: variables.vectors[own[0]]}, form)
    name, X = _take_features(variables, form, wanted)
    others = variables.vectors | variables.matrices
    targets = []
    if not form.model_columns and form.label_count is None:
        targets = _targets(variables, name, X, wanted)
    notes = [f"Took the features from the variable {quoted(name)}."]
    if form.transpose or _has_samples_in_columns(X, [others[each] for each in targets], variables, form):
        X = X.T
        notes.append(f"Took each column of {quoted(name)} for a sample.")
    for target in targets:
        if len(X) not in others[target].shape:
            raise ValueError(
                f"{quoted(target)} has {max(others[target].shape):,} values, but {quoted(name)} has "
                f"{len(X):,} samples. Mend it, or give --sheet, --target or --labels"
            )

    axis = _axis({each: others[each] for each in variables.vectors if each not in targets}, X)
    names = numbered_names(X.shape[1])
    if axis is not None:
        names = [str(each).removesuffix(".0") for each in others.pop(axis)]
        notes.append(f"Named the columns by {quoted(axis)}.")
    beside: dict[str, Array] = {}
    for other in sorted(others, key=targets.__contains__):
        beside |= _columns(other, others[other], X, other in targets)
    kept = {column for each in targets for column in _columns(each, others[each], X, True)}
    if len(kept) > 1 and not wanted:
        raise ValueError(f"the target may be {listed(sorted(kept))}. Choose with --target")

    cells = StoredCells([*names, *beside], len(X), form.missing)
    cells.put_matrix(X)
    for place, column in enumerate(beside.values(), len(names)):
        cells.put(place, pa.array(column))
    identifiers = frozenset(place for place, each in enumerate(beside, len(names)) if each not in kept)
    if len(kept) > 1:  # those that --target does not name are no features either
        identifiers = frozenset(range(len(names), len(names) + len(beside)))
    grid = replace(cells.grid(), identifiers=identifiers, is_upright=True, notes=tuple(notes))
    if axis is None and not beside and _model_width(form) != len(names):  # a matrix alone is like any sheet
        return replace(grid.take(slice(1, None)), is_named=False)
    if form.header is not None:
        raise ValueError("--header has no effect, since its variables name the columns")
    return grid


def _named(names: Iterable[str], texts: Sequence[str]) -> list[str]:
    """A structure's field also goes by its own name, and letter case only settles a tie."""
    names = list(names)
    found = []
    for text in texts:
        alike = [name for name in names if text.lower() in (name.lower(), name.lower().rpartition(".")[2])]
        found += [name for name in alike if name == text] or alike
    return found


def _of_vectors(vectors: dict[str, Array], form: Form) -> Grid:
    """Each is a column, as in a file of labels."""
    lengths = set(map(len, vectors.values()))
    if len(lengths) > 1:
        raise ValueError(
            f"it has no matrix, and the lengths of {listed(vectors)} differ. Choose with --sheet"
        )
    names = sorted(vectors, key=_named(vectors, ["Y"]).__contains__)
    cells = StoredCells(names, lengths.pop(), form.missing)
    for place, name in enumerate(names):
        cells.put(place, pa.array(vectors[name]))
    return cells.grid()


def _take_features(variables: Variables, form: Form, wanted: Sequence[str]) -> tuple[str, Array]:
    """The name and the matrix, which it takes out of the `variables`."""
    matrices = variables.matrices
    if not matrices:  # a single new row
        rows = [name for name, each in variables.vectors.items() if each.dtype.kind != "U"]
        matrices |= {name: variables.vectors.pop(name)[None] for name in _named(rows, ["X"]) or rows}
    if not matrices:
        raise ValueError(f"it has no matrix of numbers. {_UNREADABLE}")
    if form.sheet is not None:
        names = _named(matrices, [form.sheet])
        if not names:
            raise ValueError(f"it has no matrix {quoted(form.sheet)} for --sheet, only {listed(matrices)}")
    else:
        targets = _named(matrices, [*wanted, "Y"])
        names = [name for name in matrices if name not in targets and not _is_one_hot(matrices[name])]
        names = _named(matrices, ["X"]) or names or list(matrices)
    if len(names) > 1:
        raise ValueError(f"it has several matrices: {listed(names)}. Choose the features with --sheet")
    return names[0], matrices.pop(names[0])


def _targets(variables: Variables, name: str, X: Array, wanted: Sequence[str]) -> list[str]:
    """The variables that hold what is predicted. There are none if it is a column of `X`."""
    others = variables.vectors | variables.matrices
    stems = [re.sub(r" \d+$", "", text) for text in wanted]
    if named := _named(others, stems):
        return named
    twin = re.sub("[Xx]", "Y", name, count=1)  # Ytrain goes with Xtrain
    if named := _named(others, [twin]) or _named(others, ["Y"]):
        return named[:1]
    if wanted:
        return []
    candidates = variables.vectors | {each: matrix for each, matrix in others.items() if _is_one_hot(matrix)}
    fitting = [
        each for each in candidates if max(others[each].shape) in X.shape and not _is_axis(others[each])
    ]
    if len(fitting) == 1:
        return fitting
    if unclear := fitting or [each for each in others if not _are_names(others[each])]:
        shapes = ", ".join(f"{quoted(each)} ({' × '.join(map(str, others[each].shape))})" for each in unclear)
        raise ValueError(
            f"it is unclear what to predict from {quoted(name)} ({X.shape[0]} × {X.shape[1]}), beside which "
            f"it has {shapes}. Name a variable or a column with --target, or give --labels"
        )
    if variables.has_unreadable:
        raise ValueError(
            f"it has no target beside {quoted(name)}. {_UNREADABLE}. Or give --target or --labels"
        )
    return []


def _is_axis(vector: Array) -> bool:
    """Whether it names rows or columns: as texts that all differ, or as numbers that only rise or fall."""
    if vector.ndim > 1:
        return False
    if vector.dtype.kind == "U":
        return len(set(vector)) == len(vector)
    return bool((vector[1:] > vector[:-1]).all() or (vector[1:] < vector[:-1]).all())


def _are_names(vector: Array) -> bool:
    return vector.dtype.kind == "U" and _is_axis(vector)


def _is_one_hot(matrix: Array) -> bool:
    """Whether each sample has a 1 for its class, and else 0."""
    return matrix.ndim == 2 and bool(np.isin(matrix, (0, 1)).all() and (_tall(matrix).sum(axis=1) == 1).all())


def _tall(matrix: Array) -> Array:
    if matrix.shape[0] < matrix.shape[1]:
        return matrix.T
    return matrix


def _model_width(form: Form) -> int:
    return len(set(form.model_columns) & set(numbered_names(len(form.model_columns))))


def _has_samples_in_columns(X: Array, targets: list[Array], variables: Variables, form: Form) -> bool:
    rows, columns = X.shape
    if targets:
        return rows not in targets[0].shape and columns in targets[0].shape
    if width := _model_width(form):
        # The model's table may have had its target among these columns.
        if columns != width and (rows == width or (rows == width - 1 != columns)):
            return True
        if columns not in (width, width - 1):
            raise ValueError(f"its matrix is {rows} × {columns}, but the model's table had {width} columns")
        return False
    if form.model_columns:
        return _axis(variables.vectors, X) is None and _axis(variables.vectors, X.T) is not None
    return bool(form.label_count == columns != rows)


def _axis(vectors: dict[str, Array], X: Array) -> str | None:
    """The variable that names the columns. Text is preferred to numbers."""
    fitting = [name for name, each in vectors.items() if len(each) == X.shape[1] and _is_axis(each)]
    return min(fitting, key=lambda name: vectors[name].dtype.kind != "U", default=None)


def _columns(name: str, array: Array, X: Array, is_target: bool) -> dict[str, Array]:
    """What a variable says about each sample. The second column of `Y` is `Y 2`."""
    if len(X) not in array.shape or (array.ndim == 2 and not is_target):
        return {}
    if array.ndim == 1:
        return {name: array}
    if len(array) != len(X):
        array = array.T
    if _is_one_hot(array) and array.shape[0] > array.shape[1]:
        return {name: array.argmax(axis=1) + 1}
    return {f"{name} {place + 1}": column for place, column in enumerate(array.T)}
