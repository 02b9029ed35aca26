"""What the reader decides: the header, numbers, identifiers, the target, the task and the groups."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.new_rows import description, read_new_rows
from deap_fs.tables.settings import NO_HEADER, Form, Roles

ROWS = 60


def read(content, form=None, **roles):
    text = content if isinstance(content, str) else content.to_csv(index=False)
    Path("t.csv").write_text(text, encoding="utf-8")
    return read_dataset(Path("t.csv"), Roles(**roles), form)


def table(**columns):
    """The `columns`, before two features and a target."""
    values = np.random.default_rng(0).normal(size=(ROWS, 3)).round(4)
    return pd.DataFrame(columns | dict(zip("aby", values.T, strict=True)))


def body(width=3):
    return pd.DataFrame(np.random.default_rng(0).random((ROWS, width)).round(4)).to_csv(
        index=False, header=False
    )


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Trial 7\nOperator,Kim\n\na,b,c,y\n", "a b c"),
        ("Inputs,,,Output\na,b,c,y\n", "a b c"),
        ("in,in,in,out\na,b,c,y\n", "a b c"),
        ("a,b,c,y\nmm,kg,s,%\n", "a b c"),
        ("# a,b,c,y\n", "a b c"),
        ("900,902,904,octane\n", "900 902 904"),
        ("904.5,902,900,880\n", "904.5 902 900"),
        ("0,1,2,3\n", "0 1 2"),
        ("a,900,7,y\n", "a 900 7"),
    ],
)
def test_the_header_is_found(top, names):
    dataset = read(top + body(4))
    assert (list(dataset.X), len(dataset.X)) == (names.split(), ROWS)


def test_a_long_rising_header_is_an_axis_even_within_the_range_of_the_data():
    assert list(read(",".join(f"0.{n}" for n in range(1, 10)) + "\n" + body(9)).X)[:2] == ["0.1", "0.2"]


@pytest.mark.parametrize("first", ["0.5,oops,0.25,0.5\n", "700,100,900,300\n"])
def test_a_first_row_that_may_be_names_or_data_is_asked_about(first):
    with pytest.raises(ValueError, match=r"Row 1 has numbers.*--header 1 .* --header none"):
        read(first + body(4))
    assert len(read(first + body(4), Form(header=1)).X) == ROWS
    assert len(read(first + body(4), Form(header=NO_HEADER, missing=["oops"])).X) == ROWS + 1


def test_the_numbers_that_pandas_gives_columns_are_a_header():
    assert read("0,1,2,3\n" + "0.5,red,round,p\n1.5,blue,flat,q\n" * 4).X.shape == (8, 3)


def test_a_table_of_words_may_have_a_header_or_none():
    rows = "red,round,yes\nblue,flat,no\nred,flat,no\n" * 4
    assert read(rows).X.shape == read("colour,shape,ripe\n" + rows).X.shape == (12, 2)


def test_r_gives_its_row_names_no_heading():
    rows = "".join(f'"{row * 7}" {line}\n' for row, line in enumerate(body().replace(",", " ").splitlines()))
    dataset = read('"a" "b" "y"\n' + rows)
    assert (list(dataset.X), dataset.y.name) == (["a", "b"], "y")


def test_totals_and_footnotes_are_left_out():
    frame = table().abs()
    sums = ",".join(map(str, frame.sum()))
    assert len(read(frame.to_csv(index=False) + f"{sums}\nSource: ours\n").X) == ROWS
    stale = table(id=range(ROWS)).to_csv(index=False) + "Mean,9,9,9\n"
    with pytest.raises(ValueError, match=r"Row 62 .*--skip-rows 62 .*--keep-rows 62"):
        read(stale)
    assert len(read(stale, Form(skip_rows=[62])).X) == ROWS


def test_columns_that_share_a_name_are_told_apart():
    dataset = read("a,a,a #1,y\n" + body(4))
    assert list(dataset.X) == ["a #2", "a #3", "a #1"]


@pytest.mark.parametrize(
    ("first", "other", "value"),
    [("1.234", "0.5", 1.234), ("1.234", "0,5", 1234), ("1,234", "0,5", 1.234), ("1,234", "0.5", 1234)],
)
def test_the_file_or_an_option_settles_the_decimal_mark(first, other, value):
    def text(other):
        return "a;b;y\n" + f"{first};{other};p\n7;3;q\n" * 3

    assert read(text(other)).X["a"][0] == value
    with pytest.raises(ValueError, match=f"row 2 has '{first}'.*--decimal"):
        read(text("4"))
    assert read(text("4"), Form(decimal=other[1])).X["a"][0] == value


def test_two_decimal_marks_in_a_column_are_refused():
    with pytest.raises(ValueError, match=r"row 4 has '2\.5', whose decimal mark"):
        read("a;y\n0,5;p\n1,5;q\n2.5;p\n")


@pytest.mark.parametrize(
    "values",
    [
        ["<0.01" if n % 3 else n / 61 + 0.5 for n in range(ROWS)],
        ["2", "3", "4", "5more"] * 15,
    ],
)
def test_amounts_with_words_never_become_categories_unasked(values):
    with pytest.raises(ValueError, match=r"'c' must hold numbers, but row \d+ .*--categorical"):
        read(table(c=values))
    assert set(read(table(c=values), categorical=["c"]).X["c"]) == set(map(str, values))


def test_a_code_for_no_value_is_matched_as_a_word_or_a_number():
    dataset = read(table(c=["-999.0", "n.d.", "1.5"] * 20), Form(missing=["-999", "n.d."]))
    assert dataset.X["c"].isna().tolist() == [True, True, False] * 20


def test_a_likely_code_for_no_value_is_pointed_out():
    assert any("--missing -999" in note for note in read(table(c=[-999, 3, 4] * 20)).notes)
    assert not any("--missing" in note for note in read(table(c=[-9, -8, 4] * 20)).notes)


@pytest.mark.parametrize("first", ["r0,oops,0.5", "r0,oops,red"])
def test_a_stray_word_in_the_first_row_does_not_make_it_the_header(first):
    rest = "".join(f"r{row},0.{row},{first.split(',')[2]}\n" for row in range(1, 9))
    with pytest.raises(ValueError, match="row 2 has 'oops'"):
        read(f",a,b\n{first}\n{rest}", target="a")


SHUFFLED = np.random.default_rng(1).permutation(ROWS)


@pytest.mark.parametrize(
    "column",
    [
        {"n": range(1, ROWS + 1)},
        {"n": SHUFFLED + 1000},
        {"n": np.arange(ROWS) * 3 // 2},
        {"PatientID": SHUFFLED**2},
        {"Sample code number": SHUFFLED.clip(2) ** 3},
        {"Unnamed: 0": SHUFFLED * 7},
        {"": SHUFFLED * 7},
        {"who": [f"S{n}" for n in SHUFFLED.clip(3)]},
        {"when": ["31/01/2024", "1 Feb 2024", "2024-02-02T10:00:00Z"] * 20},
        {"when": ["18.00.00", "9:30"] * 30},
        {"Date": 45_000 + SHUFFLED // 2},
        {"nothing": np.nan},
    ],
    ids=lambda column: next(iter(column)),
)
def test_identifiers_dates_and_empty_columns_are_no_features(column):
    dataset = read(table(**column))
    assert list(dataset.X) == ["a", "b"]
    assert any(note.startswith("Left out as") for note in dataset.notes)


@pytest.mark.parametrize(
    "column",
    [
        {"population": SHUFFLED**4},
        {"refractive index": SHUFFLED / 7},
        {"acid": SHUFFLED * 7},
        {"store_id": SHUFFLED % 3},
        {"size": ["D30", "D50", "2", "none"] * 15},
        {"wet": ["TRUE", "false"] * 30},
    ],
    ids=lambda column: next(iter(column)),
)
def test_measurements_that_resemble_them_are_features(column):
    assert list(read(table(**column)).X) == [*column, "a", "b"]


def test_columns_go_by_name_in_any_case_by_position_and_by_range():
    frame = table(n=range(ROWS), **{"p,q": SHUFFLED / 3, "r": SHUFFLED / 7})
    assert {read(frame, target=text).y.name for text in ("B", "5", "-2")} == {"b"}
    assert list(read(frame, drop=["p,q"], numeric=["n"]).X) == ["n", "r", "a", "b"]
    assert list(read(frame, drop=["2:r,B"]).X) == ["a"]
    assert read(frame, drop=["y"]).y.name == "b"


@pytest.mark.parametrize(
    ("frame", "roles", "message"),
    [
        (table(), {"target": "9"}, "no column '9'"),
        (table(A=1.5, AA=1.5, Aa=2.5), {"target": "aa"}, "may be 'AA', 'Aa'"),
        (table(), {"target": "y", "drop": ["y"]}, "also given to --drop"),
        (table(), {"drop": ["a"], "numeric": ["a"]}, "both --drop and --numeric"),
        (table(), {"drop": ["a,b"]}, "no column left"),
        (table().assign(y=1), {}, "only one value"),
        (table().assign(id=range(ROWS)), {}, "holds identifiers.*--target"),
        (table().assign(y=["a", "b"] * 30), {"task": "regression"}, "row 2 has 'a'"),
        (table().assign(y=[3, 5, 6, 8] * 15), {}, "--task classification or --task regression"),
        (
            "nm,s1,s2\n" + "".join(f"{n},0.5,0.{n}\n" for n in range(900, 920)) + "fat,1,2\n",
            {},
            "--transpose",
        ),
    ],
)
def test_what_cannot_be_settled_is_refused_with_its_cause(frame, roles, message):
    with pytest.raises(ValueError, match=message):
        read(frame, **roles)


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("y", [1, 2, 3, 6], "classification"),
        ("class", [3, 5, 6, 80], "classification"),
        ("count", [0, 1, 2, 3], "regression"),
        ("y", range(20, 80, 4), "regression"),
    ],
)
def test_the_task_of_whole_numbers_is_said_and_can_be_changed(name, values, task):
    frame = table().drop(columns="y").assign(**{name: np.resize(values, ROWS)})
    dataset, other = read(frame), ({"classification", "regression"} - {task}).pop()
    assert (dataset.task, dataset.y.tolist()) == (task, frame[name].tolist())
    assert any(f"--task {other}" in note for note in dataset.notes)
    assert read(frame, task=other).task == other


def test_rows_without_a_target_are_left_out_and_counted():
    dataset = read(table(c=["p", "q", "r"] * 20).assign(y=["u", "v", "", "v", "u", "?"] * 10))
    assert dataset.X["c"].tolist() == ["p", "q"] * 20
    assert "Left out 20 rows without a target." in dataset.notes


def test_equal_inputs_and_equal_subjects_share_a_group():
    frame = table(c=["p", None] * 30)
    assert read(frame).groups is None
    frame.loc[[7, 9], ["a", "b"]] = [0.0, np.nan], [-0.0, np.nan]
    assert read(frame).groups.duplicated(keep=False).to_numpy().nonzero()[0].tolist() == [7, 9]
    assert read(frame, find_groups=False).groups is None
    frame.insert(0, "patient", np.arange(ROWS) // 2)
    for dataset in read(frame), read(frame, group="patient"):
        assert (dataset.groups.nunique(), dataset.groups[6:10].nunique(), list(dataset.X)) == (
            29,
            1,
            list("cab"),
        )


def test_inputs_with_few_patterns_are_not_grouped():
    dataset = read(table().assign(a=[0, 1] * 30, b=[0, 1, 1] * 20))
    assert dataset.groups is None
    assert "no replicates" in dataset.notes[-1]


def test_new_rows_without_a_header_may_lack_the_target_wherever_it_stood():
    dataset = read(body(4), target="1")
    for width in (4, 3):
        Path("new.csv").write_text(",".join(["0.4", "0.3", "0.2", "0.1"][-width:]))
        rows = read_new_rows(Path("new.csv"), Form(), ["column 2", "column 4"], description(dataset), ())
        assert rows.X.to_numpy().tolist() == [[0.3, 0.1]]
    Path("new.csv").write_text("0.5,0.25\n")
    with pytest.raises(ValueError, match="must have the 4 columns"):
        read_new_rows(Path("new.csv"), Form(), ["column 2"], description(dataset), ())


@pytest.mark.parametrize(
    ("text", "names", "values"),
    [
        ("900,902\n0.5,0.25\n", ["902", "900"], [[0.25, 0.5]]),
        ("900\n0.5\n", ["900"], [[0.5]]),
        ("Dry mass\n0.5\n1\n2\n", ["dry mass"], [[0.5], [1], [2]]),
        ("id,c,a\nS1,red,2\n", ["a"], [[2]]),
    ],
)
def test_a_few_new_rows_are_found_by_the_names_of_the_model(text, names, values):
    Path("new.csv").write_text(text)
    assert read_new_rows(Path("new.csv"), Form(), names, {}, ()).X.to_numpy().tolist() == values
