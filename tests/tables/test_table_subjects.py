"""Subjects in several columns are found, and kinds of rows are not taken for subjects."""

import numpy as np
import pytest
from made_up_tables import features, read, same_groups, shuffled, subjects, with_first

from deap_fs.tables import earlier
from deap_fs.tables.settings import Form, Roles

NOISE = features(np.random.default_rng(0).normal(size=(240, 4)))


@pytest.mark.parametrize("sizes", [[6] * 20, [4, 9, 6, 5] * 6])
@pytest.mark.parametrize("target", ["class", "quantity"])
def test_a_cage_and_a_number_within_it_mark_the_subjects(sizes, target):
    table, subject, _ = subjects(sizes, width=4, signature=0)
    if target == "quantity":
        table["y"] = np.random.default_rng(1).normal(size=len(sizes)).round(3)[subject]
    table = with_first(table, "p", np.take(list("ABCDEF"), subject // 4))
    table = shuffled(with_first(table, "q", subject % 4 + 1))
    assert same_groups(read(table).groups, subject[table.index])


def test_three_columns_mark_the_subjects():
    table, subject, _ = subjects([5] * 24, width=4, signature=0)
    table = table.assign(p=subject // 8, q=subject // 4 % 2, r=subject % 4)
    assert same_groups(read(table, target="y").groups, subject)


def test_two_columns_mark_like_rows_whatever_the_target():
    table, subject, _ = subjects([6] * 20, noise=0.8)
    table = table.assign(p=subject // 4, q=subject % 4, y=NOISE["x0"])
    assert same_groups(read(table, target="y").groups, subject)


def test_a_rule_on_two_columns_marks_no_subjects():
    p, q = np.random.default_rng(1).integers(6, size=(2, 240))
    for y in (p + q > 5, p * q + 0.5, (p > 2) & (q > 2), (p > 2) ^ (q > 2)):
        assert read(NOISE.assign(p=p, q=q, y=y)).groups is None


@pytest.mark.parametrize("name", ["sample", "subject"])
def test_a_few_kinds_under_the_name_of_a_subject_are_a_category(name, tmp_path):
    kinds = np.random.default_rng(1).choice(["blood", "urine", "saliva"], 240)
    dataset = read(with_first(NOISE, name, kinds))
    assert (dataset.groups, name in dataset.X) == (None, True)
    readings = earlier.as_first_released(tmp_path / "t.csv", Roles(), Form())
    assert any(same_groups(each.groups, kinds) and name not in each.X for each in readings)


def test_a_few_named_subjects_with_like_rows_still_stop_the_command():
    table, subject, _ = subjects([20] * 4, noise=0.5)
    with pytest.raises(ValueError, match="only 4 groups"):
        read(with_first(table, "subject", np.take(["Ann", "Bo", "Cy", "Di"], subject)))


def test_words_that_fix_the_target_stop_the_command_until_an_option_settles_it():
    town = np.random.default_rng(1).integers(12, size=240)
    table = NOISE.assign(town=np.take(list("abcdefghijkl"), town), y=town % 2)
    with pytest.raises(ValueError, match=r"'town' has just one target.*--group.*--categorical"):
        read(table)
    assert same_groups(read(table, group="town").groups, town)
    assert read(table, categorical=["town"]).groups is None


@pytest.mark.parametrize("scale", [1.7e308, -1.7e308])
def test_the_largest_numbers_are_read_without_a_warning(scale):
    values = np.random.default_rng(1).uniform(-0.9, 1, size=(40, 4)) * scale
    table = NOISE[:40].assign(**dict(zip("abcd", values.T, strict=True)), y=[0, 1] * 20)
    assert np.allclose(read(table).X[list("abcd")] / scale, values / scale)


def test_the_hundreds_of_a_row_number_are_no_subjects():
    table = features(np.random.default_rng(0).normal(size=(900, 4))).sort_values("x3", ignore_index=True)
    assert read(with_first(table, "n", range(1, 901))).groups is None


def test_the_factors_of_a_plan_mark_no_subjects():
    shape, side, window = np.indices((12, 4, 16)).reshape(3, -1)
    table = features(np.random.default_rng(0).normal(size=(12, 4))[shape])
    table = table.assign(p=shape // 6, q=side + 2, r=window % 4 / 2, s=window // 4 / 10)
    assert read(table.assign(y=table["x0"] + window % 4 + window / 7 + side)).groups is None


@pytest.mark.parametrize("seed", range(5))
def test_an_age_that_the_scans_of_a_patient_share_is_no_name(seed):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(220), rng.integers(1, 3, 220))
    scans = rng.normal(size=(220, 30))[patient] + rng.normal(0, 0.1, (len(patient), 30))
    age = rng.integers(30, 80, 220)[patient]
    table = with_first(features(scans), "age", age).assign(y=(rng.random(220) < 0.4)[patient])
    dataset = read(table)
    assert "age" in dataset.X
    assert dataset.groups.groupby(patient).nunique().eq(1).all()
    assert dataset.groups.nunique() > 200


def test_numbers_of_subjects_are_found_wherever_they_start():
    table, subject, _ = subjects([4, 9, 6, 5] * 6, noise=0.5)
    table = shuffled(with_first(table.assign(y=np.random.default_rng(1).normal(size=144)), "p", subject + 37))
    dataset = read(table)
    assert "p" not in dataset.X
    assert same_groups(dataset.groups, subject[table.index])


def test_rows_without_any_value_are_no_replicates():
    table = NOISE.assign(y=NOISE["x0"] + np.random.default_rng(1).normal(size=240))
    table.iloc[50:90, :-1] = np.nan
    dataset = read(table)
    assert (len(dataset.X), dataset.groups) == (240, None)
