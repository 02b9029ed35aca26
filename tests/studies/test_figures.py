"""The figures of each field, against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from deap_fs.studies.assessment.auc import auc_of
from deap_fs.studies.assessment.class_figures import ALL_CLASSES
from deap_fs.studies.assessment.figures import figure_lines, figures_of
from deap_fs.studies.assessment.tallies import Tallies
from deap_fs.validation.folds import Folds
from deap_fs.validation.target import Target


def values_of(table, target):
    return table[table["target"] == target].set_index("figure")["value"].to_dict()


def widths_of(table):
    return (table["high"] - table["low"]).to_numpy()


def classified(names, rows=120, seed=0):
    """The probabilities have ties."""
    rng = np.random.default_rng(seed)
    numbers = rng.integers(len(names), size=rows)
    votes = rng.integers(1, 5, (rows, len(names))) + 2 * np.eye(len(names))[numbers]
    table = pd.DataFrame(
        votes / votes.sum(axis=1, keepdims=True), columns=[f"probability_{n}" for n in names]
    )
    return table.assign(observed=np.array(names)[numbers], predicted=np.array(names)[votes.argmax(axis=1)])


def measured(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    observed = 1e6 + rng.normal(size=rows)
    predicted = 1e6 + 0.8 * (observed - 1e6) + rng.normal(0.2, 0.4, rows)
    return pd.DataFrame({"observed": observed, "predicted": predicted})


@pytest.mark.parametrize(("positive", "negative"), [("ill", "well"), ("well", "ill")])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_two_classes(positive, negative, is_weighted):
    table = classified(["ill", "well"])
    weights = {}
    if is_weighted:
        table["weight"] = weights["sample_weight"] = np.arange(120) % 4 / 3
    pair = table["observed"], table["predicted"]
    figures = figures_of(table, positive)
    assert values_of(figures, positive) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(pair[0] == positive, table[f"probability_{positive}"], **weights),
            "sensitivity": metrics.recall_score(*pair, pos_label=positive, **weights),
            "specificity": metrics.recall_score(*pair, pos_label=negative, **weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(*pair, **weights),
            "accuracy": metrics.accuracy_score(*pair, **weights),
        }
    )
    assert ((figures["low"] < figures["value"]) & (figures["value"] < figures["high"])).all()
    assert f"positive class {positive!r}" in figure_lines(figures)[0]


def test_many_classes():
    table = classified(["a", "b", "c"])
    pair = table["observed"], table["predicted"]
    figures = figures_of(table)
    overall = values_of(figures, ALL_CLASSES)
    assert overall["auc"] == pytest.approx(
        metrics.roc_auc_score(pair[0], table.iloc[:, :3], multi_class="ovr")
    )
    assert overall["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(*pair))
    for name, ((right, wrong), (missed, found)) in zip(
        "abc", metrics.multilabel_confusion_matrix(*pair), strict=True
    ):
        assert values_of(figures, name)["sensitivity"] == pytest.approx(found / (found + missed))
        assert values_of(figures, name)["specificity"] == pytest.approx(right / (right + wrong))
    assert "sensitivity, positive class 'b'" in "".join(figure_lines(figures, positive="b"))


def test_a_continuous_target():
    table = measured()
    observed, predicted = table["observed"], table["predicted"]
    rmse = metrics.root_mean_squared_error(observed, predicted)
    assert values_of(figures_of(table, target="fat"), "fat") == pytest.approx(
        {
            "rmse": rmse,
            "bias": (predicted - observed).mean(),
            "slope": stats.linregress(observed, predicted).slope,
            "rpd": stats.tstd(observed) / rmse,
            "r2": metrics.r2_score(observed, predicted),
        }
    )


def test_the_auc_of_folds_ignores_that_each_model_has_a_scale_of_its_own():
    table = classified([0, 1]).assign(fold=np.arange(120) % 4)
    table["score"] = table.pop("probability_1") - table.pop("probability_0") + 10 * table["fold"]
    by_fold = [metrics.roc_auc_score(each["observed"], each["score"]) for _, each in table.groupby("fold")]
    assert metrics.roc_auc_score(table["observed"], table["score"]) < np.mean(by_fold) - 0.1
    for positive in (0, 1):
        assert values_of(figures_of(table, positive), str(positive))["auc"] == pytest.approx(np.mean(by_fold))


def test_folds_of_one_row_pool_probabilities_but_never_decision_values():
    table = classified([0, 1], rows=30).assign(fold=range(30))
    pooled = metrics.roc_auc_score(table["observed"], table["probability_1"])
    assert values_of(figures_of(table), "1")["auc"] == pytest.approx(pooled)
    table["score"] = table.pop("probability_1") - table.pop("probability_0")
    assert "auc" not in values_of(figures_of(table), "1")


def test_the_jackknife_of_the_auc_equals_scoring_again_without_each_part():
    table = classified([0, 1], rows=150)
    rows = np.arange(150)
    folds = Folds(3, rows, Target(rows, None, None, None), rows // 3, 0)
    tallies = Tallies(folds, None)
    tested = table.iloc[folds.rows].assign(fold=tallies.folds)
    found = auc_of(tallies, tested["probability_1"].to_numpy(), tested["observed"].to_numpy() == 1)
    for part in range(0, tallies.part_count, 5):
        rest = tested[tallies.parts != part].groupby("fold")
        areas = [metrics.roc_auc_score(each["observed"], each["probability_1"]) for _, each in rest]
        assert found.without_parts[part] == pytest.approx(np.mean(areas))


def test_a_perfect_result_on_few_rows_has_the_exact_interval():
    labels = [0] * 20 + [1] * 8
    figures = figures_of(pd.DataFrame({"observed": labels, "predicted": labels})).set_index("figure")
    assert figures.loc["sensitivity", "low"] == pytest.approx(stats.binomtest(8, 8).proportion_ci().low)
    assert figures.loc["specificity", "low"] == pytest.approx(stats.binomtest(20, 20).proportion_ci().low)


@pytest.mark.parametrize("table", [measured(60), classified(["a", "b"], 60)], ids=["continuous", "classes"])
def test_copies_in_a_group_and_repeated_folds_do_not_narrow_an_interval(table):
    once = widths_of(figures_of(table))
    copies = table.loc[table.index.repeat(9)]
    assert widths_of(figures_of(copies, groups=copies.index)) == pytest.approx(once, rel=0.02)
    assert (widths_of(figures_of(copies)) < 0.6 * once).all()

    rng = np.random.default_rng(0)
    repeats = [table.assign(row=range(60), fold=3 * repeat + rng.permutation(60) % 3) for repeat in range(9)]
    assert (widths_of(figures_of(pd.concat(repeats))) > 0.9 * once).all()


def test_errors_that_drift_in_time_widen_the_interval():
    table = measured(400)
    table["predicted"] += np.sin(np.arange(400) / 30)
    plain, ordered = (widths_of(figures_of(table, ordered=each))[1] for each in (False, True))
    assert ordered > 3 * plain


def test_rows_of_one_class_or_one_value_get_only_the_figures_that_exist():
    table = classified(["ill", "well"]).query("observed == 'well'")
    assert set(figures_of(table, "ill")["figure"]) == {"specificity", "accuracy"}
    assert figures_of(measured().assign(observed=1.0))["figure"].tolist() == ["rmse", "bias"]


def test_one_bad_fold_does_not_bring_the_interval_of_an_error_to_zero():
    table = measured(100).assign(fold=np.arange(100) // 20)
    table.loc[:19, "predicted"] += 10
    figures = figures_of(table).set_index("figure")
    assert figures.loc["rmse", "low"] > 0
    assert np.isfinite(figures.loc["rpd", "high"])
