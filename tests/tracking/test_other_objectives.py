"""Stored work is never resumed under another objective, and the check of that disturbs nothing."""

import math
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from samples import course
from sklearn.metrics import make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from stored import RELEASE, cases, finished_fits, unpacked
from stored.cases import CLASSES, WORTH, X, selector

import deap_fs as fs

#: What the functions below read, and the tests change.
STATE = {}


@pytest.fixture(autouse=True)
def state():
    STATE.update(level=1, fits=0, fail_at=None)


def run(function, budget, checkpoint="search.npz", strategy=None):
    toolbox = fs.make_toolbox(fs.Objective(function, fs.Bits(24)), strategy or fs.GA(10), seed=0)
    return fs.run(toolbox, budget, checkpoint=checkpoint)


def closure(weights=WORTH, most=24, offset=0.0, unit=1.0):
    return lambda genomes: unit * (genomes[:, :most] @ weights[:most]) + offset


def price(masks):
    return 0.01 * STATE["level"] * masks.sum(axis=1)


def score(model, X, y):
    return model.score(X, y) / STATE["level"]


def metric(truth, predicted):
    return np.mean(truth == predicted) / STATE["level"]


class Own(GaussianNB):
    def fit(self, X, y):
        STATE["fits"] += 1
        if STATE["fits"] == STATE["fail_at"]:
            raise MemoryError("for a moment")
        return super().fit(X, np.roll(y, STATE["level"] - 1))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (closure(), closure(WORTH[::-1])),
        (closure(), closure(most=23)),
        (closure(), closure(offset=0.01)),
        (closure(offset=1e6), closure(WORTH[::-1], offset=1e6)),
        (closure(unit=1e-20), closure(WORTH[::-1], unit=1e-20)),
        # No late genome has the worst gene, so only those of generation 0 can tell.
        (closure(), closure(np.where(WORTH.min() == WORTH, 9.0, WORTH))),
    ],
)
def test_a_closure_over_other_values_is_refused_and_the_file_is_kept(first, second, kind):
    run(first, 505, strategy=kind(10))
    stored = Path("search.npz").read_bytes()
    for budget in (505, 600):
        with pytest.raises(ValueError, match=r"another objective.*CheckpointPath"):
            run(second, budget, strategy=kind(10))
    assert Path("search.npz").read_bytes() == stored


@pytest.mark.parametrize(
    "settings",
    [{"penalty": price}, {"scoring": score}, {"scoring": make_scorer(metric)}, {"estimator": Own()}],
)
@pytest.mark.parametrize("strategy", [fs.GA(4), fs.NSGA2(4)])
def test_a_changed_global_is_refused_though_the_problem_has_cached_scores(settings, strategy):
    problem = fs.FeatureSubset(**{"estimator": GaussianNB(), "X": X, "y": CLASSES, "cv": 2} | settings)
    toolbox = fs.make_toolbox(problem, strategy, seed=0)
    fs.run(toolbox, 6, checkpoint="search.npz")
    scored = problem.subsets_scored
    fs.run(toolbox, 6, checkpoint="search.npz")
    assert problem.subsets_scored == scored
    STATE["level"] = 2
    with pytest.raises(ValueError, match="another objective"):
        fs.run(toolbox, 12, checkpoint="search.npz")


def test_a_users_own_evaluate_is_what_is_checked():
    toolbox = fs.make_toolbox(fs.Objective(closure(), fs.Bits(24)), fs.GA(4), seed=0)
    toolbox.register("evaluate", lambda individual: (STATE["level"] * sum(individual),))
    fs.run(toolbox, 8, checkpoint="search.npz")
    fs.run(toolbox, 12, checkpoint="search.npz")
    STATE["level"] = 2
    with pytest.raises(ValueError, match="another objective"):
        fs.run(toolbox, 16, checkpoint="search.npz")


def test_a_checkpoint_of_the_release_is_refused_under_another_closure():
    path = shutil.copy(RELEASE / "searches" / "bits-ga.npz", ".")
    with pytest.raises(ValueError, match="another objective"):
        run(cases.worth_of(WORTH[::-1]), 30, path, fs.GA(6))


def test_other_bytecode_and_other_rounding_are_the_same_objective():
    run(lambda genomes: genomes @ WORTH, 25)
    assert run(lambda bits: (bits * WORTH.astype(np.float32)).sum(axis=1), 50).evaluations == 50


def test_the_check_takes_no_draws_from_the_objectives_global_generators():
    def drawing(genomes):
        draws.append((random.random(), np.random.random()))  # noqa: NPY002
        return genomes @ WORTH

    def seed():
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002

    draws = []
    seed()
    run(drawing, 20)
    draws.clear()
    resumed = run(drawing, 50)
    after_the_check = draws[1:]
    seed()
    draws.clear()
    run(drawing, 50, None)
    assert after_the_check == draws[2:]
    assert course(resumed) == course(run(drawing, 50, None))


