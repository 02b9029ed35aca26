import os
import sys
from types import SimpleNamespace

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID", "MLFLOW_RUN_ID"):
    os.environ.pop(name, None)

import pytest  # noqa: E402

import deap_fs as fs  # noqa: E402
from deap_fs.cli import main  # noqa: E402


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["GA", "PSO"])
def kind(request):
    """Each class of strategy in turn."""
    return getattr(fs, request.param)


@pytest.fixture
def deap_fs(monkeypatch, capsys):
    """The command, in this process, which saves starting Python for each case."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["deap-fs", *arguments])
        status = 0
        try:
            main()
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
