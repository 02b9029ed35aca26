"""The curves of a classifier. scikit-learn is imported late, since other pictures are drawn without it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from deap_fs._utils.arrays import Array
from deap_fs.plots import style
from deap_fs.plots.held_out import PROBABILITY, Detection, answers_of, detections_of, suffixes, weights_of

if TYPE_CHECKING:
    import pandas as pd

#: With more classes, only the weakest have a colour and a name.
MOST_COLOURED = 8
WEAKEST = 3
_ROWS_PER_BIN = 20
_MOST_BINS = 10
_POINTS_OF_MEAN = 1001
_LIMITS = (-0.02, 1.02)


class _Curve(NamedTuple):
    name: str
    x: Array
    y: Array
    area: float


def plot_roc(predictions: "pd.DataFrame", ax: Axes, positive: object = None) -> Axes:
    """Draw the ROC curve of two classes, or that of each of many classes against the others.

    With a column `fold`, it draws the mean of the curves of the folds that have both classes, since the
    scores of different models may not be comparable. Its area is then the AUC of `Assessment.figures`.

    Parameters
    ----------
    predictions : DataFrame
        As `Assessment.predictions`: with the columns `observed` and `predicted`, and `probability_<class>` or
        `score_<class>` for each class. For two classes, one column `score` is enough, which rises with the
        second class in sorted order. A column `weight` weights the rows.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    positive : label, optional
        The one class to draw. By default it is the second of two classes, or each of more.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame(dict(observed=[0, 0, 1, 1], predicted=[0, 1, 0, 1], score=[-2, 1, -1, 3]))
    >>> ax = fs.plots.roc(rows, fs.plots.new_axes())
    >>> ax.get_legend().get_texts()[0].get_text()
    'class 1 (AUC 0.750)'
    """
    answers = answers_of(predictions)
    folds = list(answers.groupby("fold").indices.values()) if "fold" in answers else []
    curves = [_roc_of(each, folds, weights_of(answers)) for each in detections_of(answers, positive)]
    _draw_curves(ax, curves, "AUC", "default")
    ax.plot([0, 1], [0, 1], **style.REFERENCE)
    return style.dress(ax, "false positive rate (1 − specificity)", "sensitivity", grid="xy")


def _roc_of(detection: Detection, folds: list[Array], weights: Array | None) -> _Curve:
    from sklearn.metrics import auc, roc_curve

    is_member = detection.is_member
    if weights is None:
        weights = np.ones(len(is_member))
    counted = [rows[weights[rows] > 0] for rows in folds]
    mixed = [rows for rows in counted if 0 < is_member[rows].sum() < len(rows)] or [np.arange(len(is_member))]
    curves = [
        roc_curve(is_member[rows], detection.scores[rows], sample_weight=weights[rows])[:2] for rows in mixed
    ]
    area = float(np.mean([auc(*curve) for curve in curves]))
    if len(curves) == 1:
        false_rate, true_rate = curves[0]
        return _Curve(detection.name, false_rate, true_rate, area)
    grid = np.linspace(0, 1, _POINTS_OF_MEAN)
    mean = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
    return _Curve(detection.name, np.r_[0, grid], np.r_[0, mean], area)


def plot_precision_recall(predictions: "pd.DataFrame", ax: Axes, positive: object = None) -> Axes:
    """Draw precision against recall, and give the average precision (AP).

    Parameters
    ----------
    predictions : DataFrame
        The same table as for `roc`. The rows of all the folds are pooled.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    positive : label, optional
        The one class to draw. By default it is the second of two classes, or each of more.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame(dict(observed=[0, 0, 1, 1], predicted=[0, 1, 0, 1], score=[-2, 1, -1, 3]))
    >>> ax = fs.plots.precision_recall(rows, fs.plots.new_axes())
    """
    from sklearn.metrics import precision_recall_curve

    answers = answers_of(predictions)
    weights = weights_of(answers)
    detections = detections_of(answers, positive)
    curves = []
    for each in detections:
        precision, recall, _ = precision_recall_curve(
            each.is_member, each.scores, sample_weight=weights, drop_intermediate=True
        )
        area = -np.diff(recall) @ precision[:-1]
        curves.append(_Curve(each.name, recall, precision, area))
    _draw_curves(ax, curves, "AP", "steps-post")
    if len(detections) == 1:
        ax.axhline(np.average(detections[0].is_member, weights=weights), **style.REFERENCE)
    return style.dress(ax, "recall (sensitivity)", "precision", grid="xy")


def _draw_curves(ax: Axes, curves: list[_Curve], area_name: str, drawstyle: str) -> None:
    coloured = curves
    others = []
    if len(curves) > MOST_COLOURED:
        by_area = sorted(curves, key=lambda curve: curve.area)
        coloured = by_area[:WEAKEST]
        others = by_area[WEAKEST:]
    lines = []
    names = []
    for number, curve in enumerate(coloured):
        look = {"color": style.colour(number), "linestyle": style.dashes(number), "drawstyle": drawstyle}
        lines += ax.plot(curve.x, curve.y, linewidth=1.8, zorder=3, **look)  # type: ignore[arg-type]
        names.append(f"{_class_name(curve.name)} ({area_name} {curve.area:.3f})")
    for curve in others:
        (grey,) = ax.plot(curve.x, curve.y, color=style.MUTED, alpha=0.35, linewidth=0.8, drawstyle=drawstyle)
    if others:
        lines.append(grey)
        names.append(f"{len(others)} others ({area_name} {others[0].area:.3f} to {others[-1].area:.3f})")
    style.add_legend(ax, lines, names, width=48)
    ax.set(xlim=_LIMITS, ylim=_LIMITS)


def _class_name(name: str) -> str:
    """A short label, such as "1", needs the word "class" to be understood."""
    if len(name) < 4:
        return f"class {name}"
    return style.fitted(name, 32)


def plot_calibration(predictions: "pd.DataFrame", ax: Axes, positive: object = None) -> Axes:
    """Draw how often a class occurs against its predicted probability, in bins with equally many rows.

    With more than two classes and no `positive`, it draws how often the most probable class is right.

    Parameters
    ----------
    predictions : DataFrame
        As `Assessment.predictions`: with the columns `observed` and `predicted`, and `probability_<class>`
        for each class. Every row counts equally.
    ax : matplotlib.axes.Axes
        The axes to draw on.
    positive : label, optional
        The class to draw. For two classes, the default is the second.

    Returns
    -------
    matplotlib.axes.Axes
        The same axes.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame(dict(observed=[0, 0, 1, 1], predicted=[0, 1, 0, 1]))
    >>> rows["probability_1"] = [0.1, 0.6, 0.4, 0.9]
    >>> ax = fs.plots.calibration(rows, fs.plots.new_axes())
    """
    from sklearn.calibration import calibration_curve

    answers = answers_of(predictions)
    classes = suffixes(answers, PROBABILITY)
    if not classes:
        raise ValueError("A calibration curve needs probabilities, in columns named 'probability_<class>'.")
    if len(classes) > 2 and positive is None:
        table = answers[[PROBABILITY + name for name in classes]].fillna(0).to_numpy(dtype=float)
        probabilities = table.max(axis=1)
        occurs = np.array(classes)[table.argmax(axis=1)] == answers["observed"].astype(str).to_numpy()
        labels = ("probability of the most probable class", "fraction in which it is right")
    else:
        (detection,) = detections_of(answers, positive)
        probabilities = detection.scores
        occurs = detection.is_member
        labels = (f"predicted probability of {_class_name(detection.name)}", "observed fraction")
    probabilities = probabilities.clip(0, 1)  # a mean of several models can round to just above 1
    bins = int(np.clip(len(answers) // _ROWS_PER_BIN, 3, _MOST_BINS))
    observed, predicted = calibration_curve(
        occurs.astype(int), probabilities, n_bins=bins, strategy="quantile"
    )
    ax.plot(predicted, observed, "o-", color=style.colour(0), markeredgecolor="white", clip_on=False)
    ax.plot([0, 1], [0, 1], **style.REFERENCE)
    ax.set(xlim=_LIMITS, ylim=_LIMITS)
    return style.dress(ax, *labels, grid="xy")
