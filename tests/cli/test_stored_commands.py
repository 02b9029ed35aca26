"""The models and the `--checkpoint` folders that a release's commands wrote."""

import json
import shutil

import pytest
from stored import FORMAT_3, RELEASE, cases, expected, finished_fits, roughly, unpacked

STORED = [
    pytest.param(release, name, answers, id=f"{release.name}-{name}")
    for release in (RELEASE, FORMAT_3)
    for name, answers in expected("commands", release).items()
]


def assert_holds(printed, stored):
    """Every stored value is among those printed now. Fields and rows may have been added."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(printed[key], value)
    else:
        assert printed == roughly(stored)


@pytest.mark.parametrize(
    ("release", "name", "answers"), [case for case in STORED if "predicted" in case.values[2]]
)
def test_a_model_predicts_the_same(deap_fs, release, name, answers):
    table = release / "commands" / cases.COMMANDS[name].split()[1]
    answer = deap_fs("predict", str(release / "commands" / f"{name}.model"), str(table))
    assert cells(answer.out) == pytest.approx(cells(answers["predicted"]))


def cells(text):
    return [float(cell) if cell[-1].isdigit() else cell for cell in text.split()]


@pytest.mark.parametrize(("release", "name", "answers"), STORED)
def test_a_command_resumes_with_the_same_figures_and_runs_no_fit_again(deap_fs, release, name, answers):
    words = cases.COMMANDS[name].split()
    shutil.copy(release / "commands" / words[1], ".")
    folder = unpacked("commands", name, release)
    kept = finished_fits(folder)
    answer = deap_fs(*words, "--no-tracking", "--json", "--checkpoint", name)
    assert answer.status == 0, answer.err
    assert kept.items() <= finished_fits(folder).items()

    printed = json.loads(answer.out)
    stored = dict(answers["printed"])
    assert bool(printed["caution"]) == (name == "select-walks")
    if printed["caution"]:  # the search is the stored one, but its shuffled held-out scores flattered
        assert printed["validation"] == "ordered"
        assert printed["held_out_score"] < stored["held_out_score"]
        stored = {key: stored[key] for key in ("selected", "search_score", "n_rows", "n_features")}
    if (release, name) == (FORMAT_3, "select-amounts"):  # the interval of an error no longer reaches 0
        assert printed["held_out_score"] < printed["interval"][1] < stored["interval"][1] == 1
        assert printed["interval"][1] == pytest.approx(0.993, abs=5e-4)
        stored["interval"] = [stored["interval"][0], printed["interval"][1]]
    stored.pop("tests", None)  # they follow from the table
    if stored.pop("model", None):
        stored.pop("table", None)  # the names of the files depend on which were free
    for key in [key for key in ("table", "ranking", "effects", "best", "means") if key in stored]:
        if isinstance(stored[key], list):
            for row in stored.pop(key):
                row = {column: cell for column, cell in row.items() if column != "margin"}  # now wider
                assert pytest.approx(row) in [
                    {column: each[column] for column in row} for each in printed[key]
                ]
    assert_holds(printed, stored)


@pytest.mark.parametrize("name", ["select-defaults", "select-amounts", "train"])
def test_an_interrupted_command_runs_its_missing_fits_as_the_release_did(deap_fs, name):
    words = cases.COMMANDS[name].split()
    shutil.copy(FORMAT_3 / "commands" / words[1], ".")
    for path in sorted(finished_fits(unpacked("commands", name, FORMAT_3)))[::2]:
        path.unlink()
    answer = deap_fs(*words, "--no-tracking", "--json", "--checkpoint", name)
    assert answer.status == 0, answer.err
    stored = expected("commands", FORMAT_3)[name]["printed"]
    keys = stored.keys() & {"selected", "search_score", "held_out_score"}
    assert_holds(json.loads(answer.out), {key: stored[key] for key in keys})
