"""The pictures and the report, of real studies."""

import base64
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from samples import classes, knn_problem, quantities, search
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier

import deap_fs as fs
from deap_fs.studies.pages.courses import bands

pytest_plugins = ["mlflow_fixtures"]
HOSTILE = ["<script>document.title='hit'</script>", '"><b id=hit>', r"_$\nosuch{$", "{{ 7*7 }} 波長"]
X, y = classes(60, 30)
X = pd.DataFrame(X, columns=HOSTILE + [f"f{number}" for number in range(26)])
QUIET = {"random_state": 0, "tracking": False}


def selector(budget=60, **settings):
    return fs.EvolutionarySelector(KNeighborsClassifier(), fs.GA(20), budget, **settings)


@pytest.fixture(scope="module")
def comparison():
    return fs.compare(selector(), dict.fromkeys(HOSTILE, fs.GA(20)), X, y, 3, paired_seeds=False, **QUIET)


@pytest.fixture(scope="module")
def assessment():
    return fs.assess(selector(required=HOSTILE), X, y, cv=3, **QUIET)


def images(path):
    return [base64.b64decode(text) for text in re.findall(r"base64,([^\"]+)", path.read_text("utf-8"))]


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_bands_hold_each_searchs_last_value_and_rank_a_late_start_last():
    rows = [(0, 10, 1), (0, 20, 5), (1, 10, 2), (1, 30, 3), (2, 25, 0), (2, 30, 4)]
    curves = pd.DataFrame(rows, columns=["fit", "evaluations", "best"]).assign(search=0)
    band = bands(curves, pd.Series("ga", range(3)), "evaluations", "best")
    assert band.iloc[-1].tolist() == [30, 3.5, 4, 4.5, "ga"]
    assert band["middle"].is_monotonic_increasing
    assert (band["low"].isna() == (band["x"] < 25)).all()


def test_a_comparison_draws_its_own_figures_and_keeps_names_literal(comparison):
    before, ax = dict(matplotlib.rcParams), Figure().subplots()
    assert comparison.plot("convergence", ax) is ax
    medians = comparison.table.groupby("strategy", sort=False)["search_fitness"].median()
    assert [line.get_ydata()[-1] for line in ax.lines] == pytest.approx(medians.tolist())
    assert ax.get_legend().get_texts()[2].get_text() == HOSTILE[2]

    ax = comparison.plot("paired")
    assert [label.replace("\n", "") for label in labels(ax)] == list(medians.index)
    assert not any(text.get_parse_math() for text in ax.findobj(Text) if "$" in text.get_text())
    assert len(labels(comparison.plot("differences"))) == 10
    assert dict(matplotlib.rcParams) == before
    with pytest.raises(ValueError, match="must be one of 'paired'"):
        comparison.plot("pie")


def test_frequencies_name_the_most_chosen_of_thousands():
    frequencies = pd.Series(0.0, [f"{'long ' * 20}{number}" for number in range(5000)])
    frequencies.iloc[[7, 4321]] = 0.5, 1.0
    ax = fs.plots.frequencies(frequencies, Figure().subplots(), top=3)
    assert [bar.get_width() for bar in ax.patches] == [1.0, 0.5, 0.0]
    assert labels(ax)[0].endswith("4321")
    assert len(labels(ax)[0]) <= 32
    stems = fs.plots.frequency_profile(frequencies, Figure().subplots()).collections[0].get_segments()
    assert [stem[1].tolist() for stem in stems] == [[7, 0.5], [4321, 1.0]]


def test_a_sweeps_heat_map_leaves_out_the_candidates_that_failed():
    space = {"penalty": [0.0, 0.5], "estimator__n_neighbors": [1, 3, 500]}
    study = fs.sweep(selector(), space, X, y, 2, **QUIET)
    ax = study.plot("heat_map", rows="n_neighbors", columns="penalty")
    expected = study.ranking.pivot(index="estimator__n_neighbors", columns="penalty")["validation_score"]
    assert ax.collections[0].get_array().tolist() == expected.to_numpy().tolist()
    assert (ax.get_ylabel(), labels(ax)) == ("n_neighbors", ["1", "3"])
    assert "4 of 12 fits failed" in study.report("sweep.html").read_text("utf-8")


