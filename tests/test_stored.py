"""Files of each released format open whole. `stored/write.py` wrote them, and they never change."""

import random
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from stored import (
    FORMAT_2,
    FORMAT_3,
    MODELS_2,
    RELEASE,
    STORED,
    cases,
    expected,
    finished_fits,
    roughly,
    unpacked,
)

import deap_fs as fs
from deap_fs.studies.core.study import from_json
from deap_fs.studies.sweep.problem_result import ProblemSweep

STUDIES = [
    fs.Assessment,
    fs.Benchmark,
    fs.Comparison,
    fs.ModelComparison,
    fs.SubsetCurve,
    fs.Sweep,
    ProblemSweep,
]
X = (np.arange(40 * 9).reshape(40, 9) ** 3 % 101) / 8
y = X[:, 0] + X[:, 1] > 12
FOLDS = [(np.arange(20), np.arange(20, 40)), (np.arange(20, 40), np.arange(20))]


def search(budget, checkpoint):
    toolbox = fs.make_toolbox(fs.FeatureSubset(GaussianNB(), X, y, cv=FOLDS), fs.PSO(6), seed=0)
    return fs.run(toolbox, budget, checkpoint=checkpoint)


def study(checkpoint):
    model = fs.EvolutionarySelector(GaussianNB(), fs.GA(4), budget=8, cv=2)
    return fs.assess(model, X, y, cv=FOLDS, random_state=0, checkpoint=checkpoint)


def for_each_stored(kind, answers="stored"):
    every = [
        pytest.param(release, name, stored, id=f"{release.name}-{name}")
        for release in (RELEASE, FORMAT_2, FORMAT_3, MODELS_2)
        if (release / kind).exists()
        for name, stored in expected(kind, release).items()
    ]
    return pytest.mark.parametrize(("release", "name", answers), every)


def test_a_checkpoint_of_format_1_goes_on():
    stored = search(15, shutil.copy(STORED / "search-1.npz", "."))
    longer = search(30, "search-1.npz")
    assert stored.history["evaluations"].tolist() == [6, 12, 15]
    assert longer.history[:2].equals(stored.history[:2])
    assert longer.evaluations == 30


def test_a_journal_and_a_study_of_format_1_hold_the_same_table():
    loaded = from_json((STORED / "study-1.json").read_text(), [fs.Assessment])
    resumed = study(shutil.copytree(STORED / "journal-1", "journal"))
    assert resumed.table["seconds"].tolist() == loaded.table["seconds"].tolist()  # nothing ran again
    assert resumed.held_out_score == loaded.held_out_score


@for_each_stored("models")
def test_a_model_answers_the_same_and_can_be_saved_again(release, name, stored):
    model = fs.load(release / "models" / f"{name}.model")
    fs.save(model, "again.model")
    for each in (model, fs.load("again.model")):
        assert isinstance(each, type(cases.models()[name][0]))
        assert cases.answers_of(each).tolist() == roughly(stored["answers"])
        assert clone(each).get_params().keys() == cases.models()[name][0].get_params().keys()
        if "front" in stored:
            assert each.front_.table.to_dict("list") == stored["front"]


@for_each_stored("searches")
def test_a_search_resumes_with_its_population_best_and_history(release, name, stored):
    path = shutil.copy(release / "searches" / f"{name}.npz", ".")
    make_toolbox, budgets = cases.search(name)
    shown = []
    random.seed(1)
    resumed = fs.run(make_toolbox(), budgets[0], observers=[shown.append], checkpoint=path)
    assert shown[-1].population.tolist() == stored["population"]
    assert resumed.best.tolist() == stored["best"]
    assert resumed.fitness == stored["fitness"]
    assert resumed.history.equals(pd.DataFrame(stored["history"]))

    longer = fs.run(make_toolbox(), budgets[1], checkpoint=path)
    assert longer.history["fitness_mean"].tolist() == roughly(stored["later_means"])
    if stored["backend"] == "sklearn":
        assert longer.parameters["backend"] == "sklearn"


@for_each_stored("fits")
def test_an_estimator_resumes_from_its_folder(release, name, stored):
    folder = unpacked("fits", name, release)
    model, target = cases.fits(cases.BUDGETS[0])[name]
    model.fit(cases.X, target, checkpoint=folder)
    assert model.history_.equals(pd.DataFrame(stored["history"]))
    assert cases.answers_of(model).tolist() == roughly(stored["answers"])
    model.set_params(budget=cases.BUDGETS[1]).fit(cases.X, target, checkpoint=folder)
    assert model.history_["evaluations"].max() == cases.BUDGETS[1]


@for_each_stored("studies", "headline")
def test_a_study_opens_with_its_scores_and_its_report(release, name, headline):
    loaded = from_json((release / "studies" / f"{name}.json").read_text(), STUDIES)
    assert {key: loaded.headline()[key] for key in headline} == pytest.approx(headline, nan_ok=True)
    assert getattr(loaded, "scoring", "fitness") in loaded.summary()
    if name in ("assess", "compare", "sweep", "curve", "models", "benchmark", "sweep-problem"):
        assert "report.html" in loaded.artifacts()


@for_each_stored("studies", "headline")
def test_a_journal_gives_the_stored_table_and_runs_no_finished_fit_again(release, name, headline):
    folder = unpacked("studies", name, release)
    kept = finished_fits(folder)
    resumed = cases.studies()[name](folder)
    assert {key: resumed.headline()[key] for key in headline} == pytest.approx(headline, nan_ok=True)
    assert kept.items() <= finished_fits(folder).items()

    stored = from_json((release / "studies" / f"{name}.json").read_text(), STUDIES).table
    stored = stored[stored["status"] == "finished"].drop(columns="penalty", errors="ignore")
    # A fit's seconds identify it, and would differ if it had run again. New baselines may add rows.
    rows = resumed.table.set_index("seconds").loc[stored["seconds"]].reset_index()
    pd.testing.assert_frame_equal(rows[stored.columns], stored.reset_index(drop=True))


def test_a_sweep_tells_functions_of_one_name_apart():
    assert cases.studies()["sweep-lambdas"](None).effects["candidates"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("release", "name"),
    [
        (RELEASE, "compare"),
        *((each, name) for each in (FORMAT_2, FORMAT_3) for name in expected("studies", each)),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_journal_that_lacks_fits_runs_them_as_the_release_did(release, name):
    folder = unpacked("studies", name, release)
    for path in sorted(finished_fits(folder))[::2]:
        path.unlink()
    resumed = cases.studies()[name](folder).headline()
    stored = expected("studies", release)[name]
    headline = {key: value for key, value in stored.items() if "seconds" not in key}
    assert {key: resumed[key] for key in headline} == pytest.approx(headline, rel=1e-4, nan_ok=True)
