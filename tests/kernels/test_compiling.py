"""Kernels compile on first use, come from the cache afterwards, and need nowhere to write."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import python

import deap_fs as fs

SCORE = """
import sys, numpy as np, deap_fs as fs
from numba.core.dispatcher import Dispatcher
from sklearn.neighbors import KNeighborsClassifier
X = np.random.default_rng(0).normal(size=(90, 20))
scores = fs.FeatureSubset(KNeighborsClassifier(), X, X[:, 0] > 0).score(np.tri(20)).tolist()
modules = [module for name, module in sys.modules.items() if name.startswith("deap_fs.kernels.")]
used = {
    value for module in modules for value in vars(module).values()
    if isinstance(value, Dispatcher) and value.signatures and value.targetoptions.get("nogil")
}
print(scores, [kernel.__module__ for kernel in used], sum(len(kernel.stats.cache_hits) for kernel in used))
"""


@pytest.fixture(scope="module")
def usual():
    """The scores and the kernels in use, and then how many came from the cache."""
    python(SCORE)
    return python(SCORE).rsplit(maxsplit=1)


def test_only_the_kernel_in_use_is_loaded_and_it_comes_from_the_cache(usual):
    assert usual[0].endswith("['deap_fs.kernels.knn.predict']")
    assert usual[1] == "1"


@pytest.fixture
def read_only(tmp_path):
    """Runs code on a copy of the package, in a process that can write neither there nor to its home."""
    place = tmp_path / "read-only"
    shutil.copytree(Path(fs.__file__).parent, place / "deap_fs", ignore=shutil.ignore_patterns("__pycache__"))
    folders = [place, *(path for path in place.rglob("*") if path.is_dir())]
    for folder in folders:
        folder.chmod(0o555)
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "TMPDIR", "PYTHONPATH"), str(place))
    # Root ignores permissions, unless it gives up that power.
    is_root = os.name == "posix" and not os.geteuid() and shutil.which("setpriv")
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if is_root else []

    def run(code, **settings):
        command = [*prefix, sys.executable, "-c", code]
        return subprocess.run(
            command, cwd=place, env=os.environ | homes | settings, capture_output=True, text=True
        )

    try:
        if "PermissionError" not in run("open('probe', 'w')").stderr:
            pytest.skip("this user cannot be kept from writing")
        yield run
    finally:
        for folder in folders:
            folder.chmod(0o755)


def test_the_scores_are_the_same_where_nothing_is_writable(read_only, usual):
    done = read_only(SCORE + "assert 'read-only' in fs.__file__", PYTHONWARNINGS="error")
    assert done.returncode == 0, done.stderr
    assert done.stdout.rsplit(maxsplit=1) == [usual[0], "0"]
