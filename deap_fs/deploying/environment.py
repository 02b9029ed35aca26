"""What a new environment needs in order to serve a model.

deap_fs is on no package registry, where anybody could publish under its name. So a model carries a wheel of
the running code, and its requirements name that file. Only pip opens it, when it is told to build the
environment: loading a model never imports from the model's folder.
"""

import base64
import hashlib
import io
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from deap_fs import __version__
from deap_fs._utils.private_names import SKOPS_SCHEMA

WHEEL_FILE = f"wheels/deap_fs-{__version__}-py3-none-any.whl"
_PACKAGE = Path(__file__).parents[1]
#: The optional libraries that a model may be made of, with the names under which each can be installed.
_OPTIONAL = {
    "chemotools": ["chemotools"],
    "imblearn": ["imbalanced-learn"],
    "lightgbm": ["lightgbm"],
    "polars": ["polars"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}


def requirements(archive: bytes, extra: Iterable[str]) -> list[str]:
    """Our libraries and those of the saved model in their installed versions, our wheel, and `extra`."""
    names = [_name_in(requirement) for requirement in _dependencies()]
    names += [name for module in _optional_modules(archive) for name in _OPTIONAL[module]]
    return [*_pinned(names), WHEEL_FILE, *extra]


def _name_in(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0]


def _optional_modules(archive: bytes) -> list[str]:
    """A model names the module of each part, and polars if it has a series or an output of that library."""
    imported = [module for module in _OPTIONAL if module in sys.modules]
    if not imported:
        return []
    with ZipFile(io.BytesIO(archive)) as members:
        schema = members.read(SKOPS_SCHEMA).decode()
    return [module for module in imported if f'"{module}' in schema]


def _pinned(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            public_version = metadata.version(name).partition("+")[0]
            yield f"{name}=={public_version}"


@cache
def _dependencies() -> list[str]:
    """As our own checkout declares them, or else the installed package."""
    with suppress(OSError, KeyError, tomllib.TOMLDecodeError):
        project = tomllib.loads((_PACKAGE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        if project["name"] == _PACKAGE.name:
            return list(project["dependencies"])
    try:
        return [each for each in metadata.requires(_PACKAGE.name) or [] if "extra ==" not in each]
    except metadata.PackageNotFoundError:
        raise ValueError(
            "This copy of deap_fs does not tell its requirements. Install it with pip."
        ) from None


@cache
def wheel() -> bytes:
    """The package as it runs here. A build tool would take seconds, and need the network."""
    paths = sorted(path for path in _PACKAGE.rglob("*") if _is_shipped(path))
    files = {path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes() for path in paths}
    info = f"deap_fs-{__version__}.dist-info"
    description = ["Metadata-Version: 2.1", "Name: deap_fs", f"Version: {__version__}", "License: MIT"]
    description += [f"Requires-Dist: {each}" for each in _dependencies()]
    files[f"{info}/METADATA"] = _lines(description)
    files[f"{info}/WHEEL"] = _lines(["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"])
    record = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[f"{info}/RECORD"] = _lines([*record, f"{info}/RECORD,,"])
    result = io.BytesIO()
    with ZipFile(result, "w") as archive:
        for name, content in files.items():
            member = ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, content, ZIP_DEFLATED, compresslevel=1)
    return result.getvalue()


def _is_shipped(path: Path) -> bool:
    """Whatever else has been left in the package's folder stays there."""
    is_data = path.parent.name == "shipped" and path.suffix in (".csv", ".txt")
    return (is_data or path.suffix in (".py", ".pyi", ".jinja", ".typed")) and path.is_file()


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
