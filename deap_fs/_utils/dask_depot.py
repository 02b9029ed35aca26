"""Data that lives on every Dask worker. Apart, since Dask is an extra."""

from typing import Any

from distributed import WorkerPlugin


class Depot(WorkerPlugin):
    """Unlike scattered data, a plugin survives the loss of the workers that held it."""

    def __init__(self, shared: Any) -> None:
        self.shared = shared
