"""A feature that is the target again stops the command, and a good predictor does not."""

import numpy as np
import pytest
from made_up_tables import features, read, with_first

RNG = np.random.default_rng(0)
NOISE = features(RNG.normal(size=(100, 3)))
QUANTITY = RNG.normal(20, 5, 100)
CLASSES = RNG.integers(3, size=100)
ERRORS = RNG.normal(size=100)


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize(
    "copy",
    [
        (QUANTITY * 1.8 + 32).round(1),
        QUANTITY.round(),
        -QUANTITY * 1e-200,
        [f"{each * 7.1:.3g}" for each in QUANTITY],
        (QUANTITY * 2).round() * 5,
        np.where(ERRORS > 0.5, np.nan, QUANTITY),
        QUANTITY.astype(np.float32),
    ],
)
def test_the_target_in_other_units_is_refused(copy, decimals):
    with pytest.raises(ValueError, match=r"repeated in 'c'.*--drop"):
        read(with_first(NOISE.assign(y=QUANTITY.round(decimals)), "c", copy))


@pytest.mark.parametrize("labels", [["p", "q", "r"], [7, -1, 2.5], ["p", "q", None]])
def test_the_classes_under_other_labels_are_refused_until_an_option_settles_it(labels):
    table = NOISE.assign(c=np.take(labels, CLASSES), y=np.take(["u", "v", "w"], CLASSES))
    with pytest.raises(ValueError, match=r"repeated in 'c'.*--drop.*--require"):
        read(table, required=())
    assert "c" not in read(table, required=(), drop=["c"]).X
    assert "c" in read(table, required=["C"]).X
    assert "c" in read(table, required=(), excluded=["4"]).X


@pytest.mark.parametrize(
    ("column", "y"),
    [
        (QUANTITY + ERRORS / 20, QUANTITY.round(2)),
        (QUANTITY**3, QUANTITY.round(2)),
        (QUANTITY, QUANTITY > 20),
        (CLASSES + ERRORS / 50, CLASSES),
        (CLASSES == 0, CLASSES),
        (np.where(ERRORS > 1, 2 - CLASSES, CLASSES), CLASSES),
    ],
)
def test_a_strong_predictor_is_kept(column, y):
    assert "c" in read(NOISE.assign(c=column, y=y)).X


def test_a_match_by_chance_in_a_small_wide_table_is_no_copy():
    table = features(np.random.default_rng(0).integers(2, size=(10, 2000))).assign(y=[0, 1] * 5)
    assert table.eq(table["y"], axis=0).all().sum() > 1
    assert read(table).X.shape == (10, 2000)


@pytest.mark.parametrize(("command", "option"), [("select", "--require"), ("train", "--numeric")])
def test_each_command_names_an_option_that_it_has(deap_fs, command, option):
    NOISE.assign(c=QUANTITY * 2, y=QUANTITY).to_csv("t.csv", index=False)
    arguments = command, "t.csv", "--no-tracking", "--budget", "60", "--folds", "2"
    done = deap_fs(*arguments)
    assert (done.status, option in done.err) == (1, True)
    assert deap_fs(*arguments, option, "c").status == 0


@pytest.mark.parametrize("option", ["--target", "--group", "--order", "--sheet", "--header"])
def test_a_second_value_of_a_table_option_is_refused(deap_fs, option):
    NOISE.to_csv("t.csv", index=False)
    done = deap_fs("filter", "t.csv", option, "1", option, "2")
    assert done.status == 2
    assert f"{option} takes one value, but got '1', '2'" in done.err


@pytest.mark.parametrize("diameters", [(18, 70), (50, 62)])
def test_an_exact_curve_of_whole_numbers_is_no_copy(diameters):
    diameter = np.random.default_rng(1).integers(*diameters, 100)
    assert "c" in read(NOISE.assign(c=diameter, y=(np.pi * diameter**2 / 4).round(1)), task="regression").X


@pytest.mark.parametrize("tick", ["x", 1])
def test_a_tick_for_one_class_is_a_copy(tick):
    is_ill = CLASSES == 1
    with pytest.raises(ValueError, match="repeated in 'c'"):
        read(NOISE.assign(c=np.where(is_ill, tick, None), y=is_ill))
    assert "c" in read(NOISE.assign(c=np.where(is_ill & (ERRORS > 0), tick, None), y=is_ill)).X
    assert "c" in read(NOISE.assign(c=np.where(is_ill, tick, None), y=CLASSES)).X
