"""A look at a checkpoint before its search is made, for settings that were resolved then."""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np


def stored_settings(path: Path) -> dict[str, Any]:
    """Empty if there is no such file. Also if it is damaged, which resuming it reports."""
    try:
        with path.open("rb") as file:
            return dict(json.loads(np.lib.npyio.NpzFile(file)["header"].tobytes())["settings"])
    except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
        return {}
