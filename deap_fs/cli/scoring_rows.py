"""How `predict` scores a file that has the target. It is imported only when that command runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from deap_fs._utils.arrays import Array
from deap_fs._utils.text import counted
from deap_fs.cli.reading import labels_of
from deap_fs.tables.new_columns import columns_in
from deap_fs.tables.new_targets import groups_in, targets_at, targets_from
from deap_fs.tables.table import Table
from deap_fs.tables.wording import listed

#: Each of these options asks for a score, so that its lack is an error and not a note.
_ASKING = ("targets", "labels", "positive", "group")


@dataclass(frozen=True)
class Truth:
    """The targets of the rows that have them, and what the figures must know of those rows."""

    targets: pd.DataFrame
    is_scored: Array
    groups: Array | None
    has_classes: bool
    positive: Any
    ordered: bool


@dataclass(frozen=True)
class Score:
    lines: list[str]
    #: The keys of `--json`.
    facts: dict[str, Any]


def truth_of(
    table: Table, model: Any, notes: dict[str, Any], given: dict[str, Any], tell: Callable[..., None]
) -> Truth | None:
    """None if the table has no target. Unless a score was asked for, a faulty target costs no prediction."""
    is_asked = any(given[name] for name in _ASKING)
    labels_of(given)  # it refuses an option of --labels alone
    earlier = set(table.notes)
    try:
        truth = _truth(table, model, notes, given)
    except ValueError as error:
        if is_asked:
            raise
        tell(f"The rows are not scored. {error}")
        return None
    if truth is None and is_asked:
        raise ValueError(
            f"{table.path} has no values of the target, so it cannot be scored. "
            "Name their column with --target, or their file with --labels."
        )
    tell(*(note for note in table.notes if note not in earlier))
    return truth


def _truth(table: Table, model: Any, notes: dict[str, Any], given: dict[str, Any]) -> Truth | None:
    known = notes.get("table", {})
    classes = model.classes_ if is_classifier(model) else None
    table, targets = _targets(table, known, given, classes)
    if targets is None or not (is_scored := targets.notna().all(axis=1).to_numpy()).any():
        return None
    if not (is_regressor(model) or (classes is not None and targets.shape[1] == 1)):
        raise ValueError("Only a regressor, or a classifier with one class for each row, can be scored.")
    if given["group"] is not None:
        name = table.names[table.find(given["group"])]
        if name != known.get("group"):
            known = {"group": name}
    groups = groups_in(table, known, is_scored, table.notes)
    positive = _positive(given["positive"] or notes.get("positive"), classes)
    scored = targets[is_scored].infer_objects()
    return Truth(scored, is_scored, groups, classes is not None, positive, known.get("ordered", False))


def _targets(
    table: Table, known: dict[str, Any], given: dict[str, Any], classes: Any
) -> tuple[Table, pd.DataFrame | None]:
    """With the table, which `--labels` widens."""
    if classes is not None and np.ndim(classes[0]):  # several labels a row
        classes = None
    own = known.get("targets", [known["target"]] if "target" in known else [])
    if labels := labels_of(given):
        return targets_from(table, labels, given["targets"] or own or ["target"], known, classes)
    if given["targets"]:
        places = table.find_all(given["targets"])
        if own and len(places) != len(own):
            raise ValueError(f"--target must name a column for each of {listed(own)}, in that order.")
        columns = dict(zip(own or [table.names[place] for place in places], places, strict=True))
    else:
        columns = columns_in(table, own, known)
    if not columns:
        return table, None
    if lacking := [name for name in own if name not in columns]:
        raise ValueError(f"{table.path} lacks the target {listed(lacking)}.")
    return table, targets_at(table, columns, known, classes)


def _positive(text: str | None, classes: Any) -> Any:
    if classes is None:
        if text is not None:
            raise ValueError("--positive needs classes, but the model predicts a continuous target.")
        return None
    from deap_fs.studies.assessment.figures import default_positive
    from deap_fs.validation.positive_class import label_named

    if text is None:  # by the model's classes, since the file may lack one of them
        return default_positive(np.asarray(classes).tolist())
    return label_named(text, np.asarray(classes), "--positive")


def score_of(truth: Truth, predicted: list[Array], of_classes: dict[str, Array]) -> Score:
    """`predicted` has a column for each target, and `of_classes` the probabilities or the scores."""
    from deap_fs.studies.assessment.figures import figure_lines, figures_of

    names = list(truth.targets)
    if len(names) != len(predicted):
        raise ValueError(f"--target must name {counted(len(predicted), 'column')}, one for each output.")
    columns = {}
    for name, values in zip(names, predicted, strict=True):
        suffix = f"_{name}" if len(names) > 1 else ""
        columns[f"observed{suffix}"] = truth.targets[name].to_numpy()
        columns[f"predicted{suffix}"] = values[truth.is_scored]
    columns |= {heading: values[truth.is_scored] for heading, values in of_classes.items()}
    figures = figures_of(
        pd.DataFrame(columns),
        truth.positive,
        truth.groups,
        has_classes=truth.has_classes,
        ordered=truth.ordered,
        target=names[0],
    )
    heading = f"Scored {counted(len(truth.targets), 'row')}"
    if truth.groups is not None:
        heading += f" in {counted(truth.groups.max() + 1, 'group')}"
    lines = figure_lines(figures, heading, truth.positive)
    if unscored := len(truth.is_scored) - len(truth.targets):
        lines.append(f"Predicted, but did not score, {counted(unscored, 'row')} without a target.")
    facts = {
        "n_scored": len(truth.targets),
        "positive": truth.positive,
        "figures": figures.to_dict("records"),
    }
    return Score(lines, facts)
