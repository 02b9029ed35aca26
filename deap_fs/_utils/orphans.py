"""Ends a worker whose parent was killed. It imports nothing heavy, since a worker runs it first."""

import os
import threading
import time

_SECONDS_BETWEEN_LOOKS = 0.5


def end_with_parent(parent: int) -> None:
    """In a child of the process `parent`: exit as soon as that process is gone."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    if os.name == "posix":  # only there does an orphan get another parent
        threading.Thread(target=watch, name="deap_fs parent watch", daemon=True).start()
