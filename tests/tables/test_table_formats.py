"""A table gives the same reading however it is saved, and damage never changes it in silence."""

import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_fs._utils import limits
from deap_fs.tables import delimited
from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.settings import Form, Roles

WORDS = ["Zürich", "São Paulo", "none", "a, b", "x;y", '5" disc', "O'Neil", "Na"]


def random_table(rng, plain=False):
    """Features and a target as `read_dataset` should give them. `plain` text has no spaces or marks."""
    rows, columns = int(rng.integers(12, 40)), {}
    for place in range(rng.integers(2, 7)):
        kind = rng.choice(["real", "whole", "large", "text"]) if place else "real"
        values = {
            "real": (rng.normal(size=rows) * 10.0 ** rng.integers(0, 3)).round(rng.choice([2, 4])),
            "whole": rng.integers(-9, 9, rows).astype(float),
            "large": rng.uniform(0, 1e7, rows).round(1),
            "text": rng.choice(["red", "none", "grün"] if plain else WORDS, rows).astype(object),
        }[kind]
        if place and rng.random() < 0.3:
            values[rng.integers(rows, size=2)] = np.nan
        columns[f"{kind}_{'µé'[place % 2]}{place}"] = pd.Series(values, dtype=values.dtype)
    y = rng.normal(size=rows).round(2) if rng.random() < 0.5 else np.resize(["yes", "no"], rows)
    return pd.DataFrame(columns).assign(y=y)


def cells(table, decimal=".", thousands="", missing=""):
    def spelled(value):
        if isinstance(value, str) or np.isnan(value):
            return value if isinstance(value, str) else missing
        return f"{value:,}".removesuffix(".0").translate({ord(","): thousands, ord("."): decimal})

    return [list(table), *([spelled(value) for value in row] for row in table.itertuples(index=False))]


