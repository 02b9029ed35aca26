"""Data that lives on every Dask worker. It has its own module, because Dask is an optional dependency."""

from typing import Any

from distributed import WorkerPlugin


class Depot(WorkerPlugin):
    """Unlike scattered data, a plugin survives the loss of the workers that held it."""

    def __init__(self, shared: Any) -> None:
        self.shared = shared
