import pytest

import deap_fs as fs

pytest_plugins = ["mlflow_fixtures"]


def test_every_search_is_logged_under_one_run_and_can_be_run_again(store):
    X, y, _ = fs.load_tecator()
    fs.SpectraRegressor(n_searches=4, budget=100, random_state=0).fit(
        X, y, observers=[fs.MLflowLogger(tracking_uri=store.uri)]
    )
    children = [run for run in store.runs() if "mlflow.parentRunId" in run.data.tags]
    assert len(store.runs()) == 5
    assert len({(run.data.params["preprocessing"], run.data.params["family"]) for run in children}) == 4
    last = children[-1]
    again = fs.rerun(last.info.run_id, X, y, tracking_uri=store.uri)
    assert again.fitness == pytest.approx(last.data.metrics["fitness_best_so_far"])
