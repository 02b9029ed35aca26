"""Replicates and subjects are found from the cells, but not in chance or in honest predictors."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from made_up_tables import features, read, same_groups, shuffled, subjects, with_first
from sklearn import datasets

UNEQUAL = [4, 9, 6, 8, 5, 7, 9, 4, 6, 8]


@pytest.mark.parametrize(
    ("sizes", "width", "noise"),
    [
        ([6] * 40, 20, 0.05),
        ([2] * 60, 8, 0.05),
        (UNEQUAL * 3, 40, 0.3),
        ([8] * 10, 300, 0.5),
        ([5] * 10, 9, 0),
    ],
)
def test_near_twins_need_no_identifier(sizes, width, noise):
    table, subject, _ = subjects(sizes, width, noise=noise)
    table = shuffled(table.assign(x0=table["x0"] * 1e6))
    assert same_groups(read(table).groups, subject[table.index])
    assert read(table, find_groups=False).groups is None


def test_a_few_rows_that_were_measured_twice_are_found():
    table, subject, _ = subjects([1] * 100 + [2] * 12, noise=0.005)
    assert same_groups(read(table).groups, subject)


def test_rows_that_copy_the_figures_of_their_town_are_twins_only_if_they_share_the_target():
    table, town, _ = subjects([6] * 30, width=60, noise=0)
    own = np.random.default_rng(1).normal(size=(180, 5)).round(3)
    table[["x0", "x1", "x2", "x3"]] = own[:, :4]
    assert same_groups(read(table).groups, town)
    assert read(table.assign(y=own[:, 0] + own[:, 4])).groups is None


def test_twins_show_behind_labels_and_columns_of_noise():
    table, subject, repeat = subjects([4] * 30, width=20, noise=0.05)
    table[["x0", "x1", "x2", "x3"]] = np.random.default_rng(1).normal(size=(120, 4)).round(3)
    assert same_groups(read(with_first(table, "side", np.take(list("LRLR"), repeat))).groups, subject)


def test_scans_of_one_sample_show_despite_a_noisy_baseline():
    rng = np.random.default_rng(0)
    bands = np.exp(-(((np.linspace(0, 1, 200) - rng.random((6, 1))) / 0.05) ** 2))
    sample = np.arange(120) // 3
    table = features(rng.random((40, 6))[sample] @ bands + rng.normal(0, 0.01, (120, 200)))
    groups = read(table.assign(y=rng.integers(2, size=40)[sample])).groups
    assert groups.groupby(sample).nunique().max() == 1
    assert groups.nunique() > 30


NAMES = {
    "suffix": lambda subject, repeat: f"{subject + 300}_{repeat + 1}",
    "letter": lambda subject, repeat: f"S{subject:02}{'abcdefghi'[repeat]}",
    "file": lambda subject, repeat: f"oil-{subject}-rep{repeat}.txt",
    "prefix": lambda subject, repeat: f"r{repeat}-K{subject}",
    "first bare": lambda subject, repeat: f"K{subject}" + f" ({repeat})" * bool(repeat),
    "decimal": lambda subject, repeat: f"{subject + 300}.{repeat + 1}",
    "digits": lambda subject, repeat: (subject + 300) * 100 + repeat + 1,
    "text": lambda subject, repeat: f"Maus {subject}",
    "number": lambda subject, repeat: subject * 7919 % 1000,
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", ["class", "quantity"])
def test_names_of_rows_that_share_a_target_group_them_and_are_no_feature(name, target):
    table, subject, repeat = subjects(UNEQUAL * 2, signature=0)
    if target == "quantity":
        table["y"] = np.random.default_rng(1).normal(size=20).round(3)[subject]
    table = shuffled(with_first(table, "q", map(NAMES[name], subject, repeat)))
    dataset = read(table)
    assert same_groups(dataset.groups, subject[table.index])
    assert ("q" in dataset.X, "q" in dataset.labels) == (False, True)


@pytest.mark.parametrize("name", ["suffix", "text", "number"])
def test_names_of_like_rows_group_them_whatever_the_target(name):
    table, subject, repeat = subjects([6] * 15, noise=0.8)
    table["y"] = np.random.default_rng(1).normal(size=90).round(3)
    assert same_groups(read(with_first(table, "q", map(NAMES[name], subject, repeat))).groups, subject)


def test_a_suffix_on_unlike_rows_means_nothing():
    table, _, _ = subjects([1] * 120)
    assert read(with_first(table, "q", (f"{row // 6}_{row % 6}" for row in range(120)))).groups is None
    assert (
        read(with_first(table, "q", (f"{label}_{row}" for row, label in table["y"].items()))).groups is None
    )


def test_mice_that_are_listed_by_class_are_no_threshold():
    table, subject, _ = subjects([8] * 10, signature=0)
    table = with_first(table.assign(y=subject // 5), "q", subject + 1)
    assert same_groups(read(table).groups, subject)
    assert read(table, categorical=["q"]).groups is None
    assert "q" in read(table, excluded=["q"]).X


def test_a_dropped_identifier_still_groups_the_rows():
    table, subject, _ = subjects([8] * 10, signature=0)
    assert same_groups(read(with_first(table, "mouse_id", subject), drop=["mouse_id"]).groups, subject)


@pytest.mark.parametrize("name", ["text", "suffix", None])
def test_too_few_subjects_stop_the_command(name):
    table, subject, repeat = subjects([8] * 6, noise=0.05, signature=name is None)
    if name:
        table = with_first(table, "q", map(NAMES[name], subject, repeat))
    with pytest.raises(ValueError, match=r"only 6 groups.*--group.*--no-find-groups"):
        read(table)


def test_scans_that_share_a_measured_target_are_one_sample():
    table, subject, _ = subjects([3] * 40, noise=1)
    table["y"] = np.random.default_rng(1).normal(size=40).round(4)[subject]
    assert same_groups(read(table).groups, subject)


def test_group_takes_a_part_of_each_cell():
    table, subject, repeat = subjects([4] * 6)
    table = with_first(
        table, "q", (f"day{day}/m{mouse}.csv" for mouse, day in zip(subject, repeat, strict=True))
    )
    for pattern in (r"m\d+", r"/(.*)\."):
        assert same_groups(read(table, group="q", group_pattern=pattern).groups, subject)
    with pytest.raises(ValueError, match=r"finds nothing in 'day0/m0\.csv'"):
        read(table, group="q", group_pattern="rat")
    with pytest.raises(ValueError, match="no effect without --group"):
        read(table, group_pattern="m")


def experiment(repeats=4):
    rng = np.random.default_rng(0)
    settings = np.array(list(product([220, 280, 340], [0.1, 0.2, 0.3], [5, 7, 9])))
    run = np.tile(np.arange(27), repeats)
    y = rng.normal(size=27)[run] + rng.normal(0, 0.1, len(run))
    return features(settings[run]).assign(y=y.round(3)), run, np.repeat(np.arange(repeats), 27)


@pytest.mark.parametrize("labels", [[1, 2, 3, 4], [0, 1, 2, 3], list("abcd"), ["W1", "W2", "W3", "W4"]])
def test_counters_do_not_hide_repeated_runs(labels):
    table, run, repeat = experiment()
    table = shuffled(with_first(with_first(table, "p", np.take(labels, repeat)), "q", run + 1))
    dataset = read(table)
    assert same_groups(dataset.groups, run[table.index])
    assert list(dataset.X) == ["x0", "x1", "x2"]


def test_a_factor_with_an_effect_is_no_counter():
    table, _, repeat = experiment()
    dataset = read(with_first(table.assign(y=table["y"] + repeat), "p", repeat + 1))
    assert (dataset.groups, "p" in dataset.X) == (None, True)


@pytest.mark.parametrize("labels", [["left", "right"], [1, 2]])
def test_measured_rows_are_found_behind_any_label(labels):
    table, subject, repeat = subjects([2] * 30, width=3, noise=0)
    assert same_groups(read(with_first(table, "p", np.take(labels, repeat))).groups, subject)


def test_given_groups_that_share_their_settings_stay_as_given():
    table, _, repeat = experiment(repeats=9)
    assert same_groups(read(with_first(table, "p", repeat), group="p").groups, repeat)


@pytest.mark.parametrize(
    ("rows", "questions", "answers", "agreement"),
    [(200, 4, 2, 0), (500, 8, 2, 0), (400, 16, 2, 0.7), (1000, 5, 5, 0.6), (300, 10, 5, 0.8)],
)
def test_equal_answers_to_a_questionnaire_are_no_replicates(rows, questions, answers, agreement):
    rng = np.random.default_rng(0)
    opinions = agreement**0.5 * rng.normal(size=(rows, 1))
    opinions = opinions + (1 - agreement) ** 0.5 * rng.normal(size=(rows, questions))
    table = features(1 + np.clip((answers * (opinions / 4 + 0.5)).astype(int), 0, answers - 1))
    assert table.duplicated().any()
    dataset = read(table.assign(y=opinions.sum(axis=1) > 0))
    assert (dataset.groups, dataset.X.shape[1]) == (None, questions)


@pytest.mark.parametrize(("levels", "copies"), [((2,) * 4, 10), ((2,) * 6, 4), ((3, 3, 2, 3, 4, 2), 1)])
def test_the_whole_table_of_a_rule_has_no_replicates(levels, copies):
    table = features(1 + np.array(list(product(*map(range, levels))) * copies))
    dataset = read(table.assign(y=(table["x0"] == table["x1"]) | (table["x3"] == 1)))
    assert (dataset.groups, dataset.X.shape[1]) == (None, len(levels))


@pytest.mark.parametrize(("levels", "effect"), [(4, 20), (10, 3), (10, 10), (30, 3)])
def test_a_strong_category_stays_a_feature(levels, effect):
    rng = np.random.default_rng(0)
    town = rng.integers(levels, size=240)
    table = features(rng.normal(size=(240, 4))).assign(town=[f"t{each}" for each in town])
    dataset = read(table.assign(y=(effect * rng.normal(size=levels)[town] + table["x0"]).round(3)))
    assert (dataset.groups, "town" in dataset.X) == (None, True)


def test_a_threshold_on_whole_numbers_and_tight_classes_are_no_subjects():
    table = features(np.random.default_rng(0).integers(1, 13, (200, 5)))
    assert read(table.assign(y=table["x0"] > 5)).groups is None
    X, y = datasets.make_blobs(200, 8, centers=10, random_state=0)
    assert read(features(X).assign(y=y)).groups is None


def test_independent_rows_are_seldom_grouped():
    rng = np.random.default_rng(0)
    draws = rng.normal, rng.lognormal, lambda size: rng.integers(0, 1000, size)
    shapes = (20, 2), (30, 3), (100, 2), (60, 8), (30, 100)
    alarms = 0
    for draw, shape, _ in product(draws, shapes, range(4)):
        table = features(draw(size=shape))
        alarms += (
            read(
                table.assign(y=(table["x0"] + rng.normal(size=shape[0]) * table["x0"].std()).round(3))
            ).groups
            is not None
        )
    assert alarms <= 1


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_the_bundled_sets_of_scikit_learn_are_plain(name):
    table = getattr(datasets, f"load_{name}")(as_frame=True).frame
    dataset = read(table)
    assert (dataset.groups, dataset.ordered) == (None, False)
    pd.testing.assert_frame_equal(dataset.X, table.iloc[:, :-1], check_column_type=False)
