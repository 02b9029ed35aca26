"""What a notebook is given for studies, results, fronts and estimators."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from made_up_studies import benchmark_of
from samples import classes, knn_problem, quantities, search
from sklearn import config_context
from sklearn.naive_bayes import GaussianNB

import deap_fs as fs

HOSTILE = "<script>alert(1)</script> & $x$"
X, y = classes(60, 6)
X = pd.DataFrame(X, columns=[HOSTILE, *"abcde"])


def selector(kind=fs.EvolutionarySelector, **settings):
    return kind(GaussianNB(), fs.GA(6), 12, cv=2, required=[HOSTILE], random_state=0, **settings)


def text_of(html):
    """It also checks that the HTML is well formed and short, and cannot restyle the notebook."""
    root = ElementTree.fromstring(html)
    assert {each.tag for each in root.iter()}.isdisjoint({"script", "style", "link", "img"})
    assert len(html) < 8000
    return " ".join(root.itertext())


@pytest.mark.parametrize(
    "make",
    [
        lambda: fs.assess(selector(), X, y, cv=2, random_state=0),
        lambda: fs.compare_models({HOSTILE: GaussianNB()}, X, y, cv=2, tracking=False),
        lambda: fs.subset_curve([1, 0], {HOSTILE: GaussianNB()}, X, y, sizes=[1], cv=2, tracking=False),
        lambda: fs.compare(selector(), {HOSTILE: fs.GA(6)}, X, y, 2, tracking=False),
        lambda: benchmark_of({f"p{number}": {HOSTILE: [1, 2], "b": [3, 5]} for number in range(40)}),
        lambda: fs.Ranking(pd.DataFrame({HOSTILE: [2, 3], "b": [1, 1]})),
    ],
    ids=["assess", "models", "curve", "compare", "benchmark", "rank"],
)
def test_a_study_shows_its_findings_with_names_as_text(make):
    study = make()
    text = text_of(study._repr_html_())
    assert HOSTILE in text
    assert study.pictures[0] in text
    name, value = next(iter(study.headline().items()))
    assert repr(study).startswith(f"<{type(study).__name__}: {name}={value:.4g}")


def test_new_axes_show_themselves():
    ax = fs.Ranking(pd.DataFrame({"a": [2, 3], "b": [1, 1]})).plot()
    image, size = ax._repr_png_()
    assert image.startswith(b"\x89PNG")
    assert 400 < size["width"] < 700


def test_results_and_fronts_are_short_however_long_the_genome():
    problem = fs.Objective(lambda x: np.c_[x[:, 0], 1 - x[:, 0]], fs.Reals(5000, 0, 1))
    for result in (search(knn_problem(), fs.NSGA2(20), 60), search(problem, fs.NSGA2(20), 60)):
        assert f"{result.fitness:.6g}" in text_of(result._repr_html_())
        assert f"A front of {len(result.front)} " in text_of(result.front._repr_html_())
        assert len(repr(result.front)) < 80


def test_a_fitted_estimator_names_its_choice_above_the_diagram():
    for model in (selector(), selector(fs.SubsetCommitteeClassifier, n_searches=2)):
        assert "features" not in model._repr_html_().partition("<style")[0]
        model = pickle.loads(pickle.dumps(model.fit(X, y)))
        for html in (model._repr_html_(), model._repr_mimebundle_()["text/html"]):
            assert HOSTILE in text_of(html.partition("<style")[0])
    network = fs.EvolvedMLPRegressor(2, budget=100).fit(*quantities(40, 5))
    assert "A 5-2-1 network" in network._repr_html_()
    with config_context(display="text"):
        assert not hasattr(network, "_repr_html_")
        assert list(network._repr_mimebundle_()) == ["text/plain"]
