"""A command's model, from a tracking server through the registry to `mlflow models serve`, on loopback."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from mlflow_fixtures import Fault, free_port, running_proxy, running_server, wait_until
from packaging.version import Version
from stored import cases

import deap_fs as fs

pytest_plugins = ["mlflow_fixtures"]
OPTIONS = ["--missing", "-999", "--categorical", "site", "--folds", "2", "--json"]


@pytest.fixture(scope="module")
def tracking_server(store_template, tmp_path_factory):
    with running_server(store_template, tmp_path_factory.mktemp("server") / "store") as server:
        yield server


@pytest.fixture
def table(mlflow_sandbox):
    """It has whole numbers with a code for missing values, text that looks like numbers, and booleans."""
    table = cases.X[list("abcd")].assign(
        count=(10 * cases.X["e"]).round().astype(int),
        site=np.resize(["01", "02", "B7"], len(cases.X)),
        smoker=cases.X["f"] > 0,
        label=cases.CLASSES,
    )
    table.loc[[2, 9], "count"] = -999
    table.loc[4, "a"] = np.nan
    table.to_csv("table.csv", index=False)
    return table


@contextmanager
def serving(uri):
    """A function that posts to the endpoint."""
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", uri, "--env-manager", "local"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # it starts `uvicorn`
    log = Path("serve.log")

    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/ping").ok
        return False

    with (
        log.open("w") as output,
        subprocess.Popen(
            command, env=os.environ | {"PATH": path}, stdout=output, stderr=output, start_new_session=True
        ) as process,
    ):
        try:
            wait_until(answers)
            yield lambda **request: requests.post(f"http://127.0.0.1:{port}/invocations", **request)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_the_command_the_file_pyfunc_and_the_endpoint_agree(tracking_server, table, deap_fs, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_server.uri)
    required = ["--require", "a,count,site,smoker", "--exclude", "d", "--budget", "12"]
    done = deap_fs("select", "table.csv", "--model", "logistic", *required, *OPTIONS)
    assert done.status == 0, done.err
    facts = json.loads(done.out)
    rows = table[facts["selected"][::-1]][:10]
    rows.to_csv("new.csv", index=False)
    printed = deap_fs("predict", facts["model"], "new.csv", "--probabilities").out
    expected = pd.read_csv(io.StringIO(printed))[["predicted_label", "probability_no", "probability_yes"]]
    labels = expected["predicted_label"].tolist()

    assert fs.load(facts["model"]).predict_proba(rows)[:, 1] == pytest.approx(expected["probability_yes"])
    mlflow.register_model(facts["model_uri"], "panel")
    loaded = mlflow.pyfunc.load_model("models:/panel/1")
    assert loaded.metadata.get_input_schema().input_names() == facts["selected"]
    assert loaded.metadata.run_id == facts["run_id"]
    pd.testing.assert_frame_equal(loaded.predict(rows, {"probabilities": True}), expected)

    split = json.loads(rows.to_json(orient="split", index=False))
    records = json.loads(rows.assign(id="x").to_json(orient="records"))
    with serving("models:/panel/1") as post:
        for body in ({"dataframe_split": split}, {"dataframe_records": records}, {"inputs": records}):
            answers = post(json=body | {"params": {"probabilities": True}}).json()["predictions"]
            pd.testing.assert_frame_equal(pd.DataFrame(answers), expected)
        for place in (0, 2, 4):  # alone, a row has a whole number or a null in place of a column of floats
            body = {"dataframe_records": [records[place]], "params": {"probabilities": True}}
            (answer,) = post(json=body).json()["predictions"]
            assert answer == pytest.approx(dict(expected.iloc[place]))
        if Version(mlflow.__version__) >= Version("3.19"):
            as_csv = post(data=Path("new.csv").read_bytes(), headers={"Content-Type": "text/csv"})
            assert as_csv.json() == {"predictions": labels}
        far = {"dataframe_records": [records[0], records[0] | {"a": 1e6}], "params": {"outliers": True}}
        assert [each["outlier"] for each in post(json=far).json()["predictions"]] == [False, True]
        refused = post(json={"dataframe_records": [records[0] | {"a": "high"}]})
        assert refused.status_code == 400
        assert "'a' must hold numbers" in refused.json()["message"]


def test_a_model_of_an_array_answers_its_own_example_from_sqlite(store, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    X = cases.X.to_numpy()
    model = cases.network(random_state=0).fit(X, np.column_stack([cases.AMOUNTS, X[:, 2]]))
    uri = fs.log_model(model)
    folder = mlflow.artifacts.download_artifacts(uri, dst_path="downloaded")
    example = json.loads(Path(folder, "serving_input_example.json").read_text())
    whole = X[:3].round().astype(int).tolist()
    with serving(uri) as post:
        assert post(json=example).json()["predictions"] == model.predict(example["inputs"]).tolist()
        assert post(json={"inputs": whole}).json()["predictions"] == model.predict(whole).tolist()


@pytest.mark.filterwarnings("default::deap_fs.TrackingWarning")
def test_a_command_keeps_its_model_for_a_store_that_is_down(store, table, deap_fs, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
    done = deap_fs("train", "table.csv", "--budget", "100", *OPTIONS)
    facts = json.loads(done.out)
    assert (done.status, facts["model_uri"]) == (0, None)
    assert "deap-fs upload" in done.err

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    assert deap_fs("upload").status == 0
    (receipt,) = Path("mlflow-unsent").rglob("deap_fs-sent.json")
    receipt.unlink()
    uploaded = deap_fs("upload")
    (run,) = store.runs()
    (output,) = store.run(run.info.run_id).outputs.model_outputs
    assert f"models:/{output.model_id}" in uploaded.out
    loaded = mlflow.pyfunc.load_model(f"models:/{output.model_id}")
    assert loaded.predict(table).tolist() == fs.load(facts["model"]).predict(table).tolist()


def test_log_model_raises_for_a_store_that_is_down_and_keeps_the_model(store, deap_fs):
    model = cases.selector(random_state=0).fit(cases.X, cases.CLASSES)
    with pytest.warns(fs.TrackingWarning), pytest.raises(ConnectionError, match="has not taken") as caught:
        fs.log_model(model, "kept", tracking_uri=f"http://user:secret@127.0.0.1:{free_port()}")
    assert "secret" not in str(caught.value)
    assert deap_fs("upload", "--tracking-uri", store.uri).status == 0
    (run,) = store.runs()
    (logged,) = store.client.search_logged_models([run.info.experiment_id])
    assert (logged.name, logged.status, run.info.status) == ("kept", "READY", "FINISHED")


def test_a_model_is_stored_once_if_answers_are_lost(tracking_server, mlflow_sandbox):
    model = cases.selector(random_state=0).fit(cases.X, cases.CLASSES)
    waiting = ["/logged-models", "/outputs"]

    def lose_first_answer(path, body):
        if waiting and path.endswith(waiting[0]):
            waiting.pop(0)
            return Fault(502, forwarded=True)
        return None

    with running_proxy(tracking_server) as proxy:
        proxy.rule = lose_first_answer
        uri = fs.log_model(model, experiment="lost", tracking_uri=proxy.uri)
    (run,) = tracking_server.runs("lost")
    (logged,) = tracking_server.client.search_logged_models([run.info.experiment_id])
    assert (logged.model_uri, logged.status, waiting) == (uri, "READY", [])
    assert len(tracking_server.run(run.info.run_id).outputs.model_outputs) == 1
