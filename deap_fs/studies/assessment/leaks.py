"""What a test set shares with the training rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from deap_fs._utils.frames import as_pandas
from deap_fs.validation.columns import Columns

LEAK = "This is a leak: the test scores may be too high."


def leak_cautions(training: Columns, test: Columns, groups: Any, test_groups: Any) -> list[str]:
    """A sentence for repeated rows, and one for shared groups, if there are any."""
    cautions = []
    is_text = training.is_text | test.is_text
    known = set(_row_hashes(training, is_text))
    is_known = np.array([row in known for row in _row_hashes(test, is_text)])
    if repeated := int((is_known & _has_values(test)).sum()):
        cautions.append(f"{repeated:,} of the {test.rows:,} test rows repeat a training row. {LEAK}")
    if groups is not None and test_groups is not None:
        labels = pd.Series(np.ravel(test_groups))
        shared = labels[labels.isin(np.ravel(groups))]
        if len(shared):
            cautions.append(
                f"{len(shared):,} of the {test.rows:,} test rows belong to a group of the training rows, "
                f"such as {shared.tolist()[0]!r}. {LEAK}"
            )
    return cautions


def _has_values(columns: Columns) -> Any:
    """A row without any value, as in an outage, equals every other such row and gives nothing away."""
    if len(columns.missing) < columns.count or sparse.issparse(columns.numbers):
        return True
    return pd.DataFrame(as_pandas(columns.data)).notna().any(axis=1).to_numpy()


def _row_hashes(columns: Columns, is_text: Any) -> list[int]:
    """Equal rows have equal hashes, whether the table is sparse or dense."""
    if sparse.issparse(columns.numbers):
        table = sparse.csr_array(columns.numbers)
        table.eliminate_zeros()
        bounds = table.indptr[1:-1]
        cells = zip(np.split(table.indices, bounds), np.split(table.data, bounds), strict=True)
    else:
        numbers = columns.numbers[:, ~is_text] if is_text.any() else columns.numbers
        cells = ((np.flatnonzero(row), row[row != 0]) for row in numbers)  # type: ignore[assignment]
    hashes = [hash((places.astype(np.int64).tobytes(), values.tobytes())) for places, values in cells]
    if not is_text.any():
        return hashes
    texts = pd.util.hash_pandas_object(
        pd.DataFrame(as_pandas(columns.take(is_text))).astype(str), index=False
    )
    return list(map(hash, zip(hashes, texts, strict=True)))
