"""The figures of the model beside those of its baselines, as tables of a page."""

from typing import Any

import pandas as pd

from deap_fs.plots.page import Table
from deap_fs.studies.assessment.class_figures import ALL_CLASSES
from deap_fs.studies.assessment.figure_text import (
    FIGURE_NAMES,
    SELECTED,
    format_of,
    labelled_rows,
    with_interval,
)

ROWS = {"held_out": "held-out rows", "test": "external test set"}


def figure_tables(figures: pd.DataFrame, positive: Any, scoring: str) -> list[Table]:
    """One for the held-out rows and one for the test set. With many classes, each has a table of those."""
    tables = []
    for rows, table in figures.groupby("rows", sort=False):
        own = table[table["model"] == SELECTED]
        if scoring == "accuracy":  # the findings have it, as a mean of the folds
            own = own[own["figure"] != "accuracy"]
        if own.empty:
            continue
        note = "Each figure has its 95% interval in brackets."
        if positive is not None:
            note += f" The positive class is {str(positive)!r}."
        frame = _beside_baselines(table, labelled_rows(own, positive))
        tables.append(Table(f"Figures on the {ROWS[str(rows)]}", frame, note))
        if ALL_CLASSES in set(own["target"]):
            title = f"Each class against the others, on the {ROWS[str(rows)]}"
            tables.append(Table(title, _by_class(own[own["target"] != ALL_CLASSES]), note, folded=True))
    return tables


def _beside_baselines(table: pd.DataFrame, shown: list[tuple[str, Any]]) -> pd.DataFrame:
    own = table[table["model"] == SELECTED]
    errors = own[own["figure"] == "rmse"].set_index("target")["value"].to_dict()
    texts = {(each.model, each.target, each.figure): _text(each, errors) for each in table.itertuples()}
    columns = {"figure": [label.replace("pooled R2", "pooled R²", 1) for label, _ in shown]}
    for model in table["model"].unique():
        heading = "this model" if model == SELECTED else model.replace("_", " ")
        columns[heading] = [texts.get((model, each.target, each.figure), "–") for _, each in shown]
    return pd.DataFrame(columns)


def _text(row: Any, errors: dict[Any, float]) -> str:
    """`errors` has the model's RMSE for each target, which decides the number of decimals."""
    text = with_interval(row, format_of(row.figure, errors.get(row.target, float("nan"))))
    return text.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")


def _by_class(own: pd.DataFrame) -> pd.DataFrame:
    rows: dict[Any, dict[str, Any]] = {}
    for each in own.itertuples():
        row = rows.setdefault(each.target, {"class": each.target})
        row[FIGURE_NAMES[str(each.figure)]] = _text(each, {})
    return pd.DataFrame(list(rows.values()))
