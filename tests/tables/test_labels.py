"""Labels in a second file or sheet."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.settings import NO_HEADER, Form, Labels, Roles

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(24, 3)).round(2), columns=list("abc"))
IDS = [f"s{row}" for row in range(24)]
CLASSES = list(RNG.permutation(["ill", "well"] * 12))
AMOUNTS = list(RNG.normal(size=24).round(2))
LABELS = pd.DataFrame({"key": IDS, "class": CLASSES})
SHUFFLED = LABELS.sample(frac=1, random_state=0)


def read(labels, table=X, target=None, group=None, **given):
    table.to_csv("x.csv", index=False)
    if isinstance(labels, pd.DataFrame):
        labels = labels.to_csv(index=False)
    Path("y.csv").write_text(labels)
    roles = Roles(target, group=group, labels=Labels(Path("y.csv"), **given))
    return read_dataset(Path("x.csv"), roles)


def lines(*values):
    return "\n".join(map(str, values)) + "\n"


def assert_data(dataset, y=CLASSES):
    assert dataset.X.to_numpy().tolist() == X.to_numpy().tolist()
    assert dataset.y.tolist() == y


PHRASES = [f"Iris {each}" for each in CLASSES]
UNEVEN = [each.replace("ill", "very ill") for each in CLASSES]


@pytest.mark.parametrize(
    ("text", "y"),
    [
        (lines("class", *CLASSES), CLASSES),
        (lines(*CLASSES), CLASSES),
        (lines(*AMOUNTS), AMOUNTS),
        (lines("a", *AMOUNTS), AMOUNTS),
        (lines(*PHRASES), PHRASES),
        (lines("code", *["1.1", "1.10", "2.1"] * 8), ["1.1", "1.10", "2.1"] * 8),
        (lines("region", *["NA", "EU", "AS"] * 8), ["NA", "EU", "AS"] * 8),
        (lines("price", *(f"${each + 9:.2f}" for each in AMOUNTS)), list(np.round(np.add(AMOUNTS, 9), 2))),
        (lines("class", *PHRASES), PHRASES),
        (lines("the class", *UNEVEN), UNEVEN),
        (",".join(CLASSES), CLASSES),
        (" ".join(map(str, AMOUNTS)), AMOUNTS),
        (pd.Series(CLASSES, name="y").to_csv(), CLASSES),
        (pd.Series(AMOUNTS, name="y").to_csv(sep=";", decimal=","), AMOUNTS),
        (LABELS.to_csv(index=False), CLASSES),
    ],
    ids=range(15),
)
def test_labels_by_order(text, y):
    assert_data(read(text), y)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("name", ["key", "Probe"])
@pytest.mark.parametrize("ids", [IDS, list(RNG.permutation(900)[:24] + 1000)], ids=["text", "numbers"])
def test_labels_by_id(ids, name, header):
    labels = LABELS.assign(key=ids).loc[SHUFFLED.index]
    assert_data(read(labels.to_csv(index=False, header=header), X.assign(**{name: ids})))


def test_replicates_share_a_label_and_spare_or_repeated_labels_do_no_harm():
    table = X.assign(key=np.repeat(IDS[:12], 2))
    dataset = read(pd.concat([SHUFFLED, SHUFFLED[:3]]), table)
    assert_data(dataset, list(np.repeat(CLASSES[:12], 2)))
    assert dataset.groups.nunique() == 12


def test_further_columns_of_the_labels_are_no_features():
    labels = LABELS.assign(fat=AMOUNTS, batch=np.arange(24) // 3).loc[SHUFFLED.index]
    with pytest.raises(ValueError, match=r"'class', 'fat', 'batch'.*--target"):
        read(labels, X.assign(key=IDS))
    dataset = read(labels, X.assign(key=IDS), "fat", "batch")
    assert_data(dataset, AMOUNTS)
    assert dataset.groups.nunique() == 8


@pytest.mark.parametrize(
    ("labels", "message", "given", "y"),
    [
        (
            lines("odd", *CLASSES[1:]),
            "--labels-header none if 'odd'",
            {"header": NO_HEADER},
            ["odd", *CLASSES[1:]],
        ),
        (lines("y", *AMOUNTS, 77), "--labels-skip-rows", {"skip_rows": [26]}, AMOUNTS),
        (lines(0, *AMOUNTS), "25 labels.*24 rows.*--labels-header 1", {"header": 1}, AMOUNTS),
        (LABELS.assign(key=LABELS["key"] + ".txt"), "none of the ids.*--labels-id", {"id": "none"}, CLASSES),
        (
            LABELS.assign(key=LABELS["key"] + "x").set_axis(["id", "y"], axis=1),
            "--labels-id",
            {"id": "none"},
            CLASSES,
        ),
        (
            LABELS[:-1],
            "no label for 1 row.*row 25 has 's23'.*--skip-unl",
            {"skip_unlabelled": True},
            CLASSES[:-1],
        ),
    ],
    ids=range(6),
)
def test_an_option_settles_what_is_unclear(labels, message, given, y):
    with pytest.raises(ValueError, match=message):
        read(labels, X.assign(key=IDS))
    assert read(labels, X.assign(key=IDS), **given).y.tolist() == y


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (lines(*CLASSES[:20]), "20 labels, but the table has 24 rows"),
        (LABELS.to_csv(index=False) + "s3,other\n", "different labels for the same 'key': 's3'"),
        (pd.Series(CLASSES, name="y")[SHUFFLED.index].to_csv(), "has ids in.*--labels-id"),
        ("", "--labels.*empty"),
    ],
    ids=range(4),
)
def test_labels_that_do_not_fit_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        read(labels, X.assign(key=IDS))


def test_an_empty_line_is_a_row_without_a_label():
    dataset = read(lines("y", *CLASSES[:5], "", *CLASSES[6:]))
    assert dataset.X["a"].tolist() == X["a"].drop(5).tolist()
    assert dataset.y.tolist() == CLASSES[:5] + CLASSES[6:]


@pytest.mark.parametrize(
    "labels",
    [Labels(Path("Classes")), Labels(Path("t.xlsx")), Labels(Path("t.xlsx"), sheet="1")],
    ids=range(3),
)
def test_labels_in_a_second_sheet(labels):
    with pd.ExcelWriter("t.xlsx") as book:
        SHUFFLED.to_excel(book, sheet_name="classes", index=False)
        X.assign(key=IDS).to_excel(book, sheet_name="data", index=False)
    assert_data(read_dataset(Path("t.xlsx"), Roles(labels=labels)))


def test_labels_for_samples_in_columns():
    X.set_axis(IDS).T.to_csv("x.csv")
    SHUFFLED.to_csv("y.csv", index=False)
    assert_data(read_dataset(Path("x.csv"), Roles(labels=Labels(Path("y.csv"))), Form(transpose=True)))


def test_no_row_gets_the_label_of_another():
    rng = np.random.default_rng(0)
    answered = 0
    for _ in range(40):
        ids = [IDS, np.arange(24), rng.permutation(5000)[:24]][rng.integers(3)]
        labels = pd.DataFrame({rng.choice(["key", "id", "Nr"]): ids, "y": AMOUNTS})
        labels = labels.iloc[
            np.r_[rng.permutation(24)[rng.integers(2) :], rng.integers(24, size=rng.integers(2))]
        ]
        text = labels.iloc[:, :: rng.choice([1, -1])].to_csv(index=False, header=rng.random() < 0.7)
        try:
            dataset = read(text, X.assign(key=ids))
        except ValueError:
            continue
        assert_data(dataset, AMOUNTS)
        answered += 1
    assert answered > 10
