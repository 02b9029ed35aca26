"""Seeded tables with a known structure, and what the reader makes of them."""

from pathlib import Path

import numpy as np
import pandas as pd

from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.settings import Roles


def read(table, **roles):
    table.to_csv("t.csv", index=False)
    return read_dataset(Path("t.csv"), Roles(**roles))


def features(values):
    return pd.DataFrame(np.round(values, 4)).add_prefix("x")


def walks(rows):
    return features(np.random.default_rng(0).normal(size=(rows, 6)).cumsum(axis=0))


def shuffled(table):
    """The index still gives each row's first place."""
    return table.sample(frac=1, random_state=0)


def subjects(sizes, width=12, signature=1.0, noise=1.0, seed=0):
    """A table with one random class a subject; each row's subject; and its number within the subject."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(len(sizes)), sizes)
    values = signature * rng.normal(size=(len(sizes), width))[subject]
    table = features(values + noise * rng.normal(size=values.shape))
    table["y"] = rng.permutation(np.resize(["sick", "well"], len(sizes)))[subject]
    return table, subject, np.concatenate([np.arange(size) for size in sizes])


def with_first(table, name, values):
    return pd.concat([pd.Series(list(values), name=name), table], axis=1)


def same_groups(found, expected):
    return (
        found is not None
        and pd.factorize(found)[0].tolist() == pd.factorize(np.asarray(expected))[0].tolist()
    )
