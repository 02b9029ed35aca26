"""How the table reader groups and orders ordinary data sets, and which known replicates it recovers."""

import tempfile
from pathlib import Path

import pandas as pd
from common import arguments, print_table
from sklearn import datasets
from sklearn.metrics.cluster import pair_confusion_matrix

from deap_fs.tables.dataset import read_dataset
from deap_fs.tables.settings import Roles

BUNDLED = ("iris", "wine", "breast_cancer", "digits", "diabetes", "linnerud")


def bundled_files(folder):
    for name in BUNDLED:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        path = folder / f"{name}.csv"
        X.assign(target=pd.DataFrame(y).iloc[:, 0]).to_csv(path, index=False)
        yield path


def decisions(path, known_folder):
    name = path.name.split(".")[0]
    row = dict.fromkeys(
        ("set", "rows", "equal rows", "validation", "groups", "known groups", "known pairs kept"), ""
    )
    try:
        dataset = read_dataset(path, Roles())
    except ValueError as error:
        return row | {"set": name, "validation": f"stops: {error}"}
    rows = len(dataset.X)
    groups = range(rows) if dataset.groups is None else dataset.groups.sort_index()
    row |= {"set": name, "rows": rows, "equal rows": dataset.X.duplicated().sum(), "validation": "shuffled"}
    if dataset.groups is not None:
        row |= {"validation": "grouped", "groups": dataset.groups.nunique()}
    if dataset.ordered:
        row["validation"] = "ordered"
    if (known_file := known_folder / f"{name}.csv").exists():
        known = pd.read_csv(known_file).iloc[:, -1]
        divided, kept = pair_confusion_matrix(known, groups)[1]
        row |= {"known groups": known.nunique(), "known pairs kept": f"{kept / (kept + divided):.0%}"}
    return row


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        paths = [*sorted(data.glob("*.csv.gz")), *bundled_files(Path(scratch))]
        print_table(decisions(path, data / "groups") for path in paths)
