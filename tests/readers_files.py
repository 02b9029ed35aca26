"""Small generated tables that stand in for the files which the manual expects its reader to have."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

import deap_fs as fs

ROWS = 80


def measurements(columns=8, seed=0):
    values = np.random.default_rng(seed).normal(size=(ROWS, columns))
    return pd.DataFrame(values.round(4)).add_prefix("x")


def signal(table):
    return table["x0"] - table["x1"] + np.random.default_rng(1).normal(0, 0.5, len(table))


def classes(target="target", labels=("mine", "rock"), columns=8):
    table = measurements(columns)
    return table.assign(**{target: np.where(signal(table) > 0, *labels)})


def quantities(target):
    table = measurements()
    return table.assign(**{target: (20 + signal(table)).round(4)})


def new_rows():
    return measurements(seed=2).assign(id=[f"new-{row}" for row in range(ROWS)])


def spectra():
    X, y, _ = fs.load_tecator()
    return X.join(y).drop_duplicates().head(ROWS)


def meat():
    table = spectra()
    noise = np.random.default_rng(0).normal(size=(2, ROWS))
    water = 77 - 0.8 * table["fat"] + noise[0]
    protein = 21 - 0.2 * table["fat"] + noise[1]
    return table.join([water.rename("water"), protein.rename("protein")])


def patients():
    return classes("diagnosis", ("ill", "healthy")).assign(id=[f"patient-{row}" for row in range(ROWS)])


def scans():
    return classes().assign(file=[f"mouse{row // 4}_scan{row % 4}.txt" for row in range(ROWS)])


#: What each file holds, by its name without the extension.
TABLES = {
    "concrete": lambda: quantities("strength").rename(columns={"x7": "batch"}),
    "diagnoses": lambda: patients()[["id", "diagnosis"]].sample(frac=1, random_state=0),
    "expression": lambda: patients().drop(columns="diagnosis"),
    "meat": meat,
    "new": new_rows,
    "nose": lambda: classes(columns=24),
    "panel": lambda: classes("diagnosis", ("cancer", "healthy")),
    "patients": patients,
    "scans": scans,
    "sonar": classes,
    "spectra": spectra,
    "yacht": lambda: quantities("resistance"),
}


def provide_files(example):
    """Write each of the tables that the example names, unless an earlier example has made the file."""
    for name in re.findall(r"[\w-]+\.csv(?:\.gz)?", example):
        make = TABLES.get(name.partition(".")[0])
        if make and not Path(name).exists():
            make().to_csv(name, index=False)
