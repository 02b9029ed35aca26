"""Readings of a table that today's rules would not give, but on which stored work rests."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.tables.dataset import Dataset, in_order, read_dataset
from deap_fs.tables.names import Names
from deap_fs.tables.settings import NO_ORDER, Form, Roles
from deap_fs.tables.structure.partitions import group_count, joined, numbered
from deap_fs.tables.uses import names_people_or_samples, names_subjects

#: Release 0.1.0 joined equal rows unless that left fewer groups.
_FEWEST_GROUPS = 15
#: Of the columns that are labels today, so many may have been features in release 0.1.0.
_MOST_FORMER_FEATURES = 2


def decisions_of(dataset: Dataset) -> dict[str, Any]:
    """What the reader decided, as JSON can hold it."""
    return {
        "features": list(dataset.X.columns),
        "groups": None if dataset.groups is None else dataset.groups.sort_index().tolist(),
        "order": dataset.y.index.tolist() if dataset.ordered else None,
    }


def as_decided(path: Path, roles: Roles, form: Form, decisions: dict[str, Any]) -> Iterator[Dataset]:
    """The reading that follows `decisions_of` an earlier one, if the table fits them."""
    dataset = _without_structure(path, roles, form)
    features = decisions["features"]
    if former := [name for name in _labels(dataset, roles) if name in features]:
        dataset = _without_structure(path, _with_features(roles, dataset, former), form)
    by_row = filter(None, [decisions["groups"], decisions["order"]])
    if not set(features) <= set(dataset.X) or any(len(each) != len(dataset.y) for each in by_row):
        return
    groups = decisions["groups"] and pd.Series(decisions["groups"], name="group")
    dataset = replace(dataset, X=dataset.X[features], groups=groups)
    if decisions["order"]:
        dataset = in_order(dataset, np.array(decisions["order"]))
    yield dataset


def as_first_released(path: Path, roles: Roles, form: Form) -> Iterator[Dataset]:
    """The readings that release 0.1.0 may have had, the likeliest first. It knew fewer kinds of label."""
    dataset = _without_structure(path, roles, form)
    yield _grouped_as_first_released(dataset, roles)
    narrower = _without_named_subjects(dataset)
    if narrower.X.shape != dataset.X.shape:
        yield _grouped_as_first_released(narrower, roles)
    for count in range(1, _MOST_FORMER_FEATURES + 1):
        for former in combinations(_labels(dataset, roles), count):
            wider = _without_structure(path, _with_features(roles, dataset, list(former)), form)
            yield _grouped_as_first_released(wider, roles)


def _without_structure(path: Path, roles: Roles, form: Form) -> Dataset:
    return read_dataset(path, replace(roles, find_groups=False, order=NO_ORDER, refuse_copies=False), form)


def _without_named_subjects(dataset: Dataset) -> Dataset:
    """Release 0.1.0 took any three words under a name such as `sample` for subjects."""
    texts = dataset.X.select_dtypes(exclude="number")
    names = [name for name in texts if names_people_or_samples(name) and texts[name].nunique() > 2]
    labels = pd.concat([dataset.labels, texts[names]], axis=1)
    return replace(dataset, X=dataset.X.drop(columns=names), labels=labels)


def _labels(dataset: Dataset, roles: Roles) -> list[str]:
    """Those that could be features instead."""
    names = Names(dataset.positions)
    group = None
    if roles.group is not None and (column := names.located(roles.group)) is not None:
        group = names[column]
    if dataset.labels is None:
        return []
    return [name for name in dataset.labels if name != group]


def _with_features(roles: Roles, dataset: Dataset, names: list[str]) -> Roles:
    """`roles`, with these labels of `dataset` as features."""
    cells = pd.DataFrame(dataset.labels)
    numeric = [name for name in names if pd.to_numeric(cells[name].dropna(), errors="coerce").notna().all()]
    categorical = [name for name in names if name not in numeric]
    return replace(roles, numeric=[*roles.numeric, *numeric], categorical=[*roles.categorical, *categorical])


def _grouped_as_first_released(dataset: Dataset, roles: Roles) -> Dataset:
    """By `--group`, or else by the labels that are named like subjects; and by equal inputs."""
    if not roles.find_groups:
        return dataset
    X = dataset.X
    groups = np.arange(len(X))
    if dataset.groups is not None:
        groups = dataset.groups.to_numpy()
    elif dataset.labels is not None:
        for name in filter(names_subjects, dataset.labels):
            groups = joined(groups, numbered(dataset.labels[name]))
    inputs = pd.util.hash_pandas_object(X.replace(-0.0, 0.0), index=False)
    with_equal_inputs = joined(groups, numbered(inputs))
    if group_count(with_equal_inputs) >= min(_FEWEST_GROUPS, group_count(groups)):
        groups = with_equal_inputs
    if dataset.groups is None and group_count(groups) == len(X):
        return dataset
    return replace(dataset, groups=pd.Series(groups, name="group"))
