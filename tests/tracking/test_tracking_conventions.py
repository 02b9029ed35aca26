"""MLflow's conventions, stores of its other versions, and interpreters that are not Python."""

import getpass
import io
import os
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
import pytest
from mlflow_fixtures import Store, small_study, small_toolbox, wait_until
from samples import python

import deap_fs as fs
from deap_fs.cli.output import how_to_open
from deap_fs.tracking.mlflow import writer
from deap_fs.tracking.mlflow.backup import TrackingWarning
from deap_fs.tracking.mlflow.destination import configured_experiment
from deap_fs.tracking.mlflow.reading import read_artifact

pytest_plugins = ["mlflow_fixtures"]
#: The schema of MLflow 2.22.
OLD_REVISION = "0584bdc529eb"


def search(*arguments, seed=0):
    logger = fs.MLflowLogger(*arguments, plot=False)
    fs.run(small_toolbox(seed=seed), generations=2, observers=[logger])
    return logger


def test_a_store_of_an_older_mlflow_is_read_but_never_changed(store, mlflow_sandbox, deap_fs):
    python(f"""
import sqlalchemy
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base
Base.metadata.create_all(sqlalchemy.create_engine("sqlite:///mlflow.db"))
command.upgrade(_get_alembic_config("sqlite:///mlflow.db"), {OLD_REVISION!r})
""")
    (folder := mlflow_sandbox / "old artifacts").mkdir()
    (folder / "notes.txt").write_text("from long ago")
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.execute("INSERT INTO runs (run_uuid, artifact_uri) VALUES ('old', ?)", [str(folder)])
    before = Path("mlflow.db").read_bytes()

    assert read_artifact("old", "notes.txt") == b"from long ago"
    assert "no such run" in deap_fs("report", "missing").err
    with pytest.warns(TrackingWarning, match="another version of MLflow.*deap-fs upload"):
        search()
    assert "mlflow db upgrade" in deap_fs("upload").err
    assert Path("mlflow.db").read_bytes() == before

    assert deap_fs("upload", "--tracking-uri", store.uri).status == 0
    assert [run.info.status for run in store.runs("deap_fs")] == ["FINISHED"]


@pytest.fixture
def assigned(store, monkeypatch):
    """A run, and the variables with which `mlflow run` hands it to a program."""
    experiment_id = store.client.create_experiment("project")
    run_id = store.client.create_run(experiment_id, tags={"mlflow.source.type": "PROJECT"}).info.run_id
    store.client.log_param(run_id, "seed", "the project's")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", experiment_id)
    monkeypatch.setenv("MLFLOW_RUN_ID", run_id)
    return run_id


def test_the_first_search_goes_into_the_run_that_mlflow_assigns(store, assigned, monkeypatch):
    assert search().run_id == assigned
    run = store.run(assigned)
    assert (run.info.status, run.data.metrics["generation"]) == ("FINISHED", 1)
    assert (run.data.params["seed"], run.data.tags["mlflow.source.type"]) == ("the project's", "PROJECT")

    assert "MLFLOW_RUN_ID" not in os.environ
    assert "mlflow.parentRunId" not in store.run(search(seed=1).run_id).data.tags
    monkeypatch.setenv("MLFLOW_RUN_ID", assigned)  # as for the second command of a script
    assert store.run(search(seed=2).run_id).data.tags["mlflow.parentRunId"] == assigned
    assert len(store.runs("project")) == 3


def test_an_assigned_run_is_the_parent_of_a_study_and_means_nothing_in_another_store(store, assigned):
    with pytest.warns(TrackingWarning, match="not a database"):  # noqa: PT031
        Path("other.db").write_text("not a database " * 100)
        search("elsewhere", "other.db")
    assert small_study(fs.MLflowLogger(), repeats=1).run_id == assigned
    parents = [run.data.tags.get("mlflow.parentRunId") for run in store.runs("project")]
    assert parents == [None, assigned, assigned]


def test_a_deleted_experiment_stays_deleted(store):
    for name in ("deap_fs", "named"):
        store.client.delete_experiment(store.client.create_experiment(name))
    run_ids = [search(None, store.uri).run_id for _ in range(2)]
    assert [run.info.run_id for run in store.runs("deap_fs-2")] == run_ids
    with pytest.warns(TrackingWarning, match="'named' was deleted.*mlflow experiments restore"):
        search("named", store.uri)
    assert len(store.runs()) == 2


