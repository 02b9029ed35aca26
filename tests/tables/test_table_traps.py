"""Files that invite a leak, a lost row or a wrong task."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import deap_fs as fs
from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.new_rows import read_new_rows
from deap_fs.tables.settings import Form, Roles

FILE = Path("table.csv")
NUMBERS = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (48, 3)).round(3), columns=["a", "b", "y"])


def read(table, **roles):
    table.to_csv(FILE, index=False)
    return read_dataset(FILE, Roles(target="y", **roles))


@pytest.mark.parametrize("count", [8, 12])
def test_few_patients_stay_together_and_are_no_feature(count):
    dataset = read(NUMBERS.assign(patient=[f"p{row % count}" for row in range(48)]))
    assert list(dataset.X) == ["a", "b"]
    assert dataset.groups.tolist() == [row % count for row in range(48)]


def test_too_few_patients_and_blank_groups_are_refused():
    with pytest.raises(ValueError, match=r"only 4 groups.*--group"):
        read(NUMBERS.assign(patient=np.arange(48) % 4))
    with pytest.raises(ValueError, match="'batch' is empty in 36 rows, first in row 2"):
        read(NUMBERS.assign(batch=[f"b{row}" if row % 4 == 0 else None for row in range(48)]), group="batch")


def test_summaries_are_left_out_but_not_rows_that_only_share_their_names():
    named = NUMBERS.assign(name=[f"n{row}" for row in range(48)])[["name", "a", "b", "y"]]

    def rows_with(*last):
        return len(read(pd.concat([named, pd.DataFrame(last, columns=named.columns)])).X)

    assert rows_with(["Average", *NUMBERS.mean()], ["StDev", *NUMBERS.std()], ["Max", *NUMBERS.max()]) == 48
    assert rows_with([None, *NUMBERS.sum().round(1)]) == 48
    assert rows_with(["Max", 4.1, 2.2, 5.3]) == rows_with(["SD", 4.1, 7.2, 5.3]) == 49


@pytest.mark.parametrize("name", ["Reynolds number", "NO", "age"])
def test_whole_measurements_that_all_differ_are_features(name):
    values = np.random.default_rng(0).choice(np.arange(18, 80), 48, replace=False)
    assert name in read(pd.DataFrame({name: values}).join(NUMBERS)).X


def test_a_doubtful_target_is_pointed_out_or_refused():
    assert "give --missing -999" in " ".join(read(NUMBERS.assign(y=[-999, -999, *NUMBERS["y"][2:]])).notes)
    with pytest.raises(ValueError, match="amounts with a unit"):
        read(NUMBERS.assign(y=[f"{5 + row % 10} kg" for row in range(48)]))
    with pytest.raises(ValueError, match="'accuracy' is for classes"):
        fs.FeatureSubset(Ridge(), NUMBERS[["a", "b"]], NUMBERS["y"], scoring="accuracy")


def test_an_empty_row_among_new_rows_is_pointed_out():
    FILE.write_text("a,b\n1.5,2\n,\n3.5,4\n")
    assert "Empty rows get no answer" in " ".join(read_new_rows(FILE, Form(), ["a", "b"], {}, []).notes)
