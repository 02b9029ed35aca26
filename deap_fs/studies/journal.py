"""A study's finished fits on disk, so that a study that was killed runs only the others."""

import json
import os
import uuid
from pathlib import Path
from typing import Any

from deap_fs.files import replacing
from deap_fs.studies.fits import Fit, Outcome
from deap_fs.tracking.checkpoint import refuse_other_settings
from deap_fs.tracking.transcript import Transcript

FORMAT = 1


class Journal:
    """A folder with `study.json`, and a JSON file for each fit.

    Attributes
    ----------
    key : str
        Names the study's runs in MLflow, so that it goes on with them.
    """

    def __init__(self, folder: str | os.PathLike[str], settings: dict[str, Any]) -> None:
        self._folder = Path(folder)
        header = self.header(folder)
        if header is None:
            header = {"format": FORMAT, "key": uuid.uuid4().hex, "settings": settings}
            self._write("study", header)
        refuse_other_settings(self._folder, header["settings"], settings)
        self.key: str = header["key"]

    @staticmethod
    def header(folder: str | os.PathLike[str]) -> dict[str, Any] | None:
        header = _read(Path(folder, "study.json"))
        if header is not None and header.get("format") != FORMAT:
            raise ValueError(f"{folder} is not the checkpoint of a study, or needs a later deap_fs.")
        return header

    def read(self, fit: Fit) -> Outcome | None:
        if (stored := _read(self._folder / f"{fit.key}.json")) is None:
            return None
        transcripts = [Transcript(**transcript) for transcript in stored.pop("transcripts")]
        return Outcome(**stored, transcripts=transcripts)

    def write(self, fit: Fit, outcome: Outcome) -> None:
        self._write(fit.key, vars(outcome) | {"transcripts": [vars(each) for each in outcome.transcripts]})

    def _write(self, name: str, content: dict[str, Any]) -> None:
        with replacing(self._folder / f"{name}.json") as file:
            file.write(json.dumps(content).encode())


def _read(path: Path) -> dict[str, Any] | None:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is cut short or damaged ({error}). Delete it to do that work again."
        ) from error
