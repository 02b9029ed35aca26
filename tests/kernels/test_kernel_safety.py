"""A bad cache only costs a compilation, and bounds checks reach the vector loads."""

import importlib.util
import os
import shutil
import sys

import numpy as np
import pytest
from numba import config
from samples import python

SOURCE = """
from deap_fs.kernels.compiling import kernel

@kernel
def halved(number):
    return number / 2 + 0.125
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives a small kernel as a new process would find it."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "small.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("small", tmp_path / "small.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "small", module)
        spec.loader.exec_module(module)
        return module.halved

    return load


def comes_from_the_cache(halved, number=3.0):
    assert halved(number) == number / 2 + 0.125
    return bool(halved.stats.cache_hits)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.99])
def test_a_truncated_file_is_compiled_again_and_replaced(start, tmp_path, suffix, kept):
    assert not comes_from_the_cache(start())
    (path,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(path, int(kept * path.stat().st_size))
    assert not comes_from_the_cache(start())
    assert comes_from_the_cache(start())


def test_damaged_machine_code_is_not_run(start, tmp_path):
    assert not comes_from_the_cache(start())
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(path.read_bytes().replace(np.float64(0.125).tobytes(), np.float64(7).tobytes()))
    assert not comes_from_the_cache(start())


def test_code_that_another_process_wrote_under_the_same_number_is_not_run(start, tmp_path):
    halved = start()
    halved(3.0), halved(3)
    for_floats, for_integers = sorted(tmp_path.rglob("*.nbc"))
    shutil.copy(for_integers, for_floats)
    assert not comes_from_the_cache(start(), 2.5)


def test_a_cache_folder_that_is_lost_after_the_import_is_not_needed(start, tmp_path):
    halved = start()
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("a file is in the way")
    assert not comes_from_the_cache(halved)


def test_a_disk_that_fills_leaves_a_usable_cache(start):
    resource = pytest.importorskip("resource")
    halved, usual = start(), resource.getrlimit(resource.RLIMIT_FSIZE)
    code = f"""
import resource, small
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, {usual[1]}))  # room for the index, but not for the code
print(small.halved(3.0))
"""
    assert python(code, env=os.environ | {"NUMBA_CACHE_DIR": config.CACHE_DIR}).strip() == "1.625"
    assert not comes_from_the_cache(halved)
    assert comes_from_the_cache(start())


READS = """
import numpy as np
from numba import njit
from deap_fs.kernels.simd import singles, tiles
from deap_fs.kernels.compiling import inner

@inner
def read(floats, doubles, kind, step):
    if kind == 0:
        return singles.lane_sum(singles.load(floats, len(floats) - singles.LANES + step))
    if kind == 1:
        singles.store_tile(floats, step, singles.zero_tile())
    if kind == 2:
        return tiles.total(tiles.load(doubles, 0, step))
    if kind == 3:
        tiles.set_tile(doubles, doubles, doubles, step, 0, 0, 8)
    return 0.0

call = njit(lambda floats, doubles, kind, step: read(floats, doubles, kind, step))
for kind in range(4):
    arrays = np.zeros(singles.LANES**2, np.float32), np.zeros((8, 8))
    call(*arrays, kind, 0)
    try:
        call(*arrays, kind, 1)
    except IndexError:
        print(kind)
"""


def test_bounds_checks_catch_a_vector_that_ends_one_element_too_far():
    assert python(READS, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}).split() == ["0", "1", "2", "3"]
