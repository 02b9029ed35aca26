"""MATLAB files, LIBSVM text and ARFF."""

import bz2
import gzip
import lzma
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.settings import Form, Labels, Roles
from deap_fs.tables.table import Table

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 6)).round(3) * (RNG.random((30, 6)) < 0.8)
Y = RNG.permutation(np.arange(30) % 3 + 1)
CLASSES = np.array(["ill", "healthy", "não"], dtype=object)[Y - 1]
NAMES = np.array(list("abcdef"), dtype=object)
AXIS = np.arange(900, 912, 2)


def read(name, form=None, **roles):
    return read_dataset(Path(name), Roles(find_groups=False, **roles), form)


def assert_data(dataset, y=Y):
    assert dataset.X.to_numpy().tolist() == X.tolist()
    assert dataset.y.tolist() == list(y)


@pytest.mark.parametrize(
    ("variables", "y"),
    [
        ({"X": X, "Y": Y[:, None].astype(np.uint8)}, Y),
        ({"fea": X, "gnd": Y, "version": 2, "about": "faces"}, Y),
        ({"data": X.T, "labels": Y}, Y),
        ({"X": sparse.csc_array(X), "Y": sparse.csc_array(Y[:, None] * 1.0)}, Y),
        ({"X": X.astype(np.float32), "y": Y}, Y),
        ({"X": X, "species": CLASSES}, CLASSES),
        ({"X": X, "species": CLASSES.astype(str)}, CLASSES),
        ({"X": X, "Y": Y.astype(object)}, Y),
        ({"set": {"data": X, "target": Y}}, Y),
        ({"inputs": X.T, "targets": np.eye(3)[Y - 1].T}, Y),
        ({"M": np.c_[X, Y]}, Y),
        ({"X": X, "Y": Y, "fold": Y[::-1], "sample": [f"s{row}" for row in range(30)]}, Y),
    ],
)
def test_matlab_variables_make_one_table(variables, y):
    savemat("t.mat", variables, do_compression=True)
    assert_data(read("t.mat"), y)


@pytest.mark.parametrize("matrix", [X, X.T])
@pytest.mark.parametrize("names", [NAMES, AXIS])
def test_a_vector_names_the_columns(matrix, names):
    savemat("t.mat", {"spectra": matrix, "header": names, "octane": Y})
    dataset = read("t.mat")
    assert_data(dataset)
    assert list(dataset.X) == list(map(str, names))


@pytest.mark.parametrize(
    ("variables", "message", "form", "roles"),
    [
        ({"Xa": X, "Ya": Y, "Xb": X[:9], "Yb": Y[:9]}, "several matrices.*--sheet", Form(sheet="xa"), {}),
        ({"X": X, "fat": Y, "water": Y[::-1]}, "'fat' .30., 'water' .30.*--target", None, {"target": "fat"}),
        ({"X": X, "Y": np.c_[Y[::-1], Y]}, "'Y 1', 'Y 2'.*--target", None, {"target": "Y 2"}),
        (
            {"X": X.T, "nm": AXIS},
            "unclear what to predict.*--labels",
            None,
            {"labels": Labels(Path("y.mat"))},
        ),
    ],
)
def test_an_option_settles_an_unclear_matlab_file(variables, message, form, roles):
    savemat("t.mat", variables)
    savemat("y.mat", {"y": Y})
    with pytest.raises(ValueError, match=message):
        read("t.mat")
    assert_data(read("t.mat", form, **roles))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": X, "Y": Y[1:]}, "'Y' has 29 values, but 'X' has 30 samples"),
        ({"X": X, "gnd": Y[1:]}, "unclear what to predict"),
        ({"X": X, "species": CLASSES[1:]}, "unclear what to predict"),
        ({"X": X * 1j}, "no matrix of numbers"),
        ({"X": np.ones((3, 3, 3))}, "three dimensions"),
        ({"X": sparse.eye_array(9000, format="csc"), "Y": np.arange(9000) % 2}, "With all its zeros"),
    ],
)
def test_a_matlab_file_without_a_table_is_refused(variables, message):
    savemat("t.mat", variables)
    with pytest.raises(ValueError, match=message):
        read("t.mat")


