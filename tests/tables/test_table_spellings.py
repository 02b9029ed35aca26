"""Headers, separators, numbers, labels and missing cells as people write them."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from deap_fs.tables.cells import NUMBER, classify
from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.new_rows import description, read_new_rows
from deap_fs.tables.settings import Form, Roles
from deap_fs.tables.table import Table

FILE = Path("t.csv")
ROWS = 60
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 3)).round(4), columns=list("aby"))


def save(rows, delimiter=","):
    if isinstance(rows, pd.DataFrame):
        rows = [list(rows), *rows.astype(object).to_numpy()]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    FILE.write_text(text.getvalue(), encoding="utf-8", newline="")


def read(rows, delimiter=",", form=None, **roles):
    save(rows, delimiter)
    return read_dataset(FILE, Roles(**roles), form)


def beside_noise(**columns):
    return pd.DataFrame({name: np.resize(cells, ROWS) for name, cells in columns.items()}).join(NOISE)


def new_rows(dataset, rows, delimiter=","):
    save(rows, delimiter)
    return read_new_rows(FILE, Form(), list(dataset.X), description(dataset), ()).X


SPELLINGS = [
    lambda x: f"{x:.2f}",
    lambda x: f"{x:,.2f}".replace("-", "−"),
    lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}",
    lambda x: f"US$ {x:.2f}",
    lambda x: f"(£{-x:,.2f})" if x < 0 else f"£{x:,.2f}",
    lambda x: f"({-x:,.2f})" if x < 0 else f"{x:,.2f} ",
    lambda x: f"{x:,.2f}\xa0€".translate(str.maketrans(",.", ".,")),
    lambda x: f"{abs(x):,.2f}{'-' * (x < 0)}".translate(str.maketrans(",.", "\u202f,")),
    lambda x: f"CHF {x:,.2f}".replace(",", "'"),
    lambda x: f"{x:.2f} kg",
    lambda x: f"{x:.2f}%",
    lambda x: f"{x:.8E}".replace("E", "D"),
]


@pytest.mark.parametrize("seed", range(30))
def test_a_table_saved_in_many_ways_reads_like_the_clean_one(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=(rng.integers(30, 70), rng.choice([4, 7, 200]))) * 2000).round(2)
    values[:, 1:][rng.random(values[:, 1:].shape) < 0.04] = np.nan
    spellings = rng.choice(SPELLINGS, values.shape[1])
    spellings[:2] = rng.choice(SPELLINGS[:8], 2)
    mark = rng.choice(["", "", ".", "#DIV/0!", "#WERT!", "n.a.", "None", "--", "NA"])
    names = ["sample name", *(f"x {place}" for place in range(values.shape[1]))]
    rows = [
        [
            f"my sample {row}",
            *(mark if x != x else spell(x) for spell, x in zip(spellings, own.tolist(), strict=True)),
        ]
        for row, own in enumerate(values)
    ]
    if seed % 2:
        for row in rows:
            while not row[-1]:
                row.pop()
    for extra, chance in ((["# checked by Kim"], 0.3), (names, 0.2)):
        if rng.random() < chance:
            rows.insert(rng.integers(3, len(rows)), extra)
    numbers = range(1, len(names) + 1)
    tops = [[names], [numbers, names], [names, numbers], [["# made on 3 May"], ["# a", "b"], names]]
    save([*tops[rng.integers(4)], *rows], rng.choice([",", ";", "\t", "|"]))
    table = Table(FILE, Form())
    assert list(table.names.values()) == names
    np.testing.assert_array_equal(table.numbers(list(range(1, len(names)))), values)


def test_any_text_is_a_number_only_with_its_own_digits():
    rng = np.random.default_rng(0)
    texts = [
        "".join(rng.choice(list("0123456789" * 2 + ".,-−+()$€% '#\xa0²"), rng.integers(9)))
        for _ in range(20_000)
    ]
    kinds, values = classify(pa.array(texts))
    assert np.array_equal(kinds >= NUMBER, np.isfinite(values))
    for text, value in zip(np.compress(kinds >= NUMBER, texts), values[kinds >= NUMBER], strict=True):
        assert "".join(filter(str.isdigit, text)).strip("0") == f"{abs(value):.8f}".replace(".", "").strip(
            "0"
        )


def test_mangled_text_gives_a_table_or_a_message_of_ours():
    rng = np.random.default_rng(0)
    table = beside_noise(c=["$1.50", "(2.00)", "."], d=["NA", "EU"])[:12]
    save([["# note"], [1, 2, 3, 4, 5], list(table), *table.to_numpy(), ["Total", "", *NOISE[:12].sum()]])
    whole = FILE.read_bytes()
    messages = []
    for _ in range(150):
        data = bytearray(whole[: rng.integers(1, 2 * len(whole))])
        for place in rng.integers(len(data), size=rng.integers(12)):
            data[place] = rng.choice(list(b',;\n"#-$%e9 \0\xff'))
        FILE.write_bytes(data)
        try:
            read_dataset(FILE)
        except ValueError as error:
            messages.append(str(error))
    assert 0 < len(messages) < 150
    assert [text for text in messages if not re.search(r"t\.csv|--[a-z]+|Mend it", text)] == []


@pytest.mark.parametrize("corner", ["", "cm-1"])
def test_a_second_axis_is_no_sample(corner):
    axis = np.arange(900, 940, 2)
    spectra = np.random.default_rng(0).random((ROWS, 21)).round(4)
    rows = [
        ["id", *axis, "fat"],
        [corner, *(1e7 / axis).round(1), ""],
        *([f"s{n}", *own] for n, own in enumerate(spectra)),
    ]
    for top in ([], [range(22)]):
        dataset = read([*top, *rows])
        assert (list(dataset.X), len(dataset.X)) == (list(map(str, axis)), ROWS)
        assert len(new_rows(dataset, rows[:5])) == 3


def test_a_first_row_that_happens_to_rise_is_data():
    spectra = np.random.default_rng(0).random((ROWS, 10)).round(4)
    spectra[0].sort()
    for names in (range(900, 910), "abcdefghij"):
        dataset = read([["", *names], *([f"s{n}", *own] for n, own in enumerate(spectra))])
        assert (dataset.y.name, len(dataset.y)) == (str(names[-1]), ROWS)


def test_codes_do_not_settle_the_decimal_mark_and_the_model_remembers_it():
    rows = [["n", "code", "y"], *([f"4.{327 + 7 * n}", f"1.{n % 3 + 1}", "pq"[n % 2]] for n in range(ROWS))]
    with pytest.raises(ValueError, match=r"'4\.327'.*--decimal"):
        read(rows, ";")
    dataset = read(rows, ";", Form(decimal=","))
    assert dataset.X.iloc[0].tolist() == new_rows(dataset, rows[:3], ";").iloc[0].tolist() == [4327, "1.1"]
    assert new_rows(dataset, [["n", "code"], ["4327.25", "1.1"]])["n"][0] == 4327.25
    with pytest.raises(ValueError, match="--decimal"):
        new_rows(dataset, rows[:3])


def test_thousands_among_smaller_whole_numbers_are_never_decimals():
    with pytest.raises(ValueError, match="--decimal"):
        read(beside_noise(c=["4.327", "850", "12.040"]))


def test_units_must_agree():
    with pytest.raises(ValueError, match=r"different units: '\$', '€'"):
        read(beside_noise(c=["$1.50", "€2.50"]))
    dataset = read(beside_noise(c=["45%", "7.5%"]))
    assert new_rows(dataset, [["c", "a", "b"], [45, 1, 2], [3, 1, 2]])["c"].tolist() == [45, 3]
    with pytest.raises(ValueError, match="had % in the model's table"):
        new_rows(dataset, [["c", "a", "b"], [0.45, 1, 2]])
    with pytest.raises(ValueError, match="'a' has k in"):
        new_rows(dataset, [["c", "a", "b"], [45, "1k", 2]])
    with pytest.raises(ValueError, match="dash among amounts"):
        read(beside_noise(c=["$1.50", "$2.50", "-"]))


@pytest.mark.parametrize(
    "labels",
    [
        ["1.1", "1.10", "1.2"],
        ["NA", "EU", "AS"],
        ["+", "-"],
        ["None", "Mild"],
        ["01", "02", "10"],
        ["TRUE", "FALSE"],
    ],
    ids=str,
)
def test_classes_stay_as_typed(labels):
    dataset = read(NOISE.assign(y=np.resize(labels, ROWS)))
    assert (dataset.task, dataset.y.tolist()) == ("classification", np.resize(labels, ROWS).tolist())


def test_labels_that_look_equal_are_one_class():
    assert set(read(NOISE.assign(y=["a b", "a\xa0b", "c", "c\u200b"] * 15)).y) == {"a b", "c"}


def test_a_rare_na_among_classes_is_settled_by_the_file_or_asked_about():
    table = NOISE.assign(y=["NA", "NA", *["yes", "no"] * 29])
    with pytest.raises(ValueError, match=r"--missing 'NA'.*--categorical"):
        read(table)
    assert len(read(table, categorical=["y"]).y) == ROWS
    assert len(read(table, form=Form(missing=["NA"])).y) == ROWS - 2
    assert len(read(table.assign(a=[*table["a"][1:], "NA"])).y) == ROWS - 2


def test_new_rows_keep_the_kinds_of_the_columns():
    dataset = read(beside_noise(c=["NA", "EU"], d=["1.10", "x", "y"]))
    assert new_rows(dataset, [["c", "d", "a", "b"], ["NA", "1.10", 1, 2]]).iloc[0].tolist() == [
        "NA",
        "1.10",
        1,
        2,
    ]


def test_a_run_of_whole_numbers_that_goes_with_the_target_is_asked_about():
    table = beside_noise(temperature=range(20, 80))
    assert "temperature" in read(table).X
    table["y"] += table["temperature"] / 10
    with pytest.raises(ValueError, match=r"'temperature' may number the rows.*--drop.*--numeric"):
        read(table)
    assert "temperature" in read(table, numeric=["temperature"]).X


@pytest.mark.parametrize("mean", [0.5, 1, 2, 4, 8])
def test_counts_are_never_classes(mean):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)).round(4), columns=["a", "b"])
    for seed in range(3):
        table["y"] = np.random.default_rng(seed).poisson(mean, 200)
        if table["y"].nunique() > 5:
            assert read(table).task == "regression"
        else:
            with pytest.raises(ValueError, match="--task"):
                read(table)