@pytest.mark.parametrize("shape", [lambda genomes: len(genomes), lambda genomes: 1], ids=["each", "shared"])
def test_a_noisy_objective_resumes_but_not_under_other_weights(shape):
    rng = np.random.default_rng(0)

    def noisy(weights):
        return lambda genomes: genomes @ weights + rng.normal(0, 0.3, shape(genomes))

    for number in range(10):
        for budget in (5, 500, 510):
            run(noisy(WORTH), budget, f"{number}.npz")
        with pytest.raises(ValueError, match="another objective"):
            run(noisy(-WORTH), 600, f"{number}.npz")


def test_a_tolerance_of_the_users_holds_for_searches_estimators_and_studies():
    run(closure(), 20)
    with pytest.raises(ValueError, match="another objective"):
        run(closure(offset=0.2), 30, fs.CheckpointPath("search.npz", tolerance=0.1))
    assert run(closure(offset=0.2), 30, fs.CheckpointPath("search.npz", tolerance=0.3)).evaluations == 30
    with pytest.raises(ValueError, match="tolerance"):
        fs.CheckpointPath("search.npz", tolerance=-1)

    model = selector(penalty=price, random_state=0)
    model.fit(X, CLASSES, checkpoint="fit")
    study = fs.assess(model, X, CLASSES, cv=2, checkpoint="journal")
    STATE["level"] = 2
    with pytest.raises(ValueError, match="another objective"):
        model.fit(X, CLASSES, checkpoint="fit")
    model.fit(X, CLASSES, checkpoint=fs.CheckpointPath("fit", math.inf))
    resumed = fs.assess(model, X, CLASSES, cv=2, checkpoint=fs.CheckpointPath("journal", math.inf))
    assert resumed.table.equals(study.table)


def compare(model, **settings):
    options = {"baselines": False, "tracking": False, "checkpoint": "journal"}
    return fs.compare(model, {"ga": fs.GA(6)}, X, CLASSES, 2, 0, **options | settings)


def compare_models(**settings):
    options = {"cv": 4, "random_state": 0, "tracking": False, "checkpoint": "journal"}
    return fs.compare_models({"own": Own(), "nb": GaussianNB()}, X, CLASSES, **options | settings)


STUDIES = {
    "penalty": lambda: compare(selector(penalty=price)),
    "search's scorer": lambda: compare(selector(scoring=make_scorer(metric))),
    "study's scorer": lambda: compare(selector(), scoring=score),
    "searched estimator": lambda: fs.assess(selector(Own()), X, CLASSES, cv=2, checkpoint="journal"),
    "later step": lambda: compare(make_pipeline(selector(), Own())),
    "plain model": compare_models,
    "candidate": lambda: fs.sweep(
        selector(), {"penalty": [0.1, price]}, X, CLASSES, 1, 0, tracking=False, checkpoint="journal"
    ),
    "curve": lambda: fs.subset_curve(
        fs.CorrelationFilter(), {"own": Own()}, X, CLASSES, [9], 2, tracking=False, checkpoint="journal"
    ),
}


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_a_study_is_refused_when_a_users_code_gives_other_values(study):
    first = study()
    kept = finished_fits(Path("journal"))
    assert study().table.equals(first.table)
    STATE["level"] = 5
    with pytest.raises(ValueError, match="another objective"):
        study()
    assert finished_fits(Path("journal")) == kept


def test_a_journal_of_the_release_is_refused_under_another_function_of_the_same_name():
    model = selector(penalty=price, scoring=cases.own_score)
    with pytest.raises(ValueError, match="another objective"):
        fs.assess(model, X, CLASSES, cv=2, checkpoint=unpacked("studies", "assess-functions"))


def test_a_strategy_that_joined_a_study_is_held_to_its_settings():
    def study(**strategies):
        fs.compare(selector(), strategies, X, CLASSES, 1, 0, tracking=False, checkpoint="journal")

    study(first=fs.GA(6))
    study(first=fs.GA(6), second=fs.PSO(6))
    with pytest.raises(ValueError, match=r"second\.population_size was 6 and is now 4"):
        study(first=fs.GA(6), second=fs.PSO(4))


def test_a_failed_fit_runs_again():
    STATE["fail_at"] = 2
    assert compare_models().table["error"].tolist().count("MemoryError: for a moment") == 1
    STATE.update(fits=0, fail_at=None)
    resumed = compare_models()
    assert STATE["fits"] == 2  # and one that checks the journal
    assert resumed.scores.equals(compare_models(checkpoint=None).scores)


def test_a_failed_fit_of_the_release_runs_again():
    folder = unpacked("studies", "models-failed")
    failed = set(folder.glob("*.json")) - finished_fits(folder).keys() - {folder / "study.json"}
    for path in failed:
        path.write_text(path.read_text().replace("ValueError", "MemoryError"))
    errors = cases.studies()["models-failed"](folder).table["error"]
    assert errors.str.startswith("ValueError").sum() == len(failed) == 2
