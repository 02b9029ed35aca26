"""`--predictions`: the held-out predictions, beside the columns that tell the file's rows apart."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.cli.reading import form_of, roles_of
from deap_fs.cli.writing import Columns
from deap_fs.studies.assessment.result import Assessment
from deap_fs.tables.dataset import Dataset
from deap_fs.tables.new_rows import LabelledRows, read_labelled_rows


def prediction_columns(
    assessment: Assessment, dataset: Dataset, places: Array, test: LabelledRows | None
) -> Columns:
    """The held-out rows and then the test rows, each in the order of their file and counted from 1."""
    assert assessment.predictions is not None
    held_out = assessment.predictions.sort_values("row", kind="stable")
    identifying = [pd.DataFrame(dataset.labels, index=dataset.X.index).loc[held_out["row"]]]
    tables = {"held_out": held_out.assign(row=places[held_out["row"]], fold=held_out["fold"] + 1)}
    if test is not None and assessment.test_predictions is not None:
        identifying.append(test.labels)
        tables["test"] = assessment.test_predictions
    table = pd.concat(tables, names=["set"]).reset_index("set")
    table["row"] += 1
    labels = pd.concat(identifying).rename(columns=lambda name: f"{name} (file)" if name in table else name)
    return [(str(name), column.tolist()) for name, column in (*labels.items(), *table.items())]


def places_in_file(file: Path, dataset: Dataset, given: dict[str, Any]) -> Array:
    """The place of each row of `dataset` among all the rows of the file, also those without a target."""
    with suppress(ValueError):  # labels that go by position cannot be joined again, and leave no row out
        places = read_labelled_rows(file, form_of(given), dataset, roles_of(given).labels).X.index
        if len(places) == len(dataset.X):
            return np.asarray(places)
    return np.arange(len(dataset.X))
