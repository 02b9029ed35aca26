"""Which columns go in and out of a subset together."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs.validation.columns import Columns

#: Lists of columns, a label for each column, or a mapping from groups to columns or from columns to groups.
FeatureGroups: TypeAlias = Iterable[object] | Mapping[Any, object]


def genes_of(columns: Columns, feature_groups: Any, band_width: int | None) -> Array:
    """The gene of each column. Genes are numbered in the order of their first columns."""
    genes = np.arange(columns.count)
    if band_width is not None:
        if feature_groups is not None:
            raise ValueError("Give feature_groups or band_width, not both.")
        return genes // check_int("band_width", band_width)
    if feature_groups is None:
        return genes

    if isinstance(feature_groups, pd.Series) and not isinstance(feature_groups.index, pd.RangeIndex):
        feature_groups = feature_groups.to_dict()
    if isinstance(feature_groups, Mapping):
        feature_groups = _groups_in(feature_groups)
    groups = list(feature_groups)
    if not all(map(pd.api.types.is_list_like, groups)):
        if len(groups) != columns.count:
            raise ValueError(
                f"feature_groups must be lists of columns, or a label for each of the {columns.count}."
            )
        return np.asarray(pd.factorize(pd.Series(groups), use_na_sentinel=False)[0])
    for number, group in enumerate(groups):
        members = columns.positions("feature_groups", group)
        taken = members[genes[members] < 0]
        if len(taken):
            raise ValueError(f"feature_groups has {columns.listed(taken)} in more than one group.")
        genes[members] = -1 - number
    return np.asarray(pd.factorize(genes)[0])


def _groups_in(mapping: Mapping[Any, Any]) -> list[Any]:
    """The columns of each group. The mapping goes from groups to columns, or from columns to groups."""
    if any(map(pd.api.types.is_list_like, mapping.values())):
        return list(mapping.values())
    groups: dict[Any, list[Any]] = {}
    for column, label in mapping.items():
        groups.setdefault(label, []).append(column)
    return list(groups.values())
