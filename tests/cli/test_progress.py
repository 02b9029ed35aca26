"""What is shown while work goes on, on a real pseudo-terminal and in a pipe."""

import os
import re
import select
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from deap_fs.tracking import bar

pty = pytest.importorskip("pty")

SELECT = ["-m", "deap_fs.cli", "select", "table.csv", "--no-tracking"]
SLOW_MODEL = """
import numpy as np, deap_fs as fs
from sklearn.ensemble import GradientBoostingClassifier
X = np.random.default_rng(0).normal(size=(100, 30))
y = X[:, 0] > 0
model = fs.EvolutionarySelector(GradientBoostingClassifier(n_estimators=20), budget=50_000)
"""
EXPLANATION = r"no kernel reproduces GradientBoostingClassifier\. This will take about \d+ (minutes|hours)"


@pytest.fixture(autouse=True)
def table():
    X = np.random.default_rng(0).normal(size=(80, 30))
    pd.DataFrame(X).add_prefix("x").assign(y=X[:, 0] > 0).to_csv("table.csv", index=False)


def shown_until(pattern, arguments, channel=pty.openpty, **environment):
    """What Python writes to standard error, up to the pattern or its end."""
    ours, theirs = channel()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"} | environment
    text = b""
    with subprocess.Popen([sys.executable, *arguments], stderr=theirs, env=environment) as process:
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and not re.search(pattern.encode(), text):
            if select.select([ours], [], [], 0.2)[0]:
                text += os.read(ours, 2**16)
            elif process.poll() is not None:
                break
        process.kill()
    os.close(ours)
    os.close(theirs)
    return text.decode(errors="replace")


def test_a_terminal_shows_each_stage_and_the_compiling(tmp_path):
    text = shown_until("compiling", [*SELECT, "--model", "knn"], NUMBA_CACHE_DIR=str(tmp_path / "empty"))
    assert re.search("Preparing table.csv.*Read 80 rows.*Searching.*compiling", text, re.DOTALL)


@pytest.mark.parametrize(("model", "total"), [("knn", "60,000,000"), ("auto", "360,000,000")])
def test_a_pipe_gets_plain_lines_while_the_work_is_long(model, total):
    text = shown_until(r"done.*\n", [*SELECT, "--model", model, "--budget", "10000000"], os.pipe)
    assert re.search(rf"^Searching\.\.\. [\d,]+ of {total} done", text, re.MULTILINE)
    assert "\x1b" not in text


@pytest.mark.parametrize("call", ["model.fit(X, y, observers=[fs.ProgressBar()])", "fs.assess(model, X, y)"])
def test_a_slow_fallback_is_explained_with_its_length(call):
    text = shown_until("will take about .*\n", ["-c", SLOW_MODEL + call])
    assert re.search(EXPLANATION, text)


def test_quick_work_is_not_explained(capsys):
    with bar.writing_lines(), bar.Bar("work", 3) as shown:
        shown.explain_fallback("of this", 5)
        assert not capsys.readouterr().err
        shown.explain_fallback("of that", 9000)
        shown.explain_fallback("of more", 9000)
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(("seconds", "text"), [(45, "45 seconds"), (3000, "50 minutes"), (14_400, "4 hours")])
def test_durations(seconds, text):
    assert bar.duration(seconds) == text
