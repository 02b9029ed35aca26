"""No study shuffles around a model whose own folds follow the order of time."""

import numpy as np
import pytest
from sklearn import model_selection as ms
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs

WALKS = np.random.default_rng(0).normal(size=(240, 6)).cumsum(axis=0)
X, y = WALKS[:, 1:], WALKS[:, 0]
QUIET = {"random_state": 0, "tracking": False}


class OwnSplitter:
    def get_n_splits(self, X=None, y=None, groups=None):
        return 2

    def split(self, X, y=None, groups=None):
        for end in (len(X) // 2, 3 * len(X) // 4):
            yield np.arange(end), np.arange(end, end + len(X) // 4)


def selector(cv):
    return fs.EvolutionarySelector(KNeighborsRegressor(2), budget=10, cv=cv)


STUDIES = {
    "assess": lambda model, **rest: fs.assess(model, X, y, **rest, **QUIET),
    "compare": lambda model, **rest: fs.compare(model, {"ga": "ga"}, X, y, repeats=2, **rest, **QUIET),
    "sweep": lambda model, **rest: fs.sweep(model, {"penalty": [0, 1]}, X, y, repeats=2, **rest, **QUIET),
    "models": lambda model, **rest: fs.compare_models({"model": model}, X, y, **rest, **QUIET),
    "curve": lambda model, **rest: fs.subset_curve(
        model, {"knn": KNeighborsRegressor()}, X, y, **rest, **QUIET
    ),
}


@pytest.mark.parametrize("study", STUDIES.values(), ids=list(STUDIES))
def test_random_walks_show_no_skill_in_any_study(study):
    assert study(selector(3)).appraisal["score"] > 0.7  # what shuffling would have claimed
    for ordered in (study(selector(ms.TimeSeriesSplit(3))), study(selector(3), cv=ms.TimeSeriesSplit(3))):
        assert ordered.validation == "ordered"
        assert ordered.appraisal["score"] < 0.1
        assert "no better than chance" in ordered.summary()
    with pytest.raises(ValueError, match="follow the order of time, but cv=KFold"):
        study(selector(ms.TimeSeriesSplit(3)), cv=ms.KFold(3, shuffle=True))


@pytest.mark.parametrize(
    "model",
    [
        selector(OwnSplitter()),
        make_pipeline(StandardScaler(), selector(fs.OrderedFolds(2))),
        fs.EvolvedMLPRegressor(2, budget=200, shuffle=False),
    ],
    ids=["own splitter", "pipeline", "network"],
)
def test_order_is_known_wherever_the_model_has_it(model):
    assert fs.assess(model, X, y, cv=2, **QUIET).validation == "ordered"


def test_the_outer_folds_are_time_series_splits_with_the_models_gap():
    model = selector(ms.TimeSeriesSplit(2, gap=7)).set_params(random_state=0)
    expected = ms.cross_val_score(model, X, y, cv=ms.TimeSeriesSplit(4, gap=7))
    assert fs.assess(model, X, y, cv=4).table["held_out_score"].tolist() == pytest.approx(expected)


def test_leave_one_out_is_refused_and_blocks_are_not():
    with pytest.raises(ValueError, match="neighbours of its test rows"):
        fs.assess(selector(ms.TimeSeriesSplit(2)), X, y, cv=ms.LeaveOneOut())
    assert len(fs.assess(selector(ms.TimeSeriesSplit(2)), X, y, cv=ms.KFold(3)).table) == 3


def test_compare_runs_the_given_folds_and_counts_each_once():
    def compare(**settings):
        return fs.compare(selector(2), {"ga": "ga", "pso": "pso"}, X, y, baselines=False, **settings, **QUIET)

    once = compare(cv=ms.KFold(3))
    assert once.table["repeat"].tolist() == [0, 0, 1, 1, 2, 2]
    assert compare(cv=list(ms.KFold(3).split(X))).paired().equals(once.paired())
    again = compare(cv=ms.KFold(3), repeats=4)
    assert (len(again.paired()), again.facts["distinct_splits"]) == (12, 3)
    assert compare(cv=3, repeats=2).facts["distinct_splits"] == 6
    with pytest.raises(ValueError, match="test_size has no effect with cv"):
        compare(cv=3, test_size=0.2)


def test_a_checkpoint_refuses_other_folds():
    STUDIES["compare"](selector(2), checkpoint="journal")
    with pytest.raises(ValueError, match="other data or settings"):
        STUDIES["compare"](selector(2), checkpoint="journal", cv=3)


@pytest.mark.parametrize("study", ["assess", "compare", "sweep"])
@pytest.mark.parametrize("series", ["short", "late class"])
def test_the_earliest_split_has_enough_to_learn_from(study, series):
    rng = np.random.default_rng(0)
    if series == "short":
        model = fs.EvolutionarySelector(KNeighborsRegressor(), budget=5, cv=ms.TimeSeriesSplit(4))
        rows = X[:100], y[:100]
    else:
        model = fs.EvolutionarySelector(KNeighborsClassifier(), budget=5, cv=fs.OrderedFolds())
        is_faulty = (np.arange(300) > 80) & (rng.random(300) < 0.4)
        rows = rng.normal(size=(300, 3)) + 3 * is_faulty[:, None], is_faulty
    arguments = {"assess": (), "compare": ({"ga": "ga"},), "sweep": ({"penalty": [0, 1]},)}[study]
    found = getattr(fs, study)(
        model, *arguments, *rows, **QUIET, **{} if study == "assess" else {"repeats": 5}
    )
    assert set(found.table["status"]) == {"finished"}
    assert not found.appraisal["baseline_errors"]
