"""An assessment's report: its order, its pictures, and a methods paragraph that says only what ran."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from samples import classes, quantities
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import deap_fs as fs
from deap_fs.studies.core.study import from_json

X, y = classes(90, 6)
X = pd.DataFrame(X).add_prefix("gene")
y = pd.Series(np.where(y == y[0], "sick", "well"), name="diagnosis")
STORED = Path(__file__).parents[1] / "stored"
#: Each of these belongs in a methods paragraph only if it ran.
CLAIMS = ["external", "group", "earlier", "had weights", "permutation", "committee", "network", "refined"]


def selector(model, kind=fs.EvolutionarySelector, **settings):
    return kind(model, fs.GA(6), 18, cv=2, **settings)


def assessed(model, X=X, y=y, cv=3, **settings):
    return fs.assess(model, X, y, cv=cv, random_state=0, **settings)


def claims(study):
    return [claim for claim in CLAIMS if claim in study.methods()]


@pytest.fixture(scope="module")
def tested():
    model = selector(GaussianNB(var_smoothing=0.1), max_features=3)
    return assessed(model, X[:60], y[:60], test=(X[60:], y[60:]), positive="sick")


def test_the_answer_comes_first_and_the_searches_last(tested):
    page = html.unescape(tested.report("report.html").read_text("utf-8"))
    parts = [
        ", ".join(tested.facts["selected"]),
        "How often",
        f"Held-out accuracy: {tested.held_out_score:.4g}",
        f"Test accuracy: {tested.test_score:.4g}",
        "Figures on the held-out rows",
        "Figures on the external test set",
        "ROC curve, test set",
        tested.methods(),
        "Search score",
        'alt="Convergence"',
    ]
    places = [page.index(part) for part in parts]
    assert places == sorted(places)
    captions = re.findall(r"</strong>(.+)</figcaption>", page)
    assert len(set(captions)) == len(tested.pictures)
    for row in tested.figures.query("figure == 'specificity'").itertuples():
        assert f"{row.value:.3f} ({row.low:.3f}\xa0to\xa0{row.high:.3f})" in page


def test_a_roc_curve_has_the_auc_of_the_table_also_after_loading(tested):
    loaded = from_json(tested.to_json(), [fs.Assessment])
    areas = tested.figures.query("figure == 'auc' and model == 'selected'")["value"]
    for name, area in zip(["roc", "test_roc"], areas, strict=True):
        assert loaded.plot(name).get_legend().get_texts()[0].get_text() == f"sick (AUC {area:.3f})"
    assert loaded.methods() == tested.methods()


def test_the_methods_name_the_sample_the_model_the_search_and_the_versions(tested):
    sick = y[:60].eq("sick").sum()
    for part in (
        "60 samples, with 6 features",
        f"'sick' (n = {sick})",
        "GaussianNB (var_smoothing=0.1)",
        "a genetic algorithm with a population of 6",
        "inner 2-fold",
        "at most 3 features",
        "18 evaluations",
        "3 stratified outer folds",
        "test set of 30 samples",
        f"scikit-learn {sklearn.__version__}",
    ):
        assert part in tested.methods()
    assert claims(tested) == ["external"]


def test_the_methods_follow_the_kind_of_estimator_and_of_validation():
    committee = selector(GaussianNB(), fs.SubsetCommitteeClassifier, n_searches=2)
    study = assessed(committee, groups=np.arange(90) // 3, permutations=1)
    assert claims(study) == ["group", "permutation", "committee"]
    assert "30 groups" in study.methods()

    network = fs.EvolvedMLPRegressor((3, 2), strategy="pso", budget=200, shuffle=False)
    study = assessed(network, *quantities(90, 3), cv=2, sample_weight=np.arange(90) + 1.0)
    assert claims(study) == ["earlier", "had weights", "network"]
    assert "2 hidden layers of 3 and 2 tanh units. Its weights were found by particle" in study.methods()

    study = assessed(fs.AutoSubsetClassifier(budget=20), X, y.sort_values(), cv=KFold(3, shuffle=False))
    assert claims(study) == []
    assert "three rankings" in study.methods()
    assert "stratified" not in study.methods()
    assert "missing" not in study.methods()


def test_the_methods_say_how_missing_values_were_filled():
    incomplete = X.assign(gene1=X["gene1"].mask(X.index < 9))
    methods = assessed(fs.AutoSubsetClassifier(budget=20), incomplete, cv=2).methods()
    assert "Values were missing in 1 feature." in methods
    assert "replaced by the training mean" in methods


def test_spectra_show_bands_and_each_target_with_their_units():
    spectra, fat, _ = fs.load_tecator()
    targets = pd.DataFrame({"fat (%)": fat, "root": fat**0.5})[:60]
    study = assessed(fs.SpectraRegressor(budget=50, n_searches=2), spectra[:60], targets, cv=2)
    assert "for each target was a committee of 2 members" in study.methods()
    assert re.search(r"The bands .+ \d+ to \d+ nm", study._repr_html_())
    assert study.plot("spectrum").get_xlabel() == "wavelength (nm)"
    assert study.plot("predicted").get_xlabel() == "measured fat (%)"
    points = study.plot("predicted", target="root").collections[0].get_offsets()
    assert points.tolist() == study.predictions[["observed_root", "predicted_root"]].to_numpy().tolist()
    assert study.plot("residuals_2").get_xlabel() == "predicted root"
    with pytest.raises(ValueError, match="target must be one of"):
        study.plot("residuals", target="water")


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (lambda: assessed(selector(RidgeClassifier())), "roc precision_recall confusion"),
        (lambda: assessed(selector(Ridge()), *quantities(40, 3)), "predicted residuals"),
        (
            lambda: assessed(selector(GaussianNB()), X[:12], y[:12], cv=LeaveOneOut()),
            "roc precision_recall calibration confusion",
        ),
        (
            lambda: assessed(selector(GaussianNB()), test=(X[y == "sick"] + 0.1, y[y == "sick"])),
            "roc precision_recall calibration confusion test_confusion",
        ),
        (
            lambda: assessed(selector(KNeighborsClassifier()), X, 1 * (X.iloc[:, :2] > 0)),
            "confusion confusion_2",
        ),
    ],
    ids=["margins", "regression", "one row a fold", "a test set of one class", "labels"],
)
def test_the_pictures_are_those_that_the_predictions_allow(make, names):
    study = make()
    others = ("paired", "frequencies", "convergence", "convergence_time", "diversity")
    assert [name for name in study.pictures if name not in others] == names.split()
    for name in names.split():
        assert study.plot(name).has_data()


@pytest.mark.parametrize("path", sorted(STORED.glob("*/studies/assess*.json")), ids=lambda path: path.stem)
def test_a_study_of_an_earlier_release_claims_nothing_that_it_did_not_store(path):
    study = from_json(path.read_text(), [fs.Assessment])
    assert ("deap_fs" in study.methods()) == ("versions" in study.facts)
    assert ("confidence interval" in study.methods()) <= (study.validation is not None)
    assert f"{study.held_out_score:.4g}" in study._repr_html_()