def as_text(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def assert_reads_as(path, table, names=True, **form):
    dataset = read_dataset(Path(path), form=Form(**form))
    read = dataset.X.assign(**{str(dataset.y.name): dataset.y})
    read = read if names else read.set_axis(table.columns, axis=1)
    pd.testing.assert_frame_equal(read.astype(object), table.astype(object), check_exact=True)


@pytest.mark.parametrize("seed", range(100))
def test_text_as_people_save_it_reads_like_the_clean_table(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    delimiter = pick(",", ";", "\t", "|", " ")
    table, is_spaced = random_table(rng, plain=delimiter == " "), delimiter == " "
    decimal = "." if delimiter in ", " else pick(".", ",")
    thousands = "" if is_spaced else pick("", "", "\xa0", {".": ",", ",": "."}[decimal])
    rows = cells(table, decimal, thousands, pick("?", "NA", "NaN", "?" if is_spaced else ""))
    has_header, width = pick(True, True, False), len(rows[0])
    rows = rows if has_header else rows[1:]
    if not is_spaced and pick(True, False):
        rows = [[*row, "", ""] for row in rows] + [[""] * (width + 2)] * 2
    if pick(True, False):
        rows.insert(rng.integers(2, len(rows)), [])
    if has_header and pick(True, False):
        rows = [["Trial of 3 May"], [], *rows]
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    text = as_text(rows, delimiter, lineterminator=pick("\n", "\r\n", "\r"), quoting=quoting)
    data = text.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    path = Path(pick("t.csv", "t.TXT", "t.data", "t.tsv.gz"))
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    assert_reads_as(path, table, names=has_header)


@pytest.mark.parametrize("seed", range(8))
def test_typed_formats_read_like_the_clean_table(seed):
    table = random_table(np.random.default_rng(seed), plain=True)
    table.to_parquet("t.parquet")
    table.to_excel("t.xlsx", index=False, startrow=seed % 3, startcol=seed % 2)
    kinds = {
        name: "numeric" if column.dtype == float else "{" + ",".join(column.dropna().unique()) + "}"
        for name, column in table.items()
    }
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    data = as_text(cells(table, missing="?")[1:])
    Path("t.arff").write_text(f"% a remark\n@relation t\n{head}@data\n{data}", encoding="utf-8")
    for path in ("t.parquet", "t.xlsx", "t.arff"):
        assert_reads_as(path, table)


@pytest.mark.parametrize("seed", range(8))
def test_a_table_stored_in_columns_reads_like_the_clean_table(seed):
    table = random_table(np.random.default_rng(seed))
    rows = [["Title"], *zip(*cells(table), strict=True)]
    Path("t.csv").write_text(as_text(rows), encoding="utf-8", newline="")
    assert_reads_as("t.csv", table, transpose=True)


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_row_is_reported_by_its_number(seed):
    rng = np.random.default_rng(seed)
    rows = cells(random_table(rng), missing="NA")
    row = int(rng.integers(1, len(rows)))
    if seed % 3:
        rows[row][0] = rng.choice(["oops", "<0.1", "1.2.3", "12 kg", "inf", "1e", "10²"])
    else:
        rows[row] = [*rows[row], "7"]
    Path("t.csv").write_text(as_text(rows), encoding="utf-8", newline="")
    with pytest.raises(ValueError, match=rf"[rR]ow {row + 1} has"):
        read_dataset(Path("t.csv"))


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.xlsx", "t.parquet", "t.arff"])
def test_any_bytes_give_a_table_or_a_message(name):
    rng, path = np.random.default_rng(0), Path(name)
    table = random_table(rng, plain=True)
    if name == "t.arff":
        path.write_text("@relation t\n@attribute a numeric\n@attribute y {p,q}\n@data\n" + "1.5,p\n2,q\n" * 9)
    else:
        {".xlsx": table.to_excel, ".parquet": table.to_parquet}.get(path.suffix, table.to_csv)(path)
    whole, refused = path.read_bytes(), 0
    for trial in range(60):
        data = bytearray(whole[: rng.integers(len(whole))] if trial % 2 else whole)
        for place in rng.integers(max(len(data), 1), size=0 if trial % 2 else 3):
            data[place] = rng.integers(256)
        path.write_bytes(data)
        try:
            assert len(read_dataset(path).X)
        except (ValueError, OSError):
            refused += 1
    assert refused


def test_the_sheet_is_the_only_table_or_the_one_with_the_target_or_asked_for():
    table = random_table(np.random.default_rng(0))
    notes = pd.DataFrame({"column": ["a", "b", "y"], "meaning": ["first", "second", "last"]})

    def write(**sheets):
        with pd.ExcelWriter("t.xlsx") as book:
            for name, sheet in sheets.items():
                sheet.to_excel(book, sheet_name=name, index=False)

    write(Notes=notes, Data=table, Blank=pd.DataFrame())
    assert_reads_as("t.xlsx", table)
    write(Notes=notes, May=table[:10].rename(columns={"y": "z"}), June=table)
    with pytest.raises(ValueError, match=r"'May', 'June'\. Choose one with --sheet"):
        read_dataset(Path("t.xlsx"))
    assert len(read_dataset(Path("t.xlsx"), Roles(target="Z")).X) == 10
    assert_reads_as("t.xlsx", table, sheet="june")
    assert_reads_as("t.xlsx", table, sheet="3")
    with pytest.raises(ValueError, match="no sheet 'July', only 'Notes'"):
        read_dataset(Path("t.xlsx"), form=Form(sheet="July"))


def test_what_a_format_declares_is_believed():
    table = pd.DataFrame(
        {"x": np.arange(1001, 1013) / 1000, "site": pd.Categorical(["1", "2", "7"] * 4), "y": [0, 1] * 6},
        index=list("abcdefghijkl"),
    )
    table.to_parquet("t.parquet")
    table.to_excel("t.xlsx")
    dataset = read_dataset(Path("t.parquet"))
    assert dataset.X.to_dict("list") == table[["x", "site"]].to_dict("list")
    assert read_dataset(Path("t.xlsx")).X["x"].tolist() == table["x"].tolist()
    with pytest.raises(ValueError, match="--sheet has no effect"):
        read_dataset(Path("t.parquet"), form=Form(sheet="1"))


def test_spaces_between_decimal_commas_are_read_or_asked_about():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)).round(4))
    table.to_csv("t.txt", sep=" ", decimal=",", header=False, index=False)
    assert_reads_as("t.txt", table, names=False, delimiter=" ")
    with pytest.raises(ValueError, match="--delimiter"):
        read_dataset(Path("t.txt"), Roles(task="regression"), Form(delimiter=","))


def test_another_code_page_is_named_by_an_option():
    Path("t.csv").write_bytes(("długość;y\n" + "0,5;a\n2,5;b\n" * 3).encode("cp1250"))
    assert "--charset" in read_dataset(Path("t.csv")).notes[0]
    assert list(read_dataset(Path("t.csv"), form=Form(charset="cp1250")).X) == ["długość"]
    with pytest.raises(ValueError, match="--charset"):
        read_dataset(Path("t.csv"), form=Form(charset="utf-8"))


def test_a_file_past_the_limit_is_refused_from_its_start(monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 1000)
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 400)
    Path("t.csv").write_text("1,2,3,4,5\n" * 20_000)
    pd.DataFrame(np.ones((300, 5)), columns=list("abcde")).to_parquet("t.parquet")
    monkeypatch.delattr(delimited, "_batches")
    for path in ("t.csv", "t.parquet"):
        with pytest.raises(ValueError, match="past the limit of 1,000"):
            read_dataset(Path(path))