def test_an_old_mlruns_store_is_left_alone_unless_mlflow_may_use_it(store, mlflow_sandbox, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    old = Store((mlflow_sandbox / "mlruns").as_uri())
    old.client.create_experiment("theirs")
    assert [search().run_id] == [run.info.run_id for run in old.runs("deap_fs")]

    monkeypatch.delenv("MLFLOW_ALLOW_FILE_STORE")
    Path("mlflow.db").write_bytes(Path(store.uri.removeprefix("sqlite:///")).read_bytes())
    before = set(Path("mlruns").rglob("*"))
    logger = search()
    *command, uri = shlex.split(how_to_open(logger).splitlines()[-1])
    assert command == ["mlflow", "ui", "--backend-store-uri"]
    assert Store(uri).json(logger.run_id, "best.json")
    assert set(Path("mlruns").rglob("*")) == before


@pytest.mark.parametrize("uri", ["databricks", "databricks://profile"])
def test_the_default_experiment_on_databricks_is_a_workspace_path(mlflow_sandbox, uri):
    assert configured_experiment(uri).experiment == "/Shared/deap_fs"


def test_a_run_has_the_user_and_source_tags_that_mlflow_itself_sets(store):
    python(f"""
import mlflow, deap_fs as fs
import subprocess, sys
sys.argv[0] = "script.py"
open("script.py", "w").close()
for words in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m first"):
    subprocess.run(["git", *words.split()], check=True, capture_output=True)
mlflow.set_tracking_uri({store.uri!r})
mlflow.start_run()
mlflow.end_run()
toolbox = fs.make_toolbox(fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(9)))
fs.run(toolbox, 20, observers=[fs.MLflowLogger(plot=False)])
""")
    theirs, ours = store.runs()
    expected = {name: value for name, value in theirs.data.tags.items() if name != "mlflow.runName"}
    assert expected.keys() >= {"mlflow.user", "mlflow.source.type", "mlflow.source.git.commit"}
    assert ours.data.tags.items() >= expected.items()
    assert ours.info.user_id == getpass.getuser()


def test_an_interrupted_generation_has_its_whole_figures_after_a_resume(store):
    for budget in (120, 120, 130, 300):
        logger = fs.MLflowLogger("resumed", store.uri, plot=False)
        result = fs.run(small_toolbox(), budget, observers=[logger], checkpoint="search.npz")
        assert store.run(logger.run_id).data.metrics == result.records[-1]

    for name, column in result.history.items():
        logged = sorted(store.client.get_metric_history(logger.run_id, name), key=lambda each: each.timestamp)
        assert {each.step: each.value for each in logged} == dict(enumerate(column))
    assert store.series(logger.run_id, "fitness_mean") == list(enumerate(result.history["fitness_mean"]))


def test_a_generation_that_goes_on_has_one_row_in_the_history(store):
    toolbox = small_toolbox()
    with fs.MLflowLogger("continued", store.uri, plot=False) as logger:
        for budget in (70, 200):
            for generation in fs.evolve(toolbox, budget):
                logger(generation)
    history = pd.read_csv(io.BytesIO(store.artifact(logger.run_id, "history.csv")))
    assert history["evaluations"].tolist() == fs.run(small_toolbox(), 200).history["evaluations"].tolist()


@pytest.mark.parametrize("script", ["sleep 600 & echo $! > child; wait", "yes", "cat", "exit 0", None])
def test_an_executable_that_is_not_python_gives_the_usual_warning(mlflow_sandbox, monkeypatch, script):
    program = mlflow_sandbox / "program"
    if script:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    monkeypatch.setattr(writer, "_writers_by_pid", {})
    monkeypatch.setattr(writer, "START_SECONDS", 0.3)
    with pytest.warns(TrackingWarning, match="(sys.executable|FileNotFoundError).*deap-fs upload"):
        search()
    if Path("child").exists():
        wait_until(lambda: not _is_running(int(Path("child").read_text())))


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
