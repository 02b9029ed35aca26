"""Studies under joblib whose workers, or whose own process, are killed."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from mlflow_fixtures import wait_until
from sklearn.naive_bayes import GaussianNB
from stored import RELEASE
from stored.cases import CLASSES, X

import deap_fs as fs


def fatal_model(fuse, always):
    """Kills the worker that fits it while the file `fuse` exists."""
    home = os.getpid()

    class Fatal(GaussianNB):
        def fit(self, X, y):
            if fuse.exists() and (not always or 0 not in X.index):
                assert os.getpid() != home
                if not always:
                    fuse.unlink(missing_ok=True)
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(X, y)

    fuse.touch()
    return Fatal()


def study(model, **options):
    models = {"fatal": model, "nb": GaussianNB()}
    return fs.compare_models(models, X, CLASSES, cv=3, random_state=0, tracking=False, **options)


def test_a_killed_worker_costs_no_fit(tmp_path):
    resumed = study(fatal_model(tmp_path / "fuse", always=False), n_jobs=2)
    assert not (tmp_path / "fuse").exists()
    assert resumed.scores.equals(study(GaussianNB()).scores)


def test_a_fit_that_kills_every_worker_fails_alone_and_runs_again_in_a_worker(tmp_path):
    model = fatal_model(tmp_path / "fuse", always=True)
    for _ in range(2):
        table = study(model, n_jobs=2, checkpoint="journal").table
        (error,) = table.loc[table["status"] == "failed", "error"]
        assert error.startswith("TerminatedWorkerError")


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_killed_command_leaves_no_workers():
    table = RELEASE / "commands" / "plain.csv"
    options = "--jobs 2 --repeats 500 --budget 20 --model tree --no-tracking --checkpoint kept"
    with subprocess.Popen(
        [sys.executable, "-m", "deap_fs.cli", "compare", table, *options.split()]
    ) as command:
        try:
            wait_until(lambda: len(list(Path("kept").rglob("*.json"))) > 4)  # two of these are no fits
            children = psutil.Process(command.pid).children(recursive=True)
        finally:
            command.kill()
    try:
        assert len(children) >= 2
        wait_until(lambda: all(map(is_gone, children)))
    finally:
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
