"""Real MLflow stores and servers, for test modules that list this one in `pytest_plugins`.

PYTEST_DONT_REWRITE, since they import its functions first.
"""

import http.client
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
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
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


@dataclass
class Fault:
    """What a proxy does to one request. Without a status, it hangs up."""

    status: int | None = None
    retry_after: str | None = None
    #: Whether the server gets the request all the same.
    forwarded: bool = False


class FaultyProxy(ThreadingHTTPServer):
    """Stands before a server. `rule(path, body)` gives the `Fault` for a request, or None."""

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.upstream = server.uri.removeprefix("http://")
        self.uri = f"http://127.0.0.1:{self.server_port}"
        self.rule = lambda path, body: None
        #: The time and the fault of each request.
        self.requests = []

    @property
    def faults(self):
        return [fault for _, fault in self.requests if fault]


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.rule(self.path, body)
        self.server.requests.append((time.monotonic(), fault))
        if fault is None or fault.forwarded:
            with closing(http.client.HTTPConnection(self.server.upstream)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                response = upstream.getresponse()
                content = response.read()
        if fault is None:
            self.reply(response.status, content)
        elif fault.status:
            self.reply(fault.status, b"a fault of the proxy", fault.retry_after)

    do_GET = do_PATCH = do_POST = do_PUT = forward

    def reply(self, status, content, retry_after=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def running_proxy(server):
    with FaultyProxy(server) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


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

    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_RUN_ID"):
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


def small_study(logger, repeats):
    """A parent run, with a child for each of two strategies in each repeat."""
    from samples import classes
    from sklearn.neighbors import KNeighborsClassifier

    model = fs.EvolutionarySelector(KNeighborsClassifier(), budget=60)
    strategies = {"ga": "ga", "pso": "pso"}
    return fs.compare(model, strategies, *classes(), repeats, 0, baselines=False, tracking=logger)


def assert_holds_study(store, experiment, study):
    """Every run is there once and whole."""
    runs = store.runs(experiment)
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert len(children) == len(runs) - 1 == len(study.table)
    assert len({run.info.run_name for run in children}) == len(children)
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert parent.data.metrics.keys() == study.headline().keys()
    assert fs.load_study(parent.info.run_id, store.uri).table.equals(study.table)
    for child in children:
        assert store.artifacts(child.info.run_id) == [
            "best.json",
            "history.csv",
            "parameters.json",
            "rerun.json",
        ]
        steps = [step for step, _ in store.series(child.info.run_id, "evaluations")]
        assert steps == list(range(len(steps)))
        assert child.data.metrics["evaluations"] == 60


def failing_toolbox(error, after):
    """A search that raises `error` once `after` generations are complete."""
    calls = itertools.count()

    def function(genomes):
        if next(calls) >= after:
            raise error
        return count_ones(genomes)

    return small_toolbox(function=function)
