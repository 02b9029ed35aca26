"""Files that releases wrote, which never change, and what the tests need in order to open them."""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent
RELEASE = STORED / "0.1.0"
FORMAT_2 = STORED / "format-2"
FORMAT_3 = STORED / "format-3"
MODELS_2 = STORED / "models-2"


def expected(kind, release=RELEASE):
    """For each case of this kind, what the release answered."""
    return json.loads((release / kind / "answers.json").read_text())


def unpacked(kind, name, release=RELEASE):
    """A copy of a stored folder, in the working directory."""
    shutil.unpack_archive(release / kind / f"{name}.zip", name)
    return Path(name)


def finished_fits(folder):
    """When each finished fit of the journals in `folder` was written."""
    paths = (
        path for path in folder.rglob("*.json") if json.loads(path.read_text()).get("status") == "finished"
    )
    return {path: path.stat().st_mtime_ns for path in paths}


def roughly(stored):
    """Equal to `stored`, up to the rounding of another processor."""
    if isinstance(stored, list):
        return [roughly(item) for item in stored]
    return pytest.approx(stored, rel=1e-4, abs=1e-7) if isinstance(stored, float) else stored
