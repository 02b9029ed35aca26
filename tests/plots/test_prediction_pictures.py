"""The pictures of a table of predictions, against scikit-learn's figures and counts by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import average_precision_score, roc_auc_score

import deap_fs as fs
from deap_fs.plots.picture import as_png


def answers(classes, rows=300):
    rng = np.random.default_rng(0)
    observed = rng.integers(len(classes), size=rows)
    logits = rng.normal(size=(rows, len(classes))) + 1.5 * np.eye(len(classes))[observed]
    table = pd.DataFrame(softmax(logits, axis=1), columns=classes).add_prefix("probability_")
    return table.assign(observed=np.take(classes, observed), predicted=np.take(classes, logits.argmax(1)))


def drawn(name, table, **settings):
    return getattr(fs.plots, name)(table, fs.plots.new_axes(), **settings)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("positive", ["sick", "well"])
def test_the_curves_are_those_of_the_positive_class_with_weights(positive):
    table = answers(["sick", "well"]).assign(weight=np.arange(300) % 4)
    arguments = (table["observed"] == positive, table[f"probability_{positive}"])
    area = roc_auc_score(*arguments, sample_weight=table["weight"])
    margins = table.drop(columns=["probability_sick", "probability_well"])
    margins["score"] = table["probability_well"] - 0.5
    for each in (table, margins, table.filter(regex=f"^(?!probability)|{positive}")):
        x, y = drawn("roc", each, positive=positive).lines[0].get_data()
        assert np.trapezoid(y, x) == pytest.approx(area)
    precision = average_precision_score(*arguments, sample_weight=table["weight"])
    assert legend(drawn("precision_recall", table, positive=positive)) == [f"{positive} (AP {precision:.3f})"]


def test_the_roc_of_folds_is_their_mean_whatever_their_scales():
    table = answers(["sick", "well"]).assign(fold=np.arange(300) % 3)
    table["probability_well"] += table["fold"]
    areas = [roc_auc_score(each["observed"], each["probability_well"]) for _, each in table.groupby("fold")]
    ax = drawn("roc", table)
    x, y = ax.lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(np.mean(areas), abs=1e-3)
    assert legend(ax) == [f"well (AUC {np.mean(areas):.3f})"]


def test_of_many_classes_the_weakest_are_named_and_the_axes_keep_their_room():
    classes = [f"$\\nosuch{{ a very long name of a class, number {number:02}$" for number in range(26)]
    table = answers(classes, 2000)
    areas = {name: roc_auc_score(table["observed"] == name, table[f"probability_{name}"]) for name in classes}
    weakest = min(areas, key=areas.get)
    names = legend(drawn("roc", table))
    assert names[0].endswith(f"{weakest[-3:]} (AUC {areas[weakest]:.3f})")
    assert names[-1].startswith("23 others")
    for name in ("roc", "precision_recall", "calibration", "confusion"):
        ax = drawn(name, table)
        as_png(ax.figure)
        assert min(ax.get_position().size) > 0.4


@pytest.mark.parametrize("count", [2, 3])
def test_true_probabilities_lie_on_the_diagonal(count):
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.ones(count), 20_000)
    table = pd.DataFrame(probabilities).add_prefix("probability_")
    table["observed"] = rng.multinomial(1, probabilities).argmax(axis=1)
    table["predicted"] = probabilities.argmax(axis=1)
    x, y = drawn("calibration", table).lines[0].get_data()
    assert len(x) == 10
    assert y == pytest.approx(x, abs=0.03)


def test_the_confusion_matrix_has_a_row_for_each_observed_class():
    table = pd.DataFrame({"observed": [2, 2, 2, 10], "predicted": [2, 10, 10, 7]})
    ax = drawn("confusion", table)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2", "7", "10"]
    assert [int(text.get_text()) for text in ax.texts] == [1, 0, 2, 0, 0, 0, 0, 1, 0]


def test_a_class_that_the_model_never_saw_has_no_curve():
    table = answers(["a", "b", "c"])
    table.loc[:9, "observed"] = "new"
    assert [name.split()[1] for name in legend(drawn("roc", table))] == ["a", "b", "c"]


def test_each_target_has_its_own_points_and_labels():
    table = pd.DataFrame(
        {"observed_a": [1, 2], "predicted_a": [1, 2], "observed_b (g)": [5, 7], "predicted_b (g)": [6, 4]}
    )
    assert drawn("predicted", table).get_xlabel() == "measured a"
    ax = drawn("residuals", table, target="b (g)")
    assert ax.collections[0].get_offsets().tolist() == [[6, 1], [4, -3]]
    assert ax.get_ylabel() == "predicted − measured b (g)"


@pytest.mark.parametrize(
    ("name", "table", "settings", "message"),
    [
        ("roc", answers(["a", "b"]), {"positive": "c"}, "positive must be one of 'a', 'b'"),
        ("roc", answers(["a", "b"])[["observed", "predicted"]], {}, "no probability or score"),
        ("roc", answers(["a", "b"]).assign(observed="a"), {}, "rows of another class"),
        ("calibration", answers(["a", "b"])[["observed", "predicted"]], {}, "needs probabilities"),
        ("residuals", pd.DataFrame({"x": [1]}), {}, "needs the columns"),
        ("confusion", answers(["a", "b"]).head(0), {}, "no row"),
    ],
)
def test_a_table_that_cannot_be_drawn_names_the_cause(name, table, settings, message):
    with pytest.raises(ValueError, match=message):
        drawn(name, table, **settings)
