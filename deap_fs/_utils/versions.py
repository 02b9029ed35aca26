"""The releases in use: for records, and for the few places where an older one needs other treatment."""

import platform
import re
from functools import cache
from importlib.metadata import version
from types import ModuleType

from deap_fs import __version__


def series_of(library: ModuleType) -> tuple[int, int]:
    """The major and the minor number of its version."""
    major, minor = re.findall(r"\d+", library.__version__)[:2]
    return int(major), int(minor)


@cache
def library_versions() -> dict[str, str]:
    """Those that a result may depend on, by the name of the distribution."""
    libraries = "deap", "mlflow", "numba", "numpy", "scikit-learn"
    versions = {"deap_fs": __version__, "python": platform.python_version()}
    return versions | {library: version(library) for library in libraries}
