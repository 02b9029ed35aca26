"""Searches on a sample of a long table's rows."""

import json

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs
from deap_fs.estimators.refinement import Refinement
from deap_fs.validation.row_sample import RowSample

rng = np.random.default_rng(0)
X = rng.normal(size=(3000, 12))
SIGNAL = X[:, :3].sum(axis=1) + 0.3 * rng.normal(size=3000)
Y = SIGNAL > 0


def folds_of(model):
    """Those of each search of a fit."""
    seen = {}

    def fit(*arguments, **params):
        def note(generation):
            seen[id(generation.course)] = generation.course, generation.search.problem.task.folds

        model.fit(*arguments, observers=[note], **params)
        return [folds for _, folds in seen.values()]

    return fit


def selector(model=None, **settings):
    settings = {"budget": 60, "random_state": 0, "search_rows": 300} | settings
    return fs.EvolutionarySelector(model or GaussianNB(), **settings)


def test_the_search_sees_a_sample_and_the_model_all_rows():
    model = selector(KNeighborsClassifier(), budget=300)
    (folds,) = folds_of(model)(X, Y)
    assert len(folds.used_rows()) == model.search_rows_ == 300
    assert Y[folds.used_rows()].mean() == pytest.approx(Y.mean(), abs=1 / 300)
    assert model.estimator_.n_samples_fit_ == 3000
    assert model.get_support(indices=True).tolist() == [0, 1, 2]


def test_a_short_table_gives_the_result_that_it_gives_without_the_setting():
    plain = selector(search_rows=None).fit(X[:300], Y[:300])
    asked = selector().fit(X[:300], Y[:300])
    assert asked.search_score_ == plain.search_score_
    assert asked.history_["fitness_mean"].equals(plain.history_["fitness_mean"])


@pytest.mark.parametrize("backend", ["auto", "sklearn"])
@pytest.mark.parametrize("cv", [4, fs.OrderedFolds(3), PredefinedSplit(np.arange(3000) % 3)])
@pytest.mark.parametrize(("model", "y"), [(KNeighborsClassifier(), Y), (Ridge(), SIGNAL)])
def test_scores_are_scikit_learns_on_the_same_folds(model, y, cv, backend):
    model = make_pipeline(StandardScaler(), model)
    problem = fs.FeatureSubset(model, X, y, cv=RowSample(cv, 200), backend=backend)
    mask = np.arange(12) % 2 == 0
    expected = cross_val_score(model, X[:, mask], y, cv=list(problem.task.folds)).mean()
    assert problem.score(mask)[0] == pytest.approx(expected)
    assert (problem.backend == "compiled") == (backend == "auto")


