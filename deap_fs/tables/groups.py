"""Which rows must stay on one side of every fold, since each would give away the others' target."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from deap_fs.arrays import Array
from deap_fs.tables.wording import counted, quoted

#: Fewer subjects cannot fill five folds within five folds.
_FEWEST_SUBJECTS = 8
#: Inputs that take fewer values recur in new rows too.
_FEWEST = 15


def find_groups(
    X: pd.DataFrame, named: pd.Series | None, subjects: list[pd.Series], join: bool, notes: list[str]
) -> pd.Series | None:
    """The `named` groups, or else those of an identifier among `subjects`, joined by equal inputs."""
    groups, advice = np.arange(len(X)), "--no-find-groups lets folds divide them"
    if named is not None:
        if (blanks := named.isna()).any():
            raise ValueError(
                f"The group column {quoted(str(named.name))} is empty in {counted(blanks.sum(), 'row')}, "
                f"first in row {blanks.argmax() + 1} of the data. Give every row its group, merged cells too."
            )
        groups = _numbered(named)
        notes.append(
            f"Kept each of the {counted(groups.max() + 1, 'group')} of {quoted(str(named.name))} in one fold."
        )
    for subject in subjects if join and named is None else ():
        joined, name = _joined(groups, _numbered(subject)), quoted(str(subject.name))
        if joined.max() == groups.max():
            continue
        if joined.max() + 1 < _FEWEST_SUBJECTS:
            raise ValueError(
                f"{name} puts the rows into only {counted(joined.max() + 1, 'group')}, and folds that "
                "divide them would flatter. Give it to --group with fewer --folds, or to --categorical; "
                f"or {advice}."
            )
        groups = joined
        notes.append(f"Kept rows with the same {name} in one fold; {advice}.")

    inputs = _equal_inputs(X)
    if repeats := len(X) - int(inputs.max()) - 1:
        joined, found = (
            _joined(groups, inputs),
            f"Found {counted(repeats, 'row')} with the inputs of an earlier row",
        )
        if not join:
            notes.append(f"{found}, and let folds divide them.")
        elif joined.max() + 1 < min(_FEWEST, groups.max() + 1):
            notes.append(f"{found}. Folds divide them, as keeping them together leaves too few groups.")
        else:
            groups = joined
            notes.append(f"{found}, and kept equal rows in one fold; {advice}.")
    return pd.Series(groups, name="group") if named is not None or groups.max() + 1 < len(X) else None


def _numbered(labels: pd.Series) -> Array:
    """A row without a label is a group of its own."""
    codes = pd.factorize(labels)[0]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def _equal_inputs(X: pd.DataFrame) -> Array:
    """Rows are compared as bytes, which is quick however wide they are."""
    codes = [pd.factorize(column)[0] for _, column in X.select_dtypes(exclude="number").items()]
    cells = np.column_stack([X.select_dtypes("number").to_numpy(float), *codes]) + 0.0  # -0.0 is 0.0
    cells[np.isnan(cells)] = np.nan
    return _numbered(pd.Series([row.tobytes() for row in cells], dtype=object))


def _joined(first: Array, second: Array) -> Array:
    """Rows are one group if either numbering says so, directly or through other rows."""
    size = len(first)
    links = sparse.coo_array((np.ones(size), (first, size + second)), shape=(2 * size, 2 * size))
    return _numbered(pd.Series(connected_components(links, directed=False)[1][first]))
