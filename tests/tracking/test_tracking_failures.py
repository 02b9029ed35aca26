"""Stores that fail, and all that logging must leave as it was."""

import json
import logging
import os
import random
import signal
import socket
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import algorithms
from mlflow_fixtures import free_port, small_toolbox, wait_until

import deap_fs as fs
from deap_fs.tracking.mlflow import endpoint
from deap_fs.tracking.mlflow.backup import TrackingWarning

pytest_plugins = ["mlflow_fixtures"]


@pytest.fixture
def closed_port(mlflow_sandbox):
    return f"http://127.0.0.1:{free_port()}"


def assert_rescued(caught, result):
    (warning,) = caught
    folder = Path(str(warning.message).partition(" are kept in ")[2])
    pd.testing.assert_frame_equal(pd.read_csv(folder / "history.csv"), result.history)
    assert json.loads((folder / "best.json").read_text()) == {"genome": result.best.tolist()}
    return folder


def test_a_closed_port_is_named_without_its_password_and_the_run_is_kept(closed_port, mlflow_sandbox):
    logger = fs.MLflowLogger("dead", closed_port.replace("//", "//user:secret@"))
    with pytest.warns(TrackingWarning, match=f"{closed_port}.*refused") as caught, logger:  # noqa: PT031
        result = fs.run(small_toolbox(), generations=5, observers=[logger])
        logger.log_metrics({"held_out_score": 0.5})

    folder = assert_rescued(caught, result)
    assert folder.parent == mlflow_sandbox / "mlflow-unsent"
    assert json.loads((folder / "metrics.json").read_text()) == {"held_out_score": 0.5}
    assert "secret" not in str(caught[0].message)
    assert (logger.run_id, logger.run_ids) == (None, [])


def test_a_server_that_never_answers_does_not_hold_up_the_search(mlflow_sandbox, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        logger = fs.MLflowLogger("dead", f"http://127.0.0.1:{silent.getsockname()[1]}").__enter__()
        result = fs.run(small_toolbox(), generations=5, observers=[logger])  # back before any warning
        with pytest.warns(TrackingWarning, match="timed out") as caught:
            logger.__exit__(None, None, None)
    assert_rescued(caught, result)


def test_a_real_server_that_works_then_pauses_then_dies(server, monkeypatch):
    """One test, because a server takes seconds to start."""
    monkeypatch.setattr(endpoint, "SILENT_PATIENCE_SECONDS", 1)

    def search_with(*observers):
        logger = fs.MLflowLogger("served", server.uri)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", TrackingWarning)
            result = fs.run(small_toolbox(), generations=6, observers=[logger, *observers])
        return logger.run_id, result, caught

    def assert_stored(run_id, result):
        assert server.run(run_id).info.status == "FINISHED"
        assert server.series(run_id, "fitness_mean") == list(enumerate(result.history["fitness_mean"]))
        assert server.json(run_id, "best.json") == {"genome": result.best.tolist()}

    def signal_once_logging(signal_number, runs):
        def observer(generation):
            if generation.index == 1:  # steps arrive while the search is under way
                wait_until(
                    lambda: [run.data.metrics.get("generation") for run in server.runs()[runs:]] == [1]
                )
                server.send(signal_number)

        return observer

    run_id, result, caught = search_with()
    assert_stored(run_id, result)
    assert not caught

    logger = fs.MLflowLogger("served", server.uri)
    generations = fs.evolve(small_toolbox())
    logger(first := next(generations))
    records = [first.statistics]
    wait_until(lambda: server.run(logger.run_id).data.params)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    server.send(signal.SIGSTOP)
    with pytest.warns(TrackingWarning, match="timed out") as caught:  # noqa: PT031

        def search_until_warned():
            logger(generation := next(generations))
            records.append(generation.statistics)
            return caught.list

        wait_until(search_until_warned)
    monkeypatch.delenv("MLFLOW_HTTP_REQUEST_TIMEOUT")
    server.send(signal.SIGCONT)
    wait_until(lambda: server.run(logger.run_id).data.metrics.get("generation") == len(records) - 1)
    logger.close()
    assert server.run(logger.run_id).info.status == "FINISHED"
    assert server.series(logger.run_id, "fitness_mean") == [
        (r["generation"], r["fitness_mean"]) for r in records
    ]

    run_id, result, caught = search_with(signal_once_logging(signal.SIGKILL, runs=2))
    assert run_id
    assert_rescued(caught, result)


def test_a_file_that_is_no_store_is_left_as_it_is(mlflow_sandbox):
    (file := mlflow_sandbox / "mlflow.db").write_text("not a database " * 100)
    with pytest.warns(TrackingWarning, match="not a database") as caught:
        result = fs.run(small_toolbox(), generations=2, observers=[fs.MLflowLogger()])
    assert_rescued(caught, result)
    assert file.read_text() == "not a database " * 100


def test_refused_artifacts_cost_neither_the_metrics_nor_the_end(store, tmp_path, monkeypatch):
    (blocker := tmp_path / "a file").touch()
    store.client.create_experiment("blocked", artifact_location=str(blocker / "artifacts"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    logger = fs.MLflowLogger("blocked", store.uri, rescue_dir=blocker / "rescue")
    with pytest.warns(TrackingWarning, match="artifacts were not stored") as caught:
        result = fs.run(small_toolbox(), generations=2, observers=[logger])

    assert assert_rescued(caught, result).parent.parent == tmp_path
    (run,) = store.runs()
    assert (run.info.status, run.data.metrics["fitness_best_so_far"]) == ("FINISHED", result.fitness)


@pytest.mark.filterwarnings("ignore::deap_fs.tracking.mlflow.backup.TrackingWarning")
@pytest.mark.parametrize("alive", [True, False])
def test_logging_leaves_a_seeded_deap_run_and_the_process_as_they_were(store, closed_port, alive):
    def outcome(logger):
        random.seed(1)
        toolbox = small_toolbox()
        population, _ = algorithms.eaSimple(
            toolbox.population(n=20), toolbox, 0.6, 0.3, 10, logger, None, False
        )
        if logger:
            logger.close()
        numpy_state = np.random.get_state()  # noqa: NPY002
        root = logging.getLogger()
        process = dict(os.environ), Path.cwd(), root.level, list(root.handlers)
        return population, random.getstate(), numpy_state[1].tolist(), numpy_state[2], process

    assert outcome(None) == outcome(fs.MLflowLogger("seeded", store.uri if alive else closed_port))
