"""A table of figures as lines of text, as keys of JSON, and as metrics of MLflow."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs.studies.assessment.class_figures import ALL_CLASSES

SELECTED = "selected"
FIGURE_NAMES = {
    "auc": "AUC",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "rmse": "RMSE",
    "bias": "bias",
    "slope": "slope",
    "rpd": "RPD",
    "r2": "pooled R2",
}
_MOST_CLASSES_SHOWN = 8


def figure_lines(table: pd.DataFrame, heading: str = "Figures", positive: Any = None) -> list[str]:
    """A line for each figure with its interval. Any further models of the column `model` stand beside it.

    Of many classes, only the `positive` one is shown alone if there is one.
    """
    if "model" not in table:
        table = table.assign(model=SELECTED)
    own = table[table["model"] == SELECTED]
    if own.empty:
        return []
    rivals = table[table["model"] != SELECTED]
    values = rivals.set_index(["model", "target", "figure"])["value"].to_dict()
    models = list(rivals["model"].unique())
    errors = own[own["figure"] == "rmse"].set_index("target")["value"].to_dict()
    lines = [[_heading(own, heading), "value (95% interval)", *(name.replace("_", " ") for name in models)]]
    for label, each in labelled_rows(own, positive):
        beside = (values.get((model, each.target, each.figure), np.nan) for model in models)
        form = format_of(each.figure, errors.get(each.target, np.nan))
        lines.append([f"  {label}", with_interval(each, form), *(_number(value, form) for value in beside)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def _heading(own: pd.DataFrame, heading: str) -> str:
    if own["target"].nunique() == 1 and "rmse" not in set(own["figure"]):
        return f"{heading}, positive class {own['target'].iloc[0]!r}"
    return heading


def labelled_rows(own: pd.DataFrame, positive: Any) -> list[tuple[str, Any]]:
    """The rows to show, each with its label."""
    targets = list(own["target"].unique())
    if len(targets) == 1:
        return [(FIGURE_NAMES[each.figure], each) for each in own.itertuples()]
    if "rmse" in set(own["figure"]):
        return [(f"{FIGURE_NAMES[each.figure]} of {each.target}", each) for each in own.itertuples()]

    labelled = []
    for each in own.itertuples():
        name = FIGURE_NAMES[each.figure]
        if each.target == ALL_CLASSES:
            if "accuracy" in each.figure:
                labelled.append((name, each))
            elif each.figure != "sensitivity":  # its mean is the balanced accuracy
                labelled.append((f"mean {name} of the classes", each))
        elif positive is not None:
            if each.target == str(positive):
                labelled.append((f"{name}, positive class {each.target!r}", each))
        elif each.figure == "sensitivity" and len(targets) <= 1 + _MOST_CLASSES_SHOWN:
            labelled.append((f"{name} for {each.target!r}", each))
    return labelled


def format_of(figure: str, rmse: float) -> str:
    """The RMSE and the bias have the target's unit. Their decimals show four digits of the RMSE."""
    if figure not in ("rmse", "bias"):
        return "z.2f" if figure == "rpd" else "z.3f"
    if not 1e-3 <= rmse < 1e4:
        return ".4g"
    return f"z.{3 - int(np.floor(np.log10(rmse)))}f"


def with_interval(row: Any, form: str) -> str:
    value, low, high = (_number(each, form) for each in (row.value, row.low, row.high))
    if np.isnan(row.low):
        return value
    return f"{value} ({low} to {high})"


def _number(value: float, form: str) -> str:
    if np.isnan(value):
        return "-"
    return format(value, form if abs(value) < 1e6 else ".4g")


def figure_metrics(figures: pd.DataFrame, positive: Any = None) -> dict[str, float]:
    """The model's own figures, such as "held_out_auc". With several targets, it is "test_rmse.fat".

    Of many classes, they are those of the `positive` one if there is one, and else the means.
    """
    own = figures[figures["model"] == SELECTED]
    shown = [ALL_CLASSES] if positive is None else [ALL_CLASSES, str(positive)]
    metrics = {}
    for _, table in own.groupby("rows"):
        is_shared = table["target"].nunique() > 1
        for each in table.itertuples():
            if not is_shared or each.target in shown:  # a class follows the means, and takes their place
                metrics[f"{each.rows}_{each.figure}"] = each.value
            elif "rmse" in set(table["figure"]):
                metrics[f"{each.rows}_{each.figure}.{each.target}"] = each.value
    return metrics
