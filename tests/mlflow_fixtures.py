"""Real MLflow stores and servers, for test modules that list this one in `pytest_plugins`.

PYTEST_DONT_REWRITE, since they import its functions first.
"""

import itertools
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

import deap_fs as fs

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

HANG_GUARD_SECONDS = 120


@dataclass
class Store:
    """Reads back what a test has logged."""

    uri: str

    @property
    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(self.uri)

    def run(self, run_id):
        return self.client.get_run(run_id)

    def runs(self, experiment=None):
        """The runs of one experiment or of all, oldest first."""
        found = [each for each in self.client.search_experiments() if experiment in (None, each.name)]
        return self.client.search_runs([each.experiment_id for each in found], order_by=["start_time"])

    def series(self, run_id, key):
        """A metric's (step, value) pairs."""
        return sorted((metric.step, metric.value) for metric in self.client.get_metric_history(run_id, key))

    def artifacts(self, run_id):
        return sorted(file.path for file in self.client.list_artifacts(run_id))

    def artifact(self, run_id, name):
        with tempfile.TemporaryDirectory() as folder:
            return Path(self.client.download_artifacts(run_id, name, folder)).read_bytes()

    def json(self, run_id, name):
        return json.loads(self.artifact(run_id, name))


@dataclass
class Server(Store):
    process: subprocess.Popen

    def send(self, signal_number):
        """Signal the server and its workers."""
        os.killpg(self.process.pid, signal_number)


def wait_until(condition):
    deadline = time.monotonic() + HANG_GUARD_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "hung"
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def copy_store(template, folder):
    """An empty store in `folder`, and its URI."""
    folder.mkdir(exist_ok=True)
    file = shutil.copy(template, folder / "mlflow.db")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE experiments SET artifact_location = ?", [str(folder / "mlruns" / "0")])
    return f"sqlite:///{file}"


@contextmanager
def running_server(template, folder):
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--workers", "1", "--backend-store-uri", copy_store(template, folder)]
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    log = folder / "server.log"

    def listens():
        assert process.poll() is None, log.read_text()
        return "Application startup complete" in log.read_text() and _accepts(port)

    with (
        log.open("w") as output,
        subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | settings,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        server = Server(f"http://127.0.0.1:{port}", process)
        try:
            wait_until(listens)
            server.client.search_experiments()  # the first request opens the store
            yield server
        finally:
            with suppress(ProcessLookupError):
                server.send(signal.SIGKILL)


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def store_template(tmp_path_factory):
    file = tmp_path_factory.mktemp("template") / "mlflow.db"
    with fs.MLflowLogger(tracking_uri=file):
        pass
    return file


@pytest.fixture
def mlflow_sandbox(tmp_path, monkeypatch):
    """An empty working directory and no MLflow settings; whatever the test sets is undone."""
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")  # leaves no connection open
    import mlflow

    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
        monkeypatch.setenv(name, "")  # so that it is restored even if MLflow sets it
        monkeypatch.delenv(name)
    monkeypatch.setattr(mlflow.tracking.fluent, "_active_experiment_id", None)
    yield folder
    fs.autolog(disable=True)
    mlflow.set_tracking_uri(None)


@pytest.fixture
def store(store_template, tmp_path, mlflow_sandbox):
    """An empty SQLite store outside the working directory."""
    return Store(copy_store(store_template, tmp_path / "store"))


@pytest.fixture
def server(store_template, tmp_path, mlflow_sandbox):
    """`mlflow server` on loopback. It takes seconds to start."""
    with running_server(store_template, tmp_path / "server") as server:
        yield server


def count_ones(genomes):
    return genomes.sum(axis=1)


def small_toolbox(strategy="ga", seed=0, function=count_ones):
    return fs.make_toolbox(fs.Objective(function, fs.Bits(40)), strategy, seed)


def failing_toolbox(error, after):
    """A search that raises `error` once `after` generations are complete."""
    calls = itertools.count()

    def function(genomes):
        if next(calls) >= after:
            raise error
        return count_ones(genomes)

    return small_toolbox(function=function)
