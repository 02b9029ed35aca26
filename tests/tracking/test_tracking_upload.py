"""`deap-fs upload`, with runs whose store was down to the end."""

import errno
import getpass
import shlex
import shutil
from pathlib import Path

import pytest
from mlflow_fixtures import (
    Store,
    assert_holds_study,
    copy_store,
    failing_toolbox,
    free_port,
    small_study,
    small_toolbox,
)

import deap_fs as fs
from deap_fs.tracking.mlflow import backup
from deap_fs.tracking.mlflow.backup import TrackingWarning

pytest_plugins = ["mlflow_fixtures"]
RELEASE_BACKUPS = Path(__file__).parent / "unsent_runs"


@pytest.fixture
def down(mlflow_sandbox):
    return f"http://user:secret@127.0.0.1:{free_port()}"


def keep_search(uri, **settings):
    with pytest.warns(TrackingWarning):
        return fs.run(small_toolbox(), observers=[fs.MLflowLogger("kept", uri, plot=False)], **settings)


def test_the_command_in_the_warning_sends_a_study_once_to_the_store_it_was_meant_for(
    store_template, mlflow_sandbox, deap_fs
):
    Path("mlflow.db").write_text("not a database " * 100)
    with pytest.warns(TrackingWarning) as caught:
        study = small_study(fs.MLflowLogger("kept", rescue_dir="not sent"), repeats=2)
    (warning,) = caught
    program, *command = shlex.split(str(warning.message).split("`")[1])
    assert program == "deap-fs"
    assert deap_fs(*command).status == 1

    store = Store(copy_store(store_template, mlflow_sandbox))
    assert "Runs sent now: 5. Runs sent before: 0." in deap_fs(*command).out
    assert "Runs sent now: 0. Runs sent before: 5." in deap_fs(*command).out
    assert_holds_study(store, "kept", study)


def test_an_uploaded_run_equals_one_that_was_logged_directly(store, down, deap_fs, monkeypatch):
    loggers = [fs.MLflowLogger("kept", uri, run_name="mine", tags={"a": 1}) for uri in (store.uri, down)]

    def search_and_add():
        with loggers[0], loggers[1]:
            fs.run(small_toolbox(), generations=4, observers=loggers)
            for logger in loggers:
                logger.log_metrics({"held out?": 0.5})
                logger.log_artifact("more/notes.txt", "text")
            raise KeyboardInterrupt

    with pytest.warns(TrackingWarning), pytest.raises(KeyboardInterrupt):
        search_and_add()
    assert not any(b"secret" in file.read_bytes() for file in Path().rglob("*") if file.is_file())
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    assert deap_fs("upload").status == 0

    def contents(run):
        run_id = run.info.run_id
        tags = {name: value for name, value in run.data.tags.items() if name != "deap_fs.key"}
        series = {name: store.series(run_id, name) for name in run.data.metrics}
        notes = store.artifact(run_id, "more/notes.txt")
        return (
            run.info.status,
            run.info.user_id,
            run.data.params,
            tags,
            series,
            store.artifacts(run_id),
            notes,
        )

    direct, uploaded = map(contents, store.runs("kept"))
    assert uploaded == direct
    assert uploaded[:2] == ("KILLED", getpass.getuser())


def test_an_old_backup_does_not_undo_the_resumed_run(store, down, deap_fs):
    keep_search(down, budget=120, checkpoint="search.npz")
    logger = fs.MLflowLogger("kept", store.uri, plot=False)
    fs.run(small_toolbox(), 300, observers=[logger], checkpoint="search.npz")

    def contents():
        (run,) = store.runs()
        history = store.artifact(logger.run_id, "history.csv")
        return run.info.end_time, history, store.series(logger.run_id, "evaluations")

    before = contents()
    assert deap_fs("upload", "--tracking-uri", store.uri).status == 0
    assert contents() == before


def test_a_damaged_folder_is_named_and_the_others_are_sent(store, down, deap_fs):
    with pytest.warns(TrackingWarning), pytest.raises(OSError, match="disk"):
        fs.run(
            failing_toolbox(OSError("disk"), after=2), observers=[fs.MLflowLogger("kept", down, plot=False)]
        )
    (damaged := Path("mlflow-unsent", "damaged")).mkdir()
    (damaged / "deap_fs-run.json").write_text("{")

    done = deap_fs("upload", "--tracking-uri", store.uri, "--experiment", "other")
    assert done.status == 1
    assert str(damaged) in done.err
    assert [run.info.status for run in store.runs("other")] == ["FAILED"]


def test_without_kept_runs_only_a_named_folder_is_an_error(mlflow_sandbox, deap_fs):
    assert "Nothing to send" in deap_fs("upload").out
    assert "no kept runs" in deap_fs("upload", "misspelt").err


def test_a_full_disk_does_not_end_the_search(down, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(backup, "write_backup", full)
    with pytest.warns(TrackingWarning, match="could not be kept either.*No space"):
        result = fs.run(small_toolbox(), 100, observers=[fs.MLflowLogger("kept", down)])
    assert result.evaluations == 100


def test_the_folders_of_the_first_release_are_sent_once(store, deap_fs):
    """They hold a search with a held-out score, and a study of two fits."""
    for copy in ("first copy", "second copy"):
        shutil.copytree(RELEASE_BACKUPS, copy, copy_function=shutil.copy)
        assert deap_fs("upload", copy, "--tracking-uri", store.uri).status == 0

    runs = {run.info.run_name: run for run in store.runs("deap_fs")}
    assert len(runs) == len(store.runs()) == 4
    search = runs.pop("GA seed 0").info.run_id
    study = runs.pop("compare").info.run_id
    assert store.series(search, "generation") == [(0, 0), (1, 1), (2, 2)]
    assert store.series(search, "held_out_score") == [(2, 0.5)]
    assert store.artifacts(search) == ["best.json", "convergence.png", "history.csv", "parameters.json"]
    assert [run.data.tags["mlflow.parentRunId"] for run in runs.values()] == [study] * 2
    assert len(fs.load_study(study, store.uri).table) == 2


def test_a_run_that_was_kept_in_format_2_is_sent_whole(store, deap_fs):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / "kept-run-2", "kept")
    assert deap_fs("upload", folder, "--tracking-uri", store.uri).status == 0
    (run,) = store.runs("kept")
    assert (run.info.status, run.data.params["genes"]) == ("FINISHED", "8")
    assert store.series(run.info.run_id, "evaluations") == [(0, 4), (1, 8)]
    assert store.artifacts(run.info.run_id) == ["best.json", "history.csv", "parameters.json", "rerun.json"]
