"""What commands print and log."""

import re
import shlex
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deap_fs.tracking.logger import MLflowLogger


def printable(*lines: str) -> str:
    """The lines with control characters spelled out, so that a column's name cannot steer the terminal."""
    return "\n".join(
        re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], line) for line in lines
    )


def check_output(path: Path, force: bool, *inputs: Path) -> None:
    """Refuse to overwrite a file unasked, or an input at all."""
    if path.exists() and any(path.samefile(read) for read in inputs):
        raise ValueError(f"{path} is an input of this command. Give another --output.")
    if path.exists() and not force:
        raise ValueError(f"{path} exists. Give another --output, or --force to overwrite it.")


def tracked(tracking: bool, run_name: str) -> "AbstractContextManager[MLflowLogger | None]":
    if not tracking:
        return nullcontext()
    from deap_fs.tracking.logger import MLflowLogger

    return MLflowLogger(run_name=run_name)


def how_to_open(log: "MLflowLogger") -> str:
    from deap_fs.tracking.destination import without_password

    uri = without_password(log.tracking_uri)
    if uri.startswith(("http:", "https:")):
        return f"MLflow run {log.run_id} is on {uri}"
    return f"MLflow run {log.run_id}. Open it with:\n  mlflow ui --backend-store-uri {shlex.quote(uri)}"