def test_matlab_of_every_version_and_as_text(monkeypatch):
    savemat("old.mat", {"X": X, "Y": Y * 1.0}, format="4")
    np.savetxt("text.mat", np.c_[X, Y])
    with h5py.File("new.mat", "w", userblock_size=512) as file:
        for name, values in {"X": X.T, "Y": Y[None] * 1.0}.items():
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_("double")
    with Path("new.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    Path("new.mat.gz").write_bytes(gzip.compress(Path("new.mat").read_bytes()))
    for name in ("old.mat", "text.mat", "new.mat", "new.mat.gz"):
        assert_data(read(name))
    monkeypatch.setitem(sys.modules, "pymatreader", None)
    with pytest.raises(ModuleNotFoundError, match=r"\[matlab\]"):
        read("new.mat")


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a1a", bytes),
        ("t.csv", lambda data: data.replace(b"\n", b" # a remark\r\n")),
        ("t.txt", lambda data: data.decode().replace(" ", "\t").encode("utf-16")),
        ("t.svm.gz", gzip.compress),
        ("t.bz2", bz2.compress),
        ("t.xz", lzma.compress),
    ],
)
def test_libsvm_text_under_any_name(name, saved, zero_based):
    dump_svmlight_file(X, Y, "plain", zero_based=zero_based, comment="a table", query_id=np.arange(30) // 5)
    Path(name).write_bytes(saved(Path("plain").read_bytes()))
    dataset = read(name, group="qid")
    assert_data(dataset)
    assert dataset.groups.nunique() == 6
    assert_data(read(name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1:1 900000000:1\n0 2:1\n", "2 rows × 900,000,000 features"),
        ("1 1:1 99999999999:1\n0 2:1\n", "breaks that format"),
        ("1 2:1 1:1\n0 2:1\n", "sorted and unique"),
        ("cat 1:1\ndog 2:1\n", "breaks that format"),
        ("1,2 1:1\n0 2:1\n", "several labels"),
        ("1 qid:1 1:1\n0 2:1\n", "only some of its rows have a qid"),
    ],
)
def test_faulty_libsvm_text_is_refused(text, message):
    Path("t").write_text(text)
    with pytest.raises(ValueError, match=message):
        read("t")


@pytest.mark.parametrize(
    "row", ["1.5,{0},2024-01-0{0} 12:3{0}", "{0} 12:3{0} 7", "{0},1:3{0},7", "1:0{0}\t{0}\t7"]
)
def test_times_are_no_libsvm_text(row):
    Path("t").write_text("\n".join(map(row.format, range(1, 10))))
    assert "label" not in Table(Path("t"), Form()).names.values()


WEKA = r"""% A remark
@RELATION	'a table' % of everything

@attribute	count	integer [0,9]
@ATTRIBUTE 'größe in \'cm\'' REAL % a remark
@attribute day date "dd/MM/yyyy HH:mm"
@attribute note string
@attribute kind{ NA, 'a, b',
   "é"}
@data
0.7, 1.234, '02/01/2024 10:00', '50% {off}', NA % a remark
  % another
3	?	?	"it's"	'a, b',
{1 -2e3, 2 "13/01/2024 00:00", 3 x}, {2}
9,4,'01/02/2024 23:59',C\d,é
"""


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_arff_as_weka_reads_it(charset):
    Path("t.arff").write_text(WEKA, charset, newline="\r\n")
    table = Table(Path("t.arff"), Form())
    assert list(table.names.values()) == ["count", "größe in 'cm'", "day", "note", "kind"]
    np.testing.assert_equal(table.numbers([0, 1]), [[0.7, 1.234], [3, np.nan], [0, -2000], [9, 4]])
    days = pd.to_datetime(table.text(2)).dropna().dt.strftime("%b %d").tolist()
    assert days == ["Jan 02", "Jan 13", "Feb 01"]
    assert table.text(3).tolist() == ["50% {off}", "it's", "x", r"C\d"]
    assert table.text(4).tolist() == ["NA", "a, b", "NA", "é"]
    assert "weights" in " ".join(table.notes)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("9,4,", "9,", "line 15 does not have one value for each"),
        ("9,4,", "9,x,", "line 15 has a word"),
        ("d,é", "d,e", "line 15 has a value that its attribute does not declare"),
        ("C\\d", "it's", "line 15 has a stray quotation mark"),
        ("01/02/2024", "31/02/2024", "row 4 has '31/02/2024 23:59'"),
        ("note string", "note relational", "line 7 has an attribute of the type 'relational'"),
    ],
)
def test_faulty_arff_is_refused_with_its_line(old, new, message):
    Path("t.arff").write_text(WEKA.replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=message):
        read("t.arff")


def test_arff_names_its_extra(monkeypatch):
    Path("t.arff").write_text(WEKA, "utf-8")
    monkeypatch.setitem(sys.modules, "arff", None)
    with pytest.raises(ModuleNotFoundError, match=r"\[arff\]"):
        read("t.arff")


@pytest.mark.parametrize(
    ("name", "text"),
    [("t.arff", WEKA), ("t", "+1 qid:1 1:0.5 3:1 # a\n-1 qid:2 2:1e3\n" * 3)],
    ids=["arff", "libsvm"],
)
def test_changed_text_is_read_or_refused(name, text):
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        characters = list(text)
        for place in rng.integers(len(text), size=rng.integers(1, 4)):
            characters[place] = rng.choice(["", *"{}'\"%,:#\\ \n?-90yMé\0", "\\u", "{}"])
        Path(name).write_text("".join(characters), "utf-8")
        try:
            Table(Path(name), Form())
        except ValueError as error:
            refused += 1
            message = str(error)
            assert name in message or "--" in message
    assert 0 < refused < 300


def test_any_matlab_variables_are_read_or_refused():
    rng = np.random.default_rng(0)
    shapes = [(), (0,), (1,), (6,), (30,), (30, 6), (6, 30), (6, 6), (30, 2), (2, 2, 2)]
    kinds = [float, bool, np.int16, str, object, complex]
    refused = 0
    for _ in range(200):
        variables = {
            name: np.asarray(rng.integers(0, 40, shapes[rng.integers(10)])).astype(kinds[rng.integers(6)])
            for name in rng.choice(["X", "Y", "a", "b"], rng.integers(1, 4))
        }
        savemat("t.mat", variables)
        try:
            Table(Path("t.mat"), Form(model_columns=["column 1", "column 2"] * rng.integers(2)))
        except ValueError as error:
            refused += 1
            message = str(error)
            assert "t.mat" in message or "--" in message
    assert 0 < refused < 200