@pytest.mark.parametrize("groups", [np.arange(3000) // 3, np.minimum(np.arange(3000), 4)])
def test_groups_stay_on_one_side_and_small_ones_are_not_lost(groups):
    (folds,) = folds_of(selector())(X, Y, groups=groups)
    assert len(folds) == 5
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in folds)


def test_the_order_of_time_is_kept_over_the_whole_span():
    (folds,) = folds_of(selector(cv=fs.OrderedFolds(4)))(X, Y)
    assert all(train.max() < test.min() for train, test in folds)
    assert folds.used_rows().min() < 100 < 2900 < folds.used_rows().max()


def test_rare_classes_and_rows_with_weight_are_in_the_sample():
    y = Y.astype(int)
    y[:12] = 2
    weights = (np.arange(3000) < 1000).astype(float)
    (folds,) = folds_of(selector())(X, y, sample_weight=weights)
    assert (y[folds.used_rows()] == 2).sum() == 10
    assert weights[folds.used_rows()].all()


def test_each_member_of_a_committee_has_its_own_sample():
    model = fs.SubsetCommitteeClassifier(GaussianNB(), budget=30, n_searches=3, search_rows=300)
    samples = [tuple(folds.used_rows()) for folds in folds_of(model)(X, Y)]
    assert len(set(samples)) == 3
    assert all(member.class_count_.sum() == 3000 for member in model.estimators_)


@pytest.mark.parametrize("budget", [0, 3, 40])
def test_refining_keeps_to_the_limits_and_the_budget(budget):
    problem = fs.FeatureSubset(Ridge(), X, SIGNAL, required=[7], excluded=[0], max_features=3)
    start = np.isin(np.arange(12), [5, 6, 7])
    refined = Refinement(problem, budget).of(start)
    assert problem.subsets_scored <= budget
    assert problem.fitness(refined) >= problem.fitness(start)
    if budget == 40:
        assert np.flatnonzero(refined).tolist() == [1, 2, 7]


def test_refining_finds_weak_features_that_the_sample_cannot_show():
    y = X[:, 0] + 0.12 * X[:, 1:6].sum(axis=1) + rng.normal(size=3000)
    model = selector(Ridge(), budget=1500, search_rows=375).fit(X, y)
    assert model.get_support(indices=True).tolist() == [0, 1, 2, 3, 4, 5]


def test_a_sampled_fit_resumes_and_refuses_another_sample():
    whole = selector(budget=200).fit(X, Y, checkpoint="kept")
    again = selector(budget=200).fit(X, Y, checkpoint="kept")
    assert again.search_score_ == whole.search_score_
    for rows in (400, None):
        with pytest.raises(ValueError, match="other data or settings"):
            selector(budget=200, search_rows=rows).fit(X, Y, checkpoint="kept")


@pytest.mark.parametrize("rows", [0, 49, 0.5, "auto"])
def test_an_unusable_size_is_refused(rows):
    with pytest.raises((ValueError, TypeError), match="search_rows"):
        selector(search_rows=rows).fit(X, Y)


KNN = ["select", "--model", "knn", "--budget", "15", "--no-tracking", "--no-output"]


def test_select_samples_a_long_table_and_a_checkpoint_keeps_its_rows(deap_fs):
    pd.DataFrame(X[:, :4], columns=list("abcd")).assign(y=Y).to_csv("long.csv", index=False)
    line = [*KNN, "long.csv", "--folds", "2"]
    assert "a sample of 1,250 rows" in deap_fs(*line).out
    line += ["--json", "--checkpoint", "kept"]
    begun = json.loads(deap_fs(*line, "--search-rows", "all").out)
    assert begun["search_rows"] == 3000
    assert json.loads(deap_fs(*line).out) == begun


def test_a_very_long_table_is_tested_on_a_sample_of_the_held_out_rows(deap_fs, monkeypatch):
    monkeypatch.setattr("deap_fs.cli.long_tables._MOST_COMPARISONS", 1000)
    monkeypatch.setattr("deap_fs.cli.long_tables._FEWEST_TESTED", 500)
    pd.DataFrame(X[:, :4], columns=list("abcd")).assign(y=Y).to_csv("long.csv", index=False)
    line = [*KNN, "long.csv"]
    for order in ("none", "rows"):
        done = deap_fs(*line, "--order", order)
        assert "Held-out accuracy: 0.9" in done.out
        assert "The held-out scores are those of a sample of" in done.out
        assert ("shuffled" in done.out) == (order == "none")


def test_the_log_has_the_sample_and_the_refined_subset(monkeypatch):
    files = {}
    monkeypatch.setattr(
        fs.MLflowLogger, "log_artifact", lambda _, name, content: files.update({name: content})
    )
    with fs.MLflowLogger() as log:
        model = selector().fit(X, Y, observers=[log])
    assert MlflowClient(log.tracking_uri).get_run(log.run_id).data.params["search_rows"] == "300"
    assert files["refined.json"]["mask"] == model.support_.tolist()
    assert files["refined.json"]["rows"] == 2400


@pytest.mark.parametrize("most_rows_at_first", [50, 5000])
def test_a_checkpoint_keeps_its_way_of_seeking_neighbours(deap_fs, monkeypatch, most_rows_at_first):
    pd.DataFrame(X[:100, :4], columns=list("abcd")).assign(y=Y[:100]).to_csv("table.csv", index=False)
    line = [*KNN, "table.csv", "--checkpoint", "kept"]
    monkeypatch.setattr("deap_fs.models.tied_neighbors.MOST_ROWS_OF_TREE", most_rows_at_first)
    begun = deap_fs(*line)
    monkeypatch.setattr("deap_fs.models.tied_neighbors.MOST_ROWS_OF_TREE", 50)
    resumed = deap_fs(*line)
    assert (resumed.status, resumed.out) == (0, begun.out)
