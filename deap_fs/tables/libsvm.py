"""LIBSVM text, such as `+1 3:0.5 7:1`, through scikit-learn."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs.tables.compression import open_bytes
from deap_fs.tables.delimited import charset_of
from deap_fs.tables.grid import Grid
from deap_fs.tables.settings import Form
from deap_fs.tables.stored import StoredCells

#: A word is no valid label, but such a file must not pass for a table of categories.
_LABELS = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?|\d+(,\d+)+|[^\W\d][\w-]*")
_PAIR = re.compile(r"(qid|\d+):[^\s:,;|]+")
_SAMPLE_LINES = 20
#: The size is checked after each block, so that a huge file is refused at its start.
_BLOCK_CHARACTERS = 2**21
#: The index follows these words in a column's name. Counted from 1, it is also the position.
_FROM_ZERO = "feature "
_FROM_ONE = "column "


def is_libsvm(head: bytes, form: Form) -> bool:
    """Whether the first rows are each a label and pairs of an index and a value."""
    text = head.decode(form.charset or "latin-1", errors="ignore").replace("\0", "")
    lines = text.lstrip("\ufeffï»¿ÿþ").splitlines()
    rows = list(filter(None, (line.partition("#")[0].split() for line in lines)))
    if len(rows) > 1:
        del rows[-1][-1:]  # the head may end inside a pair
    pairs = []
    for row in rows[:_SAMPLE_LINES]:
        has_label = bool(row and _LABELS.fullmatch(row[0]))
        pairs += row[has_label:][:100]
    return bool(pairs) and all(map(_PAIR.fullmatch, pairs))


def read_libsvm(path: Path, form: Form) -> Grid:
    from scipy import sparse

    if form.transpose:
        raise ValueError("--transpose has no effect on LIBSVM text, where each line is a sample")
    blocks, labels, queries = zip(*_blocks(path, form), strict=True)
    is_from_zero = any(0 in block.indices for block in blocks)
    prefix, width = _naming(is_from_zero, form.model_columns)
    width = max(width, *(block.shape[1] for block in blocks))
    limits.check_table(sum(map(len, labels)), width)
    for block in blocks:
        block.resize(block.shape[0], width)
    first = int(prefix == _FROM_ONE)
    X = sparse.vstack(blocks).toarray()[:, first:]
    names = [f"{prefix}{index}" for index in range(first, width)]

    beside = {}
    query_ids = np.concatenate(queries)
    if len(query_ids):
        if len(query_ids) != len(X):
            raise ValueError("only some of its rows have a qid")
        beside["qid"] = query_ids
    beside["label"] = np.concatenate(labels)
    cells = StoredCells([*names, *beside], len(X), form.missing)
    cells.put_matrix(X)
    for place, column in enumerate(beside.values(), len(names)):
        cells.put(place, pa.array(column))
    identifiers = frozenset(range(len(names), len(names) + len(beside) - 1))
    return replace(cells.grid(), identifiers=identifiers)


def _naming(is_from_zero: bool, model_columns: Sequence[str]) -> tuple[str, int]:
    """The start of the names, and the least width. New rows may not show either, as zeros are left out."""
    for prefix in (_FROM_ZERO, _FROM_ONE):
        found = [re.fullmatch(rf"{prefix}(\d+)", name) for name in model_columns]
        if indices := [int(each[1]) for each in found if each]:
            if is_from_zero and prefix == _FROM_ONE:
                raise ValueError("it counts its columns from 0, but the model's table counted them from 1")
            return prefix, max(indices) + 1
    if is_from_zero:
        return _FROM_ZERO, 0
    return _FROM_ONE, 0


def _blocks(path: Path, form: Form) -> Iterator[tuple[Any, Array, Array]]:
    """The sparse matrix, the labels and the query ids of each part of the file."""
    with open_bytes(path) as file:
        charset = charset_of(file.read(_BLOCK_CHARACTERS), form)
    rows = 0
    last_index = 0
    values = 0
    with io.TextIOWrapper(open_bytes(path), charset, errors="replace") as text:
        while lines := text.readlines(_BLOCK_CHARACTERS):
            X, labels, queries = _parsed("".join(lines))
            rows += X.shape[0]
            values += X.nnz
            last_index = max(last_index, X.shape[1] - 1)
            limits.check_sparse_table(rows, last_index, values)
            if any(len(each) > 1 for each in labels):
                raise ValueError("a row has several labels, and only one can be predicted")
            yield X, np.array([each[0] if each else np.nan for each in labels]), queries


def _parsed(text: str) -> Any:
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(io.BytesIO(text.encode()), zero_based=True, multilabel=True, query_id=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"it starts as LIBSVM text, but breaks that format ({str(error).rstrip('.')}). "
            "Mend it, or give --delimiter if it is an ordinary table"
        ) from error