def test_the_diagram_joins_only_what_the_data_cannot_tell_apart():
    def bars(rows):
        ax = fs.Ranking(pd.DataFrame([[3, 2, 1]] * rows, columns=list("abc"))).plot()
        return [np.round(line.get_xdata()).tolist() for line in ax.lines if line.get_linewidth() == 4]

    assert (bars(2), bars(5), bars(20)) == ([[1, 3]], [[1, 2], [2, 3]], [])


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (
            lambda: fs.compare(selector(1), {"ga": "ga"}, X, y, 1, baselines=False, **QUIET),
            "paired score_size convergence convergence_time diversity",
        ),
        (
            lambda: fs.compare(
                fs.EvolvedMLPRegressor(2, budget=200), {"ga": "ga"}, *quantities(), 2, **QUIET
            ),
            "paired differences convergence convergence_time diversity",
        ),
        (
            lambda: fs.sweep(selector(), {"penalty": [0.1]}, X, y, 1, **QUIET),
            "effects paired convergence diversity",
        ),
    ],
    ids=["one evaluation", "networks", "one candidate"],
)
def test_a_study_shows_what_it_has_data_for(make, names):
    study = make()
    assert study.pictures == names.split()
    assert len(images(study.report("report.html"))) == len(study.pictures)


def test_folds_of_one_row_are_reported_as_pooled():
    study = fs.assess(selector(20, cv=2), *classes(14, 4), cv=LeaveOneOut(), **QUIET)
    assert "pooled and scored together" in study.report("report.html").read_text("utf-8")


def test_a_studys_files_hold_the_pictures_of_its_report(assessment):
    files = assessment.artifacts()
    assert files["report.html"] == assessment.report("new/report.html").read_bytes()
    assert images(Path("new/report.html")) == [files[f"pictures/{name}.png"] for name in assessment.pictures]
    assert {"frequencies", "frequency_profile"} < set(assessment.pictures)
    assert not re.search(rb'(src|href)="(?!data:)', files["report.html"])


def test_a_trade_off_logs_its_front(store):
    log = fs.MLflowLogger(tracking_uri=store.uri)
    front = search(knn_problem(), fs.NSGA2(20), 60, observers=[log]).front
    assert store.artifact(log.run_id, "front.png").startswith(b"\x89PNG")
    ax = fs.plots.front(front.table, Figure().subplots(), chosen=0)
    assert ax.lines[0].get_xydata().tolist() == np.c_[front.sizes, front.scores].tolist()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_hostile_names_stay_text_in_a_browser(comparison, assessment, tmp_path):
    comparison.report("0.html", title=HOSTILE[0]), assessment.report("1.html", title=HOSTILE[0])
    Path("probe.html").write_text("""<iframe src="0.html"></iframe><iframe src="1.html"></iframe><script>
        onload = () => document.body.textContent = "FOUND" + encodeURIComponent(JSON.stringify(
            [0, 1].map(number => frames[number].document).map(page => ({
                title: page.title,
                injected: page.querySelectorAll("script, #hit").length,
                cells: [...page.querySelectorAll("td")].map(cell => cell.textContent),
                widths: [...page.images].map(image => image.naturalWidth),
        }))))</script>""")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    places = [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "probe.html").as_uri()]
    done = subprocess.run(["chromium", *flags.split(), *places], capture_output=True, text=True, timeout=120)
    pages = json.loads(unquote(re.search("FOUND([^<]+)", done.stdout)[1]))
    for page, study in zip(pages, (comparison, assessment), strict=True):
        assert (page["title"], page["injected"]) == (HOSTILE[0], 0)
        assert set(HOSTILE) < set(page["cells"])
        assert page["widths"] == [975] * len(study.pictures)


def test_searches_of_one_generation_have_a_median_against_time():
    curves = pd.DataFrame({"fit": [0, 1], "search": 0, "elapsed_seconds": [0.01, 0.3], "fitness": [1.0, 2.0]})
    band = bands(curves, pd.Series(["ga", "ga"]), "elapsed_seconds", "fitness")
    assert band["middle"].iloc[-1] == 1.5
