"""A test file is read as its training table was."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.new_rows import read_labelled_rows
from deap_fs.tables.settings import Form, Labels, Roles

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)).round(4), columns=["a", "b", "fat", "oil"])
TABLE.insert(0, "id", [f"s{row // 2}_{row % 2}" for row in range(40)])
TRAIN = Path("train.csv")
TEST = Path("test.csv")


def test_several_targets_groups_and_identifiers():
    TABLE[:30].to_csv(TRAIN, index=False)
    new = TABLE[30:].reset_index(drop=True)
    new.loc[0, "oil"] = -999
    new.iloc[:, ::-1].to_csv(TEST, index=False, sep=";", decimal=",")
    form = Form(missing=["-999"], skip_rows=[3])
    roles = Roles("fat", other_targets=["oil"], group="id", group_pattern="^[^_]+")
    rows = read_labelled_rows(TEST, form, read_dataset(TRAIN, roles, form))
    pd.testing.assert_frame_equal(rows.X.join(rows.targets), new.iloc[1:, 1:])
    assert rows.groups.tolist() == [0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert rows.labels["id"].tolist() == new["id"][1:].tolist()


@pytest.mark.parametrize(
    ("classes", "cells", "expected"),
    [
        ([0, 1], ["1.0", "0", "2"], [1, 0, 2]),
        (["01", "02"], ["1", "2", "02"], ["01", "02", "02"]),
        (["TRUE", "FALSE"], ["true", "False", "TRUE"], ["TRUE", "FALSE", "TRUE"]),
        (["NA", "EU"], ["NA", "EU", "EU"], ["NA", "EU", "EU"]),
    ],
)
def test_classes_are_those_of_the_training_table(classes, cells, expected):
    TABLE[["a", "b"]].assign(y=classes * 20).to_csv(TRAIN, index=False)
    TABLE[["a", "b"]][:3].assign(y=cells).to_csv(TEST, index=False)
    dataset = read_dataset(TRAIN)
    targets = read_labelled_rows(TEST, Form(), dataset).targets
    assert targets.tolist() == expected
    assert targets.dtype.kind == dataset.y.dtype.kind


def test_labels_serve_the_test_file_by_ids_but_never_by_order():
    TABLE[["id", "a", "b"]][:20].to_csv(TRAIN, index=False)
    TABLE[["id", "a", "b"]][20:].to_csv(TEST, index=False)
    TABLE[["id", "fat"]][::-1].to_csv("labels.csv", index=False)
    labels = Labels(Path("labels.csv"))
    dataset = read_dataset(TRAIN, Roles(labels=labels))
    assert read_labelled_rows(TEST, Form(), dataset, labels).targets.tolist() == TABLE["fat"][20:].tolist()

    TABLE[["fat"]][:20].to_csv("labels.csv", index=False)
    with pytest.raises(ValueError, match="needs a column 'fat'"):
        read_labelled_rows(TEST, Form(), dataset, labels)


def test_a_file_without_a_header_has_its_target_in_the_same_place():
    TABLE.iloc[:30, 1:].to_csv(TRAIN, index=False, header=False)
    TABLE.iloc[30:, 1:].to_csv(TEST, index=False, header=False)
    dataset = read_dataset(TRAIN, Roles("1"))
    assert read_labelled_rows(TEST, Form(), dataset).targets.tolist() == TABLE["a"][30:].tolist()
    TABLE.iloc[30:, 2:].to_csv(TEST, index=False, header=False)
    with pytest.raises(ValueError, match="lacks the target"):
        read_labelled_rows(TEST, Form(), dataset)
